// SPDX-License-Identifier: GPL-2.0
#include "stuck.h"

const char *describe_stopper(struct queue_stopper stopper)
{
	static const char *const phrases[] = {
		[STOPPED_BY_BQL] = "was stopped by BQL",
		[STOPPED_BY_DRIVER] = "was stopped by the driver",
		[STOPPED_BY_QDISC] = "was held by its qdisc",
	};

	return phrases[stopper.value];
}

const char *describe_queue_state(const struct tx_queue_state *queue)
{
	if (queue->hung.value && !queue->stopped_by.present)
		return "completed nothing";
	return describe_stopper(queue->stopped_by);
}

struct human describe_stuck_among(const struct tx_state_list *devices, const char *title)
{
	const struct tx_queue_state *queue;
	const struct tx_state *device;

	for_each_item(device, devices) {
		for_each_item(queue, &device->queues)
			if (describe_queue_state(queue))
				return human_format("tx queue %lld of %.15s at the %s %s",
						    queue->id.value, text_of(device->name), title,
						    describe_queue_state(queue));
		if (describe_stopper(device->stopped_by))
			return human_format("a tx queue of %.15s at the %s %s",
					    text_of(device->name), title,
					    describe_stopper(device->stopped_by));
	}
	return (struct human){};
}

struct human describe_stuck_queue(const struct direction *direction)
{
	struct human at_sender = describe_stuck_among(&direction->sender.host.stall.devices,
						      "sender");

	return *at_sender.text ?
		       at_sender :
		       describe_stuck_among(&direction->receiver.host.stall.devices, "receiver");
}
