/* SPDX-License-Identifier: GPL-2.0 */
/* Looking at received payload where it lies, in its socket buffers */
#ifndef SGEN_RECEIVE_H
#define SGEN_RECEIVE_H

#include <linux/skbuff.h>

#include "core/machine.h"

/* One for each worker of a sink */
struct sgen_rxbuf {
	u8 *image; /* to verify against; NULL without `verify` */
	u8 *copy; /* NULL unless `zerocopy` is off */
};

int sgen_rxbuf_init(struct sgen_rxbuf *rxbuf, const struct sgen_settings *settings, int node);
void sgen_rxbuf_free(struct sgen_rxbuf *rxbuf);

/*
 * Copy and verify @len bytes of @skb, as far as the settings ask for that.  They
 * belong at @position in the payload.  Returns the number that are wrong.
 */
u32 sgen_receive_payload(const struct sgen_rxbuf *rxbuf, struct sk_buff *skb, u32 offset, u32 len,
			 u64 position);

/* Fill in the head of the @datagram at @offset in @skb, and whether it is damaged. */
static inline bool sgen_receive_inspect(const struct sgen_machine *machine,
					const struct sgen_rxbuf *rxbuf, struct sk_buff *skb,
					u32 offset, struct sgen_datagram *datagram,
					u8 room[SGEN_HEAD_SIZE])
{
	u32 len = datagram->len, header_len;

	datagram->head = skb_header_pointer(skb, offset, min_t(u32, len, SGEN_HEAD_SIZE), room);
	if (datagram->head && (rxbuf->image || rxbuf->copy)) {
		header_len = min(machine->roster->plan.header->len, len);
		datagram->damaged = sgen_receive_payload(rxbuf, skb, offset + header_len,
							 len - header_len, header_len);
	}
	return datagram->head;
}

/* Hand the datagram at @offset in @skb to the machine. */
void sgen_receive_datagram(struct sgen_machine *machine, const struct sgen_rxbuf *rxbuf,
			   const struct sgen_address *source, struct sk_buff *skb, u32 offset,
			   u32 len);

#endif
