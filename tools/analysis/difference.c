// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "difference.h"
#include "lib/os.h"

enum weight {
	LEFT_OUT,
	SHOWN,
	JUDGED,
};

struct pairing {
	json_t *difference;
	json_t *pairs; /* each is [A's series, B's] */
	double confidence; /* of each interval */
	double tolerance;
};

static bool is_unpaced(const json_t *series)
{
	return !strcmp(word(json_object_get(series_first_run(series), "settings"), "rate"), "0");
}

static enum weight weight_of(enum measure_id id, const json_t *a, const json_t *b)
{
	bool round_trips = has(json_array_get(json_object_get(a, "directions"), 0), "latency");
	bool searched = has(series_first_run(a), "trial");

	switch (id) {
	case MEASURE_RATE:
		return round_trips ? LEFT_OUT : JUDGED;
	case MEASURE_OFFERED:
	case MEASURE_ROUND_TRIPS:
	case MEASURE_P99:
		return JUDGED;
	case MEASURE_LOSS:
		if (searched)
			return LEFT_OUT;
		/* Unpaced, a sender that became faster loses more, and that is no fault. */
		return !round_trips && (is_unpaced(a) || is_unpaced(b)) ? SHOWN : JUDGED;
	case MEASURE_P50:
	case MEASURE_SENDER_COST:
	case MEASURE_RECEIVER_COST:
		return SHOWN;
	default:
		return LEFT_OUT;
	}
}

static const char *verdict_on(double change, double margin, double base, double tolerance,
			      const struct measure *measure)
{
	if (isnan(margin))
		return "too few runs";
	if (fabs(change) <= margin)
		return "no clear change";
	if (fabs(change) < tolerance * base)
		return "within tolerance";
	return (change < 0) == measure->less_is_better ? "better" : "worse";
}

static bool has_few_round_trips(const json_t *series)
{
	json_t *direction;
	size_t i;

	json_array_foreach(json_object_get(series, "directions"), i, direction)
		if (number_in(direction, "latency", "transactions") < DIFFERENCE_ROUND_TRIPS_LEAST)
			return true;
	return false;
}

static json_t *describe(const struct pairing *pairing, const struct measure *measure,
			const struct sample *a, const struct sample *b, bool few_round_trips)
{
	double base = sample_mean(a), change = sample_mean(b) - base, margin = NAN;

	if (!few_round_trips && min(a->count, b->count) >= DIFFERENCE_RUNS_LEAST)
		margin = difference_margin(a, b, pairing->confidence);
	return json_pack("{s:s, s:{s:I, s:f}, s:{s:I, s:f}, s:f, s:o*, s:o*, s:s}", "measure",
			 measure->key, "a", "runs", (json_int_t)a->count, "mean", base, "b", "runs",
			 (json_int_t)b->count, "mean", sample_mean(b), "change", change, "low",
			 json_real(change - margin), "high", json_real(change + margin), "verdict",
			 few_round_trips ?
				 "too few round trips" :
				 verdict_on(change, margin, base, pairing->tolerance, measure));
}

/* NULL unless both series have the measure */
static json_t *compare(const struct pairing *pairing, const json_t *pair, enum measure_id id)
{
	const json_t *first = json_array_get(pair, 0), *second = json_array_get(pair, 1);
	enum weight weight = weight_of(id, first, second);
	struct sample a = series_sample(first, &measures[id]);
	struct sample b = series_sample(second, &measures[id]);
	bool few = id == MEASURE_P99 && (has_few_round_trips(first) || has_few_round_trips(second));
	json_t *comparison = NULL;

	if (weight != LEFT_OUT && a.count && b.count) {
		comparison = series_heading(first);
		json_object_update_new(comparison, describe(pairing, &measures[id], &a, &b, few));
		json_object_set_new(comparison, "judged", json_boolean(weight == JUDGED));
	}
	free(a.values);
	free(b.values);
	return comparison;
}

static json_t *compare_all(const struct pairing *pairing)
{
	json_t *comparisons = json_array(), *pair;
	unsigned int id;
	size_t i;

	json_array_foreach(pairing->pairs, i, pair)
		for (id = 0; id < MEASURES; id++)
			json_array_append_new(comparisons, compare(pairing, pair, id));
	return comparisons;
}

/* Of those that are judged; a NULL @verdict counts them all. */
static size_t count_judged(const json_t *comparisons, const char *verdict)
{
	json_t *comparison;
	size_t count = 0, i;

	json_array_foreach(comparisons, i, comparison)
		count += json_is_true(json_object_get(comparison, "judged")) &&
			 (!verdict || !strcmp(word(comparison, "verdict"), verdict));
	return count;
}

static const char *overall_verdict(const json_t *comparisons)
{
	if (!count_judged(comparisons, NULL))
		return NULL;
	if (count_judged(comparisons, "worse"))
		return "regression";
	if (count_judged(comparisons, "too few runs"))
		return "too few runs";
	if (count_judged(comparisons, "too few round trips"))
		return "too few round trips";
	return count_judged(comparisons, "better") ? "improvement" : "no clear change";
}

/* The series by what they measure; NULL if two are then alike. */
static json_t *index_series(const json_t *list, bool by_hosts, bool by_direction)
{
	json_t *index = json_object(), *series;
	size_t i;

	json_array_foreach(list, i, series) {
		json_t *heading = series_heading(series);
		char *key;

		if (!by_hosts) {
			json_object_del(heading, "from");
			json_object_del(heading, "to");
		}
		if (!by_direction)
			json_object_del(heading, "reverse");
		key = json_dumps(heading, JSON_COMPACT | JSON_SORT_KEYS);
		json_object_set(index, key, series);
		json_decref(heading);
		free(key);
	}
	if (json_object_size(index) == json_array_size(list))
		return index;
	json_decref(index);
	return NULL;
}

/*
 * Direction and hosts count only where they are needed to tell series apart, so
 * that one path can be set against another.
 */
static void pair_up(struct pairing *pairing, const json_t *a, const json_t *b)
{
	json_t *ours = NULL, *theirs = NULL, *only_a = json_array(), *only_b = json_array(),
	       *series;
	const char *key;
	int detail;

	for (detail = 0; !ours || !theirs; detail++) {
		json_decref(ours);
		json_decref(theirs);
		ours = index_series(a, detail > 1, detail > 0);
		theirs = index_series(b, detail > 1, detail > 0);
	}
	json_object_foreach(ours, key, series) {
		if (has(theirs, key))
			json_array_append_new(pairing->pairs,
					      json_pack("[O, O]", series,
							json_object_get(theirs, key)));
		else
			json_array_append_new(only_a, series_heading(series));
	}
	json_object_foreach(theirs, key, series)
		if (!has(ours, key))
			json_array_append_new(only_b, series_heading(series));
	json_object_set_new(pairing->difference, "only_in_a", only_a);
	json_object_set_new(pairing->difference, "only_in_b", only_b);
	json_decref(ours);
	json_decref(theirs);
}

static json_t *list_changes(const json_t *pairs)
{
	json_t *set = json_object(), *list = json_array(), *item;
	const char *key;
	size_t i;

	json_array_foreach(pairs, i, item)
		find_changes(set, json_array_get(item, 0), json_array_get(item, 1));
	json_object_foreach(set, key, item)
		json_array_append(list, item);
	json_decref(set);
	return list;
}

void find_difference(json_t *difference, const json_t *a, const json_t *b,
		     double confidence_percent, double tolerance_percent)
{
	struct pairing pairing = { difference, json_array(), confidence_percent / 100,
				   tolerance_percent / 100 };
	json_t *ours = series_of(a), *theirs = series_of(b), *comparisons;
	size_t intervals;

	pair_up(&pairing, ours, theirs);
	comparisons = compare_all(&pairing);
	/* Each interval is a chance of a false alarm, so they share the risk (Bonferroni). */
	intervals = count_judged(comparisons, NULL) - count_judged(comparisons, "too few runs") -
		    count_judged(comparisons, "too few round trips");
	if (intervals > 1) {
		pairing.confidence = 1 - (1 - pairing.confidence) / intervals;
		json_decref(comparisons);
		comparisons = compare_all(&pairing);
	}
	json_object_set_new(difference, "comparisons", comparisons);
	json_object_set_new(difference, "changes", list_changes(pairing.pairs));
	json_object_set_new(difference, "confidence_percent", json_real(confidence_percent));
	json_object_set_new(difference, "tolerance_percent", json_real(tolerance_percent));
	json_object_set_new(difference, "verdict", json_string(overall_verdict(comparisons)));
	json_decref(pairing.pairs);
	json_decref(ours);
	json_decref(theirs);
}
