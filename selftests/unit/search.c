// SPDX-License-Identifier: GPL-2.0
/* The search for the highest lossless rate, against made-up paths */
#include <math.h>

#include "runner/search.h"
#include "unit.h"

#define DATAGRAM_BITS 8000
#define TRIALS_MAX 40

struct path {
	double sender; /* the most that it can offer */
	double capacity;
	double under_overload; /* what gets through then; livelock makes it less */
};

/* Returns the highest rate that passed, or 0. */
static double search_on(struct path path, struct search *search)
{
	struct trial trial;
	double best = 0;

	do {
		trial.offered = fmin(search->rate ?: INFINITY, path.sender);
		trial.lossless = trial.offered <= path.capacity;
		trial.received = trial.lossless ? trial.offered : path.under_overload;
		trial.datagrams = trial.offered / DATAGRAM_BITS;
		if (trial.lossless)
			best = fmax(best, trial.received);
		assert_in_range(search->trials, 0, TRIALS_MAX);
	} while (search_advance(search, &trial));
	return best;
}

static void it_comes_within_the_resolution(void **state)
{
	unsigned int i;

	for (i = 0; i < 2000; i++) {
		struct search search = { i % 2 ? 0.01 : 0.001 };
		struct path path = { .capacity = 1e6 * (1 + random_below(100000)) };
		double best;

		path.sender = path.capacity * (1.001 + random_below(1000) / 10.0);
		path.under_overload = path.capacity * random_below(101) / 100;
		best = search_on(path, &search);
		assert_true(best <= path.capacity);
		assert_true(best * (1 + search.resolution) >= path.capacity);
	}
}

static void a_path_that_takes_all_needs_one_trial(void **state)
{
	struct search search = { 0.01 };

	assert_true(search_on((struct path){ 1e9, 2e9 }, &search) == 1e9);
	assert_int_equal(search.trials, 1);
}

static void a_path_that_always_loses_is_given_up(void **state)
{
	struct search search = { 0.01 };

	assert_true(!search_on((struct path){ 1e10, 0, 1e10 }, &search));
	assert_float_equal(search.rate, SEARCH_DATAGRAMS_LEAST * DATAGRAM_BITS, 1);
}

static void any_answers_end_it(void **state)
{
	static const double figures[] = { 0, 1, 1e3, 1e6, 1e9, 1e13, NAN };
	unsigned int i;

	for (i = 0; i < 5000; i++) {
		struct search search = { 0.0001 };
		struct trial trial;

		do {
			trial = (struct trial){ !random_below(3),
						figures[random_below(ARRAY_SIZE(figures))],
						figures[random_below(ARRAY_SIZE(figures))],
						figures[random_below(ARRAY_SIZE(figures))] };
			assert_in_range(search.trials, 0, 2 * TRIALS_MAX);
			assert_true(!search.trials || (search.rate >= 1 && search.rate <= 1e13));
		} while (search_advance(&search, &trial));
	}
}

static const struct CMUnitTest tests[] = {
	TEST(it_comes_within_the_resolution),
	TEST(a_path_that_takes_all_needs_one_trial),
	TEST(a_path_that_always_loses_is_given_up),
	TEST(any_answers_end_it),
};

GROUP(search)
