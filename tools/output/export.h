/* SPDX-License-Identifier: GPL-2.0 */
/* Prints results for spreadsheets, scripts and test harnesses */
#ifndef SGEN_OUTPUT_EXPORT_H
#define SGEN_OUTPUT_EXPORT_H

#include "model/document.h"

void print_csv(const struct run_list *runs);
void print_ktap(const struct document *document, int status, bool as_tap);
/* A line of --json-stream.  @run counts from 0. */
void print_interval_event(size_t run, const char *flow, const struct direction *direction,
			  const struct interval *interval);

#endif
