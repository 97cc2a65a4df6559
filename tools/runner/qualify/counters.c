// SPDX-License-Identifier: GPL-2.0
/* The device's standard counters, against the exact counts of a flow */
#include "host/devices.h"
#include "rig.h"

#define DATAGRAMS 1000
#define SIZE 1000
/* For end markers, neighbour discovery, the control connection and others' broadcasts */
#define OTHER_PACKETS_MAX (DATAGRAMS / 4)
/* Drivers differ on whether the Ethernet header, a VLAN tag and the FCS count. */
#define FRAMING_MAX 22
/* Some drivers fetch their counters only every two seconds. */
#define SETTLING_NS (3ULL * NSEC_PER_SEC)
#define POLL_NS (100 * NSEC_PER_MSEC)

static struct link_counters read_counters(const struct rig *rig)
{
	struct link_counters counters = {};
	struct device_list devices;
	struct count_map unused;
	struct device *device;

	rig_visit(rig, true);
	/* In some drivers, this brings the standard counters up to date. */
	unused = read_driver_counters(rig->devices[NEAR]);
	devices = read_devices();
	rig_visit(rig, false);
	device = device_named(&devices, rig->devices[NEAR]);
	if (device)
		counters = device->counters;
	count_map_free(&unused);
	device_list_free(&devices);
	return counters;
}

struct counted {
	s64 packets;
	s64 bytes;
};

static struct counted read_way(const struct rig *rig, enum ways way, struct counted since)
{
	struct link_counters now = read_counters(rig);

	return (struct counted){
		(way == OUTBOUND ? now.tx_packets : now.rx_packets).value - since.packets,
		(way == OUTBOUND ? now.tx_bytes : now.rx_bytes).value - since.bytes,
	};
}

/* Wait until the counters have reached @least, and return how far they have moved. */
static struct counted settle(const struct rig *rig, enum ways way, struct counted since,
			     struct counted least)
{
	u64 deadline = now_ns() + SETTLING_NS;
	struct counted moved;

	for (;;) {
		moved = read_way(rig, way, since);
		if ((moved.packets >= least.packets && moved.bytes >= least.bytes) ||
		    now_ns() > deadline)
			return moved;
		poll_until(NULL, 0, now_ns() + POLL_NS);
	}
}

/* With @unsettled, a mismatch only sets that: counters that lag also show earlier traffic. */
static int count_datagrams(struct rig *rig, enum ip_version version, enum ways way, bool *unsettled)
{
	s64 packet_bytes = SIZE + rig->mtu - largest_datagram(rig, version), others;
	struct counted least = { DATAGRAMS, DATAGRAMS * packet_bytes }, moved;
	struct counted before = read_way(rig, way, (struct counted){});
	const char *prefix = way == OUTBOUND ? "tx" : "rx";
	struct human expected = human_format("%d packets of %lld bytes count, and little else",
					     DATAGRAMS, packet_bytes);
	bool too_few, too_many;

	if (probe(rig, version, way, "protocol=udp size=%d count=%d", SIZE, DATAGRAMS))
		return 1;
	moved = settle(rig, way, before, least);
	others = moved.packets - DATAGRAMS;
	too_few = others < 0 || moved.bytes < least.bytes;
	too_many = others > OTHER_PACKETS_MAX ||
		   moved.bytes > least.bytes + moved.packets * FRAMING_MAX + others * rig->mtu;
	if (unsettled && (too_few || too_many)) {
		*unsettled = true;
		return 0;
	}
	if (too_few || too_many)
		return case_fail(rig, expected.text,
				 "%s_packets moved by %lld, and %s_bytes by %lld", prefix,
				 moved.packets, prefix, moved.bytes);
	case_remark(rig, "%s_packets %lld for %d", prefix, moved.packets, DATAGRAMS);
	return 0;
}

/* TSO and GRO make the packets a matter of convention, but the payload must be in the bytes. */
static int count_stream(struct rig *rig, enum ip_version version, enum ways way)
{
	struct counted before = read_way(rig, way, (struct counted){}), moved;
	const char *prefix = way == OUTBOUND ? "tx" : "rx";

	if (probe(rig, version, way, "protocol=tcp bytes=%d", SZ_1M))
		return 1;
	moved = settle(rig, way, before, (struct counted){ 1, SZ_1M });
	if (moved.bytes >= SZ_1M)
		return 0;
	return case_fail(rig, "the counters show at least the 1048576 bytes of a TCP stream",
			 "%s_bytes moved by %lld", prefix, moved.bytes);
}

int run_counters(struct rig *rig, const struct qualify_case *self)
{
	enum end end;

	for (end = NEAR; end < ENDS; end++) {
		bool unsettled = false;

		if (count_datagrams(rig, version_at(rig, end), BIT(end), &unsettled))
			return 1;
		if (!unsettled)
			continue;
		poll_until(NULL, 0, now_ns() + SETTLING_NS);
		if (count_datagrams(rig, version_at(rig, end), BIT(end), NULL))
			return 1;
	}
	return count_stream(rig, version_at(rig, 1), OUTBOUND) ||
	       count_stream(rig, version_at(rig, 0), INBOUND);
}

struct ratchet {
	struct link_counters last;
	u64 readings;
	int ended;
};

static int read_again(struct rig *rig, struct ratchet *ratchet)
{
	struct link_counters now = read_counters(rig);
	const struct field *field;

	for_each_field(field, &link_counters_schema) {
		s64 before = value_integer(value_field(link_counters_value(&ratchet->last), field));
		s64 after = value_integer(value_field(link_counters_value(&now), field));

		if (after < before && !ratchet->ended)
			ratchet->ended = case_fail(rig, "no counter ever runs backwards",
						   "%s went from %lld to %lld", field->name, before,
						   after);
	}
	ratchet->last = now;
	ratchet->readings++;
	return ratchet->ended;
}

static void on_interval(struct runner *runner, const struct flow *flow,
			const struct direction *direction, const struct interval *interval)
{
	struct rig *rig = container_of(runner, struct rig, runner);

	read_again(rig, rig->watcher);
}

static int read_under_traffic(struct rig *rig, struct ratchet *ratchet, enum ip_version version)
{
	int ended;

	rig->watcher = ratchet;
	rig->on_interval = on_interval;
	ended = probe_udp(rig, version);
	rig->on_interval = NULL;
	return ended || read_again(rig, ratchet);
}

int run_monotonic(struct rig *rig, const struct qualify_case *self)
{
	struct counted before = read_way(rig, OUTBOUND, (struct counted){});
	struct ratchet ratchet = {};
	struct text_list steps = {};
	struct sgen_error unheeded;
	struct attempt change;
	size_t i, made = 0;
	int ended;

	set_context(rig, "under traffic");
	ended = read_again(rig, &ratchet) || read_under_traffic(rig, &ratchet, version_at(rig, 0));
	/* Counters that stand still could not run backwards. */
	if (!ended && settle(rig, OUTBOUND, before, (struct counted){ 1, 1 }).packets < 1)
		ended = case_fail(rig, "the counters move with the traffic", "tx_packets did not");
	parse_steps(self->changes, &steps, &unheeded);
	for (i = 0; !ended && i < steps.count; i++) {
		set_context(rig, "after %s", steps.items[i].chars);
		ended = read_again(rig, &ratchet) ||
			make_change(rig, steps.items[i].chars, &change) ||
			read_again(rig, &ratchet) ||
			(change.made && read_under_traffic(rig, &ratchet, version_at(rig, ++made)));
	}
	if (!ended)
		case_remark(rig, "%llu readings, over %zu changes", ratchet.readings, made);
	text_list_free(&steps);
	return ended;
}
