// SPDX-License-Identifier: GPL-2.0
/* A sinking machine: count what comes, and know when no more will */
#include "machine.h"
#include "payload.h"

/* After a stop, what is in the socket still counts, if it can be read this soon. */
#define STOP_READ_NS (100 * NSEC_PER_MSEC)
/* How long after an end marker a missing datagram may yet turn up */
#define STRAGGLER_NS (500 * NSEC_PER_MSEC)
#define HELLO_GAP_NS (100 * NSEC_PER_MSEC)

#define NAP_NS (250 * NSEC_PER_USEC)
#define NAP_DATAGRAMS_LEAST 2
#define DATAGRAM_OVERHEAD 1024

static bool connected(const struct sgen_machine *machine)
{
	return machine->roster->origin != SGEN_UNCONNECTED;
}

static bool replies(const struct sgen_machine *machine)
{
	return machine->roster->settings.role == SGEN_REPLY;
}

static bool numbered(const struct sgen_machine *machine)
{
	return machine->roster->plan.header->len;
}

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
	machine->sink.review_ns = SGEN_NEVER;
	if (roster->settings.verify)
		sgen_stats_set(stats, SGEN_STAT_CORRUPT, 0);
	if (numbered(machine)) {
		sgen_stats_set(stats, SGEN_STAT_CORRUPT, 0);
		sgen_stats_set(stats, SGEN_STAT_FOREIGN, 0);
	}
	if (!connected(machine))
		sgen_stats_set(stats, SGEN_STAT_UNTRACKED, 0);
	else if (!greets(machine))
		sgen_machine_enter(machine, SGEN_RUNNING);
}

static void begin(struct sgen_machine *machine)
{
	machine->begun = true;
	machine->deadline_ns = sgen_roster_begin(machine->roster, machine->now);
}

/*
 * Take @amount out of a limit that all the flow's streams share.  Returns how
 * much of it was left, and notes the end if that was the last.
 */
static u64 take(struct sgen_machine *machine, atomic64_t *taken, u64 amount, u64 limit,
		enum sgen_end end)
{
	u64 before;

	if (limit == SGEN_NEVER)
		return amount;
	before = atomic64_fetch_add(amount, taken);
	if (before + amount < limit)
		return amount;
	machine->end = end;
	return limit - min(before, limit);
}

static u64 take_bytes(struct sgen_machine *machine, u64 bytes)
{
	struct sgen_roster *roster = machine->roster;

	return take(machine, &roster->bytes_taken, bytes, roster->settings.bytes, SGEN_END_BYTES);
}

static bool take_datagram(struct sgen_machine *machine, u32 len)
{
	struct sgen_roster *roster = machine->roster;

	return take(machine, &roster->datagrams_taken, 1, roster->settings.count, SGEN_END_COUNT) &&
	       (take_bytes(machine, len) || !len);
}

void sgen_sink_report_source(const struct sgen_machine *machine, const struct sgen_source *source,
			     u64 now, struct sgen_stats *stats)
{
	memset(stats, 0, sizeof(*stats));
	sgen_source_report(source, numbered(machine), connected(machine) ? machine->joined_ns : 0,
			   now, stats);
}

static void merge_source(const struct sgen_machine *machine, const struct sgen_source *source,
			 u64 now, struct sgen_stats *total)
{
	struct sgen_stats stats;

	sgen_sink_report_source(machine, source, now, &stats);
	sgen_stats_merge(total, &stats);
}

static void end_source(struct sgen_machine *machine, struct sgen_source *source, enum sgen_end end)
{
	if (source->end)
		return;
	source->end = end;
	machine->sink.last_end = end;
	machine->sink.open--;
}

static u64 source_deadline(const struct sgen_machine *machine, const struct sgen_source *source)
{
	u64 quiet_ns = machine->roster->settings.idle_timeout;

	if (source->last_marker && !sgen_ledger_lost(&source->ledger))
		return 0;
	if (source->marker_us)
		quiet_ns = min_t(u64, quiet_ns, STRAGGLER_NS);
	return sgen_time_after(source->heard_ns, quiet_ns);
}

static void hear(struct sgen_machine *machine, struct sgen_source *source)
{
	source->heard_ns = machine->now;
	machine->progress_ns = machine->now;
	if (!source->end)
		machine->sink.review_ns = min(machine->sink.review_ns,
					      source_deadline(machine, source));
}

static void open_source(struct sgen_machine *machine, struct sgen_source *source)
{
	source->end = SGEN_END_NONE;
	machine->sink.open++;
	if (machine->phase == SGEN_WAITING)
		sgen_machine_enter(machine, SGEN_RUNNING);
	if (!machine->begun)
		begin(machine);
}

static void begin_stream(struct sgen_machine *machine, struct sgen_source *source)
{
	sgen_source_reset(source, &machine->sink.sources, machine->sink.begun++,
			  machine->roster->settings.first_sequence);
	open_source(machine, source);
}

/* The same address sends again, from the beginning. */
static void restart_source(struct sgen_machine *machine, struct sgen_source *source)
{
	end_source(machine, source, SGEN_END_MARKER);
	merge_source(machine, source, machine->now, &machine->stats);
	begin_stream(machine, source);
}

/* pktgen and sockgen have one header, but pktgen's payload is always zeros. */
static bool is_from_pktgen(const struct sgen_machine *machine, const struct sgen_datagram *datagram)
{
	const struct sgen_settings *settings = &machine->roster->settings;
	u32 at = machine->roster->plan.header->len, end = min_t(u32, datagram->len, SGEN_HEAD_SIZE);

	if (connected(machine) || replies(machine) || settings->header != SGEN_HEADER_PKTGEN ||
	    settings->payload == SGEN_PAYLOAD_ZERO)
		return false;
	/* pktgen's usual packet has no payload at all; nor has sockgen's smallest. */
	if (at == end)
		return settings->streams == 1;
	while (at < end && !datagram->head[at])
		at++;
	return at == end;
}

static struct sgen_source *add_source(struct sgen_machine *machine, const struct sgen_address *peer,
				      const struct sgen_datagram *datagram,
				      const struct sgen_stamp *stamp)
{
	bool pktgen = stamp && is_from_pktgen(machine, datagram);
	struct sgen_sources *sources = &machine->sink.sources;
	struct sgen_source *source;

	source = pktgen ? sgen_sources_find_spread(sources, peer, stamp) : NULL;
	if (source)
		return source;
	if (sources->count == sources->capacity && machine->sink.open < sources->count) {
		for (source = sources->first; source; source = source->next)
			if (source->end)
				merge_source(machine, source, machine->now, &machine->stats);
		sgen_sources_remove_ended(sources);
	}
	source = sgen_sources_add(sources, peer);
	if (!source) {
		sgen_stats_add(&machine->stats, SGEN_STAT_UNTRACKED, 1);
		return NULL;
	}
	source->pktgen = pktgen;
	begin_stream(machine, source);
	return source;
}

static struct sgen_source *source_of(struct sgen_machine *machine,
				     const struct sgen_datagram *datagram,
				     const struct sgen_stamp *stamp)
{
	const struct sgen_address *peer = connected(machine) ? &machine->peer : datagram->source;

	/* A connected socket has one at most. */
	if (connected(machine) && machine->sink.sources.first)
		return machine->sink.sources.first;
	return sgen_sources_find(&machine->sink.sources, peer) ?:
		       add_source(machine, peer, datagram, stamp);
}

/* pktgen sends no markers, so what passed for its repeats were the network's copies. */
static void take_back_repeats(struct sgen_machine *machine, struct sgen_source *source)
{
	source->duplicates += source->ledger.repeats;
	source->datagrams -= source->ledger.repeats;
	source->arrivals.bytes -= source->repeated_bytes;
	source->arrivals.first_bytes = min(source->arrivals.first_bytes, source->arrivals.bytes);
	sgen_machine_count(machine, -source->repeated_bytes, machine->receive_copy);
	source->ledger.repeats = 0;
	source->ledger.top_repeats = 0;
	source->repeated_bytes = 0;
	source->pktgen = false;
}

static void note_marker(struct sgen_machine *machine, const struct sgen_datagram *datagram,
			const struct sgen_notice *marker)
{
	struct sgen_source *source = source_of(machine, datagram, NULL);
	u64 sent_us = marker->sent_us ?: 1;

	if (!source || sent_us < source->marker_us)
		return;
	if (source->marker_us && sent_us > source->marker_us)
		restart_source(machine, source);
	if (source->pktgen && !source->spread)
		take_back_repeats(machine, source);
	source->marker_us = sent_us;
	source->last_marker |= !marker->to_follow;
	source->ledger.announced = marker->datagrams;
	hear(machine, source);
}

static void count_datagram(struct sgen_machine *machine, struct sgen_source *source, u32 len)
{
	source->datagrams++;
	machine->sink.batch_datagrams++;
	machine->sink.batch_cost += len + DATAGRAM_OVERHEAD;
	sgen_arrivals_note(&source->arrivals, len, machine->now);
	sgen_machine_count(machine, len, machine->receive_copy);
}

/* With clone_skb or burst, pktgen sends one packet many times, and counts each. */
static void note_repeat(struct sgen_machine *machine, struct sgen_source *source,
			const struct sgen_datagram *datagram, const struct sgen_stamp *stamp)
{
	if (!take_datagram(machine, datagram->len))
		return;
	sgen_ledger_repeat(&source->ledger, stamp->sequence);
	source->repeated_bytes += datagram->len;
	count_datagram(machine, source, datagram->len);
}

/* Returns true if the datagram is one that has not come before. */
static bool is_new(struct sgen_machine *machine, struct sgen_source *source,
		   const struct sgen_datagram *datagram, const struct sgen_stamp *stamp)
{
	enum sgen_verdict verdict = sgen_ledger_judge(&source->ledger, stamp->sequence);

	if (source->marker_us ? sgen_stamp_us(stamp) > source->marker_us :
				source->end && verdict != SGEN_IN_ORDER) {
		restart_source(machine, source);
		return true;
	}
	if (verdict == SGEN_IN_ORDER)
		return true;
	if (verdict == SGEN_DUPLICATE && source->pktgen)
		note_repeat(machine, source, datagram, stamp);
	else
		source->duplicates += verdict == SGEN_DUPLICATE;
	source->late += verdict == SGEN_LATE;
	source->reordered += verdict == SGEN_REORDERED;
	return verdict == SGEN_REORDERED;
}

static void note_data(struct sgen_machine *machine, const struct sgen_datagram *datagram,
		      const struct sgen_stamp *stamp)
{
	struct sgen_source *source = source_of(machine, datagram, stamp);

	if (!source)
		return;
	if (datagram->damaged) {
		sgen_stats_add(&machine->stats, SGEN_STAT_CORRUPT, 1);
	} else if ((!stamp || is_new(machine, source, datagram, stamp)) &&
		   take_datagram(machine, datagram->len)) {
		/* It had only paused. */
		if (source->end && !source->marker_us)
			open_source(machine, source);
		if (stamp) {
			sgen_ledger_enter(&source->ledger, stamp->sequence);
			machine->sink.bursting = sgen_source_note_transit(source, stamp,
									  machine->now);
		}
		count_datagram(machine, source, datagram->len);
	}
	if (stamp && replies(machine) && !datagram->damaged)
		sgen_reply_note_request(machine, datagram, stamp);
	hear(machine, source);
}

void sgen_sink_datagram(struct sgen_machine *machine, const struct sgen_datagram *datagram)
{
	bool requests = machine->roster->settings.role == SGEN_REQUEST;
	const struct sgen_header *header = machine->roster->plan.header;
	struct sgen_notice notice;
	struct sgen_stamp stamp;

	/* A limit was reached earlier in this GRO batch. */
	if (machine->end)
		return;
	if (datagram->len == SGEN_NOTICE_SIZE &&
	    sgen_notice_read(datagram->head, datagram->len, &notice)) {
		if (notice.kind == SGEN_NOTICE_END && !requests)
			note_marker(machine, datagram, &notice);
	} else if (!header->len) {
		note_data(machine, datagram, NULL);
	} else if (datagram->len >= header->len && header->read(datagram->head, &stamp)) {
		if (requests)
			sgen_request_note_reply(machine, datagram, &stamp);
		else
			note_data(machine, datagram, &stamp);
	} else {
		sgen_stats_add(&machine->stats, SGEN_STAT_FOREIGN, 1);
	}
}

static void review_sources(struct sgen_machine *machine)
{
	struct sgen_sink *sink = &machine->sink;
	struct sgen_source *source;
	u64 deadline;

	sink->review_ns = SGEN_NEVER;
	for (source = sink->sources.first; source; source = source->next) {
		if (source->end)
			continue;
		deadline = source_deadline(machine, source);
		if (machine->now >= deadline)
			end_source(machine, source,
				   source->marker_us ? SGEN_END_MARKER : SGEN_END_IDLE);
		else
			sink->review_ns = min(sink->review_ns, deadline);
	}
}

static struct sgen_wait finish(struct sgen_machine *machine, enum sgen_end end, int error)
{
	struct sgen_backlog backlog;
	struct sgen_source *source;

	if (replies(machine) && end != SGEN_END_PEER_CLOSED) {
		machine->ops->backlog(machine, &backlog);
		machine->undelivered = backlog.bytes;
	}
	for (source = machine->sink.sources.first; source; source = source->next)
		end_source(machine, source, end);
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
		sgen_arrivals_note(arrivals, bytes, machine->progress_ns);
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
		if (!machine->roster->plan.datagrams || !machine->begun)
			return finish(machine, SGEN_END_ERROR, -ETIME);
		return finish(machine, SGEN_END_IDLE, 0);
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

	if (!sink->batch_datagrams)
		return false;
	flooded = (sink->bursting || !numbered(machine)) && !replies(machine) &&
		  span_ns < 4 * NAP_NS &&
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
		review_sources(machine);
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
	const struct sgen_source *source;

	sgen_stats_set(stats, SGEN_STAT_STREAMS, connected(machine) ? 1 : sink->begun);
	if (!machine->roster->plan.datagrams)
		sgen_arrivals_report(&sink->arrivals, machine->joined_ns,
				     machine->phase == SGEN_ENDED ? 0 : now, stats);
	for (source = sink->sources.first; source; source = source->next)
		merge_source(machine, source, now, stats);
}
