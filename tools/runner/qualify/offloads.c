// SPDX-License-Identifier: GPL-2.0
/* Each offload off and on.  A packet socket on the device shows whether it really ran. */
#include "host/tap.h"
#include "rig.h"

/* TCP mends what TSO loses, so the loss shows only in its retransmits. */
#define RESENT_LEAST 20
#define RESENT_SHARE 0.01

struct offload {
	const char *name;
	int (*probe)(struct rig *rig, enum ip_version version);
	enum tap_sign sign;
	const char *evidence; /* follows a number of packets */
	bool without_gro; /* which would show the same sign */
	/* The sign need not show, even if it ran; this says why. */
	const char *excuse;
};

static bool counts_drops(const struct flow_result *end)
{
	const struct device *device;
	const struct qdisc *qdisc;
	s64 drops = 0;

	for_each_item(device, &end->host.devices) {
		const struct link_counters *link = &device->counters;

		drops |= link->rx_dropped.value | link->rx_missed_errors.value |
			 link->rx_fifo_errors.value | link->rx_over_errors.value;
		for_each_item(qdisc, &device->qdiscs)
			drops |= qdisc->counters.drops.value;
	}
	return drops;
}

static bool resent_for_no_reason(const struct direction *direction)
{
	const struct flow_result *sender = &direction->sender;
	double resent = sender->retransmits.value;

	return resent >= RESENT_LEAST &&
	       resent * sender->mss.value > RESENT_SHARE * sender->bytes.value &&
	       !counts_drops(sender) && !counts_drops(&direction->receiver);
}

/* What TCP survives, but TSO must not do */
static int probe_segments(struct rig *rig, enum ip_version version, const char *settings)
{
	const char *expected = "the NIC cuts each TSO packet into sound TCP segments";
	const struct direction *direction;
	int tries;

	for (tries = 0; tries < 3; tries++) {
		if (probe(rig, version, BOTH_WAYS, "protocol=tcp nodelay=1 %s", settings))
			return 1;
		direction = first_direction(&rig->run);
		if (text_is(direction->bottleneck.cause, "offload"))
			return case_fail(rig, expected, "over IPv%d, %s", number_of(version),
					 text_of(direction->bottleneck.evidence));
		if (!resent_for_no_reason(direction))
			return 0;
	}
	return case_fail(rig, expected,
			 "over IPv%d, TCP resent %lld segments to deliver %s, as in two more tries, and no counter shows a drop",
			 number_of(version), direction->sender.retransmits.value,
			 human_bytes(direction->sender.bytes.value).text);
}

static int probe_tso(struct rig *rig, enum ip_version version)
{
	return probe_segments(rig, version, "bytes=1M streams=4");
}

static int probe_uso(struct rig *rig, enum ip_version version)
{
	return probe(rig, version, OUTBOUND, "protocol=udp size=1201 gso=8 count=48 rate=0");
}

static int probe_both(struct rig *rig, enum ip_version version)
{
	return probe_udp(rig, version) || probe_tcp(rig, version);
}

#define NOT_MERGED "no packets were merged, which takes NAPI and a burst"

static const struct offload offloads[] = {
	{ "tx", probe_both, TAP_TX_CHECKSUM, "left their checksum to the NIC" },
	{ "rx", probe_both, TAP_RX_CHECKSUM, "came with their checksum verified", true,
	  "no packet came marked as verified, and CHECKSUM_COMPLETE cannot be seen" },
	/* A packet socket cannot see fragments. */
	{ "sg", probe_both, TAP_SIGNS },
	{ "tso", probe_tso, TAP_TX_LARGE_TCP, "reached the driver unsegmented" },
	{ "tx-udp-segmentation", probe_uso, TAP_TX_LARGE_UDP, "reached the driver unsegmented" },
	{ "gro", probe_tcp, TAP_RX_LARGE_TCP, "were merged", false, NOT_MERGED },
	{ "lro", probe_tcp, TAP_RX_LARGE_TCP, "were merged", true, NOT_MERGED },
	{ "rx-gro-hw", probe_tcp, TAP_RX_LARGE_TCP, "were merged", true, NOT_MERGED },
};

static int open_tap(struct rig *rig, int *tap)
{
	rig_visit(rig, true);
	*tap = tap_open(rig->devices[NEAR]);
	rig_visit(rig, false);
	if (*tap >= 0)
		return 0;
	return case_skip(rig, "without a packet socket, nothing shows that it ran: %s",
			 strerror(-*tap));
}

struct sighting {
	struct tap_counts tap;
	s64 zerocopy_bytes;
	struct integer tso_packets; /* as the driver counts them */
};

static int watch(struct rig *rig, int (*probe)(struct rig *rig, enum ip_version version),
		 struct sighting *seen)
{
	const struct flow_result *sender;
	enum ip_version version;
	struct integer counted;
	int tap, ended = open_tap(rig, &tap);

	*seen = (struct sighting){};
	if (ended)
		return ended;
	for_each_version(version, rig) {
		ended = ended ?: probe(rig, version);
		tap_read(tap, rig->mtu, &seen->tap);
		sender = &first_direction(&rig->run)->sender;
		seen->zerocopy_bytes += sender->zerocopy_bytes.value;
		counted = device_list_at(&sender->host.devices, 0)->tso_packets;
		if (counted.present)
			seen->tso_packets = count_of((u64)seen->tso_packets.value + counted.value);
	}
	close(tap);
	if (!ended && !seen->tap.packets)
		return case_skip(rig, "a packet socket on %s saw none of the traffic",
				 rig->devices[NEAR]);
	return ended;
}

/* Unless it can be changed, and ends up as it was told, the case is skipped. */
static int turn(struct rig *rig, const char *name, bool on)
{
	struct human step = human_format("%s=%s", name, on ? "on" : "off");
	struct attempt change;
	bool possible;

	set_context(rig, "with %s", step.text);
	/* It may be that way already, so long as it could be the other. */
	if (can_change(rig, human_format("%s=%s", name, on ? "off" : "on").text, &change,
		       &possible))
		return 1;
	if (possible)
		return 0;
	if (make_change(rig, step.text, &change))
		return 1;
	return change.made ? 0 : case_skip(rig, "%s", change.text.text);
}

static int judge_off(struct rig *rig, const struct offload *offload, const struct sighting *off)
{
	/* Another offload may merge packets too, and veth passes on its peer's TSO packets. */
	if (offload->sign == TAP_SIGNS || offload->sign == TAP_RX_LARGE_TCP ||
	    !off->tap.showing[offload->sign])
		return 0;
	return case_fail(rig, "an offload that is off does not run", "%llu packets %s",
			 off->tap.showing[offload->sign], offload->evidence);
}

static int judge_gather(struct rig *rig, const struct sighting *on)
{
	if (!on->zerocopy_bytes)
		return case_skip(rig,
				 "the traffic was intact, but only zero-copy by the module shows that pages were gathered");
	case_remark(rig, "%s went from pages", human_bytes(on->zerocopy_bytes).text);
	return 0;
}

static int judge_on(struct rig *rig, const struct offload *offload, const struct sighting *on)
{
	const char *expected = "an offload that is on really runs";
	u64 packets;

	if (offload->sign == TAP_SIGNS)
		return judge_gather(rig, on);
	packets = on->tap.showing[offload->sign];
	if (!packets && offload->excuse)
		return case_skip(rig, "the traffic was intact, but %s", offload->excuse);
	if (!packets)
		return case_fail(rig, expected,
				 "no packet %s, so the stack did the work in software",
				 offload->evidence);
	if (offload->sign == TAP_TX_LARGE_TCP && on->tso_packets.present && !on->tso_packets.value)
		return case_fail(rig, expected,
				 "%llu packets %s, but its own TSO counter stood still", packets,
				 offload->evidence);
	case_remark(rig, "%llu packets %s", packets, offload->evidence);
	return 0;
}

int run_offload(struct rig *rig, const struct qualify_case *self)
{
	const struct offload *offload = offloads;
	struct sighting off, on;
	struct attempt change;

	while (strcmp(self->changes, offload->name))
		offload++;
	return turn(rig, offload->name, false) ||
	       (offload->without_gro && make_change(rig, "gro=off", &change)) ||
	       watch(rig, offload->probe, &off) || judge_off(rig, offload, &off) ||
	       turn(rig, offload->name, true) || watch(rig, offload->probe, &on) ||
	       judge_on(rig, offload, &on);
}

static int probe_small_mss(struct rig *rig, enum ip_version version)
{
	return probe_segments(rig, version, "bytes=384K mss=88");
}

int run_small_mss(struct rig *rig, const struct qualify_case *self)
{
	struct setting_answer tso;
	struct sighting seen;
	int ended = rig_ask(rig, NEAR, "tso", NULL, &tso);

	if (!ended && !tso.value.value)
		ended = case_skip(rig, "%s has no TSO, or has it off", rig->devices[NEAR]);
	setting_answer_free(&tso);
	if (ended || watch(rig, probe_small_mss, &seen))
		return 1;
	if (!seen.tap.showing[TAP_TX_LARGE_TCP])
		return case_skip(rig,
				 "the traffic was intact, but no large TSO packet with so small an MSS reached the driver");
	case_remark(rig, "TSO packets of up to %u bytes, at an MSS of 88", seen.tap.largest_sent);
	return 0;
}
