// SPDX-License-Identifier: GPL-2.0
#include "unit.h"

/* Run a sender to its end, then turn the clock back for the sink. */
static struct fake *record(const char *settings)
{
	struct fake *sender = fake_start(settings, SGEN_CONNECTED);
	u64 start_ns = fake_now;

	assert_true(fake_run(sender, 100 * SECOND));
	fake_now = start_ns;
	return sender;
}

static void arrive(struct fake *sink, struct fake_datagram datagram, u16 port, u64 delay_ns)
{
	sgen_address_set_ipv4(&datagram.source, "\xc0\0\2\1", port);
	datagram.time_ns += delay_ns;
	/* The fake sends no payload, and zeros would pass for pktgen's. */
	if (datagram.head[0] != 's')
		datagram.head[SGEN_HEAD_SIZE - 1] = '?';
	fake_append(sink, &datagram);
}

static int by_time(const void *a, const void *b)
{
	const struct fake_datagram *left = a, *right = b;

	return (left->time_ns > right->time_ns) - (left->time_ns < right->time_ns);
}

static void sent_is_received_plus_lost_on_any_path(void **state)
{
	u64 received, duplicates, copies;
	u32 round, port, i;

	for (round = 0; round < 100; round++) {
		struct fake *sender = record("protocol=udp size=100 count=500 rate=10kpps");
		struct fake *sink = fake_start("protocol=udp role=sink streams=3",
					       SGEN_UNCONNECTED);
		u64 loss = random_below(101), spread_ns = 1 + random_below(400 * MS);

		received = 0;
		duplicates = 0;
		for (port = 1; port <= 3; port++) {
			u32 surviving_marker = 500 + random_below(7);

			for (i = 0; i < sender->count; i++) {
				copies = random_below(100) >= loss || i == surviving_marker;
				copies += copies && !random_below(10);
				received += i < 500 && copies;
				duplicates += i < 500 && copies > 1;
				/* Copies travel together, or one could miss the end. */
				for (; copies; copies--)
					arrive(sink, sender->wire[i], port,
					       (i * 7919ULL + port) * MS % spread_ns);
			}
		}
		qsort(sink->wire, sink->count, sizeof(*sink->wire), by_time);
		assert_true(fake_run(sink, 5 * SECOND));
		assert_int_equal(stat_of(sink, DATAGRAMS), received);
		assert_int_equal(stat_of(sink, BYTES), 100 * received);
		assert_int_equal(stat_of(sink, LOST), 1500 - received);
		assert_int_equal(stat_of(sink, DUPLICATES), duplicates);
		assert_int_equal(stat_of(sink, TAIL_UNKNOWN), 0);
		fake_free(sender);
		fake_free(sink);
	}
}

static u32 by_port(const struct fake_datagram *datagram)
{
	return datagram->source.port % FAKE_CPUS;
}

static u32 at_random(const struct fake_datagram *datagram)
{
	return random_below(FAKE_CPUS);
}

/* Three senders' traffic, with loss, copies, strangers and reordering, in bursts */
static struct fake *sink_of_chaos(const char *settings, const struct fake *sender, u64 seed)
{
	struct fake *sink = fake_start(settings, SGEN_UNCONNECTED);
	struct fake_datagram datagram;
	u32 port, i, dice;

	for (i = 0; i < sender->count; i++) {
		for (port = 1; port <= 3; port++) {
			dice = ((seed + 3 * i + port) * 0x9e3779b97f4a7c15) >> 58;
			datagram = sender->wire[dice == 1 && i > 9 ? i - 9 : i];
			datagram.time_ns = fake_now + i / 8 * MS;
			datagram.head[1] ^= dice == 2;
			if (dice > 0)
				arrive(sink, datagram, port, 0);
			if (dice == 3)
				arrive(sink, datagram, port, 0);
		}
	}
	return sink;
}

static void counting_on_each_cpu_changes_no_count(void **state)
{
	static const char *const settings[] = { "protocol=udp role=sink streams=3",
						"protocol=udp role=sink streams=3 header=none",
						"protocol=udp role=sink streams=3 count=700" };
	struct fake *sender = record("protocol=udp size=100 count=500 rate=10kpps");
	u64 start_ns = fake_now;
	struct fake *one, *many;
	u32 round, id;

	for (round = 0; round < 60; round++) {
		u64 seed = random_below(U32_MAX);

		fake_now = start_ns;
		one = sink_of_chaos(settings[round % 3], sender, seed);
		assert_true(fake_run(one, 30 * SECOND));
		fake_now = start_ns;
		many = sink_of_chaos(settings[round % 3], sender, seed);
		many->cpu_of = round % 2 ? by_port : at_random;
		assert_true(fake_run(many, 30 * SECOND));

		assert_memory_equal(many->stats.present, one->stats.present, SGEN_STATS);
		for (id = SGEN_STAT_BYTES; id < SGEN_STATS; id++)
			if (sgen_stat_table[id].kind == SGEN_STAT_SUM && id != SGEN_STAT_CALLS)
				assert_int_equal(many->stats.value[id], one->stats.value[id]);
		if (round % 3 < 2 && many->cpu_of == by_port)
			assert_true(many->counted_on_cpus > stat_of(many, DATAGRAMS) * 9 / 10);
		fake_free(one);
		fake_free(many);
	}
	fake_free(sender);
}

static void the_rate_is_not_overstated_for_few_datagrams(void **state)
{
	struct fake *sender = record("protocol=udp size=1250 count=4 rate=10k");
	struct fake *sink = fake_start("protocol=udp role=sink", SGEN_UNCONNECTED);
	u32 i;

	for (i = 0; i < sender->count; i++)
		arrive(sink, sender->wire[i], 1, 30 * SECOND);
	assert_true(fake_run(sink, 60 * SECOND));
	assert_int_equal(stat_of(sink, ELAPSED_NS), 4 * SECOND);
	assert_in_range(stat_of(sender, ELAPSED_NS), 4 * SECOND, 4 * SECOND + MS);
	assert_int_equal(stat_of(sink, JITTER_NS), 0);
	fake_free(sender);
	fake_free(sink);
}

/* The last quarter comes between its reading of the clock and of the socket. */
static void a_stalled_sink_does_not_overstate_the_rate(void **state)
{
	static const char *const cases[] = { "protocol=udp role=sink",
					     "protocol=udp role=sink count=20" };
	u32 round, i;

	for (round = 0; round < ARRAY_SIZE(cases); round++) {
		struct fake *sender = record("protocol=udp size=1250 count=20 rate=100k");
		struct fake *sink = fake_start(cases[round], SGEN_UNCONNECTED);

		for (i = 0; i < sender->count; i++)
			arrive(sink, sender->wire[i], 1, 0);
		sink->stall_from_ns = fake_now + 1450 * MS;
		sink->stall_ns = 600 * MS;
		assert_true(fake_run(sink, 60 * SECOND));
		assert_int_equal(stat_of(sink, DATAGRAMS), 20);
		assert_in_range(stat_of(sink, ELAPSED_NS), 2 * SECOND, 2300 * MS);
		fake_free(sender);
		fake_free(sink);
	}
}

static void a_burst_read_at_once_takes_the_senders_time(void **state)
{
	struct fake *sender = record("protocol=udp size=1250 count=10 rate=1M");
	struct fake *sink = fake_start("protocol=udp role=sink", SGEN_UNCONNECTED);
	u32 i;

	for (i = 0; i < sender->count; i++)
		arrive(sink, sender->wire[i], 1, 0);
	fake_now += SECOND;
	assert_true(fake_run(sink, SECOND));
	assert_in_range(stat_of(sink, ELAPSED_NS), 100 * MS, 101 * MS);
	fake_free(sender);
	fake_free(sink);
}

static void streams_that_take_turns_share_one_clock(void **state)
{
	struct fake *sender = record("protocol=udp size=1250 count=2 rate=10k");
	struct fake *sink = fake_start("protocol=udp role=sink streams=4", SGEN_UNCONNECTED);
	u32 port, i;

	for (port = 0; port < 4; port++)
		for (i = 0; i < sender->count; i++)
			arrive(sink, sender->wire[i], port + 1, port * 250 * MS);
	qsort(sink->wire, sink->count, sizeof(*sink->wire), by_time);
	assert_true(fake_run(sink, 60 * SECOND));
	assert_in_range(stat_of(sink, ELAPSED_NS), 2 * SECOND - MS, 2 * SECOND + MS);
	fake_free(sender);
	fake_free(sink);
}

static void jitter_settles_at_the_change_in_transit_time(void **state)
{
	struct fake *sender = record("protocol=udp count=500 rate=100pps");
	struct fake *sink = fake_start("protocol=udp role=sink", SGEN_UNCONNECTED);
	u32 i;

	for (i = 0; i < 500; i++)
		arrive(sink, sender->wire[i], 1, i % 2 * 3 * MS);
	assert_true(fake_run(sink, 60 * SECOND));
	assert_in_range(stat_of(sink, JITTER_NS), 3 * MS - 10, 3 * MS + 10);
	assert_int_equal(sink->fsm.end, SGEN_END_IDLE);
	assert_int_equal(stat_of(sink, TAIL_UNKNOWN), 1);
	assert_in_range(stat_of(sink, ELAPSED_NS), 5 * SECOND, 5 * SECOND + 4 * MS);
	fake_free(sender);
	fake_free(sink);
}

static void ended_sources_make_room_for_new_ones(void **state)
{
	struct fake *sink = fake_start("protocol=udp role=sink persist=1", SGEN_UNCONNECTED);
	struct fake *sender = record("protocol=udp size=100 count=2");
	u32 port, i;

	for (port = 1; port <= 3000; port++)
		for (i = 1; i < sender->count; i++)
			arrive(sink, sender->wire[i], port, port * SECOND);
	assert_false(fake_run(sink, 4000 * SECOND));
	assert_int_equal(stat_of(sink, STREAMS), 3000);
	assert_int_equal(stat_of(sink, DATAGRAMS), 3000);
	assert_int_equal(stat_of(sink, LOST), 3000);
	assert_int_equal(stat_of(sink, UNTRACKED), 0);
	assert_true(sink->fsm.sink.sources.count <= SGEN_ROWS_KEPT);
	fake_free(sender);
	fake_free(sink);
}

/* Real datagrams and markers, with any of their bytes changed */
static void garbage_is_survived_and_never_overcounted(void **state)
{
	struct fake *sink = fake_start("protocol=udp role=sink persist=1 idle_timeout=1",
				       SGEN_UNCONNECTED);
	struct fake *sender = record("protocol=udp size=32 count=7");
	u32 i, changes;

	for (i = 0; i < 200000; i++) {
		struct fake_datagram datagram = sender->wire[random_below(sender->count)];

		for (changes = random_below(4); changes; changes--)
			datagram.head[random_below(SGEN_HEAD_SIZE)] = random_below(256);
		if (!random_below(10))
			datagram.len = random_below(40);
		datagram.time_ns = fake_now;
		arrive(sink, datagram, random_below(1500), i * MS);
	}
	assert_false(fake_run(sink, 300 * SECOND));
	assert_int_equal(stat_of(sink, CALLS), 200000);
	assert_in_range(stat_of(sink, DATAGRAMS) + stat_of(sink, DUPLICATES) + stat_of(sink, LATE) +
				stat_of(sink, FOREIGN) + stat_of(sink, UNTRACKED),
			100000, 200000);
	assert_int_equal(sink->fsm.sink.open, 0);
	fake_free(sender);
	fake_free(sink);
}

/* pktgen's packet number @n, from 0: each is sent @copies times, from the next of @ports. */
static void arrive_from_pktgen(struct fake *sink, u32 n, u32 copies, u32 ports, u16 first_port)
{
	const struct sgen_stamp stamp = { 1 + n / copies * copies, 1,
					  n / copies * 16 + first_port % 16 };
	struct fake_datagram datagram = { .len = 16 + ports % 2 * 2, .time_ns = fake_now };

	sgen_header_table[SGEN_HEADER_PKTGEN].write(datagram.head, &stamp);
	sgen_address_set_ipv4(&datagram.source, "\xc0\0\2\1", first_port + n / copies % ports);
	fake_append(sink, &datagram);
}

static void pktgen_is_counted_whatever_its_ports_and_repeats(void **state)
{
	u32 round, n, lost;

	for (round = 0; round < 200; round++) {
		struct fake *sink = fake_start("protocol=udp role=sink", SGEN_UNCONNECTED);
		u32 copies = 1 + random_below(3) * random_below(20), total = 100 * copies;
		u32 ports = 1 + random_below(2) * random_below(5000), loss = random_below(3) * 10;

		/* Loss among the last packet's copies is loss at the tail, which is unknown. */
		for (n = 0, lost = 0; n < total; n++)
			if (n < total - copies && random_below(100) < loss)
				lost++;
			else
				arrive_from_pktgen(sink, n, copies, ports, 9);
		assert_true(fake_run(sink, 60 * SECOND));
		assert_int_equal(stat_of(sink, DATAGRAMS), total - lost);
		assert_int_equal(stat_of(sink, BYTES), sink->wire->len * (total - lost));
		assert_int_equal(stat_of(sink, LOST), lost);
		assert_int_equal(stat_of(sink, DUPLICATES) + stat_of(sink, REORDERED), 0);
		assert_int_equal(stat_of(sink, STREAMS), 1);
		fake_free(sink);
	}
}

static void a_marker_shows_that_zeros_were_not_from_pktgen(void **state)
{
	struct fake *sender = record("protocol=udp size=100 count=50 payload=zero");
	struct fake *sink = fake_start("protocol=udp role=sink", SGEN_UNCONNECTED);
	u32 i;

	for (i = 0; i < 2 * sender->count; i++) {
		struct fake_datagram datagram = sender->wire[i / 2];

		sgen_address_set_ipv4(&datagram.source, "\xc0\0\2\1", 9);
		fake_append(sink, &datagram);
	}
	assert_true(fake_run(sink, 60 * SECOND));
	assert_int_equal(stat_of(sink, DATAGRAMS), 50);
	assert_int_equal(stat_of(sink, DUPLICATES), 50);
	assert_int_equal(stat_of(sink, BYTES), 5000);
	assert_int_equal(stat_of(sink, ZEROCOPY_BYTES), 5000);
	fake_free(sender);
	fake_free(sink);
}

static void pktgen_is_reordered_across_ports(void **state)
{
	struct fake *sink = fake_start("protocol=udp role=sink", SGEN_UNCONNECTED);
	u32 n;

	for (n = 0; n < 100; n++)
		arrive_from_pktgen(sink, n ^ 1, 1, 16, 9);
	assert_true(fake_run(sink, 60 * SECOND));
	assert_int_equal(stat_of(sink, REORDERED), 50);
	assert_int_equal(stat_of(sink, LOST), 0);
	fake_free(sink);
}

static void pktgen_threads_with_a_port_each_are_streams(void **state)
{
	struct fake *sink = fake_start("protocol=udp role=sink", SGEN_UNCONNECTED);
	u32 n;

	for (n = 0; n < 400; n++)
		if (n != 202)
			arrive_from_pktgen(sink, n / 4, 1, 1, 9 + n % 4);
	assert_true(fake_run(sink, 60 * SECOND));
	assert_int_equal(stat_of(sink, STREAMS), 4);
	assert_int_equal(stat_of(sink, DATAGRAMS), 399);
	assert_int_equal(stat_of(sink, LOST), 1);
	fake_free(sink);
}

static void pktgen_threads_part_again_after_a_lost_first_packet(void **state)
{
	struct fake *sink = fake_start("protocol=udp role=sink", SGEN_UNCONNECTED);
	u32 n;

	/* The second thread's 1 fits the gap in the first's numbers. */
	arrive_from_pktgen(sink, 1, 1, 1, 9);
	arrive_from_pktgen(sink, 0, 1, 1, 10);
	arrive_from_pktgen(sink, 1, 1, 1, 10);
	for (n = 4; n < 200; n++)
		if (n != 101)
			arrive_from_pktgen(sink, n / 2, 1, 1, 9 + n % 2);
	assert_true(fake_run(sink, 60 * SECOND));
	assert_int_equal(stat_of(sink, STREAMS), 2);
	assert_int_equal(stat_of(sink, DATAGRAMS), 198);
	assert_int_equal(stat_of(sink, LOST), 2);
	fake_free(sink);
}

static const struct CMUnitTest tests[] = {
	TEST(sent_is_received_plus_lost_on_any_path),
	TEST(counting_on_each_cpu_changes_no_count),
	TEST(the_rate_is_not_overstated_for_few_datagrams),
	TEST(a_stalled_sink_does_not_overstate_the_rate),
	TEST(a_burst_read_at_once_takes_the_senders_time),
	TEST(streams_that_take_turns_share_one_clock),
	TEST(jitter_settles_at_the_change_in_transit_time),
	TEST(ended_sources_make_room_for_new_ones),
	TEST(garbage_is_survived_and_never_overcounted),
	TEST(pktgen_is_counted_whatever_its_ports_and_repeats),
	TEST(a_marker_shows_that_zeros_were_not_from_pktgen),
	TEST(pktgen_is_reordered_across_ports),
	TEST(pktgen_threads_with_a_port_each_are_streams),
	TEST(pktgen_threads_part_again_after_a_lost_first_packet),
};

GROUP(sink)
