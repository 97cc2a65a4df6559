// SPDX-License-Identifier: GPL-2.0
#include "payload.h"

#define PRINTABLE_CHARACTERS 95

/* A 32-bit xorshift: it need only defeat compression, and repeat exactly. */
static u32 next_random(u32 state)
{
	state ^= state << 13;
	state ^= state >> 17;
	return state ^ state << 5;
}

void sgen_payload_fill(enum sgen_payload kind, u8 *data, size_t len)
{
	size_t first = min_t(size_t, len, SGEN_IMAGE_SIZE);
	u32 state = 1;
	size_t i;

	switch (kind) {
	case SGEN_PAYLOAD_PATTERN:
		for (i = 0; i < first; i++)
			data[i] = ' ' + i % PRINTABLE_CHARACTERS;
		break;
	case SGEN_PAYLOAD_ZERO:
		memset(data, 0, first);
		break;
	case SGEN_PAYLOAD_RANDOM:
	case SGEN_PAYLOAD_UNIQUE:
		for (i = 0; i < first; i++) {
			state = next_random(state);
			data[i] = state >> 24;
		}
		break;
	}
	for (i = first; i < len; i += first)
		memcpy(data + i, data, min(first, len - i));
}

void sgen_payload_fill_slots(enum sgen_payload kind, u8 *slots, size_t size)
{
	size_t offset;

	sgen_payload_fill(kind, slots, size);
	for (offset = size; offset + size <= SGEN_IMAGE_SIZE; offset += size)
		memcpy(slots + offset, slots, size);
}
