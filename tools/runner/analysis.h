/* SPDX-License-Identifier: GPL-2.0 */
/* What several runs say together */
#ifndef SGEN_RUNNER_ANALYSIS_H
#define SGEN_RUNNER_ANALYSIS_H

#include <jansson.h>
#include <stdbool.h>

/* NAN where there is none */
struct thresholds {
	double min_rate;
	double max_loss_percent;
	double max_p99_ns;
};

/* For each series: the median, least and most of its main figures */
json_t *summarise(const json_t *runs);
/* Likewise for what each receiver took from all its senders, who sent at once */
json_t *total_by_receiver(const json_t *runs);
/* For each direction of a summary and each threshold: was it met? */
json_t *check_thresholds(const json_t *summary, const struct thresholds *thresholds);
/*
 * @runs are rounds of the three engines, each labelled.  On @one_machine, both
 * ends report the same CPU time.
 */
json_t *compare_engines(const json_t *runs, bool one_machine);

#endif
