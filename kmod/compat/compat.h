/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between kernels.  Stable series backport and withdraw
 * interfaces, so none is told by version: SGEN_HAVE_NAME is defined if
 * probes/name.c compiles.
 */
#ifndef SGEN_COMPAT_H
#define SGEN_COMPAT_H

#include <linux/bvec.h>
#include <linux/net.h>
#include <linux/uio.h>

#include "sgen_probed.h"

#ifdef SGEN_HAVE_SENDPAGE

/* udp_sendpage() copies. */
#define SGEN_UDP_TAKES_PAGES false

/* Like sock_sendmsg() of a bvec, but by reference to its pages */
static inline int sgen_lend_pages(struct socket *sock, struct msghdr *msg)
{
	const struct bio_vec *pieces = msg->msg_iter.bvec;
	unsigned long count = msg->msg_iter.nr_segs;
	int total = 0;

	for (; count--; pieces++) {
		int flags = count ? MSG_MORE | MSG_SENDPAGE_NOTLAST : 0;
		int sent;

		sent = kernel_sendpage(sock, pieces->bv_page, pieces->bv_offset, pieces->bv_len,
				       flags | msg->msg_flags);
		if (sent <= 0)
			return total ?: sent;
		total += sent;
		if (sent < pieces->bv_len)
			break;
	}
	return total;
}

#else

#define SGEN_UDP_TAKES_PAGES true

static inline int sgen_lend_pages(struct socket *sock, struct msghdr *msg)
{
	msg->msg_flags |= MSG_SPLICE_PAGES;
	return sock_sendmsg(sock, msg);
}

#endif

#endif
