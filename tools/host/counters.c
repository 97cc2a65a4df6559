// SPDX-License-Identifier: GPL-2.0
/* The change in counters between two readings */
#include "collectors.h"

struct integer counter_change(struct integer after, struct integer before)
{
	if (!after.present || !before.present || after.value < before.value)
		return (struct integer){};
	return integer_of(after.value - before.value);
}

void counters_subtract(const struct schema *schema, void *after, const void *before)
{
	const struct field *field;

	for_each_field(field, schema) {
		const struct integer *earlier = before + field->offset;
		struct integer *counter = after + field->offset;

		if (field->schema == &integer_schema)
			*counter = counter_change(*counter, *earlier);
	}
}

/* Some drivers have thousands of counters, but they seldom change places. */
static struct integer earlier_count(const struct count_map *before, size_t place, const char *name)
{
	if (place < before->count && text_is(before->items[place].key, name))
		return before->items[place].value;
	return *count_map_get(before, name);
}

void counters_keep_changes(struct count_map *after, const struct count_map *before)
{
	struct count_map changes = { .present = after->present && before->present };
	const struct count_map_entry *entry;
	struct integer change;

	for_each_item(entry, after) {
		change = counter_change(entry->value, earlier_count(before, entry - after->items,
								    text_of(entry->key)));
		if (change.value)
			*count_map_put(&changes, text_of(entry->key)) = change;
	}
	count_map_free(after);
	*after = changes;
}
