// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "lib/os.h"
#include "model/json.h"
#include "series.h"
#include "statistics.h"
#include "summary.h"

/* Rates this close have the same limit, which is not the CPU. */
#define SAME_RATE 0.97

static const char *const engines[] = { "kernel", "user", "plain" };

static const json_t *direction_of(const json_t *run, size_t index)
{
	return json_array_get(json_object_get(run, "directions"), index);
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

json_t *spread_of(double *values, size_t count)
{
	if (!count)
		return NULL;
	qsort(values, count, sizeof(*values), by_value);
	return json_pack("{s:f, s:f, s:f}", "median",
			 (values[(count - 1) / 2] + values[count / 2]) / 2, "min", values[0], "max",
			 values[count - 1]);
}

static json_t *spread_over(const json_t *series, const struct measure *measure)
{
	struct sample sample = series_sample(series, measure);
	json_t *spread = spread_of(sample.values, sample.count);

	free(sample.values);
	return spread;
}

/* The cause that most of its runs name; NULL if none does */
static json_t *usual_limit(const json_t *series)
{
	json_t *votes = json_object(), *direction;
	const char *usual = NULL;
	size_t i;

	json_array_foreach(json_object_get(series, "directions"), i, direction) {
		const char *cause = word(json_object_get(direction, "limit"), "cause");

		json_object_set_new(votes, cause, json_integer(exact(votes, cause) + 1));
		if (*cause && (!usual || exact(votes, cause) > exact(votes, usual)))
			usual = cause;
	}
	json_decref(votes);
	return json_string(usual);
}

json_t *summarise(const json_t *runs)
{
	json_t *all = series_of(runs), *summary = json_array(), *series;
	const struct measure *measure;
	size_t i;

	json_array_foreach(all, i, series) {
		json_t *entry = series_heading(series);

		json_object_set_new(entry, "runs",
				    json_integer(json_array_size(json_object_get(series, "runs"))));
		for (measure = measures; measure < measures + MEASURES; measure++)
			json_object_set_new(entry, measure->key, spread_over(series, measure));
		/* What limits a trial is the rate that the search chose. */
		if (!has(series_first_run(series), "trial"))
			json_object_set_new(entry, "limit", usual_limit(series));
		json_array_append_new(summary, entry);
	}
	json_decref(all);
	return summary;
}

json_t *total_by_receiver(const json_t *runs)
{
	json_t *totals = json_object(), *list = json_array(), *run, *summary;
	size_t i;

	json_array_foreach(runs, i, run) {
		const json_t *direction = direction_of(run, 0);
		const json_t *cell = json_object_get(direction, "receiver");
		json_t *total = json_pack("{s:O*, s:O*, s:[{s:s, s:s}]}", "round",
					  json_object_get(run, "round"), "sweep",
					  json_object_get(run, "sweep"), "directions", "from",
					  "all", "to", word(direction, "to"));
		char *key = json_dumps(total, JSON_COMPACT);
		double bytes, ns;
		json_t *sum;

		if (!has(totals, key)) {
			json_object_set(totals, key, total);
			json_array_append(list, total);
		}
		json_decref(total);
		total = json_object_get(totals, key);
		free(key);
		if (!run_counts(run))
			json_object_set_new(total, "complete", json_false());
		sum = member((json_t *)direction_of(total, 0), "receiver", json_object);
		bytes = figure(sum, "bytes") + figure(cell, "bytes");
		ns = fmax(figure(sum, "elapsed_ns"), figure(cell, "elapsed_ns"));
		json_object_set_new(sum, "bytes", json_real(bytes));
		json_object_set_new(sum, "elapsed_ns", json_real(ns));
		json_object_set_new(sum, "bits_per_second", json_real(8e9 * bytes / ns));
	}
	summary = summarise(list);
	json_decref(list);
	json_decref(totals);
	return summary;
}

/* What was not measured meets no threshold. */
static void check(json_t *checks, const json_t *entry, const char *name, double value, double limit,
		  bool least)
{
	if (isnan(limit))
		return;
	json_array_append_new(checks,
			      json_pack("{s:s, s:s, s:s, s:O*, s:f, s:o?, s:b}", "name", name,
					"from", word(entry, "from"), "to", word(entry, "to"),
					"sweep", json_object_get(entry, "sweep"), "limit", limit,
					"value", json_real(value), "met",
					least ? value >= limit : value <= limit));
}

json_t *check_thresholds(const json_t *summary, const struct thresholds *thresholds)
{
	json_t *checks = json_array(), *entry;
	size_t i;

	json_array_foreach(summary, i, entry) {
		check(checks, entry, "min-rate", number_in(entry, "bits_per_second", "median"),
		      thresholds->min_rate, true);
		if (strcmp(word(json_object_get(entry, "sweep"), "protocol"), "tcp"))
			check(checks, entry, "max-loss", number_in(entry, "loss_percent", "median"),
			      thresholds->max_loss_percent, false);
		check(checks, entry, "max-p99", number_in(entry, "p99_ns", "median"),
		      thresholds->max_p99_ns, false);
		/* A stall is a fault even if it is rare. */
		check(checks, entry, "max-stall", number_in(entry, "longest_stall_ns", "max"),
		      thresholds->max_stall_ns, false);
	}
	return checks;
}

static double cost_of(const json_t *run, bool one_machine)
{
	const json_t *direction = direction_of(run, 0);
	double both = measures[MEASURE_SENDER_COST].of(direction) +
		      measures[MEASURE_RECEIVER_COST].of(direction);

	return one_machine ? both / 2 : both;
}

/* One less the geometric mean of each round's cost ratio, so that drift cancels */
static json_t *share_of(const json_t *kernel, const json_t *other, bool one_machine)
{
	double sum = 0, squares = 0, mean, margin;
	size_t count = 0, i;
	json_t *share;

	for (i = 0; i < min(json_array_size(kernel), json_array_size(other)); i++) {
		double ratio = log(cost_of(json_array_get(kernel, i), one_machine) /
				   cost_of(json_array_get(other, i), one_machine));

		if (!isfinite(ratio))
			continue;
		sum += ratio;
		squares += ratio * ratio;
		count++;
	}
	if (!count)
		return NULL;
	mean = sum / count;
	share = json_pack("{s:f}", "estimate", 1 - exp(mean));
	if (count > 1) {
		margin = student_t(0.95, count - 1) *
			 sqrt(fmax(squares - sum * mean, 0) / (count - 1) / count);
		json_object_set_new(share, "low", json_real(1 - exp(mean + margin)));
		json_object_set_new(share, "high", json_real(1 - exp(mean - margin)));
	}
	return share;
}

json_t *runs_of(const json_t *runs, const char *engine)
{
	json_t *chosen = json_array(), *run;
	size_t i;

	json_array_foreach(runs, i, run)
		if (run_counts(run) &&
		    !strcmp(word(json_object_get(run, "labels"), "engine"), engine))
			json_array_append(chosen, run);
	return chosen;
}

json_t *compare_engines(const json_t *runs, bool one_machine)
{
	json_t *kernel = runs_of(runs, engines[0]), *rows = json_array();
	double slowest = INFINITY, fastest = 0;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(engines); i++) {
		json_t *own = runs_of(runs, engines[i]), *summary = summarise(own);
		json_t *row = json_pack("{s:s}", "engine", engines[i]);
		double rate;

		json_object_update(row, json_array_get(summary, 0));
		json_object_set_new(row, "userspace_share",
				    i ? share_of(kernel, own, one_machine) : NULL);
		rate = figure(json_object_get(row, "bits_per_second"), "median");
		slowest = fmin(slowest, rate);
		fastest = fmax(fastest, rate);
		json_array_append_new(rows, row);
		json_decref(summary);
		json_decref(own);
	}
	json_decref(kernel);
	return json_pack("{s:o, s:b, s:b}", "engines", rows, "same_rate",
			 fastest && slowest >= SAME_RATE * fastest, "one_machine", one_machine);
}
