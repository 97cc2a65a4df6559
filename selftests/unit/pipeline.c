// SPDX-License-Identifier: GPL-2.0
/* Several requests outstanding, and the latency of paced ones */
#include "unit.h"

#define LOST U64_MAX

/* How long the reply to a request takes that is sent now */
static u64 (*delay_of)(u64 sequence);
static u32 most_outstanding;

/* The wire carries only the replies, in the order of their arrival. */
static int answer(struct fake *fake, struct sgen_send *send)
{
	const u64 *counters = fake->fsm.stats.value;
	u64 delay_ns = delay_of(send->stamp.sequence);
	struct fake_datagram reply = { .len = send->len, .time_ns = fake_now + delay_ns };
	u32 place;

	most_outstanding = max_t(u32, most_outstanding,
				 counters[SGEN_STAT_DATAGRAMS] + 1 - counters[SGEN_STAT_LOST] -
					 counters[SGEN_STAT_TRANSACTIONS]);
	if (delay_ns == LOST)
		return send->len;
	if (fake->run_state.plan.datagrams)
		fake->run_state.plan.header->write(reply.head, &send->stamp);
	fake_append(fake, &reply);
	for (place = fake->count - 1; place && fake->wire[place - 1].time_ns > reply.time_ns;
	     place--)
		fake->wire[place] = fake->wire[place - 1];
	fake->wire[place] = reply;
	return send->len;
}

/* Like a socket that is nearly full, it takes any part of a call. */
static int echo_some(struct fake *fake, struct sgen_send *send)
{
	struct sgen_send part = { .len = 1 + random_below(send->len) };

	return random_below(4) ? answer(fake, &part) : -EAGAIN;
}

static int receive_bytes(struct sgen_fsm *fsm, u32 room)
{
	struct fake *fake = container_of(fsm, struct fake, fsm);
	u32 got = 0, part;

	while (got < room && fake->read < fake->count &&
	       fake->wire[fake->read].time_ns <= fake_now) {
		part = min(room - got, fake->wire[fake->read].len);
		got += part;
		fake->wire[fake->read].len -= part;
		fake->read += !fake->wire[fake->read].len;
	}
	return (int)got ?: -EAGAIN;
}

static struct fake *start(const char *settings, u64 (*delay)(u64 sequence))
{
	struct fake *fake = fake_start(settings, SGEN_CONNECTED);
	static struct sgen_io_ops ops;

	ops = *fake->fsm.ops;
	if (!fake->run_state.plan.datagrams)
		ops.receive = receive_bytes;
	fake->fsm.ops = &ops;
	fake->on_send = answer;
	fake->unrecorded = true;
	delay_of = delay;
	most_outstanding = 0;
	return fake;
}

static void run_to_the_end(struct fake *fake)
{
	assert_true(fake_run(fake, 100 * SECOND));
	sgen_run_state_leave(&fake->run_state, &fake->fsm, fake_now);
	sgen_run_state_report(&fake->run_state, &fake->stats);
}

static u64 a_millisecond(u64 sequence)
{
	return MS;
}

static void depth_multiplies_the_transactions(void **state)
{
	static const char *const protocols[] = { "protocol=udp", "protocol=tcp" };
	char settings[80];
	struct fake *fake;
	u32 i, depth;

	for (i = 0; i < ARRAY_SIZE(protocols); i++) {
		for (depth = 1; depth <= 27; depth *= 3) {
			sprintf(settings, "%s role=request duration=100ms depth=%u", protocols[i],
				depth);
			fake = start(settings, a_millisecond);
			run_to_the_end(fake);
			assert_int_equal(stat_of(fake, TRANSACTIONS), 100 * depth);
			assert_int_equal(stat_of(fake, MIN_NS), MS);
			assert_int_equal(stat_of(fake, MAX_NS), MS);
			fake_free(fake);
		}
	}
}

static u64 three_faults(u64 sequence)
{
	if (sequence == 3)
		return LOST;
	if (sequence == 7)
		return 260 * MS;
	return sequence == 20 ? 5 * MS : MS;
}

static void a_lost_or_slow_reply_holds_up_only_its_own_place(void **state)
{
	struct fake *fake = start("protocol=udp role=request count=1000 depth=4", three_faults);

	run_to_the_end(fake);
	assert_int_equal(most_outstanding, 4);
	assert_int_equal(stat_of(fake, TRANSACTIONS), 998);
	assert_int_equal(stat_of(fake, LOST), 2);
	assert_int_equal(stat_of(fake, LATE), 1);
	assert_int_equal(stat_of(fake, REORDERED), 1);
	assert_int_equal(stat_of(fake, P99_NS) / (MS / 10), 10);
	assert_int_equal(stat_of(fake, MAX_NS), 5 * MS);
	/* Two places for 250 ms, and four for the other 500 requests */
	assert_in_range(stat_of(fake, ELAPSED_NS), 374 * MS, 380 * MS);
	fake_free(fake);
}

static void a_request_that_was_overtaken_is_no_stall(void **state)
{
	struct fake *fake = start("protocol=udp role=request count=5 depth=4 rate=10pps",
				  three_faults);

	run_to_the_end(fake);
	assert_int_equal(stat_of(fake, LOST), 1);
	/* From the lost request to the reply to the next */
	assert_int_equal(stat_of(fake, LONGEST_STALL_NS), 101 * MS);
	fake_free(fake);
}

static u64 dropped, delayed;

static u64 any_fate(u64 sequence)
{
	if (!random_below(10)) {
		dropped++;
		return LOST;
	}
	if (random_below(10))
		return 1 + random_below(9 * MS);
	delayed++;
	return 11 * MS + random_below(MS);
}

static void every_request_is_answered_or_lost_once(void **state)
{
	char settings[128];
	struct fake *fake;
	u32 round, depth;

	for (round = 0; round < 30; round++) {
		depth = 1 + random_below(round % 2 ? 8 : SGEN_DEPTH_MAX);
		sprintf(settings,
			"protocol=udp role=request count=3000 reply_timeout=10ms first_sequence=4294967000 depth=%u",
			depth);
		dropped = 0;
		delayed = 0;
		fake = start(settings, any_fate);
		run_to_the_end(fake);
		assert_int_equal(most_outstanding, depth);
		assert_int_equal(stat_of(fake, LOST), dropped + delayed);
		assert_int_equal(stat_of(fake, TRANSACTIONS), 3000 - dropped - delayed);
		assert_in_range(stat_of(fake, LATE), delayed - min_t(u64, delayed, depth), delayed);
		fake_free(fake);
	}
}

static void a_worker_that_was_held_up_loses_no_reply(void **state)
{
	struct fake *fake = start("protocol=udp role=request count=2000 depth=500", a_millisecond);

	assert_false(fake_run(fake, MS / 2));
	fake_now += SECOND;
	run_to_the_end(fake);
	assert_int_equal(stat_of(fake, TRANSACTIONS), 2000);
	fake_free(fake);
}

static void requests_and_replies_may_be_cut_anywhere(void **state)
{
	char settings[80];
	struct fake *fake;
	u32 round, size;

	for (round = 0; round < 100; round++) {
		size = 1 + random_below(BIT(random_below(20)));
		sprintf(settings, "role=request count=200 size=%u depth=%llu", size,
			1 + random_below(40));
		fake = start(settings, a_millisecond);
		fake->on_send = echo_some;
		run_to_the_end(fake);
		assert_int_equal(stat_of(fake, TRANSACTIONS), 200);
		assert_int_equal(stat_of(fake, BYTES), 200 * size);
		assert_int_equal(stat_of(fake, REPLY_BYTES), 200 * size);
		assert_true(stat_of(fake, MIN_NS) >= MS);
		fake_free(fake);
	}
}

static u64 began_ns;

/* Nothing is answered in the second of four seconds. */
static u64 a_second_of_silence(u64 sequence)
{
	u64 at_ns = fake_now - began_ns;

	return at_ns >= SECOND && at_ns < 2 * SECOND ? 2 * SECOND - at_ns + 1000 : 1000;
}

/* A quarter of the requests wait for up to a second, evenly spread. */
static void a_stall_delays_every_request_that_was_due(void **state)
{
	static const char *const variants[] = { "protocol=tcp depth=1", "protocol=tcp depth=16",
						"protocol=udp depth=1", "protocol=udp depth=16" };
	char settings[128];
	struct fake *fake;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(variants); i++) {
		sprintf(settings, "%s role=request count=4000 rate=1000pps reply_timeout=2",
			variants[i]);
		began_ns = fake_now;
		fake = start(settings, a_second_of_silence);
		run_to_the_end(fake);
		assert_int_equal(stat_of(fake, TRANSACTIONS), 4000);
		assert_in_range(stat_of(fake, P50_NS), 1000, 1010);
		assert_in_range(stat_of(fake, P90_NS), 590 * MS, 610 * MS);
		assert_in_range(stat_of(fake, P99_NS), 950 * MS, 970 * MS);
		assert_in_range(stat_of(fake, ELAPSED_NS), 3999 * MS, 4002 * MS);
		assert_in_range(stat_of(fake, LONGEST_STALL_NS), 999 * MS, 1001 * MS);
		fake_free(fake);
	}
}

static void a_rate_out_of_reach_ends_on_time_and_says_so(void **state)
{
	struct fake *fake = start("role=request duration=1 rate=4000pps depth=2", a_millisecond);

	run_to_the_end(fake);
	assert_in_range(stat_of(fake, ELAPSED_NS), SECOND, SECOND + 2 * MS);
	assert_in_range(stat_of(fake, STALLED_NS), 499 * MS, 501 * MS);
	assert_in_range(stat_of(fake, MAX_NS), 499 * MS, 502 * MS);
	fake_free(fake);
}

static u64 never(u64 sequence)
{
	return LOST;
}

static void silence_fails_however_slowly_the_depth_fills(void **state)
{
	struct fake *fake = start("role=request rate=10pps depth=1000 idle_timeout=1", never);

	assert_true(fake_run(fake, 2 * SECOND));
	assert_int_equal(fake->fsm.error, -ETIME);
	assert_int_equal(stat_of(fake, LONGEST_STALL_NS), SECOND);
	fake_free(fake);
}

static const struct CMUnitTest tests[] = {
	TEST(depth_multiplies_the_transactions),
	TEST(a_lost_or_slow_reply_holds_up_only_its_own_place),
	TEST(a_request_that_was_overtaken_is_no_stall),
	TEST(every_request_is_answered_or_lost_once),
	TEST(a_worker_that_was_held_up_loses_no_reply),
	TEST(requests_and_replies_may_be_cut_anywhere),
	TEST(a_stall_delays_every_request_that_was_due),
	TEST(a_rate_out_of_reach_ends_on_time_and_says_so),
	TEST(silence_fails_however_slowly_the_depth_fills),
};

GROUP(pipeline)
