/* SPDX-License-Identifier: GPL-2.0 */
/* The parts that the responding workloads are built from: rx.c and rx_datagram.c */
#ifndef SGEN_CORE_WORKLOAD_RX_H
#define SGEN_CORE_WORKLOAD_RX_H

#include "workload.h"

static inline bool connected(const struct sgen_fsm *fsm)
{
	return fsm->run_state->origin != SGEN_UNCONNECTED;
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

/*
 * Make one receive call, and return its result.  Of a byte stream, add to @bytes
 * what counts towards the flow's limit.
 */
static inline int sgen_rx_receive(struct sgen_fsm *fsm, u32 *bytes)
{
	struct sgen_run_state *run_state = fsm->run_state;
	u64 limit = run_state->settings.bytes;
	u64 room = limit - min_t(u64, limit - 1, atomic64_read(&run_state->bytes_taken));
	int got = fsm->ops->receive(fsm, min_t(u64, room, run_state->plan.read_size));

	if (got <= 0)
		return got;
	fsm->stats.value[SGEN_STAT_CALLS]++;
	if (!run_state->plan.datagrams) {
		fsm->position += got;
		*bytes += take_bytes(fsm, got);
	}
	return got;
}

static inline bool sgen_rx_batch_goes_on(const struct sgen_fsm *fsm, u32 calls, u32 bytes)
{
	return calls < SGEN_BATCH_CALLS && bytes < SGEN_BATCH_BYTES && !fsm->end;
}

void sgen_rx_init(struct sgen_fsm *fsm);
/*
 * Run @batch, and end the stream if it is over.  @batch returns what its last call did,
 * which is positive if there may be more, and sets @bytes as sgen_rx_receive() does.
 * Returns until when to wait for the socket, or 0 to run again at once.
 */
u64 sgen_rx_run(struct sgen_fsm *fsm, int (*batch)(struct sgen_fsm *fsm, u32 *bytes));
void sgen_rx_report(const struct sgen_fsm *fsm, u64 now, struct sgen_stats *stats);
void sgen_rx_free(struct sgen_fsm *fsm);

/*
 * rx_datagram.c.  Count a datagram for its source; @stamp may be NULL.  Returns false
 * if it is damaged, or if its source cannot be tracked.
 */
bool sgen_rx_datagram(struct sgen_fsm *fsm, const struct sgen_datagram *datagram,
		      const struct sgen_stamp *stamp);
/* End the sources that have been silent for too long, or have nothing more to come. */
void sgen_rx_review_sources(struct sgen_fsm *fsm);
void sgen_rx_end_sources(struct sgen_fsm *fsm, enum sgen_end end);
/* Merge every source's statistics into @stats. */
void sgen_rx_report_sources(const struct sgen_fsm *fsm, u64 now, struct sgen_stats *stats);
void sgen_rx_source_rows(struct sgen_fsm *fsm, u64 now,
			 void (*visit)(const struct sgen_row *row, void *context), void *context);

#endif
