// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot is taken again whenever a stall has lasted twice as long as at the last, so
 * the one that is kept is from well into the longest.  An end cannot tell a slow sender
 * from a stall; the analysis drops the snapshots of a direction that had none.
 */
#include "core/plan.h"
#include "host/kernel_log.h"
#include "host/tx_state.h"
#include "lib/os.h"
#include "stall_watch.h"

#define GAP_NS (100 * NSEC_PER_MSEC)
/* A sample delays one round trip. */
#define ROUND_TRIP_GAP_NS (400 * NSEC_PER_MSEC)
/* With thousands of streams, samples come so seldom that they take 1% of a CPU. */
#define GAP_FOR_COST 100
/* Between a snapshot's two readings; no interrupt is moderated for so long. */
#define READINGS_APART_NS (50 * NSEC_PER_MSEC)

struct stall_watch *stall_watch_create(const struct sgen_settings *settings, bool shows_log)
{
	struct stall_watch *watch = allocate(sizeof(*watch));

	watch->initiates = sgen_initiates(settings);
	watch->least_gap_ns = sgen_is_rr(settings) ? ROUND_TRIP_GAP_NS : GAP_NS;
	watch->shows_log = shows_log;
	watch->log_mark = shows_log ? kernel_log_mark() : -1;
	watch->due_ns = SGEN_NEVER;
	return watch;
}

static u64 progress_in(const struct sgen_stats *stats)
{
	if (sgen_stats_has(stats, SGEN_STAT_TRANSACTIONS))
		return stats->value[SGEN_STAT_TRANSACTIONS];
	if (sgen_stats_has(stats, SGEN_STAT_ACKED_BYTES))
		return stats->value[SGEN_STAT_ACKED_BYTES];
	return stats->value[SGEN_STAT_BYTES];
}

static void note_progress(struct stall_watch *watch, const struct sgen_stats *stats, u64 now)
{
	if (!watch->progress_ns || progress_in(stats) != watch->progress) {
		if (watch->progress_ns)
			watch->standstill_ns += watch->still_ns - watch->progress_ns;
		watch->progress = progress_in(stats);
		watch->progress_ns = now;
	}
	watch->still_ns = now;
}

/* The flow as a whole stands still, or the longest stall of a sender's streams has grown. */
static void find_stall(struct stall_watch *watch, const struct sgen_stats *stats, u64 now)
{
	u64 longest_ns = stats->value[SGEN_STAT_LONGEST_STALL_NS];

	note_progress(watch, stats, now);
	/* A sender that drains may only be waiting to repeat its end markers. */
	watch->from_ns = stats->value[SGEN_STAT_STATE] == SGEN_STATE_DRAINING ? now :
										watch->progress_ns;
	watch->lasted_ns = now - watch->from_ns;
	if (watch->initiates && longest_ns > max(watch->longest_ns, watch->lasted_ns)) {
		watch->from_ns = stats->value[SGEN_STAT_STALL_BEGAN_NS];
		watch->lasted_ns = longest_ns;
	}
	watch->longest_ns = longest_ns;
}

bool stall_watch_sample(struct stall_watch *watch, const struct sgen_stats *stats, bool awaited,
			u64 cost_ns)
{
	enum sgen_state state = stats->value[SGEN_STAT_STATE];
	u64 now = now_ns();

	if (!sgen_state_is_active(state) || (state < SGEN_STATE_RUNNING && !awaited)) {
		note_progress(watch, stats, now);
		watch->due_ns = SGEN_NEVER;
		watch->progress_ns = 0;
		return false;
	}
	watch->began_ns = watch->began_ns ?: now;
	watch->due_ns = now + max(watch->least_gap_ns, GAP_FOR_COST * cost_ns);
	find_stall(watch, stats, now);
	if (watch->lasted_ns < max_t(u64, STALL_SHOWN_NS, 2 * watch->snapshot.lasted_ns.value))
		return false;
	/* Both readings must be of one stall. */
	if (watch->from_ns > watch->pending_ns)
		watch->pending_ns = 0;
	if (watch->from_ns + watch->lasted_ns >= watch->pending_ns + READINGS_APART_NS)
		return true;
	watch->due_ns = now + READINGS_APART_NS;
	return false;
}

void stall_watch_read(struct stall_watch *watch, const char *device)
{
	struct stall_snapshot *snapshot = &watch->snapshot;
	struct tx_state_list states = read_tx_states(device);

	if (!watch->first.count) {
		watch->first = tx_state_list_copy(&states);
		strscpy(watch->device, device, IFNAMSIZ);
	}
	if (!watch->pending_ns) {
		tx_state_list_free(&watch->pending);
		watch->pending = states;
		watch->pending_ns = now_ns();
		watch->due_ns = watch->pending_ns + READINGS_APART_NS;
		return;
	}
	find_stopped_queues(&states, &watch->pending);
	watch->pending_ns = 0;
	tx_state_list_free(&snapshot->devices);
	snapshot->devices = states;
	snapshot->at_ns = count_of(now_ns() - watch->began_ns);
	snapshot->lasted_ns = count_of(watch->lasted_ns);
}

/* The watchdog takes seconds, so its timeouts and its log lines come after the snapshot. */
struct stall_snapshot stall_watch_finish(struct stall_watch *watch)
{
	struct stall_snapshot snapshot = move_out(&watch->snapshot);
	struct tx_state_list last;

	snapshot.present = true;
	if (snapshot.devices.count) {
		last = read_tx_states(watch->device);
		snapshot.tx_timeouts = count_tx_timeouts(&snapshot.devices, &watch->first, &last);
		tx_state_list_free(&last);
	}
	if (watch->shows_log)
		snapshot.log = kernel_log_read(watch->log_mark);
	else
		snapshot.log.error = text_new("a server does not show it; use an ssh: peer");
	return snapshot;
}

void stall_watch_free(struct stall_watch *watch)
{
	if (!watch)
		return;
	if (watch->log_mark >= 0)
		close(watch->log_mark);
	tx_state_list_free(&watch->first);
	tx_state_list_free(&watch->pending);
	stall_snapshot_free(&watch->snapshot);
	free(watch);
}
