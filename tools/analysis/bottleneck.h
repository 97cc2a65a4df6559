/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds why a direction was not faster, from its statistics and host counters.  Nothing
 * here looks at a host, and any number may be absent, or a stranger's invention.
 */
#ifndef SGEN_ANALYSIS_BOTTLENECK_H
#define SGEN_ANALYSIS_BOTTLENECK_H

#include "model/run.h"

/*
 * Add the line rate, the drops and the bottleneck, as far as they apply and can be
 * known.  @settings are the sender's, or those of the only end that @direction has.
 */
void bottleneck_add(struct direction *direction, const struct sgen_settings *settings);

/*
 * The time to hold the CPU times of @snapshot against, if the traffic took @elapsed_ns.
 * An observer's, and an earlier release's, span a little more, which is mostly idle.
 */
double cpu_span_ns(const struct host_snapshot *snapshot, double elapsed_ns);

#endif
