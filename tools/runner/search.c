// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "search.h"

/* What is left of the range, in steps of the resolution */
static double steps_left(const struct search *search)
{
	return log(search->failed / (search->passed ?: search->floor)) / log1p(search->resolution);
}

bool search_advance(struct search *search, const struct trial *trial)
{
	if (!search->trials++) {
		if (trial->lossless || !(trial->offered > 0 && trial->datagrams > 0))
			return false;
		search->rate = trial->offered;
		search->floor = fmax(trial->offered * SEARCH_DATAGRAMS_LEAST / trial->datagrams, 1);
	}
	/* A sender that fell short of its rate lost datagrams at the rate that it kept. */
	if (trial->lossless)
		search->passed = search->rate;
	else
		search->failed = fmin(search->rate, trial->offered);
	if (!(steps_left(search) > 1))
		return false;

	/* What got through an overload is a good guess; after that, halve the ratio. */
	if (search->passed)
		search->rate = sqrt(search->passed * search->failed);
	else
		search->rate = fmax(fmin(trial->received, search->failed / 2), search->floor);
	return true;
}

double search_share(const struct search *search)
{
	double left = search->passed ? ceil(log2(steps_left(search))) : SEARCH_USUAL_TRIALS - 1;

	return search->trials / (search->trials + left);
}
