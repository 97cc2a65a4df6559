/* SPDX-License-Identifier: GPL-2.0 */
/* What the two halves of a sinking machine, sink.c and tally.c, share */
#ifndef SGEN_CORE_WORKLOAD_SINK_H
#define SGEN_CORE_WORKLOAD_SINK_H

#include "../fsm.h"

static inline bool connected(const struct sgen_fsm *fsm)
{
	return fsm->run_state->origin != SGEN_UNCONNECTED;
}

static inline bool replies(const struct sgen_fsm *fsm)
{
	return fsm->run_state->settings.role == SGEN_REPLY;
}

static inline bool numbered(const struct sgen_fsm *fsm)
{
	return fsm->run_state->plan.header->len;
}

static inline void begin(struct sgen_fsm *fsm)
{
	fsm->begun = true;
	fsm->deadline_ns = sgen_run_state_begin(fsm->run_state, fsm->now);
}

/*
 * Take @amount out of a limit that all the flow's streams share.  Returns how
 * much of it was left, and notes the end if that was the last.
 */
static inline u64 take(struct sgen_fsm *fsm, atomic64_t *taken, u64 amount, u64 limit,
		       enum sgen_end end)
{
	u64 before;

	if (limit == SGEN_NEVER)
		return amount;
	before = atomic64_fetch_add(amount, taken);
	if (before + amount < limit)
		return amount;
	fsm->end = end;
	return limit - min(before, limit);
}

static inline u64 take_bytes(struct sgen_fsm *fsm, u64 bytes)
{
	struct sgen_run_state *run_state = fsm->run_state;

	return take(fsm, &run_state->bytes_taken, bytes, run_state->settings.bytes, SGEN_END_BYTES);
}

/* End the sources that have been silent for too long, or have nothing more to come. */
void sgen_datagram_sink_review(struct sgen_fsm *fsm);
void sgen_datagram_sink_end(struct sgen_fsm *fsm, enum sgen_end end);
/* Merge every source's figures into @stats. */
void sgen_datagram_sink_report(const struct sgen_fsm *fsm, u64 now, struct sgen_stats *stats);

#endif
