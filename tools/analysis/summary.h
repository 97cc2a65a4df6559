/* SPDX-License-Identifier: GPL-2.0 */
/* What several runs say together.  The caller frees whatever these return. */
#ifndef SGEN_ANALYSIS_SUMMARY_H
#define SGEN_ANALYSIS_SUMMARY_H

#include "series.h"

/* Each is NAN if it was not asked for. */
struct thresholds {
	double min_rate;
	double max_loss_percent;
	double max_p99_ns;
	double max_added_delay_ns;
	double min_connections; /* in a second */
	double max_stall_ns;
};

static const struct thresholds no_thresholds = { NAN, NAN, NAN, NAN, NAN, NAN };

static_assert(sizeof(no_thresholds) == 6 * sizeof(double), "one left out above would be 0");

static inline bool has_thresholds(const struct thresholds *thresholds)
{
	return !isnan(thresholds->min_rate) || !isnan(thresholds->max_loss_percent) ||
	       !isnan(thresholds->max_p99_ns) || !isnan(thresholds->max_added_delay_ns) ||
	       !isnan(thresholds->min_connections) || !isnan(thresholds->max_stall_ns);
}

/* The median, least and most of each measure; it is absent for an empty series. */
struct summary summary_of(const struct series *series);
/* The same for each series in @runs */
struct summary_list summarise(const struct run_list *runs);
/* The same for what each receiver took from all its senders, which sent at once */
struct summary_list total_by_receiver(const struct run_list *runs);
/* What --min-rate goes by.  Under load, that is the slower direction of the load. */
struct real throughput_judged(const struct summary *summary);
/* Whether each series met each threshold */
struct threshold_list check_thresholds(const struct summary_list *summaries,
				       const struct thresholds *thresholds);

/*
 * costs.c.  @runs are rounds of the engines, each with its `engine` label.  On
 * @one_machine, both ends report the same CPU time.
 */
struct comparison compare_engines(const struct run_list *runs, bool one_machine);
/* Fill in each of the comparison's layers, which has its name already. */
void compare_layers(struct comparison *comparison, const struct run_list *runs);

#endif
