// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <sys/un.h>

#include "link.h"
#include "port.h"

#define LOCK_LOOK_NS (20 * NSEC_PER_MSEC)
/* Enough for a mask of 4,096 CPUs */
#define FILE_LINE 1200

/* What the kernel dumps also serves as the request that makes it again. */
static struct nlmsghdr *keep(struct port *port, const struct nlmsghdr *message, u16 flags)
{
	struct nlmsghdr *request = memcpy(allocate(message->nlmsg_len), message,
					  message->nlmsg_len);

	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE | flags;
	port->requests = make_room(port->requests, port->request_count, sizeof(*port->requests));
	port->requests[port->request_count++] = request;
	return request;
}

static int inspect_link(const struct nlmsghdr *message, void *context)
{
	const struct ifinfomsg *header = mnl_nlmsg_get_payload(message);
	const struct attributes link = netlink_parse(message, sizeof(*header));
	const struct attributes info = netlink_parse_nested(link.at[IFLA_LINKINFO], 0);
	struct port *port = context;

	if ((u32)header->ifi_index != port->index) {
		if (netlink_number(link.at[IFLA_LINK]) == port->index &&
		    !link.at[IFLA_LINK_NETNSID] &&
		    strcmp(netlink_text(info.at[IFLA_INFO_KIND]), "veth"))
			port->use = "another device, such as a VLAN, is on top of it";
		return MNL_CB_OK;
	}
	port->was_up = header->ifi_flags & IFF_UP;
	port->was_running = header->ifi_flags & IFF_RUNNING;
	if (header->ifi_flags & IFF_LOOPBACK)
		port->use = "it is the loopback device";
	else if (link.at[IFLA_MASTER])
		port->use = "it belongs to a bridge, a bond or a VRF";
	else if (netlink_number(link.at[IFLA_PROMISCUITY]))
		port->use = "it is promiscuous, as for a capture or a guest";
	return MNL_CB_OK;
}

static bool is_link_local(const struct ifaddrmsg *header)
{
	return header->ifa_family == AF_INET6 && header->ifa_scope == RT_SCOPE_LINK;
}

static int inspect_address(const struct nlmsghdr *message, void *context)
{
	const struct ifaddrmsg *header = mnl_nlmsg_get_payload(message);
	struct port *port = context;

	if (header->ifa_index != port->index)
		return MNL_CB_OK;
	/* Every port that is up has a link-local address, whether or not it is used. */
	if (!is_link_local(header))
		port->use = "it has an address";
	if (header->ifa_family == AF_INET6 && !(header->ifa_flags & IFA_F_TEMPORARY))
		keep(port, message, NLM_F_EXCL);
	return MNL_CB_OK;
}

static int inspect_neighbour(const struct nlmsghdr *message, void *context)
{
	const struct ndmsg *header = mnl_nlmsg_get_payload(message);
	struct port *port = context;

	if ((u32)header->ndm_ifindex == port->index && header->ndm_state & NUD_PERMANENT)
		keep(port, message, NLM_F_REPLACE);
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
	struct rtmsg *header = mnl_nlmsg_get_payload(message);
	const struct attributes route = netlink_parse(message, sizeof(*header));
	u8 maker = header->rtm_protocol;
	struct port *port = context;

	if (maker == RTPROT_KERNEL || (header->rtm_flags & RTM_F_CLONED) ||
	    (netlink_number(route.at[RTA_OIF]) != port->index &&
	     !has_next_hop(route.at[RTA_MULTIPATH], port->index)))
		return MNL_CB_OK;
	port->use = "a route goes through it";
	/* A routing daemon looks after its own, and may withdraw them meanwhile. */
	if (maker == RTPROT_BOOT || maker == RTPROT_STATIC || maker == RTPROT_DHCP) {
		header = mnl_nlmsg_get_payload(keep(port, message, NLM_F_APPEND));
		header->rtm_flags &= RTNH_F_ONLINK;
	}
	return MNL_CB_OK;
}

/* Those that the kernel attaches by itself have no handle. */
static int inspect_qdisc(const struct nlmsghdr *message, void *context)
{
	const struct tcmsg *header = mnl_nlmsg_get_payload(message);
	struct port *port = context;

	if ((u32)header->tcm_ifindex == port->index && header->tcm_handle)
		port->use = "it has a qdisc of its own, which would be lost";
	return MNL_CB_OK;
}

void files_record(struct text_map *files, const char *pattern)
{
	char value[FILE_LINE];
	glob_t found;
	size_t i;

	if (glob(pattern, GLOB_BRACE, NULL, &found))
		return;
	for (i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i], *file = strrchr(path, '/') + 1;

		/* These two have twins in milliseconds, and the kernel complains of their use. */
		if (strcmp(file, "retrans_time") && strcmp(file, "base_reachable_time") &&
		    read_line(path, value, sizeof(value)))
			*text_map_append(files) = (struct text_map_entry){ text_new(path),
									   text_new(value) };
	}
	globfree(&found);
}

static int restore_file(const struct text_map_entry *file)
{
	char present[FILE_LINE];

	if (read_line(text_of(file->key), present, sizeof(present)) &&
	    text_is(file->value, present))
		return 0;
	return write_line(text_of(file->key), text_of(file->value));
}

int files_restore(const struct text_map *files)
{
	const struct text_map_entry *file;
	int err = 0;

	for_each_item(file, files)
		err = restore_file(file) ?: err;
	return err;
}

static void record_sysctls(struct port *port)
{
	char pattern[64 + 2 * IFNAMSIZ] = "/proc/sys/net/ipv[46]/*/", *end = strchr(pattern, '\0');
	const char *c;

	for (c = port->name; *c; c++)
		end += sprintf(end, "\\%c", *c);
	sprintf(end, "/*");
	files_record(&port->sysctls, pattern);
}

int port_record(struct port *port, const char *name, struct sgen_error *error)
{
	static const struct {
		u16 type;
		size_t header_size;
		mnl_cb_t inspect;
	} dumps[] = {
		{ RTM_GETNEIGH, sizeof(struct ndmsg), inspect_neighbour },
		{ RTM_GETROUTE, sizeof(struct rtmsg), inspect_route },
		{ RTM_GETADDR, sizeof(struct ifaddrmsg), inspect_address },
		{ RTM_GETQDISC, sizeof(struct tcmsg), inspect_qdisc },
		{ RTM_GETLINK, sizeof(struct ifinfomsg), inspect_link },
	};
	unsigned int i;
	int err = 0;

	*port = (struct port){ .index = if_nametoindex(name) };
	if (!port->index || !if_indextoname(port->index, port->name))
		return sgen_fail(error, -ENODEV, "there is no interface named %.40s", name);
	for (i = 0; !err && i < ARRAY_SIZE(dumps); i++)
		err = netlink_dump(dumps[i].type, dumps[i].header_size, dumps[i].inspect, port);
	if (err)
		return sgen_fail_errno(error, err, "cannot look at %s", port->name);
	record_sysctls(port);
	return 0;
}

void port_forget(struct port *port)
{
	text_map_free(&port->sysctls);
	while (port->request_count)
		free(port->requests[--port->request_count]);
	free(port->requests);
}

/* An abstract address belongs to one network namespace, and goes with its last holder. */
int port_lock(const char *name, u64 patience_ns)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), err;
	struct sockaddr_un address = { AF_UNIX };
	u64 deadline = now_ns() + patience_ns;

	if (fd < 0)
		return -errno;
	sprintf(address.sun_path + 1, "sockgen/device/%u", if_nametoindex(name));
	while ((err = or_errno(bind(fd, (void *)&address, sizeof(address)))) == -EADDRINUSE &&
	       now_ns() < deadline)
		poll_until(NULL, 0, now_ns() + LOCK_LOOK_NS);
	if (err)
		close(fd);
	return err ?: fd;
}

int port_move(const struct port *port, int namespace_fd)
{
	struct netlink_request request, anyhow;

	link_begin(&request, RTM_SETLINK, port->name);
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
	struct ifinfomsg *header = link_begin(&request, RTM_SETLINK, port->name);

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

static void replay(const struct nlmsghdr *message, u32 index)
{
	struct netlink_request request;
	void *header = request.room;

	if (message->nlmsg_len > sizeof(request))
		return;
	memcpy(&request, message, message->nlmsg_len);
	/* A move may have given it another index; but then it had no routes. */
	if (message->nlmsg_type == RTM_NEWADDR)
		((struct ifaddrmsg *)header)->ifa_index = index;
	else if (message->nlmsg_type == RTM_NEWNEIGH)
		((struct ndmsg *)header)->ndm_ifindex = index;
	netlink_ask(NETLINK_ROUTE, &request, NULL, NULL);
}

/*
 * The kernel refuses what is still there.  Going backwards keeps the addresses in their
 * order, and puts them before the routes.  A route may need another, hence the second pass.
 */
void port_replay(const struct port *port)
{
	u32 index = if_nametoindex(port->name);
	size_t i;

	for (i = 2 * port->request_count; i--;)
		replay(port->requests[i % port->request_count], index);
}

void port_bring_back(const struct port *port)
{
	const struct text_map_entry *sysctl;

	for_each_item(sysctl, &port->sysctls)
		if (strcmp(strrchr(text_of(sysctl->key), '/'), "/mtu"))
			restore_file(sysctl);
	port_replay(port);
}

static struct in6_addr address_in(const struct nlmsghdr *message)
{
	struct in6_addr address;

	netlink_copy(netlink_parse(message, sizeof(struct ifaddrmsg)).at[IFA_ADDRESS], &address,
		     sizeof(address));
	return address;
}

/* When IPv6 returns to a device, it makes an address before its addr_gen_mode is back. */
static int remove_stray(const struct nlmsghdr *message, void *context)
{
	const struct ifaddrmsg *header = mnl_nlmsg_get_payload(message);
	struct in6_addr address = address_in(message), known;
	const struct port *port = context;
	struct netlink_request request;
	struct ifaddrmsg *removal;
	size_t i;

	if (header->ifa_index != port->index || !is_link_local(header))
		return MNL_CB_OK;
	for (i = 0; i < port->request_count; i++) {
		known = address_in(port->requests[i]);
		if (port->requests[i]->nlmsg_type == RTM_NEWADDR &&
		    IN6_ARE_ADDR_EQUAL(&known, &address))
			return MNL_CB_OK;
	}
	removal = netlink_begin(&request, RTM_DELADDR, 0, sizeof(*removal));
	*removal = *header;
	mnl_attr_put(&request.message, IFA_LOCAL, sizeof(address), &address);
	netlink_ask(NETLINK_ROUTE, &request, NULL, NULL);
	return MNL_CB_OK;
}

int port_restore(const struct port *port)
{
	int err = files_restore(&port->sysctls);

	if (port->was_up && !link_state_of(port->name).up)
		err = port_set_up(port) ?: err;
	if (port->was_running)
		netlink_dump(RTM_GETADDR, sizeof(struct ifaddrmsg), remove_stray, (void *)port);
	port_replay(port);
	return err;
}
