// SPDX-License-Identifier: GPL-2.0
#include "fixture.h"
#include "analysis/json_drivers.h"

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

static void in_a_nic(void **state)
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

/* 1,000 are lost each time, and rtnetlink has what that driver gives it. */
static void each_drivers_counters(void **state)
{
	static const char in_nic[] = "receiver_device=1000", on_the_way[] = "network=1000";
	static const struct {
		const char *driver, *standard;
		int count;
		const char *own, *wanted;
	} cases[] = {
		{ "mlx5_core", "rx_missed_errors", 400,
		  "'rx_out_of_buffer': 400, 'rx_discards_phy': 600, 'rx_prio0_discards': 600",
		  in_nic },
		/* In Linux 6.1; and with rtnetlink's count out of date */
		{ "mlx5_core", "rx_dropped", 400, "'rx_out_of_buffer': 400, 'rx_discards_phy': 600",
		  in_nic },
		{ "mlx5_core", "rx_missed_errors", 0,
		  "'rx_out_of_buffer': 400, 'rx_discards_phy': 600", in_nic },
		{ "mlx5_core", "rx_dropped", 0, "'rx_xdp_drop': 1000", "unattributed=1000" },
		{ "ice", "rx_dropped", 0, "'rx_dropped.nic': 1000", in_nic },
		{ "ice", "rx_dropped", 300, "'rx_dropped': 300, 'rx_dropped.nic': 700", in_nic },
		{ "i40e", "rx_missed_errors", 300,
		  "'rx_missed_errors': 300, 'port.rx_discards': 700", in_nic },
		{ "ixgbe", "rx_dropped", 0, "'fdir_miss': 9000", on_the_way },
		{ "ixgbe", "rx_missed_errors", 300,
		  "'rx_missed_errors': 300, 'rx_no_dma_resources': 700", in_nic },
		{ "igb", "rx_fifo_errors", 1000, "'rx_fifo_errors': 1000, 'rx_queue_0_drops': 1000",
		  in_nic },
		{ "igb", "rx_dropped", 0, "'rx_no_buffer_count': 5000", on_the_way },
		{ "e1000e", "rx_dropped", 0, "'rx_no_buffer_count': 5000, 'dropped_smbus': 9",
		  on_the_way },
		{ "e1000e", "rx_length_errors", 1000, "'rx_long_length_errors': 1000", in_nic },
		{ "bnxt_en", "rx_missed_errors", 1000,
		  "'[0]: rx_discards': 1000, 'rx_total_ring_discards': 1000", in_nic },
		{ "bnxt_en", "rx_dropped", 0, "'total_missed_irqs': 900", on_the_way },
		{ "tg3", "rx_missed_errors", 1000, "'rx_discards': 1000", in_nic },
		{ "tg3", "rx_missed_errors", 9, "'rx_discards': 9, 'mbuf_lwm_thresh_hit': 9",
		  "unattributed=1000" },
		{ "ena", "rx_dropped", 0, "'pps_allowance_exceeded': 1000", on_the_way },
		{ "virtio_net", "rx_dropped", 1000, "'rx_drops': 1000, 'rx0_drops': 1000", in_nic },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		start();
		fixture_lose(1000, true);
		fixture_set("rx.driver", "'%s'", cases[i].driver);
		fixture_set("rx.driver_counters", "{%s}", cases[i].own);
		json_object_set_new(fixture_get("rx.counters"), cases[i].standard,
				    json_integer(cases[i].count));
		assert_losses(cases[i].wanted);
	}
}

static void late_counters_are_waited_for(void **state)
{
	start();
	assert_int_equal(driver_settling_ns(fixture_get("rx")), 0);
	fixture_set("rx.driver", "'bnxt_en'");
	assert_int_equal(driver_settling_ns(fixture_get("rx")), 1250 * MS);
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

	/* A driver that is not in the table has statistics of its own. */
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
	TEST(in_the_network),
	TEST(in_a_nic),
	TEST(in_several_places),
	TEST(uncounted_drops_are_not_the_networks),
	TEST(shared_counters),
	TEST(an_end_without_facts),
	TEST(fragments),
	TEST(each_drivers_counters),
	TEST(late_counters_are_waited_for),
};

GROUP(drops)
