// SPDX-License-Identifier: GPL-2.0
/* From a value of any schema to JSON */
#include "codec_internal.h"
#include "json.h"

static bool is_written(struct value record, const struct field *field)
{
	return !field->internal &&
	       (field->always || field->nullable || value_is_present(value_field(record, field)));
}

static json_t *encode_field(struct value value, const struct field *field)
{
	if (field->nullable && !value_is_present(value))
		return json_null();
	if (value.schema == &text_schema && !value_is_present(value))
		return json_string("");
	return value_encode(value);
}

static json_t *encode_fields(struct value record)
{
	json_t *json = record.schema->kind == SCHEMA_TUPLE ? json_array() : json_object(), *part;
	const struct field *field;

	for_each_field(field, record.schema) {
		if (!is_written(record, field))
			continue;
		part = encode_field(value_field(record, field), field);
		if (json_is_array(json))
			json_array_append_new(json, part);
		else if (field->flat)
			json_object_update_new(json, part);
		else
			json_object_set_new_nocheck(json, field_key(field), part);
	}
	return json;
}

static json_t *encode_items(struct value value)
{
	json_t *json = value.schema->kind == SCHEMA_LIST ? json_array() : json_object(), *key;
	const struct any_list *list = value.data;
	size_t i;

	for (i = 0; i < list->count; i++) {
		if (json_is_array(json)) {
			json_array_append_new(json, value_encode(value_item(value, i)));
			continue;
		}
		if (!value_is_present(value_item(value, i)))
			continue;
		key = text_to_json(text_of(*key_at(value.schema, list, i)));
		json_object_set_new(json, json_string_value(key),
				    value_encode(value_item(value, i)));
		json_decref(key);
	}
	return json;
}

json_t *value_encode(struct value value)
{
	if (value.schema && has_fields(value.schema))
		return encode_fields(value);
	if (value.schema && has_items(value.schema))
		return encode_items(value);
	if (!value_is_present(value))
		return json_null();
	switch (value.schema->kind) {
	case SCHEMA_INTEGER:
		return json_integer(((const struct integer *)value.data)->value);
	case SCHEMA_REAL:
		return json_real(value_number(value));
	case SCHEMA_BOOLEAN:
		return json_boolean(((const struct boolean *)value.data)->value);
	default:
		return text_to_json(value_text(value));
	}
}

size_t value_count(struct value value)
{
	const struct any_list *list = value.data;
	const struct field *field;
	size_t count = 1, i;

	if (has_fields(value.schema))
		for_each_field(field, value.schema)
			if (is_written(value, field))
				count += value_count(value_field(value, field)) - field->flat;
	for (i = 0; has_items(value.schema) && i < list->count; i++)
		if (value.schema->kind == SCHEMA_LIST || value_is_present(value_item(value, i)))
			count += value_count(value_item(value, i));
	return count;
}

bool value_equal(struct value a, struct value b)
{
	const struct any_list *first_list = a.data, *second_list = b.data;
	json_t *first, *second;
	bool equal;

	/* One long list must not be encoded again for each of many short ones. */
	if (has_items(a.schema) && a.schema == b.schema && first_list->count != second_list->count)
		return false;
	first = value_encode(a);
	second = value_encode(b);
	equal = json_equal(first, second);
	json_decref(first);
	json_decref(second);
	return equal;
}

char *value_key(struct value value)
{
	json_t *json = value_encode(value);
	char *key = json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);

	json_decref(json);
	return key;
}

struct text text_mended(const char *chars)
{
	json_t *json = text_to_json(chars);
	struct text text = text_new(json_string_value(json));

	json_decref(json);
	return text;
}
