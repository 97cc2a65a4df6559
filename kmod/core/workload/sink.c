// SPDX-License-Identifier: GPL-2.0
/* A sinking machine: count what comes, and know when no more will */
#include "sink.h"

/* After a stop, what is in the socket still counts, if it can be read this soon. */
#define STOP_READ_NS (100 * NSEC_PER_MSEC)
#define HELLO_GAP_NS (100 * NSEC_PER_MSEC)

#define TIMER_POLL_NS (250 * NSEC_PER_USEC)
#define TIMER_POLL_DATAGRAMS_LEAST 2

static bool greets(const struct sgen_fsm *fsm)
{
	const struct sgen_settings *settings = &fsm->run_state->settings;

	if (fsm->run_state->plan.connects || !connected(fsm))
		return false;
	return settings->hello == SGEN_AUTO ? settings->connect.family : settings->hello;
}

void sgen_sink_init(struct sgen_fsm *fsm)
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

static struct sgen_wait finish(struct sgen_fsm *fsm, enum sgen_end end, int error)
{
	struct sgen_backlog backlog;

	if (replies(fsm) && end != SGEN_END_PEER_CLOSED) {
		fsm->ops->backlog(fsm, &backlog);
		fsm->undelivered = backlog.bytes;
	}
	sgen_datagram_sink_end(fsm, end);
	if (error)
		sgen_fsm_fail(fsm, error);
	else
		sgen_fsm_finish(fsm, end);
	return SGEN_AGAIN;
}

/* Returns what the last call did: a positive number if there may be more. */
static int receive_batch(struct sgen_fsm *fsm)
{
	struct sgen_run_state *run_state = fsm->run_state;
	struct sgen_arrivals *arrivals = &fsm->sink.arrivals;
	u64 *counters = fsm->stats.value;
	u64 room, limit = run_state->settings.bytes;
	u32 calls, bytes = 0;
	int got = sgen_reply_send(fsm) ?: 1;

	if (got < 0)
		return got;
	for (calls = 0; calls < SGEN_BATCH_CALLS && bytes < SGEN_BATCH_BYTES && !fsm->end;
	     calls++) {
		room = limit - min_t(u64, limit - 1, atomic64_read(&run_state->bytes_taken));
		got = fsm->ops->receive(fsm, min_t(u64, room, run_state->plan.read_size));
		if (got <= 0)
			break;
		counters[SGEN_STAT_CALLS]++;
		if (!run_state->plan.datagrams) {
			fsm->position += got;
			bytes += take_bytes(fsm, got);
			if (replies(fsm))
				sgen_reply_note_bytes(fsm, got);
		}
		if (fsm->rr.replies_owed)
			got = sgen_reply_send(fsm) ?: got;
		if (got < 0)
			break;
	}
	if (bytes) {
		/* Some may have come during the batch.  The engine's next can begin from this. */
		fsm->now = fsm->ops->clock();
		fsm->progress_ns = fsm->now;
		if (sgen_arrivals_have_gap(arrivals, fsm->now))
			sgen_arrivals_note_gap(arrivals, fsm->now, SGEN_NEVER);
		sgen_arrivals_note(arrivals, bytes, fsm->now);
		sgen_fsm_count(fsm, bytes, fsm->receive_copy);
	}
	return got;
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

/* End after too long a silence, or say how long to wait for more. */
static struct sgen_wait rest(struct sgen_fsm *fsm)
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
	until = min(until, min(fsm->deadline_ns, fsm->sink.review_ns));
	return fsm->rr.replies_owed ? sgen_write_until(until) : sgen_read_until(fsm, until);
}

/*
 * A sink that keeps up would be woken for every datagram, at a cost to the CPU
 * that delivers it.  So under a flood it naps instead, as a NIC moderates its
 * interrupts; but not if that would blur the jitter of evenly paced datagrams,
 * or fill much of the socket.  Nor does TCP: it would hold back its
 * acknowledgments meanwhile, and so make the nap part of the round trip.
 */
static bool is_flooded(struct sgen_fsm *fsm)
{
	struct sgen_sink *sink = &fsm->sink;
	u64 span_ns = fsm->now - sink->batch_ns;
	bool flooded;

	if (!sink->batch_datagrams || sink->sources.atomic)
		return false;
	flooded = sink->bursting && !replies(fsm) && span_ns < 4 * TIMER_POLL_NS &&
		  (u64)sink->batch_datagrams * TIMER_POLL_NS >=
			  TIMER_POLL_DATAGRAMS_LEAST * span_ns &&
		  4 * sink->batch_cost * TIMER_POLL_NS <
			  fsm->stats.value[SGEN_STAT_RCVBUF] * span_ns;
	sink->batch_ns = fsm->now;
	sink->batch_datagrams = 0;
	sink->batch_cost = 0;
	return flooded;
}

static bool all_sources_ended(const struct sgen_fsm *fsm)
{
	const struct sgen_settings *settings = &fsm->run_state->settings;

	if (fsm->sink.open || !fsm->sink.begun)
		return false;
	return connected(fsm) || (!settings->persist && fsm->sink.begun >= settings->streams);
}

struct sgen_wait sgen_sink_run(struct sgen_fsm *fsm)
{
	u64 stop_ns = sgen_run_state_stopped_at(fsm->run_state);
	struct sgen_sink *sink = &fsm->sink;
	struct sgen_wait wait;
	int got;

	if (!fsm->begun && fsm->phase == SGEN_RUNNING)
		begin(fsm);
	if (fsm->now >= fsm->deadline_ns)
		return finish(fsm, SGEN_END_DURATION, 0);

	got = receive_batch(fsm);
	if (got == -EBUSY)
		got = 1;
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
		sgen_datagram_sink_review(fsm);
	if (got < 0 && all_sources_ended(fsm))
		return finish(fsm, sink->last_end, 0);
	wait = rest(fsm);
	if (got > 0)
		return SGEN_AGAIN;
	if (is_flooded(fsm) && wait.until_ns)
		return sgen_sleep_until(fsm->now + TIMER_POLL_NS);
	return wait;
}

void sgen_sink_report(const struct sgen_fsm *fsm, u64 now, struct sgen_stats *stats)
{
	const struct sgen_sink *sink = &fsm->sink;

	sgen_stats_set(stats, SGEN_STAT_STREAMS, connected(fsm) ? 1 : sink->begun);
	if (!fsm->run_state->plan.datagrams)
		sgen_arrivals_report(&sink->arrivals, fsm->joined_ns,
				     fsm->phase == SGEN_ENDED ? 0 : now, stats);
	if (fsm->peer_key)
		sgen_stats_set(stats, SGEN_STAT_STREAM_KEY, fsm->peer_key);
	sgen_datagram_sink_report(fsm, now, stats);
}
