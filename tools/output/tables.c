// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/series.h"
#include "grid.h"
#include "lib/os.h"
#include "result.h"
#include "tables.h"

/* A rate is kept in bits, and shown as it could be typed: 100M. */
static struct human value_name(const char *name, const char *value)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T" };
	size_t digits = strspn(value, "0123456789"), prefix = 0;

	if (strcmp(name, "rate") && strcmp(name, "bitrate"))
		return human_name(value);
	while (digits > 3 * prefix + 3 && prefix + 1 < ARRAY_SIZE(prefixes) &&
	       !strncmp(value + digits - 3 * prefix - 3, "000", 3))
		prefix++;
	return human_name(human_format("%.*s%s%s", (int)(digits - 3 * prefix), value,
				       prefixes[prefix], value + digits)
				  .text);
}

struct human point_name(const json_t *point)
{
	struct human all = {};
	const char *name;
	json_t *value;
	int len = 0;

	json_object_foreach((json_t *)point, name, value)
		len += scnprintf(all.text + len, sizeof(all.text) - len, "%s%s=%s", len ? " " : "",
				 name, value_name(name, json_string_value(value)).text);
	return human_name(all.text);
}

struct human point_prefix(const json_t *point)
{
	return human_format("%.120s%s", point_name(point).text,
			    json_object_size(point) ? ": " : "");
}

void print_step(const json_t *run, const char *note)
{
	json_t *part = json_copy((json_t *)run), *direction;
	size_t i;

	json_array_foreach(json_object_get(run, "directions"), i, direction) {
		printf("%s%s", point_prefix(json_object_get(run, "sweep")).text, note);
		json_object_set_new(part, "directions", json_pack("[O]", direction));
		print_run(part, false);
	}
	json_decref(part);
}

static double median_of(const json_t *entry, enum measure_id id)
{
	return number_in(entry, measures[id].key, "median");
}

static struct human show_median(const json_t *entry, enum measure_id id)
{
	return isnan(median_of(entry, id)) ? human_name("") :
					     measures[id].show(median_of(entry, id));
}

static bool has_round_trips(const json_t *entry)
{
	return has(entry, measures[MEASURE_ROUND_TRIPS].key);
}

static struct human show_range(const json_t *entry, enum measure_id id)
{
	const json_t *spread = json_object_get(entry, measures[id].key);

	if (!spread || exact(entry, "runs") < 2)
		return human_name("");
	return human_format("%s to %s", measures[id].show(figure(spread, "min")).text,
			    measures[id].show(figure(spread, "max")).text);
}

static void add_figures(json_t *row, const json_t *entry)
{
	enum measure_id main = has_round_trips(entry) ? MEASURE_ROUND_TRIPS : MEASURE_RATE;
	bool streams = main == MEASURE_RATE;

	grid_figure(row, show_median(entry, main).text);
	grid_figure(row, show_range(entry, main).text);
	grid_figure(row, show_median(entry, MEASURE_OF_LINE_RATE).text);
	grid_figure(row, streams ? show_median(entry, MEASURE_DATAGRAMS).text : "");
	grid_figure(row, show_median(entry, MEASURE_P50).text);
	grid_figure(row, show_median(entry, MEASURE_P99).text);
	grid_figure(row, show_median(entry, MEASURE_LOSS).text);
	grid_name(row, word(entry, "limit"));
}

void print_sweep(const json_t *summary, const char *title)
{
	static const char *const titles[] = { "range", "of ceiling", "datagrams/s",
					      "p50",   "p99",	     "loss" };
	const json_t *first = json_array_get(summary, 0);
	json_t *grid, *names, *entry, *row, *value;
	bool one_route = true;
	const char *name;
	size_t i;

	if (!first)
		return;
	names = json_object();
	json_array_foreach(summary, i, entry) {
		json_object_update(names, json_object_get(entry, "sweep"));
		one_route &= !strcmp(word(entry, "to"), word(first, "to"));
	}
	printf("\n%s%s%s", title, one_route ? ", " : "", one_route ? route_of(first).text : "");
	printf(exact(first, "runs") > 1 ? ", median of %lld:\n" : ":\n", exact(first, "runs"));

	grid = json_array();
	row = grid_row(grid);
	json_object_foreach(names, name, value)
		grid_name(row, name);
	grid_name(row, "direction");
	grid_figure(row,
		    measures[has_round_trips(first) ? MEASURE_ROUND_TRIPS : MEASURE_RATE].title);
	for (i = 0; i < ARRAY_SIZE(titles); i++)
		grid_figure(row, titles[i]);
	grid_name(row, "limit");

	json_array_foreach(summary, i, entry) {
		row = grid_row(grid);
		json_object_foreach(names, name, value)
			grid_name(row, value_name(name, word(json_object_get(entry, "sweep"), name))
					       .text);
		grid_name(row, one_route ? "" : route_of(entry).text);
		add_figures(row, entry);
	}
	grid_print(grid);
	json_decref(names);
}

/* Put those of @entries that are at @point into @cells, by sender and then by receiver. */
static void index_cells(json_t *cells, const json_t *entries, const json_t *point)
{
	json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry)
		if (!point || json_equal(json_object_get(entry, "sweep"), point))
			json_object_set(member(cells, word(entry, "from"), json_object),
					word(entry, "to"), entry);
}

static struct human show_cell(const json_t *entry)
{
	enum measure_id main = has_round_trips(entry) ? MEASURE_P50 : MEASURE_RATE;

	if (!entry || has(entry, "error"))
		return human_name(entry ? "failed" : "-");
	if (!(median_of(entry, MEASURE_LOSS) > 0))
		return show_median(entry, main);
	return human_format("%s, %s lost", show_median(entry, main).text,
			    show_median(entry, MEASURE_LOSS).text);
}

static void add_sender(json_t *grid, const char *sender, const json_t *receivers,
		       const json_t *cells)
{
	json_t *row = grid_row(grid), *receiver;
	size_t i;

	grid_name(row, sender);
	json_array_foreach(receivers, i, receiver)
		grid_figure(row, show_cell(json_object_get(json_object_get(cells, sender),
							   json_string_value(receiver)))
					 .text);
}

void print_matrix(const json_t *document, const json_t *point)
{
	const json_t *layout = json_object_get(document, "matrix");
	const json_t *summary = json_object_get(document, "summary");
	const json_t *receivers = json_object_get(layout, "receivers");
	json_t *cells = json_object(), *grid = json_array(), *row = grid_row(grid), *name;
	size_t i;

	index_cells(cells, json_object_get(document, "failures"), point);
	index_cells(cells, summary, point);
	index_cells(cells, json_object_get(layout, "totals"), point);
	printf("\n%s%s, %s:\n", point_prefix(point).text,
	       has_round_trips(json_array_get(summary, 0)) ? "Median round trip" : "Received",
	       json_is_true(json_object_get(layout, "at_once")) ? "all at once" : "in turn");
	grid_name(row, "from \\ to");
	json_array_foreach(receivers, i, name)
		grid_figure(row, json_string_value(name));
	json_array_foreach(json_object_get(layout, "senders"), i, name)
		add_sender(grid, json_string_value(name), receivers, cells);
	if (has(cells, "all"))
		add_sender(grid, "all", receivers, cells);
	grid_print(grid);
	json_decref(cells);
}

/* A dead host fails many cells, and is told of once. */
void print_failures(const json_t *failures)
{
	json_t *by_cause = json_object(), *failure, *alike;
	const char *cause;
	size_t i;

	json_array_foreach(failures, i, failure)
		json_array_append(member(by_cause, word(failure, "error"), json_array), failure);
	if (json_object_size(by_cause))
		puts("\nFailed:");
	json_object_foreach(by_cause, cause, alike) {
		failure = json_array_get(alike, 0);
		printf("  %s%s%s", point_name(json_object_get(failure, "sweep")).text,
		       has(failure, "sweep") && has(failure, "from") ? " " : "",
		       has(failure, "from") ? route_of(failure).text : "");
		if (json_array_size(alike) > 1)
			printf(" and %zu more", json_array_size(alike) - 1);
		printf(": %s\n", human_name(cause).text);
	}
	json_decref(by_cause);
}
