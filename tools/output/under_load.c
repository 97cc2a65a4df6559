// SPDX-License-Identifier: GPL-2.0
#include "grid.h"
#include "under_load.h"

void print_added_delay(const struct direction *direction)
{
	const struct under_load *under_load = &direction->under_load;
	const char *before = ", load ";

	if (under_load->added_p50_ns.present)
		printf("added delay %s (p99 %s)",
		       human_time_change(under_load->added_p50_ns.value).text,
		       human_time_change(under_load->added_p99_ns.value).text);
	else
		fputs("added delay not known", stdout);
	if (under_load->bits_per_second.present) {
		printf("%s%s out", before, human_bits(under_load->bits_per_second.value).text);
		before = " and ";
	}
	if (under_load->reverse_bits_per_second.present)
		printf("%s%s back", before,
		       human_bits(under_load->reverse_bits_per_second.value).text);
}

static void add_row(struct grid *grid, const char *phase, const struct latency *latency,
		    struct real loss_percent)
{
	const struct integer marks[] = { latency->min_ns, latency->p50_ns,  latency->p90_ns,
					 latency->p99_ns, latency->p999_ns, latency->max_ns };
	unsigned int i;

	grid_name(grid, phase);
	grid_number(grid, human_whole(latency->transactions.value).text);
	for (i = 0; i < ARRAY_SIZE(marks); i++)
		grid_number(grid, marks[i].present ? human_time(marks[i].value).text : "-");
	grid_number(grid, loss_percent.present ? human_percent(loss_percent.value).text : "");
}

void print_idle_and_loaded(const struct direction *direction)
{
	static const char *const titles[] = { "round trips", "min",   "p50", "p90",
					      "p99",	     "p99.9", "max", "lost" };
	struct grid grid = {};
	unsigned int i;

	grid_name(&grid, "");
	for (i = 0; i < ARRAY_SIZE(titles); i++)
		grid_number(&grid, titles[i]);
	grid_end_heading(&grid);
	add_row(&grid, "idle", &direction->under_load.idle,
		direction->under_load.idle_loss_percent);
	add_row(&grid, "loaded", &direction->latency, direction->loss_percent);
	grid_print(&grid);
}
