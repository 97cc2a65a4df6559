/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How many datagrams of each size a sink has lost, or has found damaged.  All its
 * streams share one table, and write to it only when something has gone wrong.
 */
#ifndef SGEN_CORE_SIZE_COUNTS_H
#define SGEN_CORE_SIZE_COUNTS_H

#include "sizes.h"

/* Room for the line in `stats` */
#define SGEN_SIZE_COUNTS_TEXT 512

struct sgen_size_counts {
	u32 largest;
	struct {
		/* Less that of the size before, so that a long gap is as cheap as a short one */
		atomic64_t lost_step;
		atomic64_t damaged;
	} at[];
};

struct sgen_size_count {
	u32 size;
	u64 lost;
	u64 damaged;
};

size_t sgen_size_counts_cost(u32 largest);
/* To be freed with kvfree(); NULL without memory */
struct sgen_size_counts *sgen_size_counts_create(u32 largest);

/* The @count datagrams from @position on have not come. */
void sgen_size_counts_lose(struct sgen_size_counts *counts, const struct sgen_sizes *sizes,
			   u64 position, u64 count);
/* One of those has come after all. */
void sgen_size_counts_find(struct sgen_size_counts *counts, u32 size);
void sgen_size_counts_damage(struct sgen_size_counts *counts, u32 size);

/* Call @visit for each size that has lost or damaged any, from the smallest up. */
void sgen_size_counts_walk(const struct sgen_size_counts *counts,
			   void (*visit)(const struct sgen_size_count *count, void *context),
			   void *context);
/* One line: "lost_by_size SIZE:LOST:DAMAGED,...", with as many sizes as fit */
int sgen_size_counts_format(const struct sgen_size_counts *counts,
			    char text[SGEN_SIZE_COUNTS_TEXT]);

#endif
