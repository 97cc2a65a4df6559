/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts one end's samples into intervals, at each multiple of a period */
#ifndef SGEN_AGENT_INTERVAL_CLOCK_H
#define SGEN_AGENT_INTERVAL_CLOCK_H

#include "model/flow_result.h"

enum time_source {
	/* A sender's elapsed time is exact, and never pauses. */
	TIME_OF_SENDER,
	/* A receiver that stands alone starts with its first peer. */
	TIME_OF_RECEIVER,
	/* One that a runner drives is told when its sender began. */
	TIME_OF_PEER,
};

struct interval_clock {
	u64 period_ns; /* 0 for no intervals, or no more */
	enum time_source source;
	u64 origin_ns; /* the run's time 0, on the monotonic clock; 0 until it is known */
	u64 next_ns; /* in the run's time, as is @marked_ns */
	u64 marked_ns; /* the end of the last interval */
	struct sgen_stats marked;
	u64 quiet_ns; /* the latest sample before which nothing had moved since @marked */
	struct sgen_stats quiet;
};

void interval_clock_init(struct interval_clock *clock, u64 period_ns, enum time_source source);
/* It is too late for this once an interval has been cut. */
void interval_clock_set_origin(struct interval_clock *clock, u64 origin_ns);
/* When the next sample is wanted, on the monotonic clock */
u64 interval_clock_due(const struct interval_clock *clock);
/* Gives an interval that this sample, taken at @now, has ended.  Repeat until it is false. */
bool interval_clock_cut(struct interval_clock *clock, const struct sgen_stats *stats, u64 now,
			struct end_interval *interval);

#endif
