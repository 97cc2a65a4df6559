/* SPDX-License-Identifier: GPL-2.0 */
/* What the snapshots of a stall show, in words */
#ifndef SGEN_ANALYSIS_STUCK_H
#define SGEN_ANALYSIS_STUCK_H

#include "lib/human.h"
#include "model/run.h"

/* "was stopped by BQL"; NULL if nothing had stopped it */
const char *describe_stopper(struct queue_stopper stopper);
/* The same, or else that it was hung; NULL if the queue was sound */
const char *describe_queue_state(const struct tx_queue_state *queue);
/* "tx queue 2 of eth0 at the sender was stopped by BQL"; empty if no queue was stuck */
struct human describe_stuck_queue(const struct direction *direction);
/* The same for one host, which is "the @title" */
struct human describe_stuck_among(const struct tx_state_list *devices, const char *title);

#endif
