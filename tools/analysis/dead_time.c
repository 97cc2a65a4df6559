// SPDX-License-Identifier: GPL-2.0
#include "core/plan.h"
#include "dead_time.h"
#include "path.h"

/* Two ends' clocks differ by this much on a sound link, through scheduling alone. */
#define CLOCK_SLACK_NS (20 * NSEC_PER_MSEC)
#define RECKONING_ERROR 0.1
#define TIME_MAX_NS 0x1p62

struct stall {
	double ns;
	double start_ns; /* from the start of the run; NAN if it is not known */
};

/* A sender that gave up stopped its clock at its last progress, but data was due until then. */
static double time_due(const struct flow_result *sender, const struct sgen_settings *settings)
{
	double sent_ns = amount(sender->elapsed_ns), limit_ns = settings->duration;

	if (!text_is(sender->state, "failed") || settings->idle_timeout == SGEN_NEVER)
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
static double dead_time(const struct flow_result *sender, const struct flow_result *receiver,
			double due_ns)
{
	double gap_ns = amount(sender->elapsed_ns) / fmax(amount(sender->calls), 1);
	double slack_ns = CLOCK_SLACK_NS + gap_ns + 2 * amount(sender->rtt_ns);
	double dead_ns = due_ns - amount(receiver->elapsed_ns);

	return receiver->present && dead_ns > slack_ns ? fmin(dead_ns, TIME_MAX_NS) : 0;
}

static void stretch(struct flow_result *receiver, double dead_ns)
{
	if (dead_ns && receiver->elapsed_ns.present)
		flow_result_set_length(receiver, amount(receiver->elapsed_ns) + dead_ns);
}

static void keep_longer(struct stall *longest, struct stall stall)
{
	if (stall.ns > longest->ns)
		*longest = stall;
}

static struct stall stall_of(const struct flow_result *end)
{
	return (struct stall){ amount(end->longest_stall_ns),
			       max(end->stall_began_ns.value - end->began_ns.value, 0) };
}

/* A sink reckons a dead start by the pace of what came later, but the sender's clock knows. */
static void correct_dead_start(const struct flow_result *sender, struct flow_result *receiver)
{
	double error_ns = amount(sender->elapsed_ns) - amount(receiver->elapsed_ns);
	struct stall stall = stall_of(receiver);

	if (!amount(receiver->lost) || stall.start_ns || stall.ns < CLOCK_SLACK_NS ||
	    stall.ns > TIME_MAX_NS || fabs(error_ns) > stall.ns * RECKONING_ERROR)
		return;
	stretch(receiver, error_ns);
	receiver->longest_stall_ns = integer_of(stall.ns + error_ns);
}

/* TCP's sender sees a dead end for itself, but that of datagrams sees nothing. */
static struct stall settle_stream(struct stream_row *stream, const struct sgen_settings *settings)
{
	const struct flow_result *sender = &stream->sender;
	struct flow_result *receiver = &stream->receiver;
	double sent_ns = amount(sender->elapsed_ns);
	struct stall stall;

	correct_dead_start(sender, receiver);
	stall = (struct stall){ dead_time(sender, receiver, sent_ns),
				amount(receiver->elapsed_ns) };
	if (sgen_protocol_of(settings)->reliable) {
		stretch(receiver, stall.ns);
		return (struct stall){};
	}
	/* One of many streams also ends with a wait for its turn, in which nothing was due. */
	if (stall.ns * amount(sender->datagrams) > 2 * amount(receiver->lost) * sent_ns)
		return (struct stall){};
	stretch(receiver, stall.ns);
	if (receiver->longest_stall_ns.present && stall.ns > amount(receiver->longest_stall_ns)) {
		receiver->longest_stall_ns = integer_of(stall.ns);
		receiver->stall_began_ns = (struct integer){};
	}
	/* With sockgen's header, the receiver has accounted for the start. */
	if (settings->header != SGEN_HEADER_PKTGEN && amount(receiver->bytes))
		stall.start_ns = NAN;
	return stall;
}

static struct stall settle(struct direction *direction, const struct sgen_settings *settings)
{
	const struct flow_result *sender = &direction->sender;
	struct flow_result *receiver = &direction->receiver;
	struct stall longest = stall_of(sender), arrivals;
	struct stream_row *stream;
	double dead_ns;

	correct_dead_start(sender, receiver);
	arrivals = stall_of(receiver);
	dead_ns = dead_time(sender, receiver, time_due(sender, settings));
	/* TCP delivers in the end, so what its receiver has missed is the start. */
	if (sgen_protocol_of(settings)->reliable && !text_is(sender->state, "failed"))
		arrivals.start_ns += dead_ns;
	keep_longer(&longest, arrivals);
	for_each_item(stream, &direction->streams)
		keep_longer(&longest, settle_stream(stream, settings));
	/* If all of it came, in less time than it took to send, then its start was held back. */
	if (!sgen_protocol_of(settings)->reliable && receiver->lost.present &&
	    !amount(receiver->lost))
		keep_longer(&longest, (struct stall){ dead_ns, 0 });
	stretch(receiver, dead_ns);
	return longest;
}

/* The requester has seen every stall, but the throughput is the replier's. */
static struct stall settle_round_trips(struct direction *direction,
				       const struct sgen_settings *settings)
{
	const struct flow_result *requester = &direction->sender;
	struct flow_result *replier = &direction->receiver;

	stretch(replier, dead_time(requester, replier, time_due(requester, settings)));
	return stall_of(requester);
}

/* An end of an older release does not look for stalls. */
static bool stalls_were_watched(const struct direction *direction,
				const struct sgen_settings *settings)
{
	const struct flow_result *receiver = &direction->receiver;
	const struct flow_result *sender = &direction->sender;

	if (sender->present && !sender->longest_stall_ns.present)
		return false;
	if (sgen_protocol_of(settings)->reliable || sgen_is_rr(settings))
		return sender->present || receiver->longest_stall_ns.present;
	return receiver->longest_stall_ns.present;
}

void dead_time_add(struct direction *direction, const struct sgen_settings *settings)
{
	struct stall longest = sgen_is_rr(settings) ? settle_round_trips(direction, settings) :
						      settle(direction, settings);

	/* An end takes a slow sender for a stall, and reads its log in any case. */
	if (longest.ns < STALL_SHOWN_NS) {
		stall_snapshot_free(&direction->sender.host.stall);
		stall_snapshot_free(&direction->receiver.host.stall);
	}
	if (!stalls_were_watched(direction, settings))
		return;
	direction->longest_stall_ns = integer_of(fmin(longest.ns, TIME_MAX_NS));
	if (longest.ns && longest.start_ns < TIME_MAX_NS)
		direction->stall_start_ns = integer_of(longest.start_ns);
}
