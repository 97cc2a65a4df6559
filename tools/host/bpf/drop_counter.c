// SPDX-License-Identifier: GPL-2.0
/*
 * A BPF program that counts one network namespace's drops by reason.  The tracepoint's
 * record has no namespace, ports or GSO size, so ftrace and perf cannot do this.
 */
#include <linux/bpf.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/udp.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "drop_counter.h"

#define NSEC_PER_SEC 1000000000
#define SKB_SIZE_MAX 320
#define IPV4_OFFSET_MASK 0x1fff
#define IPV6_OFFSET_MASK 0xfff8
/* As in core/header.c */
#define NOTICE_SIZE 32
#define NOTICE_MAGIC 0x736f636b67656e31ULL

/* The kernel relocates each use of these to its own layout and numbers. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct net {
	struct {
		unsigned int inum;
	} ns;
};

struct net_device {
	struct {
		struct net *net;
	} nd_net;
};

struct sock {
	struct {
		struct {
			struct net *net;
		} skc_net;
	} __sk_common;
};

struct sk_buff {
	struct net_device *dev;
	struct sock *sk;
	int skb_iif;
	__be16 protocol;
	__u16 network_header;
	unsigned int tail;
	unsigned int end;
	unsigned char *head;
	unsigned char *data;
};

struct skb_shared_info {
	unsigned short gso_segs;
};

#pragma clang attribute pop

enum skb_drop_reason {
	SKB_DROP_REASON_NOT_SPECIFIED,
};

struct fragment_header {
	__u8 next_header;
	__u8 reserved;
	__be16 offset;
	__be32 id;
};

/* TCP and DCCP have their ports where UDP does. */
struct transport {
	struct udphdr udp;
	__be64 payload;
};

struct packet {
	union {
		struct iphdr v4;
		struct {
			struct ipv6hdr v6;
			struct fragment_header fragment;
		};
	};
	struct transport transport;
	bool has_payload;
};

enum owner {
	OTHERS,
	OURS_INBOUND,
	OURS_OUTBOUND,
	NOTICE,
};

/* The tool maps this, which is all of .bss. */
struct drop_memory memory;

/* A record in here asks the tool to detach the program. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} alarm SEC(".maps");

static bool is_flooded(void)
{
	__u64 now;

	if (memory.counts.stopped_ns)
		return true;
	__sync_fetch_and_add(&memory.counts.events, 1);
	if (memory.counts.events <= memory.counts.events_allowed)
		return false;
	now = bpf_ktime_get_ns();
	memory.counts.events_allowed = (now - memory.query.began_ns) /
				       (NSEC_PER_SEC / DROPS_A_SECOND_MAX);
	if (memory.counts.events <= memory.counts.events_allowed)
		return false;
	memory.counts.stopped_ns = now;
	bpf_ringbuf_output(&alarm, &now, sizeof(now), 0);
	return true;
}

/* 0 if it is not known.  UDP and TCP reuse `dev` on their way to a socket. */
static __u32 netns_of(const struct sk_buff *skb)
{
	const struct net_device *dev = skb->dev;
	const struct sock *sk = skb->sk;
	__u32 netns = dev ? BPF_CORE_READ(dev, nd_net.net, ns.inum) : 0;

	return netns || !sk ? netns : BPF_CORE_READ(sk, __sk_common.skc_net.net, ns.inum);
}

/* Returns false unless it is of the test's protocol, and has ports. */
static bool read_packet(const struct sk_buff *skb, struct packet *packet)
{
	/* A packet that is still in the backlog may have no network header yet. */
	const unsigned char *at = skb->network_header ? skb->head + skb->network_header : skb->data;
	__u8 protocol;

	bpf_probe_read_kernel(packet, sizeof(packet->v6) + sizeof(packet->fragment), at);
	if (packet->v4.version == 4 && !(packet->v4.frag_off & bpf_htons(IPV4_OFFSET_MASK))) {
		protocol = packet->v4.protocol;
		at += 4 * packet->v4.ihl;
	} else if (packet->v6.version == 6 && packet->v6.nexthdr != IPPROTO_FRAGMENT) {
		protocol = packet->v6.nexthdr;
		at += sizeof(packet->v6);
	} else if (packet->v6.version == 6 &&
		   !(packet->fragment.offset & bpf_htons(IPV6_OFFSET_MASK))) {
		protocol = packet->fragment.next_header;
		at += sizeof(packet->v6) + sizeof(packet->fragment);
	} else {
		return false;
	}
	packet->has_payload = at + sizeof(packet->transport) <= skb->head + skb->tail;
	return protocol == memory.query.protocol &&
	       !bpf_probe_read_kernel(&packet->transport, sizeof(packet->transport), at);
}

static bool has_port(const struct port_set *set, __be16 wire)
{
	__u16 port = bpf_ntohs(wire);

	return set->bits[port / 8 % sizeof(set->bits)] & 1 << port % 8;
}

static bool is_far(const struct packet *packet, bool source)
{
	const __u32 *address = source ? packet->v6.saddr.s6_addr32 : packet->v6.daddr.s6_addr32;
	const __u32 *far = memory.query.far_address;

	if (!has_port(&memory.query.far,
		      source ? packet->transport.udp.source : packet->transport.udp.dest))
		return false;
	if (memory.query.is_end)
		return true;
	if (packet->v4.version == 4)
		return far[0] == (source ? packet->v4.saddr : packet->v4.daddr);
	return !((far[0] ^ address[0]) | (far[1] ^ address[1]) | (far[2] ^ address[2]) |
		 (far[3] ^ address[3]));
}

static bool is_notice(const struct packet *packet)
{
	const struct transport *transport = &packet->transport;

	return memory.query.protocol == IPPROTO_UDP && packet->has_payload &&
	       transport->udp.len == bpf_htons(sizeof(transport->udp) + NOTICE_SIZE) &&
	       transport->payload == bpf_cpu_to_be64(NOTICE_MAGIC);
}

static enum owner owner_of(const struct sk_buff *skb)
{
	struct packet packet = {};
	enum owner owner;

	if (!read_packet(skb, &packet))
		return OTHERS;
	if (has_port(&memory.query.near, packet.transport.udp.dest) && is_far(&packet, true))
		owner = OURS_INBOUND;
	else if (has_port(&memory.query.near, packet.transport.udp.source) &&
		 is_far(&packet, false))
		owner = OURS_OUTBOUND;
	else
		return OTHERS;
	return is_notice(&packet) ? NOTICE : owner;
}

/* One skb of GSO or GRO stands for several packets. */
static __u32 packets_in(const struct sk_buff *skb)
{
	const struct skb_shared_info *shared = (const void *)(skb->head + skb->end);

	return BPF_CORE_READ(shared, gso_segs) ?: 1;
}

/* The kernel names the reason, since its number differs from one kernel to the next. */
static struct drop_slot *slot_of(__u32 reason)
{
	__u32 type = bpf_core_type_id_kernel(enum skb_drop_reason);
	struct btf_ptr value = { &reason, type };
	struct drop_slot *slot = &memory.counts.slots[DROP_SLOTS - 1];
	__u64 index = reason;

	if (index >= DROP_SLOTS - 1)
		return slot;
	slot = &memory.counts.slots[index];
	if (!slot->name[0])
		bpf_snprintf_btf(slot->name, sizeof(slot->name), &value, sizeof(value),
				 BTF_F_COMPACT | BTF_F_NONAME);
	return slot;
}

/* As tp_btf it could read the skb in place, but each load would search all of the BTF. */
SEC("raw_tp/kfree_skb")
int count_drop(__u64 *arguments)
{
	__u64 copy[SKB_SIZE_MAX / sizeof(__u64)];
	const struct sk_buff *skb = (const void *)copy;
	__u32 reason = arguments[2], netns;
	struct drop_slot *slot;
	enum owner owner;

	if (memory.query.stops_in_flood && is_flooded())
		return 0;
	/* The kernel also frees packets that it has delivered without giving a reason. */
	if (reason == bpf_core_enum_value(enum skb_drop_reason, SKB_DROP_REASON_NOT_SPECIFIED) ||
	    bpf_probe_read_kernel(copy, bpf_core_type_size(struct sk_buff), (void *)arguments[0]) ||
	    !skb->protocol)
		return 0;
	netns = netns_of(skb);
	if (netns != memory.query.netns && (netns || !memory.query.is_end))
		return 0;
	owner = owner_of(skb);
	if (owner == NOTICE || (owner == OTHERS && !netns))
		return 0;
	/* Where the namespace does not tell the two ends apart, having been received does. */
	if (owner != OTHERS && (!netns || memory.query.loopback) &&
	    owner != (skb->skb_iif ? OURS_INBOUND : OURS_OUTBOUND))
		return 0;
	if (owner != OTHERS && !memory.counts.first_ns)
		memory.counts.first_ns = bpf_ktime_get_ns();
	slot = slot_of(reason);
	__sync_fetch_and_add(owner == OTHERS ? &slot->others : &slot->ours, packets_in(skb));
	return 0;
}

char licence[] SEC("license") = "GPL";
