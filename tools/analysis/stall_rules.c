// SPDX-License-Identifier: GPL-2.0
/* Time in which the path passed nothing */
#include "rules.h"
#include "stuck.h"

/* TCP's shortest retransmission timeout */
#define STALL_LEAST_NS (200 * NSEC_PER_MSEC)
#define ROUND_TRIPS_LEAST 4
/* Of the run */
#define LONG_STALL 0.1
/* Of the time that TCP spent recovering: more is one outage, and not steady loss. */
#define ONE_OUTAGE 0.75

static const char advice[] =
	"look in dmesg at both ends for a transmit timeout or a reset, and at the path's firewalls";
static const char stuck_advice[] =
	"see that queue's state and the kernel's log with -v, and suspect what should wake it";

/* Over all streams, since one of many that waits costs the flow little */
static double mean_stall_ns(const struct path *path)
{
	const struct stream_list *streams = &path->direction->streams;
	bool sender_knows = path->protocol->reliable;
	const struct stream_row *stream;
	double sum_ns = 0;

	if (streams->count < 2)
		return amount(path->direction->longest_stall_ns);
	for_each_item(stream, streams)
		sum_ns += fmax(amount(stream->sender.longest_stall_ns),
			       sender_knows ? 0 : amount(stream->receiver.longest_stall_ns));
	return sum_ns / streams->count;
}

/* Nothing came because nothing was sent, though the path would have taken it. */
static bool sender_was_held_up(const struct path *path)
{
	return !much_was_lost(path) &&
	       2 * amount(path->sender->result->longest_stall_ns) <
		       amount(path->direction->longest_stall_ns) &&
	       starved_sender(path).cause;
}

/* Each of these stops the data now and then, and has evidence of its own. */
static bool has_known_cause(const struct path *path, double share)
{
	double recovering = share_of_samples(path->sender, recovering_ns);

	return slow_file(path).cause || cpu_quota(path).cause || slow_reader(path).cause ||
	       overrun_receiver(path).cause || most_at(path, path->direction->drops.reassembly) ||
	       sender_was_held_up(path) ||
	       (share < fmin(MOSTLY, ONE_OUTAGE * recovering) && heavy_loss(path).cause);
}

static bool matters(const struct path *path, double share)
{
	/* Datagrams are lost meanwhile, and the stall is the cause if it explains most of them. */
	if (much_was_lost(path))
		return 2 * share >= missing_share(path);
	return share >= LONG_STALL;
}

struct finding stall(const struct path *path)
{
	double longest_ns = amount(path->direction->longest_stall_ns);
	double share = mean_stall_ns(path) / fmax(path->elapsed_ns, 1);
	struct human when = {}, stuck = describe_stuck_queue(path->direction);

	if (longest_ns < STALL_LEAST_NS ||
	    longest_ns < ROUND_TRIPS_LEAST * amount(path->sender->result->rtt_ns) ||
	    !matters(path, share) || has_known_cause(path, share))
		return no_finding;
	if (path->direction->stall_start_ns.present)
		when = human_format(", beginning %.2f s into the run",
				    amount(path->direction->stall_start_ns) / 1e9);
	return blame("stall", *stuck.text ? stuck_advice : advice, "%s for %s%s%s%s",
		     path->streams > 1 ? "a stream made no progress" : "no data got through",
		     human_time(longest_ns).text, when.text, *stuck.text ? "; " : "", stuck.text);
}
