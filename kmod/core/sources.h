/* SPDX-License-Identifier: GPL-2.0 */
/* The senders that one datagram socket hears, each with a sequence window of its own */
#ifndef SGEN_CORE_SOURCES_H
#define SGEN_CORE_SOURCES_H

#include "arrivals.h"
#include "header.h"
#include "seq_window.h"
#include "size_counts.h"

struct sgen_sink_cpu;

struct sgen_source {
	struct sgen_source *next_in_bucket;
	struct sgen_source *next;
	const struct sgen_sink_cpu *cpu; /* the one that may count for it without the others */
	struct sgen_address peer;
	bool pktgen; /* the real one, by the look of its first datagram */
	bool spread; /* its counter runs over several source ports */
	u16 other_port; /* the last to go on with its counter, besides its own */
	u64 other_us; /* the latest stamp from such a port */
	u64 index;
	enum sgen_end end;
	u64 heard_ns;
	u64 marker_us; /* the end marker's stamp; 0 without one */
	u64 marker_ns; /* when the first copy of that came */
	bool last_marker;
	u32 key; /* of the unique payload; 0 until it is known */

	/* A datagram whose number is far out, until the next shows whether that is true */
	bool leapt;
	u32 leap_len;
	u64 leap_ns;
	struct sgen_stamp leap;

	/* With several sizes; else NULL */
	const struct sgen_sizes *sizes;
	struct sgen_size_counts *size_counts;
	u64 accounted; /* Each position below this has come, or is in @size_counts. */

	struct sgen_arrivals arrivals;
	u64 datagrams;
	u64 repeated_bytes; /* in pktgen's repeats */
	u64 reordered;
	u64 duplicates;
	u64 late;
	s64 first_position; /* of the first datagram that came */
	u64 first_sent_us;
	u64 sent_us;
	u64 transit_ns;
	u64 jitter_16ths;
	bool has_jitter;
	struct sgen_seq_window window;
	u64 seen[];
};

struct sgen_sources {
	struct sgen_source **buckets;
	struct sgen_source *first;
	struct sgen_source **tail;
	struct sgen_source *recent;
	u64 hash_key;
	u64 reserved;
	u32 capacity;
	u32 window_size;
	u32 count;
	bool atomic; /* softirqs come in here, so nothing may sleep */
	bool pinned; /* a reader is on its way through, so none may be removed */
};

static inline void sgen_sources_yield(const struct sgen_sources *sources)
{
	if (!sources->atomic)
		cond_resched();
}

/* @streams is the flow's: the more of them, the smaller each one's window. */
void sgen_sources_init(struct sgen_sources *sources, u32 capacity, u32 streams);
u64 sgen_source_cost(u32 streams);
void sgen_sources_free(struct sgen_sources *sources);
struct sgen_source *sgen_sources_lookup(const struct sgen_sources *sources,
					const struct sgen_address *peer);
/* Likewise, but it tries the last one first, and remembers this one. */
struct sgen_source *sgen_sources_find(struct sgen_sources *sources,
				      const struct sgen_address *peer);
/* For pktgen's datagram from a new port: the source whose counter it goes on with, or NULL */
struct sgen_source *sgen_sources_find_spread(struct sgen_sources *sources,
					     const struct sgen_address *peer,
					     const struct sgen_stamp *stamp);
/* NULL if the table is full, or memory is short */
struct sgen_source *sgen_sources_add(struct sgen_sources *sources, const struct sgen_address *peer);
void sgen_sources_remove_ended(struct sgen_sources *sources);

/* Empty a source for a new stream from the same address. */
void sgen_source_reset(struct sgen_source *source, const struct sgen_sources *sources, u64 index,
		       u64 first_sequence);
/*
 * Count a datagram that has not come before; @stamp may be NULL.  Returns true if it
 * was stamped at the same time as the last one.
 */
bool sgen_source_count(struct sgen_source *source, const struct sgen_stamp *stamp, u32 len,
		       u64 now);
/* Its datagrams before @position were sent, so count those that have not come by size. */
void sgen_source_account(struct sgen_source *source, u64 position);
/* For one that has ended: count the time of datagrams that were lost at its start and end. */
void sgen_source_report_dead_time(const struct sgen_source *source, u64 earliest_ns,
				  struct sgen_stats *stats);
void sgen_source_report(const struct sgen_source *source, bool numbered, u64 earliest_ns, u64 now,
			struct sgen_stats *stats);

#endif
