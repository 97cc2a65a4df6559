/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Readings of the CPU times, taken now and then.  Only once a flow is over is it known
 * when its traffic began and ended, and a sink may have waited long before and after.
 */
#ifndef SGEN_HOST_CPU_LOG_H
#define SGEN_HOST_CPU_LOG_H

#include "model/host_snapshot.h"

struct cpu_log;

struct cpu_log *cpu_log_create(void);
void cpu_log_free(struct cpu_log *log);
/* @cpus becomes the log's.  An item with no `cpu` is the sum of all.  Any thread may add. */
void cpu_log_add(struct cpu_log *log, u64 at_ns, struct cpu_list cpus);
/* cpu.c.  Add a reading of this moment. */
void cpu_log_read(struct cpu_log *log);
/* Add one if the last is old enough; the gaps grow with the log's age. */
void cpu_log_tend(struct cpu_log *log);
/*
 * Set `cpus`, `busy_ns` and `cpu_span_ns` in @host, for that span of the monotonic
 * clock, or the nearest that the log covers.  Nobody may be adding to the log.
 */
void cpu_log_report(const struct cpu_log *log, u64 from_ns, u64 span_ns,
		    struct host_snapshot *host);

#endif
