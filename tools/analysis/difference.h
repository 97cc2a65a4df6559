/* SPDX-License-Identifier: GPL-2.0 */
/* Whether two sets of runs, A and B, really differ, and what else does */
#ifndef SGEN_ANALYSIS_DIFFERENCE_H
#define SGEN_ANALYSIS_DIFFERENCE_H

#include "series.h"

#define DIFFERENCE_RUNS_LEAST 3
/* In a run of fewer, p99 is only the slowest, which grows with their number. */
#define DIFFERENCE_ROUND_TRIPS_LEAST 100

/* Sets `comparisons`, `changes`, `only_in_a`, `only_in_b` and `verdict` in @difference. */
void find_difference(json_t *difference, const json_t *a, const json_t *b,
		     double confidence_percent, double tolerance_percent);

/* changes.c: put what differs in the circumstances of two series into the set @changes. */
void find_changes(json_t *changes, const json_t *a, const json_t *b);

#endif
