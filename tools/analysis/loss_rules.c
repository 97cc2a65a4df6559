// SPDX-License-Identifier: GPL-2.0
/* When loss is the cause, and where it was */
#include "rules.h"

#define MUCH_LOST 0.02
/* Congestion control makes much of less. */
#define MUCH_SENT_AGAIN 0.01
#define LONG_RECOVERY 0.3
/* By Mathis's model cwnd is 1.22 / sqrt(p) packets.  Bursts of loss make p look larger. */
#define MATHIS_FACTOR 1.22
#define MATHIS_SLACK 4
#define LOSSES_LEAST 3
/* This allows a cwnd of some 50 packets. */
#define CCID2_LOSS 0.0005
#define TCP_BATCH 16

static double hop_drops(const struct path *path, const struct hop *hop)
{
	double drops = 0;

	if (hop->host != path->receiver)
		drops += amount(qdisc_at(hop, "root")->counters.drops);
	if (hop->host != path->sender)
		drops += amount(qdisc_at(hop, "ingress")->counters.drops) + receive_drops(hop);
	if (hop->host == path->sender)
		drops -= amount(path->sender->result->refused_sends);
	return fmax(drops, 0);
}

static const struct hop *worst_hop(const struct path *path)
{
	const struct hop *hop, *worst = NULL;

	for (hop = path->hops; hop < path->hops_end; hop++)
		if (hop_drops(path, hop) > (worst ? hop_drops(path, worst) : 0))
			worst = hop;
	return worst;
}

double missing_packets(const struct path *path)
{
	const struct hop *hop;

	if (path->protocol->reliable)
		return amount(path->sender->result->retransmits);
	if (path->receiver->result->present)
		return amount(path->receiver->result->lost);
	/* Alone, a sender knows only of its own queue's drops. */
	hop = worst_hop(path);
	return hop ? hop_drops(path, hop) : 0;
}

double missing_share(const struct path *path)
{
	const struct flow_result *sender = path->sender->result;
	double missing = missing_packets(path), sent = amount(sender->datagrams);

	/* SCTP counts chunks, and each message has at least one. */
	if (path->protocol->messages)
		sent = missing +
		       fmax(path->bytes / fmax(amount(sender->mss), 1), amount(sender->calls));
	else if (path->protocol->reliable)
		sent = missing + path->bytes / fmax(amount(sender->mss), 1);
	else if (!sender->present)
		sent = missing + amount(path->receiver->result->datagrams);
	return missing / fmax(sent, fmax(missing, 1));
}

bool much_was_lost(const struct path *path)
{
	return !path->protocol->reliable && missing_share(path) >= MUCH_LOST;
}

static bool is_always_recovering(const struct path *path)
{
	const struct host *sender = path->sender;

	if (!path->protocol->connects || !missing_packets(path))
		return false;
	if (share_of_samples(sender, recovering_ns) >= LONG_RECOVERY)
		return true;
	return missing_share(path) >= MUCH_SENT_AGAIN &&
	       (!amount(sender->sockets->sampled_ns) ||
		share_of_samples(sender, path_limited_ns) >= LONG_RECOVERY);
}

/* Rare loss is the cause only if the cwnd that it allows is about the one in use. */
static bool keeps_cwnd_small(const struct path *path)
{
	const struct flow_result *sender = path->sender->result;
	double flying = path->rate / 8e9 / path->streams * amount(sender->rtt_ns) /
			fmax(path->packing.payload, 1);

	if (!path->protocol->connects || missing_packets(path) < LOSSES_LEAST ||
	    share_of_samples(path->sender, path_limited_ns) < MOSTLY)
		return false;
	/* DCCP's CCID 2 tells no RTT, so its cwnd is not known. */
	if (!sender->rtt_ns.present)
		return missing_share(path) >= CCID2_LOSS;
	return MATHIS_SLACK * flying >= MATHIS_FACTOR / sqrt(missing_share(path));
}

bool loss_holds_back(const struct path *path)
{
	return much_was_lost(path) || is_always_recovering(path) || keeps_cwnd_small(path);
}

/* A batch that is dropped counts as one, so TCP sends many segments again for it. */
static const struct hop *dropping_hop(const struct path *path)
{
	const struct hop *hop = worst_hop(path);
	double batch = fmax(amount(path->sender->result->gso_segments), 1);

	if (path->protocol->reliable)
		batch = TCP_BATCH;
	return hop && 2 * batch * hop_drops(path, hop) >= missing_packets(path) ? hop : NULL;
}

bool most_at(const struct path *path, struct integer dropped)
{
	return 2 * amount(dropped) > missing_packets(path);
}

bool drops_explain_loss(const struct path *path)
{
	const struct drops *drops = &path->direction->drops;

	return dropping_hop(path) || most_at(path, drops->receiver_socket) ||
	       most_at(path, drops->reassembly) || most_at(path, drops->sender_device) ||
	       most_at(path, drops->sender_stack) || most_at(path, drops->receiver_stack);
}

struct human describe_loss(const struct path *path)
{
	return human_format("%.0f %s (%.3g%%)", missing_packets(path),
			    path->protocol->messages ? "chunks were sent again" :
			    path->protocol->reliable ? "segments were sent again" :
						       "datagrams were lost",
			    100 * missing_share(path));
}

static struct finding blame_loss(const struct path *path)
{
	const char *advice = "look along the path with --observe, and at the firewall of each end";
	const struct drops *drops = &path->direction->drops;
	const struct hop *hop = dropping_hop(path);
	const struct cpu_times *cpu = hop ? saturated_softirq_cpu(path, hop->host) : NULL;
	struct human where = {};

	if (most_at(path, drops->receiver_socket)) {
		where = human_format(", most in the receiver's socket buffer of %s",
				     human_bytes(amount(path->receiver->result->rcvbuf)).text);
		advice = "raise it (--rcvbuf, or net.core.rmem_max), or pace the sender (-b)";
	} else if (most_at(path, drops->reassembly)) {
		where = human_format(", most in the receiver's reassembly of fragments");
		advice = "send datagrams that fit the MTU, or raise net.ipv4.ipfrag_high_thresh";
	} else if (most_at(path, drops->sender_device)) {
		where = human_format(", most in the sender's device");
		advice = "its driver dropped them: look in dmesg, and at ethtool -S";
	} else if (hop) {
		where = human_format("; %.64s dropped %.0f packets", hop_title(hop).text,
				     hop_drops(path, hop));
		advice = "look at its qdisc and rings (tc -s qdisc, ethtool -g), or pace (-b)";
		if (cpu && hop->host != path->sender && hop->host != path->receiver)
			where = human_format("%.160s, and its CPU %.0f was saturated", where.text,
					     amount(cpu->cpu));
	} else if (path->packing.packets > 1) {
		advice = "send datagrams that fit the MTU: a lost fragment cannot be traced";
	} else if (most_at(path, drops->network)) {
		where = human_format(", most between the two ends' devices");
		advice = "look along the path with --observe, or pace the sender (-b)";
	}
	return blame("loss", advice, "%s%s", describe_loss(path).text, where.text);
}

struct finding datagram_loss(const struct path *path)
{
	return much_was_lost(path) ? blame_loss(path) : no_finding;
}

struct finding heavy_loss(const struct path *path)
{
	return is_always_recovering(path) ? blame_loss(path) : no_finding;
}

struct finding steady_loss(const struct path *path)
{
	return keeps_cwnd_small(path) ? blame_loss(path) : no_finding;
}
