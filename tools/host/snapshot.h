/* SPDX-License-Identifier: GPL-2.0 */
/* Takes a snapshot of this host: what it is, and what its counters do during a run */
#ifndef SGEN_HOST_SNAPSHOT_H
#define SGEN_HOST_SNAPSHOT_H

#include "model/host_snapshot.h"

struct snapshot;

/* @device is where the traffic is expected to pass, or "" if that is not known. */
struct snapshot *snapshot_begin(const char *device);
/* The log takes more readings of the CPUs meanwhile, and lasts as long as the snapshot. */
struct cpu_log *snapshot_cpu_log(const struct snapshot *snapshot);
/*
 * Call this once, when the traffic is over.  The CPU times will cover that span of the
 * monotonic clock, or the whole snapshot if @span_ns is SGEN_NEVER.  Returns the time
 * when the devices' counters will have settled.
 */
u64 snapshot_stop(struct snapshot *snapshot, u64 from_ns, u64 span_ns);
/*
 * Then call one of these, once; it waits for that time, and the caller frees the result.
 * The first reports @device and those below it that sent the traffic, or received it.
 * The second reports the devices that about @bytes or more went through.
 */
struct host_snapshot snapshot_of_end(struct snapshot *snapshot, const char *device, bool sent);
struct host_snapshot snapshot_of_path(struct snapshot *snapshot, double bytes);
void snapshot_free(struct snapshot *snapshot);

#endif
