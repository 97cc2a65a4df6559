// SPDX-License-Identifier: GPL-2.0
/* This avoids the tool's own headers, which bring the C library's shorter struct tcp_info. */
#include <netinet/in.h>
#include <linux/tcp.h>
#include <string.h>

#include "diag.h"
#include "lib/netlink.h"

/* ESTABLISHED, which is DCCP's OPEN too */
#define CONNECTED_STATES 0x2

static void put_address(const struct sockaddr_storage *address, __be32 *ip, __be16 *port)
{
	const struct sockaddr_in6 *v6 = (const void *)address;
	const struct sockaddr_in *v4 = (const void *)address;

	*port = v4->sin_port;
	if (address->ss_family == AF_INET)
		*ip = v4->sin_addr.s_addr;
	else
		memcpy(ip, &v6->sin6_addr, sizeof(v6->sin6_addr));
}

bool diag_identify(int fd, int protocol, struct inet_diag_req_v2 *id)
{
	struct sockaddr_storage local, peer;
	socklen_t len = sizeof(local);

	if (getsockname(fd, (void *)&local, &len) || getpeername(fd, (void *)&peer, &len))
		return false;
	*id = (struct inet_diag_req_v2){
		.sdiag_family = local.ss_family,
		.sdiag_protocol = protocol,
		.id.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE },
	};
	put_address(&local, id->id.idiag_src, &id->id.idiag_sport);
	put_address(&peer, id->id.idiag_dst, &id->id.idiag_dport);
	len = sizeof(id->id.idiag_if);
	getsockopt(fd, SOL_SOCKET, SO_BINDTOIFINDEX, &id->id.idiag_if, &len);
	return true;
}

static int ask(const struct inet_diag_req_v2 *id, __u16 flags, mnl_cb_t visit, void *context)
{
	struct netlink_request request;
	struct inet_diag_req_v2 *header;

	header = netlink_begin(&request, SOCK_DIAG_BY_FAMILY, flags, sizeof(*header));
	*header = *id;
	header->idiag_ext = 1 << (INET_DIAG_INFO - 1) | 1 << (INET_DIAG_SKMEMINFO - 1);
	return netlink_ask(NETLINK_SOCK_DIAG, &request, visit, context);
}

struct search {
	struct inet_diag_req_v2 wanted;
	struct inet_diag_req_v2 *ids;
	size_t room;
	size_t count;
};

static int note_socket(const struct nlmsghdr *message, void *context)
{
	const struct inet_diag_msg *header = mnl_nlmsg_get_payload(message);
	struct search *search = context;

	search->ids[search->count] = search->wanted;
	search->ids[search->count++].id = header->id;
	return search->count < search->room ? MNL_CB_OK : MNL_CB_STOP;
}

size_t diag_find(int protocol, __u16 port, struct inet_diag_req_v2 *ids, size_t room)
{
	struct search search = {
		.wanted = { AF_INET6, protocol, .idiag_states = CONNECTED_STATES,
			    .id.idiag_sport = htons(port) },
		.ids = ids,
		.room = room,
	};

	ask(&search.wanted, NLM_F_DUMP, note_socket, &search);
	search.wanted.sdiag_family = AF_INET;
	if (!search.count)
		ask(&search.wanted, NLM_F_DUMP, note_socket, &search);
	return search.count;
}

static int note_state(const struct nlmsghdr *message, void *context)
{
	const struct inet_diag_msg *header = mnl_nlmsg_get_payload(message);
	const struct attributes found = netlink_parse(message, sizeof(*header));
	const struct nlattr *attribute = found.at[INET_DIAG_INFO];
	struct socket_state *state = context;
	struct tcp_info info;

	/* Once it has closed, the answer is its remains, or the listener. */
	if (!attribute || !header->id.idiag_dport)
		return MNL_CB_OK;
	netlink_copy(attribute, &info, sizeof(info));
	*state = (struct socket_state){
		.unread_bytes = header->idiag_rqueue,
		.unsent_bytes = info.tcpi_notsent_bytes,
		.inflight_bytes = header->idiag_wqueue - info.tcpi_notsent_bytes,
		.peer_window_bytes = info.tcpi_snd_wnd,
		.has_peer_window = mnl_attr_get_payload_len(attribute) >
				   offsetof(struct tcp_info, tcpi_snd_wnd),
		.mss = info.tcpi_snd_mss,
		.rtt_us = info.tcpi_rtt,
		.receiver_rtt_us = info.tcpi_rcv_rtt,
		.timestamps = info.tcpi_options & TCPI_OPT_TIMESTAMPS,
		.recovering = info.tcpi_ca_state >= TCP_CA_Recovery,
	};
	if (header->idiag_wqueue < info.tcpi_notsent_bytes)
		state->inflight_bytes = 0;
	netlink_copy(found.at[INET_DIAG_SKMEMINFO], state->memory, sizeof(state->memory));
	return MNL_CB_OK;
}

bool diag_read(const struct inet_diag_req_v2 *id, struct socket_state *state)
{
	*state = (struct socket_state){};
	return !ask(id, 0, note_state, state) && state->memory[SK_MEMINFO_RCVBUF];
}
