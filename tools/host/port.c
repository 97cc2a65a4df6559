// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glob.h>

#include "port.h"

struct inspection {
	struct port *port;
	const char *use; /* NULL if none has been found */
};

static int inspect_link(const struct nlmsghdr *message, void *context)
{
	const struct ifinfomsg *header = mnl_nlmsg_get_payload(message);
	const struct attributes link = netlink_parse(message, sizeof(*header));
	const struct attributes info = netlink_parse_nested(link.at[IFLA_LINKINFO], 0);
	struct inspection *inspection = context;

	if ((u32)header->ifi_index != inspection->port->index) {
		if (netlink_number(link.at[IFLA_LINK]) == inspection->port->index &&
		    !link.at[IFLA_LINK_NETNSID] &&
		    strcmp(netlink_text(info.at[IFLA_INFO_KIND]), "veth"))
			inspection->use = "another device, such as a VLAN, is on top of it";
		return MNL_CB_OK;
	}
	inspection->port->was_up = header->ifi_flags & IFF_UP;
	if (header->ifi_flags & IFF_LOOPBACK)
		inspection->use = "it is the loopback device";
	else if (link.at[IFLA_MASTER])
		inspection->use = "it belongs to a bridge, a bond or a VRF";
	else if (netlink_number(link.at[IFLA_PROMISCUITY]))
		inspection->use = "it is promiscuous, as for a capture or a guest";
	return MNL_CB_OK;
}

static int inspect_address(const struct nlmsghdr *message, void *context)
{
	const struct ifaddrmsg *header = mnl_nlmsg_get_payload(message);
	struct inspection *inspection = context;
	struct port *port = inspection->port;
	struct netlink_request *saved = &port->addresses[port->address_count];

	if (header->ifa_index != port->index)
		return MNL_CB_OK;
	/* Every port that is up has a link-local address, whether or not it is used. */
	if (header->ifa_family != AF_INET6 || header->ifa_scope != RT_SCOPE_LINK ||
	    port->address_count == PORT_ADDRESSES_MAX || message->nlmsg_len > sizeof(*saved)) {
		inspection->use = "it has an address";
		return MNL_CB_OK;
	}
	memcpy(saved, message, message->nlmsg_len);
	saved->message.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE | NLM_F_EXCL;
	port->address_count++;
	return MNL_CB_OK;
}

static bool has_next_hop(const struct nlattr *hops, u32 index)
{
	const struct rtnexthop *hop = hops ? mnl_attr_get_payload(hops) : NULL;
	int left = hops ? mnl_attr_get_payload_len(hops) : 0;

	for (; left >= (int)sizeof(*hop) && RTNH_OK(hop, left); hop = RTNH_NEXT(hop)) {
		if ((u32)hop->rtnh_ifindex == index)
			return true;
		left -= RTNH_ALIGN(hop->rtnh_len);
	}
	return false;
}

static int inspect_route(const struct nlmsghdr *message, void *context)
{
	const struct rtmsg *header = mnl_nlmsg_get_payload(message);
	const struct attributes route = netlink_parse(message, sizeof(*header));
	struct inspection *inspection = context;
	u32 index = inspection->port->index;

	if (header->rtm_protocol == RTPROT_KERNEL || (header->rtm_flags & RTM_F_CLONED))
		return MNL_CB_OK;
	if (netlink_number(route.at[RTA_OIF]) == index ||
	    has_next_hop(route.at[RTA_MULTIPATH], index))
		inspection->use = "a route goes through it";
	return MNL_CB_OK;
}

/* Those that the kernel attaches by itself have no handle. */
static int inspect_qdisc(const struct nlmsghdr *message, void *context)
{
	const struct tcmsg *header = mnl_nlmsg_get_payload(message);
	struct inspection *inspection = context;

	if ((u32)header->tcm_ifindex == inspection->port->index && header->tcm_handle)
		inspection->use = "it has a qdisc of its own, which would be lost";
	return MNL_CB_OK;
}

static struct ifinfomsg *begin_change(struct netlink_request *request, const struct port *port)
{
	struct ifinfomsg *header = netlink_begin(request, RTM_SETLINK, 0, sizeof(*header));

	mnl_attr_put_strz(&request->message, IFLA_IFNAME, port->name);
	return header;
}

static struct text_map read_sysctls(const char *name)
{
	char pattern[64 + 2 * IFNAMSIZ] = "/proc/sys/net/ipv[46]/*/", *end = strchr(pattern, '\0');
	struct text_map sysctls = {};
	char value[128];
	glob_t found;
	size_t i;

	for (; *name; name++)
		end += sprintf(end, "\\%c", *name);
	sprintf(end, "/*");
	if (glob(pattern, 0, NULL, &found))
		return sysctls;
	for (i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i], *file = strrchr(path, '/') + 1;

		/* These two have twins in milliseconds, and the kernel complains of their use. */
		if (strcmp(file, "retrans_time") && strcmp(file, "base_reachable_time") &&
		    read_line(path, value, sizeof(value)))
			text_set(text_map_put(&sysctls, path), value);
	}
	globfree(&found);
	return sysctls;
}

int port_record(struct port *port, const char *name, struct sgen_error *error)
{
	struct inspection inspection = { port };
	int err;

	*port = (struct port){ .index = if_nametoindex(name) };
	if (!port->index || !if_indextoname(port->index, port->name))
		return sgen_fail(error, -ENODEV, "loop: there is no interface named %.40s", name);
	err = netlink_dump(RTM_GETROUTE, sizeof(struct rtmsg), inspect_route, &inspection);
	if (!err)
		err = netlink_dump(RTM_GETADDR, sizeof(struct ifaddrmsg), inspect_address,
				   &inspection);
	if (!err)
		err = netlink_dump(RTM_GETQDISC, sizeof(struct tcmsg), inspect_qdisc, &inspection);
	if (!err)
		err = netlink_dump(RTM_GETLINK, sizeof(struct ifinfomsg), inspect_link,
				   &inspection);
	if (err)
		return sgen_fail_errno(error, err, "loop: cannot look at %s", port->name);
	if (inspection.use)
		return sgen_fail(error, -EBUSY, "loop: %s is in use: %s", port->name,
				 inspection.use);
	port->sysctls = read_sysctls(port->name);
	return 0;
}

void port_forget(struct port *port)
{
	text_map_free(&port->sysctls);
}

int port_move(const struct port *port, int namespace_fd)
{
	struct netlink_request request, anyhow;

	begin_change(&request, port);
	mnl_attr_put_u32(&request.message, IFLA_NET_NS_FD, namespace_fd);
	anyhow = request;
	/* It keeps its number, unless another device has that. */
	mnl_attr_put_u32(&request.message, IFLA_NEW_IFINDEX, port->index);
	if (!netlink_ask(NETLINK_ROUTE, &request, NULL, NULL))
		return 0;
	return netlink_ask(NETLINK_ROUTE, &anyhow, NULL, NULL);
}

int port_set_up(const struct port *port)
{
	struct netlink_request request;
	struct ifinfomsg *header = begin_change(&request, port);

	header->ifi_flags = IFF_UP;
	header->ifi_change = IFF_UP;
	return netlink_ask(NETLINK_ROUTE, &request, NULL, NULL);
}

int port_add_address(const struct port *port, int family, const void *ip, u8 prefix)
{
	struct netlink_request request;
	struct ifaddrmsg *header;

	header = netlink_begin(&request, RTM_NEWADDR, NLM_F_CREATE, sizeof(*header));
	*header = (struct ifaddrmsg){ family, prefix, family == AF_INET6 ? IFA_F_NODAD : 0,
				      .ifa_index = if_nametoindex(port->name) };
	mnl_attr_put(&request.message, IFA_LOCAL, family == AF_INET ? 4 : 16, ip);
	return netlink_ask(NETLINK_ROUTE, &request, NULL, NULL);
}

static int restore_sysctl(const char *path, const char *value)
{
	char present[128];
	int fd, err;

	if (read_line(path, present, sizeof(present)) && !strcmp(present, value))
		return 0;
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	err = or_errno(write(fd, value, strlen(value)));
	close(fd);
	return min(err, 0);
}

int port_restore(struct port *port)
{
	struct netlink_request *address = port->addresses;
	const struct text_map_entry *sysctl;
	struct ifaddrmsg *header;
	int err = 0;

	for_each_item(sysctl, &port->sysctls)
		err = restore_sysctl(text_of(sysctl->key), text_of(sysctl->value)) ?: err;
	if (port->was_up)
		err = port_set_up(port) ?: err;
	/* The kernel may have made the same one again already. */
	for (; address < port->addresses + port->address_count; address++) {
		header = mnl_nlmsg_get_payload(&address->message);
		header->ifa_index = if_nametoindex(port->name);
		netlink_ask(NETLINK_ROUTE, address, NULL, NULL);
	}
	return err;
}
