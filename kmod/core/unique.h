/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The unique payload is the random image, with an 8-byte mask XORed over it again
 * and again.  The mask is a salt XOR a tag.  The salt is a hash of the place: a
 * datagram's header, or the number of a byte stream's block.  The tag holds the
 * stream's key and a datagram's length, with enough redundancy that a receiver can
 * read both from any intact word.  So the ends need agree on nothing beforehand.
 */
#ifndef SGEN_CORE_UNIQUE_H
#define SGEN_CORE_UNIQUE_H

#include "payload.h"

#define SGEN_TAG_SIZE 8
/* A datagram needs this much of a tag, for its header and its length to be checked. */
#define SGEN_TAG_LEAST 2

/* The top byte of a mask goes with the payload's offset 0, 8, 16 and so on. */
static inline u64 sgen_mask_at(u64 mask, u64 offset)
{
	return rol64(mask, 8 * (offset & 7));
}

static inline u8 sgen_mask_byte(u64 mask, u64 offset)
{
	return sgen_mask_at(mask, offset) >> 56;
}

static inline u64 sgen_load_word(const void *bytes)
{
	u64 word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* The mask as sgen_load_word() would find it at @offset */
static inline u64 sgen_mask_word(u64 mask, u64 offset)
{
	__be64 bytes = cpu_to_be64(sgen_mask_at(mask, offset));

	return sgen_load_word(&bytes);
}

u64 sgen_unique_block_mask(u32 key, u64 offset);
u64 sgen_unique_datagram_mask(u32 key, const u8 *head, u32 header_len, u32 len);

/* These return the key in a word of payload, or 0 if that word is not intact. */
u32 sgen_unique_block_key(const u8 *image, u64 offset, const u8 *word);
/* It reads the word after the header, and sets the @len that the datagram was sent with. */
u32 sgen_unique_datagram_key(const u8 *image, const u8 *head, u32 header_len, u32 *len);

void sgen_unique_fill_stream(const u8 *image, u32 key, u64 offset, u8 *data, u32 len);
/* Write all that follows the header, which is there already. */
void sgen_unique_fill_datagram(const u8 *image, u32 key, u8 *data, u32 header_len, u32 len);

#endif
