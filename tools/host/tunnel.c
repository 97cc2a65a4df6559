// SPDX-License-Identifier: GPL-2.0
/* Finds the device under a tunnel: the one that it is tied to, or that of its remote's route */
#include "devices.h"
#include "host.h"
#include "lib/netlink.h"

#include <linux/if_tunnel.h>

#define IPV4_HEADER 20
#define IPV6_HEADER 40

/* clang-format off */
static const struct tunnel {
	const char *kinds[3];
	u16 link;
	u16 remote;
	u16 remote6;
	u8 header_bytes; /* between the outer IP header and the inner, without options */
} tunnels[] = {
	{ { "vxlan" }, IFLA_VXLAN_LINK, IFLA_VXLAN_GROUP, IFLA_VXLAN_GROUP6, 30 },
	{ { "geneve" }, 0, IFLA_GENEVE_REMOTE, IFLA_GENEVE_REMOTE6, 30 },
	{ { "gre", "ip6gre" }, IFLA_GRE_LINK, IFLA_GRE_REMOTE, IFLA_GRE_REMOTE, 4 },
	{ { "gretap", "ip6gretap" }, IFLA_GRE_LINK, IFLA_GRE_REMOTE, IFLA_GRE_REMOTE, 18 },
	{ { "ipip", "sit", "ip6tnl" }, IFLA_IPTUN_LINK, IFLA_IPTUN_REMOTE, IFLA_IPTUN_REMOTE, 0 },
};

/* clang-format on */

static void follow(struct device *device, const struct tunnel *tunnel, const struct nlattr *data)
{
	const struct attributes about = netlink_parse_nested(data, 0);
	const struct nlattr *remote = about.at[tunnel->remote] ?: about.at[tunnel->remote6];
	bool ipv6 = remote && mnl_attr_get_payload_len(remote) == sizeof(struct in6_addr);
	struct sgen_address address = { .family = ipv6 ? SGEN_FAMILY_IPV6 : SGEN_FAMILY_IPV4 };
	u32 link = netlink_number(about.at[tunnel->link]);
	static const struct sgen_settings unbound;
	char name[IFNAMSIZ];

	netlink_copy(remote, address.ip, sizeof(address.ip));
	if (!link && memcmp(address.ip, unbound.bind.ip, sizeof(address.ip)) &&
	    probe_route(&unbound, &address, name))
		link = if_nametoindex(name);
	if (!link || link == device->index.value)
		return;
	device->link = count_of(link);
	device->encapsulation_bytes = count_of(tunnel->header_bytes +
					       (ipv6 ? IPV6_HEADER : IPV4_HEADER));
}

void add_underlay(struct device *device, const struct nlattr *data)
{
	const struct tunnel *tunnel;
	unsigned int i;

	for (tunnel = tunnels; tunnel < tunnels + ARRAY_SIZE(tunnels); tunnel++)
		for (i = 0; i < ARRAY_SIZE(tunnel->kinds) && tunnel->kinds[i]; i++)
			if (text_is(device->kind, tunnel->kinds[i]))
				follow(device, tunnel, data);
}
