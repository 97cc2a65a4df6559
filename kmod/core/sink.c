// SPDX-License-Identifier: GPL-2.0
/* A sinking machine: count what comes, and know when no more will */
#include "sink.h"

/* After a stop, what is in the socket still counts, if it can be read this soon. */
#define STOP_READ_NS (100 * NSEC_PER_MSEC)
#define HELLO_GAP_NS (100 * NSEC_PER_MSEC)

#define NAP_NS (250 * NSEC_PER_USEC)
#define NAP_DATAGRAMS_LEAST 2

static bool greets(const struct sgen_machine *machine)
{
	const struct sgen_settings *settings = &machine->roster->settings;

	if (settings->protocol != SGEN_UDP || !connected(machine))
		return false;
	return settings->hello == SGEN_AUTO ? settings->connect.family : settings->hello;
}

void sgen_sink_init(struct sgen_machine *machine)
{
	const struct sgen_roster *roster = machine->roster;
	struct sgen_stats *stats = &machine->stats;

	sgen_sources_init(&machine->sink.sources,
			  connected(machine) ? 1 : sgen_roster_rows_kept(roster),
			  roster->settings.streams);
	machine->sink.sources.atomic = roster->settings.datapath != SGEN_DATAPATH_SOCKET;
	machine->sink.review_ns = SGEN_NEVER;
	if (numbered(machine)) {
		sgen_stats_set(stats, SGEN_STAT_CORRUPT, 0);
		sgen_stats_set(stats, SGEN_STAT_FOREIGN, 0);
	}
	if (!connected(machine))
		sgen_stats_set(stats, SGEN_STAT_UNTRACKED, 0);
	else if (!greets(machine))
		sgen_machine_enter(machine, SGEN_RUNNING);
}

static struct sgen_wait finish(struct sgen_machine *machine, enum sgen_end end, int error)
{
	struct sgen_backlog backlog;

	if (replies(machine) && end != SGEN_END_PEER_CLOSED) {
		machine->ops->backlog(machine, &backlog);
		machine->undelivered = backlog.bytes;
	}
	sgen_tally_end(machine, end);
	if (error)
		sgen_machine_fail(machine, error);
	else
		sgen_machine_finish(machine, end);
	return SGEN_AGAIN;
}

/* Returns what the last call did: a positive number if there may be more. */
static int receive_batch(struct sgen_machine *machine)
{
	struct sgen_roster *roster = machine->roster;
	struct sgen_arrivals *arrivals = &machine->sink.arrivals;
	u64 *counters = machine->stats.value;
	u64 room, limit = roster->settings.bytes;
	u32 calls, bytes = 0;
	int got = sgen_reply_send(machine) ?: 1;

	if (got < 0)
		return got;
	for (calls = 0; calls < SGEN_BATCH_CALLS && bytes < SGEN_BATCH_BYTES && !machine->end;
	     calls++) {
		room = limit - min_t(u64, limit - 1, atomic64_read(&roster->bytes_taken));
		got = machine->ops->receive(machine, min_t(u64, room, roster->plan.read_size));
		if (got <= 0)
			break;
		counters[SGEN_STAT_CALLS]++;
		if (!roster->plan.datagrams) {
			machine->position += got;
			bytes += take_bytes(machine, got);
			if (replies(machine))
				sgen_reply_note_bytes(machine, got);
		}
		if (machine->exchange.replies_owed)
			got = sgen_reply_send(machine) ?: got;
		if (got < 0)
			break;
	}
	if (bytes) {
		/* Some may have come during the batch.  The engine's next can begin from this. */
		machine->now = machine->ops->clock();
		machine->progress_ns = machine->now;
		if (sgen_arrivals_have_gap(arrivals, machine->now))
			sgen_arrivals_note_gap(arrivals, machine->now, SGEN_NEVER);
		sgen_arrivals_note(arrivals, bytes, machine->now);
		sgen_machine_count(machine, bytes, machine->receive_copy);
	}
	return got;
}

static int greet(struct sgen_machine *machine)
{
	const struct sgen_notice hello = { .kind = SGEN_NOTICE_HELLO };
	u8 wire[SGEN_NOTICE_SIZE];
	int err;

	if (machine->now < machine->notice_ns)
		return 0;
	machine->notice_ns = machine->now + HELLO_GAP_NS;
	sgen_notice_write(wire, &hello);
	err = machine->ops->send_notice(machine, wire);
	return err >= 0 || err == -EAGAIN || err == -ENOBUFS ? 0 : err;
}

/* While a flow's other streams are still being set up, silence is to be expected. */
static u64 idle_deadline(const struct sgen_machine *machine)
{
	const struct sgen_roster *roster = machine->roster;
	u64 since = machine->progress_ns;

	if (!connected(machine) && (!machine->begun || roster->settings.persist))
		return SGEN_NEVER;
	if (!roster->settings.persist && !machine->stats.value[SGEN_STAT_CALLS])
		since = max_t(u64, since, atomic64_read(&roster->last_join_ns));
	return sgen_time_after(since, roster->settings.idle_timeout);
}

/* End after too long a silence, or say how long to wait for more. */
static struct sgen_wait rest(struct sgen_machine *machine)
{
	const struct sgen_settings *settings = &machine->roster->settings;
	u64 until = idle_deadline(machine);
	int err;

	if (machine->now >= until) {
		if (machine->roster->plan.datagrams && machine->begun)
			return finish(machine, SGEN_END_IDLE, 0);
		sgen_stats_note_stall(&machine->stats, machine->progress_ns, machine->now);
		return finish(machine, SGEN_END_ERROR, -ETIME);
	}
	if (!machine->begun && connected(machine)) {
		err = greet(machine);
		if (err)
			return finish(machine, SGEN_END_ERROR, err);
		until = min(until, machine->notice_ns);
	}
	if (settings->persist && !connected(machine) && !machine->sink.open &&
	    machine->phase == SGEN_RUNNING)
		sgen_machine_enter(machine, SGEN_WAITING);
	until = min(until, min(machine->deadline_ns, machine->sink.review_ns));
	return machine->exchange.replies_owed ? sgen_write_until(until) :
						sgen_read_until(machine, until);
}

/*
 * A sink that keeps up would be woken for every datagram, at a cost to the CPU
 * that delivers it.  So under a flood it naps instead, as a NIC moderates its
 * interrupts; but not if that would blur the jitter of evenly paced datagrams,
 * or fill much of the socket.  Nor does TCP: it would hold back its
 * acknowledgments meanwhile, and so make the nap part of the round trip.
 */
static bool is_flooded(struct sgen_machine *machine)
{
	struct sgen_sink *sink = &machine->sink;
	u64 span_ns = machine->now - sink->batch_ns;
	bool flooded;

	if (!sink->batch_datagrams || sink->sources.atomic)
		return false;
	flooded = sink->bursting && !replies(machine) && span_ns < 4 * NAP_NS &&
		  (u64)sink->batch_datagrams * NAP_NS >= NAP_DATAGRAMS_LEAST * span_ns &&
		  4 * sink->batch_cost * NAP_NS < machine->stats.value[SGEN_STAT_RCVBUF] * span_ns;
	sink->batch_ns = machine->now;
	sink->batch_datagrams = 0;
	sink->batch_cost = 0;
	return flooded;
}

static bool all_sources_ended(const struct sgen_machine *machine)
{
	const struct sgen_settings *settings = &machine->roster->settings;

	if (machine->sink.open || !machine->sink.begun)
		return false;
	return connected(machine) ||
	       (!settings->persist && machine->sink.begun >= settings->streams);
}

struct sgen_wait sgen_sink_run(struct sgen_machine *machine)
{
	u64 stop_ns = sgen_roster_stopped_at(machine->roster);
	struct sgen_sink *sink = &machine->sink;
	struct sgen_wait wait;
	int got;

	if (!machine->begun && machine->phase == SGEN_RUNNING)
		begin(machine);
	if (machine->now >= machine->deadline_ns)
		return finish(machine, SGEN_END_DURATION, 0);

	got = receive_batch(machine);
	if (got == -EBUSY)
		got = 1;
	if (machine->end)
		return finish(machine, machine->end, 0);
	/* Once a sender has told its total, how it hangs up does not matter. */
	if (got <= 0 && got != -EAGAIN && connected(machine) && sink->sources.first &&
	    sink->sources.first->marker_us)
		return finish(machine, SGEN_END_MARKER, 0);
	if (got <= 0 && got != -EAGAIN)
		return finish(machine, got ? SGEN_END_ERROR : SGEN_END_PEER_CLOSED, got);
	if (stop_ns && (got < 0 || machine->now >= stop_ns + STOP_READ_NS))
		return finish(machine, SGEN_END_STOPPED, 0);

	if (machine->now >= sink->review_ns)
		sgen_tally_review(machine);
	if (got < 0 && all_sources_ended(machine))
		return finish(machine, sink->last_end, 0);
	wait = rest(machine);
	if (got > 0)
		return SGEN_AGAIN;
	if (is_flooded(machine) && wait.until_ns)
		return sgen_sleep_until(machine->now + NAP_NS);
	return wait;
}

void sgen_sink_report(const struct sgen_machine *machine, u64 now, struct sgen_stats *stats)
{
	const struct sgen_sink *sink = &machine->sink;

	sgen_stats_set(stats, SGEN_STAT_STREAMS, connected(machine) ? 1 : sink->begun);
	if (!machine->roster->plan.datagrams)
		sgen_arrivals_report(&sink->arrivals, machine->joined_ns,
				     machine->phase == SGEN_ENDED ? 0 : now, stats);
	if (machine->peer_key)
		sgen_stats_set(stats, SGEN_STAT_STREAM_KEY, machine->peer_key);
	sgen_tally_report(machine, now, stats);
}
