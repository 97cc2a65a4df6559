// SPDX-License-Identifier: GPL-2.0
/* One text as a flow's `stats` and as a line of `stream_stats`, and on into the printers */
#include "engine/configfs.h"
#include "fuzz.h"
#include "output/text.h"

static bool same(const struct sgen_stats *a, const struct sgen_stats *b)
{
	return !memcmp(a->present, b->present, sizeof(a->present)) &&
	       !memcmp(a->value, b->value, sizeof(a->value)) &&
	       !strcmp(a->name[SGEN_STAT_DEVICE], b->name[SGEN_STAT_DEVICE]) &&
	       !strcmp(a->name[SGEN_STAT_CONGESTION], b->name[SGEN_STAT_CONGESTION]);
}

static void print(const struct sgen_stats *stats)
{
	struct end_interval interval = end_interval_between(&(struct sgen_stats){}, stats, 0,
							    stats->value[SGEN_STAT_ELAPSED_NS]);
	struct flow_result result = flow_result_of_stats(stats);

	output_begin();
	print_summary(&result, true);
	print_interval("", &interval, NSEC_PER_SEC);
	expect_harmless(output_end());
	flow_result_free(&result);
}

static void as_stats(char *input)
{
	struct sgen_stats stats, again;
	char text[SGEN_STATS_TEXT];

	sgen_stats_parse(&stats, input);
	sgen_stats_format(&stats, text);
	sgen_stats_parse(&again, text);
	expect(same(&stats, &again));
	print(&stats);
}

static void as_row(char *input)
{
	char text[SGEN_STATS_TEXT];
	struct sgen_row row, again;
	struct flow_result result;
	bool any;

	if (!sgen_row_parse(&row, input))
		return;
	sgen_row_format(&row, text);
	/* Without a statistic it is no row. */
	any = memchr(row.stats.present, true, sizeof(row.stats.present));
	expect(sgen_row_parse(&again, text) || !any);
	if (any)
		expect(again.index == row.index && sgen_address_equal(&again.peer, &row.peer) &&
		       same(&again.stats, &row.stats));
	result = flow_result_of_row(&row);
	expect(count_of(row.index).value >= 0 && result.present && result.peer.chars);
	flow_result_free(&result);
}

static void fuzz_stats(char *input, size_t len)
{
	char *copy = copy_text(input);

	as_stats(input);
	as_row(copy);
	free(copy);
}

TARGET(stats)
