// SPDX-License-Identifier: GPL-2.0
#include "lib/os.h"
#include "thinning.h"

static u64 merged_in(const json_t *owner)
{
	return exact(owner, "intervals_merged") ?: 1;
}

static void halve(const struct interval_list *list)
{
	json_t *intervals = json_object_get(list->owner, "intervals"), *fewer = json_array();
	json_t *interval;
	size_t i;

	json_array_foreach(intervals, i, interval) {
		if (i > list->spared && (i - list->spared) % 2)
			list->merge(json_array_get(intervals, i - 1), interval);
		else
			json_array_append(fewer, interval);
	}
	json_object_set_new(list->owner, "intervals", fewer);
	json_object_set_new(list->owner, "intervals_merged",
			    json_integer(2 * merged_in(list->owner)));
}

static void merge_both_ends(json_t *interval, const json_t *next)
{
	const char *side;
	json_t *figures;

	json_object_foreach((json_t *)next, side, figures) {
		if (has(interval, side))
			interval_merge(json_object_get(interval, side), figures);
		else
			json_object_set(interval, side, figures);
	}
}

struct interval_list interval_list_of(json_t *direction, size_t most)
{
	return (struct interval_list){ direction, most, merge_both_ends };
}

void interval_list_add(struct interval_list *list, json_t *interval)
{
	json_t *intervals;

	if (!list->most)
		return;
	if (list->added == list->most * merged_in(list->owner))
		halve(list);
	intervals = json_object_get(list->owner, "intervals");
	if (list->added++ % merged_in(list->owner))
		list->merge(json_array_get(intervals, json_array_size(intervals) - 1), interval);
	else
		json_array_append(intervals, interval);
}

size_t count_values(const json_t *value)
{
	size_t count = !!value, i;
	const char *key;
	json_t *part;

	json_array_foreach(value, i, part)
		count += count_values(part);
	json_object_foreach((json_t *)value, key, part)
		count += count_values(part);
	return count;
}

size_t count_essential_values(const json_t *run)
{
	size_t count = count_values(run), i;
	json_t *direction;

	json_array_foreach(json_object_get(run, "directions"), i, direction) {
		const json_t *intervals = json_object_get(direction, "intervals");

		count -= count_values(json_object_get(direction, "streams")) +
			 count_values(intervals) - count_values(json_array_get(intervals, 0));
	}
	return count;
}

static void thin_direction(json_t *direction, size_t allowance)
{
	struct interval_list list = interval_list_of(direction, 0);
	json_t *streams = json_object_get(direction, "streams");

	if (json_array_size(streams) && count_values(streams) > allowance) {
		json_object_set_new(direction, "streams_left_out",
				    json_integer(json_array_size(streams)));
		json_object_set_new(direction, "streams", json_array());
	}
	while (json_array_size(json_object_get(direction, "intervals")) > 1 &&
	       count_values(json_object_get(direction, "intervals")) > allowance)
		halve(&list);
}

static size_t allowance_of(const struct result_budget *budget)
{
	return budget->most >> budget->halvings;
}

static void charge(struct result_budget *budget, json_t *run)
{
	json_t *direction;
	size_t i;

	json_array_foreach(json_object_get(run, "directions"), i, direction)
		thin_direction(direction, allowance_of(budget));
	budget->used += count_values(run);
}

void result_budget_add(struct result_budget *budget, json_t *runs)
{
	json_t *run;
	size_t i;

	charge(budget, json_array_get(runs, json_array_size(runs) - 1));
	while (budget->used > budget->most && allowance_of(budget)) {
		budget->halvings++;
		budget->used = 0;
		json_array_foreach(runs, i, run)
			charge(budget, run);
	}
}

void tell_of_thinning(const json_t *runs)
{
	json_t *run, *direction;
	bool left_out = false;
	u64 merged = 1;
	size_t i, j;

	json_array_foreach(runs, i, run) {
		json_array_foreach(json_object_get(run, "directions"), j, direction) {
			merged = max(merged, merged_in(direction));
			left_out |= has(direction, "streams_left_out");
		}
	}
	if (merged > 1)
		warn("to keep the result small, its intervals are merged, up to %llu into one",
		     merged);
	if (left_out)
		warn("to keep the result small, it leaves out the statistics of single streams");
}
