// SPDX-License-Identifier: GPL-2.0
/*
 * MSG_SPLICE_PAGES cuts a compound page into a fragment for each PAGE_SIZE, so
 * a packet pays for sixteen references and cannot grow to BIG TCP's size.  With
 * msg_ubuf, the caller fills in the fragments.
 *
 * A ubuf is meant for user memory, whose owner must learn when the packet has
 * gone, and local delivery and packet taps copy it so as not to keep the owner
 * waiting.  Our pages are the kernel's, and a reference count says all there is
 * to say.  So this ubuf lacks SKBFL_ZEROCOPY_ENABLE: the packet is an ordinary
 * one with shared fragments, which nobody copies, and which never calls back.
 */
#include <net/sock.h>

#include "compat/compat.h"
#include "zerocopy.h"

struct sgen_zerocopy {
	struct ubuf_info ubuf;
	bool taken;
};

static __always_inline int __sgen_zerocopy_attach(struct sk_buff *skb, struct page *page,
						  u32 offset, u32 len)
{
	while (len) {
		u32 part = min(len, SGEN_FRAG_MAX - offset % SGEN_FRAG_MAX);
		int frags = skb_shinfo(skb)->nr_frags;

		/* Under a page of its own, no fragment is ever merged with the one before. */
		if (offset >= SGEN_FRAG_MAX && PAGE_SIZE <= SGEN_FRAG_MAX) {
			page = pfn_to_page(page_to_pfn(page) +
					   round_down(offset, SGEN_FRAG_MAX) / PAGE_SIZE);
			offset %= SGEN_FRAG_MAX;
		}
		if (offset % SGEN_FRAG_MAX && skb_can_coalesce(skb, frags, page, offset)) {
			skb_frag_size_add(&skb_shinfo(skb)->frags[frags - 1], part);
		} else if (frags < MAX_SKB_FRAGS) {
			get_page(page);
			skb_fill_page_desc_noacc(skb, frags, page, offset, part);
		} else {
			return -EMSGSIZE;
		}
		skb_len_add(skb, part);
		offset += part;
		len -= part;
	}
	return 0;
}

int sgen_zerocopy_attach(struct sk_buff *skb, struct page *page, u32 offset, u32 len)
{
	return __sgen_zerocopy_attach(skb, page, offset, len);
}

int sgen_zerocopy_fill(struct sk_buff *skb, struct iov_iter *from, size_t len)
{
	struct msghdr *msg = container_of(from, struct msghdr, msg_iter);
	int err = 0;

	container_of(msg->msg_ubuf, struct sgen_zerocopy, ubuf)->taken = true;
	len = min(len, iov_iter_count(from));
	while (len && !err) {
		const struct bio_vec *piece = from->bvec;
		u32 before = skb->len;

		err = __sgen_zerocopy_attach(skb, piece->bv_page,
					     piece->bv_offset + from->iov_offset,
					     min_t(size_t, len, piece->bv_len - from->iov_offset));
		iov_iter_advance(from, skb->len - before);
		len -= skb->len - before;
	}
	return err;
}

int sgen_zerocopy_send(struct socket *sock, struct msghdr *msg, bool *taken)
{
	struct sgen_zerocopy zerocopy = { { SGEN_UBUF_IGNORE_COMPLETION, .refcnt = REFCOUNT_INIT(1),
					    .flags = SKBFL_SHARED_FRAG } };
	int sent;

	msg->msg_flags |= MSG_ZEROCOPY;
	msg->msg_ubuf = &zerocopy.ubuf;
	msg->sg_from_iter = sgen_sg_from_iter;
	sent = sgen_sendmsg(sock, msg);
	*taken = zerocopy.taken;
	return sent;
}
