// SPDX-License-Identifier: GPL-2.0
/* Two ends' reports become one direction. */
#include "analysis/datapath.h"
#include "analysis/dead_time.h"
#include "analysis/packets.h"
#include "analysis/sizes.h"
#include "phase.h"

/* With the sender's count at hand, the tail is known even without end markers. */
static void settle_loss(const struct flow_result *sender, struct flow_result *receiver)
{
	if (!sender->datagrams.present || !receiver->datagrams.present ||
	    receiver->datagrams.value > sender->datagrams.value)
		return;
	receiver->lost = integer_of(sender->datagrams.value - receiver->datagrams.value);
	receiver->tail_unknown = integer_of(0);
}

static void join_streams(struct stream_list *streams, struct stream_list *received)
{
	struct stream_row *stream;
	size_t i;

	streams->present = true;
	for (i = 0; i < received->count; i++) {
		stream = i < streams->count ? &streams->items[i] : stream_list_append(streams);
		if (received->items[i].index.present)
			stream->index = received->items[i].index;
		flow_result_free(&stream->receiver);
		stream->receiver = move_out(&received->items[i].receiver);
		settle_loss(&stream->sender, &stream->receiver);
	}
}

void join_ends(struct direction *direction, struct end_report *initiator,
	       struct end_report *responder, const struct sgen_settings *settings)
{
	const struct flow_result *sender = &direction->sender;
	double failed = measured(initiator->result.failed_connections);

	direction->sender = move_out(&initiator->result);
	direction->receiver = move_out(&responder->result);
	datapath_describe(direction);
	direction->streams = move_out(&initiator->streams);
	sizes_add_losses(direction, &responder->streams, settings);
	/* With reconnect, any of the replier's streams may have taken a stream's connections. */
	if (!settings->reconnect)
		join_streams(&direction->streams, &responder->streams);
	settle_loss(sender, &direction->receiver);
	dead_time_add(direction, settings);
	packets_describe(direction);
	if (initiator->histogram.present) {
		direction->latency.present = true;
		codec_update(&latency_schema, &direction->latency, flow_result_value(sender));
		direction->latency.histogram = move_out(&initiator->histogram);
	}
	direction->loss_percent = real_of(100 * measured(judge_of_loss(direction)->lost) /
					  sender->datagrams.value);
	if (sender->connections.present)
		direction->loss_percent = real_of(100 * failed /
						  (failed + sender->connections.value));
	direction->loopback = boolean_of(text_is(sender->device, "lo"));
}
