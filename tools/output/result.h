/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the results of tests between two ends */
#ifndef SGEN_OUTPUT_RESULT_H
#define SGEN_OUTPUT_RESULT_H

#include "text.h"

/* "from -> to" */
struct human route_between(struct text from, struct text to);
/* "protocol=udp size=512"; and the same with ": " after it, unless it is empty */
struct human point_name(const struct text_map *point);
struct human point_prefix(const struct text_map *point);
struct human describe_threshold(const struct threshold *threshold);

void print_both_intervals(const char *label, const struct interval *interval, u64 period_ns);
/* Each direction's headline, its two ends side by side, and its findings */
void print_run(const struct run *run);
/* One of many runs: each direction's headline, with the run's point and @note in front */
void print_step(const struct run *run, const char *note);
/* One of the runs of compare */
void print_turn(const struct run *run, u64 turn, u64 turns);
/* The findings of the last of @runs, which were not printed in full */
void print_last_findings(const struct run_list *runs);

#endif
