// SPDX-License-Identifier: GPL-2.0
#include "core/verify.h"
#include "receive.h"
#include "transport.h"

int sgen_rxbuf_init(struct sgen_rxbuf *rxbuf, const struct sgen_settings *settings, int node)
{
	if (!sgen_receive_copy_reason(settings))
		return 0;
	rxbuf->copy = kvmalloc_node(SGEN_IMAGE_SIZE, GFP_KERNEL, node);
	return rxbuf->copy ? 0 : -ENOMEM;
}

void sgen_rxbuf_free(struct sgen_rxbuf *rxbuf)
{
	kvfree(rxbuf->copy);
}

void sgen_receive_copy(const struct sgen_rxbuf *rxbuf, struct sk_buff *skb, u32 offset, u32 len)
{
	u32 done;

	for (done = 0; done < len; done += SGEN_IMAGE_SIZE)
		skb_copy_bits(skb, offset + done, rxbuf->copy,
			      min_t(u32, len - done, SGEN_IMAGE_SIZE));
}

/*
 * Reading on until this gives 0 is what unmaps the last page.  Bytes that it never gives,
 * such as those in a device's memory, have not been checked.
 */
static u32 sgen_receive_piece(struct skb_seq_state *state, u32 done, u32 len, const u8 **data)
{
	u32 part = skb_seq_read(done, data, state);

	return min(part, len - done);
}

void sgen_receive_scan(const struct sgen_datagram *datagram, struct sgen_check *check, u32 offset)
{
	const struct sgen_skb_datagram *found = container_of(datagram, struct sgen_skb_datagram,
							     datagram);
	u32 done, part, len = check->end - offset;
	struct skb_seq_state state;
	const u8 *data;

	skb_prepare_seq_read(found->skb, found->offset + offset, found->offset + check->end,
			     &state);
	for (done = 0; (part = sgen_receive_piece(&state, done, len, &data)); done += part)
		sgen_check_bytes(check, offset + done, data, part);
	check->wrong += len - done;
}

void sgen_receive_stream(struct sgen_fsm *fsm, const struct sgen_rxbuf *rxbuf, struct sk_buff *skb,
			 u32 offset, u32 len, u64 position)
{
	struct skb_seq_state state;
	const u8 *data;
	u32 done, part;

	if (rxbuf->copy)
		sgen_receive_copy(rxbuf, skb, offset, len);
	if (!fsm->run_state->settings.verify)
		return;
	skb_prepare_seq_read(skb, offset, offset + len, &state);
	for (done = 0; (part = sgen_receive_piece(&state, done, len, &data)); done += part)
		sgen_verify_stream(fsm, position + done, data, part);
	fsm->stats.value[SGEN_STAT_CORRUPT] += len - done;
}

void sgen_receive_datagram(struct sgen_fsm *fsm, const struct sgen_rxbuf *rxbuf,
			   const struct sgen_address *source, struct sk_buff *skb, u32 offset,
			   u32 len)
{
	struct sgen_skb_datagram found;

	if (sgen_receive_inspect(&found, rxbuf, source, skb, offset, len))
		sgen_sink_datagram(fsm, &found.datagram);
}
