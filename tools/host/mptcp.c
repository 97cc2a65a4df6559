// SPDX-License-Identifier: GPL-2.0
/* This avoids the tool's own headers, which bring the C library's shorter struct tcp_info. */
#include <netinet/in.h>
#include <linux/mptcp.h>
#include <linux/tcp.h>
#include <string.h>

#include "mptcp.h"

/* As in <netinet/tcp.h> */
#define TCP_SYN_SENT 2
#define TCP_CLOSE 7

struct addresses {
	struct mptcp_subflow_data head;
	struct mptcp_subflow_addrs of[SUBFLOWS_MAX];
};

struct infos {
	struct mptcp_subflow_data head;
	struct tcp_info of[SUBFLOWS_MAX];
};

/* After a fallback the socket passes options on to TCP, which does not know this one. */
bool mptcp_fell_back(int fd)
{
	struct mptcp_info info = {};
	socklen_t len = sizeof(info);

	return getsockopt(fd, SOL_MPTCP, MPTCP_INFO, &info, &len) ||
	       (info.mptcpi_flags & MPTCP_INFO_FLAG_FALLBACK);
}

/* The kernel packs the items at its own size, if that is smaller than ours. */
static bool read_table(int fd, int name, struct mptcp_subflow_data *head, __u32 item_size)
{
	socklen_t len = sizeof(*head) + SUBFLOWS_MAX * item_size;

	head->size_subflow_data = sizeof(*head);
	head->size_user = item_size;
	return !getsockopt(fd, SOL_MPTCP, name, head, &len) && head->num_subflows <= SUBFLOWS_MAX;
}

/*
 * tcpi_bytes_acked counts the SYN at the end that opened the subflow, which can be either.
 * While data is outstanding, the other end's count is therefore one short.
 */
static __u64 acked_bytes(const struct tcp_info *info)
{
	__u64 sent_once = info->tcpi_bytes_sent - info->tcpi_bytes_retrans;

	if (info->tcpi_bytes_acked >= sent_once)
		return sent_once;
	return info->tcpi_bytes_acked ? info->tcpi_bytes_acked - 1 : 0;
}

int mptcp_read_subflows(int fd, struct subflow_state states[SUBFLOWS_MAX])
{
	struct addresses before = {}, after = {};
	struct infos infos = {};
	__u32 i, count = 0;

	/* The two tables match only if no subflow has come or gone meanwhile. */
	if (!read_table(fd, MPTCP_SUBFLOW_ADDRS, &before.head, sizeof(*before.of)) ||
	    !read_table(fd, MPTCP_TCPINFO, &infos.head, sizeof(*infos.of)) ||
	    !read_table(fd, MPTCP_SUBFLOW_ADDRS, &after.head, sizeof(*after.of)) ||
	    memcmp(&before, &after, sizeof(before)))
		return -1;
	for (i = 0; i < after.head.num_subflows; i++) {
		struct subflow_state *state = &states[count];
		struct tcp_info info = {};

		memcpy(&info, (char *)infos.of + i * infos.head.size_user, infos.head.size_user);
		if (info.tcpi_state == TCP_SYN_SENT || info.tcpi_state == TCP_CLOSE)
			continue;
		memcpy(&state->local, &after.of[i].ss_local, sizeof(state->local));
		memcpy(&state->remote, &after.of[i].ss_remote, sizeof(state->remote));
		state->acked_bytes = acked_bytes(&info);
		state->received_bytes = info.tcpi_bytes_received;
		state->retransmits = info.tcpi_total_retrans;
		state->rtt_us = info.tcpi_rtt;
		count++;
	}
	return count;
}
