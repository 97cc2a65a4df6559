// SPDX-License-Identifier: GPL-2.0
#include "ledger.h"

void sgen_ledger_init(struct sgen_ledger *ledger, u64 first, u64 *seen, u32 window)
{
	*ledger = (struct sgen_ledger){ .seen = seen, .window = window, .first = first };
	memset(seen, 0, window / 8);
}

/* Of all positions with this sequence number, the nearest to the next one */
static s64 position_of(const struct sgen_ledger *ledger, u32 sequence)
{
	return ledger->next + sgen_ledger_ahead(ledger, sequence);
}

static u64 *word_of(const struct sgen_ledger *ledger, s64 position)
{
	return &ledger->seen[((u32)position & (ledger->window - 1)) / 64];
}

static u64 bit_of(s64 position)
{
	return BIT_ULL(position & 63);
}

enum sgen_verdict sgen_ledger_judge(const struct sgen_ledger *ledger, u32 sequence)
{
	s64 position = position_of(ledger, sequence);

	if (position >= ledger->next || !ledger->received)
		return SGEN_IN_ORDER;
	if (ledger->next - position > ledger->window)
		return SGEN_LATE;
	return *word_of(ledger, position) & bit_of(position) ? SGEN_DUPLICATE : SGEN_REORDERED;
}

/* Clear the bits that the ring is about to use again, for a gap before @end. */
static void clear_gap(struct sgen_ledger *ledger, s64 end)
{
	s64 position = max_t(s64, ledger->next, end - ledger->window);

	while (position < end) {
		if (!(position & 63) && end - position >= 64) {
			*word_of(ledger, position) = 0;
			position += 64;
		} else {
			*word_of(ledger, position) &= ~bit_of(position);
			position++;
		}
	}
}

void sgen_ledger_enter(struct sgen_ledger *ledger, u32 sequence)
{
	s64 position = position_of(ledger, sequence);

	if (position >= ledger->next || !ledger->received) {
		clear_gap(ledger, position);
		ledger->next = position + 1;
	}
	*word_of(ledger, position) |= bit_of(position);
	ledger->lowest = min(ledger->lowest, position);
	ledger->received++;
}

void sgen_ledger_repeat(struct sgen_ledger *ledger, u32 sequence)
{
	ledger->repeats++;
	if (position_of(ledger, sequence) + 1 != ledger->next)
		return;
	ledger->top_repeats = ledger->top_next == ledger->next ? ledger->top_repeats + 1 : 1;
	ledger->top_next = ledger->next;
}

u64 sgen_ledger_lost(const struct sgen_ledger *ledger)
{
	u64 sent = ledger->announced ?: (u64)(ledger->next - ledger->lowest);
	u64 received = ledger->received;

	/* Repeats fill the gap after their number, and the highest has no gap yet. */
	if (!ledger->announced)
		received += ledger->repeats -
			    (ledger->top_next == ledger->next ? ledger->top_repeats : 0);
	return sent > received ? sent - received : 0;
}
