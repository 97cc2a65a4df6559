// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glob.h>

#include "port.h"
#include "probe/readings.h"

struct inspection {
	struct port *port;
	const char *use; /* NULL if none has been found */
};

static int inspect_link(const struct nlmsghdr *message, void *context)
{
	const struct ifinfomsg *header = mnl_nlmsg_get_payload(message);
	struct inspection *inspection = context;

	inspection->port->was_up = header->ifi_flags & IFF_UP;
	if (header->ifi_flags & IFF_LOOPBACK)
		inspection->use = "it is the loopback device";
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

static int inspect_route(const struct nlmsghdr *message, void *context)
{
	const struct rtmsg *header = mnl_nlmsg_get_payload(message);
	struct inspection *inspection = context;

	if (netlink_number(netlink_find(message, sizeof(*header), RTA_OIF)) ==
		    inspection->port->index &&
	    header->rtm_protocol != RTPROT_KERNEL && !(header->rtm_flags & RTM_F_CLONED))
		inspection->use = "a route goes through it";
	return MNL_CB_OK;
}

static void inspect_stacking(struct inspection *inspection)
{
	u32 index = inspection->port->index;
	json_t *devices = read_devices(), *own = json_object_get(devices, index_key(index).text);
	json_t *other;
	const char *key;

	json_object_foreach(json_object_get(own, "qdiscs"), key, other)
		if (strcmp(word(other, "handle"), "0:"))
			inspection->use = "it has a qdisc of its own, which would be lost";
	json_object_foreach(devices, key, other)
		if (exact(other, "link") == index)
			inspection->use = "another device, such as a VLAN, is on top of it";
	if (exact(own, "master"))
		inspection->use = "it belongs to a bridge, a bond or a VRF";
	json_decref(devices);
}

static struct ifinfomsg *begin_link(struct netlink_request *request, u16 type,
				    const struct port *port)
{
	struct ifinfomsg *header = netlink_begin(request, type, 0, sizeof(*header));

	mnl_attr_put_strz(&request->message, IFLA_IFNAME, port->name);
	return header;
}

static json_t *read_sysctls(const char *name)
{
	char pattern[64 + 2 * IFNAMSIZ] = "/proc/sys/net/ipv[46]/*/", *end = strchr(pattern, '\0');
	json_t *sysctls = json_object();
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
			json_object_set_new_nocheck(sysctls, path, json_string(value));
	}
	globfree(&found);
	return sysctls;
}

int port_record(struct port *port, const char *name, struct sgen_error *error)
{
	struct inspection inspection = { port };
	struct netlink_request request;
	int err;

	*port = (struct port){ .index = if_nametoindex(name) };
	if (!port->index || !if_indextoname(port->index, port->name))
		return sgen_fail(error, -ENODEV, "loop: there is no interface named %.40s", name);
	begin_link(&request, RTM_GETLINK, port);
	err = netlink_dump(RTM_GETROUTE, sizeof(struct rtmsg), inspect_route, &inspection);
	if (!err)
		err = netlink_dump(RTM_GETADDR, sizeof(struct ifaddrmsg), inspect_address,
				   &inspection);
	if (!err)
		err = netlink_ask(NETLINK_ROUTE, &request, inspect_link, &inspection);
	if (err)
		return sgen_fail_errno(error, err, "loop: cannot look at %s", port->name);
	inspect_stacking(&inspection);
	if (inspection.use)
		return sgen_fail(error, -EBUSY, "loop: %s is in use: %s", port->name,
				 inspection.use);
	port->sysctls = read_sysctls(port->name);
	return 0;
}

void port_forget(struct port *port)
{
	json_decref(port->sysctls);
	port->sysctls = NULL;
}

int port_move(const struct port *port, int namespace_fd)
{
	struct netlink_request request, anyhow;

	begin_link(&request, RTM_SETLINK, port);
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
	struct ifinfomsg *header = begin_link(&request, RTM_SETLINK, port);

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
	struct ifaddrmsg *header;
	const char *path;
	json_t *value;
	int err = 0;

	json_object_foreach(port->sysctls, path, value)
		err = restore_sysctl(path, json_string_value(value)) ?: err;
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
