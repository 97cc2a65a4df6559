/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a direction's host counters, line rate, drops and bottleneck */
#ifndef SGEN_OUTPUT_DIAGNOSIS_H
#define SGEN_OUTPUT_DIAGNOSIS_H

#include "model/run.h"

void print_findings(const struct direction *direction);
/* A line, after @prefix, for each side at which any of @runs had the driver datapath */
void print_bypassed_in_any(const struct run_list *runs, const char *prefix);

#endif
