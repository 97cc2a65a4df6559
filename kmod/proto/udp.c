// SPDX-License-Identifier: GPL-2.0
#include <linux/errqueue.h>
#include <linux/ipv6.h>
#include <net/udp.h>

#include "../compat/compat.h"
#include "../worker.h"
#include "udp.h"

void sgen_udp_begin(struct sgen_stream *stream, struct sgen_path *path)
{
	path->mtu = sgen_endpoint_mtu(&stream->endpoint);
	path->max_segments = UDP_MAX_SEGMENTS;
}

/* IP_RECVERR is on, so errors pile up in a queue unless they are taken. */
int sgen_udp_sent(struct sgen_fsm *fsm, int result)
{
	struct sock *sk = sgen_stream_sk(to_stream(fsm));
	struct sk_buff *skb;

	while (result < 0 && (skb = skb_dequeue(&sk->sk_error_queue))) {
		u8 origin = SKB_EXT_ERR(skb)->ee.ee_origin;

		if (origin == SO_EE_ORIGIN_ICMP || origin == SO_EE_ORIGIN_ICMP6)
			sgen_stats_add(&fsm->stats, SGEN_STAT_ICMP_ERRORS, 1);
		consume_skb(skb);
	}
	return result;
}

/* A requester takes replies only from the address that it asked at. */
static int sgen_udp_reply(struct sgen_stream *stream, struct sgen_send *send)
{
	struct {
		struct cmsghdr header;
		union {
			struct in_pktinfo v4;
			struct in6_pktinfo v6;
		};
	} from = {};
	union sgen_sockaddr to;
	struct msghdr msg = { .msg_name = &to, .msg_control = &from };

	msg.msg_namelen = sgen_address_to_sockaddr(send->to, sgen_address_domain(send->to), &to);
	if (send->to->family == SGEN_FAMILY_IPV4) {
		from.header = (struct cmsghdr){ CMSG_LEN(sizeof(from.v4)), SOL_IP, IP_PKTINFO };
		memcpy(&from.v4.ipi_spec_dst, stream->asked_at.ip, sizeof(from.v4.ipi_spec_dst));
	} else {
		from.header = (struct cmsghdr){ CMSG_LEN(sizeof(from.v6)), SOL_IPV6, IPV6_PKTINFO };
		memcpy(&from.v6.ipi6_addr, stream->asked_at.ip, sizeof(from.v6.ipi6_addr));
		from.v6.ipi6_ifindex = stream->asked_at.ifindex;
	}
	msg.msg_controllen = from.header.cmsg_len;
	return sgen_stream_send_message(stream, send, &msg);
}

static int sgen_udp_send(struct sgen_fsm *fsm, struct sgen_send *send)
{
	if (send->to)
		return sgen_udp_reply(to_stream(fsm), send);
	return sgen_udp_sent(fsm, sgen_stream_send(fsm, send));
}

int sgen_udp_send_notice(struct sgen_fsm *fsm, const u8 *wire)
{
	return sgen_udp_sent(fsm, sgen_stream_send_notice(fsm, wire));
}

int sgen_udp_backlog(struct sgen_fsm *fsm, struct sgen_backlog *backlog)
{
	backlog->bytes = sk_wmem_alloc_get(sgen_stream_sk(to_stream(fsm)));
	backlog->progress = backlog->bytes;
	backlog->awaited = backlog->bytes;
	return 0;
}

void sgen_udp_address(struct sgen_address *address, const struct sk_buff *skb, bool source)
{
	u16 port = ntohs(source ? udp_hdr(skb)->source : udp_hdr(skb)->dest);

	if (ip_hdr(skb)->version == 4)
		sgen_address_set_ipv4(address, source ? &ip_hdr(skb)->saddr : &ip_hdr(skb)->daddr,
				      port);
	else
		sgen_address_set_ipv6(address,
				      source ? &ipv6_hdr(skb)->saddr : &ipv6_hdr(skb)->daddr, port,
				      skb->skb_iif);
}

static void sgen_udp_deliver(struct sgen_stream *stream, struct sk_buff *skb)
{
	u32 step = sgen_udp_segment_size(skb, skb->len), offset = 0;
	struct sgen_address source = stream->fsm.peer;

	stream->ifindex = skb->skb_iif;
	if (stream->fsm.run_state->origin == SGEN_UNCONNECTED) {
		sgen_udp_address(&source, skb, true);
		if (stream->fsm.run_state->plan.role.replies)
			sgen_udp_address(&stream->asked_at, skb, false);
	}
	do {
		sgen_receive_datagram(&stream->fsm, &stream->worker->rxbuf, &source, skb, offset,
				      min(step, skb->len - offset));
		offset += step;
	} while (offset < skb->len);
}

struct sk_buff *sgen_udp_dequeue(struct sgen_stream *stream, int *result)
{
	struct sock *sk = sgen_stream_sk(stream);
	struct sk_buff *skb;

	skb = skb_recv_udp(sk, MSG_DONTWAIT, result);
	if (!skb)
		return NULL;
	*result = 1;
	sock_rps_record_flow(sk);
	/* The stack leaves this check, and these counters, to the copy that we do not make. */
	if (!udp_lib_checksum_complete(skb)) {
		sgen_udp_count(sk, ip_hdr(skb)->version == 4, UDP_MIB_INDATAGRAMS);
		return skb;
	}
	sgen_udp_count(sk, ip_hdr(skb)->version == 4, UDP_MIB_CSUMERRORS);
	sgen_udp_count(sk, ip_hdr(skb)->version == 4, UDP_MIB_INERRORS);
	kfree_skb_reason(skb, SKB_DROP_REASON_UDP_CSUM);
	return NULL;
}

int sgen_udp_take(struct sgen_stream *stream, struct sk_buff *skb, int result)
{
	if (skb) {
		sgen_udp_deliver(stream, skb);
		consume_skb(skb);
	} else if (result > 0) {
		sgen_sink_checksum_error(&stream->fsm);
	}
	return result;
}

static int sgen_udp_receive(struct sgen_fsm *fsm, u32 room)
{
	struct sgen_stream *stream = to_stream(fsm);
	int result;
	struct sk_buff *skb = sgen_udp_dequeue(stream, &result);

	return sgen_udp_take(stream, skb, result);
}

/* Any datagram is a greeting, so that the peer need not be sockgen. */
int sgen_udp_accept(struct sgen_endpoint *endpoint, struct sgen_endpoint *listener,
		    const struct sgen_settings *settings)
{
	struct sock *sk = listener->sock->sk;
	struct sgen_address local, peer;
	struct sgen_error error;
	struct sk_buff *skb;
	bool answerable;
	int err;

	skb = skb_recv_udp(sk, MSG_DONTWAIT, &err);
	if (!skb)
		return err == -EAGAIN ? err : -ECONNABORTED;
	answerable = skb->pkt_type == PACKET_HOST && udp_hdr(skb)->source &&
		     !udp_lib_checksum_complete(skb);
	sgen_udp_address(&peer, skb, true);
	sgen_udp_address(&local, skb, false);
	consume_skb(skb);
	if (!answerable)
		return -ECONNABORTED;

	sgen_endpoint_init(endpoint, sock_net(sk));
	err = sgen_socket_answer(&endpoint->socket, settings, &local, &peer, &error);
	/* No address that a stranger picks may fail the flow. */
	return err && err != -ENOMEM && err != -ENFILE ? -ECONNABORTED : err;
}

const struct sgen_transport sgen_udp = {
	.io.clock = ktime_get_ns,
	.io.send = sgen_udp_send,
	.io.send_notice = sgen_udp_send_notice,
	.io.backlog = sgen_udp_backlog,
	.io.receive = sgen_udp_receive,
	.io.describe = sgen_stream_describe,
	.begin = sgen_udp_begin,
	.accept = sgen_udp_accept,
};
