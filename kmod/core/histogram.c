// SPDX-License-Identifier: GPL-2.0
#include "histogram.h"

static const u32 per_mille[] = { 500, 900, 990, 999 };

static_assert(SGEN_STAT_MAX_NS - SGEN_STAT_MIN_NS == ARRAY_SIZE(per_mille) + 1);
static_assert(SGEN_STAT_CONNECT_MAX_NS - SGEN_STAT_CONNECT_MIN_NS == ARRAY_SIZE(per_mille) + 1);

static u32 index_of(u64 ns)
{
	u32 shift = max(fls64(ns) - SGEN_BUCKET_BITS - 1, 0);

	return min_t(u64, (shift << SGEN_BUCKET_BITS) + (ns >> shift), SGEN_BUCKETS - 1);
}

static struct sgen_bucket bucket_at(const struct sgen_histogram *histogram, u32 index)
{
	u32 shift = max_t(u32, index >> SGEN_BUCKET_BITS, 1) - 1;
	u64 from_ns = (u64)(index - (shift << SGEN_BUCKET_BITS)) << shift;
	u64 count = 0;

	for (; histogram; histogram = histogram->next)
		count += atomic64_read_acquire(&histogram->counts[index]);
	return (struct sgen_bucket){ from_ns, from_ns + BIT_ULL(shift) - 1, count };
}

static void raise_to(atomic64_t *record, u64 value)
{
	if ((u64)atomic64_read(record) < value)
		atomic64_set(record, value);
}

void sgen_histogram_add(struct sgen_histogram *histogram, u64 ns)
{
	atomic64_t *count = &histogram->counts[index_of(ns)];

	raise_to(&histogram->least_inverted, ~ns);
	raise_to(&histogram->most, ns);
	/* Whoever sees the count sees the extremes. */
	atomic64_set_release(count, atomic64_read(count) + 1);
}

void sgen_histogram_report(const struct sgen_histogram *histogram, struct sgen_stats *stats,
			   enum sgen_stat first)
{
	u64 total = 0, below = 0, least = U64_MAX, most = 0;
	const struct sgen_histogram *part;
	struct sgen_bucket bucket = {};
	u32 index, i;

	for (index = 0; index < SGEN_BUCKETS; index++)
		total += bucket_at(histogram, index).count;
	if (!total)
		return;
	for (part = histogram; part; part = part->next) {
		least = min_t(u64, least, ~atomic64_read(&part->least_inverted));
		most = max_t(u64, most, atomic64_read(&part->most));
	}
	sgen_stats_set(stats, first, least);
	sgen_stats_set(stats, first + 1 + ARRAY_SIZE(per_mille), most);

	/* The middle of the bucket that holds the nearest rank; counts only grow. */
	for (index = 0, i = 0; i < ARRAY_SIZE(per_mille); i++) {
		for (; below * 1000 < total * per_mille[i] && index < SGEN_BUCKETS; index++) {
			bucket = bucket_at(histogram, index);
			below += bucket.count;
		}
		sgen_stats_set(stats, first + 1 + i,
			       min(max((bucket.from_ns + bucket.to_ns) / 2, least), most));
	}
}

void sgen_histogram_walk(const struct sgen_histogram *histogram,
			 void (*visit)(const struct sgen_bucket *bucket, void *context),
			 void *context)
{
	u32 index;

	for (index = 0; histogram && index < SGEN_BUCKETS; index++) {
		struct sgen_bucket bucket = bucket_at(histogram, index);

		if (bucket.count)
			visit(&bucket, context);
	}
}
