/* SPDX-License-Identifier: GPL-2.0 */
/* Results for people, from the JSON that holds them */
#ifndef SGEN_OUTPUT_TEXT_H
#define SGEN_OUTPUT_TEXT_H

#include <jansson.h>

#include "core/settings.h"

void print_interval(const char *label, const json_t *interval, u64 period_ns);
/* One end's figures; @side is "sender" or "receiver". */
void print_summary(const char *side, const json_t *figures);
/* A line for each thing that was out of the ordinary */
/* A direction's longest, between those two texts; or nothing if it is short */
void print_stall(const char *before, const json_t *direction, const char *after);
/* Say what the total's time covers, if a sink's streams did not all run at once. */
void print_span(const json_t *figures, const json_t *streams);
void print_remarks(const json_t *figures);

void print_flow_line(const json_t *flow, bool first);
void print_flow(const json_t *flow, const struct sgen_settings *settings);

#endif
