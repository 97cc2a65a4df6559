/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A collector fills one part of a host snapshot.  To add one, give its results a field
 * in model/host_snapshot.h, its code a file, and it a row in the table in snapshot.c.
 * What cannot be read is left absent.
 */
#ifndef SGEN_HOST_COLLECTORS_H
#define SGEN_HOST_COLLECTORS_H

#include "lib/os.h"
#include "model/host_snapshot.h"

/* A perf counter on each CPU */
struct cpu_counters {
	int *fds;
	u32 count;
};

/* Which devices the traffic passed */
struct device_choice {
	/* An end names the device of its route, or "" if it does not know it. */
	const char *name;
	bool sent;
	/* An observer has no name, and gives the size of the traffic. */
	double bytes;
};

struct snapshot {
	u64 began_ns;
	struct device_choice choice;
	/* The span that the CPU times are to cover */
	u64 from_ns;
	u64 span_ns;
	/* How long after the traffic the slowest driver's counters include all of it */
	u64 settling_ns;
	u64 settled_ns;

	/* What the collectors keep from their beginning to their end */
	struct host_snapshot before;
	struct cpu_quota_list quotas;
	struct cpu_counters cycles;
	struct cpu_log *cpus;

	struct host_snapshot result;
};

struct collector {
	void (*begin)(struct snapshot *snapshot); /* may be NULL */
	void (*end)(struct snapshot *snapshot);
	/* It ends once the devices' counters have settled, and not when the traffic does. */
	bool waits;
};

extern const struct collector cpu_collector;
extern const struct collector cycles_collector;
extern const struct collector nic_collector;
extern const struct collector quota_collector;
extern const struct collector stack_collector;
extern const struct collector system_collector;

/* A raw counter loses its top bit, which does no harm to the difference of two. */
static inline struct integer counter_of(u64 raw)
{
	return integer_of(raw & SGEN_QUANTITY_MAX);
}

/* counters.c.  A counter that is new, was reset or has wrapped was not measured. */
struct integer counter_change(struct integer after, struct integer before);
/* Replace each field of a record of counters by its change. */
void counters_subtract(const struct schema *schema, void *after, const void *before);
/* The same for a map, which then keeps only the counters that changed */
void counters_keep_changes(struct count_map *after, const struct count_map *before);

/* cycles.c */
void cpu_counters_open(struct cpu_counters *counters, u32 type, u64 event);
/* Their sum, which is absent unless every CPU has counted */
struct integer cpu_counters_read(const struct cpu_counters *counters);
void cpu_counters_close(struct cpu_counters *counters);

#endif
