/* SPDX-License-Identifier: GPL-2.0 */
/* Puts the two ends' intervals of one direction side by side, by their times */
#ifndef SGEN_RUNNER_PAIRING_H
#define SGEN_RUNNER_PAIRING_H

#include "model/run.h"

enum side {
	SENDER,
	RECEIVER,
	SIDES
};

DECLARE_LIST(end_interval_list, end_interval);

struct pairing {
	u64 period_ns;
	u64 early_ns; /* how long before its time a cut may come */
	struct end_interval_list waiting[SIDES];
	bool ended[SIDES];
	u64 elapsed_ns[SIDES]; /* of an end that has ended */
};

/* Without @exact_cuts, as from an older agent, each counts for the nearest period. */
void pairing_init(struct pairing *pairing, u64 period_ns, bool exact_cuts);
void pairing_free(struct pairing *pairing);
void pairing_add(struct pairing *pairing, enum side side, const struct end_interval *interval);
/* No more will come from that end.  @elapsed_ns is its own time, or SGEN_NEVER if it was lost. */
void pairing_end(struct pairing *pairing, enum side side, u64 elapsed_ns);
/* Gives the next interval that is complete, or returns false. */
bool pairing_take(struct pairing *pairing, struct interval *interval);

#endif
