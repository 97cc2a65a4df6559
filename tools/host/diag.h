/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the state of a TCP or DCCP socket through sock_diag, which needs no descriptor */
#ifndef SGEN_HOST_DIAG_H
#define SGEN_HOST_DIAG_H

#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <stdbool.h>
#include <stddef.h>

struct socket_state {
	__u32 memory[SK_MEMINFO_VARS];
	__u32 unread_bytes;
	__u32 unsent_bytes;
	__u32 inflight_bytes;
	__u32 peer_window_bytes;
	bool has_peer_window;
	__u32 mss;
	__u32 rtt_us;
	__u32 receiver_rtt_us;
	bool timestamps;
	bool recovering;
};

/* Each fills in what diag_read() needs to find a socket again. */
bool diag_identify(int fd, int protocol, struct inet_diag_req_v2 *id);
/* Those that a listener on @port has accepted; returns how many. */
size_t diag_find(int protocol, __u16 port, struct inet_diag_req_v2 *ids, size_t room);

bool diag_read(const struct inet_diag_req_v2 *id, struct socket_state *state);

#endif
