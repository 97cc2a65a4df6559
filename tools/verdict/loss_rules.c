// SPDX-License-Identifier: GPL-2.0
/* When loss is the cause, and where it was */
#include <math.h>

#include "rules.h"

#define MUCH_LOST 0.02
/* Congestion control makes much of less. */
#define MUCH_SENT_AGAIN 0.01
#define LONG_RECOVERY 0.3
/* By Mathis's model a window is 1.22 / sqrt(p) packets.  Bursts of loss make p look larger. */
#define MATHIS_FACTOR 1.22
#define MATHIS_SLACK 4
#define LOSSES_LEAST 3
/* This allows a window of some 50 packets. */
#define CCID2_LOSS 0.0005
#define TCP_BATCH 16

static double hop_drops(const struct scene *scene, const struct hop *hop)
{
	double drops = 0;

	if (hop->site != scene->receiver)
		drops += qdisc_count(qdisc_at(hop, "root"), "drops");
	if (hop->site != scene->sender)
		drops += qdisc_count(qdisc_at(hop, "ingress"), "drops") + receive_drops(hop);
	if (hop->site == scene->sender)
		drops -= amount(scene->sender->figures, "refused_sends");
	return fmax(drops, 0);
}

static const struct hop *worst_hop(const struct scene *scene)
{
	const struct hop *hop, *worst = NULL;

	for (hop = scene->hops; hop < scene->hops_end; hop++)
		if (hop_drops(scene, hop) > (worst ? hop_drops(scene, worst) : 0))
			worst = hop;
	return worst;
}

double missing_packets(const struct scene *scene)
{
	const struct hop *hop;

	if (scene->settings->protocol == SGEN_TCP)
		return amount(scene->sender->figures, "retransmits");
	if (scene->receiver->figures)
		return amount(scene->receiver->figures, "lost");
	/* Alone, a sender knows only of its own queue's drops. */
	hop = worst_hop(scene);
	return hop ? hop_drops(scene, hop) : 0;
}

double missing_share(const struct scene *scene)
{
	const json_t *sender = scene->sender->figures;
	double missing = missing_packets(scene), sent = amount(sender, "datagrams");

	if (scene->settings->protocol == SGEN_TCP)
		sent = missing + scene->bytes / fmax(amount(sender, "mss"), 1);
	else if (!sender)
		sent = missing + amount(scene->receiver->figures, "datagrams");
	return missing / fmax(sent, fmax(missing, 1));
}

bool much_was_lost(const struct scene *scene)
{
	return scene->settings->protocol != SGEN_TCP && missing_share(scene) >= MUCH_LOST;
}

static bool is_always_recovering(const struct scene *scene)
{
	const struct site *sender = scene->sender;

	if (scene->settings->protocol == SGEN_UDP || !missing_packets(scene))
		return false;
	if (share_of_samples(sender, "recovering_ns") >= LONG_RECOVERY)
		return true;
	return missing_share(scene) >= MUCH_SENT_AGAIN &&
	       (!amount(sender->sockets, "sampled_ns") ||
		share_of_samples(sender, "path_limited_ns") >= LONG_RECOVERY);
}

/* Rare loss is the cause only if the window that it allows is about the one in use. */
static bool keeps_window_small(const struct scene *scene)
{
	const json_t *sender = scene->sender->figures;
	double flying = scene->rate / 8e9 / scene->streams * amount(sender, "rtt_ns") /
			fmax(scene->packing.payload, 1);

	if (scene->settings->protocol == SGEN_UDP || missing_packets(scene) < LOSSES_LEAST ||
	    share_of_samples(scene->sender, "path_limited_ns") < MOSTLY)
		return false;
	/* DCCP's CCID 2 tells no RTT, so its window is not known. */
	if (!has(sender, "rtt_ns"))
		return missing_share(scene) >= CCID2_LOSS;
	return MATHIS_SLACK * flying >= MATHIS_FACTOR / sqrt(missing_share(scene));
}

bool loss_holds_back(const struct scene *scene)
{
	return much_was_lost(scene) || is_always_recovering(scene) || keeps_window_small(scene);
}

/* A batch that is dropped counts as one, so TCP sends many segments again for it. */
static const struct hop *dropping_hop(const struct scene *scene)
{
	const struct hop *hop = worst_hop(scene);
	double batch = fmax(amount(scene->sender->figures, "gso_segments"), 1);

	if (scene->settings->protocol == SGEN_TCP)
		batch = TCP_BATCH;
	return hop && 2 * batch * hop_drops(scene, hop) >= missing_packets(scene) ? hop : NULL;
}

bool most_at(const struct scene *scene, const char *place)
{
	return 2 * amount(json_object_get(scene->direction, "losses"), place) >
	       missing_packets(scene);
}

bool drops_explain_loss(const struct scene *scene)
{
	return dropping_hop(scene) || most_at(scene, "receiver_socket") ||
	       most_at(scene, "reassembly") || most_at(scene, "sender_device");
}

static json_t *blame_loss(const struct scene *scene)
{
	const char *advice = "look along the path with --observe, and at the firewall of each end";
	bool tcp = scene->settings->protocol == SGEN_TCP;
	const struct hop *hop = dropping_hop(scene);
	const json_t *cpu = hop ? saturated_softirq_cpu(scene, hop->site) : NULL;
	struct human where = {};

	if (most_at(scene, "receiver_socket")) {
		where = human_format(", most in the receiver's socket buffer of %s",
				     human_bytes(amount(scene->receiver->figures, "rcvbuf")).text);
		advice = "raise it (--rcvbuf, or net.core.rmem_max), or pace the sender (-b)";
	} else if (most_at(scene, "reassembly")) {
		where = human_format(", most in the receiver's reassembly of fragments");
		advice = "send datagrams that fit the MTU, or raise net.ipv4.ipfrag_high_thresh";
	} else if (most_at(scene, "sender_device")) {
		where = human_format(", most in the sender's device");
		advice = "its driver dropped them: look in dmesg, and at ethtool -S";
	} else if (hop) {
		where = human_format("; %.64s dropped %.0f packets", hop_title(hop).text,
				     hop_drops(scene, hop));
		advice = "look at its qdisc and rings (tc -s qdisc, ethtool -g), or pace (-b)";
		if (cpu && hop->site != scene->sender && hop->site != scene->receiver)
			where = human_format("%.160s, and its CPU %.0f was saturated", where.text,
					     amount(cpu, "cpu"));
	} else if (scene->packing.packets > 1) {
		advice = "send datagrams that fit the MTU: a lost fragment cannot be traced";
	} else if (most_at(scene, "network")) {
		where = human_format(", most between the two ends' devices");
		advice = "look along the path with --observe, or pace the sender (-b)";
	}
	return blame("loss", advice, "%.0f %s (%.3g%%)%s", missing_packets(scene),
		     tcp ? "segments were sent again" : "datagrams were lost",
		     100 * missing_share(scene), where.text);
}

json_t *datagram_loss(const struct scene *scene)
{
	return much_was_lost(scene) ? blame_loss(scene) : NULL;
}

json_t *heavy_loss(const struct scene *scene)
{
	return is_always_recovering(scene) ? blame_loss(scene) : NULL;
}

json_t *steady_loss(const struct scene *scene)
{
	return keeps_window_small(scene) ? blame_loss(scene) : NULL;
}
