// SPDX-License-Identifier: GPL-2.0
#include "sockets.h"

/* What all of a flow's TCP streams may have queued and not yet sent */
#define UNSENT_BYTES SZ_64M
/* Up to this many, their buffers' own limits come to no more. */
#define FEW_STREAMS 16
/* Only for a blocking call; to ours, any value means one poll of the device. */
#define BUSY_POLL_US 50

/* An IPv6 socket may carry IPv4 too, so it gets both options. */
static int set_ip_option(struct sgen_socket *socket, int ipv4_name, int ipv6_name, int value)
{
	int err = sgen_socket_set_int(socket, IPPROTO_IP, ipv4_name, value);

	if (err || socket->domain != AF_INET6)
		return err;
	return sgen_socket_set_int(socket, IPPROTO_IPV6, ipv6_name, value);
}

/* Those who may exceed net.core.wmem_max and rmem_max get what they ask for. */
int sgen_socket_set_buffer(struct sgen_socket *socket, int name, int bytes)
{
	int forced = name == SO_SNDBUF ? SO_SNDBUFFORCE : SO_RCVBUFFORCE;

	if (!sgen_socket_set_int(socket, SOL_SOCKET, forced, bytes))
		return 0;
	return sgen_socket_set_int(socket, SOL_SOCKET, name, bytes);
}

static int set_sctp_option(struct sgen_socket *socket, int name, u32 value)
{
	const u32 assoc_value[] = { 0, value };

	if (name != SGEN_SCTP_MAXSEG)
		return sgen_socket_set_int(socket, IPPROTO_SCTP, name, value);
	return socket->ops->set_option(socket, IPPROTO_SCTP, name, assoc_value,
				       sizeof(assoc_value));
}

static int apply_setting(struct sgen_socket *socket, const struct sgen_settings *settings,
			 enum sgen_setting_id id)
{
	const struct sgen_setting *setting = &sgen_setting_table[id];
	const struct sgen_socket_option *option = &setting->option;
	const void *field = sgen_setting_value(settings, id);
	u32 value;
	u8 byte;

	if (setting->type == SGEN_NAME)
		return socket->ops->set_option(socket, option->level, option->name, field,
					       strlen(field));
	value = *(const u64 *)field;
	if (id == SGEN_SETTING_sndbuf || id == SGEN_SETTING_rcvbuf)
		return sgen_socket_set_buffer(socket, option->name, value);
	if (setting->sctp_option && settings->protocol == SGEN_SCTP)
		return set_sctp_option(socket, setting->sctp_option, value);
	if (setting->ipv6_option)
		return set_ip_option(socket, option->name, setting->ipv6_option, value);
	if (option->encoding == SGEN_AS_BE32) {
		__be32 swapped = cpu_to_be32(value);

		return socket->ops->set_option(socket, option->level, option->name, &swapped,
					       sizeof(swapped));
	}
	if (option->encoding == SGEN_AS_BYTE) {
		byte = value;
		return socket->ops->set_option(socket, option->level, option->name, &byte, 1);
	}
	return sgen_socket_set_int(socket, option->level, option->name, value);
}

static int prepare_to_send(struct sgen_socket *socket, const struct sgen_settings *settings)
{
	int err;

	/* DCCP's own queue holds 5 packets; let the send buffer push back. */
	if (settings->protocol == SGEN_DCCP)
		return sgen_socket_set_int(socket, SOL_DCCP, SGEN_DCCP_SOCKOPT_QPOLICY_TXQLEN, 0);
	if (sgen_protocol_of(settings)->connects || sgen_role_of(settings)->receives)
		return 0;

	/* Without this, a datagram that the local queue drops looks sent. */
	err = set_ip_option(socket, IP_RECVERR, IPV6_RECVERR, 1);
	if (err || settings->ttl == SGEN_AUTO)
		return err;
	return set_ip_option(socket, IP_MULTICAST_TTL, IPV6_MULTICAST_HOPS, settings->ttl);
}

u64 sgen_socket_options(const struct sgen_settings *settings)
{
	u64 options = 0;
	unsigned int id;

	static_assert(SGEN_SETTINGS < 64);
	for (id = 0; id < SGEN_SETTINGS; id++)
		if (sgen_setting_table[id].option.name && sgen_setting_is_set(settings, id))
			options |= BIT_ULL(id);
	return options;
}

static int tune(struct sgen_socket *socket, const struct sgen_settings *settings, u64 options,
		struct sgen_error *error)
{
	char text[SGEN_SETTING_TEXT];
	unsigned int id;
	int err;

	for (id = 0; options >> id; id++) {
		if (!(options & BIT_ULL(id)))
			continue;
		err = apply_setting(socket, settings, id);
		if (err)
			return sgen_fail_errno(error, err, "cannot set %s to %s",
					       sgen_setting_table[id].name,
					       sgen_setting_format(settings, id, text));
	}
	/* Nagle's algorithm would hold each message back until the one before is acknowledged. */
	if (settings->depth > 1 && sgen_protocol_of(settings)->byte_stream) {
		if (settings->protocol == SGEN_SCTP)
			err = set_sctp_option(socket, SGEN_SCTP_NODELAY, 1);
		else
			err = sgen_socket_set_int(socket, IPPROTO_TCP, TCP_NODELAY, 1);
		if (err)
			return sgen_fail_errno(error, err, "cannot set nodelay, which depth needs");
	}
	/* Where this is not allowed or not built in, the worker spins on the socket alone. */
	if (settings->busy_poll)
		sgen_socket_set_int(socket, SOL_SOCKET, SO_BUSY_POLL, BUSY_POLL_US);
	err = sgen_role_of(settings)->sends ? prepare_to_send(socket, settings) : 0;
	return err ? sgen_fail_errno(error, err, "cannot prepare the socket for sending") : 0;
}

int sgen_socket_tune(struct sgen_socket *socket, const struct sgen_settings *settings,
		     struct sgen_error *error)
{
	return tune(socket, settings, sgen_socket_options(settings), error);
}

static int create_in(struct sgen_socket *socket, const struct sgen_protocol *protocol, int domain)
{
	socket->domain = domain;
	return socket->ops->create(socket, domain, protocol->type, protocol->number);
}

static int create(struct sgen_socket *socket, const struct sgen_settings *settings, u64 options,
		  enum sgen_family family, struct sgen_error *error)
{
	const struct sgen_protocol *protocol = sgen_protocol_of(settings);
	int err;

	err = create_in(socket, protocol, family == SGEN_FAMILY_IPV4 ? AF_INET : AF_INET6);
	if (err && err != -ENOMEM && family == SGEN_FAMILY_ANY)
		err = create_in(socket, protocol, AF_INET);
	if (protocol->modules && (err == -ESOCKTNOSUPPORT || err == -EPROTONOSUPPORT))
		return sgen_fail(error, -EPROTONOSUPPORT,
				 "this kernel has no %s, or it is not loaded: modprobe -a %s",
				 protocol->acronym, protocol->modules);
	if (protocol->multipath && (err == -EPROTONOSUPPORT || err == -ENOPROTOOPT))
		return sgen_fail(error, -EPROTONOSUPPORT,
				 "this kernel has no %s, or net.mptcp.enabled is 0",
				 protocol->acronym);
	if (!err && socket->domain == AF_INET6)
		err = sgen_socket_set_int(socket, IPPROTO_IPV6, IPV6_V6ONLY,
					  family == SGEN_FAMILY_IPV6);
	if (!err && sgen_takes_datagram_bursts(settings))
		err = sgen_socket_set_buffer(socket, SO_RCVBUF, SGEN_DATAGRAM_RCVBUF);
	if (!err && protocol->tcp_api && !sgen_role_of(settings)->receives &&
	    settings->streams > FEW_STREAMS && settings->sndbuf == SGEN_AUTO)
		err = sgen_socket_set_int(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT,
					  UNSENT_BYTES / (u32)settings->streams);
	if (err)
		return sgen_fail_errno(error, err, "cannot make a %s socket", protocol->name);
	return tune(socket, settings, options, error);
}

/* Fill in the number of the interface that an address or a group is tied to. */
static int find_interface(struct sgen_socket *socket, const struct sgen_settings *settings,
			  struct sgen_address *address, struct sgen_error *error)
{
	const char *name = *address->scope ? address->scope : settings->device;
	u64 number;
	int found;

	if (address->ifindex || !*name ||
	    !(sgen_address_needs_scope(address) || sgen_address_is_multicast(address)))
		return 0;
	found = socket->ops->ifindex(socket, name);
	if (found < 0 && !kstrtou64(name, 10, &number) && number && number <= U32_MAX / 2)
		found = number;
	if (found < 0)
		return sgen_fail(error, -ENODEV, "there is no interface named %s", name);
	address->ifindex = found;
	return 0;
}

static int bind_to(struct sgen_socket *socket, const struct sgen_settings *settings,
		   struct sgen_address *address, bool reuse, struct sgen_error *error)
{
	char text[SGEN_ADDRESS_TEXT];
	union sgen_sockaddr sockaddr;
	int err, len;

	err = find_interface(socket, settings, address, error);
	if (err)
		return err;
	len = sgen_address_to_sockaddr(address, socket->domain, &sockaddr);
	err = sgen_socket_set_int(socket, SOL_SOCKET, SO_REUSEADDR, reuse);
	if (!err)
		err = socket->ops->bind(socket, &sockaddr, len);
	if (err)
		return sgen_fail_errno(error, err, "cannot bind to %s (%s)",
				       sgen_address_format(address, text),
				       sgen_protocol_name(settings->protocol));
	return 0;
}

int sgen_socket_connect_failed(const struct sgen_settings *settings,
			       const struct sgen_address *peer, int code, struct sgen_error *error)
{
	char text[SGEN_ADDRESS_TEXT];

	return sgen_fail_errno(error, code, "cannot connect to %s (%s)",
			       sgen_address_format(peer, text),
			       sgen_protocol_name(settings->protocol));
}

int sgen_socket_fell_back(const struct sgen_address *peer, struct sgen_error *error)
{
	char text[SGEN_ADDRESS_TEXT];

	return sgen_fail(error, -EPROTONOSUPPORT,
			 "the connection with %s fell back to plain TCP: that end does not use MPTCP, or the path removes its options",
			 sgen_address_format(peer, text));
}

static int prepare(struct sgen_socket *socket, const struct sgen_settings *settings, u64 options,
		   struct sgen_address local, struct sgen_address *peer, bool reuse,
		   struct sgen_error *error)
{
	int err = create(socket, settings, options, peer->family, error);

	if (!err && local.family)
		err = bind_to(socket, settings, &local, reuse, error);
	return err ?: find_interface(socket, settings, peer, error);
}

int sgen_socket_prepare(struct sgen_socket *socket, const struct sgen_settings *settings,
			u64 options, struct sgen_address *peer, struct sgen_error *error)
{
	return prepare(socket, settings, options, settings->bind, peer, false, error);
}

int sgen_socket_begin_connecting(struct sgen_socket *socket, const struct sgen_address *peer)
{
	union sgen_sockaddr sockaddr;
	int len = sgen_address_to_sockaddr(peer, socket->domain, &sockaddr);
	int err = socket->ops->connect(socket, &sockaddr, len);

	return err == -EINPROGRESS ? 0 : err;
}

static int open_between(struct sgen_socket *socket, const struct sgen_settings *settings,
			struct sgen_address local, struct sgen_address peer, bool reuse,
			struct sgen_error *error)
{
	int err;

	err = prepare(socket, settings, sgen_socket_options(settings), local, &peer, reuse, error);
	if (err)
		return err;
	err = sgen_socket_begin_connecting(socket, &peer);
	return err ? sgen_socket_connect_failed(settings, &peer, err, error) : 0;
}

int sgen_socket_connect(struct sgen_socket *socket, const struct sgen_settings *settings, u32 index,
			struct sgen_error *error)
{
	struct sgen_address local = settings->bind;

	if (local.port)
		local.port += index;
	return open_between(socket, settings, local, settings->connect,
			    local.port && sgen_protocol_of(settings)->connects, error);
}

int sgen_socket_answer(struct sgen_socket *socket, const struct sgen_settings *settings,
		       const struct sgen_address *local, const struct sgen_address *peer,
		       struct sgen_error *error)
{
	return open_between(socket, settings, *local, *peer, true, error);
}

/* Unlike MCAST_JOIN_GROUP's, these requests look the same from a 32-bit caller. */
static int join_group(struct sgen_socket *socket, const struct sgen_address *group)
{
	struct ip_mreqn ipv4 = { .imr_ifindex = group->ifindex };
	struct {
		u8 group[16];
		int ifindex;
	} ipv6 = { .ifindex = group->ifindex };

	if (group->family == SGEN_FAMILY_IPV4) {
		memcpy(&ipv4.imr_multiaddr, group->ip, sizeof(ipv4.imr_multiaddr));
		return socket->ops->set_option(socket, IPPROTO_IP, IP_ADD_MEMBERSHIP, &ipv4,
					       sizeof(ipv4));
	}
	memcpy(ipv6.group, group->ip, sizeof(ipv6.group));
	return socket->ops->set_option(socket, IPPROTO_IPV6, IPV6_ADD_MEMBERSHIP, &ipv6,
				       sizeof(ipv6));
}

int sgen_socket_listen(struct sgen_socket *socket, const struct sgen_settings *settings,
		       struct sgen_error *error)
{
	struct sgen_address address = settings->listen;
	bool group = sgen_address_is_multicast(&address);
	bool connects = sgen_protocol_of(settings)->connects;
	char text[SGEN_ADDRESS_TEXT];
	int err;

	/* Without connections, reuse means sharing the port, which suits only a group. */
	err = create(socket, settings, sgen_socket_options(settings), address.family, error);
	if (!err)
		err = bind_to(socket, settings, &address, connects || group, error);
	if (err)
		return err;

	if (connects)
		err = socket->ops->listen(socket, SGEN_STREAMS_MAX);
	else if (group)
		err = join_group(socket, &address);
	else if (sgen_initiates(settings)) /* let sgen_socket_answer() in */
		err = sgen_socket_set_int(socket, SOL_SOCKET, SO_REUSEADDR, 1);
	if (err)
		return sgen_fail_errno(error, err, "cannot listen on %s (%s)",
				       sgen_address_format(&address, text),
				       sgen_protocol_name(settings->protocol));
	return 0;
}
