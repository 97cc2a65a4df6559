// SPDX-License-Identifier: GPL-2.0
#include "sources.h"

#define WIDE_WINDOW 32768
#define NARROW_WINDOW 4096
#define WIDE_WINDOW_STREAMS 256
/* A datagram from a new port is compared with no more sources than this. */
#define SPREAD_CANDIDATES 1024
/* Less than this at a stream's start or end may be only a queue, or scheduling. */
#define DEAD_TIME_LEAST_NS (20 * NSEC_PER_MSEC)
/* Two hosts' clocks run alike to one part in 1,024. */
#define CLOCK_DRIFT_SHIFT 10

static u32 window_for(u32 streams)
{
	return streams > WIDE_WINDOW_STREAMS ? NARROW_WINDOW : WIDE_WINDOW;
}

static u32 source_size(u32 window_size)
{
	return sizeof(struct sgen_source) + window_size / 8;
}

/* The allocator rounds up to a power of two. */
static u64 source_cost(u32 window_size)
{
	return BIT_ULL(fls64(source_size(window_size) - 1));
}

u64 sgen_source_cost(u32 streams)
{
	return source_cost(window_for(streams));
}

void sgen_sources_init(struct sgen_sources *sources, u32 capacity, u32 streams)
{
	*sources = (struct sgen_sources){
		.tail = &sources->first,
		.capacity = capacity,
		.window_size = window_for(streams),
	};
}

void sgen_sources_free(struct sgen_sources *sources)
{
	while (sources->first) {
		struct sgen_source *source = sources->first;

		sources->first = source->next;
		kvfree(source);
		cond_resched();
	}
	kvfree(sources->buckets);
	sgen_budget_resize(&sources->reserved, 0);
}

/* The key keeps a peer from aiming at one bucket. */
static struct sgen_source **bucket_of(const struct sgen_sources *sources,
				      const struct sgen_address *peer)
{
	u64 hash = peer->port * sources->hash_key;
	unsigned int i;
	u32 word;

	for (i = 0; i < sizeof(peer->ip); i += sizeof(word)) {
		memcpy(&word, peer->ip + i, sizeof(word));
		hash = ((hash ^ hash >> 32) + word) * sources->hash_key;
	}
	return &sources->buckets[(u32)(hash >> 32) % sources->capacity];
}

struct sgen_source *sgen_sources_lookup(const struct sgen_sources *sources,
					const struct sgen_address *peer)
{
	struct sgen_source *source = sources->count ? *bucket_of(sources, peer) : NULL;

	while (source && !sgen_address_equal(&source->peer, peer))
		source = source->next_in_bucket;
	return source;
}

struct sgen_source *sgen_sources_find(struct sgen_sources *sources, const struct sgen_address *peer)
{
	if (!sources->recent || !sgen_address_equal(&sources->recent->peer, peer))
		sources->recent = sgen_sources_lookup(sources, peer);
	return sources->recent;
}

/* A number that has come already shows a counter of its own, as of another thread. */
struct sgen_source *sgen_sources_find_spread(struct sgen_sources *sources,
					     const struct sgen_address *peer,
					     const struct sgen_stamp *stamp)
{
	struct sgen_address host = *peer;
	struct sgen_source *source;
	u32 left = SPREAD_CANDIDATES;
	enum sgen_order order;

	for (source = sources->first; source && left--; source = source->next) {
		host.port = source->peer.port;
		if (!source->pktgen || source->marker_us ||
		    !sgen_address_equal(&source->peer, &host))
			continue;
		order = sgen_seq_window_judge(&source->window, stamp->sequence);
		if (order == SGEN_IN_ORDER || order == SGEN_REORDERED) {
			source->spread |= source->other_port && source->other_port != peer->port;
			source->other_port = peer->port;
			source->other_us = max(source->other_us, sgen_stamp_us(stamp));
			return source;
		}
		/* One other port may be chance.  A repeat bears its first copy's time. */
		if (source->spread ||
		    (order == SGEN_DUPLICATE && source->other_port == peer->port &&
		     sgen_stamp_us(stamp) <= source->other_us))
			return source;
	}
	return NULL;
}

static void link_source(struct sgen_sources *sources, struct sgen_source *source)
{
	struct sgen_source **bucket = bucket_of(sources, &source->peer);

	source->next_in_bucket = *bucket;
	*bucket = source;
	source->next = NULL;
	*sources->tail = source;
	sources->tail = &source->next;
	sources->count++;
}

static gfp_t effort(const struct sgen_sources *sources)
{
	return sources->atomic ? GFP_ATOMIC | __GFP_NOWARN : GFP_KERNEL;
}

static bool make_buckets(struct sgen_sources *sources)
{
	sources->hash_key = get_random_u64() | 1;
	sources->buckets = kvcalloc(sources->capacity, sizeof(*sources->buckets), effort(sources));
	return sources->buckets;
}

struct sgen_source *sgen_sources_add(struct sgen_sources *sources, const struct sgen_address *peer)
{
	struct sgen_source *source;

	/* The run has reserved memory for the first. */
	if (sources->count == sources->capacity ||
	    !sgen_budget_resize(&sources->reserved,
				sources->count * source_cost(sources->window_size)))
		return NULL;
	if (!sources->buckets && !make_buckets(sources))
		return NULL;
	source = kvzalloc(source_size(sources->window_size), effort(sources));
	if (!source)
		return NULL;
	source->peer = *peer;
	link_source(sources, source);
	sources->recent = source;
	return source;
}

void sgen_sources_remove_ended(struct sgen_sources *sources)
{
	struct sgen_source *source = sources->first, *next;

	if (!source)
		return;
	memset(sources->buckets, 0, sources->capacity * sizeof(*sources->buckets));
	sources->first = NULL;
	sources->tail = &sources->first;
	sources->recent = NULL;
	sources->count = 0;
	for (; source; source = next) {
		next = source->next;
		if (source->end)
			kvfree(source);
		else
			link_source(sources, source);
		sgen_sources_yield(sources);
	}
}

void sgen_source_reset(struct sgen_source *source, const struct sgen_sources *sources, u64 index,
		       u64 first_sequence)
{
	*source = (struct sgen_source){
		.next_in_bucket = source->next_in_bucket,
		.next = source->next,
		.peer = source->peer,
		.pktgen = source->pktgen,
		.spread = source->spread,
		.index = index,
	};
	sgen_seq_window_init(&source->window, first_sequence, source->seen, sources->window_size);
}

/* RFC 3550's interarrival jitter, in which the two clocks' offset cancels */
static bool note_transit(struct sgen_source *source, const struct sgen_stamp *stamp, u64 now)
{
	u64 sent_us = sgen_stamp_us(stamp);
	u64 transit = now - sent_us * NSEC_PER_USEC;
	u64 change = transit - source->transit_ns;
	bool together = sent_us == source->sent_us;

	if (sent_us && source->sent_us) {
		source->jitter_16ths += min(min(change, -change), BIT_ULL(48)) -
					source->jitter_16ths / 16;
		source->has_jitter = true;
	}
	source->transit_ns = transit;
	source->first_sent_us = source->first_sent_us ?: sent_us;
	source->sent_us = sent_us;
	return together;
}

/* Between @count datagrams and the ones before them; SGEN_NEVER if the stamps do not tell */
static u64 mean_gap(u64 from_us, u64 to_us, s64 count)
{
	if (!from_us || to_us < from_us || count <= 0)
		return SGEN_NEVER;
	return div64_u64((to_us - from_us) * NSEC_PER_USEC, count);
}

static noinline void note_gap(struct sgen_source *source, const struct sgen_stamp *stamp, u64 now)
{
	u64 sent_gap_ns = SGEN_NEVER;

	if (stamp)
		sent_gap_ns = mean_gap(source->sent_us, sgen_stamp_us(stamp),
				       sgen_seq_window_ahead(&source->window, stamp->sequence) +
					       1LL);
	sgen_arrivals_note_gap(&source->arrivals, now, sent_gap_ns);
}

void sgen_source_account(struct sgen_source *source, u64 position)
{
	if (!source->sizes || position <= source->accounted)
		return;
	sgen_size_counts_lose(source->size_counts, source->sizes, source->accounted,
			      position - source->accounted);
	source->accounted = position;
}

static noinline void count_by_size(struct sgen_source *source, u32 sequence)
{
	s64 position = sgen_seq_window_position(&source->window, sequence);

	if (position < 0)
		return;
	sgen_source_account(source, position);
	if ((u64)position == source->accounted)
		source->accounted++;
	else
		sgen_size_counts_find(source->size_counts, sgen_sizes_at(source->sizes, position));
}

bool sgen_source_count(struct sgen_source *source, const struct sgen_stamp *stamp, u32 len, u64 now)
{
	if (sgen_arrivals_have_gap(&source->arrivals, now))
		note_gap(source, stamp, now);
	sgen_arrivals_note(&source->arrivals, len, now);
	source->datagrams++;
	if (!stamp)
		return false;
	if (!source->window.received)
		source->first_position = sgen_seq_window_ahead(&source->window, stamp->sequence);
	if (source->sizes)
		count_by_size(source, stamp->sequence);
	sgen_seq_window_enter(&source->window, stamp->sequence);
	return note_transit(source, stamp, now);
}

/* The first that came has the number of those before it, which went at the pace of the rest. */
static u64 dead_start(const struct sgen_source *source, u64 gap_ns, u64 earliest_ns)
{
	u64 most_ns = source->arrivals.first_ns - min(source->arrivals.first_ns, earliest_ns);
	u64 dead_ns;

	if (source->first_position <= 0)
		return 0;
	return check_mul_overflow(gap_ns, (u64)source->first_position, &dead_ns) ?
		       most_ns :
		       min(dead_ns, most_ns);
}

/* What took less time to arrive than to send had waited somewhere, unless the clocks differ. */
static u64 held_start(const struct sgen_source *source, u64 earliest_ns)
{
	const struct sgen_arrivals *arrivals = &source->arrivals;
	u64 sent_ns = (source->sent_us - source->first_sent_us) * NSEC_PER_USEC;
	u64 held_ns = sent_ns - min(sent_ns, arrivals->last_ns - arrivals->first_ns);

	if (held_ns < max_t(u64, sent_ns >> CLOCK_DRIFT_SHIFT, DEAD_TIME_LEAST_NS))
		return 0;
	return min(held_ns, arrivals->first_ns - min(arrivals->first_ns, earliest_ns ?: 1));
}

static bool lacks_tail(const struct sgen_source *source)
{
	return source->window.next >= 0 && source->window.announced > (u64)source->window.next;
}

/* A queue makes the marker's stamp late, and a lost copy its arrival; so both must agree. */
static u64 dead_end(const struct sgen_source *source, u64 gap_ns)
{
	u64 last_ns = source->arrivals.last_ns, dead_ns;

	if (!lacks_tail(source) || source->marker_ns < last_ns ||
	    source->marker_us < source->sent_us)
		return 0;
	dead_ns = NSEC_PER_USEC * min(source->marker_us - source->sent_us,
				      div64_u64(source->marker_ns - last_ns, NSEC_PER_USEC));
	return dead_ns - min(dead_ns, gap_ns);
}

void sgen_source_report_dead_time(const struct sgen_source *source, u64 earliest_ns,
				  struct sgen_stats *stats)
{
	u64 gap_ns = mean_gap(source->first_sent_us, source->sent_us,
			      source->window.next - 1 - source->first_position);
	u64 start_ns = stats->start_ns, end_ns = stats->end_ns;
	u64 first_ns = source->arrivals.first_ns, held_ns;

	if (gap_ns == SGEN_NEVER || !start_ns)
		return;
	held_ns = held_start(source, earliest_ns);
	if (held_ns)
		start_ns = min(start_ns, first_ns - held_ns);
	start_ns -= min(dead_start(source, gap_ns, earliest_ns), start_ns - 1);
	end_ns += dead_end(source, gap_ns);
	sgen_stats_note_stall(stats, start_ns, held_ns ? first_ns : stats->start_ns);
	sgen_stats_note_stall(stats, stats->end_ns, end_ns);
	if (end_ns - start_ns < stats->end_ns - stats->start_ns + DEAD_TIME_LEAST_NS)
		return;
	sgen_stats_set_span(stats, start_ns, end_ns);
	stats->first_ns = 0;
}

/* Arrivals tell nothing of a burst that was read at once, but its stamps do. */
static void borrow_senders_span(const struct sgen_source *source, struct sgen_stats *stats)
{
	const struct sgen_arrivals *arrivals = &source->arrivals;
	u64 span_us = source->marker_us - source->first_sent_us;

	if (arrivals->first_bytes > arrivals->bytes / 2 && source->first_sent_us &&
	    span_us < div64_u64(arrivals->last_ns, NSEC_PER_USEC))
		sgen_stats_set_span(stats,
				    min(arrivals->last_ns - span_us * NSEC_PER_USEC,
					arrivals->first_ns),
				    arrivals->last_ns);
}

void sgen_source_report(const struct sgen_source *source, bool numbered, u64 earliest_ns, u64 now,
			struct sgen_stats *stats)
{
	sgen_arrivals_report(&source->arrivals, earliest_ns, source->end ? 0 : now, stats);
	sgen_stats_set(stats, SGEN_STAT_DATAGRAMS, source->datagrams);
	if (source->end) {
		/* The stamps of a burst say nothing of the time in which the link was dead. */
		if (!numbered || !lacks_tail(source))
			borrow_senders_span(source, stats);
		stats->first_ns = source->arrivals.first_ns;
		stats->first_bytes = source->arrivals.first_bytes;
	}
	if (!numbered)
		return;
	if (source->key)
		sgen_stats_set(stats, SGEN_STAT_STREAM_KEY, source->key);
	sgen_stats_set(stats, SGEN_STAT_LOST, sgen_seq_window_lost(&source->window));
	sgen_stats_set(stats, SGEN_STAT_REORDERED, source->reordered);
	sgen_stats_set(stats, SGEN_STAT_DUPLICATES, source->duplicates);
	sgen_stats_set(stats, SGEN_STAT_LATE, source->late);
	if (source->has_jitter)
		sgen_stats_set(stats, SGEN_STAT_JITTER_NS, source->jitter_16ths / 16);
	if (source->end)
		sgen_stats_set(stats, SGEN_STAT_TAIL_UNKNOWN, !source->marker_us);
}
