// SPDX-License-Identifier: GPL-2.0
#include "fixture.h"

/* 10,000 datagrams */
static void start(void)
{
	fixture_start("protocol=udp size=1000", 1e9, 8e6);
}

/* @wanted lists the places that have any, in the order of the path. */
static void assert_losses(const char *wanted)
{
	json_t *losses = json_object_get(fixture_judge(), "losses"), *count;
	char text[256] = "";
	const char *place;
	int len = 0;

	json_object_foreach(losses, place, count)
		if (json_integer_value(count))
			len += scnprintf(text + len, sizeof(text) - len, "%s%s=%lld",
					 len ? " " : "", place, json_integer_value(count));
	assert_string_equal(text, wanted);
}

static void in_the_network(void **state)
{
	start();
	assert_losses("");
	fixture_lose(500, true);
	assert_losses("network=500");
	/* The wire damaged them, though it is the card that tells. */
	fixture_set("rx.counters.rx_errors", "500");
	fixture_set("rx.counters.rx_crc_errors", "500");
	assert_losses("network=500");
}

static void in_a_card(void **state)
{
	start();
	fixture_lose(500, true);
	fixture_set("rx.counters.rx_missed_errors", "502");
	fixture_set("rx.counters.rx_fifo_errors", "502");
	assert_losses("receiver_device=500");

	start();
	fixture_lose(500, true);
	fixture_set("tx.counters", "{'tx_packets': 9500, 'tx_bytes': 9899000, 'tx_dropped': 500}");
	assert_losses("sender_device=500");
}

static void in_several_places(void **state)
{
	start();
	fixture_lose(300, true);
	fixture_lose(200, false);
	fixture_set("rx.counters.rx_missed_errors", "300");
	fixture_set("receiver.facts.sockets.drops", "200");
	assert_losses("receiver_device=300 receiver_socket=200");
	/* Now any of the socket's drops may have been an end marker. */
	fixture_set("rx.counters.rx_missed_errors", "0");
	assert_losses("network=300 receiver_socket=193 unattributed=7");
}

static void uncounted_drops_are_not_the_networks(void **state)
{
	/* As by XDP */
	start();
	fixture_lose(10, false);
	assert_losses("unattributed=10");

	/* The sender's card never sent them. */
	start();
	fixture_lose(500, true);
	fixture_set("tx.counters.tx_packets", "9500");
	assert_losses("unattributed=500");

	/* The receiver's driver has yet to count. */
	start();
	fixture_lose(500, true);
	fixture_set("rx.counters.rx_packets", "8000");
	assert_losses("unattributed=500");

	/* Only the driver's own statistics have them. */
	start();
	fixture_lose(500, true);
	fixture_set("rx.driver_counters", "{'rx_out_of_buffer': 500}");
	assert_losses("unattributed=500");

	/* The socket dropped them for their checksums. */
	start();
	fixture_lose(500, false);
	fixture_set("receiver.facts.sockets.drops", "500");
	fixture_set("receiver.facts.stack.udp_errors", "500");
	fixture_set("receiver.facts.stack.udp_buffer_drops", "0");
	assert_losses("unattributed=500");

	/* One drop is a whole batch. */
	fixture_start("protocol=udp size=1000 gro=on", 1e9, 8e6);
	fixture_lose(500, true);
	fixture_set("receiver.facts.sockets.drops", "17");
	assert_losses("receiver_socket=10 unattributed=490");
}

static void shared_counters(void **state)
{
	start();
	fixture_lose(500, true);
	fixture_set("rx.counters",
		    "{'rx_packets': 90000, 'rx_bytes': 9e7, 'rx_missed_errors': 700}");
	assert_losses("unattributed=500");

	start();
	fixture_lose(500, true);
	fixture_remove("receiver.facts.sockets.drops");
	fixture_set("receiver.facts.stack",
		    "{'ip_received': 30000, 'ip_delivered': 30000, 'udp_buffer_drops': 900}");
	assert_losses("unattributed=500");
}

static void an_end_without_facts(void **state)
{
	static const char *const missing[] = { "sender", "sender.facts", "receiver.facts" };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(missing); i++) {
		start();
		fixture_lose(500, true);
		fixture_remove(missing[i]);
		assert_losses("unattributed=500");
	}
	start();
	fixture_remove("receiver");
	assert_false(has(fixture_judge(), "losses"));
}

/* Fragments that were lost on the way make reassembly fail too. */
static void fragments(void **state)
{
	fixture_start("protocol=udp size=4000", 1e9, 3.2e6);
	fixture_lose(100, false);
	fixture_set("receiver.facts.stack",
		    "{'ip_received': 3000, 'ip_delivered': 900, 'fragments_received': 3000, 'reassembled': 900, 'reassembly_failures': 100}");
	assert_losses("reassembly=100");
	fixture_set("receiver.facts.stack.ip_received", "2900");
	fixture_set("receiver.facts.stack.fragments_received", "2900");
	assert_losses("unattributed=100");
}

static const struct CMUnitTest tests[] = {
	TEST(in_the_network),	 TEST(in_a_card),
	TEST(in_several_places), TEST(uncounted_drops_are_not_the_networks),
	TEST(shared_counters),	 TEST(an_end_without_facts),
	TEST(fragments),
};

GROUP(losses)
