// SPDX-License-Identifier: GPL-2.0
#include "host.h"
#include "lib/netlink.h"
#include "lib/os.h"

#include <ifaddrs.h>

struct route {
	u32 ifindex;
	u32 mtu;
	u8 source[16];
};

static int read_route(const struct nlmsghdr *message, void *context)
{
	const struct attributes found = netlink_parse(message, sizeof(struct rtmsg));
	const struct attributes metrics = netlink_parse_nested(found.at[RTA_METRICS], 0);
	struct route *route = context;

	route->ifindex = netlink_number(found.at[RTA_OIF]);
	route->mtu = netlink_number(metrics.at[RTAX_MTU]);
	netlink_copy(found.at[RTA_SRC] ?: found.at[RTA_PREFSRC], route->source,
		     sizeof(route->source));
	return MNL_CB_OK;
}

static struct route find_route(const struct sgen_settings *settings,
			       const struct sgen_address *peer)
{
	const char *tied_to = *peer->scope ? peer->scope : settings->device;
	size_t len = peer->family == SGEN_FAMILY_IPV4 ? 4 : 16;
	struct netlink_request request;
	struct route route = {};
	struct rtmsg *header;

	if (peer->family <= SGEN_FAMILY_ANY)
		return route;
	header = netlink_begin(&request, RTM_GETROUTE, 0, sizeof(*header));
	header->rtm_family = sgen_address_domain(peer);
	header->rtm_dst_len = 8 * len;
	mnl_attr_put(&request.message, RTA_DST, len, peer->ip);
	/* Asked for a name that it does not know, even an empty one, the kernel runs modprobe. */
	if (peer->ifindex || *tied_to)
		mnl_attr_put_u32(&request.message, RTA_OIF,
				 peer->ifindex ?: if_nametoindex(tied_to));
	mnl_attr_put_u32(&request.message, RTA_MARK, settings->mark);
	if (settings->bind.family == peer->family) {
		header->rtm_src_len = 8 * len;
		mnl_attr_put(&request.message, RTA_SRC, len, settings->bind.ip);
	}
	netlink_ask(NETLINK_ROUTE, &request, read_route, &route);
	return route;
}

bool probe_route(const struct sgen_settings *settings, const struct sgen_address *peer,
		 char device[IFNAMSIZ])
{
	u32 ifindex = find_route(settings, peer).ifindex;

	return ifindex && if_indextoname(ifindex, device);
}

bool probe_source(const struct sgen_settings *settings, const struct sgen_address *peer,
		  struct sgen_address *source)
{
	struct route route = find_route(settings, peer);

	*source = (struct sgen_address){ .family = peer->family };
	memcpy(source->ip, route.source, sizeof(source->ip));
	return route.ifindex;
}

u32 probe_path_mtu(const struct sgen_settings *settings, const struct sgen_address *peer)
{
	return find_route(settings, peer).mtu;
}

bool probe_address(int family, struct sgen_address *address)
{
	struct ifaddrs *list, *entry;

	if (getifaddrs(&list))
		return false;
	for (entry = list; entry; entry = entry->ifa_next) {
		int own = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;
		union sgen_sockaddr sockaddr;

		if ((own != AF_INET && own != AF_INET6) || (family && own != family) ||
		    (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
			continue;
		memcpy(&sockaddr, entry->ifa_addr,
		       own == AF_INET ? sizeof(sockaddr.v4) : sizeof(sockaddr.v6));
		sgen_address_from_sockaddr(address, &sockaddr);
		if (!sgen_address_needs_scope(address))
			break;
	}
	freeifaddrs(list);
	return entry;
}
