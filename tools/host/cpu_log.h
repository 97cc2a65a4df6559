/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The CPUs' times, read now and then.  Only once a flow is over is it known when
 * its traffic began and ended, and a sink may have waited long before and after.
 */
#ifndef SGEN_HOST_CPU_LOG_H
#define SGEN_HOST_CPU_LOG_H

#include <jansson.h>

#include "core/base.h"

struct cpu_log;

struct cpu_log *cpu_log_create(void);
void cpu_log_free(struct cpu_log *log);
/* @cpus is a result of read_cpus(), and becomes the log's.  Any thread may add. */
void cpu_log_add(struct cpu_log *log, u64 at_ns, json_t *cpus);
void cpu_log_read(struct cpu_log *log);
/* Read them if the last reading is old enough; the gaps grow with the log's age. */
void cpu_log_tend(struct cpu_log *log);
/*
 * Set `cpus`, `busy_ns` and `cpu_span_ns` in @facts, for that span of the monotonic
 * clock, or the nearest that the log covers.  Nobody may be adding to it.
 */
void cpu_log_report(const struct cpu_log *log, u64 from_ns, u64 span_ns, json_t *facts);

#endif
