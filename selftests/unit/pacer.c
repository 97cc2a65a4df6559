// SPDX-License-Identifier: GPL-2.0
#include "unit.h"

static void no_rounding_builds_up(void **state)
{
	struct sgen_pacer pacer;
	int round, sends;

	for (round = 0; round < 500; round++) {
		u64 rate = 10000 + random_below(SGEN_RATE_MAX >> random_below(30));
		u32 sharers = 1 + random_below(16), size = 1 + random_below(SZ_64K);

		sgen_pacer_start(&pacer, rate, fake_now);
		for (sends = 0; sends < 1000; sends++)
			sgen_pacer_charge(&pacer, size, sharers, sgen_pacer_next(&pacer));
		assert_int_equal(sgen_pacer_next(&pacer) - fake_now,
				 (__uint128_t)8000 * size * sharers * SECOND / rate);
		assert_int_equal(pacer.stalled_ns, 0);
	}
}

/* Send all that is due, as time goes by from @now for @span_ns. */
static int sends_within(struct sgen_pacer *pacer, u64 now, u64 span_ns)
{
	int sends;

	for (sends = 0; max(now, sgen_pacer_next(pacer)) <= now + span_ns; sends++)
		sgen_pacer_charge(pacer, 1250, 1, max(now, sgen_pacer_next(pacer)));
	return sends;
}

static void catching_up_is_bounded(void **state)
{
	u64 woke = fake_now + 5 * SECOND;
	struct sgen_pacer pacer;

	/* One send every 100 us */
	sgen_pacer_start(&pacer, 100000000, fake_now);
	assert_int_equal(sends_within(&pacer, woke, 0), 41);
	assert_int_equal(pacer.stalled_ns, 5 * SECOND - SGEN_PACER_DEBT_NS);
	assert_int_equal(sends_within(&pacer, woke, 10 * MS), 200);
	/* In the end, just the last 100 ms of the stall have been made up. */
	assert_int_equal(41 + 200 + sends_within(&pacer, woke, SECOND), 11001);
}

static void the_extremes_do_not_overflow(void **state)
{
	struct sgen_pacer pacer;

	sgen_pacer_start(&pacer, 1, fake_now);
	sgen_pacer_charge(&pacer, SGEN_SIZE_MAX, SGEN_STREAMS_MAX, fake_now);
	assert_int_equal(sgen_pacer_next(&pacer), SGEN_NEVER);

	sgen_pacer_start(&pacer, SGEN_RATE_MAX, fake_now);
	sgen_pacer_charge(&pacer, SGEN_SIZE_MAX, SGEN_STREAMS_MAX, fake_now);
	assert_int_equal(sgen_pacer_next(&pacer) - fake_now, 879609302);
}

static const struct CMUnitTest tests[] = {
	TEST(no_rounding_builds_up),
	TEST(catching_up_is_bounded),
	TEST(the_extremes_do_not_overflow),
};

GROUP(pacer)
