// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis.h"
#include "output/json.h"
#include "tool.h"

/* Rates this close have the same limit, which is not the CPU. */
#define SAME_RATE 0.97

static const char *const engines[] = { "kernel", "user", "plain" };

static const json_t *direction_of(const json_t *run, size_t index)
{
	return json_array_get(json_object_get(run, "directions"), index);
}

static double number_in(const json_t *direction, const char *part, const char *key)
{
	const json_t *object = part ? json_object_get(direction, part) : direction;

	return has(object, key) ? figure(object, key) : NAN;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* NULL if there are no values */
static json_t *spread_of(double *values, size_t count)
{
	if (!count)
		return NULL;
	qsort(values, count, sizeof(*values), by_value);
	return json_pack("{s:f, s:f, s:f}", "median",
			 (values[(count - 1) / 2] + values[count / 2]) / 2, "min", values[0], "max",
			 values[count - 1]);
}

/* The spread of one figure over @runs, leaving out those that lack it */
static json_t *spread_over(const json_t *runs, size_t index, const char *part, const char *key)
{
	double *values = allocate(json_array_size(runs) * sizeof(*values));
	size_t count = 0, i;
	json_t *spread;

	for (i = 0; i < json_array_size(runs); i++) {
		const json_t *direction = direction_of(json_array_get(runs, i), index);

		values[count] = number_in(direction, part, key);
		/* A receiver that got nothing has no clock, but a rate all the same. */
		if (!number_in(direction, part, "bytes") && !strcmp(key, "bits_per_second"))
			values[count] = 0;
		count += isfinite(values[count]);
	}
	spread = spread_of(values, count);
	free(values);
	return spread;
}

json_t *summarise(const json_t *runs)
{
	static const char *const figures[][2] = {
		{ "receiver", "bits_per_second" },
		{ NULL, "loss_percent" },
		{ "latency", "transactions_per_second" },
		{ "latency", "p50_ns" },
		{ "latency", "p99_ns" },
	};
	const json_t *first = json_array_get(runs, 0);
	json_t *summary = json_array();
	size_t index, i;

	for (index = 0; direction_of(first, index); index++) {
		json_t *entry = json_pack("{s:s, s:s, s:I}", "from",
					  word(direction_of(first, index), "from"), "to",
					  word(direction_of(first, index), "to"), "runs",
					  (json_int_t)json_array_size(runs));

		for (i = 0; i < ARRAY_SIZE(figures); i++)
			json_object_set_new(entry, figures[i][1],
					    spread_over(runs, index, figures[i][0], figures[i][1]));
		json_array_append_new(summary, entry);
	}
	return summary;
}

/* What was not measured meets no threshold. */
static void check(json_t *checks, const json_t *entry, const char *name, const char *key,
		  double limit, bool least)
{
	double value = number_in(entry, key, "median");

	if (isnan(limit))
		return;
	json_array_append_new(checks,
			      json_pack("{s:s, s:s, s:s, s:f, s:o?, s:b}", "name", name, "from",
					word(entry, "from"), "to", word(entry, "to"), "limit",
					limit, "value", json_real(value), "met",
					least ? value >= limit : value <= limit));
}

json_t *check_thresholds(const json_t *summary, const struct thresholds *thresholds)
{
	json_t *checks = json_array(), *entry;
	size_t i;

	json_array_foreach(summary, i, entry) {
		check(checks, entry, "min-rate", "bits_per_second", thresholds->min_rate, true);
		check(checks, entry, "max-loss", "loss_percent", thresholds->max_loss_percent,
		      false);
		check(checks, entry, "max-p99", "p99_ns", thresholds->max_p99_ns, false);
	}
	return checks;
}

/* Whole-machine CPU seconds for a gigabyte, or for a million round trips */
static double cost_at(const json_t *direction, const char *side)
{
	double work = number_in(direction, "receiver", "bytes") / 1e9;

	if (has(direction, "latency"))
		work = number_in(direction, "latency", "transactions") / 1e6;
	return number_in(direction, side, "host_cpu_ns") / 1e9 / work;
}

static double cost_of(const json_t *run, bool one_machine)
{
	const json_t *direction = direction_of(run, 0);
	double both = cost_at(direction, "sender") + cost_at(direction, "receiver");

	return one_machine ? both / 2 : both;
}

/* Student's t for a two-sided 95% interval */
static double t_95(size_t freedom)
{
	static const double table[] = { 12.706, 4.303, 3.182, 2.776, 2.571,
					2.447,	2.365, 2.306, 2.262 };

	return freedom <= ARRAY_SIZE(table) ? table[freedom - 1] :
					      1.96 + 2.372 / freedom + 3.1 / (freedom * freedom);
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
		margin = t_95(count - 1) *
			 sqrt(fmax(squares - sum * mean, 0) / (count - 1) / count);
		json_object_set_new(share, "low", json_real(1 - exp(mean + margin)));
		json_object_set_new(share, "high", json_real(1 - exp(mean - margin)));
	}
	return share;
}

static json_t *cost_spread(const json_t *runs, const char *side)
{
	double *values = allocate(json_array_size(runs) * sizeof(*values));
	size_t count = 0, i;
	json_t *spread;

	for (i = 0; i < json_array_size(runs); i++) {
		values[count] = cost_at(direction_of(json_array_get(runs, i), 0), side);
		count += isfinite(values[count]);
	}
	spread = spread_of(values, count);
	free(values);
	return spread;
}

static json_t *runs_of(const json_t *runs, const char *engine)
{
	json_t *chosen = json_array(), *run;
	size_t i;

	json_array_foreach(runs, i, run)
		if (!strcmp(word(json_object_get(run, "labels"), "engine"), engine))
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
		json_object_set_new(row, "sender_cost", cost_spread(own, "sender"));
		json_object_set_new(row, "receiver_cost", cost_spread(own, "receiver"));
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
