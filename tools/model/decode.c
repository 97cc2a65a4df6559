// SPDX-License-Identifier: GPL-2.0
/* From untrusted JSON to a value of any schema */
#include "codec_internal.h"
#include "lib/human.h"
#include "lib/os.h"

/* Nothing that is measured comes near it, and its square is still finite. */
#define NUMBER_LIMIT 1e30
#define INTEGER_LIMIT 0x1p63

struct decoder {
	size_t *room;
	struct sgen_error *error;
	bool checks; /* Otherwise a bad value is left absent. */
};

static int refuse(const struct decoder *decoder, const char *expected)
{
	return decoder->checks ? sgen_fail(decoder->error, -EBADMSG, " is not %s", expected) : 0;
}

/* On the way back from a failure, each step of the path is put in front of the message. */
static int blame(const struct decoder *decoder, const struct human step)
{
	struct sgen_error inner = *decoder->error;

	return sgen_fail(decoder->error, -EBADMSG, "%.60s%s", step.text, inner.text);
}

/* A program that has rewritten the file may have made a real of it, such as 1e+16. */
static s64 nearest_integer(double number)
{
	if (fabs(number) < INTEGER_LIMIT)
		return llround(number);
	return number < 0 ? -(s64)SGEN_QUANTITY_MAX : (s64)SGEN_QUANTITY_MAX;
}

static int decode_number(const struct decoder *decoder, const struct schema *schema, void *data,
			 const json_t *json, bool any_sign)
{
	double number = json_number_value(json);

	if (!json_is_number(json) || fabs(number) >= NUMBER_LIMIT || (number < 0 && !any_sign))
		return refuse(decoder,
			      any_sign ? "a number from -1e30 to 1e30" : "a number from 0 to 1e30");
	if (schema->kind == SCHEMA_REAL)
		*(struct real *)data = real_of(number);
	else if (json_is_integer(json))
		*(struct integer *)data = integer_of(json_integer_value(json));
	else
		*(struct integer *)data = integer_of(nearest_integer(number));
	return 0;
}

static int decode_text(const struct decoder *decoder, const struct schema *schema, void *data,
		       const json_t *json)
{
	const char *chars = json_string_value(json);
	unsigned int i;

	if (!chars)
		return refuse(decoder, "text");
	if (schema->kind == SCHEMA_TEXT)
		text_set(data, chars);
	for (i = 0; i < schema->word_count; i++)
		if (schema->words[i] && !strcmp(chars, schema->words[i]))
			*(struct any_enum *)data = (struct any_enum){ i, true };
	return 0;
}

static int decode(const struct decoder *decoder, const struct schema *schema, void *data,
		  const json_t *json, bool any_sign);

static int decode_field(const struct decoder *decoder, const struct field *field, void *record,
			const json_t *json)
{
	if (!json && field->required && decoder->checks)
		return sgen_fail(decoder->error, -EBADMSG, " is missing");
	if (!json || field->internal || (field->nullable && json_is_null(json)))
		return 0;
	return decode(decoder, field->schema, record + field->offset, json, field->any_sign);
}

static const json_t *part_of(const json_t *object, const struct field *field)
{
	return field->flat ? object : json_object_get(object, field_key(field));
}

static struct human step_to(const struct field *field)
{
	return field->flat ? human_name("") : human_format(".%s", field_key(field));
}

static int decode_fields(const struct decoder *decoder, const struct schema *schema, void *record,
			 const json_t *json)
{
	bool tuple = schema->kind == SCHEMA_TUPLE;
	const struct field *field;
	size_t place = 0;

	if (tuple ? !json_is_array(json) : !json_is_object(json))
		return refuse(decoder, tuple ? "a list" : "an object");
	*(bool *)record = true;
	for_each_field(field, schema) {
		struct decoder inner = *decoder;

		inner.checks &= tuple || field->checked || field->required;
		if (decode_field(&inner, field, record,
				 tuple ? json_array_get(json, place) : part_of(json, field)))
			return blame(decoder,
				     tuple ? human_format("[%zu]", place) : step_to(field));
		place++;
	}
	return 0;
}

static int decode_items(const struct decoder *decoder, const struct schema *schema,
			struct any_list *list, const json_t *json, bool any_sign)
{
	size_t count = json_array_size(json) + json_object_size(json), i;
	bool map = schema->kind == SCHEMA_MAP;
	const char *key;
	json_t *item;

	if (map ? !json_is_object(json) : !json_is_array(json))
		return refuse(decoder, map ? "an object" : "a list");
	if (count > *decoder->room / schema->item_size)
		return sgen_fail(decoder->error, -EBADMSG, " has too many items to hold in memory");
	*decoder->room -= count * schema->item_size;
	*list = (struct any_list){ count ? allocate(count * schema->item_size) : NULL,
				   .room = count, .present = true };
	json_array_foreach(json, i, item)
		if (decode(decoder, schema->item, item_at(schema, list, list->count++), item,
			   any_sign))
			return blame(decoder, human_format("[%zu]", i));
	json_object_foreach((json_t *)json, key, item) {
		text_set(key_at(schema, list, list->count), key);
		if (decode(decoder, schema->item, item_at(schema, list, list->count++), item,
			   any_sign))
			return blame(decoder, human_format(".%s", key));
	}
	return 0;
}

static int decode(const struct decoder *decoder, const struct schema *schema, void *data,
		  const json_t *json, bool any_sign)
{
	switch (schema->kind) {
	case SCHEMA_INTEGER:
	case SCHEMA_REAL:
		return decode_number(decoder, schema, data, json, any_sign);
	case SCHEMA_BOOLEAN:
		*(struct boolean *)data = (struct boolean){ json_is_true(json),
							    json_is_boolean(json) };
		return json_is_boolean(json) ? 0 : refuse(decoder, "true or false");
	case SCHEMA_TEXT:
	case SCHEMA_ENUM:
		return decode_text(decoder, schema, data, json);
	case SCHEMA_LIST:
	case SCHEMA_MAP:
		return decode_items(decoder, schema, data, json, any_sign);
	default:
		return decode_fields(decoder, schema, data, json);
	}
}

int codec_decode(const struct schema *schema, void *data, const json_t *json, size_t *room,
		 struct sgen_error *error)
{
	size_t own_room = DECODED_BYTES_MAX;
	const struct decoder decoder = { room ?: &own_room, error, true };

	memset(data, 0, schema->size);
	if (!json || !decode(&decoder, schema, data, json, false))
		return 0;
	codec_free(schema, data);
	return error->code;
}
