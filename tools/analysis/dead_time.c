// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "core/plan.h"
#include "dead_time.h"
#include "model/json.h"

/* Two ends' clocks differ by this much on a sound link, through scheduling alone. */
#define CLOCK_SLACK_NS (20 * NSEC_PER_MSEC)
#define RECKONING_ERROR 0.1
#define TIME_MAX_NS 0x1p62

struct stall {
	double ns;
	double start_ns; /* from the start of the run; NAN if it is not known */
};

/* A sender that gave up stopped its clock at its last progress, but data was due until then. */
static double time_due(const json_t *sender, const struct sgen_settings *settings)
{
	double sent_ns = figure(sender, "elapsed_ns"), limit_ns = settings->duration;

	if (strcmp(word(sender, "state"), "failed") || settings->idle_timeout == SGEN_NEVER)
		return sent_ns;
	if (settings->duration == SGEN_AUTO && settings->bytes == SGEN_NEVER &&
	    settings->count == SGEN_NEVER)
		limit_ns = SGEN_DEFAULT_DURATION_NS;
	return fmax(sent_ns, fmin(limit_ns, sent_ns + settings->idle_timeout));
}

/*
 * A receiver times its arrivals, and may not know of a link that was dead before the
 * first or after the last.  A sound one leaves it short of the sender's time by no
 * more than the gap between two sends and the wait for acknowledgments.
 */
static double dead_time(const json_t *sender, const json_t *receiver, double due_ns)
{
	double gap_ns = figure(sender, "elapsed_ns") / fmax(figure(sender, "calls"), 1);
	double slack_ns = CLOCK_SLACK_NS + gap_ns + 2 * figure(sender, "rtt_ns");
	double dead_ns = due_ns - figure(receiver, "elapsed_ns");

	return receiver && dead_ns > slack_ns ? fmin(dead_ns, TIME_MAX_NS) : 0;
}

static void stretch(json_t *receiver, double dead_ns)
{
	if (dead_ns && has(receiver, "elapsed_ns"))
		interval_set_length(receiver, figure(receiver, "elapsed_ns") + dead_ns);
}

static void keep_longer(struct stall *longest, struct stall stall)
{
	if (stall.ns > longest->ns)
		*longest = stall;
}

static struct stall stall_of(const json_t *end)
{
	return (struct stall){ figure(end, "longest_stall_ns"),
			       fmax(figure(end, "stall_began_ns") - figure(end, "began_ns"), 0) };
}

/* A sink reckons a dead start by the pace of what came later, but the sender's clock knows. */
static void correct_dead_start(const json_t *sender, json_t *receiver)
{
	double error_ns = figure(sender, "elapsed_ns") - figure(receiver, "elapsed_ns");
	struct stall stall = stall_of(receiver);

	if (!figure(receiver, "lost") || stall.start_ns || stall.ns < CLOCK_SLACK_NS ||
	    stall.ns > TIME_MAX_NS || fabs(error_ns) > stall.ns * RECKONING_ERROR)
		return;
	stretch(receiver, error_ns);
	json_object_set_new(receiver, "longest_stall_ns", json_integer(stall.ns + error_ns));
}

/* TCP's sender sees a dead end for itself, but that of datagrams sees nothing. */
static struct stall settle_stream(json_t *stream, const struct sgen_settings *settings)
{
	const json_t *sender = json_object_get(stream, "sender");
	json_t *receiver = json_object_get(stream, "receiver");
	double sent_ns = figure(sender, "elapsed_ns");
	struct stall stall;

	correct_dead_start(sender, receiver);
	stall = (struct stall){ dead_time(sender, receiver, sent_ns),
				figure(receiver, "elapsed_ns") };
	if (settings->protocol == SGEN_TCP) {
		stretch(receiver, stall.ns);
		return (struct stall){};
	}
	/* One of many streams also ends with a wait for its turn, in which nothing was due. */
	if (stall.ns * figure(sender, "datagrams") > 2 * figure(receiver, "lost") * sent_ns)
		return (struct stall){};
	stretch(receiver, stall.ns);
	if (has(receiver, "longest_stall_ns") && stall.ns > figure(receiver, "longest_stall_ns")) {
		json_object_set_new(receiver, "longest_stall_ns", json_integer(stall.ns));
		json_object_del(receiver, "stall_began_ns");
	}
	/* With sockgen's header, the receiver has accounted for the start. */
	if (settings->header != SGEN_HEADER_PKTGEN && figure(receiver, "bytes"))
		stall.start_ns = NAN;
	return stall;
}

static struct stall settle(json_t *direction, const struct sgen_settings *settings)
{
	const json_t *sender = json_object_get(direction, "sender");
	json_t *receiver = json_object_get(direction, "receiver"), *stream;
	struct stall longest = stall_of(sender), arrivals;
	double dead_ns;
	size_t i;

	correct_dead_start(sender, receiver);
	arrivals = stall_of(receiver);
	dead_ns = dead_time(sender, receiver, time_due(sender, settings));
	/* TCP delivers in the end, so what its receiver has missed is the start. */
	if (settings->protocol == SGEN_TCP && strcmp(word(sender, "state"), "failed"))
		arrivals.start_ns += dead_ns;
	keep_longer(&longest, arrivals);
	json_array_foreach(json_object_get(direction, "streams"), i, stream)
		keep_longer(&longest, settle_stream(stream, settings));
	/* If all of it came, in less time than it took to send, then its start was held back. */
	if (settings->protocol != SGEN_TCP && has(receiver, "lost") && !figure(receiver, "lost"))
		keep_longer(&longest, (struct stall){ dead_ns, 0 });
	stretch(receiver, dead_ns);
	return longest;
}

/* The requester has seen every stall, but the rate is the replier's. */
static struct stall settle_round_trips(json_t *direction, const struct sgen_settings *settings)
{
	const json_t *requester = json_object_get(direction, "sender");
	json_t *replier = json_object_get(direction, "receiver");

	stretch(replier, dead_time(requester, replier, time_due(requester, settings)));
	return stall_of(requester);
}

/* An end of an older release does not look for stalls. */
static bool stalls_were_watched(const json_t *direction, const struct sgen_settings *settings)
{
	const json_t *receiver = json_object_get(direction, "receiver");
	const json_t *sender = json_object_get(direction, "sender");

	if (sender && !has(sender, "longest_stall_ns"))
		return false;
	if (settings->protocol == SGEN_TCP || sgen_is_rr(settings))
		return sender || has(receiver, "longest_stall_ns");
	return has(receiver, "longest_stall_ns");
}

void dead_time_add(json_t *direction, const struct sgen_settings *settings)
{
	struct stall longest = sgen_is_rr(settings) ? settle_round_trips(direction, settings) :
						      settle(direction, settings);

	if (!stalls_were_watched(direction, settings))
		return;
	json_object_set_new(direction, "longest_stall_ns",
			    json_integer(fmin(longest.ns, TIME_MAX_NS)));
	if (longest.ns && longest.start_ns < TIME_MAX_NS)
		json_object_set_new(direction, "stall_start_ns", json_integer(longest.start_ns));
}
