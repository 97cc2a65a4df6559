// SPDX-License-Identifier: GPL-2.0
/* Prints what diff has found */
#include "analysis/difference.h"
#include "grid.h"
#include "tables.h"

static const struct measure *measure_of(const struct shift *shift)
{
	const struct measure *measure = measures;

	while (!text_is(shift->measure, measure_key(measure)))
		measure++;
	return measure;
}

static struct human series_name(const struct heading *heading)
{
	return human_format("%.120s%.130s", point_prefix(&heading->sweep).text,
			    *text_of(heading->to) ? route_between(heading->from, heading->to).text :
						    "one end alone");
}

/* As a share of A's mean; or in points for loss, which is a share already */
static struct human show_change(const struct shift *shift, struct real change)
{
	if (measure_of(shift) == &measures[MEASURE_LOSS])
		return human_format("%+.3g pt", change.value);
	if (measure_of(shift) == &measures[MEASURE_ADDED_DELAY])
		return human_time_change(change.value);
	if (!shift->a.mean.value)
		return human_format("%+.3g", change.value);
	return human_format("%+.1f%%", 100 * change.value / shift->a.mean.value);
}

static void add_shift(struct grid *grid, const struct shift *shift)
{
	const char *verdict = value_text(verdict_value(&shift->verdict));
	const struct measure *measure = measure_of(shift);
	struct human interval = {};

	if (shift->low.present)
		interval = human_format("%s to %s", show_change(shift, shift->low).text,
					show_change(shift, shift->high).text);
	grid_name(grid, measure->title);
	grid_number(grid, measure->show(shift->a.mean.value).text);
	grid_number(grid, measure->show(shift->b.mean.value).text);
	grid_number(grid, show_change(shift, shift->change).text);
	grid_number(grid, interval.text);
	grid_name(grid, shift->judged.value ? verdict : human_format("(%s)", verdict).text);
}

/* Add the shifts of that series from *@place on, and move *@place past them. */
static void add_shifts(struct grid *grid, const struct heading *heading,
		       const struct shift_list *shifts, size_t *place)
{
	while (*place < shifts->count &&
	       value_equal(heading_value(&shifts->items[*place].heading), heading_value(heading)))
		add_shift(grid, &shifts->items[(*place)++]);
}

/* Both lists have their series in the same order. */
static void print_series(const struct difference *difference, size_t *place, size_t *packet_place)
{
	const struct shift *first = &difference->shifts.items[*place];
	struct grid grid = {};

	printf("\n%s; runs: %lld and %lld\n", series_name(&first->heading).text,
	       first->a.runs.value, first->b.runs.value);
	grid_name(&grid, "mean");
	grid_number(&grid, "A");
	grid_number(&grid, "B");
	grid_number(&grid, "change");
	grid_number(&grid, "interval");
	grid_name(&grid, "");
	grid_end_heading(&grid);
	add_shifts(&grid, &first->heading, &difference->shifts, place);
	add_shifts(&grid, &first->heading, &difference->packet_shifts, packet_place);
	grid_print(&grid);
}

static struct human show_values(const struct text_list *values)
{
	struct human all = human_name("-");
	const struct text *value;
	int len = 0;

	for_each_item(value, values)
		len += scnprintf(all.text + len, sizeof(all.text) - len, "%s%s",
				 value == values->items ? "" : " | ", text_of(*value));
	return all;
}

static void print_changes(const struct change_list *changes)
{
	const struct change *change;
	struct grid grid = {};

	if (!changes->count) {
		puts("\nNothing else that was recorded has changed.");
		return;
	}
	puts("\nWhat else changed:");
	grid_name(&grid, "");
	grid_name(&grid, "");
	grid_name(&grid, "A");
	grid_name(&grid, "B");
	grid_end_heading(&grid);
	for_each_item(change, changes) {
		grid_name(&grid, text_of(change->where));
		grid_name(&grid, text_of(change->what));
		grid_name(&grid, show_values(&change->a).text);
		grid_name(&grid, show_values(&change->b).text);
	}
	grid_print(&grid);
}

static void print_unpaired(const struct heading_list *headings, char side)
{
	const struct heading *heading;

	if (headings->count)
		putchar('\n');
	for_each_item(heading, headings)
		printf("Only in %c: %s\n", side, series_name(heading).text);
}

static void print_verdict(const struct difference *difference)
{
	switch (difference->verdict.value) {
	case VERDICT_NONE:
		break;
	case VERDICT_TOO_FEW_RUNS:
		printf("\nVerdict: too few runs. Each side needs %d, and --repeat 5 is better.\n",
		       DIFFERENCE_RUNS_LEAST);
		break;
	case VERDICT_TOO_FEW_ROUND_TRIPS:
		printf("\nVerdict: too few round trips to judge p99. Each run needs %d.\n",
		       DIFFERENCE_ROUND_TRIPS_LEAST);
		break;
	case VERDICT_FAILED_IN_B:
		puts("\nVerdict: failed in B.");
		break;
	default:
		printf("\nVerdict: %s, at %g%% confidence.\n",
		       value_text(verdict_value(&difference->verdict)),
		       difference->confidence_percent.value);
	}
}

void print_difference(const struct difference *difference)
{
	const struct shift_list *shifts = &difference->shifts;
	size_t place = 0, packet_place = 0;

	printf("A: %s\nB: %s\n", shown(difference->a).text, shown(difference->b).text);
	while (place < shifts->count)
		print_series(difference, &place, &packet_place);
	if (shifts->count)
		puts("\nCPU is for a GB, or a million round trips. Brackets mean not judged.");
	print_unpaired(&difference->only_in_a, 'A');
	print_unpaired(&difference->only_in_b, 'B');
	print_failures(&difference->failed_in_b);
	if (shifts->count)
		print_changes(&difference->changes);
	print_verdict(difference);
}

void print_differences(const struct difference_list *differences)
{
	const struct difference *difference;

	for_each_item(difference, differences) {
		putchar('\n');
		print_difference(difference);
	}
}

struct human describe_regression(const struct difference *difference)
{
	const struct shift *shift;

	for_each_item(shift, &difference->shifts)
		if (shift->judged.value && shift->verdict.value == VERDICT_WORSE)
			return human_format("%.200s: %s %s", series_name(&shift->heading).text,
					    measure_of(shift)->title,
					    show_change(shift, shift->change).text);
	return human_name("");
}
