/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the streams of one run of a flow have in common, and when that run is
 * over.  These functions are called one at a time, from outside the workers.
 * The workers touch only the atomic fields, and the constant ones.
 */
#ifndef SGEN_CORE_RUN_STATE_H
#define SGEN_CORE_RUN_STATE_H

#include "histogram.h"
#include "plan.h"
#include "size_counts.h"

struct sgen_fsm;

/* Streams that have ended are kept this long for their rows, or for `streams`. */
#define SGEN_ROWS_KEPT 1024

enum sgen_origin {
	SGEN_CONNECTED, /* a fixed number of connected sockets */
	SGEN_ACCEPTED, /* whoever comes to a listener */
	SGEN_UNCONNECTED, /* one UDP socket, which takes datagrams from any source */
	SGEN_RECONNECTING, /* a fixed number of streams, which connect or accept for themselves */
};

struct sgen_run_state {
	/* Constant once the first stream has joined */
	struct sgen_settings settings;
	struct sgen_plan plan;
	enum sgen_origin origin;
	u64 wall_offset_ns; /* wall clock minus monotonic clock */
	u8 *image; /* of the payload, if that is unique, crafted or verified; else NULL */
	struct sgen_size_counts *size_counts; /* NULL unless sgen_counts_by_size() */

	/* Read for each batch, and seldom written */
	atomic64_t start_ns;
	atomic64_t stop_ns;
	atomic64_t last_join_ns;
	atomic64_t served_ns; /* roughly when a replier with `reconnect` was last in use */
	atomic_t sharers; /* of the rate */
	atomic_t running;
	atomic_t draining;
	atomic64_t damaged; /* `verify` has found something */

	/* Written only by a sink that has a limit */
	atomic64_t bytes_taken ____cacheline_aligned;
	atomic64_t datagrams_taken;

	u64 joined ____cacheline_aligned;
	u32 live;
	u64 failed;
	u64 last_leave_ns;
	enum sgen_end end;
	struct sgen_error error;
	bool over;
	struct sgen_histogram *latency; /* a requester's: one for each worker */
	struct sgen_stats past; /* the sum of the streams that have left */
};

void sgen_run_state_init(struct sgen_run_state *run_state, const struct sgen_settings *settings,
			 enum sgen_origin origin, u64 wall_offset_ns);
void sgen_run_state_free(struct sgen_run_state *run_state);
/* For a new worker's streams, if the role needs one.  It lasts as long as the run state. */
int sgen_run_state_add_histogram(struct sgen_run_state *run_state, int node,
				 struct sgen_histogram **added);
/* Only the first stream's @path is used.  After success, leaving is a must. */
int sgen_run_state_join(struct sgen_run_state *run_state, struct sgen_fsm *fsm,
			const struct sgen_path *path, u64 now, struct sgen_error *error);
/* For a stream that has ended, or that never ran */
void sgen_run_state_leave(struct sgen_run_state *run_state, struct sgen_fsm *fsm, u64 now);
/* A stream failed.  That ends the run, unless it persists. */
void sgen_run_state_stream_failed(struct sgen_run_state *run_state, const struct sgen_error *error,
				  u64 now);

/* After either, every stream must run once more. */
void sgen_run_state_stop(struct sgen_run_state *run_state, enum sgen_end reason, u64 now);
void sgen_run_state_fail(struct sgen_run_state *run_state, const struct sgen_error *error, u64 now);

/*
 * Decide whether the run is to stop, or is over.  Call it after streams have
 * joined or left, and again at the time that it returns.
 */
u64 sgen_run_state_review(struct sgen_run_state *run_state, u64 now);
enum sgen_state sgen_run_state_state(const struct sgen_run_state *run_state);
/* The flow's statistics, except those of the streams that have not left */
void sgen_run_state_report(const struct sgen_run_state *run_state, struct sgen_stats *stats);

static inline u64 sgen_run_state_stopped_at(const struct sgen_run_state *run_state)
{
	return atomic64_read(&run_state->stop_ns);
}

static inline u32 sgen_run_state_rows_kept(const struct sgen_run_state *run_state)
{
	return max_t(u32, run_state->settings.streams, SGEN_ROWS_KEPT);
}

/* Start the flow's clock unless it runs already; returns the flow's deadline. */
u64 sgen_run_state_begin(struct sgen_run_state *run_state, u64 now);

#endif
