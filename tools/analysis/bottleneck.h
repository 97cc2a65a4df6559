/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a direction's figures and facts to why it was not faster.  Nothing here
 * looks at a machine, and any figure may be absent, or a stranger's invention.
 */
#ifndef SGEN_ANALYSIS_BOTTLENECK_H
#define SGEN_ANALYSIS_BOTTLENECK_H

#include <jansson.h>

#include "core/settings.h"

/*
 * Add the ceiling, `losses` and `limit`, as far as they apply and can be known.
 * @settings are the sender's, or those of the only end that @direction has.
 */
void bottleneck_add(json_t *direction, const struct sgen_settings *settings);

/*
 * What to hold the CPU times in @facts against, if the traffic took @elapsed_ns.  An
 * observer's, and an earlier release's, span a little more, which is mostly idle.
 */
double cpu_span_ns(const json_t *facts, double elapsed_ns);

#endif
