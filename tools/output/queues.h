/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a row for each queue and each stream, and the snapshots of a stall */
#ifndef SGEN_OUTPUT_QUEUES_H
#define SGEN_OUTPUT_QUEUES_H

#include "model/run.h"

/* These print nothing for a single queue, or a single stream. */
void print_queues(const struct direction *direction);
void print_streams(const struct direction *direction);
void print_stall_snapshots(const struct direction *direction);

#endif
