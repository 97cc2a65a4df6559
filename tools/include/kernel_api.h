/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel helpers that kmod/core/ uses, on top of the C library */
#ifndef SGEN_KERNEL_API_H
#define SGEN_KERNEL_API_H

#include <arpa/inet.h>
#include <assert.h>
#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <linux/const.h>
#include <linux/types.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "kernel_list.h"

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;
typedef int gfp_t;

#define U8_MAX 0xff
#define U16_MAX 0xffff
#define U32_MAX 0xffffffffU
#define U64_MAX (~0ULL)

#define SZ_64K 0x10000
#define SZ_256K 0x40000
#define SZ_1M 0x100000
#define SZ_4M 0x400000
#define SZ_16M 0x1000000
#define SZ_32M 0x2000000
#define SZ_64M 0x04000000
#define SZ_512M 0x20000000

#define NSEC_PER_USEC INT64_C(1000)
#define NSEC_PER_MSEC INT64_C(1000000)
#define NSEC_PER_SEC INT64_C(1000000000)
#define USEC_PER_SEC INT64_C(1000000)

#define __printf(string, first) __attribute__((format(printf, string, first)))
#define noinline __attribute__((__noinline__))
#define __aligned(bytes) __attribute__((aligned(bytes)))
#define __packed __attribute__((__packed__))
#define __maybe_unused __attribute__((__unused__))
#define __may_alias __attribute__((__may_alias__))
#define ____cacheline_aligned __aligned(64)

#define DIV_ROUND_UP(n, d) __KERNEL_DIV_ROUND_UP(n, d)
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define BIT(bit) (1UL << (bit))
#define BIT_ULL(bit) (1ULL << (bit))
#define container_of(pointer, type, member)            \
	({                                             \
		char *_p = (char *)(pointer);          \
		(type *)(_p - offsetof(type, member)); \
	})

#define min(a, b)                     \
	({                            \
		__auto_type _a = (a); \
		__auto_type _b = (b); \
		_a < _b ? _a : _b;    \
	})
#define max(a, b)                     \
	({                            \
		__auto_type _c = (a); \
		__auto_type _d = (b); \
		_c > _d ? _c : _d;    \
	})
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define clamp_t(type, value, low, high) min_t(type, max_t(type, value, low), high)

#define check_add_overflow __builtin_add_overflow
#define check_mul_overflow __builtin_mul_overflow

#define cpu_to_be32 htobe32
#define cpu_to_be64 htobe64
#define be32_to_cpu be32toh
#define be64_to_cpu be64toh

typedef atomic_int atomic_t;
typedef atomic_llong atomic64_t;

#define atomic_read atomic_load
#define atomic_set atomic_store
#define atomic_add(amount, value) atomic_fetch_add(value, amount)
#define atomic64_read atomic_load
#define atomic64_set atomic_store
#define atomic64_read_acquire atomic_load
#define atomic64_set_release atomic_store
#define atomic64_fetch_add(amount, value) atomic_fetch_add(value, amount)

static inline s64 atomic64_cmpxchg(atomic64_t *value, s64 old, s64 new)
{
	atomic_compare_exchange_strong(value, &old, new);
	return old;
}

#define GFP_KERNEL 0
#define GFP_ATOMIC 0
#define __GFP_NOWARN 0
#define kvfree free

static inline void *kvzalloc(size_t size, int flags)
{
	return calloc(1, size);
}

static inline void *kvcalloc(size_t count, size_t size, int flags)
{
	return calloc(count, size);
}

static inline void *kvzalloc_node(size_t size, int flags, int node)
{
	return kvzalloc(size, flags);
}

/* A process has the kernel's limits, and its scheduler. */
static inline bool sgen_budget_resize(u64 *share, u64 bytes)
{
	*share = bytes;
	return true;
}

static inline void cond_resched(void)
{
}

static inline u64 get_random_u64(void)
{
	u64 value;

	return getrandom(&value, sizeof(value), GRND_NONBLOCK) < 0 ? 0x9e3779b97f4a7c15 : value;
}

static inline u64 rol64(u64 word, unsigned int shift)
{
	return word << (shift & 63) | word >> (-shift & 63);
}

static inline int fls64(u64 value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

static inline u64 div64_u64(u64 dividend, u64 divisor)
{
	return dividend / divisor;
}

static inline u64 div64_u64_rem(u64 dividend, u64 divisor, u64 *remainder)
{
	*remainder = dividend % divisor;
	return dividend / divisor;
}

static inline u64 mul_u64_u64_div_u64(u64 a, u64 b, u64 divisor)
{
#ifdef __SIZEOF_INT128__
	return (__uint128_t)a * b / divisor;
#else
	return (long double)a * b / divisor;
#endif
}

static inline __printf(3, 4) int scnprintf(char *text, size_t room, const char *format, ...)
{
	va_list args;
	size_t len;

	if (!room)
		return 0;
	va_start(args, format);
	len = vsnprintf(text, room, format, args);
	va_end(args);
	return min(len, room - 1);
}

static inline void strscpy(char *to, const char *from, size_t room)
{
	scnprintf(to, room, "%s", from);
}

static inline int kstrtou64(const char *text, int base, u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, base);
	return !isdigit(*text) || *end ? -EINVAL : -errno;
}

static inline char *skip_spaces(const char *text)
{
	return (char *)text + strspn(text, " \t\r\n\f\v");
}

static inline char *strim(char *text)
{
	size_t len = strlen(text);

	while (len && isspace(text[len - 1]))
		text[--len] = '\0';
	return skip_spaces(text);
}

#endif
