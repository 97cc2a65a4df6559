/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SGEN_OUTPUT_UNDER_LOAD_H
#define SGEN_OUTPUT_UNDER_LOAD_H

#include "model/run.h"

/* The added delay and the load's throughput, without an end of line */
void print_added_delay(const struct direction *direction);
/* A table of the idle round trips and the loaded ones */
void print_idle_and_loaded(const struct direction *direction);

#endif
