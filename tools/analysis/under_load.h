/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SGEN_ANALYSIS_UNDER_LOAD_H
#define SGEN_ANALYSIS_UNDER_LOAD_H

#include "model/run.h"

/*
 * The first direction of @run has round trips that were sent for @span_ns, and the others
 * are their load.  Move those to `load`, and set the round trips against the @idle ones.
 * If @error is set already, or the two cannot be compared, the run is left incomplete and
 * without an added delay.
 */
int under_load_add(struct run *run, const struct direction *idle, double span_ns,
		   struct sgen_error *error);

#endif
