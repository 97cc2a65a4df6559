/* SPDX-License-Identifier: GPL-2.0 */
/* Prints what several runs say together: repeats, sweeps, matrices, costs and differences */
#ifndef SGEN_OUTPUT_TABLES_H
#define SGEN_OUTPUT_TABLES_H

#include "result.h"

void print_spreads(const struct summary_list *summaries);
void print_sweep(const struct summary_list *summaries, const char *title);
/* The table of one point of a sweep, which is absent if there was no sweep */
void print_matrix(const struct document *document, const struct text_map *point);
void print_failures(const struct failure_list *failures);

/* costs.c */
void print_comparison(const struct comparison *comparison);

/* difference.c */
void print_difference(const struct difference *difference);
void print_differences(const struct difference_list *differences);
struct human describe_regression(const struct difference *difference);

#endif
