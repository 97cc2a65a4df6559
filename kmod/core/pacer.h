/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When the next send is due.  The schedule is exact: no rounding builds up.
 * Time lost to a stall is made up at no more than twice the rate, and only its
 * last SGEN_PACER_DEBT_NS; the rest is written off as stalled_ns.  A strict
 * pacer has neither limit, so that every send keeps the time at which it was due.
 */
#ifndef SGEN_CORE_PACER_H
#define SGEN_CORE_PACER_H

#include "base.h"

#define SGEN_PACER_DEBT_NS (100 * NSEC_PER_MSEC)
/* A timer may be this late before the cap on catching up applies. */
#define SGEN_PACER_SLACK_NS (2 * NSEC_PER_MSEC)

struct sgen_pacer {
	u64 rate; /* bit/s, for all sharers together */
	u64 due_ns;
	u64 carry; /* the fraction of a nanosecond, in units of 1 / rate */
	u64 peak_ns; /* the schedule at twice the rate */
	u64 stalled_ns;
	bool strict;
};

void sgen_pacer_start(struct sgen_pacer *pacer, u64 rate, u64 now);
/* Book @bytes, sent at @now by one of @sharers streams with equal shares. */
void sgen_pacer_charge(struct sgen_pacer *pacer, u32 bytes, u32 sharers, u64 now);
/* Write off whatever is still owed at @now. */
void sgen_pacer_settle(struct sgen_pacer *pacer, u64 now);
/* The bytes that the whole rate would carry from @now until the next send is due */
u64 sgen_pacer_unpaid(const struct sgen_pacer *pacer, u64 now);

static inline u64 sgen_pacer_next(const struct sgen_pacer *pacer)
{
	return max(pacer->due_ns, pacer->peak_ns);
}

#endif
