// SPDX-License-Identifier: GPL-2.0
#include "receive.h"
#include "core/payload.h"

int sgen_rxbuf_init(struct sgen_rxbuf *rxbuf, const struct sgen_settings *settings, int node)
{
	if (settings->verify) {
		rxbuf->image = kvmalloc_node(SGEN_IMAGE_SIZE, GFP_KERNEL, node);
		if (!rxbuf->image)
			return -ENOMEM;
		sgen_payload_fill(settings->payload, rxbuf->image, SGEN_IMAGE_SIZE);
	}
	if (settings->zerocopy == SGEN_ZEROCOPY_OFF) {
		rxbuf->copy = kvmalloc_node(SGEN_IMAGE_SIZE, GFP_KERNEL, node);
		if (!rxbuf->copy)
			return -ENOMEM;
	}
	return 0;
}

void sgen_rxbuf_free(struct sgen_rxbuf *rxbuf)
{
	kvfree(rxbuf->image);
	kvfree(rxbuf->copy);
}

static u32 sgen_receive_verify(const u8 *image, struct sk_buff *skb, u32 offset, u32 len,
			       u64 position)
{
	struct skb_seq_state state;
	u32 done = 0, errors = 0;
	const u8 *data;
	u32 part;

	skb_prepare_seq_read(skb, offset, offset + len, &state);
	/* Reading on until it gives 0 is what unmaps the last page. */
	while ((part = skb_seq_read(done, &data, &state))) {
		part = min(part, len - done);
		errors += sgen_payload_errors(image, position + done, data, part);
		done += part;
	}
	return errors + len - done;
}

u32 sgen_receive_payload(const struct sgen_rxbuf *rxbuf, struct sk_buff *skb, u32 offset, u32 len,
			 u64 position)
{
	u32 done;

	for (done = 0; rxbuf->copy && done < len; done += SGEN_IMAGE_SIZE)
		skb_copy_bits(skb, offset + done, rxbuf->copy,
			      min_t(u32, len - done, SGEN_IMAGE_SIZE));
	return rxbuf->image ? sgen_receive_verify(rxbuf->image, skb, offset, len, position) : 0;
}

void sgen_receive_datagram(struct sgen_machine *machine, const struct sgen_rxbuf *rxbuf,
			   const struct sgen_address *source, struct sk_buff *skb, u32 offset,
			   u32 len)
{
	struct sgen_datagram datagram = { .source = source, .len = len };
	u8 head[SGEN_HEAD_SIZE];

	if (sgen_receive_inspect(machine, rxbuf, skb, offset, &datagram, head))
		sgen_sink_datagram(machine, &datagram);
}
