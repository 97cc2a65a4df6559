/* SPDX-License-Identifier: GPL-2.0 */
/* A series is the repeats of one measurement: one direction, at one point of a sweep. */
#ifndef SGEN_ANALYSIS_SERIES_H
#define SGEN_ANALYSIS_SERIES_H

#include "lib/human.h"
#include "model/json.h"
#include "statistics.h"

enum measure_id {
	MEASURE_RATE,
	MEASURE_OFFERED,
	MEASURE_DATAGRAMS,
	MEASURE_LOSS,
	MEASURE_ROUND_TRIPS,
	MEASURE_P50,
	MEASURE_P99,
	MEASURE_SENDER_COST,
	MEASURE_RECEIVER_COST,
	MEASURE_LINE_RATE,
	MEASURE_OF_LINE_RATE,
	MEASURE_STALL,
	MEASURES
};

/* A figure that is worth following from run to run */
struct measure {
	const char *key;
	const char *title;
	double (*of)(const json_t *direction); /* NAN if it was not measured */
	struct human (*show)(double value);
	bool less_is_better;
};

extern const struct measure measures[MEASURES];

/* At @key in the object @part of @object, or in @object itself; else NAN */
double number_in(const json_t *object, const char *part, const char *key);
/* A list of objects: each a heading, with its `runs` and their `directions` */
json_t *series_of(const json_t *runs);
/* `from`, `to`, `reverse` and `sweep` */
json_t *series_heading(const json_t *series);
/* The caller frees the values. */
struct sample series_sample(const json_t *series, const struct measure *measure);

static inline const json_t *series_first_run(const json_t *series)
{
	return json_array_get(json_object_get(series, "runs"), 0);
}

#endif
