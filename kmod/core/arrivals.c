// SPDX-License-Identifier: GPL-2.0
#include "arrivals.h"

/* A sink is not told the rate, so it takes the pace from gaps that begin this early. */
#define PACE_LEARNING_NS (100 * NSEC_PER_MSEC)

/* Returns true if the gap is left in doubt. */
static bool learn_pace(struct sgen_arrivals *arrivals, u64 gap_ns, u64 sent_gap_ns)
{
	if (gap_ns >= arrivals->doubt_ns / 2) {
		arrivals->pace_ns = max(arrivals->pace_ns, arrivals->doubt_ns);
		arrivals->doubt_ns = 0;
	}
	if (arrivals->last_ns - arrivals->first_ns >= PACE_LEARNING_NS)
		return false;
	if (sent_gap_ns != SGEN_NEVER || arrivals->doubt_ns || gap_ns / 2 <= arrivals->pace_ns) {
		arrivals->pace_ns = max(arrivals->pace_ns,
					sent_gap_ns == SGEN_NEVER ? gap_ns : sent_gap_ns);
		return false;
	}
	arrivals->doubt_ns = gap_ns;
	arrivals->doubt_from_ns = arrivals->last_ns;
	arrivals->doubt_bytes = arrivals->bytes;
	return true;
}

void sgen_arrivals_note_gap(struct sgen_arrivals *arrivals, u64 now, u64 sent_gap_ns)
{
	u64 gap_ns = now - arrivals->last_ns, due_ns;

	if (learn_pace(arrivals, gap_ns, sent_gap_ns))
		return;
	/* The mean is more exact over many sends, but too short for a sender of bursts. */
	due_ns = gap_ns / 2 > arrivals->pace_ns ? min(arrivals->pace_ns, sent_gap_ns) :
						  arrivals->pace_ns;
	if (gap_ns > due_ns && gap_ns - due_ns > arrivals->stall_to_ns - arrivals->stall_from_ns) {
		arrivals->stall_from_ns = arrivals->last_ns + due_ns;
		arrivals->stall_to_ns = now;
	}
}

void sgen_arrivals_report(const struct sgen_arrivals *arrivals, u64 earliest_ns, u64 now,
			  struct sgen_stats *stats)
{
	u64 first_ns = arrivals->first_ns;

	sgen_stats_set(stats, SGEN_STAT_BYTES, arrivals->bytes);
	sgen_stats_add(stats, SGEN_STAT_LONGEST_STALL_NS, 0);
	sgen_stats_note_stall(stats, arrivals->stall_from_ns, arrivals->stall_to_ns);
	/* At such a pace, so much more could not have come without another such gap. */
	if (arrivals->doubt_ns && arrivals->bytes / 3 > arrivals->doubt_bytes)
		sgen_stats_note_stall(stats, arrivals->doubt_from_ns + arrivals->pace_ns,
				      arrivals->doubt_from_ns + arrivals->doubt_ns);
	if (!first_ns)
		return;
	if (now)
		sgen_stats_set_span(stats, first_ns, max(now, arrivals->last_ns));
	else if (earliest_ns && arrivals->first_bytes > arrivals->bytes / 2)
		/* Most came at once, so the gaps tell little. */
		sgen_stats_set_span(stats, min(earliest_ns, first_ns), arrivals->last_ns);
	else
		sgen_stats_set_arrivals(stats, first_ns, arrivals->first_bytes, arrivals->last_ns);
}
