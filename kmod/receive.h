/* SPDX-License-Identifier: GPL-2.0 */
/* Looking at received payload where it lies, in its socket buffers */
#ifndef SGEN_RECEIVE_H
#define SGEN_RECEIVE_H

#include <linux/skbuff.h>

#include "core/fsm.h"

/* One for each worker of a sink */
struct sgen_rxbuf {
	u8 *copy; /* NULL unless it copies what it receives */
};

struct sgen_skb_datagram {
	struct sgen_datagram datagram;
	struct sk_buff *skb;
	u32 offset;
	u8 head[SGEN_HEAD_SIZE]; /* unless that lies in one piece in @skb */
};

int sgen_rxbuf_init(struct sgen_rxbuf *rxbuf, const struct sgen_settings *settings, int node);
void sgen_rxbuf_free(struct sgen_rxbuf *rxbuf);
void sgen_receive_copy(const struct sgen_rxbuf *rxbuf, struct sk_buff *skb, u32 offset, u32 len);
void sgen_receive_scan(const struct sgen_datagram *datagram, struct sgen_check *check, u32 offset);

/* Copy and verify @len bytes of a byte stream, as the settings ask.  They belong at @position. */
void sgen_receive_stream(struct sgen_fsm *fsm, const struct sgen_rxbuf *rxbuf, struct sk_buff *skb,
			 u32 offset, u32 len, u64 position);

/* Describe the datagram at @offset in @skb.  Returns false if it is not all there. */
static inline bool sgen_receive_inspect(struct sgen_skb_datagram *found,
					const struct sgen_rxbuf *rxbuf,
					const struct sgen_address *source, struct sk_buff *skb,
					u32 offset, u32 len)
{
	const u8 *head = skb_header_pointer(skb, offset, min_t(u32, len, SGEN_HEAD_SIZE),
					    found->head);

	found->datagram = (struct sgen_datagram){ source, head, len, sgen_receive_scan };
	found->skb = skb;
	found->offset = offset;
	if (rxbuf->copy)
		sgen_receive_copy(rxbuf, skb, offset, len);
	return head;
}

/* Hand the datagram at @offset in @skb to the stream's state machine. */
void sgen_receive_datagram(struct sgen_fsm *fsm, const struct sgen_rxbuf *rxbuf,
			   const struct sgen_address *source, struct sk_buff *skb, u32 offset,
			   u32 len);

#endif
