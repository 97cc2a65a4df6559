/* SPDX-License-Identifier: GPL-2.0 */
/* Packets for the ip and driver datapaths that take only their headers from the template */
#ifndef SGEN_PROTO_CRAFTED_H
#define SGEN_PROTO_CRAFTED_H

#include "frame.h"

/*
 * The datagram @index of @send, which has @size bytes, or else its @decoy with a wrong
 * checksum.  Nobody owns the packet.  Returns NULL without memory, and may sleep.
 */
struct sk_buff *sgen_crafted_build(struct sgen_stream *stream, const struct sgen_send *send,
				   u32 index, u32 size, bool decoy);

#endif
