/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping a result small, however long its runs are and however many */
#ifndef SGEN_MODEL_THINNING_H
#define SGEN_MODEL_THINNING_H

#include "json.h"

/* More than an hour of the usual ones, in about 15 MB of memory */
#define INTERVALS_KEPT 4000
/* As indented text, this many stay well within RESULT_BYTES_MAX. */
#define RESULT_VALUES_KEPT 4000000

/*
 * The `intervals` of an object.  When the list is full, neighbours are merged, and
 * the object's `intervals_merged` says how many each one now stands for.
 */
struct interval_list {
	json_t *owner;
	size_t most; /* 0 keeps none */
	void (*merge)(json_t *interval, const json_t *next);
	size_t spared; /* at the list's head: neither merged, nor counted in @most */
	u64 added;
};

/* Of a direction */
struct interval_list interval_list_of(json_t *direction, size_t most);
/* @interval becomes the list's to change. */
void interval_list_add(struct interval_list *list, json_t *interval);

/* What the runs of one command may come to together, in JSON values */
struct result_budget {
	size_t most;
	size_t used;
	unsigned int halvings; /* of @most, to give what one list of details may take */
};

size_t count_values(const json_t *value);
/* What is left of @run when it has been thinned as far as it can be */
size_t count_essential_values(const json_t *run);
/* Count the last of @runs.  While they are too large, their largest details are thinned. */
void result_budget_add(struct result_budget *budget, json_t *runs);
/* Say on standard error what has been thinned. */
void tell_of_thinning(const json_t *runs);

#endif
