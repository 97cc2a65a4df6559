/* SPDX-License-Identifier: GPL-2.0 */
/* What an end's datapath means for its result */
#ifndef SGEN_ANALYSIS_DATAPATH_H
#define SGEN_ANALYSIS_DATAPATH_H

#include "model/run.h"

/* Give each end of @direction its `datapath`, `packets_per_second` and `bypassed`. */
void datapath_describe(struct direction *direction);

static inline bool uses_driver(const struct flow_result *end)
{
	return text_is(end->datapath, "driver");
}

/* Its workers then do next to nothing, so their CPU time is not its cost. */
static inline bool counts_in_softirq(const struct flow_result *receiver)
{
	return uses_driver(receiver) || text_is(receiver->datapath, "ip");
}

#endif
