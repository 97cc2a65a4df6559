// SPDX-License-Identifier: GPL-2.0
/* Judges a sweep of device settings as diff would, had each value been saved by itself */
#include "difference.h"
#include "lib/os.h"

/* Split a run's swept values into a name for the devices' settings, and a map of the rest. */
static struct human split_sweep(const struct run *run, struct text_map *rest)
{
	const struct text_map_entry *entry;
	struct human name = {};

	*rest = (struct text_map){};
	for_each_item(entry, &run->sweep) {
		if (strstr(text_of(entry->key), "set:"))
			name = human_format("%s%s%s=%s", name.text, *name.text ? " " : "",
					    text_of(entry->key), text_of(entry->value));
		else
			*text_map_put(rest, text_of(entry->key)) = text_copy(&entry->value);
	}
	return name;
}

struct difference_list judge_device_sweep(const struct run_list *runs)
{
	struct difference_list differences = {};
	struct saved_file_list files = {};
	struct index names = {};
	struct saved_file *file;
	struct run *run, borrowed;
	struct human name;
	size_t place;

	for_each_item(run, runs) {
		if (!run_counts(run))
			continue;
		borrowed = *run;
		name = split_sweep(run, &borrowed.sweep);
		place = index_add(&names, name.text);
		if (place == files.count)
			saved_file_list_append(&files)->name = text_mended(name.text);
		*run_list_append(&files.items[place].runs) = borrowed;
	}
	for (place = 1; place < files.count; place++)
		*difference_list_append(&differences) = find_difference(files.items,
									&files.items[place],
									USUAL_CONFIDENCE_PERCENT,
									USUAL_TOLERANCE_PERCENT);
	for_each_item(file, &files) {
		for_each_item(run, &file->runs)
			text_map_free(&run->sweep);
		file->runs.count = 0;
	}
	saved_file_list_free(&files);
	index_free(&names);
	return differences;
}
