/* SPDX-License-Identifier: GPL-2.0 */
/* Tests of the core and the tool.  SEED=N in the environment picks other random cases. */
#ifndef SGEN_UNIT_H
#define SGEN_UNIT_H

#include <setjmp.h>
#include <stdint.h>

#include "core/fsm.h"

#include <cmocka.h>

#define MS NSEC_PER_MSEC
#define SECOND ((u64)NSEC_PER_SEC)

/* Every test starts from the same seed. */
#define TEST(name) cmocka_unit_test_setup(name, reseed)

int reseed(void **state);
u64 random_below(u64 bound);

/* Settings from "name=value name=value", which must be valid */
struct sgen_settings settings_from(const char *text);

struct group {
	const char *name;
	const struct CMUnitTest *tests;
	size_t count;
	struct group *next;
};

void group_add(struct group *group);

/* The last line of a file, which has its array `tests` run */
#define GROUP(name)                                                              \
	static void __attribute__((constructor)) add_##name(void)                \
	{                                                                        \
		static struct group group = { #name, tests, ARRAY_SIZE(tests) }; \
		group_add(&group);                                               \
	}

#define FAKE_CPUS 4

struct fake_datagram {
	struct sgen_address source;
	u8 head[SGEN_HEAD_SIZE];
	u32 len;
	u64 time_ns;
};

/* A stream's state machine on a made-up socket, with a made-up clock */
struct fake {
	struct sgen_run_state run_state;
	struct sgen_fsm fsm;
	struct sgen_socket socket;
	struct sgen_stats stats; /* as of the last fake_run() */

	/* From @stall_from_ns, the next look at the socket is held up by @stall_ns. */
	u64 stall_from_ns;
	u64 stall_ns;

	/* A sender's socket.  By default it takes everything, and delivers at once. */
	int (*on_send)(struct fake *fake, struct sgen_send *send);
	u64 acked_per_ms; /* 0: at once */
	u64 peer_dies_ns;
	u64 acked;
	u64 acked_ns;
	int gso_size;
	int sndbuf; /* as last set */
	bool unrecorded; /* what it sends is not put on the wire */

	/* A sink that counts in softirq, where a datagram arrives on a CPU picked by this */
	u32 (*cpu_of)(const struct fake_datagram *datagram);
	struct sgen_sink_cpu cpus[FAKE_CPUS];
	u32 counted_on_cpus;

	/* What it sent, or what a sink has yet to read */
	struct fake_datagram *wire;
	u32 count;
	u32 read;
};

extern u64 fake_now;

struct fake *fake_start(const char *settings, enum sgen_origin origin);
/* Run until the stream ends or waits past @span_ns from now; true if it ended. */
bool fake_run(struct fake *fake, u64 span_ns);
void fake_append(struct fake *fake, const struct fake_datagram *datagram);
void fake_free(struct fake *fake);

#define stat_of(fake, name) ((fake)->stats.value[SGEN_STAT_##name])

#endif
