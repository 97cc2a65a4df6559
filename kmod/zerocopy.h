/* SPDX-License-Identifier: GPL-2.0 */
/* Sending pages by reference, in fragments of up to 32 KiB */
#ifndef SGEN_ZEROCOPY_H
#define SGEN_ZEROCOPY_H

#include <net/tcp.h>

/* Some drivers put a fragment's length in 16 bits, and do not split it. */
#define SGEN_FRAG_MAX ((u32)SZ_32K)

/* Add fragments to @skb, for as long as it has room for them; then -EMSGSIZE. */
int sgen_zerocopy_attach(struct sk_buff *skb, struct page *page, u32 offset, u32 len);

/* Like sock_sendmsg(), except that the caller holds a TCP socket's lock. */
static inline int sgen_sendmsg(struct socket *sock, struct msghdr *msg)
{
	if (sock->sk->sk_protocol == IPPROTO_TCP)
		return tcp_sendmsg_locked(sock->sk, msg, msg_data_left(msg));
	return sock_sendmsg(sock, msg);
}

/*
 * Like sgen_sendmsg() of a bvec.  Each packet holds its pages by a reference of
 * its own.  @taken is false if the stack copied them instead, as UDP does with
 * a datagram that it must fragment.
 */
int sgen_zerocopy_send(struct socket *sock, struct msghdr *msg, bool *taken);

#endif
