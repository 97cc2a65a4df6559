// SPDX-License-Identifier: GPL-2.0
/* What diff has found, for people */
#include "analysis/difference.h"
#include "grid.h"
#include "lib/os.h"
#include "result.h"
#include "tables.h"

static const struct measure *measure_of(const json_t *comparison)
{
	const struct measure *measure = measures;

	while (strcmp(measure->key, word(comparison, "measure")))
		measure++;
	return measure;
}

static struct human series_name(const json_t *heading)
{
	const json_t *point = json_object_get(heading, "sweep");

	if (!*word(heading, "to"))
		return human_format("%.120sone end alone", point_prefix(point).text);
	return human_format("%.120s%.130s", point_prefix(point).text, route_of(heading).text);
}

/* As a share of A's mean; loss, which is a share already, in points */
static struct human show_change(const json_t *comparison, const char *key)
{
	double change = figure(comparison, key), base = number_in(comparison, "a", "mean");

	if (measure_of(comparison) == &measures[MEASURE_LOSS])
		return human_format("%+.3g pt", change);
	if (!base)
		return human_format("%+.3g", change);
	return human_format("%+.1f%%", 100 * change / base);
}

static void add_comparison(json_t *grid, const json_t *comparison)
{
	const struct measure *measure = measure_of(comparison);
	json_t *row = grid_row(grid);
	struct human interval = {};

	if (has(comparison, "low"))
		interval = human_format("%s to %s", show_change(comparison, "low").text,
					show_change(comparison, "high").text);
	grid_name(row, measure->title);
	grid_figure(row, measure->show(number_in(comparison, "a", "mean")).text);
	grid_figure(row, measure->show(number_in(comparison, "b", "mean")).text);
	grid_figure(row, show_change(comparison, "change").text);
	grid_figure(row, interval.text);
	grid_name(row,
		  human_format(json_is_true(json_object_get(comparison, "judged")) ? "%s" : "(%s)",
			       word(comparison, "verdict"))
			  .text);
}

static json_t *begin_series(const json_t *comparison)
{
	static const char *const titles[] = { "A", "B", "change", "interval" };
	json_t *grid = json_array(), *row = grid_row(grid);
	unsigned int i;

	printf("\n%s; runs: %.0f and %.0f\n", series_name(comparison).text,
	       number_in(comparison, "a", "runs"), number_in(comparison, "b", "runs"));
	grid_name(row, "mean");
	for (i = 0; i < ARRAY_SIZE(titles); i++)
		grid_figure(row, titles[i]);
	grid_name(row, "");
	return grid;
}

static bool same_series(const json_t *a, const json_t *b)
{
	json_t *ours = series_heading(a), *theirs = series_heading(b);
	bool same = b && json_equal(ours, theirs);

	json_decref(ours);
	json_decref(theirs);
	return same;
}

static void print_comparisons(const json_t *comparisons)
{
	json_t *grid = NULL, *comparison;
	size_t i;

	json_array_foreach(comparisons, i, comparison) {
		grid = grid ?: begin_series(comparison);
		add_comparison(grid, comparison);
		if (!same_series(comparison, json_array_get(comparisons, i + 1))) {
			grid_print(grid);
			grid = NULL;
		}
	}
}

static struct human show_values(const json_t *values)
{
	struct human all = human_name("-");
	json_t *value;
	int len = 0;
	size_t i;

	json_array_foreach(values, i, value)
		len += scnprintf(all.text + len, sizeof(all.text) - len, "%s%s", i ? " | " : "",
				 json_string_value(value));
	return all;
}

static void print_changes(const json_t *changes)
{
	json_t *grid, *row, *change;
	size_t i;

	if (!json_array_size(changes)) {
		puts("\nNothing else that was recorded has changed.");
		return;
	}
	puts("\nWhat else changed:");
	grid = json_array();
	row = grid_row(grid);
	grid_name(row, "");
	grid_name(row, "");
	grid_name(row, "A");
	grid_name(row, "B");
	json_array_foreach(changes, i, change) {
		row = grid_row(grid);
		grid_name(row, word(change, "where"));
		grid_name(row, word(change, "what"));
		grid_name(row, show_values(json_object_get(change, "a")).text);
		grid_name(row, show_values(json_object_get(change, "b")).text);
	}
	grid_print(grid);
}

static void print_unpaired(const json_t *headings, char side)
{
	json_t *heading;
	size_t i;

	json_array_foreach(headings, i, heading)
		printf("%sOnly in %c: %s\n", i ? "" : "\n", side, series_name(heading).text);
}

static void print_verdict(const json_t *difference)
{
	const char *verdict = word(difference, "verdict");

	if (!strcmp(verdict, "too few runs"))
		printf("\nVerdict: too few runs. Each side needs %d, and --repeat 5 is better.\n",
		       DIFFERENCE_RUNS_LEAST);
	else if (!strcmp(verdict, "too few round trips"))
		printf("\nVerdict: too few round trips to judge p99. Each run needs %d.\n",
		       DIFFERENCE_ROUND_TRIPS_LEAST);
	else if (!strcmp(verdict, "failed in B"))
		puts("\nVerdict: failed in B.");
	else if (*verdict)
		printf("\nVerdict: %s, at %g%% confidence.\n", verdict,
		       figure(difference, "confidence_percent"));
}

void print_difference(const json_t *difference)
{
	printf("A: %s\n", human_name(word(difference, "a")).text);
	printf("B: %s\n", human_name(word(difference, "b")).text);
	print_comparisons(json_object_get(difference, "comparisons"));
	if (json_array_size(json_object_get(difference, "comparisons")))
		puts("\nCPU is for a GB, or a million round trips. Brackets mean not judged.");
	print_unpaired(json_object_get(difference, "only_in_a"), 'A');
	print_unpaired(json_object_get(difference, "only_in_b"), 'B');
	print_failures(json_object_get(difference, "failed_in_b"));
	if (json_array_size(json_object_get(difference, "comparisons")))
		print_changes(json_object_get(difference, "changes"));
	print_verdict(difference);
}

struct human describe_regression(const json_t *difference)
{
	json_t *comparison;
	size_t i;

	json_array_foreach(json_object_get(difference, "comparisons"), i, comparison)
		if (json_is_true(json_object_get(comparison, "judged")) &&
		    !strcmp(word(comparison, "verdict"), "worse"))
			return human_format("%.200s: %s %s", series_name(comparison).text,
					    measure_of(comparison)->title,
					    show_change(comparison, "change").text);
	return human_name("");
}
