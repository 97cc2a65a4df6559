// SPDX-License-Identifier: GPL-2.0
#include "craft.h"

#define UDP_HEADER 8
/* One fragment in four is no longer than this, as drivers treat short ones apart. */
#define TINY_FRAGMENT 8

static u64 add_words(u64 sum, const u8 *data, u32 len)
{
	__be32 word;

	for (; len >= sizeof(word); len -= sizeof(word), data += sizeof(word)) {
		memcpy(&word, data, sizeof(word));
		sum += be32_to_cpu(word);
	}
	word = 0;
	memcpy(&word, data, len);
	return sum + be32_to_cpu(word);
}

static u16 fold(u64 sum)
{
	while (sum > U16_MAX)
		sum = (sum & U16_MAX) + (sum >> 16);
	return sum;
}

u32 sgen_craft_address_sum(const struct sgen_address *local, const struct sgen_address *peer)
{
	u64 sum = add_words(local->port + peer->port, local->ip, sizeof(local->ip));

	return fold(add_words(sum, peer->ip, sizeof(peer->ip)));
}

/* Choose the trailer so that the sum is all ones, and the checksum its complement. */
static void cancel_checksum(u32 address_sum, u8 *data, u32 len)
{
	u32 at = len - SGEN_TRAILER_SIZE;
	/* The length is in the pseudo-header as well. */
	u16 rest = ~fold(add_words(address_sum + IPPROTO_UDP + 2 * (UDP_HEADER + len), data, at));

	data[at + at % 2] = rest >> 8;
	data[at + 1 - at % 2] = rest;
}

u32 sgen_craft_size(const struct sgen_fsm *fsm, const struct sgen_send *send, u32 index, u32 done)
{
	if (fsm->run_state->plan.sizes)
		return sgen_sender_size(fsm, index, done);
	return min(fsm->run_state->plan.size, send->len - done);
}

void sgen_craft_datagram(const struct sgen_fsm *fsm, const struct sgen_send *send, u32 index,
			 u8 *data, u32 len)
{
	const struct sgen_run_state *run_state = fsm->run_state;
	const struct sgen_header *header = run_state->plan.header;
	u32 end = len - run_state->plan.trailer;
	struct sgen_stamp stamp = send->stamp;

	stamp.sequence += index;
	if (header->len)
		header->write(data, &stamp);
	if (send->key)
		sgen_unique_fill_datagram(run_state->image, send->key, data, header->len, end);
	else
		memcpy(data + header->len, run_state->image + header->len, end - header->len);
	if (run_state->plan.trailer)
		cancel_checksum(fsm->sender.address_sum, data, len);
}

void sgen_craft_send(const struct sgen_fsm *fsm, const struct sgen_send *send, u8 *data, u32 len)
{
	const u8 *image = fsm->run_state->image;
	u32 index, done, part, start;

	for (index = 0, done = 0; done < len; index++, done += part) {
		start = (send->offset + done) % SGEN_IMAGE_SIZE;
		part = min_t(u32, len - done, SGEN_IMAGE_SIZE - start);
		if (fsm->run_state->plan.datagrams) {
			part = sgen_craft_size(fsm, send, index, done);
			sgen_craft_datagram(fsm, send, index, data + done, part);
		} else if (send->key) {
			sgen_unique_fill_stream(image, send->key, send->offset + done, data + done,
						part);
		} else {
			memcpy(data + done, image + start, part);
		}
	}
}

u32 sgen_craft_fragment(u32 left, u32 count, u32 most, u32 random)
{
	u32 others = count - 1;
	u32 len = 1 + random / 4 % (random % 4 ? 2 * left / count : TINY_FRAGMENT);

	if (!others)
		return left;
	/* Each of the others needs a byte, and should not get more than @most either. */
	len = (min(len, min(left - others, most)) - 1) | 1;
	return left > others * most + len ? (left - others * most) | 1 : len;
}
