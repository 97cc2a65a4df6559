// SPDX-License-Identifier: GPL-2.0
/* The bottlenecks of ends whose packets passed some counters by */
#include "fixture.h"

static const char *cause(void)
{
	return text_of(fixture_judge()->bottleneck.cause);
}

static const char *evidence(void)
{
	return text_of(fixture_judge()->bottleneck.evidence);
}

static void start_driver_sender(double speed, double rate)
{
	fixture_start("protocol=udp size=1000", speed, rate);
	fixture_set("sender.datapath", "'driver'");
	fixture_set("sender.worker_cpu_ns", "1e10");
	fixture_set("sender.facts.sockets.path_limited_ns", "0");
}

static void a_spinning_sender_is_not_short_of_cpu(void **state)
{
	start_driver_sender(100e6, 93e6);
	assert_string_equal(cause(), "line-rate");
	start_driver_sender(1e9, 93e6);
	fixture_set("sender.queue_wait_ns", "6e9");
	assert_string_equal(cause(), "unknown");
	assert_non_null(strstr(evidence(), "queue was full for 60%"));
	fixture_set("sender.queue_wait_ns", "1e8");
	assert_string_equal(cause(), "sender-cpu");
}

static void a_bypassed_qdisc_drops_only_others(void **state)
{
	start_driver_sender(1e9, 8e6);
	fixture_lose(500, true);
	fixture_set("tx.qdiscs.0",
		    "{'place': 'root', 'kind': 'tbf', 'bits_per_second': 1000, 'counters': {'drops': 400, 'packets': 9, 'bytes': 1250}}");
	assert_int_equal(fixture_judge()->drops.network.value, 500);
	assert_string_equal(cause(), "loss");
}

static void a_driver_sink_needs_no_ip_counters(void **state)
{
	fixture_start("protocol=udp size=1000", 1e9, 8e6);
	fixture_set("receiver.datapath", "'driver'");
	fixture_lose(500, true);
	fixture_set("receiver.facts.stack", "{'ip_received': 9, 'ip_delivered': 9}");
	assert_int_equal(fixture_judge()->drops.network.value, 500);

	fixture_set("rx.counters.rx_missed_errors", "500");
	fixture_set("receiver.worker_cpu_ns", "1e6");
	fixture_set("receiver.facts.cpus.1", "{'cpu': 1, 'busy_ns': 1e10, 'softirq_ns': 1e10}");
	fixture_set("rx.interrupts_by_cpu", "{'1': 900}");
	assert_int_equal(fixture_judge()->drops.receiver_device.value, 500);
	assert_string_equal(cause(), "receiver-cpu");
	assert_null(strstr(evidence(), "workers"));
}

static const struct CMUnitTest tests[] = {
	TEST(a_spinning_sender_is_not_short_of_cpu),
	TEST(a_bypassed_qdisc_drops_only_others),
	TEST(a_driver_sink_needs_no_ip_counters),
};

GROUP(datapaths)
