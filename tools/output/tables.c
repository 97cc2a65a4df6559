// SPDX-License-Identifier: GPL-2.0
#include "analysis/series.h"
#include "grid.h"
#include "lib/index.h"
#include "lib/os.h"
#include "tables.h"

static struct human fine_percent(double value)
{
	return human_format("%.1f%%", value);
}

static void print_spread(const char *title, const struct spread *spread,
			 struct human (*show)(double value))
{
	if (spread->present)
		printf("  %-20s %12s  (%s to %s)\n", title, show(spread->median.value).text,
		       show(spread->min.value).text, show(spread->max.value).text);
}

void print_spreads(const struct summary_list *summaries)
{
	const struct summary *summary;

	for_each_item(summary, summaries) {
		printf("\n%s, median of %lld runs:\n",
		       route_between(summary->heading.from, summary->heading.to).text,
		       summary->runs.value);
		if (!summary->added_p50_ns.present)
			print_spread("received", &summary->bits_per_second, human_bits);
		print_spread("added delay", &summary->added_p50_ns, human_time_change);
		print_spread("load out", &summary->load_bits_per_second, human_bits);
		print_spread("load back", &summary->reverse_load_bits_per_second, human_bits);
		print_spread("idle p50", &summary->idle_p50_ns, human_time);
		print_spread("ceiling", &summary->line_rate, human_bits);
		print_spread("share of the ceiling", &summary->line_rate_percent, fine_percent);
		print_spread("loss", &summary->loss_percent, human_percent);
		print_spread("longest stall", &summary->longest_stall_ns, human_time);
		print_spread("round trips a second", &summary->transactions_per_second,
			     human_whole);
		print_spread("p50", &summary->p50_ns, human_time);
		print_spread("p99", &summary->p99_ns, human_time);
		print_spread("connections a second", &summary->connections_per_second, human_whole);
		print_spread("connect p50", &summary->connect_p50_ns, human_time);
		print_spread("connect p99", &summary->connect_p99_ns, human_time);
	}
}

static struct human show_median(const struct summary *summary, enum measure_id id)
{
	const struct spread *spread = spread_in(summary, id);

	return spread->present ? measures[id].show(spread->median.value) : human_name("");
}

static struct human show_range(const struct summary *summary, enum measure_id id)
{
	const struct spread *spread = spread_in(summary, id);

	if (!spread->present || summary->runs.value < 2)
		return human_name("");
	return human_format("%s to %s", measures[id].show(spread->min.value).text,
			    measures[id].show(spread->max.value).text);
}

static bool has_round_trips(const struct summary *summary)
{
	return summary->transactions_per_second.present;
}

static enum measure_id main_measure(const struct summary *summary)
{
	if (summary->added_p50_ns.present)
		return MEASURE_ADDED_DELAY;
	return has_round_trips(summary) ? MEASURE_ROUND_TRIPS : MEASURE_THROUGHPUT;
}

static const enum measure_id sweep_columns[] = {
	MEASURE_OF_LINE_RATE, MEASURE_DATAGRAMS, MEASURE_IDLE_P50, MEASURE_P50,
	MEASURE_P99,	      MEASURE_LOSS,	 MEASURE_LOAD,	   MEASURE_REVERSE_LOAD,
};

static void add_sweep_heading(struct grid *grid, const struct index *names,
			      const struct summary *first)
{
	size_t i;

	for (i = 0; i < names->count; i++)
		grid_name(grid, names->keys[i]);
	grid_name(grid, "direction");
	grid_number(grid, measures[main_measure(first)].title);
	grid_number(grid, "range");
	for (i = 0; i < ARRAY_SIZE(sweep_columns); i++)
		grid_number(grid, measures[sweep_columns[i]].title);
	grid_name(grid, "limit");
	grid_end_heading(grid);
}

static void add_sweep_row(struct grid *grid, const struct index *names,
			  const struct summary *summary, bool with_route)
{
	size_t i;

	for (i = 0; i < names->count; i++) {
		const char *value = text_at(&summary->heading.sweep, names->keys[i]);

		grid_name(grid, setting_as_typed(names->keys[i], value).text);
	}
	grid_name(grid,
		  with_route ? route_between(summary->heading.from, summary->heading.to).text : "");
	grid_number(grid, show_median(summary, main_measure(summary)).text);
	grid_number(grid, show_range(summary, main_measure(summary)).text);
	for (i = 0; i < ARRAY_SIZE(sweep_columns); i++) {
		bool hidden = sweep_columns[i] == MEASURE_DATAGRAMS && has_round_trips(summary);

		grid_number(grid, hidden ? "" : show_median(summary, sweep_columns[i]).text);
	}
	grid_name(grid, text_of(summary->bottleneck));
}

void print_sweep(const struct summary_list *summaries, const char *title)
{
	const struct summary *first = summaries->items, *summary;
	const struct text_map_entry *entry;
	struct index names = {};
	struct grid grid = {};
	bool one_route = true;

	if (!summaries->count)
		return;
	for_each_item(summary, summaries) {
		for_each_item(entry, &summary->heading.sweep)
			index_add(&names, text_of(entry->key));
		one_route &= text_is(summary->heading.to, text_of(first->heading.to));
	}
	printf("\n%s%s%s", title, one_route ? ", " : "",
	       one_route ? route_between(first->heading.from, first->heading.to).text : "");
	printf(first->runs.value > 1 ? ", median of %lld:\n" : ":\n", first->runs.value);
	add_sweep_heading(&grid, &names, first);
	for_each_item(summary, summaries)
		add_sweep_row(&grid, &names, summary, !one_route);
	grid_print(&grid);
	index_free(&names);
}

static bool is_at(const struct heading *heading, const struct text_map *point)
{
	const struct text_map_entry *entry;

	for_each_item(entry, point)
		if (!text_is(entry->value, text_at(&heading->sweep, text_of(entry->key))))
			return false;
	return !point->present || point->count == heading->sweep.count;
}

static struct human show_summary(const struct summary *summary)
{
	enum measure_id main = has_round_trips(summary) ? MEASURE_P50 : MEASURE_THROUGHPUT;

	if (!summary->loss_percent.median.value)
		return show_median(summary, main);
	return human_format("%s, %s lost", show_median(summary, main).text,
			    show_median(summary, MEASURE_LOSS).text);
}

/* Returns -1 unless @heading belongs in that sender's row. */
static ssize_t column_of(const struct heading *heading, const char *sender,
			 const struct index *receivers, const struct text_map *point)
{
	if (!text_is(heading->from, sender) || !is_at(heading, point))
		return -1;
	return index_find(receivers, text_of(heading->to));
}

/* Each row goes through the results once, since a matrix can have 65,000 cells. */
static void add_sender(struct grid *grid, const char *sender, const struct index *receivers,
		       const struct summary_list *summaries, const struct failure_list *failures,
		       const struct text_map *point)
{
	struct human *cells = allocate(receivers->count * sizeof(*cells));
	const struct summary *summary;
	const struct failure *failure;
	ssize_t column;
	size_t i;

	for (i = 0; i < receivers->count; i++)
		cells[i] = human_name("-");
	for_each_item(failure, failures) {
		column = column_of(&failure->heading, sender, receivers, point);
		if (column >= 0)
			cells[column] = human_name("failed");
	}
	for_each_item(summary, summaries) {
		column = column_of(&summary->heading, sender, receivers, point);
		if (column >= 0)
			cells[column] = show_summary(summary);
	}
	grid_name(grid, sender);
	for (i = 0; i < receivers->count; i++)
		grid_number(grid, cells[i].text);
	free(cells);
}

static bool has_any_at(const struct summary_list *summaries, const struct text_map *point)
{
	const struct summary *summary;

	for_each_item(summary, summaries)
		if (is_at(&summary->heading, point))
			return true;
	return false;
}

void print_matrix(const struct document *document, const struct text_map *point)
{
	const struct matrix_layout *layout = &document->matrix;
	bool round_trips = has_round_trips(summary_list_at(&document->summary, 0));
	struct index receivers = {};
	const struct text *name;
	struct grid grid = {};
	size_t i;

	printf("\n%s%s, %s:\n", point_prefix(point).text,
	       round_trips ? "Median round trip" : "Received",
	       layout->at_once.value ? "all at once" : "in turn");
	for_each_item(name, &layout->receivers)
		index_add(&receivers, text_of(*name));
	grid_name(&grid, "from \\ to");
	for (i = 0; i < receivers.count; i++)
		grid_number(&grid, receivers.keys[i]);
	grid_end_heading(&grid);
	for_each_item(name, &layout->senders)
		add_sender(&grid, text_of(*name), &receivers, &document->summary,
			   &document->failures, point);
	if (has_any_at(&layout->totals, point))
		add_sender(&grid, "all", &receivers, &layout->totals, &document->failures, point);
	grid_print(&grid);
	index_free(&receivers);
}

/* A dead host fails many cells, and is reported once. */
void print_failures(const struct failure_list *failures)
{
	struct {
		const struct heading *first;
		size_t more;
	} *alike = allocate(failures->count * sizeof(*alike));
	const struct failure *failure;
	struct index causes = {};
	size_t i;

	for_each_item(failure, failures) {
		i = index_add(&causes, text_of(failure->error));
		alike[i].more += !!alike[i].first;
		alike[i].first = alike[i].first ?: &failure->heading;
	}
	if (causes.count)
		puts("\nFailed:");
	for (i = 0; i < causes.count; i++) {
		const struct heading *first = alike[i].first;

		printf("  %s%s%s", point_name(&first->sweep).text,
		       first->sweep.present && first->from.chars ? " " : "",
		       first->from.chars ? route_between(first->from, first->to).text : "");
		if (alike[i].more)
			printf(" and %zu more", alike[i].more);
		printf(": %s\n", human_name(causes.keys[i]).text);
	}
	index_free(&causes);
	free(alike);
}
