/* SPDX-License-Identifier: GPL-2.0 */
/* Watches one end's samples for a stall, and reads the transmit queues while it lasts */
#ifndef SGEN_AGENT_STALL_WATCH_H
#define SGEN_AGENT_STALL_WATCH_H

#include <net/if.h>

#include "core/settings.h"
#include "core/stats.h"
#include "model/queues.h"

struct stall_watch {
	bool initiates;
	u64 least_gap_ns;
	int log_mark;
	bool shows_log;
	u64 due_ns; /* when it wants the next sample */
	u64 began_ns; /* when data was first due */
	u64 progress;
	u64 progress_ns;
	u64 still_ns; /* when the latest sample was taken */
	u64 standstill_ns; /* the sum of the spans without progress that have ended */
	u64 longest_ns;
	u64 from_ns; /* of the stall that the latest sample shows */
	u64 lasted_ns;
	char device[IFNAMSIZ];
	struct tx_state_list first; /* the first reading of the run */
	struct tx_state_list pending; /* the first of a snapshot's two */
	u64 pending_ns;
	struct stall_snapshot snapshot;
};

/* A stranger must not be shown the kernel's log. */
struct stall_watch *stall_watch_create(const struct sgen_settings *settings, bool shows_log);
/*
 * Note a sample, which took @cost_ns of CPU time.  @awaited says that the other end has
 * begun to send.  Returns true if stall_watch_read() is to be called now.
 */
bool stall_watch_sample(struct stall_watch *watch, const struct sgen_stats *stats, bool awaited,
			u64 cost_ns);
void stall_watch_read(struct stall_watch *watch, const char *device);
/* Call this once, when the flow is over.  The caller frees the result. */
struct stall_snapshot stall_watch_finish(struct stall_watch *watch);
void stall_watch_free(struct stall_watch *watch);

#endif
