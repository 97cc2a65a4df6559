// SPDX-License-Identifier: GPL-2.0
#include "lib/os.h"
#include "reasons.h"
#include "report.h"

/* Beside the median run */
#define REPEATS_DRAWN 9
#define DROP_REASONS_LISTED 64

static char *facets_key(const struct repeat *repeat)
{
	struct text_map facets = facets_of(repeat);
	char *key = value_key(text_map_value(&facets));

	text_map_free(&facets);
	return key;
}

static void add_up(struct integer *sum, s64 more)
{
	*sum = count_of((u64)sum->value + more);
}

static int by_span(const void *a, const void *b)
{
	const struct latency_bucket *first = a, *second = b;

	return integer_compare(first->from_ns, second->from_ns) ?:
		       integer_compare(first->to_ns, second->to_ns);
}

static const struct latency *latency_at(const struct repeat *repeat, size_t offset)
{
	return (const void *)repeat->direction + offset;
}

static struct histogram merged_histogram(const struct series *series, size_t offset)
{
	struct histogram all = {}, merged = {};
	const struct latency_bucket *bucket;
	struct latency_bucket *last = NULL;
	const struct repeat *repeat;

	for_each_item(repeat, series)
		for_each_item(bucket, &latency_at(repeat, offset)->histogram)
			if (bucket->count.value && bucket->from_ns.value <= bucket->to_ns.value)
				*histogram_append(&all) = *bucket;
	if (all.count)
		qsort(all.items, all.count, sizeof(*all.items), by_span);
	for_each_item(bucket, &all) {
		if (last && !by_span(last, bucket)) {
			add_up(&last->count, bucket->count.value);
		} else {
			last = histogram_append(&merged);
			*last = *bucket;
		}
	}
	histogram_free(&all);
	return merged;
}

/* Each has a median of its own: the run with the median p50 has some other p99. */
static struct latency median_latency(const struct series *series, size_t offset)
{
	struct latency latency = { .histogram = merged_histogram(series, offset) };
	const struct field *field;

	for_each_field(field, &latency_schema) {
		struct measure measure = { .source = offset + field->offset };
		struct real median = series_spread(series, &measure).median;

		if (field->schema == &integer_schema && median.present)
			*(struct integer *)((void *)&latency +
					    field->offset) = count_of(rint(median.value));
	}
	return latency;
}

static void add_up_drops(struct finished_series *finished, const struct series *series)
{
	const struct repeat *repeat;
	const struct field *place;

	for_each_item(repeat, series) {
		struct value drops = drops_value(&repeat->direction->drops);

		add_up(&finished->sent, repeat->direction->sender.datagrams.value);
		for_each_field(place, &drops_schema)
			add_up((void *)&finished->drops + place->offset,
			       value_integer(value_field(drops, place)));
	}
}

static void add_drop_reason(const struct named_drop *drop, void *context)
{
	bool sampled = drop->snapshot->drop_reasons_span_ns.present;
	struct text title = text_mended(human_format("%.100s%s", drop_title(drop).text,
						     sampled ? ", in part of the run" : "")
						.text);
	struct count_map *sums = context;

	if (sums->count < DROP_REASONS_LISTED || count_map_get(sums, title.chars)->present)
		add_up(count_map_put(sums, title.chars), drop->packets);
	text_free(&title);
}

struct rank {
	double value;
	size_t place;
};

static int by_rank(const void *a, const void *b)
{
	const struct rank *first = a, *second = b;

	if (first->value != second->value)
		return first->value < second->value ? -1 : 1;
	return (first->place > second->place) - (first->place < second->place);
}

/* The place of the repeat in the middle, by the headline measure */
static size_t typical_of(const struct series *series)
{
	struct rank *ranks = allocate(series->count * sizeof(*ranks));
	size_t i;

	for (i = 0; i < series->count; i++)
		ranks[i] = (struct rank){
			fmax(measure_in(headline_of(series), series->items[i].direction), 0), i
		};
	qsort(ranks, series->count, sizeof(*ranks), by_rank);
	i = ranks[(series->count - 1) / 2].place;
	free(ranks);
	return i;
}

static void add_repeats(struct finished_series *finished, const struct series *series)
{
	size_t typical = typical_of(series), others = 0, i;

	for (i = 0; i < series->count; i++) {
		struct direction drawn = *series->items[i].direction;

		if (i == typical)
			finished->typical = count_of(finished->repeats.count);
		else if (others++ >= REPEATS_DRAWN)
			continue;
		drawn.streams = (struct stream_list){};
		drawn.latency = (struct latency){};
		drawn.under_load = (struct under_load){};
		*direction_list_append(&finished->repeats) = direction_copy(&drawn);
	}
}

static struct direction most_stalled(const struct series *series)
{
	const struct direction *worst = series->items->direction;
	const struct repeat *repeat;
	struct direction shown;

	for_each_item(repeat, series)
		if (repeat->direction->longest_stall_ns.value > worst->longest_stall_ns.value)
			worst = repeat->direction;
	if (worst->longest_stall_ns.value < STALL_SHOWN_NS)
		return (struct direction){};
	shown = (struct direction){
		.sender.host.stall = worst->sender.host.stall,
		.receiver.host.stall = worst->receiver.host.stall,
		.longest_stall_ns = worst->longest_stall_ns,
		.stall_start_ns = worst->stall_start_ns,
	};
	return direction_copy(&shown);
}

static void finish(struct finished_series *finished, const struct series *series)
{
	const struct repeat *first = series->items, *repeat;

	*finished = (struct finished_series){
		.present = true,
		.file = text_copy(&first->run->file),
		.facets = facets_of(first),
		.searched = boolean_of(first->run->trial.present),
		.headline = text_new(measure_key(headline_of(series))),
		.summary = summary_of(series),
		.latency = median_latency(series, IN_DIRECTION(latency)),
		.idle_latency = median_latency(series, IN_DIRECTION(under_load.idle)),
		.stalled = most_stalled(series),
	};
	if (first->direction->drops.present)
		add_up_drops(finished, series);
	for_each_item(repeat, series)
		if (repeat->direction->drop_reason.present)
			visit_drops(repeat->direction, add_drop_reason, &finished->drop_reasons);
	add_repeats(finished, series);
}

static void trim(struct text_map *names)
{
	while (names->count > REPORT_NAMES_MAX)
		text_map_remove(names, names->count - 1);
}

static void survey_runs(struct report *report, struct run_list *runs)
{
	const char *first = NULL, *last = NULL;
	struct run *run;

	report->runs = count_of(runs->count);
	for_each_item(run, runs) {
		const char *started = text_of(run->started);

		trim(&run->labels);
		trim(&run->sweep);
		add_up(&report->cut_short, run_was_cut_short(run));
		if (*started && (!first || strcmp(started, first) < 0))
			first = started;
		if (*started && (!last || strcmp(started, last) > 0))
			last = started;
	}
	if (!first)
		return;
	text_set(text_list_append(&report->started), first);
	text_set(text_list_append(&report->started), last);
}

int report_finish(struct report *report, struct run_list *runs, const char *by,
		  struct sgen_error *error)
{
	const struct series *series;
	struct series_list all;
	int err;

	survey_runs(report, runs);
	all = series_by(runs, facets_key);
	for_each_item(series, &all)
		finish(finished_series_list_append(&report->series), series);
	err = all.count ? add_pivots(report, &all, by, error) : 0;
	series_list_free(&all);
	return err;
}
