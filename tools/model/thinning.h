/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps a result small, however long its runs are and however many there are */
#ifndef SGEN_MODEL_THINNING_H
#define SGEN_MODEL_THINNING_H

#include "run.h"

/* More than an hour of one-second intervals */
#define INTERVALS_KEPT 4000
/* As indented text, this many JSON values stay well within RESULT_BYTES_MAX. */
#define RESULT_VALUES_KEPT 4000000

/*
 * Adds intervals to a direction.  When its list is full, neighbours are merged, and
 * its `intervals_merged` says how many each one now stands for.
 */
struct interval_keeper {
	struct direction *direction;
	size_t most; /* 0 keeps none */
	u64 added;
};

void keep_interval(struct interval_keeper *keeper, const struct interval *interval);

/* What the runs of one command may come to together, in JSON values */
struct result_budget {
	size_t most;
	size_t used;
	unsigned int halvings; /* of @most, to give what one list of details may take */
};

/* How many values are left of @run when it has been thinned as far as it can be */
size_t count_essential_values(const struct run *run);
/* Count the last of @runs.  While they are too large, their largest details are thinned. */
void result_budget_add(struct result_budget *budget, struct run_list *runs);

#endif
