// SPDX-License-Identifier: GPL-2.0
/* Time in which the path passed nothing */
#include <math.h>

#include "rules.h"

/* TCP's shortest retransmission timeout */
#define STALL_LEAST_NS (200 * NSEC_PER_MSEC)
#define ROUND_TRIPS_LEAST 4
/* Of the run */
#define LONG_STALL 0.1
/* Of the time that TCP spent recovering: more is one outage, and not steady loss. */
#define ONE_OUTAGE 0.75

/* Over all streams, since one of many that waits costs the flow little */
static double mean_stall_ns(const struct path *path)
{
	const json_t *streams = json_object_get(path->direction, "streams"), *stream;
	const char *witness = path->settings->protocol == SGEN_TCP ? "sender" : "receiver";
	double sum_ns = 0;
	size_t i;

	if (json_array_size(streams) < 2)
		return amount(path->direction, "longest_stall_ns");
	json_array_foreach(streams, i, stream)
		sum_ns += fmax(amount(json_object_get(stream, "sender"), "longest_stall_ns"),
			       amount(json_object_get(stream, witness), "longest_stall_ns"));
	return sum_ns / json_array_size(streams);
}

static bool holds(json_t *(*rule)(const struct path *path), const struct path *path)
{
	json_t *limit = rule(path);
	bool held = limit;

	json_decref(limit);
	return held;
}

/* Nothing came because nothing was sent, though the path would have taken it. */
static bool sender_was_held_up(const struct path *path)
{
	return !much_was_lost(path) &&
	       2 * amount(path->sender->figures, "longest_stall_ns") <
		       amount(path->direction, "longest_stall_ns") &&
	       holds(starved_sender, path);
}

/* Each of these stops the data now and then, and has evidence of its own. */
static bool has_known_cause(const struct path *path, double share)
{
	double recovering = share_of_samples(path->sender, "recovering_ns");

	return holds(slow_file, path) || holds(cpu_quota, path) || holds(slow_reader, path) ||
	       holds(overrun_receiver, path) || most_at(path, "reassembly") ||
	       sender_was_held_up(path) ||
	       (share < fmin(MOSTLY, ONE_OUTAGE * recovering) && holds(heavy_loss, path));
}

static bool matters(const struct path *path, double share)
{
	/* Datagrams are lost meanwhile, and the stall is the cause if it explains most of them. */
	if (much_was_lost(path))
		return 2 * share >= missing_share(path);
	return share >= LONG_STALL;
}

json_t *stall(const struct path *path)
{
	double longest_ns = amount(path->direction, "longest_stall_ns");
	double share = mean_stall_ns(path) / fmax(path->elapsed_ns, 1);
	struct human when = {};

	if (longest_ns < STALL_LEAST_NS ||
	    longest_ns < ROUND_TRIPS_LEAST * amount(path->sender->figures, "rtt_ns") ||
	    !matters(path, share) || has_known_cause(path, share))
		return NULL;
	if (has(path->direction, "stall_start_ns"))
		when = human_format(", beginning %.2f s into the run",
				    amount(path->direction, "stall_start_ns") / 1e9);
	return blame("stall",
		     "look in dmesg at both ends for a transmit timeout or a reset, and at the firewalls on the path",
		     "%s for %s%s",
		     path->streams > 1 ? "a stream made no progress" : "no data got through",
		     human_time(longest_ns).text, when.text);
}
