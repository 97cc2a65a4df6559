/* SPDX-License-Identifier: GPL-2.0 */
/* The two ends' intervals of one direction, put side by side by their times */
#ifndef SGEN_RUNNER_PAIRING_H
#define SGEN_RUNNER_PAIRING_H

#include "model/json.h"

enum side {
	SENDER,
	RECEIVER,
	SIDES
};

struct pairing {
	u64 period_ns;
	u64 early_ns; /* how long before its time a cut may come */
	json_t *waiting[SIDES];
	bool ended[SIDES];
	u64 elapsed_ns[SIDES]; /* of an end that has ended; SGEN_NEVER if it was lost */
};

/* Without @exact_cuts, as from an older agent, each counts for the nearest period. */
void pairing_init(struct pairing *pairing, u64 period_ns, bool exact_cuts);
void pairing_free(struct pairing *pairing);
/* @figures becomes the pairing's to change. */
void pairing_add(struct pairing *pairing, enum side side, json_t *figures);
/* No more will come from that end.  @totals is NULL if it was lost. */
void pairing_end(struct pairing *pairing, enum side side, const json_t *totals);
/* The next interval that is complete, with `sender` and `receiver`; else NULL */
json_t *pairing_take(struct pairing *pairing);

#endif
