/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Several sizes within one flow.  Each stream goes through them in a fixed cycle, so
 * that a receiver can tell from a datagram's number how long it was, even if it is lost.
 */
#ifndef SGEN_CORE_SIZES_H
#define SGEN_CORE_SIZES_H

#include "error.h"

#define SGEN_SIZE_MAX SZ_16M
#define SGEN_SIZE_RANGES_MAX 16
#define SGEN_SIZE_WEIGHT_MAX 1000

/* Each size from @first to @last, @weight times in a row */
struct sgen_size_range {
	u32 first;
	u32 last;
	u32 weight;
};

struct sgen_sizes {
	u32 count; /* of ranges; 0 if there is only one size */
	u32 smallest;
	u32 largest;
	bool imix;
	u64 period; /* messages in one cycle */
	struct sgen_size_range ranges[SGEN_SIZE_RANGES_MAX];
};

/* Is @text meant as several sizes, rather than as a quantity? */
bool sgen_sizes_meant(const char *text);
int sgen_sizes_parse(struct sgen_sizes *sizes, const char *text, struct sgen_error *error);
/* Returns the length, which is @room - 1 if the text may have been cut. */
int sgen_sizes_format(const struct sgen_sizes *sizes, char *text, size_t room);
/* imix stands for lengths of IP packets, so its sizes depend on the family. */
const struct sgen_sizes *sgen_sizes_over(const struct sgen_sizes *sizes, bool ipv6);

/* The size of a stream's message at @position, which counts from 0 */
u32 sgen_sizes_at(const struct sgen_sizes *sizes, u64 position);
/* The bytes in a stream's first @messages; SGEN_NEVER if they are too many to count */
u64 sgen_sizes_bytes(const struct sgen_sizes *sizes, u64 messages);
/*
 * Describe the @count messages from @position on, in a few steps however many they
 * are.  Each call of @visit stands for @times messages of each size in a range.
 */
void sgen_sizes_walk(const struct sgen_sizes *sizes, u64 position, u64 count,
		     void (*visit)(u32 first, u32 last, u64 times, void *context), void *context);

#endif
