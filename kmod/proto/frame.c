// SPDX-License-Identifier: GPL-2.0
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/ip6_route.h>

#include "../txbuf.h"
#include "../worker.h"
#include "../zerocopy.h"
#include "frame.h"

/* A driver that has to make room in a recycled skb would find it shared, and oops. */
#define SGEN_TAILROOM 128

int sgen_frame_open(struct sgen_stream *stream, struct sgen_error *error)
{
	stream->frame = kzalloc_node(sizeof(*stream->frame), GFP_KERNEL,
				     cpu_to_node(stream->worker->member.cpu));
	if (!stream->frame)
		return sgen_fail_errno(error, -ENOMEM, "cannot make a stream");
	stream->frame->image = sgen_txbuf_image(stream->worker->txbuf);
	sgen_skb_pool_init(&stream->frame->pool);
	sgen_stats_set(&stream->fsm.stats, SGEN_STAT_SKBS_BUILT, 0);
	return 0;
}

static bool sgen_frame_has_options(struct sock *sk)
{
#if IS_ENABLED(CONFIG_IPV6)
	if (sk->sk_family == AF_INET6 && rcu_access_pointer(inet6_sk(sk)->opt))
		return true;
#endif
	return rcu_access_pointer(inet_sk(sk)->inet_opt);
}

int sgen_frame_check_socket(struct sock *sk, const struct sgen_run_state *run_state,
			    struct sgen_error *error)
{
	if (!sgen_frame_has_options(sk))
		return 0;
	return sgen_fail(error, -EOPNOTSUPP,
			 "datapath %s cannot send the socket's IP options or extension headers",
			 sgen_datapath_name(run_state->settings.datapath));
}

void sgen_frame_describe(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
	const struct sgen_frame *frame = to_stream(fsm)->frame;

	sgen_stream_describe(fsm, stats);
	if (frame && frame->layout.link_len)
		sgen_stats_set(stats, SGEN_STAT_TX_QUEUE, frame->layout.queue);
}

static struct dst_entry *sgen_frame_cached_route(struct sock *sk)
{
	u32 cookie = 0;

#if IS_ENABLED(CONFIG_IPV6)
	if (sk->sk_family == AF_INET6)
		cookie = inet6_sk(sk)->dst_cookie;
#endif
	return sk_dst_check(sk, cookie);
}

/* Connecting again is the one look-up that knows all of a socket's options, on every kernel. */
struct dst_entry *sgen_frame_route(struct sgen_stream *stream)
{
	struct sgen_socket *socket = &stream->endpoint.socket;
	struct sock *sk = sgen_stream_sk(stream);
	union sgen_sockaddr peer;
	struct sgen_address now;
	struct dst_entry *dst;
	int err, len;

	err = sock_error(sk);
	if (err)
		return ERR_PTR(err);
	dst = sgen_frame_cached_route(sk);
	if (dst)
		return dst;
	/* Its owner has disconnected it, or connected it elsewhere. */
	sgen_endpoint_peer(&stream->endpoint, &now);
	if (READ_ONCE(sk->sk_state) != TCP_ESTABLISHED ||
	    !sgen_address_equal(&now, &stream->fsm.peer))
		return ERR_PTR(-EDESTADDRREQ);
	len = sgen_address_to_sockaddr(&now, socket->domain, &peer);
#if IS_ENABLED(CONFIG_IPV6)
	if (socket->domain == AF_INET6)
		peer.v6.sin6_flowinfo = inet6_sk(sk)->flow_label;
#endif
	err = socket->ops->connect(socket, &peer, len);
	/* An IPsec policy with no state yet gives a route that is never valid. */
	return err ? ERR_PTR(err) : sgen_frame_cached_route(sk) ?: ERR_PTR(-ENETUNREACH);
}

static void sgen_frame_lay_ipv4(struct sgen_layout *layout, const struct sgen_address *peer,
				struct sock *sk, struct dst_entry *dst)
{
	const struct inet_sock *inet = inet_sk(sk);
	struct iphdr ip = {
		.version = 4,
		.ihl = sizeof(ip) / 4,
		.tos = READ_ONCE(inet->tos),
		.tot_len = htons(sizeof(ip) + sizeof(struct udphdr) + layout->size),
		.protocol = IPPROTO_UDP,
	};
	int ttl = READ_ONCE(inet->uc_ttl);

	ip.saddr = inet->inet_saddr;
	memcpy(&ip.daddr, peer->ip, sizeof(ip.daddr));
	if (ipv4_is_multicast(ip.daddr))
		ttl = READ_ONCE(inet->mc_ttl);
	ip.ttl = ttl < 0 ? ip4_dst_hoplimit(dst) : ttl;
	layout->may_fragment = ip_sk_ignore_df(sk);
	/* The driver datapath's packets all have ID 0, so nobody may fragment them. */
	if (layout->link_len || !layout->may_fragment ||
	    (ntohs(ip.tot_len) <= dst_mtu(dst) && ip_dont_fragment(sk, dst)))
		ip.frag_off = htons(IP_DF);
	ip_send_check(&ip);
	memcpy(layout->headers + layout->link_len, &ip, sizeof(ip));
	layout->udp_offset = layout->link_len + sizeof(ip);
}

static void sgen_frame_lay_ipv6(struct sgen_layout *layout, const struct sgen_address *peer,
				struct sock *sk, struct dst_entry *dst)
{
#if IS_ENABLED(CONFIG_IPV6)
	struct ipv6_pinfo *options = inet6_sk(sk);
	struct flowi6 flow = {};
	struct ipv6hdr ip;

	memcpy(&flow.daddr, peer->ip, sizeof(flow.daddr));
	ip6_flow_hdr(&ip, options->tclass, options->flow_label & IPV6_FLOWLABEL_MASK);
	ip.payload_len = htons(sizeof(struct udphdr) + layout->size);
	ip.nexthdr = IPPROTO_UDP;
	ip.hop_limit = ip6_sk_dst_hoplimit(options, &flow, dst);
	ip.saddr = options->saddr;
	ip.daddr = flow.daddr;
	layout->may_fragment = ip6_sk_ignore_df(sk);
	memcpy(layout->headers + layout->link_len, &ip, sizeof(ip));
	layout->udp_offset = layout->link_len + sizeof(ip);
#endif
}

void sgen_frame_lay_out(struct sgen_layout *layout, struct sgen_stream *stream,
			struct dst_entry *dst, u32 size, u32 link_len)
{
	const struct sgen_address *peer = &stream->fsm.peer;
	struct net_device *dev = READ_ONCE(dst->dev);
	struct sock *sk = sgen_stream_sk(stream);
	struct udphdr udp = { .source = inet_sk(sk)->inet_sport, .dest = htons(peer->port) };
	__be16 len = htons(sizeof(udp) + size);

	memset(layout, 0, sizeof(*layout));
	layout->dev = dev;
	layout->features = dev->features;
	layout->size = size;
	layout->priority = READ_ONCE(sk->sk_priority);
	layout->mark = READ_ONCE(sk->sk_mark);
	/* The IP header is aligned, as it is in the stack's own packets. */
	layout->headroom = ALIGN(NET_SKB_PAD + LL_RESERVED_SPACE(dev) + dst->header_len, 16) -
			   link_len;
	layout->tailroom = SGEN_TAILROOM + dev->needed_tailroom + dst->trailer_len;
	layout->link_len = link_len;
	layout->ipv6 = peer->family == SGEN_FAMILY_IPV6;
	if (layout->ipv6)
		sgen_frame_lay_ipv6(layout, peer, sk, dst);
	else
		sgen_frame_lay_ipv4(layout, peer, sk, dst);
	udp.len = len;
	memcpy(layout->headers + layout->udp_offset, &udp, sizeof(udp));
}

/* Small heads are cut from the worker's page, which is used again once they have all gone. */
static __always_inline struct sk_buff *sgen_frame_allocate(u32 room)
{
	u32 size = SKB_DATA_ALIGN(room) + SKB_DATA_ALIGN(sizeof(struct skb_shared_info));
	struct page_frag *frag = &current->task_frag;
	struct sk_buff *skb;

	if (size > PAGE_SIZE)
		return alloc_skb(room, GFP_KERNEL | __GFP_NOWARN);
	frag->offset = SKB_DATA_ALIGN(frag->offset);
	if ((!frag->page || frag->offset + size > frag->size) &&
	    !skb_page_frag_refill(size, frag, GFP_KERNEL | __GFP_NOWARN))
		return NULL;
	skb = build_skb(page_address(frag->page) + frag->offset, size);
	if (skb) {
		get_page(frag->page);
		frag->offset += size;
	}
	return skb;
}

static __always_inline struct sk_buff *__sgen_frame_begin(struct sgen_stream *stream, u32 linear)
{
	const struct sgen_frame *frame = stream->frame;
	const struct sgen_layout *layout = &frame->layout;
	u32 len = frame->payload_offset + linear;
	struct sk_buff *skb = sgen_frame_allocate(layout->headroom + len + layout->tailroom);

	if (!skb)
		return NULL;
	skb_reserve(skb, layout->headroom);
	/* A copy of a fixed size is a few moves, and the tailroom takes what is too much. */
	memcpy(__skb_put(skb, len), frame->bytes, sizeof(frame->bytes));

	skb_reset_mac_header(skb);
	skb_set_network_header(skb, layout->link_len);
	skb_set_transport_header(skb, layout->udp_offset);
	skb->mac_len = layout->link_len;
	skb->protocol = layout->ipv6 ? htons(ETH_P_IPV6) : htons(ETH_P_IP);
	skb->ip_summed = frame->ip_summed;
	if (frame->ip_summed == CHECKSUM_PARTIAL) {
		skb->csum_start = skb->transport_header;
		skb->csum_offset = offsetof(struct udphdr, check);
	}
	skb->priority = layout->priority;
	skb->mark = layout->mark;
	skb->ignore_df = layout->may_fragment;
	if (layout->link_len) {
		skb->dev = layout->dev;
		skb_set_queue_mapping(skb, layout->queue);
	}
	stream->fsm.stats.value[SGEN_STAT_SKBS_BUILT]++;
	return skb;
}

struct sk_buff *sgen_frame_begin(struct sgen_stream *stream, u32 linear)
{
	return __sgen_frame_begin(stream, linear);
}

struct sk_buff *sgen_frame_build(struct sgen_stream *stream)
{
	const struct sgen_frame *frame = stream->frame;
	const struct sgen_layout *layout = &frame->layout;
	struct sk_buff *skb = __sgen_frame_begin(stream, frame->linear);

	if (!skb)
		return NULL;
	if (frame->linear > SGEN_HEAD_SIZE && !stream->fsm.key)
		memcpy(skb->data + frame->payload_offset + SGEN_HEAD_SIZE,
		       page_address(frame->image) + SGEN_HEAD_SIZE, frame->linear - SGEN_HEAD_SIZE);
	if (frame->linear < layout->size) {
		sgen_zerocopy_attach(skb, frame->image, frame->linear,
				     layout->size - frame->linear);
		skb_shinfo(skb)->flags |= SKBFL_SHARED_FRAG;
	}
	return skb;
}

__wsum sgen_frame_pseudo_sum(const u8 *udp, bool ipv6, u32 size)
{
	u32 address_bytes = 2 * (ipv6 ? sizeof(struct in6_addr) : sizeof(__be32));

	/* Both families' headers end with their addresses, and sum up alike. */
	return csum_partial(udp - address_bytes, address_bytes,
			    csum_tcpudp_nofold(0, 0, sizeof(struct udphdr) + size, IPPROTO_UDP, 0));
}

/* Why the payload is copied into each packet, if it is */
static enum sgen_copy sgen_frame_choose_copy(const struct sgen_layout *layout,
					     const struct sgen_settings *settings,
					     netdev_features_t features)
{
	bool required = settings->zerocopy == SGEN_ZEROCOPY_REQUIRE;

	if (layout->recycles)
		return SGEN_COPY_NONE;
	if (settings->zerocopy == SGEN_ZEROCOPY_OFF)
		return SGEN_COPY_SETTING;
	if (!(features & NETIF_F_SG))
		return SGEN_COPY_DEVICE;
	if (layout->stack_copies || required || settings->frags != SGEN_AUTO)
		return layout->stack_copies;
	return layout->size <= max_t(u64, settings->copybreak, SGEN_HEAD_SIZE) ? SGEN_COPY_SMALL :
										 SGEN_COPY_NONE;
}

static void sgen_frame_settle(struct sgen_stream *stream, netdev_features_t features)
{
	const struct sgen_run_state *run_state = stream->fsm.run_state;
	const struct sgen_header *header = run_state->plan.header;
	struct sgen_frame *frame = stream->frame;
	const struct sgen_layout *layout = &frame->layout;
	struct udphdr *udp = (struct udphdr *)(frame->bytes + layout->udp_offset);
	u32 head = min_t(u32, layout->size, SGEN_HEAD_SIZE);
	u32 fixed = header->len ? min_t(u32, head, SGEN_STAMP_SIZE) : 0;
	__wsum sum = sgen_frame_pseudo_sum(layout->headers + layout->udp_offset, layout->ipv6,
					   layout->size);
	u8 *payload = (u8 *)(udp + 1);

	frame->payload_offset = payload - frame->bytes;
	memset(frame->bytes, 0, sizeof(frame->bytes));
	memcpy(frame->bytes, layout->headers, frame->payload_offset);
	memcpy(payload, page_address(frame->image), head);
	if (header->len)
		header->write(payload, &(struct sgen_stamp){});

	/* What the stack will copy anyway is left to it, as a large allocation may fail. */
	frame->copied = sgen_frame_choose_copy(layout, &run_state->settings, features);
	frame->linear = head;
	if (layout->recycles || run_state->plan.unique || (frame->copied && !layout->stack_copies))
		frame->linear = layout->size;
	if (can_checksum_protocol(features, layout->ipv6 ? htons(ETH_P_IPV6) : htons(ETH_P_IP))) {
		frame->ip_summed = CHECKSUM_PARTIAL;
		udp->check = ~csum_fold(sum);
		return;
	}
	frame->ip_summed = CHECKSUM_NONE;
	sum = csum_partial(udp, sizeof(*udp), sum);
	frame->sum = sum;
	if (run_state->plan.unique)
		return;
	sum = csum_partial(payload + fixed, head - fixed, sum);
	frame->sum = csum_partial(page_address(frame->image) + head, layout->size - head, sum);
	udp->check = csum_fold(frame->sum) ?: CSUM_MANGLED_0;
}

/* A driver may withdraw an offload for a packet like ours, so it is shown one. */
static int sgen_frame_ask_driver(struct sgen_stream *stream)
{
	struct sk_buff *skb = sgen_frame_build(stream);
	struct dst_entry *dst;
	int err = -EBUSY;

	if (!skb)
		return -ENOMEM;
	stream->fsm.stats.value[SGEN_STAT_SKBS_BUILT]--;
	rcu_read_lock();
	dst = __sk_dst_get(sgen_stream_sk(stream));
	if (dst && READ_ONCE(dst->dev) == skb->dev) {
		local_bh_disable();
		sgen_frame_settle(stream, netif_skb_features(skb));
		local_bh_enable();
		err = 0;
	}
	rcu_read_unlock();
	consume_skb(skb);
	return err;
}

int sgen_frame_update(struct sgen_stream *stream, const struct sgen_layout *layout)
{
	struct sgen_fsm *fsm = &stream->fsm;
	struct sgen_frame *frame = stream->frame;
	int err = 0;

	stream->inspected_ns = fsm->now;
	if (!memcmp(layout, &frame->layout, sizeof(*layout)))
		return 0;
	memcpy(&frame->layout, layout, sizeof(*layout));
	sgen_frame_settle(stream, layout->features);
	if (layout->link_len)
		err = sgen_frame_ask_driver(stream);
	if (!err && frame->copied && fsm->run_state->settings.zerocopy == SGEN_ZEROCOPY_REQUIRE) {
		fsm->forbidden_copy = frame->copied;
		err = -EOPNOTSUPP;
	}
	if (err)
		frame->layout.size = 0;
	return err ?: 1;
}

void sgen_frame_fill_unique(const struct sgen_stream *stream, u8 *payload)
{
	const struct sgen_run_state *run_state = stream->fsm.run_state;
	struct udphdr *udp = (struct udphdr *)payload - 1;
	const struct sgen_frame *frame = stream->frame;

	sgen_unique_fill_datagram(run_state->image, stream->fsm.key, payload,
				  run_state->plan.header->len, frame->layout.size);
	if (frame->ip_summed == CHECKSUM_NONE)
		udp->check = csum_fold(csum_partial(payload, frame->layout.size, frame->sum)) ?:
				     CSUM_MANGLED_0;
}

u32 sgen_frame_prepare_stamp(const struct sgen_stream *stream, const struct sgen_send *send,
			     u32 count, struct sgen_frame_stamp *stamp)
{
	const struct sgen_header *header = stream->fsm.run_state->plan.header;
	const struct sgen_frame *frame = stream->frame;
	u8 head[SGEN_HEAD_SIZE];
	__be32 number;

	memcpy(head, frame->bytes + frame->payload_offset, SGEN_STAMP_SIZE);
	header->write(head, &send->stamp);
	memcpy(&number, head + header->sequence_at, sizeof(number));
	memset(head + header->sequence_at, 0, sizeof(number));
	memcpy(stamp->bytes, head, SGEN_STAMP_SIZE);
	stamp->sequence = ntohl(number);
	stamp->sequence_at = header->sequence_at;
	if (frame->ip_summed == CHECKSUM_NONE)
		stamp->sum = csum_partial(head, min_t(u32, frame->layout.size, SGEN_STAMP_SIZE),
					  frame->sum);
	/* Each header has a way of its own to carry from the low 31 bits. */
	return min_t(u32, count, BIT(31) - (stamp->sequence & (BIT(31) - 1)));
}
