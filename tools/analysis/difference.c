// SPDX-License-Identifier: GPL-2.0
#include "difference.h"
#include "lib/os.h"

enum weight {
	LEFT_OUT,
	SHOWN,
	JUDGED,
};

/* The series of one file, with their keys in the same order */
struct file_series {
	struct series_list all;
	struct index keys;
};

struct contest {
	struct file_series a;
	struct file_series b;
	double confidence; /* of each interval */
	double tolerance;
};

static bool is_unpaced(const struct series *series)
{
	return !strcmp(text_at(&series->items->run->settings, "rate"), "0");
}

static enum weight weight_of(enum measure_id id, const struct series *a, const struct series *b)
{
	bool round_trips = a->items->direction->latency.present;

	/* Under load, the rate of the round trips is no result. */
	if (a->items->direction->under_load.present && id == MEASURE_ROUND_TRIPS)
		return LEFT_OUT;
	switch (id) {
	case MEASURE_THROUGHPUT:
		return round_trips ? LEFT_OUT : JUDGED;
	case MEASURE_ADDED_DELAY:
	case MEASURE_LOAD:
	case MEASURE_REVERSE_LOAD:
	case MEASURE_OFFERED:
	case MEASURE_ROUND_TRIPS:
	case MEASURE_P99:
		return JUDGED;
	case MEASURE_LOSS:
		if (a->items->run->trial.present)
			return LEFT_OUT;
		/* Unpaced, a sender that became faster loses more, and that is no fault. */
		return !round_trips && (is_unpaced(a) || is_unpaced(b)) ? SHOWN : JUDGED;
	case MEASURE_IDLE_P50:
	case MEASURE_P50:
	/* The round trips include these, and are judged. */
	case MEASURE_CONNECTIONS:
	case MEASURE_CONNECT_P50:
	case MEASURE_CONNECT_P99:
	case MEASURE_SENDER_COST:
	case MEASURE_RECEIVER_COST:
		return SHOWN;
	default:
		return id >= MEASURES_OF_PACKETS ? SHOWN : LEFT_OUT;
	}
}

static enum verdict_id verdict_on(double change, double margin, double tolerated,
				  const struct measure *measure)
{
	if (isnan(margin))
		return VERDICT_TOO_FEW_RUNS;
	if (fabs(change) <= margin)
		return VERDICT_NO_CLEAR_CHANGE;
	if (fabs(change) < tolerated)
		return VERDICT_WITHIN_TOLERANCE;
	return (change < 0) == measure->less_is_better ? VERDICT_BETTER : VERDICT_WORSE;
}

static bool has_few_round_trips(const struct series *series)
{
	const struct repeat *repeat;

	for_each_item(repeat, series)
		if (measured(repeat->direction->latency.transactions) <
		    DIFFERENCE_ROUND_TRIPS_LEAST)
			return true;
	return false;
}

static struct mean mean_of(const struct sample *sample)
{
	return (struct mean){ true, count_of(sample->count), real_of(sample_mean(sample)) };
}

static struct shift shift_between(const struct contest *contest, const struct measure *measure,
				  const struct sample *a, const struct sample *b,
				  bool few_round_trips)
{
	double base = sample_mean(a), change = sample_mean(b) - base, margin = NAN;
	enum verdict_id verdict = VERDICT_TOO_FEW_ROUND_TRIPS;

	if (!few_round_trips) {
		if (min(a->count, b->count) >= DIFFERENCE_RUNS_LEAST)
			margin = difference_margin(a, b, contest->confidence);
		verdict = verdict_on(change, margin, contest->tolerance * fabs(base), measure);
	}
	return (struct shift){
		.present = true,
		.measure = text_new(measure_key(measure)),
		.a = mean_of(a),
		.b = mean_of(b),
		.change = real_of(change),
		.low = real_of(change - margin),
		.high = real_of(change + margin),
		.verdict = { verdict, true },
	};
}

/* It adds nothing unless both series have the measure. */
static void add_shift(struct shift_list *shifts, const struct contest *contest,
		      const struct series *first, const struct series *second, enum measure_id id)
{
	bool few = id == MEASURE_P99 && (has_few_round_trips(first) || has_few_round_trips(second));
	struct sample a = series_sample(first, &measures[id]);
	struct sample b = series_sample(second, &measures[id]);
	enum weight weight = weight_of(id, first, second);
	struct shift *shift;

	if (weight != LEFT_OUT && a.count && b.count) {
		shift = shift_list_append(shifts);
		*shift = shift_between(contest, &measures[id], &a, &b, few);
		shift->heading = heading_of(first->items);
		shift->judged = boolean_of(weight == JUDGED);
	}
	free(a.values);
	free(b.values);
}

/* The series of @other that measures the same as @series does in @own; or NULL */
static const struct series *match_of(const struct series *series, const struct file_series *own,
				     const struct file_series *other)
{
	ssize_t place = index_find(&other->keys, own->keys.keys[series - own->all.items]);

	return place < 0 ? NULL : &other->all.items[place];
}

static struct shift_list find_shifts(const struct contest *contest, enum measure_id first,
				     enum measure_id end)
{
	struct shift_list shifts = { .present = true };
	const struct series *series, *match;
	unsigned int id;

	for_each_item(series, &contest->a.all) {
		match = match_of(series, &contest->a, &contest->b);
		for (id = first; match && id < end; id++)
			add_shift(&shifts, contest, series, match, id);
	}
	return shifts;
}

/* With VERDICT_NONE, this counts all the shifts that are judged. */
static size_t count_judged(const struct shift_list *shifts, enum verdict_id verdict)
{
	const struct shift *shift;
	size_t count = 0;

	for_each_item(shift, shifts)
		count += shift->judged.value && (!verdict || shift->verdict.value == verdict);
	return count;
}

static enum verdict_id overall_verdict(const struct difference *difference)
{
	const struct shift_list *shifts = &difference->shifts;

	if (count_judged(shifts, VERDICT_WORSE))
		return VERDICT_REGRESSION;
	if (difference->failed_in_b.count)
		return VERDICT_FAILED_IN_B;
	if (count_judged(shifts, VERDICT_TOO_FEW_RUNS))
		return VERDICT_TOO_FEW_RUNS;
	if (count_judged(shifts, VERDICT_TOO_FEW_ROUND_TRIPS))
		return VERDICT_TOO_FEW_ROUND_TRIPS;
	if (count_judged(shifts, VERDICT_BETTER))
		return VERDICT_IMPROVEMENT;
	return count_judged(shifts, VERDICT_NONE) ? VERDICT_NO_CLEAR_CHANGE : VERDICT_NONE;
}

/* Returns false if two series then have the same key. */
static bool make_keys(struct file_series *file, bool by_direction, bool by_hosts)
{
	const struct series *series;

	index_free(&file->keys);
	for_each_item(series, &file->all) {
		struct heading heading = heading_of(series->items);

		heading.reverse.present = by_direction;
		if (!by_hosts) {
			text_free(&heading.from);
			text_free(&heading.to);
		}
		index_take(&file->keys, value_key(heading_value(&heading)));
		heading_free(&heading);
	}
	return file->keys.count == file->all.count;
}

/*
 * Direction and hosts count only where they are needed to tell series apart, so
 * that one path can be set against another.
 */
static void pair_up(struct contest *contest)
{
	int detail = 0;

	while (!make_keys(&contest->a, detail > 0, detail > 1) ||
	       !make_keys(&contest->b, detail > 0, detail > 1))
		detail++;
}

static struct heading_list only_in(const struct file_series *own, const struct file_series *other)
{
	struct heading_list headings = { .present = true };
	const struct series *series;

	for_each_item(series, &own->all)
		if (!match_of(series, own, other))
			*heading_list_append(&headings) = heading_of(series->items);
	return headings;
}

static struct change_list list_changes(const struct contest *contest)
{
	struct change_set changes = { .list.present = true };
	const struct series *series, *match;

	for_each_item(series, &contest->a.all) {
		match = match_of(series, &contest->a, &contest->b);
		if (match)
			find_changes(&changes, series, match);
	}
	index_free(&changes.keys);
	return changes.list;
}

static bool explains_any(const struct heading *failed, const struct heading_list *missing)
{
	const struct heading *heading;

	for_each_item(heading, missing) {
		if (failed->to.chars && (!text_is(failed->from, text_of(heading->from)) ||
					 !text_is(failed->to, text_of(heading->to))))
			continue;
		if (!failed->sweep.present ||
		    value_equal(text_map_value(&failed->sweep), text_map_value(&heading->sweep)))
			return true;
	}
	return false;
}

/* A test that worked in A and failed in B must not pass for want of results. */
static struct failure_list failed_in(const struct saved_file *b, const struct heading_list *missing)
{
	struct failure_list failed = { .present = true };
	const struct failure *failure;

	for_each_item(failure, &b->failures)
		if (explains_any(&failure->heading, missing))
			*failure_list_append(&failed) = failure_copy(failure);
	return failed;
}

/* Each interval is a chance of a false alarm, so they share the risk (Bonferroni). */
static struct shift_list find_shifts_sharing_risk(struct contest *contest)
{
	struct shift_list shifts = find_shifts(contest, 0, MEASURES_OF_PACKETS);
	size_t intervals = count_judged(&shifts, VERDICT_NONE) -
			   count_judged(&shifts, VERDICT_TOO_FEW_RUNS) -
			   count_judged(&shifts, VERDICT_TOO_FEW_ROUND_TRIPS);

	if (intervals <= 1)
		return shifts;
	shift_list_free(&shifts);
	contest->confidence = 1 - (1 - contest->confidence) / intervals;
	return find_shifts(contest, 0, MEASURES_OF_PACKETS);
}

struct difference find_difference(const struct saved_file *a, const struct saved_file *b,
				  double confidence_percent, double tolerance_percent)
{
	struct contest contest = {
		.a.all = series_of(&a->runs),
		.b.all = series_of(&b->runs),
		.confidence = confidence_percent / 100,
		.tolerance = tolerance_percent / 100,
	};
	struct difference difference = {
		.present = true,
		.a = text_copy(&a->name),
		.b = text_copy(&b->name),
		.confidence_percent = real_of(confidence_percent),
		.tolerance_percent = real_of(tolerance_percent),
	};

	pair_up(&contest);
	difference.shifts = find_shifts_sharing_risk(&contest);
	difference.packet_shifts = find_shifts(&contest, MEASURES_OF_PACKETS, MEASURES);
	difference.only_in_a = only_in(&contest.a, &contest.b);
	difference.only_in_b = only_in(&contest.b, &contest.a);
	difference.changes = list_changes(&contest);
	difference.failed_in_b = failed_in(b, &difference.only_in_a);
	difference.verdict.value = overall_verdict(&difference);
	difference.verdict.present = difference.verdict.value != VERDICT_NONE;
	series_list_free(&contest.a.all);
	series_list_free(&contest.b.all);
	index_free(&contest.a.keys);
	index_free(&contest.b.keys);
	return difference;
}

static bool has_same_settings(const struct run *a, const struct run *b)
{
	return value_equal(text_map_value(&a->settings), text_map_value(&b->settings)) &&
	       value_equal(text_map_value(&a->load_settings), text_map_value(&b->load_settings));
}

bool has_mixed_series(const struct run_list *runs)
{
	struct series_list all = series_of(runs);
	const struct series *series;
	const struct repeat *repeat;
	bool mixed = false;

	/* Each search ends at a rate of its own. */
	for_each_item(series, &all)
		for_each_item(repeat, series)
			mixed |= !repeat->run->trial.present &&
				 !has_same_settings(repeat->run, series->items->run);
	series_list_free(&all);
	return mixed;
}
