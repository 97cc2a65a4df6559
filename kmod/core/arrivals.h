/* SPDX-License-Identifier: GPL-2.0 */
/* When one stream's data came to a sink: its span of time, and its longest stall */
#ifndef SGEN_CORE_ARRIVALS_H
#define SGEN_CORE_ARRIVALS_H

#include "stats.h"

struct sgen_arrivals {
	u64 bytes;
	u64 first_bytes; /* those that came at @first_ns */
	u64 first_ns;
	u64 last_ns;
	u64 pace_ns; /* the longest gap that the sender itself leaves */
	/* An early gap without stamps: the pace if it comes again, and else a stall */
	u64 doubt_ns;
	u64 doubt_from_ns;
	u64 doubt_bytes; /* that came before it */
	u64 stall_from_ns;
	u64 stall_to_ns;
};

/* A shorter one is not worth a look. */
static inline bool sgen_arrivals_have_gap(const struct sgen_arrivals *arrivals, u64 now)
{
	return now > arrivals->last_ns + NSEC_PER_MSEC && arrivals->first_ns;
}

/*
 * Before the arrival that ends such a gap.  @sent_gap_ns is the mean gap between the
 * sends meanwhile, or SGEN_NEVER if that is not known.
 */
void sgen_arrivals_note_gap(struct sgen_arrivals *arrivals, u64 now, u64 sent_gap_ns);

static inline void sgen_arrivals_note(struct sgen_arrivals *arrivals, u64 bytes, u64 now)
{
	if (!arrivals->first_ns)
		arrivals->first_ns = now;
	if (now == arrivals->first_ns)
		arrivals->first_bytes += bytes;
	arrivals->bytes += bytes;
	arrivals->last_ns = now;
}

/*
 * Set the time span and the stall of @stats; @now is 0 once no more will arrive.  Nothing can
 * have been sent before @earliest_ns.
 */
void sgen_arrivals_report(const struct sgen_arrivals *arrivals, u64 earliest_ns, u64 now,
			  struct sgen_stats *stats);

#endif
