/* SPDX-License-Identifier: GPL-2.0 */
/* Sweeps, matrices and differences, for people */
#ifndef SGEN_OUTPUT_TABLES_H
#define SGEN_OUTPUT_TABLES_H

#include "lib/human.h"
#include "model/json.h"

/* "protocol=udp size=512"; and the same with ": " after it, unless it is empty */
struct human point_name(const json_t *point);
struct human point_prefix(const json_t *point);

/* One of many runs: a line for each direction, with its point and @note in front */
void print_step(const json_t *run, const char *note);
void print_sweep(const json_t *summary, const char *title);
/* The table of one point, or of the only one if that is NULL */
void print_matrix(const json_t *document, const json_t *point);
void print_failures(const json_t *failures);
/* difference.c */
void print_difference(const json_t *difference);
struct human describe_regression(const json_t *difference);

#endif
