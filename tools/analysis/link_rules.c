// SPDX-License-Identifier: GPL-2.0
/* Causes that lie in a device: its link, its bus, or its qdisc */
#include "rules.h"

#define AT_LINE_RATE 0.95
/* Acknowledgments in the other direction, or a slow start, can take this much more. */
#define NEAR_LINE_RATE 0.88
/* Beyond what the clocks' error explains: the link does not keep to its speed. */
#define ABOVE_LINE_RATE 1.03
#define MANY_FRAMES 0.01
/* Packet headers and descriptors take up to 30% of a PCIe link. */
#define PCIE_FULL 0.7
#define SHAPER_FULL 0.85
#define SHAPER_BURST 1.25

static struct finding line_rate(const struct path *path, double least)
{
	double share = path->rate / path->line_rate;

	if (!path->narrowest || share < least || share > ABOVE_LINE_RATE)
		return no_finding;
	/* Its own link, if full, would hold the sender up; an emulated one may just match. */
	if (path->narrowest->host == path->sender && sender_had_room(path) &&
	    !much_was_lost(path) && busy_sender(path))
		return no_finding;
	return blame("line-rate",
		     "only a faster link, or larger packets, can carry more; compare CPU time instead",
		     "%.1f%% of the %s that %s can carry", 100 * share,
		     human_bits(path->line_rate).text, hop_title(path->narrowest).text);
}

struct finding at_line_rate(const struct path *path)
{
	return line_rate(path, AT_LINE_RATE);
}

struct finding near_line_rate(const struct path *path)
{
	return line_rate(path, NEAR_LINE_RATE);
}

static double frames(const struct hop *hop)
{
	return amount(hop->counters->rx_packets) + amount(hop->counters->tx_packets);
}

/* An emulated NIC may claim half duplex at a speed that the result has passed. */
static const struct hop *find_half_duplex(const struct path *path)
{
	const struct hop *hop;

	for (hop = path->hops; hop < path->hops_end; hop++)
		if (hop->lowest && text_is(hop->device->duplex, "half") &&
		    path->rate <= (amount(hop->device->speed_bits_per_second) ?: INFINITY))
			return hop;
	return NULL;
}

static const char duplex_advice[] =
	"let both ends of the link negotiate (ethtool -s DEV autoneg on), replug, or use no hub";

/* Not every driver tells its duplex, but only half duplex has collisions. */
struct finding many_collisions(const struct path *path)
{
	const struct hop *hop;
	double count, sent;

	for (hop = path->hops; hop < path->hops_end; hop++) {
		count = amount(hop->counters->collisions);
		sent = amount(hop->counters->tx_packets);
		if (hop->lowest && count > MANY_FRAMES * sent)
			return blame("half-duplex", duplex_advice,
				     "%s had %.0f collisions, %.0f of them late, in %.0f frames",
				     hop_title(hop).text, count,
				     amount(hop->counters->tx_window_errors), sent);
	}
	return no_finding;
}

/* The connections were made over it, so even one change began with losing the carrier. */
struct finding link_flap(const struct path *path)
{
	const struct hop *hop;
	double changes;

	for (hop = path->hops; hop < path->hops_end; hop++) {
		changes = amount(hop->counters->carrier_changes);
		if (hop->lowest && changes)
			return blame("link-errors", "check the cable, and look in dmesg for resets",
				     "the link flapped: %s had %.0f carrier change%s",
				     hop_title(hop).text, changes, changes == 1 ? "" : "s");
	}
	return no_finding;
}

static bool lost_nothing(const struct path *path)
{
	return !missing_packets(path) &&
	       (path->receiver->result->lost.present || path->sender->result->retransmits.present);
}

static bool errors_matter(const struct path *path, const struct hop *hop)
{
	if (lost_nothing(path))
		return false;
	if (wire_errors(hop) > MANY_FRAMES * frames(hop))
		return true;
	return 2 * wire_errors(hop) >= missing_packets(path) && loss_holds_back(path);
}

struct finding link_errors(const struct path *path)
{
	const struct hop *half = find_half_duplex(path), *hop;

	for (hop = path->hops; hop < path->hops_end; hop++) {
		if (!errors_matter(path, hop))
			continue;
		if (half)
			return blame("half-duplex", duplex_advice,
				     "%s is half duplex, and %s had %.0f errors in %.0f frames",
				     hop_title(half).text, hop_title(hop).text, wire_errors(hop),
				     frames(hop));
		return blame("link-errors",
			     "replace the cable or the optic, and check that the port at its other end is not half duplex",
			     "%s had %.0f errors, %.0f of them CRC, in %.0f frames",
			     hop_title(hop).text, wire_errors(hop),
			     amount(hop->counters->rx_crc_errors), frames(hop));
	}
	return no_finding;
}

/* For drivers that count no collisions: loss that nothing else explains, or no other cause */
static struct finding half_duplex_alone(const struct path *path, const char *symptom)
{
	const struct hop *half = find_half_duplex(path);

	if (!half)
		return no_finding;
	return blame("half-duplex", duplex_advice, "%s is half duplex, and %s",
		     hop_title(half).text, symptom);
}

struct finding lossy_half_duplex(const struct path *path)
{
	if (!loss_holds_back(path) || drops_explain_loss(path))
		return no_finding;
	return half_duplex_alone(path, "packets went missing that no queue dropped");
}

struct finding slow_half_duplex(const struct path *path)
{
	if (share_of_samples(path->sender, path_limited_ns) < MOSTLY)
		return no_finding;
	return half_duplex_alone(path, "the sender mostly waited for the path");
}

struct finding narrow_pcie(const struct path *path)
{
	const struct hop *hop;

	for (hop = path->hops; hop < path->hops_end; hop++) {
		const struct pcie_link *pcie = &hop->device->pcie;
		double bus = amount(pcie->bits_per_second);
		double used = 8e9 / fmax(path->elapsed_ns, 1) *
			      fmax(amount(hop->counters->rx_bytes),
				   amount(hop->counters->tx_bytes));

		if (bus && used >= PCIE_FULL * bus && used <= bus &&
		    PCIE_FULL * bus < amount(hop->device->speed_bits_per_second))
			return blame("pcie", "move the card to a wider or faster slot",
				     "%s moved %s over PCIe of %g GT/s x%.0f, which is %s before overheads; the card can do %g GT/s x%.0f",
				     hop_title(hop).text, human_bits(used).text,
				     amount(pcie->gigatransfers), amount(pcie->lanes),
				     human_bits(bus).text, amount(pcie->max_gigatransfers),
				     amount(pcie->max_lanes));
	}
	return no_finding;
}

/* A class may be full of others' traffic, and a router's qdisc of the other direction's. */
static bool could_be_ours(const struct path *path, const struct hop *hop, const struct qdisc *qdisc,
			  double rate)
{
	double held = amount(qdisc->counters.drops) + amount(qdisc->backlog_packets);
	/* Each queue of a NIC can have a qdisc of its own. */
	double shares = !text_is(qdisc->place, "child") ? 1 : path->streams;

	/* What other subflows carry passes it by. */
	if (hop->host == path->sender && text_is(qdisc->place, "root"))
		return !path->protocol->multipath || path->rate <= rate;
	return amount(qdisc->counters.bytes) + held * path->packing.payload >=
		       path->bytes / (2 * path->streams) &&
	       (!rate || path->rate <= SHAPER_BURST * shares * rate);
}

static struct finding judge_qdisc(const struct path *path, const struct hop *hop,
				  const struct qdisc *qdisc)
{
	static const char advice[] = "raise its limit, or remove it: tc qdisc del dev DEV root";
	double rate = amount(qdisc->bits_per_second), bytes = amount(qdisc->counters.bytes);
	double charged = bytes + amount(qdisc->counters.packets) * qdisc->overhead_bytes.value;
	double refused = amount(path->sender->result->refused_sends);
	/* netem lets go of what it queues, so a sender may have finished long before it has. */
	double span_ns = fmin(path->elapsed_ns, amount(hop->host->snapshot->elapsed_ns));
	double used = span_ns ? 8e9 * charged / span_ns : 0;

	if (qdisc->per_stream.value)
		rate *= path->streams;
	if (!could_be_ours(path, hop, qdisc, rate))
		return no_finding;
	if (rate && used >= SHAPER_FULL * rate)
		return blame("shaper", advice, "%.16s %.10s on %s allows %s, and passed %s",
			     text_of(qdisc->kind), text_of(qdisc->handle), hop_title(hop).text,
			     human_bits(rate).text, human_bits(used).text);
	if (hop->host == path->sender && text_is(qdisc->kind, "netem") &&
	    sender_was_refused(path) && amount(qdisc->counters.drops) >= refused)
		return blame("shaper", advice, "netem %.10s on %s was full, and refused %.0f sends",
			     text_of(qdisc->handle), hop_title(hop).text, refused);
	return no_finding;
}

struct finding shaper(const struct path *path)
{
	struct finding finding = no_finding;
	const struct qdisc *qdisc;
	const struct hop *hop;

	for (hop = path->hops; hop < path->hops_end; hop++)
		for_each_item(qdisc, &hop->device->qdiscs)
			if (!finding.cause && hop->host != path->receiver && !hop->fed_directly)
				finding = judge_qdisc(path, hop, qdisc);
	return finding;
}
