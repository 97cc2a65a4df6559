// SPDX-License-Identifier: GPL-2.0
/* For each datagram received: whose it is, whether it is new, and when its source ends */
#include "../verify.h"
#include "rx.h"

/* How long after an end marker a missing datagram may yet turn up */
#define STRAGGLER_NS (500 * NSEC_PER_MSEC)

static bool take_datagram(struct sgen_fsm *fsm, u32 len)
{
	struct sgen_run_state *run_state = fsm->run_state;

	return take(fsm, &run_state->datagrams_taken, 1, run_state->settings.count,
		    SGEN_END_COUNT) &&
	       (take_bytes(fsm, len) || !len);
}

static u64 index_of(const struct sgen_fsm *fsm, const struct sgen_source *source)
{
	return connected(fsm) ? fsm->index : source->index;
}

static void count_datagram(struct sgen_fsm *fsm, struct sgen_source *source,
			   const struct sgen_stamp *stamp, u32 len, u64 now)
{
	fsm->sink.bursting = sgen_source_count(source, stamp, len, now) || !stamp;
	fsm->sink.batch_datagrams++;
	fsm->sink.batch_cost += len + SGEN_DATAGRAM_OVERHEAD;
	sgen_fsm_count(fsm, len, fsm->receive_copy);
}

/* Nothing has come since a leap to show that it was false. */
static void accept_leap(struct sgen_fsm *fsm, struct sgen_source *source)
{
	if (source->leapt && take_datagram(fsm, source->leap_len))
		count_datagram(fsm, source, &source->leap, source->leap_len, source->leap_ns);
	source->leapt = false;
}

/* The stream has gone on from where it was before the leap. */
static void reject_leap(struct sgen_fsm *fsm, struct sgen_source *source)
{
	const struct sgen_check check = { .wrong = 1,
					  .offset = fsm->run_state->plan.header->sequence_at };

	source->leapt = false;
	if (fsm->run_state->settings.verify)
		sgen_verify_note_damage(fsm, index_of(fsm, source), NULL, &source->leap, &check);
	else
		source->late++;
}

static void report_source(const struct sgen_fsm *fsm, const struct sgen_source *source, u64 now,
			  struct sgen_stats *stats)
{
	memset(stats, 0, sizeof(*stats));
	sgen_source_report(source, numbered(fsm), connected(fsm) ? fsm->joined_ns : 0, now, stats);
	/* Another program's numbers need not begin where ours do. */
	if (source->end && fsm->run_state->plan.header->marks_end && !source->pktgen)
		sgen_source_report_dead_time(source, fsm->joined_ns, stats);
}

static void merge_source(const struct sgen_fsm *fsm, const struct sgen_source *source, u64 now,
			 struct sgen_stats *total)
{
	struct sgen_stats stats;

	report_source(fsm, source, now, &stats);
	sgen_stats_merge(total, &stats);
	sgen_sources_yield(&fsm->sink.sources);
}

/* Datagrams get the time at which their batch began, but the last may have come later. */
static void time_last_arrival(struct sgen_fsm *fsm, struct sgen_source *source)
{
	struct sgen_arrivals *arrivals = &source->arrivals;

	if (arrivals->last_ns == fsm->now && arrivals->first_ns != fsm->now)
		arrivals->last_ns = fsm->ops->clock();
}

static void end_source(struct sgen_fsm *fsm, struct sgen_source *source, enum sgen_end end)
{
	if (source->end)
		return;
	accept_leap(fsm, source);
	time_last_arrival(fsm, source);
	source->end = end;
	fsm->sink.last_end = end;
	fsm->sink.open--;
}

static u64 source_deadline(const struct sgen_fsm *fsm, const struct sgen_source *source)
{
	u64 quiet_ns = fsm->run_state->settings.idle_timeout;

	if (source->last_marker && !sgen_seq_window_lost(&source->window))
		return 0;
	if (source->marker_us)
		quiet_ns = min_t(u64, quiet_ns, STRAGGLER_NS);
	return sgen_time_after(source->heard_ns, quiet_ns);
}

static void hear(struct sgen_fsm *fsm, struct sgen_source *source)
{
	source->heard_ns = fsm->now;
	fsm->progress_ns = fsm->now;
	if (!source->end)
		fsm->sink.review_ns = min(fsm->sink.review_ns, source_deadline(fsm, source));
}

static void open_source(struct sgen_fsm *fsm, struct sgen_source *source)
{
	source->end = SGEN_END_NONE;
	fsm->sink.open++;
	if (fsm->phase == SGEN_WAITING)
		sgen_fsm_enter(fsm, SGEN_RUNNING);
	if (!fsm->begun)
		begin(fsm);
}

static void begin_stream(struct sgen_fsm *fsm, struct sgen_source *source)
{
	const struct sgen_run_state *run_state = fsm->run_state;

	sgen_source_reset(source, &fsm->sink.sources, fsm->sink.begun++,
			  run_state->settings.first_sequence);
	source->size_counts = run_state->size_counts;
	if (source->size_counts)
		source->sizes = sgen_sizes_over(&run_state->settings.sizes,
						source->peer.family == SGEN_FAMILY_IPV6);
	open_source(fsm, source);
}

/* The same address sends again, from the beginning. */
static void restart_source(struct sgen_fsm *fsm, struct sgen_source *source)
{
	end_source(fsm, source, SGEN_END_MARKER);
	merge_source(fsm, source, fsm->now, &fsm->stats);
	begin_stream(fsm, source);
}

/* pktgen and sockgen have one header, but pktgen's payload is always zeros. */
static bool is_from_pktgen(const struct sgen_fsm *fsm, const struct sgen_datagram *datagram)
{
	const struct sgen_settings *settings = &fsm->run_state->settings;
	u32 at = fsm->run_state->plan.header->len, end = min_t(u32, datagram->len, SGEN_HEAD_SIZE);

	if (connected(fsm) || fsm->run_state->plan.role.replies || settings->sizes.count ||
	    settings->checksum || settings->header != SGEN_HEADER_PKTGEN ||
	    settings->payload == SGEN_PAYLOAD_ZERO)
		return false;
	/* pktgen's usual packet has no payload at all; nor has sockgen's smallest. */
	if (at == end)
		return settings->streams == 1;
	while (at < end && !datagram->head[at])
		at++;
	return at == end;
}

static struct sgen_source *add_source(struct sgen_fsm *fsm, const struct sgen_address *peer,
				      const struct sgen_datagram *datagram,
				      const struct sgen_stamp *stamp)
{
	bool pktgen = stamp && is_from_pktgen(fsm, datagram);
	struct sgen_sources *sources = &fsm->sink.sources;
	struct sgen_source *source;

	sgen_sources_yield(sources);
	source = pktgen ? sgen_sources_find_spread(sources, peer, stamp) : NULL;
	if (source)
		return source;
	if (sources->count == sources->capacity && fsm->sink.open < sources->count &&
	    !sources->pinned) {
		for (source = sources->first; source; source = source->next)
			if (source->end)
				merge_source(fsm, source, fsm->now, &fsm->stats);
		sgen_sources_remove_ended(sources);
	}
	source = sgen_sources_add(sources, peer);
	if (!source) {
		sgen_stats_add(&fsm->stats, SGEN_STAT_UNTRACKED, 1);
		return NULL;
	}
	source->pktgen = pktgen;
	begin_stream(fsm, source);
	return source;
}

static struct sgen_source *source_of(struct sgen_fsm *fsm, const struct sgen_datagram *datagram,
				     const struct sgen_stamp *stamp)
{
	const struct sgen_address *peer = connected(fsm) ? &fsm->peer : datagram->source;

	/* A connected socket has one at most. */
	if (connected(fsm) && fsm->sink.sources.first)
		return fsm->sink.sources.first;
	return sgen_sources_find(&fsm->sink.sources, peer) ?:
							     add_source(fsm, peer, datagram, stamp);
}

/* pktgen sends no markers, so what passed for its repeats were the network's copies. */
static void take_back_repeats(struct sgen_fsm *fsm, struct sgen_source *source)
{
	source->duplicates += source->window.repeats;
	source->datagrams -= source->window.repeats;
	source->arrivals.bytes -= source->repeated_bytes;
	source->arrivals.first_bytes = min(source->arrivals.first_bytes, source->arrivals.bytes);
	sgen_fsm_count(fsm, -source->repeated_bytes, fsm->receive_copy);
	source->window.repeats = 0;
	source->window.top_repeats = 0;
	source->repeated_bytes = 0;
	source->pktgen = false;
}

static void note_marker(struct sgen_fsm *fsm, const struct sgen_datagram *datagram,
			const struct sgen_notice *marker)
{
	struct sgen_source *source = source_of(fsm, datagram, NULL);
	u64 sent_us = marker->sent_us ?: 1;

	if (!source || sent_us < source->marker_us)
		return;
	if (source->marker_us && sent_us > source->marker_us)
		restart_source(fsm, source);
	if (source->pktgen && !source->spread)
		take_back_repeats(fsm, source);
	if (source->leapt &&
	    sgen_seq_window_position(&source->window, source->leap.sequence) >=
		    (s64)marker->datagrams &&
	    source->window.received)
		reject_leap(fsm, source);
	accept_leap(fsm, source);
	time_last_arrival(fsm, source);
	source->marker_ns = source->marker_ns ?: fsm->now;
	source->marker_us = sent_us;
	source->last_marker |= !marker->to_follow;
	source->window.announced = marker->datagrams;
	sgen_source_account(source, marker->datagrams);
	hear(fsm, source);
}

/* With clone_skb or burst, pktgen sends one packet many times, and counts each. */
static void note_repeat(struct sgen_fsm *fsm, struct sgen_source *source,
			const struct sgen_datagram *datagram, const struct sgen_stamp *stamp)
{
	if (!take_datagram(fsm, datagram->len))
		return;
	sgen_seq_window_repeat(&source->window, stamp->sequence);
	source->repeated_bytes += datagram->len;
	count_datagram(fsm, source, NULL, datagram->len, fsm->now);
}

/* Is the same address sending again, from the beginning? */
static bool restarts(const struct sgen_source *source, const struct sgen_stamp *stamp)
{
	if (source->marker_us)
		return sgen_stamp_us(stamp) > source->marker_us;
	return source->end &&
	       sgen_seq_window_judge(&source->window, stamp->sequence) != SGEN_IN_ORDER;
}

/* The size that the datagram's number stands for; 0 unless there are several */
static inline u32 size_due(const struct sgen_source *source, const struct sgen_stamp *stamp)
{
	s64 position;

	if (!source->sizes)
		return 0;
	position = restarts(source, stamp) ?
			   (s32)(stamp->sequence - source->window.first) :
			   sgen_seq_window_position(&source->window, stamp->sequence);
	return position < 0 ? 0 : sgen_sizes_at(source->sizes, position);
}

/* Sets @key to the datagram's, if it has one. */
static bool is_intact(struct sgen_fsm *fsm, struct sgen_source *source,
		      const struct sgen_datagram *datagram, const struct sgen_stamp *stamp,
		      u32 *key)
{
	const struct sgen_run_state *run_state = fsm->run_state;
	struct sgen_check check;
	bool intact;

	intact = sgen_check_datagram(&check, run_state, datagram,
				     stamp && restarts(source, stamp) ? 0 : source->key,
				     size_due(source, stamp));
	fsm->stats.value[SGEN_STAT_VERIFIED_BYTES] += sgen_verified_len(run_state, datagram->len);
	*key = check.key;
	if (intact)
		return true;
	sgen_verify_note_damage(fsm, index_of(fsm, source), datagram, stamp, &check);
	if (source->sizes)
		sgen_size_counts_damage(source->size_counts, check.sent_len ?: datagram->len);
	/* It may have been the first that was another stream's, so let the third decide. */
	if (check.key && check.key != source->key && source->datagrams == 1)
		source->key = 0;
	return false;
}

/*
 * One damaged number must not cost the rest of the run, so a leap is held back until
 * the next datagram has confirmed it.  Returns true if this one is held.
 */
static bool holds_back(struct sgen_fsm *fsm, struct sgen_source *source,
		       const struct sgen_stamp *stamp, u32 len)
{
	struct sgen_seq_window *window = &source->window;

	if (!sgen_seq_window_leaps(window, stamp->sequence)) {
		if (source->leapt &&
		    sgen_seq_window_judge(window, stamp->sequence) == SGEN_IN_ORDER)
			reject_leap(fsm, source);
		return false;
	}
	accept_leap(fsm, source);
	/* The unique payload has vouched for the header. */
	if (!sgen_seq_window_leaps(window, stamp->sequence) || source->key || source->end)
		return false;
	source->leapt = true;
	source->leap = *stamp;
	source->leap_len = len;
	source->leap_ns = fsm->now;
	return true;
}

/* Returns true if the datagram is one to count now, which has not come before. */
static bool is_new(struct sgen_fsm *fsm, struct sgen_source *source,
		   const struct sgen_datagram *datagram, const struct sgen_stamp *stamp)
{
	enum sgen_order order;

	if (holds_back(fsm, source, stamp, datagram->len))
		return false;
	order = sgen_seq_window_judge(&source->window, stamp->sequence);
	if (order == SGEN_IN_ORDER)
		return true;
	if (order == SGEN_DUPLICATE && source->pktgen)
		note_repeat(fsm, source, datagram, stamp);
	else
		source->duplicates += order == SGEN_DUPLICATE;
	source->late += order == SGEN_LATE;
	source->reordered += order == SGEN_REORDERED;
	return order == SGEN_REORDERED;
}

bool sgen_rx_datagram(struct sgen_fsm *fsm, const struct sgen_datagram *datagram,
		      const struct sgen_stamp *stamp)
{
	struct sgen_source *source = source_of(fsm, datagram, stamp);
	u32 key = 0;

	if (!source)
		return false;
	if (fsm->run_state->settings.verify && !is_intact(fsm, source, datagram, stamp, &key)) {
		hear(fsm, source);
		return false;
	}
	if (stamp && restarts(source, stamp))
		restart_source(fsm, source);
	source->key = source->key ?: key;
	if ((!stamp || is_new(fsm, source, datagram, stamp)) && take_datagram(fsm, datagram->len)) {
		/* It had only paused. */
		if (source->end && !source->marker_us)
			open_source(fsm, source);
		count_datagram(fsm, source, stamp, datagram->len, fsm->now);
	}
	hear(fsm, source);
	return true;
}

/* With the unique payload, a sender is known to send nothing else. */
static void note_headless(struct sgen_fsm *fsm, const struct sgen_datagram *datagram)
{
	const struct sgen_run_state *run_state = fsm->run_state;
	bool strict = run_state->settings.verify && run_state->plan.unique;
	const struct sgen_source *source = NULL;

	if (run_state->settings.header == SGEN_HEADER_PKTGEN &&
	    sgen_is_decoy(datagram->head, datagram->len)) {
		sgen_stats_add(&fsm->stats, SGEN_STAT_BAD_CHECKSUMS_ACCEPTED, 1);
		return;
	}
	if (strict && !connected(fsm))
		source = sgen_sources_lookup(&fsm->sink.sources, datagram->source);
	if (source || (strict && connected(fsm)))
		sgen_verify_note_headless(fsm, index_of(fsm, source), datagram);
	else
		sgen_stats_add(&fsm->stats, SGEN_STAT_FOREIGN, 1);
}

void sgen_sink_datagram(struct sgen_fsm *fsm, const struct sgen_datagram *datagram)
{
	const struct sgen_header *header = fsm->run_state->plan.header;
	struct sgen_notice notice;
	struct sgen_stamp stamp;

	/* A limit was reached earlier in this GRO batch. */
	if (fsm->end)
		return;
	if (datagram->len == SGEN_NOTICE_SIZE &&
	    sgen_notice_read(datagram->head, datagram->len, &notice)) {
		if (notice.kind == SGEN_NOTICE_END && !fsm->run_state->plan.role.initiates)
			note_marker(fsm, datagram, &notice);
	} else if (!header->len) {
		sgen_rx_datagram(fsm, datagram, NULL);
	} else if (datagram->len < header->len || !header->read(datagram->head, &stamp)) {
		note_headless(fsm, datagram);
	} else if (fsm->workload->datagram) {
		fsm->workload->datagram(fsm, datagram, &stamp);
	} else {
		sgen_rx_datagram(fsm, datagram, &stamp);
	}
}

static noinline bool is_intact_on_cpu(const struct sgen_run_state *run_state,
				      struct sgen_sink_cpu *cpu,
				      const struct sgen_datagram *datagram, u32 key, u32 size)
{
	struct sgen_check check;

	if (!sgen_check_datagram(&check, run_state, datagram, key, size) || (check.key && !key))
		return false;
	cpu->verified_bytes += sgen_verified_len(run_state, datagram->len);
	return true;
}

bool sgen_sink_datagram_on_cpu(const struct sgen_fsm *fsm, struct sgen_sink_cpu *cpu,
			       const struct sgen_datagram *datagram, u64 now)
{
	const struct sgen_header *header = fsm->run_state->plan.header;
	struct sgen_source *source = cpu->recent;
	struct sgen_notice notice;
	struct sgen_stamp stamp;

	if (!source || !(connected(fsm) || sgen_address_equal(&source->peer, datagram->source))) {
		source = connected(fsm) ? fsm->sink.sources.first :
					  sgen_sources_lookup(&fsm->sink.sources, datagram->source);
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
	     (u32)sgen_seq_window_ahead(&source->window, stamp.sequence) >= source->window.size))
		return false;
	if (fsm->run_state->settings.verify &&
	    !is_intact_on_cpu(fsm->run_state, cpu, datagram, source->key, size_due(source, &stamp)))
		return false;
	sgen_source_count(source, header->len ? &stamp : NULL, datagram->len, now);
	source->heard_ns = now;
	cpu->bytes += datagram->len;
	cpu->heard_ns = now;
	return true;
}

void sgen_sink_assign_source(struct sgen_fsm *fsm, struct sgen_sink_cpu *cpu)
{
	const struct sgen_settings *settings = &fsm->run_state->settings;

	/* A limit is the whole flow's, and ends it. */
	if (fsm->sink.sources.recent && settings->bytes == SGEN_NEVER &&
	    settings->count == SGEN_NEVER)
		fsm->sink.sources.recent->cpu = cpu;
}

void sgen_sink_fold_cpu(struct sgen_fsm *fsm, struct sgen_sink_cpu *cpu)
{
	if (cpu->bytes)
		sgen_fsm_count(fsm, cpu->bytes, fsm->receive_copy);
	fsm->stats.value[SGEN_STAT_VERIFIED_BYTES] += cpu->verified_bytes;
	fsm->progress_ns = max(fsm->progress_ns, cpu->heard_ns);
	*cpu = (struct sgen_sink_cpu){};
}

void sgen_rx_review_sources(struct sgen_fsm *fsm)
{
	struct sgen_sink *sink = &fsm->sink;
	struct sgen_source *source;
	u64 deadline;

	sink->review_ns = SGEN_NEVER;
	for (source = sink->sources.first; source; source = source->next) {
		if (source->end)
			continue;
		deadline = source_deadline(fsm, source);
		if (fsm->now >= deadline)
			end_source(fsm, source,
				   source->marker_us ? SGEN_END_MARKER : SGEN_END_IDLE);
		else
			sink->review_ns = min(sink->review_ns, deadline);
	}
}

void sgen_rx_end_sources(struct sgen_fsm *fsm, enum sgen_end end)
{
	struct sgen_source *source;

	for (source = fsm->sink.sources.first; source; source = source->next)
		end_source(fsm, source, end);
}

void sgen_rx_report_sources(const struct sgen_fsm *fsm, u64 now, struct sgen_stats *stats)
{
	const struct sgen_source *source;

	for (source = fsm->sink.sources.first; source; source = source->next)
		merge_source(fsm, source, now, stats);
}

void sgen_rx_source_rows(struct sgen_fsm *fsm, u64 now,
			 void (*visit)(const struct sgen_row *row, void *context), void *context)
{
	const struct sgen_source *source;
	struct sgen_row row;

	fsm->sink.sources.pinned = true;
	for (source = fsm->sink.sources.first; source; source = source->next) {
		row.index = source->index;
		row.peer = source->peer;
		report_source(fsm, source, now, &row.stats);
		sgen_stats_set(&row.stats, SGEN_STAT_CPU, fsm->cpu);
		if (source->end)
			sgen_stats_set(&row.stats, SGEN_STAT_END_REASON, source->end);
		visit(&row, context);
	}
	fsm->sink.sources.pinned = false;
}
