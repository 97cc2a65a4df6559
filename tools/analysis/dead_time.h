/* SPDX-License-Identifier: GPL-2.0 */
/* Time in which data was due and none came, from what both ends know */
#ifndef SGEN_ANALYSIS_DEAD_TIME_H
#define SGEN_ANALYSIS_DEAD_TIME_H

#include "model/run.h"

/*
 * Give a direction its longest stall, and stretch its receivers' clocks over a dead start
 * or end.  Its streams must have their exact `lost`.  It may have only one end.
 */
void dead_time_add(struct direction *direction, const struct sgen_settings *settings);

#endif
