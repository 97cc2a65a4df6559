/* SPDX-License-Identifier: GPL-2.0 */
/* A series is the repeats of one measurement: one direction, at one point of a sweep. */
#ifndef SGEN_ANALYSIS_SERIES_H
#define SGEN_ANALYSIS_SERIES_H

#include "lib/human.h"
#include "model/document.h"
#include "statistics.h"

#define IN_DIRECTION(member) offsetof(struct direction, member)

enum measure_id {
	MEASURE_THROUGHPUT,
	MEASURE_OFFERED,
	MEASURE_DATAGRAMS,
	MEASURE_LOSS,
	MEASURE_ROUND_TRIPS,
	MEASURE_P50,
	MEASURE_P99,
	MEASURE_CONNECTIONS,
	MEASURE_CONNECT_P50,
	MEASURE_CONNECT_P99,
	MEASURE_SENDER_COST,
	MEASURE_RECEIVER_COST,
	MEASURE_LINE_RATE,
	MEASURE_OF_LINE_RATE,
	MEASURE_STALL,
	MEASURE_IDLE_P50,
	MEASURE_ADDED_DELAY,
	MEASURE_LOAD,
	MEASURE_REVERSE_LOAD,
	/* diff has a list of its own for the rest, and does not judge by them. */
	MEASURES_OF_PACKETS,
	MEASURE_SENDER_PACKETS = MEASURES_OF_PACKETS,
	MEASURE_RECEIVER_PACKETS,
	MEASURE_SENDER_PER_INTERRUPT,
	MEASURE_RECEIVER_PER_INTERRUPT,
	MEASURE_GSO_BYTES,
	MEASURE_SENDER_PACKET_BYTES,
	MEASURE_GRO_BYTES,
	MEASURE_SENDER_BUSIEST_QUEUE,
	MEASURE_RECEIVER_BUSIEST_QUEUE,
	MEASURE_SLOWEST_STREAM,
	MEASURES
};

/* A number that is worth following from run to run */
struct measure {
	size_t spread; /* its offset in struct summary */
	const char *title;
	struct human (*show)(double value);
	/* It is either at this offset in a direction, or worked out from one. */
	size_t source;
	double (*derive)(const struct direction *direction);
	bool less_is_better;
};

extern const struct measure measures[MEASURES];

/* Returns NAN if it was not measured. */
double measure_in(const struct measure *measure, const struct direction *direction);

static inline const char *measure_key(const struct measure *measure)
{
	return field_key(field_at(&summary_schema, measure->spread));
}

static inline const struct spread *spread_in(const struct summary *summary, enum measure_id id)
{
	return (const void *)summary + measures[id].spread;
}

struct repeat {
	const struct run *run;
	const struct direction *direction;
};

/* A series only points into its runs.  Its owner frees `items`. */
struct series {
	struct repeat *items;
	size_t count;
};

struct series_list {
	struct series *items;
	size_t count;
};

void series_add(struct series *series, struct repeat repeat);
/* Add it to the series at @place, or to a new one if that is the list's count. */
void series_list_add(struct series_list *list, size_t place, struct repeat repeat);
/* Gather the directions of the runs that count, by a key that @key_of allocates. */
struct series_list series_by(const struct run_list *runs,
			     char *(*key_of)(const struct repeat *repeat));
/* The same by their headings */
struct series_list series_of(const struct run_list *runs);
void series_list_free(struct series_list *list);

/* The caller frees the heading. */
struct heading heading_of(const struct repeat *repeat);
/* The caller frees the values. */
struct sample series_sample(const struct series *series, const struct measure *measure);
/* It is absent if no repeat has the measure. */
struct spread series_spread(const struct series *series, const struct measure *measure);
/* This sorts the values, and frees them. */
struct spread spread_of(struct sample sample);

/* A rate is kept in bits, and is shown as it could be typed: 100M. */
struct human setting_as_typed(const char *name, const char *value);

#endif
