// SPDX-License-Identifier: GPL-2.0
/* A responder counts what comes, and has to know when no more will. */
#include "rx.h"

/* After a stop, what is in the socket still counts, if it can be read this soon. */
#define STOP_READ_NS (100 * NSEC_PER_MSEC)
#define HELLO_GAP_NS (100 * NSEC_PER_MSEC)

static bool greets(const struct sgen_fsm *fsm)
{
	const struct sgen_settings *settings = &fsm->run_state->settings;

	if (fsm->run_state->plan.connects || !connected(fsm))
		return false;
	return settings->hello == SGEN_AUTO ? settings->connect.family : settings->hello;
}

void sgen_rx_init(struct sgen_fsm *fsm)
{
	const struct sgen_run_state *run_state = fsm->run_state;
	struct sgen_stats *stats = &fsm->stats;

	sgen_sources_init(&fsm->sink.sources,
			  connected(fsm) ? 1 : sgen_run_state_rows_kept(run_state),
			  run_state->settings.streams);
	fsm->sink.sources.atomic = run_state->settings.datapath != SGEN_DATAPATH_SOCKET;
	fsm->sink.review_ns = SGEN_NEVER;
	if (numbered(fsm)) {
		sgen_stats_set(stats, SGEN_STAT_CORRUPT, 0);
		sgen_stats_set(stats, SGEN_STAT_FOREIGN, 0);
	}
	if (!connected(fsm))
		sgen_stats_set(stats, SGEN_STAT_UNTRACKED, 0);
	else if (!greets(fsm))
		sgen_fsm_enter(fsm, SGEN_RUNNING);
}

void sgen_rx_free(struct sgen_fsm *fsm)
{
	sgen_sources_free(&fsm->sink.sources);
}

/* Returns 0, for sgen_rx_run(). */
static u64 finish(struct sgen_fsm *fsm, enum sgen_end end, int error)
{
	sgen_rx_end_sources(fsm, end);
	if (error)
		sgen_fsm_fail(fsm, error);
	else
		sgen_fsm_finish(fsm, end);
	return 0;
}

static void count_bytes(struct sgen_fsm *fsm, u32 bytes)
{
	struct sgen_arrivals *arrivals = &fsm->sink.arrivals;

	/* Some may have come during the batch.  The engine's next batch can begin from this. */
	fsm->now = fsm->ops->clock();
	fsm->progress_ns = fsm->now;
	if (sgen_arrivals_have_gap(arrivals, fsm->now))
		sgen_arrivals_note_gap(arrivals, fsm->now, SGEN_NEVER);
	sgen_arrivals_note(arrivals, bytes, fsm->now);
	sgen_fsm_count(fsm, bytes, fsm->receive_copy);
}

static int greet(struct sgen_fsm *fsm)
{
	const struct sgen_notice hello = { .kind = SGEN_NOTICE_HELLO };
	u8 wire[SGEN_NOTICE_SIZE];
	int err;

	if (fsm->now < fsm->notice_ns)
		return 0;
	fsm->notice_ns = fsm->now + HELLO_GAP_NS;
	sgen_notice_write(wire, &hello);
	err = fsm->ops->send_notice(fsm, wire);
	return err >= 0 || err == -EAGAIN || err == -ENOBUFS ? 0 : err;
}

/* While a flow's other streams are still being set up, silence is to be expected. */
static u64 idle_deadline(const struct sgen_fsm *fsm)
{
	const struct sgen_run_state *run_state = fsm->run_state;
	u64 since = fsm->progress_ns;

	if (!connected(fsm) && (!fsm->begun || run_state->settings.persist))
		return SGEN_NEVER;
	if (!run_state->settings.persist && !fsm->stats.value[SGEN_STAT_CALLS])
		since = max_t(u64, since, atomic64_read(&run_state->last_join_ns));
	return sgen_time_after(since, run_state->settings.idle_timeout);
}

/* End after too long a silence, or say until when to wait for more. */
static u64 rest(struct sgen_fsm *fsm)
{
	const struct sgen_settings *settings = &fsm->run_state->settings;
	u64 until = idle_deadline(fsm);
	int err;

	if (fsm->now >= until) {
		if (fsm->run_state->plan.datagrams && fsm->begun)
			return finish(fsm, SGEN_END_IDLE, 0);
		sgen_stats_note_stall(&fsm->stats, fsm->progress_ns, fsm->now);
		return finish(fsm, SGEN_END_ERROR, -ETIME);
	}
	if (!fsm->begun && connected(fsm)) {
		err = greet(fsm);
		if (err)
			return finish(fsm, SGEN_END_ERROR, err);
		until = min(until, fsm->notice_ns);
	}
	if (settings->persist && !connected(fsm) && !fsm->sink.open && fsm->phase == SGEN_RUNNING)
		sgen_fsm_enter(fsm, SGEN_WAITING);
	return min(until, min(fsm->deadline_ns, fsm->sink.review_ns));
}

static bool all_sources_ended(const struct sgen_fsm *fsm)
{
	const struct sgen_settings *settings = &fsm->run_state->settings;

	if (fsm->sink.open || !fsm->sink.begun)
		return false;
	return connected(fsm) || (!settings->persist && fsm->sink.begun >= settings->streams);
}

u64 sgen_rx_run(struct sgen_fsm *fsm, int (*batch)(struct sgen_fsm *fsm, u32 *bytes))
{
	u64 stop_ns = sgen_run_state_stopped_at(fsm->run_state);
	struct sgen_sink *sink = &fsm->sink;
	u32 bytes = 0;
	u64 until;
	int got;

	if (!fsm->begun && fsm->phase == SGEN_RUNNING)
		begin(fsm);
	if (fsm->now >= fsm->deadline_ns)
		return finish(fsm, SGEN_END_DURATION, 0);

	got = batch(fsm, &bytes);
	if (bytes)
		count_bytes(fsm, bytes);
	if (fsm->end)
		return finish(fsm, fsm->end, 0);
	/* Once a sender has told its total, how it hangs up does not matter. */
	if (got <= 0 && got != -EAGAIN && connected(fsm) && sink->sources.first &&
	    sink->sources.first->marker_us)
		return finish(fsm, SGEN_END_MARKER, 0);
	if (got <= 0 && got != -EAGAIN)
		return finish(fsm, got ? SGEN_END_ERROR : SGEN_END_PEER_CLOSED, got);
	if (stop_ns && (got < 0 || fsm->now >= stop_ns + STOP_READ_NS))
		return finish(fsm, SGEN_END_STOPPED, 0);

	if (fsm->now >= sink->review_ns)
		sgen_rx_review_sources(fsm);
	if (got < 0 && all_sources_ended(fsm))
		return finish(fsm, sink->last_end, 0);
	until = rest(fsm);
	return got > 0 ? 0 : until;
}

void sgen_rx_report(const struct sgen_fsm *fsm, u64 now, struct sgen_stats *stats)
{
	const struct sgen_sink *sink = &fsm->sink;

	sgen_stats_set(stats, SGEN_STAT_STREAMS, connected(fsm) ? 1 : sink->begun);
	if (!fsm->run_state->plan.datagrams)
		sgen_arrivals_report(&sink->arrivals, fsm->joined_ns,
				     fsm->phase == SGEN_ENDED ? 0 : now, stats);
	if (fsm->peer_key)
		sgen_stats_set(stats, SGEN_STAT_STREAM_KEY, fsm->peer_key);
	sgen_rx_report_sources(fsm, now, stats);
}
