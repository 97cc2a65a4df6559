// SPDX-License-Identifier: GPL-2.0
#include "lib/index.h"
#include "lib/os.h"
#include "summary.h"

/* The cause that most of the repeats name; NULL if none names any */
static const char *usual_bottleneck(const struct series *series)
{
	size_t *votes = allocate(series->count * sizeof(*votes)), most = 0, place;
	const struct repeat *repeat;
	struct index causes = {};
	const char *usual = NULL;

	for_each_item(repeat, series) {
		const char *cause = text_of(repeat->direction->bottleneck.cause);

		place = index_add(&causes, cause);
		if (*cause && ++votes[place] > most) {
			most = votes[place];
			usual = cause;
		}
	}
	index_free(&causes);
	free(votes);
	return usual;
}

struct summary summary_of(const struct series *series)
{
	struct summary summary = { .present = series->count };
	const struct measure *measure;

	if (!summary.present)
		return summary;
	summary.heading = heading_of(series->items);
	summary.runs = count_of(series->count);
	for (measure = measures; measure < measures + MEASURES; measure++)
		*(struct spread *)((void *)&summary + measure->spread) = series_spread(series,
										       measure);
	/* What limits a trial is the rate that the search chose. */
	if (!series->items->run->trial.present)
		summary.bottleneck = text_new(usual_bottleneck(series));
	return summary;
}

struct summary_list summarise(const struct run_list *runs)
{
	struct summary_list summaries = { .present = true };
	struct series_list all = series_of(runs);
	size_t i;

	for (i = 0; i < all.count; i++)
		*summary_list_append(&summaries) = summary_of(&all.items[i]);
	series_list_free(&all);
	return summaries;
}

/* The run, from "all", that adds up what @run's receiver took in that round and at that point */
static struct run *total_for(struct run_list *totals, struct index *keys, const struct run *run)
{
	struct run total = { .round = run->round, .sweep = text_map_copy(&run->sweep) };
	struct direction *direction = direction_list_append(&total.directions);
	size_t place;

	direction->from = text_new("all");
	direction->to = text_copy(&first_direction(run)->to);
	place = index_take(keys, value_key(run_value(&total)));
	if (place == totals->count)
		*run_list_append(totals) = total;
	else
		run_free(&total);
	return &totals->items[place];
}

struct summary_list total_by_receiver(const struct run_list *runs)
{
	struct summary_list summaries;
	struct run_list totals = {};
	struct index keys = {};
	const struct run *run;

	for_each_item(run, runs) {
		const struct flow_result *part = &first_direction(run)->receiver;
		struct run *total = total_for(&totals, &keys, run);
		struct flow_result *sum = &total->directions.items->receiver;

		if (!run_counts(run))
			total->complete = boolean_of(false);
		sum->present = true;
		sum->bytes = count_of((u64)sum->bytes.value + part->bytes.value);
		flow_result_set_length(sum, max(sum->elapsed_ns.value, part->elapsed_ns.value));
	}
	summaries = summarise(&totals);
	run_list_free(&totals);
	index_free(&keys);
	return summaries;
}

struct real throughput_judged(const struct summary *summary)
{
	if (!summary->added_p50_ns.present)
		return summary->bits_per_second.median;
	return real_of(fmin(measured(summary->load_bits_per_second.median),
			    measured(summary->reverse_load_bits_per_second.median)));
}

/* What was not measured meets no threshold. */
static void check(struct threshold_list *checks, const struct summary *summary,
		  enum threshold_id id, struct real value, double limit)
{
	bool is_floor = id == THRESHOLD_MIN_RATE || id == THRESHOLD_MIN_CONNECTIONS;
	bool met = is_floor ? measured(value) >= limit : measured(value) <= limit;
	struct threshold *threshold;

	if (isnan(limit))
		return;
	threshold = threshold_list_append(checks);
	*threshold = (struct threshold){
		.present = true,
		.name = { id, true },
		.heading = heading_copy(&summary->heading),
		.limit = real_of(limit),
		.value = value,
		.met = boolean_of(met),
	};
	threshold->heading.reverse = (struct boolean){};
}

/* A sweep may have reliable protocols beside the others. */
static bool can_lose(const struct summary *summary)
{
	const char *swept = text_at(&summary->heading.sweep, "protocol");
	unsigned int id;

	for (id = 0; id < SGEN_PROTOCOLS; id++)
		if (sgen_protocol_table[id].reliable && !strcmp(swept, sgen_protocol_name(id)))
			return summary->connections_per_second.present;
	return true;
}

struct threshold_list check_thresholds(const struct summary_list *summaries,
				       const struct thresholds *thresholds)
{
	struct threshold_list checks = { .present = true };
	const struct summary *summary;

	for_each_item(summary, summaries) {
		check(&checks, summary, THRESHOLD_MIN_RATE, throughput_judged(summary),
		      thresholds->min_rate);
		if (can_lose(summary))
			check(&checks, summary, THRESHOLD_MAX_LOSS, summary->loss_percent.median,
			      thresholds->max_loss_percent);
		check(&checks, summary, THRESHOLD_MAX_P99, summary->p99_ns.median,
		      thresholds->max_p99_ns);
		check(&checks, summary, THRESHOLD_MAX_ADDED_DELAY, summary->added_p50_ns.median,
		      thresholds->max_added_delay_ns);
		check(&checks, summary, THRESHOLD_MIN_CONNECTIONS,
		      summary->connections_per_second.median, thresholds->min_connections);
		/* A stall is a fault even if it is rare. */
		check(&checks, summary, THRESHOLD_MAX_STALL, summary->longest_stall_ns.max,
		      thresholds->max_stall_ns);
	}
	return checks;
}
