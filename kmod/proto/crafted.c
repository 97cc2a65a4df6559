// SPDX-License-Identifier: GPL-2.0
#include <net/ip.h>

#include "../core/craft.h"
#include "../txbuf.h"
#include "../worker.h"
#include "crafted.h"

static void sgen_crafted_set_lengths(struct sk_buff *skb, bool ipv6, u32 size)
{
	u32 len = sizeof(struct udphdr) + size;

	udp_hdr(skb)->len = htons(len);
	if (ipv6) {
		ipv6_hdr(skb)->payload_len = htons(len);
	} else {
		ip_hdr(skb)->tot_len = htons(sizeof(struct iphdr) + len);
		ip_send_check(ip_hdr(skb));
	}
}

static void sgen_crafted_set_checksum(struct sk_buff *skb, bool ipv6, const u8 *data, u32 size)
{
	struct udphdr *udp = udp_hdr(skb);
	__wsum sum = sgen_frame_pseudo_sum((u8 *)udp, ipv6, size);

	udp->check = 0;
	if (skb->ip_summed == CHECKSUM_PARTIAL)
		udp->check = ~csum_fold(sum);
	else
		udp->check =
			csum_fold(csum_partial(data, size, csum_partial(udp, sizeof(*udp), sum))) ?:
				CSUM_MANGLED_0;
}

struct sk_buff *sgen_crafted_build(struct sgen_stream *stream, const struct sgen_send *send,
				   u32 index, u32 size, bool decoy)
{
	const struct sgen_frame *frame = stream->frame;
	bool scatters = stream->fsm.run_state->plan.frags && !frame->copied;
	struct sgen_txbuf *txbuf = stream->worker->txbuf;
	struct sk_buff *skb = sgen_frame_begin(stream, scatters ? 0 : size);
	u8 *data;

	if (!skb)
		return NULL;
	data = scatters ? sgen_txbuf_scratch(txbuf) : skb->data + frame->payload_offset;
	sgen_craft_datagram(&stream->fsm, send, index, data, size);
	sgen_crafted_set_lengths(skb, frame->layout.ipv6, size);
	/* An offload would put the checksum right. */
	if (decoy) {
		skb->ip_summed = CHECKSUM_NONE;
		skb->csum = 0;
	}
	sgen_crafted_set_checksum(skb, frame->layout.ipv6, data, size);
	if (decoy)
		sgen_decoy_mark(data);
	if (scatters && sgen_txbuf_attach_scratch(txbuf, skb, size)) {
		kfree_skb(skb);
		return NULL;
	}
	return skb;
}
