// SPDX-License-Identifier: GPL-2.0
/* Two ends' reports become one direction. */
#include "analysis/dead_time.h"
#include "model/datapath.h"
#include "runner.h"

/* With the sender's count at hand, the tail is known even without end markers. */
static void settle_loss(const json_t *sender, json_t *receiver)
{
	u64 sent = exact(sender, "datagrams"), received = exact(receiver, "datagrams");

	if (!has(sender, "datagrams") || !has(receiver, "datagrams") || received > sent)
		return;
	json_object_set_new(receiver, "lost", json_integer(sent - received));
	json_object_set_new(receiver, "tail_unknown", json_integer(0));
}

static json_t *join_streams(json_t *initiator, json_t *responder)
{
	json_t *senders = json_object_get(initiator, "streams"),
	       *receivers = json_object_get(responder, "streams");
	json_t *streams = json_array();
	size_t i;

	for (i = 0; i < max(json_array_size(senders), json_array_size(receivers)); i++) {
		json_t *stream = json_object();

		json_object_update(stream, json_array_get(senders, i));
		json_object_update(stream, json_array_get(receivers, i));
		settle_loss(json_object_get(stream, "sender"), json_object_get(stream, "receiver"));
		json_array_append_new(streams, stream);
	}
	return streams;
}

static json_t *latency_of(json_t *requester, json_t *histogram)
{
	static const char *const keys[] = {
		"transactions", "transactions_per_second",
		"min_ns",	"p50_ns",
		"p90_ns",	"p99_ns",
		"p999_ns",	"max_ns",
	};
	json_t *latency = json_object();
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(keys); i++)
		json_object_set(latency, keys[i], json_object_get(requester, keys[i]));
	json_object_set(latency, "histogram", histogram);
	return latency;
}

void result_join(json_t *direction, json_t *initiator, json_t *responder,
		 const struct sgen_settings *settings)
{
	json_t *sender = json_object_get(initiator, "figures"),
	       *receiver = json_object_get(responder, "figures");
	/* A round trip is lost on either leg, and only the requester knows. */
	json_t *judge = has(initiator, "histogram") ? sender : receiver;

	json_object_set(direction, "sender", sender);
	json_object_set(direction, "receiver", receiver);
	datapath_describe(direction);
	json_object_set_new(direction, "streams", join_streams(initiator, responder));
	settle_loss(sender, receiver);
	dead_time_add(direction, settings);
	if (has(initiator, "histogram"))
		json_object_set_new(direction, "latency",
				    latency_of(sender, json_object_get(initiator, "histogram")));
	if (has(judge, "lost") && figure(sender, "datagrams"))
		json_object_set_new(direction, "loss_percent",
				    json_real(100 * figure(judge, "lost") /
					      figure(sender, "datagrams")));
	json_object_set_new(direction, "loopback",
			    json_boolean(!strcmp(word(sender, "device"), "lo")));
}
