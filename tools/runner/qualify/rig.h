/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The device under test, its peer, and the case that is running.  A function that returns
 * non-zero has ended the case: it has recorded a failure, a skip, or a reason to stop.
 */
#ifndef SGEN_RUNNER_QUALIFY_RIG_H
#define SGEN_RUNNER_QUALIFY_RIG_H

#include "lib/human.h"
#include "model/sentence.h"
#include "runner/configure.h"
#include "runner/execution.h"

enum ip_version {
	IPV4,
	IPV6,
	IP_VERSIONS
};

struct rig {
	const struct plan *plan;
	struct qualification *qualification;
	struct progress progress;
	struct sgen_error stop; /* why no more cases are to run */

	struct loop *loop;
	struct peer_options peers;
	char devices[ENDS][IFNAMSIZ];
	struct sgen_address addresses[IP_VERSIONS]; /* without a family where there is none */
	bool owns_peer; /* Its device is on this host, and its MTU ours to change. */
	u32 first_mtu;
	u32 mtu; /* that both ends have now */

	/* A failed test ends the runner's agents, so others make the changes. */
	struct peer changers[ENDS];
	bool changed;
	struct runner runner;
	enum ip_version connected_by;
	u64 idle_since_ns;
	struct run run; /* the last */
	/* While this is set, tests call it with their intervals. */
	typeof(((struct runner *)NULL)->on_interval) on_interval;
	void *watcher; /* its own data */
	u64 load_ns; /* how long TCP runs for a change under load */
	u64 load_rate; /* 0 for no limit */
	u32 steps_made;
	struct boolean spreads; /* Before any change, traffic reached every receive queue. */

	struct case_result *result;
	struct human context; /* "after ring-tx=64" */
};

#define for_each_version(version, rig)                         \
	for (version = IPV4; version < IP_VERSIONS; version++) \
		if ((rig)->addresses[version].family)

static inline int number_of(enum ip_version version)
{
	return version == IPV6 ? 6 : 4;
}

/* Each version in turn, as far as there are two */
static inline enum ip_version version_at(const struct rig *rig, unsigned int turn)
{
	return rig->addresses[turn % IP_VERSIONS].family ? turn % IP_VERSIONS :
							   (turn + 1) % IP_VERSIONS;
}

/* verdict.c */
__printf(3, 4) int case_fail(struct rig *rig, const char *expected, const char *seen, ...);
__printf(2, 3) int case_skip(struct rig *rig, const char *reason, ...);
/* A failure, unless @error is an interrupt or says that something cannot be done here */
int case_error(struct rig *rig, const char *expected, const struct sgen_error *error);
/* Add to the evidence for a pass. */
__printf(2, 3) void case_remark(struct rig *rig, const char *format, ...);
__printf(2, 3) void set_context(struct rig *rig, const char *format, ...);
/* Fail for any complaint that the kernel has logged since @mark was made or last read. */
int check_kernel_log(struct rig *rig, int mark);
/* Say once what the qualification as a whole could not cover. */
void add_note(struct rig *rig, const char *note);

/* rig.c */
int rig_open(struct rig *rig, struct sgen_error *error);
void rig_close(struct rig *rig);
int rig_connect(struct rig *rig, enum ip_version version, struct sgen_error *error);
/* Go to the device's namespace, and back. */
void rig_visit(const struct rig *rig, bool there);
/* As peer_set(), on that end's device.  The caller frees @answer. */
int rig_ask(struct rig *rig, enum end end, const char *name, const char *value,
	    struct setting_answer *answer);
int rig_await_link(struct rig *rig);
/* Undo the case's changes, but keep those of --set and --peer-set. */
int rig_reset(struct rig *rig);

/* probe.c: verified traffic that must arrive whole */
enum ways {
	OUTBOUND = BIT(NEAR),
	INBOUND = BIT(FAR),
	BOTH_WAYS = OUTBOUND | INBOUND,
};

/* @settings is "NAME=VALUE NAME=VALUE...". */
void add_flows(const struct rig *rig, struct test *test, enum ways ways, const char *settings);
struct test empty_test(const struct rig *rig);
/* Its result is rig->run.  This does not end the case. */
int run_test(struct rig *rig, enum ip_version version, struct test *test, struct sgen_error *error);
/* Fail for what run_test() has returned, with whatever rig->run adds to that. */
int test_failed(struct rig *rig, const char *expected, const char *traffic,
		const struct sgen_error *error);
/* "UDP over IPv6, inbound" */
struct human describe_flow(const struct flow *flow, enum ip_version version);
__printf(4, 5) int probe(struct rig *rig, enum ip_version version, enum ways ways,
			 const char *settings, ...);
/* Bulk TCP, and datagrams as long as the MTU allows */
int probe_tcp(struct rig *rig, enum ip_version version);
int probe_udp(struct rig *rig, enum ip_version version);
/* The largest that is not fragmented */
u32 largest_datagram(const struct rig *rig, enum ip_version version);

static inline const struct flow_result *local_end(const struct direction *direction)
{
	return direction->reverse.value ? &direction->receiver : &direction->sender;
}

/* queues.c */
/* Enough streams to use every queue.  With @tells, this says what the queues' counters showed. */
int probe_queues(struct rig *rig, enum ip_version version, bool tells);
/* Find out `spreads`, unless it is known. */
int survey_queues(struct rig *rig);
int count_queues(struct rig *rig, u32 *count);

/* change.c */
struct attempt {
	bool made;
	bool unneeded; /* The device was that way already. */
	struct human text; /* "ring-tx=1024" if it was made, or else why not */
	struct integer before;
	u64 began_ns; /* when the device was asked */
};

/* Would @step change anything?  If not, this fills in @change as make_change() would. */
int can_change(struct rig *rig, const char *step, struct attempt *change, bool *can);
/* Make @step, such as "ring-tx=max" or "link=flap", and wait for the link. */
int make_change(struct rig *rig, const char *step, struct attempt *change);
/* After a failure, try to get the device going again.  Returns whether it carries traffic. */
bool revive(struct rig *rig, bool needs_reset);

/* load.c.  Make @step under load, and check that all queues work afterwards. */
int change_under_load(struct rig *rig, const char *step, struct attempt *change);

/* The cases that have files of their own */
int run_queues(struct rig *rig, const struct qualify_case *self);
int run_offload(struct rig *rig, const struct qualify_case *self);
int run_small_mss(struct rig *rig, const struct qualify_case *self);
int run_changes(struct rig *rig, const struct qualify_case *self);
int run_counters(struct rig *rig, const struct qualify_case *self);
int run_monotonic(struct rig *rig, const struct qualify_case *self);
int run_mix(struct rig *rig, const struct qualify_case *self);

#endif
