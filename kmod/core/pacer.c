// SPDX-License-Identifier: GPL-2.0
#include "pacer.h"

void sgen_pacer_start(struct sgen_pacer *pacer, u64 rate, u64 now)
{
	*pacer = (struct sgen_pacer){ .rate = rate, .due_ns = now, .peak_ns = now };
}

void sgen_pacer_settle(struct sgen_pacer *pacer, u64 now)
{
	if (now <= pacer->due_ns)
		return;
	pacer->stalled_ns += now - pacer->due_ns;
	pacer->due_ns = now;
}

/* The ranges of size, rate and streams keep the unchecked products in 64 bits. */
void sgen_pacer_charge(struct sgen_pacer *pacer, u32 bytes, u32 sharers, u64 now)
{
	u64 cost, rest;

	cost = div64_u64_rem(8ULL * NSEC_PER_SEC * bytes, pacer->rate, &rest);
	if (check_mul_overflow(cost, (u64)sharers, &cost))
		cost = SGEN_NEVER;
	rest = div64_u64_rem(pacer->carry + rest * sharers, pacer->rate, &pacer->carry);
	cost = sgen_time_after(cost, rest);

	if (!pacer->strict && now > SGEN_PACER_DEBT_NS)
		sgen_pacer_settle(pacer, now - SGEN_PACER_DEBT_NS);
	if (!pacer->strict && now > sgen_time_after(pacer->peak_ns, SGEN_PACER_SLACK_NS))
		pacer->peak_ns = now - SGEN_PACER_SLACK_NS;
	pacer->due_ns = sgen_time_after(pacer->due_ns, cost);
	pacer->peak_ns = sgen_time_after(pacer->peak_ns, cost / 2);
}

u64 sgen_pacer_unpaid(const struct sgen_pacer *pacer, u64 now)
{
	u64 bit_ns;

	if (check_mul_overflow(pacer->due_ns - min(pacer->due_ns, now), pacer->rate, &bit_ns))
		return U64_MAX;
	return div64_u64(bit_ns, 8ULL * NSEC_PER_SEC);
}
