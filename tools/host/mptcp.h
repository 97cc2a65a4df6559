/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the state of an MPTCP socket's subflows */
#ifndef SGEN_HOST_MPTCP_H
#define SGEN_HOST_MPTCP_H

#include <linux/types.h>
#include <stdbool.h>
#include <sys/socket.h>

/* Linux's path managers make 9 at most. */
#define SUBFLOWS_MAX 16

struct subflow_state {
	struct sockaddr_storage local;
	struct sockaddr_storage remote;
	__u64 acked_bytes;
	__u64 received_bytes;
	__u32 retransmits;
	__u32 rtt_us;
};

/* Is this socket, which was meant to be MPTCP, only plain TCP? */
bool mptcp_fell_back(int fd);
/* Returns how many subflows are connected, or -1 if they could not be read just now. */
int mptcp_read_subflows(int fd, struct subflow_state states[SUBFLOWS_MAX]);

#endif
