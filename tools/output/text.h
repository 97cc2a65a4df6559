/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the results of one end */
#ifndef SGEN_OUTPUT_TEXT_H
#define SGEN_OUTPUT_TEXT_H

#include "lib/human.h"
#include "model/document.h"

/* A result's texts may be a stranger's, so they are printed through this. */
static inline struct human shown(struct text text)
{
	return human_name(text_of(text));
}

void print_interval(const char *label, const struct end_interval *interval, u64 period_ns);
void print_summary(const struct flow_result *result, bool sent);
/* Print a direction's longest stall between those two texts, unless it is short. */
void print_stall(const char *before, const struct direction *direction, const char *after);
/* Say what the total's time covers, if a sink's streams did not all run at once. */
void print_span(const struct flow_result *total, const struct stream_list *streams);
/* Print a line for each thing that was out of the ordinary. */
void print_remarks(const struct flow_result *result);
/* Say on standard error what has been thinned. */
void warn_of_thinning(const struct run_list *runs);

void print_flow_line(const struct shown_flow *flow, const char *peer, bool first);
void print_flow(const struct shown_flow *flow, const struct sgen_settings *settings);

#endif
