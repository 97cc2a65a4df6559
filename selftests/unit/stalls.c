// SPDX-License-Identifier: GPL-2.0
/* longest_stall_ns, to 10 ms by the fake clock */
#include "unit.h"

static u64 outage_from_ns, outage_to_ns;

static void expect_stall(const struct fake *fake, u64 from_ns, u64 to_ns)
{
	u64 ns = to_ns - from_ns;

	assert_in_range(stat_of(fake, LONGEST_STALL_NS), ns - min_t(u64, ns, 10 * MS),
			ns + 10 * MS);
	if (ns)
		assert_in_range(stat_of(fake, STALL_BEGAN_NS), from_ns - 10 * MS,
				from_ns + 10 * MS);
}

static bool is_out(u64 now)
{
	return now >= outage_from_ns && now < outage_to_ns;
}

/* What a sink makes of that sender, whose data is dropped during the outage */
static struct fake *sink_behind_outage(struct fake *sender, u64 start_ns, bool drops)
{
	struct fake_datagram datagram;
	struct fake *sink;
	u32 i;

	assert_true(fake_run(sender, 100 * SECOND));
	fake_now = start_ns;
	sink = fake_start("protocol=udp role=sink", SGEN_CONNECTED);
	for (i = 0; i < sender->count; i++) {
		datagram = sender->wire[i];
		if (!drops || !is_out(datagram.time_ns) || datagram.len == SGEN_NOTICE_SIZE)
			fake_append(sink, &datagram);
	}
	assert_true(fake_run(sink, 100 * SECOND));
	return sink;
}

static void a_sink_finds_an_outage_at_the_start_in_the_middle_and_at_the_end(void **state)
{
	struct fake *sender, *sink;
	u64 start_ns, len_ns;
	u32 round;

	for (round = 0; round < 60; round++) {
		start_ns = fake_now;
		len_ns = 30 * MS + random_below(2 * SECOND);
		outage_from_ns = start_ns + (3 * SECOND - len_ns) / 2 * (round % 3);
		outage_to_ns = outage_from_ns + len_ns;
		sender = fake_start("protocol=udp size=1000 rate=5M duration=3", SGEN_CONNECTED);
		sink = sink_behind_outage(sender, start_ns, true);
		expect_stall(sink, outage_from_ns, outage_to_ns);
		expect_stall(sender, 0, 0);
		assert_in_range(stat_of(sink, ELAPSED_NS), 2990 * MS, 3010 * MS);
		fake_free(sender);
		fake_free(sink);
	}
}

static void a_sink_finds_a_start_that_was_held_back(void **state)
{
	struct fake *sender, *sink;
	u64 start_ns = fake_now;
	u32 i;

	sender = fake_start("protocol=udp size=1000 rate=5M duration=3", SGEN_CONNECTED);
	assert_true(fake_run(sender, 100 * SECOND));
	fake_now = start_ns;
	sink = fake_start("protocol=udp role=sink", SGEN_CONNECTED);
	for (i = 0; i < sender->count; i++) {
		sender->wire[i].time_ns = max(sender->wire[i].time_ns, start_ns + 800 * MS);
		fake_append(sink, &sender->wire[i]);
	}
	assert_true(fake_run(sink, 100 * SECOND));
	expect_stall(sink, start_ns, start_ns + 800 * MS);
	assert_in_range(stat_of(sink, ELAPSED_NS), 2990 * MS, 3010 * MS);
	fake_free(sender);
	fake_free(sink);
}

static void the_gaps_of_a_slow_flow_are_no_stalls(void **state)
{
	static const char *const settings[] = {
		"protocol=udp size=100 rate=1pps count=2",
		"protocol=udp size=100 rate=1pps count=9",
		"protocol=udp size=100 rate=7pps duration=3",
		"protocol=udp size=100 rate=20pps gso=16 count=64",
	};
	struct fake *sender, *sink;
	u64 start_ns;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(settings); i++) {
		start_ns = fake_now;
		sender = fake_start(settings[i], SGEN_CONNECTED);
		sink = sink_behind_outage(sender, start_ns, false);
		expect_stall(sink, 0, 0);
		expect_stall(sender, 0, 0);
		fake_free(sender);
		fake_free(sink);
	}
}

static int refusal;

static int refuse_in_outage(struct fake *fake, struct sgen_send *send)
{
	return is_out(fake_now) ? refusal : (int)send->len;
}

static void both_ends_find_a_sender_that_cannot_send(void **state)
{
	static const int refusals[] = { -EAGAIN, -ENOBUFS, -ENETUNREACH, -EBUSY };
	struct fake *sender, *sink;
	u64 start_ns;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(refusals); i++) {
		start_ns = fake_now;
		refusal = refusals[i];
		outage_from_ns = start_ns + SECOND;
		outage_to_ns = outage_from_ns + 100 * MS + random_below(SECOND);
		sender = fake_start("protocol=udp size=1000 rate=5M duration=3", SGEN_CONNECTED);
		sender->on_send = refuse_in_outage;
		sink = sink_behind_outage(sender, start_ns, false);
		expect_stall(sender, outage_from_ns, outage_to_ns);
		expect_stall(sink, outage_from_ns, outage_to_ns);
		fake_free(sender);
		fake_free(sink);
	}
}

static void a_tcp_sender_finds_a_pause_in_its_acknowledgments(void **state)
{
	struct fake *fake;
	u32 round;

	for (round = 0; round < 20; round++) {
		fake = fake_start("size=1000 rate=8M duration=4", SGEN_CONNECTED);
		outage_from_ns = fake_now + (round % 2 ? random_below(2 * SECOND) : 0);
		outage_to_ns = outage_from_ns + 300 * MS + random_below(4 * SECOND);
		fake->peer_dies_ns = outage_from_ns;
		assert_false(fake_run(fake, outage_to_ns - fake_now));
		expect_stall(fake, outage_from_ns, outage_to_ns);
		fake->peer_dies_ns = SGEN_NEVER;
		assert_true(fake_run(fake, 10 * SECOND));
		expect_stall(fake, outage_from_ns, outage_to_ns);
		fake_free(fake);
	}
}

/* With little outstanding, it could be a delayed acknowledgment. */
static void a_paced_tcp_sender_finds_one_retransmission_timeout(void **state)
{
	static const char *const settings[] = { "size=1000 rate=8M", "size=64 rate=50k" };
	struct fake *fake;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(settings); i++) {
		fake = fake_start(settings[i], SGEN_CONNECTED);
		sgen_stats_set(&fake->fsm.stats, SGEN_STAT_MSS, 1448);
		outage_from_ns = fake_now;
		fake->peer_dies_ns = fake_now;
		assert_false(fake_run(fake, 204 * MS));
		expect_stall(fake, outage_from_ns, i ? outage_from_ns : fake_now);
		fake_free(fake);
	}
}

static const struct CMUnitTest tests[] = {
	TEST(a_sink_finds_an_outage_at_the_start_in_the_middle_and_at_the_end),
	TEST(a_sink_finds_a_start_that_was_held_back),
	TEST(the_gaps_of_a_slow_flow_are_no_stalls),
	TEST(both_ends_find_a_sender_that_cannot_send),
	TEST(a_tcp_sender_finds_a_pause_in_its_acknowledgments),
	TEST(a_paced_tcp_sender_finds_one_retransmission_timeout),
};

GROUP(stalls)
