// SPDX-License-Identifier: GPL-2.0
#include "lib/os.h"
#include "thinning.h"

static u64 merged_in(const struct direction *direction)
{
	return direction->intervals_merged.value ?: 1;
}

static void merge_ends(struct interval *interval, const struct interval *next)
{
	if (next->sender.present)
		end_interval_merge(&interval->sender, &next->sender);
	if (next->receiver.present)
		end_interval_merge(&interval->receiver, &next->receiver);
}

static void halve(struct direction *direction)
{
	struct interval_list *list = &direction->intervals;
	size_t i;

	for (i = 0; i < list->count; i++) {
		if (i % 2)
			merge_ends(&list->items[i / 2], &list->items[i]);
		else
			list->items[i / 2] = list->items[i];
	}
	list->count = (list->count + 1) / 2;
	direction->intervals_merged = count_of(2 * merged_in(direction));
}

void keep_interval(struct interval_keeper *keeper, const struct interval *interval)
{
	struct direction *direction = keeper->direction;
	struct interval_list *list = &direction->intervals;

	if (!keeper->most)
		return;
	if (keeper->added == keeper->most * merged_in(direction))
		halve(direction);
	if (keeper->added++ % merged_in(direction))
		merge_ends(&list->items[list->count - 1], interval);
	else
		*interval_list_append(list) = *interval;
}

static size_t count_details(const struct direction_list *directions)
{
	const struct direction *direction;
	size_t count = 0;

	for_each_item(direction, directions) {
		count += value_count(stream_list_value(&direction->streams)) +
			 value_count(interval_list_value(&direction->intervals));
		if (direction->intervals.count)
			count -= value_count(interval_value(direction->intervals.items));
	}
	return count;
}

size_t count_essential_values(const struct run *run)
{
	return value_count(run_value(run)) - count_details(&run->directions) -
	       count_details(&run->load);
}

static void thin_direction(struct direction *direction, size_t allowance)
{
	struct interval_list *intervals = &direction->intervals;
	struct stream_list *streams = &direction->streams;

	if (streams->count && value_count(stream_list_value(streams)) > allowance) {
		direction->streams_left_out = count_of(streams->count);
		stream_list_free(streams);
		streams->present = true;
	}
	while (intervals->count > 1 && value_count(interval_list_value(intervals)) > allowance) {
		halve(direction);
		intervals->room = intervals->count;
		intervals->items = reallocate(intervals->items, intervals->room,
					      sizeof(*intervals->items));
	}
}

static size_t allowance_of(const struct result_budget *budget)
{
	return budget->most >> budget->halvings;
}

static void charge(struct result_budget *budget, struct run *run)
{
	struct direction *direction;

	for_each_item(direction, &run->directions)
		thin_direction(direction, allowance_of(budget));
	for_each_item(direction, &run->load)
		thin_direction(direction, allowance_of(budget));
	budget->used += value_count(run_value(run));
}

void result_budget_add(struct result_budget *budget, struct run_list *runs)
{
	struct run *run;

	charge(budget, &runs->items[runs->count - 1]);
	while (budget->used > budget->most && allowance_of(budget)) {
		budget->halvings++;
		budget->used = 0;
		for_each_item(run, runs)
			charge(budget, run);
	}
}
