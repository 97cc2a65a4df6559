// SPDX-License-Identifier: GPL-2.0
/* What each of a device's queues has carried, from netdev's qstats or else from `ethtool -S` */
#include <fnmatch.h>
#include <linux/genetlink.h>

#include "collectors.h"
#include "devices.h"
#include "lib/human.h"
#include "lib/netlink.h"

#define QUEUES_MAX 1024

/* From <linux/netdev.h> of Linux 6.10, which most distributions' headers still lack */
enum {
	QSTATS_GET = 12,
	QSTATS_SCOPE_QUEUE = 1,
	QSTATS_TYPE_TX = 1,

	QSTATS_IFINDEX = 1,
	QSTATS_QUEUE_TYPE,
	QSTATS_QUEUE_ID,
	QSTATS_SCOPE,
	QSTATS_RX_PACKETS = 8,
	QSTATS_RX_BYTES,
	QSTATS_TX_PACKETS,
	QSTATS_TX_BYTES,
	QSTATS_TX_HW_GSO_PACKETS = 28,
};

/* Each is from a driver's get_strings().  "#" is the queue's number, and "?x" its type. */
static const struct {
	const char *packets;
	const char *bytes;
	const char *only_driver;
} counter_names[] = {
	/* igb, igc, ixgbe, ixgbevf, ice, hv_netvsc, and virtio_net before qstats */
	{ "?x_queue_#_packets", "?x_queue_#_bytes" },
	{ "?x#_packets", "?x#_bytes" }, /* mlx4, mlx5 */
	{ "?x-#.packets", "?x-#.bytes" }, /* i40e, iavf */
	{ "?x_q-#_pkts", "?x_q-#_bytes" }, /* idpf */
	{ "queue_#_?x_cnt", "queue_#_?x_bytes" }, /* ena */
	{ "\\[#]: ?x_ucast_packets", "\\[#]: ?x_ucast_bytes" }, /* bnxt */
	/* In other drivers these are frame sizes, or a part of the traffic. */
	{ "?x_#_packets", "?x_#_bytes", "mana" },
	{ "rx_queue_#_xdp_packets", "rx_queue_#_xdp_bytes", "veth" },
	/* The number is the value of the last "Tx Queue#" or "Rx Queue#". */
	{ "ucast pkts ?x", "ucast bytes ?x", "vmxnet3" },
};

/* mlx5; mlx4; e1000, e1000e, igb and igc; vmxnet3, once for each queue */
static const char *const tso_names[] = { "tx_tso_packets", "tso_packets", "tx_tcp_seg_good",
					 "TSO pkts tx" };

static int by_type_and_id(const void *a, const void *b)
{
	const struct queue *first = a, *second = b;

	return strcmp(text_of(first->type), text_of(second->type)) ?:
		       integer_compare(first->id, second->id);
}

/* The row of that queue, which is added in its place if it is new */
static struct queue *row_of(struct queue_list *queues, bool tx, u64 id)
{
	struct queue wanted = { true, { tx ? "tx" : "rx" }, count_of(id) }, *row;
	size_t place = queues->count;

	while (place && by_type_and_id(&queues->items[place - 1], &wanted) > 0)
		place--;
	if (place && !by_type_and_id(&queues->items[place - 1], &wanted))
		return &queues->items[place - 1];
	row = queue_list_insert(queues, place);
	*row = queue_copy(&wanted);
	return row;
}

static struct integer qstat(const struct nlattr *attribute)
{
	return attribute ? counter_of(netlink_number(attribute)) : (struct integer){};
}

static int add_qstats(const struct nlmsghdr *message, void *queues)
{
	const struct attributes stats = netlink_parse(message, GENL_HDRLEN);
	bool tx = netlink_number(stats.at[QSTATS_QUEUE_TYPE]) == QSTATS_TYPE_TX;
	struct queue *queue = row_of(queues, tx, netlink_number(stats.at[QSTATS_QUEUE_ID]));

	queue->packets = qstat(stats.at[tx ? QSTATS_TX_PACKETS : QSTATS_RX_PACKETS]);
	queue->bytes = qstat(stats.at[tx ? QSTATS_TX_BYTES : QSTATS_RX_BYTES]);
	queue->tso_packets = qstat(stats.at[QSTATS_TX_HW_GSO_PACKETS]);
	return MNL_CB_OK;
}

static void read_qstats(struct device *device)
{
	struct netlink_request request;

	if (netlink_begin_generic(&request, "netdev", QSTATS_GET, NLM_F_DUMP))
		return;
	mnl_attr_put_u32(&request.message, QSTATS_IFINDEX, device->index.value);
	mnl_attr_put_u32(&request.message, QSTATS_SCOPE, QSTATS_SCOPE_QUEUE);
	netlink_ask(NETLINK_GENERIC, &request, add_qstats, &device->queues);
}

/* @name with "#" for its first number, which goes to @id if there is one */
static struct human without_number(const char *name, u64 *id)
{
	int before = strcspn(name, "0123456789");
	char *rest;

	if (!name[before])
		return human_name(name);
	*id = strtoull(name + before, &rest, 10);
	return human_format("%.*s#%s", before, name, rest);
}

static void add_if_of_a_queue(struct device *device, const struct count_map_entry *counter, u64 id)
{
	struct human name = without_number(text_of(counter->key), &id);
	bool tx = strstr(name.text, "tx");
	unsigned int i;

	for (i = 0; id < QUEUES_MAX && i < ARRAY_SIZE(counter_names); i++) {
		const char *driver = counter_names[i].only_driver;

		if (driver && !text_is(device->driver, driver))
			continue;
		if (!fnmatch(counter_names[i].packets, name.text, 0))
			row_of(&device->queues, tx, id)->packets = counter->value;
		else if (!fnmatch(counter_names[i].bytes, name.text, 0))
			row_of(&device->queues, tx, id)->bytes = counter->value;
	}
}

void add_queues_by_name(struct device *device)
{
	const struct count_map_entry *counter;
	u64 id = QUEUES_MAX;

	for_each_item(counter, &device->driver_counters) {
		if (!fnmatch("?x Queue#", text_of(counter->key), 0))
			id = counter->value.value;
		add_if_of_a_queue(device, counter, id);
	}
}

/* ixgbe, i40e and mlx5 also list the queues that are not in use. */
static void keep_used_queues(struct device *device)
{
	struct queue_list *queues = &device->queues;
	size_t place = queues->count;
	u32 rx, tx;

	if (!place || !read_queue_counts(text_of(device->name), &rx, &tx))
		return;
	while (place--)
		if (queues->items[place].id.value >=
		    (text_is(queues->items[place].type, "tx") ? tx : rx))
			queue_list_remove(queues, place);
}

static void add_up(struct integer *sum, struct integer more)
{
	if (more.present)
		*sum = counter_of((u64)sum->value + more.value);
}

static struct integer count_tso(const struct device *device)
{
	const struct count_map_entry *counter;
	struct integer sum = {};
	const struct queue *queue;
	unsigned int i;

	for_each_item(counter, &device->driver_counters)
		for (i = 0; i < ARRAY_SIZE(tso_names); i++)
			if (text_is(counter->key, tso_names[i]))
				add_up(&sum, counter->value);
	if (sum.present)
		return sum;
	for_each_item(queue, &device->queues)
		add_up(&sum, queue->tso_packets);
	return sum;
}

void add_queues(struct device *device)
{
	read_qstats(device);
	if (!device->queues.count) {
		add_queues_by_name(device);
		keep_used_queues(device);
	}
	device->tso_packets = count_tso(device);
}

/* veth counts by queue only what goes through NAPI, so its zeros would be untrue. */
static void forget_if_uncounted(struct queue_list *queues, const char *type, struct integer total)
{
	size_t place = queues->count;
	const struct queue *queue;

	for_each_item(queue, queues)
		if (text_is(queue->type, type) && (queue->packets.value || !queue->packets.present))
			return;
	while (total.value && place--)
		if (text_is(queues->items[place].type, type))
			queue_list_remove(queues, place);
}

void subtract_queues(struct device *device, const struct device *before)
{
	static const struct queue absent;
	const struct queue *earlier = NULL;
	struct queue *queue;

	for_each_item(queue, &device->queues) {
		struct integer id = queue->id;

		if (before->queues.count)
			earlier = bsearch(queue, before->queues.items, before->queues.count,
					  sizeof(*queue), by_type_and_id);
		counters_subtract(&queue_schema, queue, earlier ?: &absent);
		queue->id = id;
	}
	forget_if_uncounted(&device->queues, "rx", device->counters.rx_packets);
	forget_if_uncounted(&device->queues, "tx", device->counters.tx_packets);
	device->tso_packets = counter_change(device->tso_packets, before->tso_packets);
}
