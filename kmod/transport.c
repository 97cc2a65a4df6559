// SPDX-License-Identifier: GPL-2.0
#include "transport.h"

/* Kbuild defines SGEN_BUILT_name for each protocol that it compiles. */
static const struct sgen_transport *const sgen_transports[SGEN_PROTOCOLS] = {
#define SGEN_PROTOCOL(id, name, ...) \
	[SGEN_##id] = PTR_IF(IS_BUILTIN(SGEN_BUILT_##name), &sgen_##name),
#include "core/protocol_table.h"
};

const struct sgen_transport *sgen_transport_get(enum sgen_protocol_id id)
{
	return sgen_transports[id];
}

const struct sgen_transport *sgen_transport_for(const struct sgen_settings *settings)
{
	bool sends = sgen_role_of(settings)->sends;

	switch (settings->datapath) {
	case SGEN_DATAPATH_IP:
		return sends ? &sgen_udp_ip_sender : &sgen_udp_ip_sink;
	case SGEN_DATAPATH_DRIVER:
		return sends ? &sgen_udp_driver_sender : &sgen_udp_driver_sink;
	default:
		return sgen_transport_get(settings->protocol);
	}
}

enum sgen_copy sgen_receive_copy_reason(const struct sgen_settings *settings)
{
	if (settings->zerocopy == SGEN_ZEROCOPY_OFF)
		return SGEN_COPY_SETTING;
	if (settings->verify && sgen_transport_get(settings->protocol)->copies_to_verify)
		return SGEN_COPY_PROTOCOL;
	return SGEN_COPY_NONE;
}

/* The type matters too: a raw socket can name any of these protocols. */
int sgen_socket_protocol(const struct socket *sock)
{
	const struct sock *sk = sock->sk;
	int id;

	if (!sk || (sk->sk_family != AF_INET && sk->sk_family != AF_INET6))
		return -EAFNOSUPPORT;
	for (id = 0; id < SGEN_PROTOCOLS; id++)
		if (sk->sk_type == sgen_protocol_table[id].type &&
		    sk->sk_protocol == sgen_protocol_table[id].number)
			return id;
	return -EPROTONOSUPPORT;
}
