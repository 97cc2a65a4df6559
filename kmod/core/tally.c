// SPDX-License-Identifier: GPL-2.0
/* What a sink makes of each datagram: whose it is, whether it is new, and when its source ends */
#include "sink.h"
#include "verify.h"

/* How long after an end marker a missing datagram may yet turn up */
#define STRAGGLER_NS (500 * NSEC_PER_MSEC)

static bool take_datagram(struct sgen_machine *machine, u32 len)
{
	struct sgen_roster *roster = machine->roster;

	return take(machine, &roster->datagrams_taken, 1, roster->settings.count, SGEN_END_COUNT) &&
	       (take_bytes(machine, len) || !len);
}

static u64 index_of(const struct sgen_machine *machine, const struct sgen_source *source)
{
	return connected(machine) ? machine->index : source->index;
}

static void count_datagram(struct sgen_machine *machine, struct sgen_source *source,
			   const struct sgen_stamp *stamp, u32 len, u64 now)
{
	machine->sink.bursting = sgen_source_count(source, stamp, len, now) || !stamp;
	machine->sink.batch_datagrams++;
	machine->sink.batch_cost += len + SGEN_DATAGRAM_OVERHEAD;
	sgen_machine_count(machine, len, machine->receive_copy);
}

/* Nothing has come since a leap to show that it was false. */
static void accept_leap(struct sgen_machine *machine, struct sgen_source *source)
{
	if (source->leapt && take_datagram(machine, source->leap_len))
		count_datagram(machine, source, &source->leap, source->leap_len, source->leap_ns);
	source->leapt = false;
}

/* The stream has gone on from where it was before the leap. */
static void reject_leap(struct sgen_machine *machine, struct sgen_source *source)
{
	const struct sgen_check check = { .wrong = 1,
					  .offset = machine->roster->plan.header->sequence_at };

	source->leapt = false;
	if (machine->roster->settings.verify)
		sgen_verify_note_damage(machine, index_of(machine, source), NULL, &source->leap,
					&check);
	else
		source->late++;
}

void sgen_sink_report_source(const struct sgen_machine *machine, const struct sgen_source *source,
			     u64 now, struct sgen_stats *stats)
{
	memset(stats, 0, sizeof(*stats));
	sgen_source_report(source, numbered(machine), connected(machine) ? machine->joined_ns : 0,
			   now, stats);
	/* Another program's numbers need not begin where ours do. */
	if (source->end && machine->roster->plan.header->marks_end && !source->pktgen)
		sgen_source_report_dead_time(source, machine->joined_ns, stats);
}

static void merge_source(const struct sgen_machine *machine, const struct sgen_source *source,
			 u64 now, struct sgen_stats *total)
{
	struct sgen_stats stats;

	sgen_sink_report_source(machine, source, now, &stats);
	sgen_stats_merge(total, &stats);
	sgen_sources_yield(&machine->sink.sources);
}

/* Datagrams get the time at which their batch began, but the last may have come later. */
static void time_last_arrival(struct sgen_machine *machine, struct sgen_source *source)
{
	struct sgen_arrivals *arrivals = &source->arrivals;

	if (arrivals->last_ns == machine->now && arrivals->first_ns != machine->now)
		arrivals->last_ns = machine->ops->clock();
}

static void end_source(struct sgen_machine *machine, struct sgen_source *source, enum sgen_end end)
{
	if (source->end)
		return;
	accept_leap(machine, source);
	time_last_arrival(machine, source);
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

	sgen_sources_yield(sources);
	source = pktgen ? sgen_sources_find_spread(sources, peer, stamp) : NULL;
	if (source)
		return source;
	if (sources->count == sources->capacity && machine->sink.open < sources->count &&
	    !sources->pinned) {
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
	if (source->leapt &&
	    source->ledger.next + sgen_ledger_ahead(&source->ledger, source->leap.sequence) >=
		    (s64)marker->datagrams &&
	    source->ledger.received)
		reject_leap(machine, source);
	accept_leap(machine, source);
	time_last_arrival(machine, source);
	source->marker_ns = source->marker_ns ?: machine->now;
	source->marker_us = sent_us;
	source->last_marker |= !marker->to_follow;
	source->ledger.announced = marker->datagrams;
	hear(machine, source);
}

/* With clone_skb or burst, pktgen sends one packet many times, and counts each. */
static void note_repeat(struct sgen_machine *machine, struct sgen_source *source,
			const struct sgen_datagram *datagram, const struct sgen_stamp *stamp)
{
	if (!take_datagram(machine, datagram->len))
		return;
	sgen_ledger_repeat(&source->ledger, stamp->sequence);
	source->repeated_bytes += datagram->len;
	count_datagram(machine, source, NULL, datagram->len, machine->now);
}

/* Is the same address sending again, from the beginning? */
static bool restarts(const struct sgen_source *source, const struct sgen_stamp *stamp)
{
	if (source->marker_us)
		return sgen_stamp_us(stamp) > source->marker_us;
	return source->end && sgen_ledger_judge(&source->ledger, stamp->sequence) != SGEN_IN_ORDER;
}

/* Sets @key to the datagram's, if it has one. */
static bool is_intact(struct sgen_machine *machine, struct sgen_source *source,
		      const struct sgen_datagram *datagram, const struct sgen_stamp *stamp,
		      u32 *key)
{
	const struct sgen_roster *roster = machine->roster;
	struct sgen_check check;
	bool intact;

	intact = sgen_check_datagram(&check, roster, datagram,
				     stamp && restarts(source, stamp) ? 0 : source->key);
	machine->stats.value[SGEN_STAT_VERIFIED_BYTES] += sgen_verified_len(roster, datagram->len);
	*key = check.key;
	if (intact)
		return true;
	sgen_verify_note_damage(machine, index_of(machine, source), datagram, stamp, &check);
	/* It may have been the first that was another stream's, so let the third decide. */
	if (check.key && check.key != source->key && source->datagrams == 1)
		source->key = 0;
	return false;
}

/*
 * One damaged number must not cost the rest of the run, so a leap is held back until
 * the next datagram has confirmed it.  Returns true if this one is held.
 */
static bool holds_back(struct sgen_machine *machine, struct sgen_source *source,
		       const struct sgen_stamp *stamp, u32 len)
{
	struct sgen_ledger *ledger = &source->ledger;

	if (!sgen_ledger_leaps(ledger, stamp->sequence)) {
		if (source->leapt && sgen_ledger_judge(ledger, stamp->sequence) == SGEN_IN_ORDER)
			reject_leap(machine, source);
		return false;
	}
	accept_leap(machine, source);
	/* The unique payload has vouched for the header. */
	if (!sgen_ledger_leaps(ledger, stamp->sequence) || source->key || source->end)
		return false;
	source->leapt = true;
	source->leap = *stamp;
	source->leap_len = len;
	source->leap_ns = machine->now;
	return true;
}

/* Returns true if the datagram is one to count now, which has not come before. */
static bool is_new(struct sgen_machine *machine, struct sgen_source *source,
		   const struct sgen_datagram *datagram, const struct sgen_stamp *stamp)
{
	enum sgen_verdict verdict;

	if (holds_back(machine, source, stamp, datagram->len))
		return false;
	verdict = sgen_ledger_judge(&source->ledger, stamp->sequence);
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
	u32 key = 0;

	if (!source)
		return;
	if (machine->roster->settings.verify &&
	    !is_intact(machine, source, datagram, stamp, &key)) {
		hear(machine, source);
		return;
	}
	if (stamp && restarts(source, stamp))
		restart_source(machine, source);
	source->key = source->key ?: key;
	if ((!stamp || is_new(machine, source, datagram, stamp)) &&
	    take_datagram(machine, datagram->len)) {
		/* It had only paused. */
		if (source->end && !source->marker_us)
			open_source(machine, source);
		count_datagram(machine, source, stamp, datagram->len, machine->now);
	}
	if (stamp && replies(machine))
		sgen_reply_note_request(machine, datagram, stamp);
	hear(machine, source);
}

/* With the unique payload, a sender is known to send nothing else. */
static void note_headless(struct sgen_machine *machine, const struct sgen_datagram *datagram)
{
	const struct sgen_roster *roster = machine->roster;
	bool strict = roster->settings.verify && roster->plan.unique;
	const struct sgen_source *source = NULL;

	if (strict && !connected(machine))
		source = sgen_sources_lookup(&machine->sink.sources, datagram->source);
	if (source || (strict && connected(machine)))
		sgen_verify_note_headless(machine, index_of(machine, source), datagram);
	else
		sgen_stats_add(&machine->stats, SGEN_STAT_FOREIGN, 1);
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
		note_headless(machine, datagram);
	}
}

static noinline bool is_intact_on_cpu(const struct sgen_roster *roster, struct sgen_sink_cpu *cpu,
				      const struct sgen_datagram *datagram, u32 key)
{
	struct sgen_check check;

	if (!sgen_check_datagram(&check, roster, datagram, key) || (check.key && !key))
		return false;
	cpu->verified_bytes += sgen_verified_len(roster, datagram->len);
	return true;
}

bool sgen_sink_datagram_on_cpu(const struct sgen_machine *machine, struct sgen_sink_cpu *cpu,
			       const struct sgen_datagram *datagram, u64 now)
{
	const struct sgen_header *header = machine->roster->plan.header;
	struct sgen_source *source = cpu->recent;
	struct sgen_notice notice;
	struct sgen_stamp stamp;

	if (!source ||
	    !(connected(machine) || sgen_address_equal(&source->peer, datagram->source))) {
		source = connected(machine) ?
				 machine->sink.sources.first :
				 sgen_sources_lookup(&machine->sink.sources, datagram->source);
		if (!source || source->cpu != cpu || source->end || source->marker_us ||
		    source->leapt)
			return false;
		cpu->recent = source;
	}
	if (datagram->len < header->len ||
	    (datagram->len == SGEN_NOTICE_SIZE &&
	     sgen_notice_read(datagram->head, datagram->len, &notice)))
		return false;
	if (header->len &&
	    (!header->read(datagram->head, &stamp) ||
	     (u32)sgen_ledger_ahead(&source->ledger, stamp.sequence) >= source->ledger.window))
		return false;
	if (machine->roster->settings.verify &&
	    !is_intact_on_cpu(machine->roster, cpu, datagram, source->key))
		return false;
	sgen_source_count(source, header->len ? &stamp : NULL, datagram->len, now);
	source->heard_ns = now;
	cpu->bytes += datagram->len;
	cpu->heard_ns = now;
	return true;
}

void sgen_sink_lend_source(struct sgen_machine *machine, struct sgen_sink_cpu *cpu)
{
	const struct sgen_settings *settings = &machine->roster->settings;

	/* A limit is the whole flow's, and ends it. */
	if (machine->sink.sources.recent && settings->bytes == SGEN_NEVER &&
	    settings->count == SGEN_NEVER)
		machine->sink.sources.recent->cpu = cpu;
}

void sgen_sink_fold_cpu(struct sgen_machine *machine, struct sgen_sink_cpu *cpu)
{
	if (cpu->bytes)
		sgen_machine_count(machine, cpu->bytes, machine->receive_copy);
	machine->stats.value[SGEN_STAT_VERIFIED_BYTES] += cpu->verified_bytes;
	machine->progress_ns = max(machine->progress_ns, cpu->heard_ns);
	*cpu = (struct sgen_sink_cpu){};
}

void sgen_tally_review(struct sgen_machine *machine)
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

void sgen_tally_end(struct sgen_machine *machine, enum sgen_end end)
{
	struct sgen_source *source;

	for (source = machine->sink.sources.first; source; source = source->next)
		end_source(machine, source, end);
}

void sgen_tally_report(const struct sgen_machine *machine, u64 now, struct sgen_stats *stats)
{
	const struct sgen_source *source;

	for (source = machine->sink.sources.first; source; source = source->next)
		merge_source(machine, source, now, stats);
}
