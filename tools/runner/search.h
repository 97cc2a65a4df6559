/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing the rates of trials, to find the highest without loss.  Rates are in bit/s. */
#ifndef SGEN_RUNNER_SEARCH_H
#define SGEN_RUNNER_SEARCH_H

#include <stdbool.h>

/* Fewer than this in a trial would show nothing about loss. */
#define SEARCH_DATAGRAMS_LEAST 100
#define SEARCH_USUAL_TRIALS 9

/* All but the resolution begin as 0. */
struct search {
	double resolution; /* as a fraction */
	double rate; /* for the next trial; the first is at the user's own */
	double passed; /* the highest rate that lost nothing */
	double failed; /* the lowest that lost something */
	double floor;
	unsigned int trials;
};

struct trial {
	bool lossless;
	double offered;
	double received;
	double datagrams; /* that were sent */
};

/* Learn from the trial that was run.  Returns true if `rate` is to be tried next. */
bool search_advance(struct search *search, const struct trial *trial);
/* About how much of it is done, from 0 to 1 */
double search_share(const struct search *search);

#endif
