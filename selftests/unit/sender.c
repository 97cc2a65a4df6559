// SPDX-License-Identifier: GPL-2.0
#include "unit.h"

#define MARKERS 7

/* A socket that refuses in every way that is not final, and takes part of a write */
static int be_awkward(struct fake *fake, struct sgen_send *send)
{
	static const int refusals[] = { -EAGAIN, -ENOBUFS, -ECONNREFUSED };

	if (!random_below(3))
		return refusals[random_below(fake->run_state.plan.datagrams ? 3 : 2)];
	return fake->run_state.plan.datagrams ? send->len : 1 + random_below(send->len);
}

/* Returns the bytes of data on the wire, which must be numbered without a gap. */
static u64 check_wire(struct fake *fake)
{
	u32 datagrams = fake->count - MARKERS, i;
	struct sgen_notice marker;
	struct sgen_stamp stamp;
	u64 bytes = 0;

	for (i = 0; i < datagrams; i++) {
		assert_in_range(fake->wire[i].len, 16, fake->run_state.plan.size);
		assert_true(fake->run_state.plan.header->read(fake->wire[i].head, &stamp));
		assert_int_equal(stamp.sequence, i + 1);
		bytes += fake->wire[i].len;
	}
	for (; i < fake->count; i++) {
		assert_true(sgen_notice_read(fake->wire[i].head, fake->wire[i].len, &marker));
		assert_int_equal(marker.datagrams, datagrams);
	}
	assert_int_equal(stat_of(fake, DATAGRAMS), datagrams);
	return bytes;
}

static void any_byte_limit_is_exact(void **state)
{
	int round, ran = 0;
	char text[128];

	for (round = 0; round < 3000; round++) {
		u32 size = 16 + random_below(random_below(2) ? 20 : 3000);
		u32 bytes = 1 + random_below(70 * size);
		bool udp = random_below(4);
		struct fake *fake;

		sprintf(text, "size=%u bytes=%u %s", size, bytes,
			!udp		? "" :
			random_below(2) ? "protocol=udp" :
					  "protocol=udp gso=auto");
		fake = fake_start(text, SGEN_CONNECTED);
		if (!fake) {
			assert_true(udp && (bytes < 16 || size < 31));
			continue;
		}
		fake->on_send = be_awkward;
		assert_true(fake_run(fake, 100 * SECOND));
		assert_int_equal(fake->fsm.end, SGEN_END_BYTES);
		assert_int_equal(stat_of(fake, BYTES), bytes);
		if (udp)
			assert_int_equal(check_wire(fake), bytes);
		fake_free(fake);
		ran++;
	}
	assert_true(ran > 2500);
}

static void shares_add_up(void **state)
{
	u32 round, streams, index;
	u64 sum;

	for (round = 0; round < 2000; round++) {
		const struct sgen_plan plan = {
			.datagrams = random_below(2),
			.size = 1 + random_below(2000),
			.bytes = 1 + random_below(BIT_ULL(1 + random_below(60))),
			.bytes_end = SGEN_END_BYTES,
		};

		streams = 1 + random_below(300);
		for (sum = 0, index = 0; index < streams + 2; index++)
			sum += sgen_plan_share(&plan, index, streams);
		assert_int_equal(sum, plan.bytes);
	}
}

static void ten_seconds_by_default(void **state)
{
	struct fake *fake = fake_start("protocol=udp rate=1M size=1250", SGEN_CONNECTED);
	u32 i;

	assert_true(fake_run(fake, 11 * SECOND));
	assert_int_equal(check_wire(fake), 1250000);
	for (i = 1; i < 1000; i++)
		assert_int_equal(fake->wire[i].time_ns - fake->wire[i - 1].time_ns, 10 * MS);
	assert_in_range(stat_of(fake, ELAPSED_NS), 10 * SECOND, 10 * SECOND + MS);
	fake_free(fake);
}

static void paced_tcp_is_exact_at_any_size(void **state)
{
	char text[128];
	int round;

	for (round = 0; round < 300; round++) {
		u64 rate = 10000 + random_below(1000000), ms = 1 + random_below(3000);
		struct fake *fake;

		sprintf(text, "rate=%llu duration=%llums size=%llu", rate, ms,
			50 + random_below(20000));
		fake = fake_start(text, SGEN_CONNECTED);
		assert_true(fake_run(fake, 4 * SECOND));
		assert_in_range(stat_of(fake, BYTES), rate * ms / 8000, rate * ms / 8000 + 1);
		assert_int_equal(stat_of(fake, STALLED_NS), 0);
		fake_free(fake);
	}
}

static void paced_streams_add_up_to_the_rate(void **state)
{
	const char *text = "rate=10M streams=100 size=64k duration=10";
	u64 bytes = 0;
	int index;

	for (index = 0; index < 100; index++) {
		struct fake *fake = fake_start(text, SGEN_CONNECTED);

		fake->fsm.index = index;
		assert_true(fake_run(fake, 11 * SECOND));
		bytes += stat_of(fake, BYTES);
		fake_free(fake);
	}
	assert_in_range(bytes, 12500000, 12500001);
}

static void tcp_at_ten_kilobits(void **state)
{
	struct fake *fake = fake_start("rate=10k duration=20", SGEN_CONNECTED);

	assert_false(fake_run(fake, SECOND));
	assert_in_range(stat_of(fake, BYTES), 1250 - 64, 1250);
	assert_true(fake_run(fake, 20 * SECOND));
	assert_int_equal(stat_of(fake, BYTES), 25000);
	fake_free(fake);
}

static void the_clock_stops_at_the_last_acknowledgment(void **state)
{
	struct fake *fake = fake_start("bytes=1000000", SGEN_CONNECTED);

	fake->acked_per_ms = 500;
	assert_true(fake_run(fake, 10 * SECOND));
	assert_in_range(stat_of(fake, ELAPSED_NS), 2 * SECOND, 2 * SECOND + MS);
	assert_false(fake->fsm.undelivered);
	fake_free(fake);
}

static void a_stalled_worker_does_not_stop_the_clock_early(void **state)
{
	struct fake *fake = fake_start("bytes=1000000", SGEN_CONNECTED);

	fake->acked_per_ms = 500;
	fake->stall_from_ns = fake_now + SECOND;
	fake->stall_ns = SECOND;
	assert_true(fake_run(fake, 10 * SECOND));
	assert_in_range(stat_of(fake, ELAPSED_NS), 2 * SECOND, 2 * SECOND + 10 * MS);
	fake_free(fake);
}

static void a_late_worker_still_sends_every_marker(void **state)
{
	struct fake *fake = fake_start("protocol=udp size=100 count=1", SGEN_CONNECTED);
	struct sgen_wait wait;

	while (sgen_fsm_run(&fake->fsm, fake_now, &wait))
		fake_now += 3 * SECOND;
	assert_int_equal(fake->count, 1 + 7);
	fake_free(fake);
}

static void a_dead_peer_is_missed_within_the_timeout(void **state)
{
	static const char *const cases[] = { "rate=1M duration=forever", "bytes=1G" };
	int round;

	for (round = 0; round < 40; round++) {
		struct fake *fake = fake_start(cases[round % 2], SGEN_CONNECTED);

		fake->acked_per_ms = 1000;
		fake->peer_dies_ns = fake_now + SECOND + random_below(5 * SECOND);
		assert_true(fake_run(fake, 100 * SECOND));
		assert_int_equal(fake->fsm.error, -ETIME);
		/* Nothing is missed before the next paced send. */
		assert_in_range(fake_now - fake->peer_dies_ns, 9 * SECOND, 10 * SECOND + 10 * MS);
		assert_true(fake->fsm.undelivered);
		fake_free(fake);
	}
}

static void a_stop_is_prompt_with_a_stuck_queue(void **state)
{
	static const char *const cases[] = { "protocol=tcp", "protocol=udp", "protocol=dccp" };
	char text[64];
	int i;

	for (i = 0; i < 3; i++) {
		struct fake *fake;

		sprintf(text, "%s rate=1M idle_timeout=never", cases[i]);
		fake = fake_start(text, SGEN_CONNECTED);
		fake->peer_dies_ns = 0;
		assert_false(fake_run(fake, SECOND));
		sgen_run_state_stop(&fake->run_state, SGEN_END_STOPPED, fake_now);
		assert_true(fake_run(fake, 600 * MS));
		assert_true(fake->fsm.undelivered);
		fake_free(fake);
	}
}

static int refuse_gso(struct fake *fake, struct sgen_send *send)
{
	return fake->gso_size && fake->count >= 20 ? -EIO : (int)send->len;
}

static void gso_falls_back_and_keeps_the_sequence(void **state)
{
	struct fake *fake = fake_start("protocol=udp gso=10 size=20 count=100", SGEN_CONNECTED);

	fake->on_send = refuse_gso;
	assert_true(fake_run(fake, SECOND));
	assert_int_equal(check_wire(fake), 2000);
	assert_int_equal(stat_of(fake, CALLS), 2 + 80);
	assert_int_equal(stat_of(fake, GSO_SEGMENTS), 1);
	fake_free(fake);
}

static int have_no_route(struct fake *fake, struct sgen_send *send)
{
	return -ENETUNREACH;
}

static void fails_after(const char *settings, int (*on_send)(struct fake *, struct sgen_send *),
			u64 after_ns, const char *why)
{
	struct fake *fake = fake_start(settings, SGEN_CONNECTED);

	fake->on_send = on_send;
	assert_false(fake_run(fake, after_ns - 5 * MS));
	assert_true(fake_run(fake, 10 * MS));
	sgen_run_state_leave(&fake->run_state, &fake->fsm, fake_now);
	sgen_run_state_review(&fake->run_state, fake_now);
	assert_int_equal(sgen_run_state_state(&fake->run_state), SGEN_STATE_FAILED);
	assert_non_null(strstr(fake->run_state.error.text, why));
	fake_free(fake);
}

static int have_no_room(struct fake *fake, struct sgen_send *send)
{
	return -EBUSY;
}

static int drop_everything(struct fake *fake, struct sgen_send *send)
{
	return -ENOBUFS;
}

static void a_lasting_udp_error_fails_the_flow(void **state)
{
	fails_after("protocol=udp idle_timeout=1s", have_no_route, SECOND,
		    "network is unreachable");
	fails_after("protocol=udp duration=2s", have_no_route, 2 * SECOND,
		    "network is unreachable");
	fails_after("protocol=udp datapath=driver count=9 idle_timeout=1s", have_no_room, SECOND,
		    "stopped taking packets");
	fails_after("protocol=udp datapath=driver duration=300ms", have_no_room, 300 * MS,
		    "stopped taking packets");
	fails_after("protocol=udp datapath=driver count=9 idle_timeout=1s", drop_everything, SECOND,
		    "stopped taking packets");
}

static int be_refused_once(struct fake *fake, struct sgen_send *send)
{
	fake->on_send = NULL;
	return -ECONNREFUSED;
}

static void a_udp_sender_outlives_a_flap(void **state)
{
	struct fake *fake = fake_start("protocol=udp rate=1000pps count=300 idle_timeout=1s",
				       SGEN_CONNECTED);
	int flap;

	for (flap = 0; flap < 2; flap++) {
		fake->on_send = have_no_route;
		assert_false(fake_run(fake, 900 * MS));
		fake->on_send = be_refused_once;
		assert_false(fake_run(fake, 20 * MS));
	}
	assert_true(fake_run(fake, SECOND));
	assert_int_equal(fake->fsm.end, SGEN_END_COUNT);
	assert_int_equal(stat_of(fake, DATAGRAMS), 300);
	assert_in_range(stat_of(fake, OUTAGE_NS), 1798 * MS, 1800 * MS);
	fake_free(fake);
}

static void the_wait_for_a_transmit_queue_is_counted(void **state)
{
	struct fake *fake = fake_start("protocol=udp datapath=driver rate=1000pps", SGEN_CONNECTED);

	assert_false(fake_run(fake, 100 * MS));
	assert_int_equal(stat_of(fake, QUEUE_WAIT_NS), 0);
	fake->on_send = have_no_room;
	assert_false(fake_run(fake, 300 * MS));
	fake->on_send = NULL;
	assert_false(fake_run(fake, 100 * MS));
	assert_in_range(stat_of(fake, QUEUE_WAIT_NS), 299 * MS, 300 * MS);
	assert_int_equal(stat_of(fake, REFUSED_SENDS), 0);
	fake_free(fake);
}

static int take_long(struct fake *fake, struct sgen_send *send)
{
	fake_now += 50 * MS;
	return send->len;
}

static void a_slow_driver_does_not_hold_up_the_end(void **state)
{
	struct fake *fake = fake_start("protocol=udp datapath=driver duration=1s", SGEN_CONNECTED);

	fake->on_send = take_long;
	assert_true(fake_run(fake, 5 * SECOND));
	assert_in_range(stat_of(fake, ELAPSED_NS), SECOND, 1050 * MS);
	fake_free(fake);
}

static u64 link_bits_per_second, link_free_ns;

/* A socket that has room for a quarter of a millisecond of the link */
static int send_on_link(struct fake *fake, struct sgen_send *send)
{
	if (link_free_ns > fake_now + MS / 4)
		return -EAGAIN;
	link_free_ns = max(link_free_ns, fake_now - MS) +
		       8 * SECOND * send->len / link_bits_per_second;
	return send->len;
}

static int sndbuf_on_link(const char *settings, u64 bits_per_second)
{
	struct fake *fake = fake_start(settings, SGEN_CONNECTED);
	int sndbuf;

	link_bits_per_second = bits_per_second;
	link_free_ns = fake_now;
	fake->on_send = send_on_link;
	fake->unrecorded = true;
	sgen_stats_set(&fake->fsm.stats, SGEN_STAT_SNDBUF, 212992);
	fake_run(fake, 40 * MS);
	sndbuf = 2 * fake->sndbuf;
	fake_free(fake);
	return sndbuf;
}

static void the_udp_send_buffer_follows_the_rate(void **state)
{
	/* In a millisecond, 850 datagrams of 1,472 bytes and their overhead */
	assert_in_range(sndbuf_on_link("protocol=udp", 10000000000), 2000000, 2500000);
	assert_int_equal(sndbuf_on_link("protocol=udp", 100000000000), SZ_4M);
	assert_int_equal(sndbuf_on_link("protocol=udp streams=64", 100000000000), SZ_1M / 2);
	assert_int_equal(sndbuf_on_link("protocol=udp", 100000000), 0);
	assert_int_equal(sndbuf_on_link("protocol=udp sndbuf=64k", 10000000000), 0);
}

/* A doorbell stands for no more than 20 us of a paced flow, and no timer is trusted with less. */
static void a_paced_driver_flow_is_smooth(void **state)
{
	struct fake *fake =
		fake_start("protocol=udp datapath=driver size=18 rate=1Mpps duration=50ms",
			   SGEN_CONNECTED);
	struct sgen_wait wait;

	assert_true(sgen_fsm_run(&fake->fsm, fake_now, &wait));
	assert_true(wait.until_ns <= fake_now);
	assert_true(fake_run(fake, SECOND));
	assert_int_equal(stat_of(fake, DATAGRAMS), 50000);
	assert_int_equal(stat_of(fake, CALLS), 50000 / 20);
	fake_free(fake);
}

static void a_path_without_room_is_refused(void **state)
{
	const struct sgen_settings settings = settings_from("protocol=dccp header=none bytes=100");
	const struct sgen_path path = { .mtu = 1500, .max_payload = 0 };
	struct sgen_error error;
	struct sgen_plan plan;

	assert_int_equal(sgen_plan_make(&plan, &settings, &path, &error), -EMSGSIZE);
}

static const struct CMUnitTest tests[] = {
	TEST(a_path_without_room_is_refused),
	TEST(any_byte_limit_is_exact),
	TEST(shares_add_up),
	TEST(ten_seconds_by_default),
	TEST(tcp_at_ten_kilobits),
	TEST(paced_tcp_is_exact_at_any_size),
	TEST(paced_streams_add_up_to_the_rate),
	TEST(the_clock_stops_at_the_last_acknowledgment),
	TEST(a_stalled_worker_does_not_stop_the_clock_early),
	TEST(a_late_worker_still_sends_every_marker),
	TEST(a_dead_peer_is_missed_within_the_timeout),
	TEST(a_stop_is_prompt_with_a_stuck_queue),
	TEST(gso_falls_back_and_keeps_the_sequence),
	TEST(a_lasting_udp_error_fails_the_flow),
	TEST(a_udp_sender_outlives_a_flap),
	TEST(the_wait_for_a_transmit_queue_is_counted),
	TEST(a_slow_driver_does_not_hold_up_the_end),
	TEST(the_udp_send_buffer_follows_the_rate),
	TEST(a_paced_driver_flow_is_smooth),
};

GROUP(sender)
