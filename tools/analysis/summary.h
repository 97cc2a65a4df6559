/* SPDX-License-Identifier: GPL-2.0 */
/* What several runs say together */
#ifndef SGEN_ANALYSIS_SUMMARY_H
#define SGEN_ANALYSIS_SUMMARY_H

#include <jansson.h>
#include <stdbool.h>

/* NAN where there is none */
struct thresholds {
	double min_rate;
	double max_loss_percent;
	double max_p99_ns;
	double max_stall_ns;
};

/* `median`, `min` and `max`, or NULL if there are no values.  It sorts them. */
json_t *spread_of(double *values, size_t count);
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
/* A new list of the complete runs that have that `engine` label */
json_t *runs_of(const json_t *runs, const char *engine);
/*
 * layers.c: fill each of @layers in from its runs.  They come from the top down, and
 * each is an object with its name in `layer`.
 */
void compare_layers(json_t *layers, const json_t *runs, bool one_machine);

#endif
