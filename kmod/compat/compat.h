/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between kernels.  Stable series backport and withdraw
 * interfaces, so none is told by version: SGEN_HAVE_NAME is defined if
 * probes/name.c compiles.
 */
#ifndef SGEN_COMPAT_H
#define SGEN_COMPAT_H

#include <net/sock.h>

#include "sgen_probed.h"

#ifdef SGEN_HAVE_RPS_HEADER
#include <net/rps.h>
#endif

/* 0 where the stack cannot splice pages */
#ifdef SGEN_HAVE_SENDPAGE
#define SGEN_MSG_SPLICE_PAGES 0
#else
#define SGEN_MSG_SPLICE_PAGES MSG_SPLICE_PAGES
#endif

static inline void sgen_ubuf_ignore(struct sk_buff *skb, struct ubuf_info *ubuf, bool success)
{
}

/* A member of the initialiser of a struct ubuf_info */
#ifdef SGEN_HAVE_UBUF_OPS
#define SGEN_UBUF_IGNORE_COMPLETION .ops = &sgen_ubuf_ops
static const struct ubuf_info_ops sgen_ubuf_ops __maybe_unused = { .complete = sgen_ubuf_ignore };
#else
#define SGEN_UBUF_IGNORE_COMPLETION .callback = sgen_ubuf_ignore
#endif

/* As accept() does for a process, without waiting */
static inline int sgen_accept(struct socket *listener, struct socket *sock)
{
#ifdef SGEN_HAVE_ACCEPT_ARG
	return sock->ops->accept(listener, sock, &(struct proto_accept_arg){ .flags = O_NONBLOCK });
#else
	return sock->ops->accept(listener, sock, O_NONBLOCK, false);
#endif
}

/* Whether the protocol wants to see the options of SOL_SOCKET too */
static inline bool sgen_sets_own_options(const struct socket *sock)
{
#ifdef SGEN_HAVE_CUSTOM_SOCKOPT
	return test_bit(SOCK_CUSTOM_SOCKOPT, &sock->flags);
#else
	return sock->sk->sk_protocol == IPPROTO_MPTCP;
#endif
}

/* zerocopy.c's way to fill a packet, in the form that this kernel's msghdr.sg_from_iter has */
int sgen_zerocopy_fill(struct sk_buff *skb, struct iov_iter *from, size_t len);

#ifdef SGEN_HAVE_SG_FROM_ITER_SOCKET
static inline int sgen_sg_from_iter(struct sock *sk, struct sk_buff *skb, struct iov_iter *from,
				    size_t len)
{
	unsigned int before = skb->truesize;
	int err = sgen_zerocopy_fill(skb, from, len);
	int added = skb->truesize - before;

	if (!sk || sk->sk_type != SOCK_STREAM) {
		refcount_add(added, &skb->sk->sk_wmem_alloc);
		return err;
	}
	sk_wmem_queued_add(sk, added);
	if (!skb_zcopy_pure(skb))
		sk_mem_charge(sk, added);
	return err;
}
#else
#define sgen_sg_from_iter sgen_zerocopy_fill
#endif

#endif
