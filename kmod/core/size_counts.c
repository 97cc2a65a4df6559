// SPDX-License-Identifier: GPL-2.0
#include "size_counts.h"

/* A size with the largest counts, and the end of the line */
#define ITEM_TEXT 64

size_t sgen_size_counts_cost(u32 largest)
{
	return offsetof(struct sgen_size_counts, at[largest + 2]);
}

struct sgen_size_counts *sgen_size_counts_create(u32 largest)
{
	struct sgen_size_counts *counts = kvzalloc(sgen_size_counts_cost(largest), GFP_KERNEL);

	if (counts)
		counts->largest = largest;
	return counts;
}

static void add_lost(u32 first, u32 last, u64 times, void *context)
{
	struct sgen_size_counts *counts = context;

	atomic64_fetch_add(times, &counts->at[first].lost_step);
	atomic64_fetch_add(-times, &counts->at[last + 1].lost_step);
}

void sgen_size_counts_lose(struct sgen_size_counts *counts, const struct sgen_sizes *sizes,
			   u64 position, u64 count)
{
	sgen_sizes_walk(sizes, position, count, add_lost, counts);
}

void sgen_size_counts_find(struct sgen_size_counts *counts, u32 size)
{
	add_lost(size, size, -1ULL, counts);
}

void sgen_size_counts_damage(struct sgen_size_counts *counts, u32 size)
{
	if (size <= counts->largest)
		atomic64_fetch_add(1, &counts->at[size].damaged);
}

void sgen_size_counts_walk(const struct sgen_size_counts *counts,
			   void (*visit)(const struct sgen_size_count *count, void *context),
			   void *context)
{
	struct sgen_size_count count;
	u64 lost = 0;

	for (count.size = 0; count.size <= counts->largest; count.size++) {
		lost += atomic64_read(&counts->at[count.size].lost_step);
		/* A running sink may be half way through a change. */
		count.lost = max_t(s64, lost, 0);
		count.damaged = atomic64_read(&counts->at[count.size].damaged);
		if (count.lost || count.damaged)
			visit(&count, context);
	}
}

struct line {
	char *text;
	int len;
	bool begun;
	bool cut;
};

static void add_item(const struct sgen_size_count *count, void *context)
{
	struct line *line = context;

	line->cut = line->len > SGEN_SIZE_COUNTS_TEXT - ITEM_TEXT;
	if (!line->cut)
		line->len += sprintf(line->text + line->len, "%s%u:%llu:%llu",
				     line->begun ? "," : "", count->size, count->lost,
				     count->damaged);
	line->begun = true;
}

int sgen_size_counts_format(const struct sgen_size_counts *counts, char text[SGEN_SIZE_COUNTS_TEXT])
{
	struct line line = { text, sprintf(text, "lost_by_size ") };

	sgen_size_counts_walk(counts, add_item, &line);
	return line.len +
	       sprintf(text + line.len, "%s%s\n", line.begun ? "" : "none", line.cut ? ",..." : "");
}
