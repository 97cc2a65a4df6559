// SPDX-License-Identifier: GPL-2.0
/* Copying, freeing and searching the values of any schema */
#include "codec_internal.h"
#include "lib/os.h"

const struct schema integer_schema = { SCHEMA_INTEGER, sizeof(struct integer) };
const struct schema real_schema = { SCHEMA_REAL, sizeof(struct real) };
const struct schema boolean_schema = { SCHEMA_BOOLEAN, sizeof(struct boolean) };
const struct schema text_schema = { SCHEMA_TEXT, sizeof(struct text) };
DEFINE_LIST(integer_list, integer);
DEFINE_LIST(real_list, real);
DEFINE_LIST(text_list, text);
DEFINE_MAP(count_map, integer);
DEFINE_MAP(text_map, text);

struct text text_new(const char *chars)
{
	return (struct text){ chars ? copy_text(chars) : NULL };
}

void text_set(struct text *text, const char *chars)
{
	char *old = text->chars;

	*text = text_new(chars);
	free(old);
}

static void free_item(const struct schema *schema, struct any_list *list, size_t place)
{
	if (schema->kind == SCHEMA_MAP)
		free(key_at(schema, list, place)->chars);
	codec_free(schema->item, item_at(schema, list, place));
}

void codec_free(const struct schema *schema, void *data)
{
	struct any_list *list = data;
	const struct field *field;

	if (schema->kind == SCHEMA_TEXT) {
		free(((struct text *)data)->chars);
	} else if (has_fields(schema)) {
		for_each_field(field, schema)
			codec_free(field->schema, data + field->offset);
	} else if (has_items(schema)) {
		while (list->count)
			free_item(schema, list, --list->count);
		free(list->items);
	}
	memset(data, 0, schema->size);
}

static void copy_items(const struct schema *schema, struct any_list *to,
		       const struct any_list *from)
{
	size_t i;

	to->room = from->count;
	to->items = from->count ? allocate(from->count * schema->item_size) : NULL;
	for (i = 0; i < from->count; i++) {
		if (schema->kind == SCHEMA_MAP)
			*key_at(schema, to, i) = text_copy(key_at(schema, from, i));
		codec_copy(schema->item, item_at(schema, to, i), item_at(schema, from, i));
	}
}

void codec_copy(const struct schema *schema, void *to, const void *from)
{
	const struct field *field;

	memcpy(to, from, schema->size);
	if (schema->kind == SCHEMA_TEXT)
		*(struct text *)to = text_new(((const struct text *)from)->chars);
	else if (has_items(schema))
		copy_items(schema, to, from);
	else if (has_fields(schema))
		for_each_field(field, schema)
			codec_copy(field->schema, to + field->offset, from + field->offset);
}

static const struct field *find_field(const struct schema *schema, const char *key, size_t len)
{
	const struct field *field;

	for_each_field(field, schema)
		if (!field->internal && !strncmp(field_key(field), key, len) &&
		    !field_key(field)[len])
			return field;
	return NULL;
}

void codec_update(const struct schema *schema, void *to, struct value from)
{
	const struct field *source, *target;

	for_each_field(source, from.schema) {
		if (!value_is_present(value_field(from, source)))
			continue;
		target = find_field(schema, field_key(source), strlen(field_key(source)));
		if (!target || target->schema != source->schema)
			continue;
		codec_free(target->schema, to + target->offset);
		codec_copy(target->schema, to + target->offset, from.data + source->offset);
	}
}

void *codec_insert(const struct schema *schema, void *data, size_t place)
{
	size_t size = schema->item_size;
	struct any_list *list = data;
	char *slot;

	if (list->count == list->room) {
		list->room += list->room / 2 + 1;
		list->items = reallocate(list->items, list->room, size);
	}
	slot = list->items + place * size;
	memmove(slot + size, slot, (list->count++ - place) * size);
	list->present = true;
	return memset(slot, 0, size);
}

void codec_remove(const struct schema *schema, void *data, size_t place)
{
	size_t size = schema->item_size;
	struct any_list *list = data;

	free_item(schema, list, place);
	memmove(list->items + place * size, list->items + (place + 1) * size,
		(--list->count - place) * size);
}

void *codec_lookup(const struct schema *schema, const void *data, const char *key)
{
	const struct any_list *map = data;
	size_t i;

	for (i = 0; i < map->count; i++)
		if (text_is(*key_at(schema, map, i), key))
			return item_at(schema, map, i);
	return NULL;
}

void *codec_put(const struct schema *schema, void *data, const char *key)
{
	void *value = codec_lookup(schema, data, key);
	struct any_list *map = data;

	if (value)
		return value;
	text_set(codec_insert(schema, map, map->count), key);
	return item_at(schema, map, map->count - 1);
}

struct value value_field(struct value record, const struct field *field)
{
	return (struct value){ field->schema, record.data + field->offset };
}

const struct field *field_at(const struct schema *schema, size_t offset)
{
	const struct field *field = schema->fields();

	while (offset >= field->offset + field->schema->size)
		field++;
	return field;
}

struct value value_at(struct value record, size_t offset)
{
	const struct field *field;

	if (!offset)
		return record;
	field = field_at(record.schema, offset);
	return value_at(value_field(record, field), offset - field->offset);
}

/* The part of @value that the first @len bytes of @key name */
static struct value find_part(struct value value, const char *key, size_t len)
{
	const struct any_list *list = value.data;
	const struct field *field;
	size_t place;
	char *end;

	if (has_fields(value.schema)) {
		field = find_field(value.schema, key, len);
		return field ? value_field(value, field) : (struct value){};
	}
	if (value.schema->kind == SCHEMA_LIST) {
		place = strtoul(key, &end, 10);
		if (isdigit(*key) && end == key + len && place < list->count)
			return value_item(value, place);
	}
	for (place = 0; value.schema->kind == SCHEMA_MAP && place < list->count; place++) {
		const char *own = text_of(*key_at(value.schema, list, place));

		if (!strncmp(own, key, len) && !own[len])
			return value_item(value, place);
	}
	return (struct value){};
}

struct value value_find(struct value value, const char *path)
{
	size_t len = strcspn(path, ".");
	struct value whole;

	if (!value.schema)
		return value;
	/* A map's keys may have dots of their own. */
	whole = find_part(value, path, strlen(path));
	if (whole.schema || !path[len])
		return whole;
	return value_find(find_part(value, path, len), path + len + 1);
}

bool value_is_present(struct value value)
{
	const struct any_list *list = value.data;
	const struct field *field;

	if (!value.schema)
		return false;
	switch (value.schema->kind) {
	case SCHEMA_INTEGER:
	case SCHEMA_REAL:
		return !isnan(value_number(value));
	case SCHEMA_BOOLEAN:
		return ((const struct boolean *)value.data)->present;
	case SCHEMA_TEXT:
	case SCHEMA_ENUM:
		return value_text(value);
	case SCHEMA_LIST:
	case SCHEMA_MAP:
		return list->present || list->count;
	default:
		if (*(const bool *)value.data)
			return true;
		for_each_field(field, value.schema)
			if (value_is_present(value_field(value, field)))
				return true;
		return false;
	}
}

double value_number(struct value value)
{
	const struct integer *integer = value.data;
	const struct real *real = value.data;

	if (value.schema == &integer_schema && integer->present)
		return integer->value;
	if (value.schema == &real_schema && real->present && isfinite(real->value))
		return real->value;
	return NAN;
}

s64 value_integer(struct value value)
{
	return value.schema == &integer_schema ? ((const struct integer *)value.data)->value : 0;
}

const char *value_text(struct value value)
{
	const struct any_enum *choice = value.data;

	if (value.schema == &text_schema)
		return ((const struct text *)value.data)->chars;
	if (value.schema && value.schema->kind == SCHEMA_ENUM && choice->present &&
	    choice->value < value.schema->word_count)
		return value.schema->words[choice->value];
	return NULL;
}
