// SPDX-License-Identifier: GPL-2.0
#include "config.h"
#include "devices.h"
#include "hold.h"
#include "keeper.h"
#include "link.h"
#include "port.h"

/* Time for the keeper of an earlier run that was killed */
#define LOCK_PATIENCE_NS (5ULL * NSEC_PER_SEC)

struct saved_device {
	struct port port;
	struct config config;
};

/* The items after the first are the devices on top, whose MTU and state follow its own. */
struct hold {
	struct saved_device *items;
	size_t count;
	int lock;
	int sysfs;
	struct text_map queue_files; /* A queue that is removed loses these. */
	struct keeper keeper;
	struct hold *next;
};

static int save(struct hold *hold, const struct device_list *devices, const char *name,
		struct sgen_error *error)
{
	unsigned int groups = hold->count ? BIT(GROUP_MTU) | BIT(GROUP_LINK) : ALL_GROUPS;
	struct saved_device *saved;
	const struct device *upper;
	u32 index;

	/* Two tunnels can each be routed through the other. */
	for_each_item(saved, hold)
		if (!strcmp(saved->port.name, name))
			return 0;
	hold->items = make_room(hold->items, hold->count, sizeof(*saved));
	saved = &hold->items[hold->count++];
	saved->config = config_read(name, groups);
	if (port_record(&saved->port, name, error))
		return error->code;
	index = saved->port.index;
	for_each_item(upper, devices)
		if (upper->link.value == index && save(hold, devices, text_of(upper->name), error))
			return error->code;
	return 0;
}

static void bring_back_addresses(const struct hold *hold)
{
	const struct saved_device *saved;

	for_each_item(saved, hold)
		port_bring_back(&saved->port);
}

static int restore_groups(const struct hold *hold, unsigned int groups, struct sgen_error *error)
{
	const struct port *first = &hold->items->port;
	const struct saved_device *saved;
	int err = 0, lost;

	/* A device that has gone has nothing to put back. */
	if (if_nametoindex(first->name) != first->index)
		return 0;
	for_each_item(saved, hold) {
		const struct port *port = &saved->port;

		if (if_nametoindex(port->name) != port->index)
			continue;
		err = settings_restore(&saved->config, groups, error) ?: err;
		lost = port_restore(port) ?: files_restore(&hold->queue_files);
		if (lost && !err)
			err = sgen_fail_errno(error, lost, "cannot put %s back as it was",
					      port->name);
	}
	if (first->was_running && !link_await(first->name, -1) && !err)
		return sgen_fail(error, -ENOLINK, "%s was put back, but has no link", first->name);
	return err;
}

/*
 * One setting can stand in the way of another, so only the second pass counts.  Pause
 * waits for that one, since some drivers report what the link has negotiated.
 */
static int restore(const struct hold *hold, struct sgen_error *error)
{
	struct sgen_error unheeded;

	restore_groups(hold, ALL_GROUPS & ~BIT(GROUP_PAUSE), &unheeded);
	return restore_groups(hold, ALL_GROUPS, error);
}

static void restore_for_the_dead(void *hold)
{
	struct sgen_error error;

	if (restore(hold, &error))
		warn("%s", human_name(error.text).text);
}

static void hold_free(struct hold *hold)
{
	struct saved_device *saved;

	keeper_dismiss(&hold->keeper);
	for_each_item(saved, hold) {
		port_forget(&saved->port);
		free(saved->config.items);
	}
	text_map_free(&hold->queue_files);
	close(hold->sysfs);
	close(hold->lock);
	free(hold->items);
	free(hold);
}

static int take(struct hold *hold, const char *name, struct sgen_error *error)
{
	struct device_list devices;
	int err;

	/* A second process would take the first one's changes for how the device was. */
	hold->lock = port_lock(name, LOCK_PATIENCE_NS);
	hold->sysfs = sysfs_open_device(name);
	if (hold->lock == -EADDRINUSE)
		return sgen_fail(error, -EBUSY, "another sockgen is changing %s", name);
	if (hold->lock < 0)
		return sgen_fail_errno(error, hold->lock, "cannot lock %s", name);
	if (hold->sysfs >= 0)
		files_record(&hold->queue_files,
			     sysfs_path(hold->sysfs, "queues/*/{[rx]ps_*,tx_maxrate}").text);
	devices = read_devices();
	err = save(hold, &devices, name, error);
	device_list_free(&devices);
	return err ?: keeper_start(&hold->keeper, restore_for_the_dead, hold, error);
}

static struct hold *find_hold(struct hold *hold, u32 index)
{
	while (hold && hold->items->port.index != index)
		hold = hold->next;
	return hold;
}

int hold_set(struct hold **holds, const char *device, const char *name, const char *value,
	     struct setting_answer *answer, struct sgen_error *error)
{
	struct link_state state = link_state_of(device);
	struct hold *hold = find_hold(*holds, state.index);

	if (!state.index)
		return sgen_fail(error, -ENODEV, "there is no interface named %s", device);
	if (state.loopback)
		return sgen_fail(error, -EINVAL, "%s is the loopback device, which is left alone",
				 device);
	if (value && !hold) {
		hold = allocate(sizeof(*hold));
		if (take(hold, device, error)) {
			hold_free(hold);
			return error->code;
		}
		hold->next = *holds;
		*holds = hold;
	}
	if (setting_change(device, name, value, answer, error))
		return error->code;
	/* Going down, or below IPv6's least MTU, has flushed them. */
	if (value && (!state.up || state.mtu < IPV6_LEAST_MTU))
		bring_back_addresses(hold);
	return 0;
}

bool hold_await_link(struct hold *holds, const char *device)
{
	struct hold *hold = find_hold(holds, if_nametoindex(device));

	if (!link_await(device, interrupt_fd()))
		return false;
	/* A route cannot name a source address that is still tentative. */
	if (hold)
		port_replay(&hold->items->port);
	return true;
}

int holds_release(struct hold **holds, struct sgen_error *error)
{
	struct hold *hold;
	int err = 0;

	while ((hold = *holds)) {
		*holds = hold->next;
		err = restore(hold, error) ?: err;
		hold_free(hold);
	}
	return err;
}
