/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Results are held as JSON, and all arithmetic on them is done as they are put
 * together.  So text shows nothing that -J does not, nor anything different.
 */
#ifndef SGEN_MODEL_JSON_H
#define SGEN_MODEL_JSON_H

#include <jansson.h>

#include "core/settings.h"
#include "core/stats.h"

/* Keys are only ever added, so this changes only if one must change its meaning. */
#define FORMAT_VERSION 1

/* Bytes that are not UTF-8 become U+FFFD; NULL becomes null. */
json_t *text_to_json(const char *text);
json_t *settings_to_json(const struct sgen_settings *settings);
/* The keys of `stats`, and the rates that follow from them */
json_t *stats_to_json(const struct sgen_stats *stats);
/* What happened between two samples, which were taken at those times into the run */
json_t *interval_to_json(const struct sgen_stats *before, const struct sgen_stats *after,
			 u64 start_ns, u64 end_ns);
/* Extend one end's interval over its @next.  Counts add up; a level is the later one. */
void interval_merge(json_t *figures, const json_t *next);
void interval_set_length(json_t *figures, u64 ns);
json_t *row_to_json(const struct sgen_row *row, const char *key);

/* Is it a result: not cut short, and not a mere step of a search? */
bool run_counts(const json_t *run);
/* With its version, no error, and an empty array of that name */
json_t *document_create(const char *list);
void write_json(const json_t *object, bool on_one_line, FILE *out);
void print_json(const json_t *object, bool on_one_line);
/* What @object has at @key; if nothing yet, then what @create makes */
json_t *member(json_t *object, const char *key, json_t *(*create)(void));

static inline bool has(const json_t *figures, const char *key)
{
	return json_object_get(figures, key);
}

/* 0 if it is absent */
static inline double figure(const json_t *figures, const char *key)
{
	return json_number_value(json_object_get(figures, key));
}

static inline json_int_t exact(const json_t *figures, const char *key)
{
	return json_integer_value(json_object_get(figures, key));
}

/* "" if it is absent */
static inline const char *word(const json_t *figures, const char *key)
{
	return json_string_value(json_object_get(figures, key)) ?: "";
}

#endif
