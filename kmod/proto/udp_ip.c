// SPDX-License-Identifier: GPL-2.0
/*
 * The ip datapath: packets of our own making go in at ip_local_out(), so netfilter,
 * IPsec and the qdisc all see them; and a sink takes them before the socket's queue.
 */
#include <net/ip.h>
#include <net/ipv6.h>

#include "crafted.h"
#include "intake.h"

static noinline int sgen_ip_inspect(struct sgen_stream *stream, u32 size)
{
	struct dst_entry *dst = sgen_frame_route(stream);
	struct sgen_layout layout;
	bool too_long;

	if (IS_ERR(dst))
		return PTR_ERR(dst);
	rcu_read_lock();
	sgen_frame_lay_out(&layout, stream, dst, size, 0);
	too_long = layout.udp_offset + sizeof(struct udphdr) + size > dst_mtu(dst);
	if (dst_xfrm(dst))
		layout.stack_copies = SGEN_COPY_DEVICE;
	else if (too_long)
		layout.stack_copies = SGEN_COPY_KERNEL;
	rcu_read_unlock();
	dst_release(dst);
	if (too_long && !layout.may_fragment)
		return -EMSGSIZE;
	return min(sgen_frame_update(stream, &layout), 0);
}

/* Under RCU */
static int sgen_ip_output(struct sock *sk, struct sk_buff *skb, bool ipv6)
{
	struct dst_entry *dst = __sk_dst_get(sk);

	/* The route has gone since it was inspected, or an owner has changed the socket. */
	if (!dst || dst->ops->family != (ipv6 ? AF_INET6 : AF_INET)) {
		kfree_skb(skb);
		return -ENETUNREACH;
	}
	skb_dst_set_noref(skb, dst);
	if (IS_ENABLED(CONFIG_IPV6) && ipv6)
		return ip6_local_out(sock_net(sk), sk, skb);
	ip_select_ident(sock_net(sk), skb, sk);
	return ip_local_out(sock_net(sk), sk, skb);
}

static struct sk_buff *sgen_ip_build(struct sgen_stream *stream, const struct sgen_send *send)
{
	const struct sgen_plan *plan = &stream->fsm.run_state->plan;
	const struct sgen_frame *frame = stream->frame;
	struct sgen_frame_stamp stamp;
	struct sk_buff *skb;

	if (unlikely(plan->crafted))
		return sgen_crafted_build(stream, send, 0, send->len, false);
	skb = sgen_frame_build(stream);
	if (!skb)
		return NULL;
	if (plan->header->len) {
		sgen_frame_prepare_stamp(stream, send, 1, &stamp);
		sgen_frame_stamp(skb->data + frame->payload_offset, &stamp, stamp.sequence,
				 frame->ip_summed == CHECKSUM_NONE);
	}
	if (send->key)
		sgen_frame_fill_unique(stream, skb->data + frame->payload_offset);
	return skb;
}

static int sgen_ip_send_one(struct sgen_stream *stream, struct sgen_send *send)
{
	const struct sgen_frame *frame = stream->frame;
	struct sock *sk = sgen_stream_sk(stream);
	struct sk_buff *skb;
	int err;

	if (sgen_frame_is_stale(stream, send->len) || READ_ONCE(sk->sk_err)) {
		err = sgen_ip_inspect(stream, send->len);
		if (err)
			return err;
	}
	if (sk_wmem_alloc_get(sk) >= READ_ONCE(sk->sk_sndbuf))
		return -EAGAIN;
	skb = sgen_ip_build(stream, send);
	if (!skb)
		return -ENOMEM;
	skb_set_owner_w(skb, sk);

	rcu_read_lock();
	err = sgen_ip_output(sk, skb, frame->layout.ipv6);
	rcu_read_unlock();
	if (err > 0)
		err = net_xmit_errno(err);
	if (!err || err == -ENOBUFS)
		sgen_udp_count(sk, !frame->layout.ipv6,
			       err ? UDP_MIB_SNDBUFERRORS : UDP_MIB_OUTDATAGRAMS);
	send->copied = frame->copied;
	return err ?: send->len;
}

static int sgen_ip_send(struct sgen_fsm *fsm, struct sgen_send *send)
{
	int sent = sgen_ip_send_one(to_stream(fsm), send);

	return sent < 0 ? sgen_udp_sent(fsm, sent) : sent;
}

const struct sgen_transport sgen_udp_ip_sender = {
	.io.clock = ktime_get_ns,
	.io.send = sgen_ip_send,
	.io.send_notice = sgen_udp_send_notice,
	.io.backlog = sgen_udp_backlog,
	.io.describe = sgen_frame_describe,
	.begin = sgen_udp_begin,
	.check = sgen_frame_check_socket,
	.open = sgen_frame_open,
	.accept = sgen_udp_accept,
};

const struct sgen_transport sgen_udp_ip_sink = {
	SGEN_INTAKE_OPERATIONS,
	.check = sgen_intake_check,
	.open = sgen_intake_open,
	.close = sgen_intake_close,
};
