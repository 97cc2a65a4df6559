/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SGEN_OUTPUT_SUBFLOWS_H
#define SGEN_OUTPUT_SUBFLOWS_H

#include "model/run.h"

/* A line for each MPTCP subflow, as the sender saw it if it is known, and else the receiver */
void print_subflows(const struct direction *direction);

#endif
