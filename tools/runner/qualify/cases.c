// SPDX-License-Identifier: GPL-2.0
/* The table of cases, and those that only send awkward traffic */
#include "rig.h"

/* It holds the datagram's header. */
#define SMALLEST_DATAGRAM 16

static int run_traffic(struct rig *rig, const struct qualify_case *self)
{
	enum ip_version version;

	for_each_version(version, rig)
		if (probe_udp(rig, version) || probe_tcp(rig, version))
			return 1;
	return 0;
}

static int run_sizes(struct rig *rig, const struct qualify_case *self)
{
	enum ip_version version;
	u32 largest;

	for_each_version(version, rig) {
		largest = largest_datagram(rig, version);
		if (probe(rig, version, BOTH_WAYS, "protocol=udp size=%d-%u count=%u",
			  SMALLEST_DATAGRAM, largest, largest - SMALLEST_DATAGRAM + 1) ||
		    probe(rig, version, BOTH_WAYS, "protocol=tcp size=1-%u count=1000 nodelay=1",
			  largest))
			return 1;
	}
	case_remark(rig, "every datagram size up to the MTU of %u", rig->mtu);
	return 0;
}

static int run_frags(struct rig *rig, const struct qualify_case *self)
{
	/* Drivers take another path above 1, 4, 8 and 12 or so, and at the most. */
	static const u32 counts[] = { 1, 2, 3, 5, 8, 9, 13, 17 };
	enum ip_version version;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(counts); i++) {
		version = version_at(rig, i);
		if (probe(rig, version, OUTBOUND,
			  "protocol=udp frags=%u size=17-80,%u-%u count=128", counts[i],
			  largest_datagram(rig, version) - 63, largest_datagram(rig, version)))
			return 1;
		if (!i && !first_direction(&rig->run)->sender.zerocopy_bytes.value)
			return case_skip(rig, "%s lacks scatter-gather or checksum offload",
					 rig->devices[NEAR]);
	}
	for_each_version(version, rig)
		if (probe(rig, version, OUTBOUND, "frags=17 size=1-9000 count=200 nodelay=1"))
			return 1;
	case_remark(rig, "1 to 17 fragments");
	return 0;
}

/* With nothing else in flight, no later packet makes up for a lost doorbell or interrupt. */
static int run_doorbell(struct rig *rig, const struct qualify_case *self)
{
	s64 slowest_ns = 0;
	enum end end;

	for (end = NEAR; end < ENDS; end++) {
		if (probe(rig, version_at(rig, end), BIT(end),
			  "protocol=udp role=request size=101 count=600 rate=0"))
			return 1;
		slowest_ns = max(slowest_ns, first_direction(&rig->run)->latency.max_ns.value);
	}
	case_remark(rig, "the slowest of 1200 round trips took %s", human_time(slowest_ns).text);
	return 0;
}

static int run_zero_checksum(struct rig *rig, const struct qualify_case *self)
{
	enum ip_version version;

	for_each_version(version, rig)
		if (probe(rig, version, BOTH_WAYS,
			  "protocol=udp checksum=zero size=20-99 count=80"))
			return 1;
	if (!rig->addresses[IPV6].family)
		return case_skip(rig, "IPv4 takes a checksum of 0 for none, so this needs IPv6");
	return 0;
}

static int run_bad_checksum(struct rig *rig, const struct qualify_case *self)
{
	enum ip_version version;
	s64 rejected = 0;

	for_each_version(version, rig) {
		if (probe(rig, version, INBOUND,
			  "protocol=udp checksum=bad datapath=driver size=18:1,101:1,%u:1 count=120",
			  largest_datagram(rig, version)))
			return 1;
		rejected += first_direction(&rig->run)->sender.bad_checksums_sent.value;
	}
	if (!rejected)
		return case_skip(rig, "the peer sent no wrong checksum");
	case_remark(rig, "none of %lld wrong checksums was accepted", rejected);
	return 0;
}

const struct qualify_case qualify_cases[] = {
	{ "traffic", "TCP and UDP both ways, over IPv4 and IPv6", run_traffic },
	{ "sizes", "every frame size up to the MTU", run_sizes },
	{ "frags", "1 to 17 page fragments, at odd lengths and alignments", run_frags },
	{ "doorbell", "one packet in flight, which exposes a lost doorbell or interrupt",
	  run_doorbell },
	{ "small-mss", "large TSO packets with an MSS of 88", run_small_mss },
	{ "checksum-zero", "UDP checksums that compute to 0", run_zero_checksum },
	{ "checksum-bad", "wrong checksums, which must never be accepted", run_bad_checksum },
	{ "queues", "every queue carries traffic", run_queues },
	{ "counters", "the device's counters agree with the traffic", run_counters },

	{ "offload-tx-checksum", "transmit checksums off and on", run_offload, "tx" },
	{ "offload-rx-checksum", "receive checksums off and on", run_offload, "rx" },
	{ "offload-sg", "scatter-gather off and on", run_offload, "sg" },
	{ "offload-tso", "TCP segmentation off and on", run_offload, "tso" },
	{ "offload-uso", "UDP segmentation off and on", run_offload, "tx-udp-segmentation" },
	{ "offload-gro", "GRO off and on", run_offload, "gro" },
	{ "offload-lro", "LRO off and on", run_offload, "lro" },
	{ "offload-gro-hw", "hardware GRO off and on", run_offload, "rx-gro-hw" },

	{ "load-rings", "ring sizes change under load", run_changes,
	  "ring-tx=64,ring-rx=64,ring-tx=max,ring-rx=max" },
	{ "load-channels", "the number of channels changes under load", run_changes,
	  "channels=1,channels=max" },
	{ "load-mtu", "the MTU changes under load", run_changes, "mtu=max,mtu=1280" },
	{ "load-coalescing", "interrupt coalescing changes under load", run_changes,
	  "rx-usecs=100,tx-usecs=100,rx-usecs=0" },
	{ "load-offloads", "offloads go off and on under load", run_changes,
	  "tso=off,tso=on,rx=off,rx=on" },
	{ "load-link", "the link goes down and up under load", run_changes, "link=flap,link=flap" },
	{ "load-xdp", "an XDP program is attached and detached under load", run_changes,
	  "xdp=on,xdp=off" },

	{ "monotonic", "no counter runs backwards, under traffic or across changes", run_monotonic,
	  "link=flap,ring-rx=128,channels=1,mtu=1400" },
	{ "mix", "the changes under load in a random order; needs --seed or --replay", run_mix, "",
	  .on_request = true },
	{},
};

static_assert(ARRAY_SIZE(qualify_cases) <= 64, "a plan has a bit for each case");
