/* SPDX-License-Identifier: GPL-2.0 */
/* Comparing what arrived with what was sent, and recording the first difference */
#ifndef SGEN_CORE_VERIFY_H
#define SGEN_CORE_VERIFY_H

#include "fsm.h"

/* The bytes that are shown of the first damage */
#define SGEN_DAMAGE_BYTES 4

struct sgen_check {
	const u8 *image;
	u64 mask; /* 0 for the fixed payloads */
	u32 end; /* of a datagram's payload */
	u32 wrong; /* bytes */
	u32 key; /* the one that an intact word of a datagram names; else 0 */
	u32 sent_len; /* of a datagram that has another length now; else 0 */

	/* From the first wrong byte on */
	u64 offset;
	u32 shown;
	u8 expected[SGEN_DAMAGE_BYTES];
	u8 got[SGEN_DAMAGE_BYTES];
};

/* For an engine: @data belongs at @offset in the datagram that it is scanning. */
void sgen_check_bytes(struct sgen_check *check, u64 offset, const u8 *data, u32 len);
/* For an engine: check and count bytes that belong at @position in a byte stream. */
void sgen_verify_stream(struct sgen_fsm *fsm, u64 position, const u8 *data, u32 len);

/*
 * Is a datagram with a header intact?  @key is its stream's, and @size is what its number
 * stands for among several.  Each is 0 if it is not known.
 */
bool sgen_check_datagram(struct sgen_check *check, const struct sgen_run_state *run_state,
			 const struct sgen_datagram *datagram, u32 key, u32 size);
/* Count a datagram that sgen_check_datagram() has refused.  @stamp may be NULL. */
void sgen_verify_note_damage(struct sgen_fsm *fsm, u64 stream, const struct sgen_datagram *datagram,
			     const struct sgen_stamp *stamp, const struct sgen_check *check);
/* Count one from a known sender that has lost its header. */
void sgen_verify_note_headless(struct sgen_fsm *fsm, u64 stream,
			       const struct sgen_datagram *datagram);

/* A fixed payload says nothing about the header before it. */
static inline u32 sgen_verified_len(const struct sgen_run_state *run_state, u32 len)
{
	const struct sgen_plan *plan = &run_state->plan;

	return len - min(len, plan->trailer + (plan->unique ? 0 : plan->header->len));
}

#endif
