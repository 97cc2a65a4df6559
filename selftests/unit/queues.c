// SPDX-License-Identifier: GPL-2.0
/* Queues by their drivers' names, stopped queues, the kernel's log, and broken TSO */
#include <fcntl.h>
#include <unistd.h>

#include "analysis/packets.h"
#include "analysis/stuck.h"
#include "fixture.h"
#include "host/devices.h"
#include "host/kernel_log.h"
#include "host/tx_state.h"

/* @counters is "name=1,name=2". */
static struct device device_with(const char *driver, const char *counters)
{
	struct device device = { .driver = text_new(driver), .lowest = boolean_of(true) };
	char *copy = strdup(counters), *rest = copy, *value;
	struct count_map_entry *entry;

	while ((value = strsep(&rest, ","))) {
		entry = count_map_append(&device.driver_counters);
		entry->key = text_new(strsep(&value, "="));
		entry->value = integer_of(atoll(value));
	}
	free(copy);
	add_queues_by_name(&device);
	return device;
}

static void assert_queues(const struct device *device, const char *wanted)
{
	const struct queue *queue;
	struct human all = {};

	for_each_item(queue, &device->queues)
		all = human_format("%.200s%s-%lld:%g/%g ", all.text, text_of(queue->type),
				   queue->id.value, measured(queue->packets),
				   measured(queue->bytes));
	assert_string_equal(all.text, wanted);
}

static void names_of_each_driver(void **state)
{
	/* The last counters of a row only look like a queue's. */
	static const char *const drivers[][4] = {
		{ "ice", "tx_queue_10_packets=3,tx_queue_10_bytes=4",
		  "rx_queue_2_packets=1,rx_queue_2_bytes=2",
		  "rx_queue_2_xdp_packets=9,rx_64_bytes=9" },
		{ "mlx5_core", "tx10_packets=3,tx10_bytes=4", "rx2_packets=1,rx2_bytes=2",
		  "rx_prio0_packets=9,rx2_lro_packets=9" },
		{ "i40e", "tx-10.packets=3,tx-10.bytes=4", "rx-2.packets=1,rx-2.bytes=2" },
		{ "idpf", "tx_q-10_pkts=3,tx_q-10_bytes=4", "rx_q-2_pkts=1,rx_q-2_bytes=2" },
		{ "ena", "queue_10_tx_cnt=3,queue_10_tx_bytes=4",
		  "queue_2_rx_cnt=1,queue_2_rx_bytes=2", "queue_3_xdp_tx_cnt=9" },
		{ "bnxt_en", "[10]: tx_ucast_packets=3,[10]: tx_ucast_bytes=4",
		  "[2]: rx_ucast_packets=1,[2]: rx_ucast_bytes=2" },
		{ "mana", "tx_10_packets=3,tx_10_bytes=4", "rx_2_packets=1,rx_2_bytes=2" },
		{ "vmxnet3", "Tx Queue#=10,ucast pkts tx=3,ucast bytes tx=4",
		  "Rx Queue#=2,ucast pkts rx=1,ucast bytes rx=2" },
	};
	struct device device;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(drivers); i++) {
		device = device_with(drivers[i][0],
				     human_format("%s,%s,%s", drivers[i][1], drivers[i][2],
						  drivers[i][3] ?: "rx_packets=9")
					     .text);
		assert_queues(&device, "rx-2:1/2 tx-10:3/4 ");
		device_free(&device);
	}
}

static void a_reset_or_new_queue_is_not_measured(void **state)
{
	struct device before = device_with("igb", "rx0_packets=5,rx1_packets=50,tx0_packets=0");
	struct direction direction = {};
	struct device *after = device_list_append(&direction.receiver.host.devices);

	*after = device_with("igb", "rx0_packets=7,rx1_packets=3,rx2_packets=4,tx0_packets=0");
	after->counters.tx_packets = integer_of(100);
	subtract_queues(after, &before);
	assert_queues(after, "rx-0:2/nan rx-1:nan/nan rx-2:nan/nan ");
	packets_describe(&direction);
	assert_false(direction.receiver.busiest_queue_percent.present);
	device_free(&before);
	direction_free(&direction);
}

static void late_counters_give_no_rate(void **state)
{
	struct direction direction;

	fixture_start("protocol=udp size=1000", 1e9, 8e6);
	fixture_set("tx.counters.rx_packets", "2000");
	fixture_set("tx.interrupts", "1000");
	fixture_set("rx.counters", "{'rx_packets': 8000, 'rx_bytes': 8336000}");
	direction = direction_copy(fixture_judge());
	packets_describe(&direction);
	assert_int_equal(direction.sender.device_packets_per_second.value, 1000);
	assert_int_equal(direction.sender.packets_per_interrupt.value, 12);
	assert_false(direction.receiver.device_packets_per_second.present);
	assert_false(direction.sender.gso_packet_bytes.present);
	direction_free(&direction);
}

struct reading {
	int inflight, backlog, dequeued;
};

static struct tx_state_list states_of(struct reading reading, bool shaped)
{
	struct tx_state_list states = {};
	struct tx_state *state = tx_state_list_append(&states);

	*state = (struct tx_state){ .name = text_new("eth0"), .shaped.value = shaped };
	*tx_queue_state_list_append(&state->queues) = (struct tx_queue_state){
		.bql_inflight_bytes = integer_of(reading.inflight),
		.bql_limit_bytes = integer_of(3000),
		.backlog_packets = integer_of(reading.backlog),
		.dequeued = integer_of(reading.dequeued),
	};
	return states;
}

static void two_readings_show_what_is_stopped(void **state)
{
	static const struct {
		struct reading before, after;
		bool shaped;
		const char *said;
	} cases[] = {
		{ { 4000, 9, 1 }, { 4000, 9, 1 }, true, "was stopped by BQL" },
		{ { 4000, 9, 1 }, { 4000, 9, 50 } },
		{ { 4500, 9, 1 }, { 4000, 9, 1 } },
		{ { 3000, 9, 1 }, { 3000, 9, 1 }, false, "was stopped by the driver" },
		{ { 0, 9, 1 }, { 0, 12, 1 }, false, "was stopped by the driver" },
		{ { 0, 9, 1 }, { 0, 9, 1 }, true, "was held by its qdisc" },
		{ { 60, 0, 1 }, { 60, 0, 1 }, false, "completed nothing" },
		{ { 0, 0, 1 }, { 0, 1, 1 } },
	};
	struct tx_state_list before, after;
	const char *said;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		before = states_of(cases[i].before, cases[i].shaped);
		after = states_of(cases[i].after, cases[i].shaped);
		find_stopped_queues(&after, &before);
		said = describe_queue_state(after.items->queues.items) ?: "";
		assert_string_equal(said, cases[i].said ?: "");
		tx_state_list_free(&before);
		tx_state_list_free(&after);
	}
}

static void a_full_log_keeps_its_gravest_lines(void **state)
{
	struct kernel_log log = {};
	const struct log_line *last;
	int i;

	for (i = 0; i < 2 * KERNEL_LOG_LINES_MAX; i++) {
		struct human record = human_format("%d,%d,1500,-;line %d\033\n DEVICE=n2\n",
						   i == 100 ? 2 : 6, i, i);

		kernel_log_add(&log, record.text);
	}
	last = &log.lines.items[log.lines.count - 1];
	assert_int_equal(log.lines.count, KERNEL_LOG_LINES_MAX);
	assert_int_equal(log.left_out.value, KERNEL_LOG_LINES_MAX);
	assert_string_equal(text_of(log.lines.items->text), "line 0?");
	assert_string_equal(text_of(last->text), "line 100?");
	assert_int_equal(last->level.value, 2);
	assert_int_equal(last->time_ns.value, 1500000);
	kernel_log_free(&log);
}

static void an_unreadable_log_is_not_an_empty_one(void **state)
{
	struct kernel_log log = kernel_log_read(-EPERM);
	int null = open("/dev/null", O_RDONLY);

	assert_string_equal(text_of(log.error), "cannot read /dev/kmsg: Operation not permitted");
	kernel_log_free(&log);
	log = kernel_log_read(null);
	assert_true(log.error.chars && !log.lines.present);
	kernel_log_free(&log);
	close(null);
}

static bool tso_is_blamed(int fragments, int reassembled, int udp)
{
	fixture_start("", 1e9, 11.584e6);
	fixture_set("tx.offloads", "['tx-tcp-segmentation']");
	fixture_set("sender.gso_packet_bytes", "30000");
	fixture_set("receiver.facts.stack",
		    "{'fragments_received': %d, 'reassembled': %d, 'udp_received': %d}", fragments,
		    reassembled, udp);
	return text_is(fixture_judge()->bottleneck.cause, "offload");
}

/* The flow has 10,000 segments. */
static void only_tsos_fragments_are_blamed_on_it(void **state)
{
	assert_true(tso_is_blamed(10000, 500, 3));
	assert_false(tso_is_blamed(20000, 10000, 0));
	assert_false(tso_is_blamed(10000, 500, 500));
	assert_false(tso_is_blamed(300, 10, 0));
}

static const struct CMUnitTest tests[] = {
	TEST(names_of_each_driver),
	TEST(a_reset_or_new_queue_is_not_measured),
	TEST(late_counters_give_no_rate),
	TEST(two_readings_show_what_is_stopped),
	TEST(a_full_log_keeps_its_gravest_lines),
	TEST(an_unreadable_log_is_not_an_empty_one),
	TEST(only_tsos_fragments_are_blamed_on_it),
};

GROUP(nic_queues)
