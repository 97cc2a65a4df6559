// SPDX-License-Identifier: GPL-2.0
/* An offload that did the wrong thing to the packets */
#include "rules.h"

#define FRAGMENTS_LEAST 10
/* A router with a smaller MTU cuts each segment in two. */
#define FRAGMENTS_OF_A_ROUTER 2

static const struct hop *segmenting_hop(const struct path *path)
{
	const struct text *offload;
	const struct hop *hop;

	for (hop = path->hops; hop < path->hops_end && hop->host == path->sender; hop++)
		for_each_item(offload, &hop->device->offloads)
			if (hop->lowest && text_is(*offload, "tx-tcp-segmentation"))
				return hop;
	return NULL;
}

/* The counters are the whole host's, so they must fit the flow, and not be UDP's. */
struct finding fragmented_tso(const struct path *path)
{
	const struct stack_counters *stack = &path->receiver->snapshot->stack;
	double fragments = amount(stack->fragments_received), whole = amount(stack->reassembled);
	double udp = amount(stack->udp_received) + amount(stack->udp_no_port) +
		     amount(stack->udp_errors);
	const struct hop *hop = segmenting_hop(path);

	if (!hop || !path->protocol->tcp_api || fragments < FRAGMENTS_LEAST || 2 * udp >= whole ||
	    fragments <= FRAGMENTS_OF_A_ROUTER * (whole + amount(stack->reassembly_failures)) ||
	    fragments * path->packing.payload < MOSTLY * path->bytes ||
	    amount(path->sender->result->gso_packet_bytes) <= amount(hop->device->mtu))
		return no_finding;
	return blame("offload",
		     "turn it off (ethtool -K DEVICE tso off), and suspect that NIC or its driver",
		     "TCP arrived as fragments: TSO is broken on %.64s; the receiver reassembled %.0f packets from %.0f fragments",
		     hop_title(hop).text, whole, fragments);
}
