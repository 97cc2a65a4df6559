/* SPDX-License-Identifier: GPL-2.0 */
/* How the codec's own files see a list, a map or an enum of any type */
#ifndef SGEN_MODEL_CODEC_INTERNAL_H
#define SGEN_MODEL_CODEC_INTERNAL_H

#include "codec.h"

struct any_list {
	LIST_MEMBERS(char);
} __may_alias;

struct any_enum {
	unsigned int value;
	bool present;
} __may_alias;

static inline bool has_fields(const struct schema *schema)
{
	return schema->fields;
}

static inline bool has_items(const struct schema *schema)
{
	return schema->item;
}

/* An item of a list, or the value of a map's entry */
static inline void *item_at(const struct schema *schema, const struct any_list *list, size_t place)
{
	return list->items + place * schema->item_size + schema->item_offset;
}

static inline struct text *key_at(const struct schema *schema, const struct any_list *map,
				  size_t place)
{
	return (struct text *)(map->items + place * schema->item_size);
}

static inline struct value value_item(struct value list, size_t place)
{
	return (struct value){ list.schema->item, item_at(list.schema, list.data, place) };
}

#endif
