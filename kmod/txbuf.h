/* SPDX-License-Identifier: GPL-2.0 */
/* One worker's send buffers: their pages, their stamps, and their reuse */
#ifndef SGEN_TXBUF_H
#define SGEN_TXBUF_H

#include <linux/net.h>
#include <linux/skbuff.h>

#include "core/fsm.h"
#include "file.h"

struct sgen_txbuf;

struct sgen_txbuf *sgen_txbuf_create(const struct sgen_run_state *run_state, struct sgen_file *file,
				     int node);
/* Pages that are still in flight go when their packets do. */
void sgen_txbuf_destroy(struct sgen_txbuf *txbuf);
/* One unstamped datagram, for the datapaths that stamp a copy of its beginning */
struct page *sgen_txbuf_image(const struct sgen_txbuf *txbuf);

/* Where crafted bytes are written first.  It is the image, which crafted traffic does not use. */
u8 *sgen_txbuf_scratch(const struct sgen_txbuf *txbuf);
/* Add the first @len of those bytes to @skb, in as many fragments as the plan has. */
int sgen_txbuf_attach_scratch(struct sgen_txbuf *txbuf, struct sk_buff *skb, u32 len);

/*
 * @msg gets its data here; its flags say whether zero-copy has to be by splicing.
 * @send->copied comes in as what stands in the way of zero-copy, if
 * anything, and goes out as why the payload was copied, if it was.
 */
int sgen_txbuf_send(struct sgen_txbuf *txbuf, const struct sgen_fsm *fsm, struct socket *sock,
		    struct sgen_send *send, struct msghdr *msg);

#endif
