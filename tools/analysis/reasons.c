// SPDX-License-Identifier: GPL-2.0
#include "reasons.h"

static const char checksum_advice[] =
	"turn checksum offload off at each end in turn (ethtool -K), to find what damages them";
static const char route_advice[] = "look at that host's routes and rules (ip route get, ip rule)";
static const char tc_advice[] = "look at that host's filters (tc -s filter show dev DEV ingress)";
static const char bpf_advice[] =
	"look at that host's BPF programs (bpftool net, bpftool cgroup tree)";

/* The first row that matches counts, and the last matches any. */
static const struct reason_traits reasons[] = {
	{ "NETFILTER_DROP", IN_STACK, true, "look at that host's firewall (nft list ruleset)" },
	{ "IP_RPFILTER", IN_STACK, true,
	  "give that host a route back through the same device, or set its rp_filter to 0" },
	{ "XFRM_POLICY", IN_STACK, true, "look at that host's IPsec policies (ip -s xfrm policy)" },
	{ "TC_INGRESS", IN_DEVICE, true, tc_advice },
	{ "TC_EGRESS", IN_STACK, true,
	  "look at that host's filters (tc -s filter show dev DEV egress)" },
	{ "TC_", IN_STACK, true, tc_advice },
	{ "XDP", IN_STACK, true, bpf_advice },
	{ "SOCKET_FILTER", IN_STACK, true, bpf_advice },
	{ "BPF_CGROUP_EGRESS", IN_STACK, true, bpf_advice },
	{ "SECURITY_HOOK", IN_STACK, true, "look in that host's audit log" },

	{ "IP_INNOROUTES", IN_STACK, false, route_advice },
	{ "IP_OUTNOROUTES", IN_STACK, false, route_advice },
	{ "IP_INADDRERRORS", IN_STACK, false, route_advice },
	{ "NEIGH_", IN_STACK, false,
	  "find why that host's next hop does not answer (ip neighbor)" },
	{ "IP_CSUM", IN_STACK, false, checksum_advice },
	{ "UDP_CSUM", IN_STACK, false, checksum_advice },
	{ "TCP_CSUM", IN_STACK, false, checksum_advice },
	{ "CPU_BACKLOG", IN_DEVICE, false,
	  "raise that host's net.core.netdev_max_backlog, or pace the sender (-b)" },

	{ "QDISC_", IN_QUEUE },
	{ "FQ_", IN_QUEUE },
	{ "CAKE_", IN_QUEUE },
	{ "FULL_RING", IN_DEVICE },
	{ "SOCKET_RCVBUFF", IN_SOCKET },
	{ "SOCKET_BACKLOG", IN_SOCKET },
	{ "PROTO_MEM", IN_SOCKET },
	{ "FRAG_", IN_REASSEMBLY },

	{ "DUP_FRAG", NOT_A_LOSS },
	{ "PACKET_SOCK_ERROR", NOT_A_LOSS },
	{ "QUEUE_PURGE", NOT_A_LOSS },
	{ "SOCKET_CLOSE", NOT_A_LOSS },
	{ "TCP_ABORT_ON_DATA", NOT_A_LOSS },
	{ "TCP_CLOSE", NOT_A_LOSS },
	{ "TCP_OFOMERGE", NOT_A_LOSS },
	{ "TCP_OLD_", NOT_A_LOSS },
	{ "TCP_RESET", NOT_A_LOSS },
	{ "TCP_RFC7323_PAWS", NOT_A_LOSS },
	{ "TCP_TOO_OLD_ACK", NOT_A_LOSS },
	{ "", IN_STACK },
};

const struct reason_traits *reason_traits(const char *name)
{
	const struct reason_traits *traits = reasons;

	while (strncmp(name, traits->prefix, strlen(traits->prefix)))
		traits++;
	return traits;
}

static void visit_host(const struct host_snapshot *host, const char *title, drop_visitor *visit,
		       void *context)
{
	const struct count_map_entry *entry;

	for_each_item(entry, &host->drop_reasons) {
		const struct named_drop drop = { text_of(entry->key), entry->value.value, title,
						 host };

		if (drop.packets > 0 && reason_traits(drop.name)->place != NOT_A_LOSS)
			visit(&drop, context);
	}
}

void visit_drops(const struct direction *direction, drop_visitor *visit, void *context)
{
	const struct observation *observer;

	visit_host(&direction->sender.host, "the sender", visit, context);
	for_each_item(observer, &direction->observers)
		visit_host(&observer->host, text_of(observer->name), visit, context);
	visit_host(&direction->receiver.host, "the receiver", visit, context);
}

struct human drop_title(const struct named_drop *drop)
{
	return human_format("%.32s at %.48s", drop->name, drop->host);
}
