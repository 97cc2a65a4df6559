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
static double mean_stall_ns(const struct scene *scene)
{
	const json_t *streams = json_object_get(scene->direction, "streams"), *stream;
	const char *witness = scene->settings->protocol == SGEN_TCP ? "sender" : "receiver";
	double sum_ns = 0;
	size_t i;

	if (json_array_size(streams) < 2)
		return amount(scene->direction, "longest_stall_ns");
	json_array_foreach(streams, i, stream)
		sum_ns += fmax(amount(json_object_get(stream, "sender"), "longest_stall_ns"),
			       amount(json_object_get(stream, witness), "longest_stall_ns"));
	return sum_ns / json_array_size(streams);
}

static bool holds(json_t *(*rule)(const struct scene *scene), const struct scene *scene)
{
	json_t *limit = rule(scene);
	bool held = limit;

	json_decref(limit);
	return held;
}

/* Nothing came because nothing was sent, though the path would have taken it. */
static bool sender_was_held_up(const struct scene *scene)
{
	return !much_was_lost(scene) &&
	       2 * amount(scene->sender->figures, "longest_stall_ns") <
		       amount(scene->direction, "longest_stall_ns") &&
	       holds(starved_sender, scene);
}

/* Each of these stops the data now and then, and has evidence of its own. */
static bool has_known_cause(const struct scene *scene, double share)
{
	double recovering = share_of_samples(scene->sender, "recovering_ns");

	return holds(slow_file, scene) || holds(cpu_quota, scene) || holds(slow_reader, scene) ||
	       holds(overrun_receiver, scene) || most_at(scene, "reassembly") ||
	       sender_was_held_up(scene) ||
	       (share < fmin(MOSTLY, ONE_OUTAGE * recovering) && holds(heavy_loss, scene));
}

static bool matters(const struct scene *scene, double share)
{
	/* Datagrams are lost meanwhile, and the stall is the cause if it explains most of them. */
	if (much_was_lost(scene))
		return 2 * share >= missing_share(scene);
	return share >= LONG_STALL;
}

json_t *stall(const struct scene *scene)
{
	double longest_ns = amount(scene->direction, "longest_stall_ns");
	double share = mean_stall_ns(scene) / fmax(scene->elapsed_ns, 1);
	struct human when = {};

	if (longest_ns < STALL_LEAST_NS ||
	    longest_ns < ROUND_TRIPS_LEAST * amount(scene->sender->figures, "rtt_ns") ||
	    !matters(scene, share) || has_known_cause(scene, share))
		return NULL;
	if (has(scene->direction, "stall_start_ns"))
		when = human_format(", beginning %.2f s into the run",
				    amount(scene->direction, "stall_start_ns") / 1e9);
	return blame("stall",
		     "look in dmesg at both ends for a transmit timeout or a reset, and at the firewalls on the path",
		     "%s for %s%s",
		     scene->streams > 1 ? "a stream made no progress" : "no data got through",
		     human_time(longest_ns).text, when.text);
}
