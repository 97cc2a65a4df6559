// SPDX-License-Identifier: GPL-2.0
#include <linux/pkt_sched.h>

#include "collectors.h"
#include "devices.h"
#include "lib/human.h"
#include "lib/netlink.h"
#include "link.h"
#include "tx_state.h"

#define DEVICES_MAX 8
#define QUEUES_MAX 1024

struct reader {
	struct tx_state *state;
	s64 index;
	u32 root;
	bool one_for_each_queue;
};

static struct integer read_count(int folder, const char *file)
{
	char line[32];

	if (!read_line(sysfs_path(folder, file).text, line, sizeof(line)))
		return (struct integer){};
	return counter_of(strtoull(line, NULL, 10));
}

static struct integer read_queue_count(int folder, size_t id, const char *file)
{
	return read_count(folder, human_format("queues/tx-%zu/%s", id, file).text);
}

static void add_from_sysfs(struct tx_state *state)
{
	int folder = sysfs_open_device(text_of(state->name));
	struct integer timeouts;
	size_t id;

	if (folder < 0)
		return;
	for (id = 0; id < QUEUES_MAX; id++) {
		timeouts = read_queue_count(folder, id, "tx_timeout");
		if (!timeouts.present)
			break;
		*tx_queue_state_list_append(&state->queues) = (struct tx_queue_state){
			.present = true,
			.id = count_of(id),
			.bql_inflight_bytes = read_queue_count(folder, id,
							       "byte_queue_limits/inflight"),
			.bql_limit_bytes = read_queue_count(folder, id, "byte_queue_limits/limit"),
			.tx_timeouts = timeouts,
		};
	}
	/* That of a device which is down cannot be read. */
	state->link_up = boolean_of(read_count(folder, "carrier").value);
	close(folder);
}

/* The root comes first, and the children of mq have the queue's number, from 1, as parent. */
static int add_qdisc(const struct nlmsghdr *message, void *context)
{
	const struct tcmsg *header = mnl_nlmsg_get_payload(message);
	const struct attributes tc = netlink_parse(message, sizeof(*header));
	const char *kind = netlink_text(tc.at[TCA_KIND]);
	size_t id = TC_H_MIN(header->tcm_parent) - 1;
	struct reader *reader = context;
	struct tx_state *state = reader->state;
	struct qdisc qdisc = {};

	if (header->tcm_ifindex != reader->index || !strcmp(kind, "noqueue"))
		return MNL_CB_OK;
	add_qdisc_statistics(&qdisc, tc.at[TCA_STATS2]);
	if (strstr(" netem plug etf taprio cbs hfsc ", human_format(" %s ", kind).text))
		state->shaped = boolean_of(true);
	if (header->tcm_parent == TC_H_ROOT) {
		state->backlog_packets = qdisc.backlog_packets;
		state->dequeued = qdisc.counters.packets;
		reader->root = header->tcm_handle;
		reader->one_for_each_queue = !strcmp(kind, "mq") || !strcmp(kind, "mqprio");
		id = 0;
		if (state->queues.count > 1)
			return MNL_CB_OK;
	} else if (!reader->one_for_each_queue || TC_H_MAJ(header->tcm_parent) != reader->root) {
		return MNL_CB_OK;
	}
	if (id < state->queues.count) {
		state->queues.items[id].backlog_packets = qdisc.backlog_packets;
		state->queues.items[id].dequeued = qdisc.counters.packets;
	}
	return MNL_CB_OK;
}

static void read_tx_state(struct tx_state *state, const struct device *device)
{
	struct reader reader = { state, device->index.value };
	const struct qdisc *qdisc;

	*state = (struct tx_state){
		.present = true,
		.name = text_copy(&device->name),
		.qdisc = text_copy(&device->qdisc),
		.dequeued = device->counters.tx_packets,
	};
	for_each_item(qdisc, &device->qdiscs)
		state->shaped.value |= qdisc->bits_per_second.present;
	add_from_sysfs(state);
	netlink_dump(RTM_GETQDISC, sizeof(struct tcmsg), add_qdisc, &reader);
}

struct tx_state_list read_tx_states(const char *name)
{
	struct device_list devices = read_devices();
	struct device *device = device_named(&devices, name);
	struct tx_state_list states = {};

	if (device)
		pick_all_below(&devices, device);
	for_each_item(device, &devices)
		if (is_picked(device) && states.count < DEVICES_MAX)
			read_tx_state(tx_state_list_append(&states), device);
	device_list_free(&devices);
	return states;
}

static const struct tx_state *same_device(const struct tx_state_list *states,
					  const struct tx_state *state)
{
	const struct tx_state *other;

	for_each_item(other, states)
		if (text_is(other->name, text_of(state->name)))
			return other;
	return tx_state_list_at(states, states->count);
}

static bool is_unchanged(struct integer now, struct integer before)
{
	return now.present && before.present && now.value == before.value;
}

/* A qdisc that does not shape gives the driver a packet whenever the queue is awake. */
static struct queue_stopper holder_of_backlog(const struct tx_state *state)
{
	return (struct queue_stopper){ state->shaped.value ? STOPPED_BY_QDISC : STOPPED_BY_DRIVER,
				       true };
}

/* Returns true if the queue is stopped. */
static bool judge_queue(struct tx_queue_state *queue, const struct tx_queue_state *before,
			const struct tx_state *state)
{
	struct integer inflight = queue->bql_inflight_bytes;

	if (inflight.value && !is_unchanged(inflight, before->bql_inflight_bytes))
		return false;
	if (inflight.value)
		queue->hung = boolean_of(true);
	/* This is dql_avail() < 0. */
	if (inflight.value > queue->bql_limit_bytes.value)
		queue->stopped_by = (struct queue_stopper){ STOPPED_BY_BQL, true };
	else if (queue->backlog_packets.value && before->backlog_packets.value)
		queue->stopped_by = holder_of_backlog(state);
	return queue->stopped_by.present;
}

static void judge_device(struct tx_state *state, const struct tx_state *before)
{
	bool still = is_unchanged(state->dequeued, before->dequeued), explained = false;
	const struct tx_queue_state *earlier;
	struct tx_queue_state *queue;

	for_each_item(queue, &state->queues) {
		earlier = tx_queue_state_list_at(&before->queues, queue->id.value);
		if (queue->dequeued.present ? is_unchanged(queue->dequeued, earlier->dequeued) :
					      still)
			explained |= judge_queue(queue, earlier, state);
	}
	if (still && !explained && state->backlog_packets.value && before->backlog_packets.value)
		state->stopped_by = holder_of_backlog(state);
}

void find_stopped_queues(struct tx_state_list *states, const struct tx_state_list *before)
{
	struct tx_state *state;

	for_each_item(state, states)
		judge_device(state, same_device(before, state));
}

static struct integer timeouts_in(const struct tx_state_list *states, const struct tx_state *state,
				  const struct tx_queue_state *queue)
{
	return tx_queue_state_list_at(&same_device(states, state)->queues, queue->id.value)
		->tx_timeouts;
}

struct integer count_tx_timeouts(struct tx_state_list *states, const struct tx_state_list *first,
				 const struct tx_state_list *last)
{
	struct tx_queue_state *queue;
	struct integer sum = {};
	struct tx_state *state;

	for_each_item(state, states) {
		for_each_item(queue, &state->queues) {
			queue->tx_timeouts = counter_change(timeouts_in(last, state, queue),
							    timeouts_in(first, state, queue));
			if (queue->tx_timeouts.present)
				sum = count_of((u64)sum.value + queue->tx_timeouts.value);
		}
	}
	return sum;
}
