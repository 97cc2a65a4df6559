// SPDX-License-Identifier: GPL-2.0
#include "collectors.h"
#include "lib/netlink.h"

#include <net/if_arp.h>

/* The members of struct rtnl_link_stats64, in their order */
static const char *const counter_names[] = {
	"rx_packets",	     "tx_packets",	  "rx_bytes",	      "tx_bytes",
	"rx_errors",	     "tx_errors",	  "rx_dropped",	      "tx_dropped",
	"multicast",	     "collisions",	  "rx_length_errors", "rx_over_errors",
	"rx_crc_errors",     "rx_frame_errors",	  "rx_fifo_errors",   "rx_missed_errors",
	"tx_aborted_errors", "tx_carrier_errors", "tx_fifo_errors",   "tx_heartbeat_errors",
	"tx_window_errors",
};

static const struct nlattr *attribute(const struct nlmsghdr *message, u16 type)
{
	return netlink_find(message, sizeof(struct ifinfomsg), type);
}

static json_t *counters_of(const struct nlmsghdr *message)
{
	u64 values[ARRAY_SIZE(counter_names)];
	json_t *counters = json_object();
	unsigned int i;

	netlink_copy(attribute(message, IFLA_STATS64), values, sizeof(values));
	for (i = 0; i < ARRAY_SIZE(values); i++)
		set_count(counters, counter_names[i], values[i]);
	set_count(counters, "carrier_changes",
		  netlink_number(attribute(message, IFLA_CARRIER_CHANGES)));
	return counters;
}

/* A tunnel and a veth name another device too, but it does not get their frames. */
static bool hands_frames_down(const char *kind)
{
	return !strcmp(kind, "vlan") || !strcmp(kind, "macvlan") || !strcmp(kind, "ipvlan");
}

static int add_device(const struct nlmsghdr *message, void *devices)
{
	const struct ifinfomsg *header = mnl_nlmsg_get_payload(message);
	const struct nlattr *info = attribute(message, IFLA_LINKINFO);
	const char *kind = netlink_text(netlink_find_in(info, 0, IFLA_INFO_KIND));
	json_t *device = json_object();

	set_text(device, "name", netlink_text(attribute(message, IFLA_IFNAME)));
	set_text(device, "kind", kind);
	json_object_set_new(device, "ethernet_port",
			    json_boolean(header->ifi_type == ARPHRD_ETHER &&
					 (!*kind || !strcmp(kind, "dsa"))));
	set_count(device, "mtu", netlink_number(attribute(message, IFLA_MTU)));
	set_text(device, "qdisc", netlink_text(attribute(message, IFLA_QDISC)));
	json_object_set_new(device, "counters", counters_of(message));
	json_object_set_new(device, "qdiscs", json_object());

	set_count(device, "index", header->ifi_index);
	set_count(device, "master", netlink_number(attribute(message, IFLA_MASTER)));
	if (hands_frames_down(kind) && !attribute(message, IFLA_LINK_NETNSID))
		set_count(device, "link", netlink_number(attribute(message, IFLA_LINK)));
	json_object_set_new(devices, index_key(header->ifi_index).text, device);
	return MNL_CB_OK;
}

json_t *read_devices(void)
{
	json_t *devices = json_object();

	netlink_dump(RTM_GETLINK, sizeof(struct ifinfomsg), add_device, devices);
	add_qdiscs(devices);
	return devices;
}
