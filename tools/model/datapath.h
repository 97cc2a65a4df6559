/* SPDX-License-Identifier: GPL-2.0 */
/* What an end's datapath means for its result */
#ifndef SGEN_MODEL_DATAPATH_H
#define SGEN_MODEL_DATAPATH_H

#include "json.h"

/* Give each end of @direction its `datapath`, `packets_per_second` and `bypassed`. */
void datapath_describe(json_t *direction);
/* A line for each end that bypassed anything */
void print_bypassed(const json_t *direction);
/* The same once for all of @runs, with @prefix before each line */
void print_bypassed_in_any(const json_t *runs, const char *prefix);

static inline bool uses_driver(const json_t *end)
{
	return !strcmp(word(end, "datapath"), "driver");
}

/* Its workers then do next to nothing, so their CPU time is not its cost. */
static inline bool counts_in_softirq(const json_t *receiver)
{
	return uses_driver(receiver) || !strcmp(word(receiver, "datapath"), "ip");
}

#endif
