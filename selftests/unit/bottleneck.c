// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include "fixture.h"
#include "lib/os.h"
#include "output/diagnosis.h"

static void assert_limit(const char *cause, const char *evidence)
{
	const struct bottleneck *found = &fixture_judge()->bottleneck;

	if (!text_is(found->cause, cause) || !strstr(text_of(found->evidence), evidence))
		fail_msg("wanted %s (%s), got %s: %s", cause, evidence, text_of(found->cause),
			 text_of(found->evidence));
	assert_true(*text_of(found->advice));
}

static void the_line_rate(void **state)
{
	fixture_start("", 100e6, 11488 * 8192);
	assert_limit("line-rate", "100.0% of the 94.1 Mbit/s that eth0");
	/* A full link drops some, and may take all of a CPU. */
	fixture_set("sender.retransmits", "900");
	fixture_set("sender.worker_cpu_ns", "1e10");
	assert_limit("line-rate", "");
	fixture_set("sender.facts.sockets.path_limited_ns", "0");
	assert_limit("sender-cpu", "");
	/* This NIC does not keep to its speed. */
	fixture_start("", 100e6, 300e6);
	fixture_set("sender.worker_cpu_ns", "1e10");
	fixture_set("tx.duplex", "'half'");
	assert_limit("sender-cpu", "");

	fixture_start("protocol=udp size=1472 rate=95M", 100e6, 95e6);
	assert_limit("requested-rate", "");
	fixture_start("protocol=udp size=1472 rate=200M", 100e6, 95e6);
	assert_limit("line-rate", "");
	fixture_start("protocol=udp size=1000 rate=1000pps", 100e6, 8e6);
	assert_limit("requested-rate", "8.00 Mbit/s");
}

/* ttcp's figures from a PRO/100B on a hub, towards the discard port */
static void a_half_duplex_network(void **state)
{
	fixture_start("protocol=udp size=8192", 100e6, 11683 * 8192);
	fixture_remove("receiver");
	fixture_set("tx.duplex", "'half'");
	assert_limit("line-rate", "99.9%");

	fixture_start("cork=1", 100e6, 10239 * 8192);
	fixture_remove("receiver");
	fixture_set("tx.counters.collisions", "9000");
	fixture_remove("tx.duplex");
	assert_limit("half-duplex", "eth0 at the sender had 9000 collisions");
}

/* 12 KiB/s over a crossover cable whose ends disagree */
static void start_mismatch(void)
{
	fixture_start("", 100e6, 12 * 8192);
	fixture_set("sender.retransmits", "30");
}

static void a_duplex_mismatch(void **state)
{
	start_mismatch();
	assert_limit("loss", "30 segments");
	fixture_set("rx.duplex", "'half'");
	assert_limit("half-duplex", "eth0 at the receiver is half duplex");
	fixture_set("tx.counters.rx_crc_errors", "20");
	assert_limit("half-duplex", "eth0 at the sender had 20 errors");
	fixture_remove("receiver");
	assert_limit("link-errors", "20 of them CRC");

	/* A queue's drops are not the duplex's doing. */
	start_mismatch();
	fixture_set("tx.duplex", "'half'");
	fixture_set("tx.qdiscs.0", "{'place': 'root', 'counters': {'drops': 30}}");
	assert_limit("loss", "eth0 at the sender dropped 30");
}

static void link_errors(void **state)
{
	fixture_start("", 10e9, 1e9);
	fixture_set("sender.retransmits", "400");
	assert_limit("loss", "");
	fixture_set("rx.counters.rx_crc_errors", "3");
	assert_limit("loss", "");
	fixture_set("rx.counters.rx_crc_errors", "390");
	assert_limit("link-errors", "eth0 at the receiver had 390 errors");

	/* A few errors do not slow a datagram sender down. */
	fixture_start("protocol=udp size=1472", 10e9, 3e9);
	fixture_set("sender.worker_cpu_ns", "1e10");
	fixture_lose(50, true);
	fixture_set("rx.counters.rx_crc_errors", "50");
	assert_limit("sender-cpu", "");

	/* They hit none of the flow's packets. */
	fixture_start("protocol=udp size=1472", 10e9, 3e9);
	fixture_set("rx.counters.rx_length_errors", "90000");
	assert_limit("unknown", "");

	/* mlx5 gives its own discards as tx_aborted_errors. */
	fixture_start("protocol=udp size=1000", 1e9, 8e6);
	fixture_lose(500, true);
	fixture_set("tx.driver", "'mlx5_core'");
	fixture_set("tx.counters",
		    "{'tx_packets': 9500, 'tx_bytes': 9899000, 'tx_errors': 500, 'tx_aborted_errors': 500}");
	assert_limit("loss", "most in the sender's device");
}

static void a_link_flap(void **state)
{
	fixture_start("protocol=udp size=1000", 1e9, 8e6);
	fixture_lose(500, true);
	fixture_set("tx.counters", "{'tx_packets': 9500, 'tx_bytes': 9899000, 'tx_dropped': 500}");
	assert_limit("loss", "most in the sender's device");
	fixture_set("tx.counters.carrier_changes", "1");
	assert_limit("link-errors", "the link flapped: eth0 at the sender had 1 carrier change");
}

static void a_stall_needs_evidence(void **state)
{
	fixture_start("", 1e9, 100e6);
	fixture_set("longest_stall_ns", "4e9");
	fixture_set("stall_start_ns", "2e9");
	assert_limit("stall", "no data got through for 4.00 s, beginning 2.00 s into the run");
	/* One outage is all of the recovery; steady loss has much more besides. */
	fixture_set("sender.retransmits", "9000");
	fixture_set("sender.facts.sockets.recovering_ns", "4.2e9");
	assert_limit("stall", "");
	fixture_set("sender.facts.sockets.recovering_ns", "9e9");
	assert_limit("loss", "segments were sent again");

	/* It is too short to matter, or no more than a long path needs. */
	fixture_start("", 1e9, 100e6);
	fixture_set("longest_stall_ns", "3e8");
	assert_limit("unknown", "");
	fixture_set("longest_stall_ns", "1.5e9");
	fixture_set("sender.rtt_ns", "6e8");
	assert_limit("unknown", "");

	/* It must explain the datagrams that were lost. */
	fixture_start("protocol=udp size=1000", 1e9, 8e6);
	fixture_lose(3000, true);
	fixture_set("longest_stall_ns", "3e8");
	assert_limit("loss", "");
	fixture_set("longest_stall_ns", "3e9");
	assert_limit("stall", "");
}

/* 10,000 datagrams in packets of 8,028 bytes, to a receiver with MTU 1500 */
static void start_jumbo(json_int_t lost, bool before_nic)
{
	fixture_start("protocol=udp size=8000", 1e9, 64e6);
	fixture_set("tx.mtu", "9000");
	fixture_lose(lost, before_nic);
	fixture_set("receiver.bytes", "%lld", (10000 - lost) * 8000);
}

static void different_mtus(void **state)
{
	static const char both[] =
		"eth0 at the sender has MTU 9000 and eth0 at the receiver has MTU 1500";

	/* A switch drops them without a word. */
	start_jumbo(10000, true);
	assert_limit("mtu", both);
	start_jumbo(5000, true);
	fixture_set("rx.counters.rx_length_errors", "5000");
	assert_limit("mtu", both);

	/* This NIC takes them all the same: a firewall drops them, or the network drops some. */
	start_jumbo(10000, false);
	assert_limit("loss", "");
	start_jumbo(5000, true);
	assert_limit("loss", "between the two ends");
	start_jumbo(0, true);
	assert_limit("unknown", "");

	/* TCP keeps to the smaller. */
	fixture_start("", 10e9, 1e9);
	fixture_set("tx.mtu", "9000");
	fixture_set("sender.retransmits", "90000");
	assert_limit("loss", "");

	start_jumbo(5000, true);
	fixture_remove("sender");
	fixture_set("rx.driver", "'ice'");
	fixture_set("rx.driver_counters", "{'rx_oversize.nic': 5000}");
	assert_limit("mtu", "has MTU 1500, and dropped 5000 frames as too long");
}

static void loss_without_a_known_rtt(void **state)
{
	fixture_start("protocol=dccp size=1424", 1e9, 4e6);
	assert_limit("unknown", "");
	fixture_lose(20, true);
	assert_limit("loss", "20 datagrams");
}

static void pauses_that_are_timed(void **state)
{
	fixture_start("", 100e9, 1e9);
	fixture_set("sender.facts.sockets.in_device_ns", "1e10");
	fixture_set("tx.driver", "'mlx5_core'");
	fixture_set("tx.driver_counters",
		    "{'rx_pause_ctrl_phy': 90000, 'rx_global_pause_duration': 90000, 'tx_global_pause_duration': 9e6}");
	assert_limit("unknown", "counted 90000 pause frames");
	fixture_set("tx.driver_counters.rx_prio3_pause_duration", "8910000");
	assert_limit("pause-frames", "eth0 at the sender was paused 90% of the time");
	fixture_set("sender.facts.sockets", "{'sampled_ns': 1e10, 'window_limited_ns': 9e9}");
	assert_limit("receive-window", "");
}

static void pauses_that_are_only_counted(void **state)
{
	fixture_start("", 100e9, 1e9);
	fixture_set("tx.driver", "'ice'");
	fixture_set("tx.driver_counters",
		    "{'link_xoff_rx.nic': 15000, 'link_xon_rx.nic': 9e4, 'link_xoff_tx.nic': 9e4}");
	assert_limit("unknown", "counted 15000 pause frames");
	fixture_set("sender.facts.sockets.in_device_ns", "1e10");
	assert_limit("unknown", "");

	fixture_start("", 10e9, 4e9);
	fixture_set("rx.driver", "'ixgbe'");
	fixture_set("rx.driver_counters", "{'tx_flow_control_xoff': 40000}");
	assert_limit("unknown", "");
	fixture_set("sender.facts.sockets.in_device_ns", "1e10");
	assert_limit("pause-frames", "eth0 at the receiver counted 40000");
	fixture_set("rx.driver", "'unheard_of'");
	assert_limit("unknown", "");
}

static void a_narrow_slot(void **state)
{
	static const char pcie[] = "{'gigatransfers': 5, 'lanes': %d, 'bits_per_second': %de9}";

	fixture_start("", 40e9, 12.5e9);
	fixture_set("rx.pcie", pcie, 4, 16);
	assert_limit("pcie", "5 GT/s x4");
	fixture_set("rx.pcie", pcie, 8, 32);
	assert_limit("unknown", "");
}

static void a_single_queue(void **state)
{
	fixture_start("", 40e9, 12e9);
	fixture_set("receiver.facts.cpus.2", "{'cpu': 2, 'busy_ns': 1e10, 'softirq_ns': 9.8e9}");
	assert_limit("receiver-cpu", "CPU 2 was 100% busy, 98% in softirq");
	fixture_set("receiver.streams", "8");
	assert_limit("single-queue", "CPU 2 of the receiver");
	fixture_set("receiver.facts.cpus.3", "{'cpu': 3, 'busy_ns': 1e10, 'softirq_ns': 9e9}");
	assert_limit("receiver-cpu", "");
}

static void an_overrun_ring(void **state)
{
	fixture_start("protocol=udp size=64", 10e9, 500e6);
	fixture_set("sender.worker_cpu_ns", "1e10");
	fixture_lose(3000000, true);
	fixture_set("rx.counters.rx_missed_errors", "3000000");
	assert_limit("loss", "eth0 at the receiver dropped 3000000");
	fixture_set("receiver.facts.cpus.2", "{'cpu': 2, 'busy_ns': 1e10, 'softirq_ns': 9.8e9}");
	assert_limit("receiver-cpu", "its device dropped 3000000");
}

static void bystanders_are_not_blamed(void **state)
{
	fixture_start("", 10e9, 1e9);
	fixture_set("sender.facts.cpus.3.busy_ns", "1e10");
	fixture_set("receiver.facts.cpus.3.busy_ns", "1e10");
	fixture_set("sender.retransmits", "5");
	fixture_set("tx.qdiscs.0", "{'bits_per_second': 1e6, 'counters': {'bytes': 1250000}}");
	assert_limit("unknown", "");
	fixture_set("sender.facts.sockets", "{'sampled_ns': 1e10, 'window_limited_ns': 9e9}");
	assert_limit("receive-window", "90%");
	fixture_set("receiver.facts.sockets.unread_ns", "9e9");
	assert_limit("receive-window", "");
	fixture_set("receiver.facts.worker_cpus", "[1, 3]");
	assert_limit("receiver-cpu",
		     "unread 90% of the time; the receiver's workers ran 10% of the time; CPU 3");
}

static void start_with_room(void)
{
	fixture_start("", 10e9, 1e9);
	fixture_set("sender.engine", "'user'");
	fixture_set("sender.worker_cpu_ns", "4e9");
	fixture_set("sender.facts.sockets.path_limited_ns", "0");
	fixture_set("sender.facts.cpus.3.busy_ns", "1e10");
}

static void only_the_flows_cpus_are_blamed(void **state)
{
	start_with_room();
	assert_limit("unknown", "");
	fixture_set("sender.facts.cpus.0.busy_ns", "9e9");
	assert_limit("sender-cpu", "CPU 0 was 90% busy");
	fixture_set("sender.facts.cpus.0", "{'cpu': 0, 'busy_ns': 4e9, 'stolen_ns': 6e9}");
	assert_limit("sender-cpu", "CPU 0 was 100% busy");

	/* Some other device's softirqs */
	fixture_start("", 40e9, 12e9);
	fixture_set("receiver.streams", "8");
	fixture_set("receiver.facts.cpus.3", "{'cpu': 3, 'busy_ns': 1e10, 'softirq_ns': 9.8e9}");
	assert_limit("unknown", "");
}

static void a_peer_that_does_not_tell_its_cpus(void **state)
{
	start_with_room();
	fixture_remove("sender.facts.worker_cpus");
	fixture_remove("sender.facts.cpu_span_ns");
	assert_limit("unknown", "");
	fixture_set("sender.facts.cpus",
		    "[{'cpu': 0, 'busy_ns': 1e10}, {'cpu': 1, 'busy_ns': 9e9}]");
	assert_limit("sender-cpu", "its sockets had room");
	fixture_set("sender.facts.cpus.1.busy_ns", "0");
	fixture_set("sender.worker_cpu_ns", "1e10");
	assert_limit("sender-cpu", "workers ran 100%");
}

static void a_cpu_quota(void **state)
{
	static const char quota[] =
		"{'cgroup': '/box', 'quota_ns': 4e7, 'period_ns': 1e8, 'throttled_periods': %d}";

	start_with_room();
	fixture_set("sender.facts.cpu_quota", quota, 99);
	assert_limit("cpu-quota",
		     "the sender's cgroup allows 40% of a CPU, and was throttled in 99%");
	fixture_set("sender.engine", "'kernel'");
	assert_limit("unknown", "");
	start_with_room();
	fixture_set("sender.facts.cpu_quota", quota, 5);
	assert_limit("unknown", "");

	/* Another process used it up, while the flow waited for the path. */
	fixture_start("", 10e9, 1e9);
	fixture_set("sender.worker_cpu_ns", "1e8");
	fixture_set("sender.facts.cpu_quota", quota, 99);
	assert_limit("unknown", "");
	fixture_set("receiver.worker_cpu_ns", "4e9");
	fixture_set("receiver.facts.cpu_quota", quota, 99);
	assert_limit("cpu-quota", "the receiver's cgroup");

	fixture_start("protocol=udp size=1000", 1e9, 8e6);
	fixture_set("receiver.facts.cpu_quota", quota, 99);
	assert_limit("unknown", "");
	fixture_lose(5000, false);
	fixture_set("receiver.facts.sockets.drops", "5000");
	assert_limit("cpu-quota", "its socket dropped 5000");
}

static void only_our_shaper_is_blamed(void **state)
{
	static const char class[] =
		"{'place': 'class', 'bits_per_second': %f, 'counters': {'bytes': %f}}";

	fixture_start("", 10e9, 1e9);
	fixture_set("tx.qdiscs.0", class, 1.05e9, 1.05e10 / 8);
	assert_limit("shaper", "allows 1.05 Gbit/s");
	fixture_set("tx.qdiscs.0", class, 0.7e9, 0.7e10 / 8);
	assert_limit("unknown", "");

	/* A receiver that got nothing has no clock to hold the shaper's bytes against. */
	fixture_start("protocol=udp size=1000", 10e9, 8e6);
	fixture_set("tx.qdiscs.0", class, 1e9, 1e7);
	fixture_lose(10000, true);
	fixture_remove("receiver.elapsed_ns");
	fixture_remove("receiver.bits_per_second");
	assert_limit("loss", "(100%)");
}

static void scramble(json_t *value)
{
	static const char *const nonsense[] = {
		"0",
		"-1",
		"1",
		"0.5",
		"1e308",
		"-1e308",
		"9223372036854775807",
		"-9223372036854775807",
		"null",
		"true",
		"[]",
		"[[1], {}]",
		"{}",
		"\"\\u001b[2J%n\"",
	};
	const char *key;
	json_t *member;
	size_t i;

	json_array_foreach(value, i, member)
		scramble(member);
	json_object_foreach(value, key, member) {
		if (random_below(12))
			scramble(member);
		else
			json_object_set_new(value, key,
					    json_loads(nonsense[random_below(ARRAY_SIZE(nonsense))],
						       JSON_DECODE_ANY, NULL));
	}
}

static void check_nonsense(const char *settings)
{
	const struct direction *direction;
	const struct field *place;
	s64 sum = 0, count;

	fixture_start(settings, 1e9, 1e8);
	fixture_set("receiver.lost", "5000");
	fixture_set("tx.upper", "'eth0'");
	fixture_set("tx.qdiscs.0", "{'place': 'root', 'counters': {'drops': 70, 'packets': 9}}");
	fixture_set("rx.counters.rx_dropped", "80");
	fixture_set("rx.driver", "'mlx5_core'");
	fixture_set("rx.driver_counters",
		    "{'tx_pause_ctrl_phy': 7, 'tx_global_pause_duration': 7, 'rx_discards_phy': 7, 'rx_oversize_pkts_phy': 7}");
	fixture_set("sender.facts.cpu_quota",
		    "{'quota_ns': 1, 'period_ns': 2, 'throttled_periods': 3}");
	scramble(fixture_json());
	direction = fixture_judge();
	print_findings(direction);
	/* An end that is no object is no report, which a runner would have refused. */
	assert_int_equal(!!*text_of(direction->bottleneck.cause),
			 direction->sender.present || direction->receiver.present);
	for_each_field(place, &drops_schema) {
		count = value_integer(value_field(drops_value(&direction->drops), place));
		assert_true(count >= 0);
		sum += count;
	}
	if (direction->receiver.lost.value == 5000)
		assert_int_equal(sum, 5000);
}

/* A remote host can send anything as its counters. */
static void nonsense_is_survived(void **state)
{
	int out = dup(STDOUT_FILENO), null = open("/dev/null", O_WRONLY), round;

	fflush(stdout);
	dup2(null, STDOUT_FILENO);
	for (round = 0; round < 500; round++) {
		check_nonsense("rate=1G");
		check_nonsense("protocol=udp size=1000");
		check_nonsense("protocol=udp size=9000");
	}
	dup2(out, STDOUT_FILENO);
	close(out);
	close(null);
}

static const struct CMUnitTest tests[] = {
	TEST(the_line_rate),
	TEST(a_half_duplex_network),
	TEST(a_duplex_mismatch),
	TEST(link_errors),
	TEST(loss_without_a_known_rtt),
	TEST(a_link_flap),
	TEST(a_stall_needs_evidence),
	TEST(different_mtus),
	TEST(pauses_that_are_timed),
	TEST(pauses_that_are_only_counted),
	TEST(a_narrow_slot),
	TEST(a_single_queue),
	TEST(an_overrun_ring),
	TEST(bystanders_are_not_blamed),
	TEST(only_the_flows_cpus_are_blamed),
	TEST(a_peer_that_does_not_tell_its_cpus),
	TEST(a_cpu_quota),
	TEST(only_our_shaper_is_blamed),
	TEST(nonsense_is_survived),
};

GROUP(bottleneck)
