/* SPDX-License-Identifier: GPL-2.0 */
/* Round-trip times, in buckets that are at most 1/64 of their value wide */
#ifndef SGEN_CORE_HISTOGRAM_H
#define SGEN_CORE_HISTOGRAM_H

#include "stats.h"

#define SGEN_BUCKET_BITS 6
/* Up to 2^40 ns, or 18 minutes; longer times go into the last bucket. */
#define SGEN_BUCKETS ((40 - SGEN_BUCKET_BITS + 1) << SGEN_BUCKET_BITS)

/*
 * Zeroed, it is empty.  One thread adds to it, and any may read it at any time.
 * What is read is the sum of it and of those that follow it.
 */
struct sgen_histogram {
	struct sgen_histogram *next;
	atomic64_t least_inverted;
	atomic64_t most;
	atomic64_t counts[SGEN_BUCKETS];
};

/* A requester's worker has an array of them.  Only `reconnect` needs the second. */
enum {
	SGEN_TRANSACTIONS,
	SGEN_HANDSHAKES,
};

struct sgen_bucket {
	u64 from_ns;
	u64 to_ns; /* inclusive */
	u64 count;
};

void sgen_histogram_add(struct sgen_histogram *histogram, u64 ns);
/* Unless it is empty, set the statistics from @first on: the least, 4 percentiles, the most. */
void sgen_histogram_report(const struct sgen_histogram *histogram, struct sgen_stats *stats,
			   enum sgen_stat first);
/* Visit the buckets that are not empty, in order.  @histogram may be NULL. */
void sgen_histogram_walk(const struct sgen_histogram *histogram,
			 void (*visit)(const struct sgen_bucket *bucket, void *context),
			 void *context);

#endif
