// SPDX-License-Identifier: GPL-2.0
#include "probe.h"
#include "tool.h"

#include <ifaddrs.h>
#include <libmnl/libmnl.h>
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>

#define NETLINK_BUFFER 8192

static int find_output(const struct nlattr *attribute, void *ifindex)
{
	if (mnl_attr_get_type(attribute) == RTA_OIF && !mnl_attr_validate(attribute, MNL_TYPE_U32))
		*(u32 *)ifindex = mnl_attr_get_u32(attribute);
	return MNL_CB_OK;
}

static int read_route(const struct nlmsghdr *message, void *ifindex)
{
	return mnl_attr_parse(message, sizeof(struct rtmsg), find_output, ifindex);
}

static void ask_for_route(struct nlmsghdr *request, const struct sgen_settings *settings,
			  const struct sgen_address *peer)
{
	struct rtmsg *route = mnl_nlmsg_put_extra_header(request, sizeof(*route));
	const char *tied_to = *peer->scope ? peer->scope : settings->device;
	size_t len = peer->family == SGEN_FAMILY_IPV4 ? 4 : 16;

	request->nlmsg_type = RTM_GETROUTE;
	request->nlmsg_flags = NLM_F_REQUEST;
	route->rtm_family = peer->family == SGEN_FAMILY_IPV4 ? AF_INET : AF_INET6;
	route->rtm_dst_len = 8 * len;
	mnl_attr_put(request, RTA_DST, len, peer->ip);
	mnl_attr_put_u32(request, RTA_OIF, peer->ifindex ?: if_nametoindex(tied_to));
	mnl_attr_put_u32(request, RTA_MARK, settings->mark);
	if (settings->bind.family == peer->family) {
		route->rtm_src_len = 8 * len;
		mnl_attr_put(request, RTA_SRC, len, settings->bind.ip);
	}
}

bool probe_route(const struct sgen_settings *settings, const struct sgen_address *peer,
		 char device[IFNAMSIZ])
{
	char buffer[NETLINK_BUFFER] __aligned(sizeof(long)) = "";
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct mnl_socket *netlink;
	u32 ifindex = 0;
	ssize_t len;

	netlink = peer->family > SGEN_FAMILY_ANY ? mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC) :
						   NULL;
	if (!netlink)
		return false;
	ask_for_route(request, settings, peer);
	len = mnl_socket_sendto(netlink, request, request->nlmsg_len);
	if (len > 0)
		len = mnl_socket_recvfrom(netlink, buffer, sizeof(buffer));
	if (len > 0)
		mnl_cb_run(buffer, len, 0, 0, read_route, &ifindex);
	mnl_socket_close(netlink);
	return ifindex && if_indextoname(ifindex, device);
}

static bool ask_ethtool(const char *device, void *command)
{
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = { .ifr_data = command };
	bool answered;

	if (fd < 0)
		return false;
	strscpy(request.ifr_name, device, sizeof(request.ifr_name));
	answered = !ioctl(fd, SIOCETHTOOL, &request);
	close(fd);
	return answered;
}

/* Netlink does not give the driver's name. */
bool probe_driver(const char *device, char driver[PROBE_NAME])
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };

	ask_ethtool(device, &info);
	strscpy(driver, info.driver, PROBE_NAME);
	return *driver;
}

bool probe_takes_pages(const char *device)
{
	struct ethtool_value gather = { ETHTOOL_GSG }, checksum = { ETHTOOL_GTXCSUM };

	return ask_ethtool(device, &gather) && gather.data && ask_ethtool(device, &checksum) &&
	       checksum.data;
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
