// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "fixture.h"

static long line_rate_kib(void)
{
	return lround(fixture_judge()->line_rate.value / 8 / 1024);
}

/* What Fast Ethernet carries if @payload takes @wire bytes of it */
static long kib(double payload, double wire)
{
	return lround(100e6 / 8 / 1024 * payload / wire);
}

static void fast_ethernet(void **state)
{
	fixture_start("protocol=udp size=1472", 100e6, 50e6);
	assert_int_equal(line_rate_kib(), 11683);
	assert_int_equal(lround(100 * fixture_judge()->line_rate_percent.value), 5224);
	fixture_start("protocol=udp size=8192", 100e6, 50e6);
	assert_int_equal(line_rate_kib(), 11699);
	fixture_start("protocol=udp size=1424", 100e6, 50e6);
	assert_int_equal(line_rate_kib(), 11666);
	fixture_start("", 100e6, 50e6);
	assert_int_equal(line_rate_kib(), 11493);
}

static void headers_and_fragments(void **state)
{
	static const struct {
		const char *settings;
		int ip_version;
		int payload;
		int wire;
	} cases[] = {
		{ "protocol=udp size=16", 4, 16, 84 },
		{ "protocol=udp size=18", 4, 18, 84 },
		{ "protocol=udp size=19", 4, 19, 85 },
		{ "protocol=udp size=1473", 4, 1473, 1538 + 84 },
		{ "protocol=udp size=2952", 4, 2952, 2 * 1538 },
		{ "protocol=udp size=1452", 6, 1452, 1538 },
		{ "protocol=udp size=1453", 6, 1453, 1534 + 38 + 48 + 13 },
		{ "protocol=dccp size=1424", 4, 1424, 1424 + 16 + 20 + 38 },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		fixture_start(cases[i].settings, 100e6, 1e6);
		fixture_set("sender.facts.ip_version", "%d", cases[i].ip_version);
		assert_int_equal(line_rate_kib(), kib(cases[i].payload, cases[i].wire));
	}
	fixture_start("", 100e6, 1e6);
	fixture_set("sender.mss", "1460");
	fixture_set("sender.facts.sockets.timestamps", "false");
	assert_int_equal(line_rate_kib(), kib(1460, 1538));
	fixture_start("protocol=udp size=1472", 100e6, 1e6);
	fixture_set("sender.facts.path_mtu", "1020");
	assert_int_equal(line_rate_kib(), kib(1472, 1480 + 2 * 58));
}

static void stacked_devices(void **state)
{
	fixture_start("", 100e6, 1e6);
	fixture_set("rx.upper", "'top'");
	fixture_set("receiver.facts.devices.1", "{'name': 'top', 'kind': 'vlan'}");
	assert_int_equal(line_rate_kib(), kib(1448, 1542));

	fixture_start("", 50e6, 1e6);
	fixture_remove("receiver");
	fixture_set("tx.upper", "'top'");
	fixture_set("sender.facts.devices.1", "{'name': 'top', 'kind': 'bond'}");
	json_array_append(fixture_get("sender.facts.devices"), fixture_get("tx"));
	assert_int_equal(line_rate_kib(), 11493);
}

static void the_narrowest_link_counts(void **state)
{
	fixture_start("", 1e9, 1e6);
	fixture_set("rx.speed_bits_per_second", "100e6");
	assert_int_equal(line_rate_kib(), 11493);

	fixture_start("", 100e6, 1e6);
	fixture_set("observers", "[{'name': 'router'}]");
	json_object_set_new(fixture_get("observers.0"), "facts",
			    json_deep_copy(fixture_get("sender.facts")));
	fixture_set("observers.0.facts.devices.0.speed_bits_per_second", "10e6");
	assert_int_equal(line_rate_kib(), 1149);
	/* It cannot have been on the path. */
	fixture_set("receiver.bits_per_second", "15e6");
	assert_int_equal(line_rate_kib(), 11493);
}

static void one_end_is_enough(void **state)
{
	fixture_start("protocol=udp size=8192", 100e6, 50e6);
	fixture_remove("sender");
	assert_int_equal(line_rate_kib(), 11699);
	fixture_start("", 100e6, 50e6);
	fixture_remove("sender");
	assert_int_equal(line_rate_kib(), 11493);
}

static void none_without_a_real_speed(void **state)
{
	fixture_start("", 10e9, 1e9);
	fixture_set("tx.ethernet_port", "false");
	fixture_remove("rx.speed_bits_per_second");
	assert_false(fixture_judge()->line_rate.present);
}

static const struct CMUnitTest tests[] = {
	TEST(fast_ethernet),	 TEST(headers_and_fragments),
	TEST(stacked_devices),	 TEST(the_narrowest_link_counts),
	TEST(one_end_is_enough), TEST(none_without_a_real_speed),
};

GROUP(line_rate)
