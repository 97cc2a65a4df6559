// SPDX-License-Identifier: GPL-2.0
#include "interval_clock.h"

void interval_clock_init(struct interval_clock *clock, u64 period_ns, enum time_source source)
{
	*clock = (struct interval_clock){ period_ns, source, .next_ns = period_ns };
}

void interval_clock_set_origin(struct interval_clock *clock, u64 origin_ns)
{
	if (!clock->marked_ns)
		clock->origin_ns = origin_ns;
}

u64 interval_clock_due(const struct interval_clock *clock)
{
	if (!clock->period_ns || !clock->origin_ns)
		return SGEN_NEVER;
	return sgen_time_after(clock->origin_ns, clock->next_ns);
}

static bool is_running(const struct sgen_stats *stats)
{
	return stats->value[SGEN_STAT_STATE] == SGEN_STATE_RUNNING;
}

static void find_origin(struct interval_clock *clock, const struct sgen_stats *stats, u64 now)
{
	bool timed = sgen_stats_has(stats, SGEN_STAT_ELAPSED_NS), takes_flows_time;

	if (clock->source == TIME_OF_PEER)
		/* The data may overtake the news of its start, or even starve it. */
		takes_flows_time = !clock->origin_ns && stats->value[SGEN_STAT_BYTES];
	else if (!clock->origin_ns)
		takes_flows_time = timed || is_running(stats);
	else
		/* A flow runs a little before its own clock does. */
		takes_flows_time = timed && is_running(stats) &&
				   (clock->source == TIME_OF_SENDER || !clock->marked_ns);
	if (takes_flows_time)
		clock->origin_ns = now - stats->value[SGEN_STAT_ELAPSED_NS];
}

static u64 run_time(const struct interval_clock *clock, u64 time_ns)
{
	return time_ns - min(time_ns, clock->origin_ns);
}

/* Time after the flow's own end, or between the peers of one that persists, is left out. */
static u64 end_of_interval(const struct interval_clock *clock, const struct sgen_stats *stats,
			   u64 now)
{
	u64 end_ns = stats->value[SGEN_STAT_ELAPSED_NS];

	if (clock->source == TIME_OF_PEER || is_running(stats))
		end_ns = run_time(clock, now);
	return max(end_ns, clock->marked_ns);
}

static bool has_moved(const struct sgen_stats *before, const struct sgen_stats *after)
{
	return after->value[SGEN_STAT_BYTES] != before->value[SGEN_STAT_BYTES] ||
	       after->value[SGEN_STAT_ACKED_BYTES] != before->value[SGEN_STAT_ACKED_BYTES] ||
	       after->value[SGEN_STAT_LOST] != before->value[SGEN_STAT_LOST];
}

static bool mark(struct interval_clock *clock, const struct sgen_stats *stats, u64 end_ns,
		 struct end_interval *interval)
{
	*interval = end_interval_between(&clock->marked, stats, clock->marked_ns, end_ns);
	clock->marked = *stats;
	clock->marked_ns = end_ns;
	return true;
}

bool interval_clock_cut(struct interval_clock *clock, const struct sgen_stats *stats, u64 now,
			struct end_interval *interval)
{
	bool over = !sgen_state_is_active(stats->value[SGEN_STAT_STATE]);
	bool moved = has_moved(&clock->marked, stats);
	u64 period = clock->period_ns, end_ns, quiet_ns;

	if (!period)
		return false;
	find_origin(clock, stats, now);
	if (!moved) {
		clock->quiet = *stats;
		clock->quiet_ns = now;
	}
	if (!clock->origin_ns || (now < interval_clock_due(clock) && !over))
		return false;

	/* Empty periods that went uncut must not dilute the rate of what came after them. */
	end_ns = end_of_interval(clock, stats, now);
	quiet_ns = run_time(clock, clock->quiet_ns) / period * period;
	if (moved && quiet_ns > clock->marked_ns && quiet_ns < end_ns)
		return mark(clock, &clock->quiet, quiet_ns, interval);

	clock->next_ns = (run_time(clock, now) / period + 1) * period;
	if (over)
		clock->period_ns = 0;
	return (moved || end_ns > clock->marked_ns) && mark(clock, stats, end_ns, interval);
}
