/* SPDX-License-Identifier: GPL-2.0 */
/* Tests between two ends, for people */
#ifndef SGEN_OUTPUT_RESULT_H
#define SGEN_OUTPUT_RESULT_H

#include "lib/human.h"
#include "model/json.h"

void print_both_intervals(const json_t *direction, const json_t *interval, bool labelled,
			  u64 period_ns);
/* Each direction's headline, and with @in_full its two ends side by side */
void print_run(const json_t *run, bool in_full);
/* The facts and the verdict of the last of @runs, which were not printed in full */
void print_diagnosis(const json_t *runs);
void print_spreads(const json_t *summary);
void print_turn(const json_t *run, u64 turn, u64 turns);
void print_comparison(const json_t *comparison);
/* layers.c: the part of a comparison that only UDP has */
void print_layers(const json_t *comparison);
/* "from -> to" */
struct human route_of(const json_t *direction);
struct human describe_check(const json_t *check);

#endif
