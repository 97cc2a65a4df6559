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

static inline int sgen_send_bvec(struct socket *sock, const struct bio_vec *pieces,
				 unsigned int count, size_t len, unsigned int flags)
{
	struct msghdr msg = { .msg_flags = flags | MSG_DONTWAIT | MSG_NOSIGNAL };

	iov_iter_bvec(&msg.msg_iter, WRITE, pieces, count, len);
	return sock_sendmsg(sock, &msg);
}

#ifdef SGEN_HAVE_SENDPAGE

/* udp_sendpage() copies. */
#define SGEN_UDP_TAKES_PAGES false

/* Send by reference to the pages, without blocking. */
static inline int sgen_lend_pages(struct socket *sock, const struct bio_vec *pieces,
				  unsigned int count, size_t len)
{
	int total = 0;

	for (; count--; pieces++) {
		int flags = count ? MSG_MORE | MSG_SENDPAGE_NOTLAST : 0;
		int sent;

		sent = kernel_sendpage(sock, pieces->bv_page, pieces->bv_offset, pieces->bv_len,
				       flags | MSG_DONTWAIT | MSG_NOSIGNAL);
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

static inline int sgen_lend_pages(struct socket *sock, const struct bio_vec *pieces,
				  unsigned int count, size_t len)
{
	return sgen_send_bvec(sock, pieces, count, len, MSG_SPLICE_PAGES);
}

#endif

#endif
