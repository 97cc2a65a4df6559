// SPDX-License-Identifier: GPL-2.0
#include "seq_window.h"

void sgen_seq_window_init(struct sgen_seq_window *window, u64 first, u64 *seen, u32 size)
{
	*window = (struct sgen_seq_window){ .seen = seen, .size = size, .first = first };
	memset(seen, 0, size / 8);
}

static u64 *word_of(const struct sgen_seq_window *window, s64 position)
{
	return &window->seen[((u32)position & (window->size - 1)) / 64];
}

static u64 bit_of(s64 position)
{
	return BIT_ULL(position & 63);
}

enum sgen_order sgen_seq_window_judge(const struct sgen_seq_window *window, u32 sequence)
{
	s64 position = sgen_seq_window_position(window, sequence);

	if (position >= window->next || !window->received)
		return SGEN_IN_ORDER;
	if (window->next - position > window->size)
		return SGEN_LATE;
	return *word_of(window, position) & bit_of(position) ? SGEN_DUPLICATE : SGEN_REORDERED;
}

/* Clear the bits that the ring is about to use again, for a gap before @end. */
static void clear_gap(struct sgen_seq_window *window, s64 end)
{
	s64 position = max_t(s64, window->next, end - window->size);

	while (position < end) {
		if (!(position & 63) && end - position >= 64) {
			*word_of(window, position) = 0;
			position += 64;
		} else {
			*word_of(window, position) &= ~bit_of(position);
			position++;
		}
	}
}

void sgen_seq_window_enter(struct sgen_seq_window *window, u32 sequence)
{
	s64 position = sgen_seq_window_position(window, sequence);

	if (position >= window->next || !window->received) {
		clear_gap(window, position);
		window->next = position + 1;
	}
	*word_of(window, position) |= bit_of(position);
	window->lowest = min(window->lowest, position);
	window->received++;
}

void sgen_seq_window_repeat(struct sgen_seq_window *window, u32 sequence)
{
	window->repeats++;
	if (sgen_seq_window_position(window, sequence) + 1 != window->next)
		return;
	window->top_repeats = window->top_next == window->next ? window->top_repeats + 1 : 1;
	window->top_next = window->next;
}

u64 sgen_seq_window_lost(const struct sgen_seq_window *window)
{
	u64 sent = window->announced ?: (u64)(window->next - window->lowest);
	u64 received = window->received;

	/* Repeats fill the gap after their number, and the highest has no gap yet. */
	if (!window->announced)
		received += window->repeats -
			    (window->top_next == window->next ? window->top_repeats : 0);
	return sent > received ? sent - received : 0;
}
