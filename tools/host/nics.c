// SPDX-License-Identifier: GPL-2.0
/* Collects the devices that carried the traffic: what they are, and what their counters did */
#include "collectors.h"
#include "devices.h"
#include "drivers.h"

/* Reading a driver's own counters can mean asking its firmware. */
#define DETAILED_DEVICES_MAX 64
#define REPORTED_DEVICES_MAX 32
/* A device on the path need not show all the traffic, since many drivers count late. */
#define PATH_SHARE 0.5

static void add_details(struct device *device)
{
	add_ethtool_info(device);
	add_interrupts(device);
	add_filter_drops(device);
	device->driver_counters = read_driver_counters(text_of(device->name));
	add_queues(device);
}

/* In mlx5, ice, i40e and ixgbe, rtnetlink's counters are as old as the last `ethtool -S`. */
static void read_counters_again(struct device_list *devices)
{
	struct device_list fresh = read_devices();
	struct device *device, *known;

	for_each_item(device, &fresh) {
		known = device_at_index(devices, device->index.value);
		if (known)
			known->counters = device->counters;
	}
	device_list_free(&fresh);
}

static void begin_nics(struct snapshot *snapshot)
{
	struct device_list *devices = &snapshot->before.devices;
	struct device *device, *expected;
	int room = DETAILED_DEVICES_MAX;
	bool stale = false;

	*devices = read_devices();
	expected = device_named(devices, snapshot->choice.name);
	if (expected)
		pick_all_below(devices, expected);
	for_each_item(device, devices) {
		if (!(expected ? is_picked(device) : !device->kind.chars) || room-- <= 0)
			continue;
		add_details(device);
		stale |= !!device->bus.chars;
		snapshot->settling_ns = max(snapshot->settling_ns, driver_settling_ns(device));
	}
	if (stale)
		read_counters_again(devices);
}

static const struct device *at_the_beginning(const struct snapshot *snapshot,
					     const struct device *device)
{
	static const struct device absent;

	return device_at_index(&snapshot->before.devices, device->index.value) ?: &absent;
}

static struct device_list read_changes(const struct snapshot *snapshot)
{
	struct device_list devices;
	struct count_map unused;
	struct device *device;

	/* This brings rtnetlink's counters up to date; see read_counters_again(). */
	for_each_item(device, &snapshot->before.devices) {
		if (!device->bus.chars)
			continue;
		unused = read_driver_counters(text_of(device->name));
		count_map_free(&unused);
	}
	devices = read_devices();
	for_each_item(device, &devices)
		counters_subtract(&link_counters_schema, &device->counters,
				  &at_the_beginning(snapshot, device)->counters);
	return devices;
}

static void pick_devices(struct device_list *devices, const struct device_choice *choice)
{
	struct device *device;

	for_each_item(device, devices) {
		s64 sent = device->counters.tx_bytes.value;
		s64 received = device->counters.rx_bytes.value;

		if (choice->name && text_is(device->name, choice->name))
			pick_path_below(devices, device, choice->sent);
		else if (!choice->name && max(sent, received) > PATH_SHARE * choice->bytes &&
			 !text_is(device->name, "lo"))
			pick_path_below(devices, device, sent > received);
	}
}

static void complete(struct device *device, const struct device *before)
{
	add_details(device);
	device->lowest_too = device->lowest;
	add_pci_info(device);
	add_settings(device);
	add_rss_table(device);
	add_xdp(device);
	device->interrupts = counter_change(device->interrupts, before->interrupts);
	counters_keep_changes(&device->interrupts_by_cpu, &before->interrupts_by_cpu);
	counters_keep_changes(&device->driver_counters, &before->driver_counters);
	subtract_queues(device, before);
	counters_keep_changes(&device->filter_drops, &before->filter_drops);
	keep_active_qdiscs(&device->qdiscs, &before->qdiscs);
}

/* The lowest devices are listed first, and of those the busiest. */
static double rank(const struct device *device)
{
	if (!device->lowest.value)
		return -1;
	return (double)device->counters.rx_bytes.value + device->counters.tx_bytes.value;
}

static void end_nics(struct snapshot *snapshot)
{
	struct device_list devices = read_changes(snapshot), *list = &snapshot->result.devices;
	struct device *device;
	size_t place;

	snapshot->result.elapsed_ns = count_of(now_ns() - snapshot->began_ns);
	pick_devices(&devices, &snapshot->choice);
	list->present = true;
	for_each_item(device, &devices) {
		if (!is_picked(device) || list->count == REPORTED_DEVICES_MAX)
			continue;
		complete(device, at_the_beginning(snapshot, device));
		place = list->count;
		while (place && rank(&list->items[place - 1]) < rank(device))
			place--;
		*device_list_insert(list, place) = device_copy(device);
	}
	device_list_free(&devices);
}

const struct collector nic_collector = { begin_nics, end_nics, .waits = true };
