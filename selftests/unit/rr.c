// SPDX-License-Identifier: GPL-2.0
#include "unit.h"

static int by_value(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static void percentiles_are_within_a_percent_of_the_sorted_samples(void **state)
{
	static const u32 marks[][2] = {
		{ SGEN_STAT_P50_NS, 500 },
		{ SGEN_STAT_P90_NS, 900 },
		{ SGEN_STAT_P99_NS, 990 },
		{ SGEN_STAT_P999_NS, 999 },
	};
	static struct sgen_histogram workers[3];
	static u64 samples[5000];
	u32 round, count, i;

	for (round = 0; round < 200; round++) {
		struct sgen_stats stats = {};

		memset(workers, 0, sizeof(workers));
		workers[0].next = &workers[1];
		workers[1].next = &workers[2];
		count = 1 + random_below(ARRAY_SIZE(samples));
		for (i = 0; i < count; i++) {
			samples[i] = random_below(BIT_ULL(1 + random_below(40)));
			sgen_histogram_add(&workers[random_below(3)], samples[i]);
		}
		qsort(samples, count, sizeof(*samples), by_value);
		sgen_histogram_report(workers, &stats, SGEN_STAT_MIN_NS);
		assert_int_equal(stats.value[SGEN_STAT_MIN_NS], samples[0]);
		assert_int_equal(stats.value[SGEN_STAT_MAX_NS], samples[count - 1]);
		for (i = 0; i < ARRAY_SIZE(marks); i++) {
			u64 truth = samples[(count * marks[i][1] + 999) / 1000 - 1];

			assert_in_range(stats.value[marks[i][0]], truth - truth / 128,
					truth + truth / 128);
		}
	}
}

static void absurd_times_stay_in_the_histogram(void **state)
{
	static struct sgen_histogram histogram;
	struct sgen_stats stats = {};

	sgen_histogram_add(&histogram, U64_MAX);
	sgen_histogram_report(&histogram, &stats, SGEN_STAT_MIN_NS);
	assert_int_equal(stats.value[SGEN_STAT_P50_NS], U64_MAX);
}

/* The wire carries only the replies: request N's comes after 1 ms, but for two. */
static int answer_requests(struct fake *fake, struct sgen_send *send)
{
	struct fake_datagram reply = { .len = send->len, .time_ns = fake_now + MS };

	fake->run_state.plan.header->write(reply.head, &send->stamp);
	if (send->stamp.sequence == 7)
		reply.time_ns = fake_now + 250 * MS + MS / 2;
	if (send->stamp.sequence != 3)
		fake_append(fake, &reply);
	return send->len;
}

static void a_late_reply_is_not_taken_for_the_next(void **state)
{
	struct fake *fake = fake_start("protocol=udp role=request count=10", SGEN_CONNECTED);

	fake->on_send = answer_requests;
	fake->unrecorded = true;
	assert_true(fake_run(fake, SECOND));
	sgen_run_state_leave(&fake->run_state, &fake->fsm, fake_now);
	sgen_run_state_report(&fake->run_state, &fake->stats);
	assert_int_equal(stat_of(fake, TRANSACTIONS), 8);
	assert_int_equal(stat_of(fake, LOST), 2);
	assert_int_equal(stat_of(fake, LATE), 1);
	assert_int_equal(stat_of(fake, MIN_NS), MS);
	assert_int_equal(stat_of(fake, MAX_NS), MS);
	fake_free(fake);
}

static const struct CMUnitTest tests[] = {
	TEST(percentiles_are_within_a_percent_of_the_sorted_samples),
	TEST(absurd_times_stay_in_the_histogram),
	TEST(a_late_reply_is_not_taken_for_the_next),
};

GROUP(rr)
