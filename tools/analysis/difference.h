/* SPDX-License-Identifier: GPL-2.0 */
/* Whether two sets of runs, A and B, really differ, and what else does */
#ifndef SGEN_ANALYSIS_DIFFERENCE_H
#define SGEN_ANALYSIS_DIFFERENCE_H

#include "lib/index.h"
#include "series.h"

#define USUAL_CONFIDENCE_PERCENT 95
#define USUAL_TOLERANCE_PERCENT 1
#define DIFFERENCE_RUNS_LEAST 3
/* In a run of fewer, p99 is only the slowest, which grows with their number. */
#define DIFFERENCE_ROUND_TRIPS_LEAST 100

/* Its verdict is absent if the two files have no measurement in common. */
struct difference find_difference(const struct saved_file *a, const struct saved_file *b,
				  double confidence_percent, double tolerance_percent);
/* Would runs with different settings be taken as repeats of one test? */
bool has_mixed_series(const struct run_list *runs);

/* device_sweep.c.  Each value of the swept device settings against the first; or absent */
struct difference_list judge_device_sweep(const struct run_list *runs);

/* changes.c */
struct change_set {
	struct change_list list;
	struct index keys;
};

/* Add what differs in the circumstances of two series, unless @changes has it already. */
void find_changes(struct change_set *changes, const struct series *a, const struct series *b);

#endif
