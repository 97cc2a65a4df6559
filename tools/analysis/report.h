/* SPDX-License-Identifier: GPL-2.0 */
/* Works out all the numbers that a report's page shows */
#ifndef SGEN_ANALYSIS_REPORT_H
#define SGEN_ANALYSIS_REPORT_H

#include "model/report.h"
#include "summary.h"

/* A page heeds only so many labels, and so many swept names. */
#define REPORT_NAMES_MAX 256

/*
 * Complete @report, which has its files, from their @runs.  It fails only if @by, the
 * text of --by, is a mistake.
 */
int report_finish(struct report *report, struct run_list *runs, const char *by,
		  struct sgen_error *error);

/* pivots.c */
int add_pivots(struct report *report, const struct series_list *all, const char *by,
	       struct sgen_error *error);

/* facets.c.  Add the words for what @run was asked to test. */
void add_test_facets(struct text_map *facets, const struct run *run);
/* Those, and the words for its file, its labels, its datapaths and its route */
struct text_map facets_of(const struct repeat *repeat);

static inline const struct measure *headline_of(const struct series *series)
{
	const struct direction *first = series->items->direction;

	if (first->latency.present)
		return &measures[MEASURE_P50];
	return &measures[first->receiver.present ? MEASURE_THROUGHPUT : MEASURE_OFFERED];
}

#endif
