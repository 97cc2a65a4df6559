// SPDX-License-Identifier: GPL-2.0
#include "unique.h"

#define GOLDEN_GAMMA 0x9e3779b97f4a7c15ULL

/* SplitMix64's finaliser, which maps 0 to 0 */
static u64 mix(u64 value)
{
	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
	value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
	return value ^ value >> 31;
}

static u64 tag_of(u32 key, u32 len)
{
	return ((mix(key) >> 32 << 32) ^ (u64)len << 48) | key;
}

static u64 block_salt(u64 offset)
{
	return mix(offset / SGEN_IMAGE_SIZE + GOLDEN_GAMMA);
}

static u64 header_salt(const u8 *head, u32 header_len)
{
	__be32 word;
	u64 salt = 0;
	u32 at;

	for (at = 0; at < header_len; at += sizeof(word)) {
		memcpy(&word, head + at, sizeof(word));
		salt = mix(salt + be32_to_cpu(word) + GOLDEN_GAMMA);
	}
	return salt;
}

u64 sgen_unique_block_mask(u32 key, u64 offset)
{
	return block_salt(offset) ^ tag_of(key, 0);
}

u64 sgen_unique_datagram_mask(u32 key, const u8 *head, u32 header_len, u32 len)
{
	/* A receiver could not learn the key from a part of a tag. */
	u64 tag = tag_of(len < header_len + SGEN_TAG_SIZE ? 0 : key, len);

	/* The tag begins where the header ends. */
	return sgen_mask_at(header_salt(head, header_len) ^ tag, -header_len);
}

static u32 read_tag(const u8 *image, const u8 *word, u64 salt, u32 *len)
{
	__be64 plain, masked;
	u64 tag;

	memcpy(&plain, image, sizeof(plain));
	memcpy(&masked, word, sizeof(masked));
	tag = be64_to_cpu(plain ^ masked) ^ salt;
	*len = (tag ^ tag_of(tag, 0)) >> 48;
	return tag == tag_of(tag, *len) ? (u32)tag : 0;
}

u32 sgen_unique_block_key(const u8 *image, u64 offset, const u8 *word)
{
	u32 len, key = read_tag(image + offset % SGEN_IMAGE_SIZE, word, block_salt(offset), &len);

	return len ? 0 : key;
}

u32 sgen_unique_datagram_key(const u8 *image, const u8 *head, u32 header_len, u32 *len)
{
	return read_tag(image + header_len, head + header_len, header_salt(head, header_len), len);
}

static __always_inline void mask_word(u8 *to, const u8 *from, u64 mask)
{
	u64 word = sgen_load_word(from) ^ mask;

	memcpy(to, &word, sizeof(word));
}

/* @offset and @len lie within the image. */
static void fill(const u8 *image, u64 mask, u32 offset, u8 *data, u32 len)
{
	const u8 *from = image + offset, *end = from + len / 32 * 32;
	u64 word = sgen_mask_word(mask, offset);
	u32 i;

	for (; from != end; from += 32, data += 32) {
		mask_word(data, from, word);
		mask_word(data + 8, from + 8, word);
		mask_word(data + 16, from + 16, word);
		mask_word(data + 24, from + 24, word);
	}
	for (i = 0; i < len % 32; i++)
		data[i] = from[i] ^ sgen_mask_byte(mask, offset + i);
}

void sgen_unique_fill_stream(const u8 *image, u32 key, u64 offset, u8 *data, u32 len)
{
	u32 start, part;

	for (; len; len -= part, data += part, offset += part) {
		start = offset % SGEN_IMAGE_SIZE;
		part = min_t(u32, len, SGEN_IMAGE_SIZE - start);
		fill(image, sgen_unique_block_mask(key, offset), start, data, part);
	}
}

void sgen_unique_fill_datagram(const u8 *image, u32 key, u8 *data, u32 header_len, u32 len)
{
	fill(image, sgen_unique_datagram_mask(key, data, header_len, len), header_len,
	     data + header_len, len - header_len);
}
