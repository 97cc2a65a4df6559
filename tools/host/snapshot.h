/* SPDX-License-Identifier: GPL-2.0 */
/* A machine's facts: what it is, and what its counters did between two moments */
#ifndef SGEN_HOST_SNAPSHOT_H
#define SGEN_HOST_SNAPSHOT_H

#include <jansson.h>

#include "core/base.h"

struct snapshot;

/* @device is where the traffic is expected to pass, or "" if that cannot be told. */
struct snapshot *snapshot_begin(const char *device);
/* For more readings meanwhile; it lasts as long as the survey. */
struct cpu_log *snapshot_cpu_log(const struct snapshot *snapshot);
/*
 * Once, when the traffic is over.  The CPUs' times are for that span of the monotonic
 * clock, which SGEN_NEVER makes the survey's own.  Returns when the devices'
 * counters will have settled, which the next two wait for.
 */
u64 snapshot_stop(struct snapshot *snapshot, u64 from_ns, u64 span_ns);
/* The facts, with @device and those below it that sent, or that received */
json_t *snapshot_of_end(const struct snapshot *snapshot, const char *device, bool sent);
/* The facts, with the devices that at least @bytes went through */
json_t *snapshot_of_path(const struct snapshot *snapshot, double bytes);
void snapshot_free(struct snapshot *snapshot);

/* stacking.c.  Each marks the devices that it picks, by giving them the key `carrier`. */
json_t *device_named(json_t *devices, const char *name);
void pick_all_below(json_t *devices, json_t *device);
/* @counter is "tx_bytes" or "rx_bytes". */
void pick_carriers(json_t *devices, json_t *device, const char *counter);

#endif
