/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which of one sender's datagrams have arrived.  The wire's 32-bit sequence
 * numbers become 64-bit positions, counted from the expected first one.
 */
#ifndef SGEN_CORE_SEQ_WINDOW_H
#define SGEN_CORE_SEQ_WINDOW_H

#include "base.h"

enum sgen_order {
	SGEN_IN_ORDER,
	SGEN_REORDERED,
	SGEN_DUPLICATE,
	/* So far behind that it may be a duplicate, so it cancels no loss */
	SGEN_LATE,
};

struct sgen_seq_window {
	u64 *seen; /* a ring of @size bits, which ends just before @next */
	u32 size; /* a power of two, at least 64 */
	u32 first;
	s64 lowest; /* below 0 if the sender began earlier than expected */
	s64 next; /* one past the highest position that arrived */
	u64 received; /* different datagrams */
	u64 announced; /* by an end marker; 0 without one */
	u64 repeats; /* datagrams that bore an earlier one's number in place of their own */
	u64 top_repeats; /* those of the highest position, while @next was @top_next */
	s64 top_next;
};

void sgen_seq_window_init(struct sgen_seq_window *window, u64 first, u64 *seen, u32 size);

/* How many numbers lie between the highest that has arrived and this one; it can be negative. */
static inline s32 sgen_seq_window_ahead(const struct sgen_seq_window *window, u32 sequence)
{
	return sequence - window->first - (u32)window->next;
}

/* Of all positions with this sequence number, the nearest to the next one */
static inline s64 sgen_seq_window_position(const struct sgen_seq_window *window, u32 sequence)
{
	return window->next + sgen_seq_window_ahead(window, sequence);
}

/* Would this number, if it were wrong, make all that follow it late? */
static inline bool sgen_seq_window_leaps(const struct sgen_seq_window *window, u32 sequence)
{
	s32 ahead = sgen_seq_window_ahead(window, sequence), size = window->size;

	return ahead >= size || (ahead <= -size && !window->received);
}

enum sgen_order sgen_seq_window_judge(const struct sgen_seq_window *window, u32 sequence);
/* Only for a datagram that was judged in order or reordered */
void sgen_seq_window_enter(struct sgen_seq_window *window, u32 sequence);
/* For one that was judged a duplicate, from a sender whose counter runs on meanwhile */
void sgen_seq_window_repeat(struct sgen_seq_window *window, u32 sequence);
u64 sgen_seq_window_lost(const struct sgen_seq_window *window);

#endif
