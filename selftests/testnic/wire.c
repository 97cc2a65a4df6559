// SPDX-License-Identifier: GPL-2.0
/* What the hardware does to frames: segmentation, checksums, padding and the RSS hash. */
#include <linux/bpf.h>
#include <linux/jhash.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/tso.h>

#include "testnic.h"

struct transport {
	struct iphdr *ip4;
	struct ipv6hdr *ip6;
	u8 protocol;
	u8 *header;
	unsigned int len;
	__sum16 *check;
};

/* True for a whole TCP or UDP packet, with no tag and no extension header */
static bool find_transport(const struct sk_buff *frame, struct transport *t)
{
	const struct ethhdr *eth = (const struct ethhdr *)frame->data;
	void *ip = frame->data + ETH_HLEN;

	*t = (struct transport){};
	if (eth->h_proto == htons(ETH_P_IP) && !ip_is_fragment(ip)) {
		t->ip4 = ip;
		t->protocol = t->ip4->protocol;
		t->header = ip + t->ip4->ihl * 4;
		t->len = (u16)(ntohs(t->ip4->tot_len) - t->ip4->ihl * 4);
	} else if (eth->h_proto == htons(ETH_P_IPV6)) {
		t->ip6 = ip;
		t->protocol = t->ip6->nexthdr;
		t->header = ip + sizeof(*t->ip6);
		t->len = ntohs(t->ip6->payload_len);
	}
	if (t->protocol == IPPROTO_TCP && t->len >= sizeof(struct tcphdr))
		t->check = &((struct tcphdr *)t->header)->check;
	else if (t->protocol == IPPROTO_UDP && t->len >= sizeof(struct udphdr))
		t->check = &((struct udphdr *)t->header)->check;
	return t->check && t->header + t->len <= skb_tail_pointer(frame);
}

static __sum16 transport_checksum(const struct transport *t)
{
	__wsum sum = csum_partial(t->header, t->len, 0);

	if (t->ip4)
		return csum_tcpudp_magic(t->ip4->saddr, t->ip4->daddr, t->len, t->protocol, sum);
	return csum_ipv6_magic(&t->ip6->saddr, &t->ip6->daddr, t->len, t->protocol, sum);
}

static __sum16 never_zero(const struct testnic *nic, __sum16 check, bool udp)
{
	return check || !udp || testnic_has_bug(nic, zero_checksum) ? check : CSUM_MANGLED_0;
}

/* Queues a frame with room for @len bytes, padded to the minimum. */
static struct sk_buff *add_frame(struct testnic_queue *q, unsigned int len)
{
	unsigned int padded = max_t(unsigned int, len, ETH_ZLEN);
	struct sk_buff *frame;

	frame = alloc_skb(XDP_PACKET_HEADROOM + NET_IP_ALIGN + padded, GFP_ATOMIC | __GFP_NOWARN);
	if (!frame) {
		testnic_count(q, TESTNIC_TX_DROPS, 1);
		return NULL;
	}
	skb_reserve(frame, XDP_PACKET_HEADROOM + NET_IP_ALIGN);
	skb_put(frame, len);
	skb_put_zero(frame, padded - len);
	__skb_queue_tail(&q->fifo, frame);
	testnic_count(q, TESTNIC_TX_PACKETS, 1);
	testnic_count(q, TESTNIC_TX_BYTES, len);
	return frame;
}

static void segment(struct testnic_queue *q, struct sk_buff *skb)
{
	unsigned int mss = skb_shinfo(skb)->gso_size, header_len, offset, segments = 0;
	bool tcp = skb_is_gso_tcp(skb);
	struct tso_t tso;

	header_len = tso_start(skb, &tso);
	testnic_count(q, TESTNIC_TX_GSO_PACKETS, 1);
	for (offset = header_len; offset < skb->len; offset += mss) {
		unsigned int len = min(mss, skb->len - offset), from = offset;
		struct sk_buff *frame;
		struct transport t;

		if (tcp && ++segments > 128 && testnic_has_bug(q->nic, tso_small_mss))
			return;
		if (tcp && len < mss && offset > header_len &&
		    testnic_has_bug(q->nic, tso_last_segment))
			from -= mss;

		frame = add_frame(q, header_len + len);
		if (!frame)
			return;
		tso_build_hdr(skb, frame->data, &tso, len, offset + len == skb->len);
		tso.tcp_seq += len;
		skb_copy_bits(skb, from, frame->data + header_len, len);
		if (!find_transport(frame, &t))
			continue;
		if (t.ip4)
			ip_send_check(t.ip4);
		*t.check = 0;
		*t.check = never_zero(q->nic, transport_checksum(&t), !tcp);
	}
}

/* Fills the queue's FIFO from @skb, which may be shared and so is only read. */
void testnic_make_frames(struct testnic_queue *q, struct sk_buff *skb)
{
	unsigned int frags = skb_shinfo(skb)->nr_frags;
	struct testnic *nic = q->nic;
	struct sk_buff *frame;

	if (skb_is_gso(skb)) {
		segment(q, skb);
		return;
	}
	if ((skb->len == 1025 && testnic_has_bug(nic, drops_length)) ||
	    (frags > 12 && testnic_has_bug(nic, many_frags)))
		return;

	frame = add_frame(q, skb->len);
	if (!frame)
		return;
	skb_copy_bits(skb, 0, frame->data, skb->len);
	if (frags && skb->len <= 96 && testnic_has_bug(nic, short_frags))
		frame->data[skb->len - 1] ^= 0xff;
	if (skb->ip_summed == CHECKSUM_PARTIAL) {
		unsigned int start = skb_checksum_start_offset(skb);
		__sum16 check = csum_fold(csum_partial(frame->data + start, skb->len - start, 0));

		check = never_zero(nic, check, skb->csum_offset == offsetof(struct udphdr, check));
		memcpy(frame->data + start + skb->csum_offset, &check, sizeof(check));
	}
}

/* 0 for a frame that is not hashed */
u32 testnic_rss_hash(const struct sk_buff *frame)
{
	struct transport t;
	u32 ports;

	if (!find_transport(frame, &t))
		return 0;
	memcpy(&ports, t.header, sizeof(ports));
	if (t.ip4)
		return jhash_3words((__force u32)t.ip4->saddr, (__force u32)t.ip4->daddr, ports, 0);
	return jhash_3words(ipv6_addr_hash(&t.ip6->saddr), ipv6_addr_hash(&t.ip6->daddr), ports, 0);
}

/* A frame with a wrong checksum is passed on, for the stack to judge. */
void testnic_check_checksum(struct testnic_queue *q, struct sk_buff *frame)
{
	struct transport t;

	if (!find_transport(frame, &t) || (t.protocol == IPPROTO_UDP && !*t.check))
		return;
	if (!transport_checksum(&t) || testnic_has_bug(q->nic, bad_checksum_good))
		frame->ip_summed = CHECKSUM_UNNECESSARY;
	else
		testnic_count(q, TESTNIC_RX_CSUM_BAD, 1);
}
