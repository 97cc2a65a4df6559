// SPDX-License-Identifier: GPL-2.0
#include "packets.h"
#include "path.h"

/* Counters with less of the flow's bytes than this are late, or the flow went past them. */
#define COUNTED_LEAST 0.95
/* A queue with less of the packets than this carried only the control connection. */
#define ACTIVE_QUEUE 0.01

static bool has_counted(double bytes, const struct flow_result *end)
{
	double moved = amount(end->acked_bytes.present ? end->acked_bytes : end->bytes);

	return moved && bytes >= COUNTED_LEAST * moved;
}

/* A bond's members add up. */
static void describe_devices(struct flow_result *end, bool sent)
{
	double packets = 0, bytes = 0, both_ways = 0, interrupts = 0;
	const struct device *device;

	for_each_item(device, &end->host.devices) {
		const struct link_counters *counters = &device->counters;

		if (!device->lowest.value)
			continue;
		packets += measured(sent ? counters->tx_packets : counters->rx_packets);
		bytes += measured(sent ? counters->tx_bytes : counters->rx_bytes);
		both_ways += measured(counters->tx_packets) + measured(counters->rx_packets);
		interrupts += measured(device->interrupts);
	}
	if (!has_counted(bytes, end))
		return;
	end->device_packets_per_second = real_of(1e9 * packets / amount(end->elapsed_ns));
	end->device_packet_bytes = real_of(bytes / packets);
	/* One vector usually serves a receive queue and a transmit queue. */
	end->packets_per_interrupt = real_of(both_ways / interrupts);
}

static void describe_queues(struct flow_result *end, const char *type)
{
	struct integer_list *counts = &end->queue_packets;
	double total = 0, most = 0;
	const struct device *device;
	const struct integer *count;
	const struct queue *queue;

	integer_list_free(counts);
	for_each_item(device, &end->host.devices)
		for_each_item(queue, &device->queues)
			if (device->lowest.value && text_is(queue->type, type))
				*integer_list_append(counts) = queue->packets;
	for_each_item(count, counts) {
		total += measured(*count);
		most = fmax(most, count->value);
	}
	if (isnan(total))
		integer_list_free(counts);
	if (counts->count < 2 || !total)
		return;
	end->busiest_queue_percent = real_of(100 * most / total);
	end->active_queues = integer_of(0);
	for_each_item(count, counts)
		end->active_queues.value += count->value >= ACTIVE_QUEUE * total / counts->count;
}

/* IP counts a packet before GSO has cut it, and after GRO has merged it. */
static struct real mean_ip_packet(const struct flow_result *end, struct integer bytes,
				  struct integer packets)
{
	if (uses_driver(end) || !has_counted(amount(bytes), end))
		return (struct real){};
	return real_of(amount(bytes) / amount(packets));
}

static void describe_streams(struct direction *direction)
{
	const struct stream_list *streams = &direction->streams;
	const struct stream_row *stream;
	double slowest = INFINITY;

	if (streams->count < 2)
		return;
	for_each_item(stream, streams) {
		const struct flow_result *end = judge_of_stream(stream);
		/* A receiver that got nothing has no clock. */
		double rate = measured(end->bytes) == 0 ? 0 : measured(end->bits_per_second);

		slowest = fmin(slowest, rate);
		if (streams->count <= STREAMS_LISTED_MAX)
			*real_list_append(&direction->stream_bits_per_second) = real_of(rint(rate));
	}
	direction->slowest_stream_bits_per_second = real_of(slowest);
}

void packets_describe(struct direction *direction)
{
	struct flow_result *sender = &direction->sender, *receiver = &direction->receiver;
	const struct stack_counters *out = &sender->host.stack, *in = &receiver->host.stack;

	describe_devices(sender, true);
	describe_devices(receiver, false);
	describe_queues(sender, "tx");
	describe_queues(receiver, "rx");
	/* Before Linux 6.6, OutRequests was what OutTransmits is now. */
	sender->gso_packet_bytes = mean_ip_packet(sender, out->ip_sent_bytes,
						  out->ip_sent.present ? out->ip_sent :
									 out->ip_requests);
	receiver->gro_packet_bytes = mean_ip_packet(receiver, in->ip_received_bytes,
						    in->ip_received);
	describe_streams(direction);
}
