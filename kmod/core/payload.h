/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bytes that are sent.  Each kind is one fixed image: a byte stream repeats
 * it, and a datagram is its beginning, with the header written over that.  The
 * unique payload then puts a mask over the image; see unique.h.
 */
#ifndef SGEN_CORE_PAYLOAD_H
#define SGEN_CORE_PAYLOAD_H

#include "base.h"

#define SGEN_IMAGE_SIZE SZ_64K

enum sgen_payload {
	SGEN_PAYLOAD_PATTERN,
	SGEN_PAYLOAD_ZERO,
	SGEN_PAYLOAD_RANDOM,
	SGEN_PAYLOAD_UNIQUE,
};

/* Write the @len bytes that begin a stream or a datagram. */
void sgen_payload_fill(enum sgen_payload kind, u8 *data, size_t len);
/* Fill SGEN_IMAGE_SIZE bytes with as many datagrams of @size as fit. */
void sgen_payload_fill_slots(enum sgen_payload kind, u8 *slots, size_t size);

#endif
