// SPDX-License-Identifier: GPL-2.0
#include "protocol.h"

static const struct sgen_protocol *const sgen_protocols[SGEN_DCCP + 1] = {
	[SGEN_TCP] = &sgen_tcp,
	[SGEN_UDP] = &sgen_udp,
#ifdef SGEN_HAVE_DCCP
	[SGEN_DCCP] = &sgen_dccp,
#endif
};

const struct sgen_protocol *sgen_protocol_get(enum sgen_protocol_id id)
{
	return sgen_protocols[id];
}

const struct sgen_protocol *sgen_protocol_for(const struct sgen_settings *settings)
{
	static const struct sgen_protocol *const datapaths[][SGEN_SINK + 1] = {
		[SGEN_DATAPATH_IP] = { &sgen_udp_ip_sender, &sgen_udp_ip_sink },
		[SGEN_DATAPATH_DRIVER] = { &sgen_udp_driver_sender, &sgen_udp_driver_sink },
	};

	if (settings->datapath == SGEN_DATAPATH_SOCKET)
		return sgen_protocol_get(settings->protocol);
	return datapaths[settings->datapath][settings->role];
}

/* The type matters too: a raw socket can name any of these protocols. */
int sgen_protocol_of(const struct socket *sock)
{
	const struct sock *sk = sock->sk;

	if (!sk || (sk->sk_family != AF_INET && sk->sk_family != AF_INET6))
		return -EAFNOSUPPORT;
	if (sk->sk_type == SOCK_STREAM && sk->sk_protocol == IPPROTO_TCP)
		return SGEN_TCP;
	if (sk->sk_type == SOCK_DGRAM && sk->sk_protocol == IPPROTO_UDP)
		return SGEN_UDP;
	if (sk->sk_type == SOCK_DCCP && sk->sk_protocol == IPPROTO_DCCP)
		return SGEN_DCCP;
	return -EPROTONOSUPPORT;
}
