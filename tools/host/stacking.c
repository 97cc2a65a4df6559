// SPDX-License-Identifier: GPL-2.0
/* From the device of a route down to those that carried the traffic */
#include "devices.h"

/* A member of a bond with less of its traffic than this only stood by. */
#define MEMBER_SHARE 0.01

static bool is_below(const struct device *lower, const struct device *upper)
{
	return lower->master.value == upper->index.value || lower->index.value == upper->link.value;
}

void pick_all_below(struct device_list *devices, struct device *device)
{
	struct device *lower;

	device->lowest = boolean_of(true);
	for_each_item(lower, devices)
		if (is_below(lower, device) && !is_picked(lower))
			pick_all_below(devices, lower);
}

static double traffic(const struct device *device, bool sent)
{
	return sent ? device->counters.tx_bytes.value : device->counters.rx_bytes.value;
}

/* A bridge's other ports may be busier, so ours is the one whose traffic is like the bridge's. */
static struct device *closest_below(struct device_list *devices, const struct device *device,
				    bool sent)
{
	struct device *lower, *closest = NULL;
	double least = INFINITY, gap;

	for_each_item(lower, devices) {
		gap = fabs(log((traffic(lower, sent) + 1) / (traffic(device, sent) + 1)));
		if (is_below(lower, device) && gap < least) {
			least = gap;
			closest = lower;
		}
	}
	return closest;
}

void pick_path_below(struct device_list *devices, struct device *device, bool sent)
{
	bool shares = text_is(device->kind, "bond") || text_is(device->kind, "team");
	struct device *lower, *closest = closest_below(devices, device, sent);

	device->lowest = boolean_of(!closest);
	for_each_item(lower, devices) {
		if (lower != closest &&
		    !(shares && is_below(lower, device) &&
		      traffic(lower, sent) > MEMBER_SHARE * traffic(device, sent)))
			continue;
		text_set(&lower->upper, text_of(device->name));
		if (!is_picked(lower))
			pick_path_below(devices, lower, sent);
	}
}
