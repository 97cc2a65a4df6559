/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Traffic that no template fits, because its sizes, its checksums or its fragments
 * differ from one send to the next.  All its bytes are written afresh for each.
 */
#ifndef SGEN_CORE_CRAFT_H
#define SGEN_CORE_CRAFT_H

#include "fsm.h"

/* A sender's @local address and its peer's, as a UDP checksum adds them up */
u32 sgen_craft_address_sum(const struct sgen_address *local, const struct sgen_address *peer);

/* The size of the datagram @index of @send, which has @done bytes before it */
u32 sgen_craft_size(const struct sgen_fsm *fsm, const struct sgen_send *send, u32 index, u32 done);
/* Write that datagram, whose size is @len. */
void sgen_craft_datagram(const struct sgen_fsm *fsm, const struct sgen_send *send, u32 index,
			 u8 *data, u32 len);
/* Write the first @len bytes of @send end to end: all its datagrams, or a part of a stream. */
void sgen_craft_send(const struct sgen_fsm *fsm, const struct sgen_send *send, u8 *data, u32 len);

/* The length of the first of @count fragments that hold @left bytes, chosen by @random */
u32 sgen_craft_fragment(u32 left, u32 count, u32 most, u32 random);

#endif
