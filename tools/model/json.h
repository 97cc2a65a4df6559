/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers for JSON that is no result: control messages, and the documents of other tools */
#ifndef SGEN_MODEL_JSON_H
#define SGEN_MODEL_JSON_H

#include <jansson.h>

#include "core/base.h"

/* Bytes that are not UTF-8 become U+FFFD; NULL becomes null. */
json_t *text_to_json(const char *text);
void write_json(const json_t *object, bool on_one_line, FILE *out);
void print_json(const json_t *object, bool on_one_line);

static inline bool has(const json_t *object, const char *key)
{
	return json_object_get(object, key);
}

/* 0 if it is absent */
static inline double figure(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static inline json_int_t exact(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

/* "" if it is absent */
static inline const char *word(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

#endif
