// SPDX-License-Identifier: GPL-2.0
/* What rtnetlink reports of each device */
#include "collectors.h"
#include "devices.h"
#include "lib/netlink.h"

#include <net/if_arp.h>

static struct link_counters counters_of(const struct attributes *link)
{
	const struct field *fields = link_counters_schema.fields();
	struct link_counters counters = { .present = true };
	u64 stats[offsetof(struct rtnl_link_stats64, rx_compressed) / sizeof(u64)];
	unsigned int i;

	netlink_copy(link->at[IFLA_STATS64], stats, sizeof(stats));
	for (i = 0; i < ARRAY_SIZE(stats); i++)
		*(struct integer *)((char *)&counters + fields[i].offset) = counter_of(stats[i]);
	counters.carrier_changes = counter_of(netlink_number(link->at[IFLA_CARRIER_CHANGES]));
	return counters;
}

/* A veth names another device too, but that is its peer. */
static bool hands_frames_down(const char *kind)
{
	return !strcmp(kind, "vlan") || !strcmp(kind, "macvlan") || !strcmp(kind, "ipvlan");
}

static int add_device(const struct nlmsghdr *message, void *devices)
{
	const struct ifinfomsg *header = mnl_nlmsg_get_payload(message);
	const struct attributes link = netlink_parse(message, sizeof(*header));
	const struct attributes info = netlink_parse_nested(link.at[IFLA_LINKINFO], 0);
	const char *kind = netlink_text(info.at[IFLA_INFO_KIND]);
	struct device *device = device_list_append(devices);

	*device = (struct device){
		.present = true,
		.name = text_new(netlink_text(link.at[IFLA_IFNAME])),
		.kind = text_unless_empty(kind),
		.ethernet_port = boolean_of(header->ifi_type == ARPHRD_ETHER &&
					    (!*kind || !strcmp(kind, "dsa"))),
		.mtu = count_of(netlink_number(link.at[IFLA_MTU])),
		.qdisc = text_unless_empty(netlink_text(link.at[IFLA_QDISC])),
		.counters = counters_of(&link),
		.index = integer_of(header->ifi_index),
		.master = count_of(netlink_number(link.at[IFLA_MASTER])),
	};
	if (hands_frames_down(kind) && !link.at[IFLA_LINK_NETNSID])
		device->link = count_of(netlink_number(link.at[IFLA_LINK]));
	if (!link.at[IFLA_LINK_NETNSID] && header->ifi_flags & IFF_UP)
		add_underlay(device, info.at[IFLA_INFO_DATA]);
	return MNL_CB_OK;
}

static int by_index(const void *a, const void *b)
{
	const struct device *first = a, *second = b;

	return integer_compare(first->index, second->index);
}

struct device_list read_devices(void)
{
	struct device_list devices = {};

	netlink_dump(RTM_GETLINK, sizeof(struct ifinfomsg), add_device, &devices);
	if (devices.count)
		qsort(devices.items, devices.count, sizeof(*devices.items), by_index);
	add_qdiscs(&devices);
	return devices;
}

struct device *device_at_index(const struct device_list *devices, s64 index)
{
	const struct device wanted = { .index = integer_of(index) };

	if (!devices->count)
		return NULL;
	return bsearch(&wanted, devices->items, devices->count, sizeof(wanted), by_index);
}

struct device *device_named(const struct device_list *devices, const char *name)
{
	struct device *device;

	for_each_item(device, devices)
		if (text_is(device->name, name))
			return device;
	return NULL;
}
