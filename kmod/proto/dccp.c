// SPDX-License-Identifier: GPL-2.0
#include <linux/dccp.h>

#include "../stream.h"
#include "../worker.h"

static void sgen_dccp_begin(struct sgen_stream *stream, struct sgen_path *path)
{
	struct sock *sk = sgen_stream_sk(stream);

	path->mtu = READ_ONCE(inet_csk(sk)->icsk_pmtu_cookie);
	path->max_payload = READ_ONCE(dccp_sk(sk)->dccps_mss_cache);
}

/* With the socket locked: freeing a packet gives its memory back to the socket. */
static struct sk_buff *sgen_dccp_dequeue_data(struct sock *sk)
{
	struct sk_buff *skb = skb_peek(&sk->sk_receive_queue);

	if (!skb || (dccp_hdr(skb)->dccph_type != DCCP_PKT_DATA &&
		     dccp_hdr(skb)->dccph_type != DCCP_PKT_DATAACK))
		return NULL;
	__skb_unlink(skb, &sk->sk_receive_queue);
	return skb;
}

static int sgen_dccp_backlog(struct sgen_fsm *fsm, struct sgen_backlog *backlog)
{
	struct sgen_stream *stream = to_stream(fsm);
	struct sock *sk = sgen_stream_sk(stream);
	struct sk_buff *skb;
	bool closed;

	lock_sock(sk);
	/* Once the receive buffer is full, acknowledgments are dropped too. */
	while (sgen_stream_discards_input(stream) && (skb = sgen_dccp_dequeue_data(sk)))
		consume_skb(skb);
	backlog->bytes = sk_wmem_alloc_get(sk);
	backlog->progress = dccp_sk(sk)->dccps_gar;
	backlog->awaited = backlog->bytes || dccp_sk(sk)->dccps_gar != dccp_sk(sk)->dccps_gss;
	closed = sk->sk_shutdown & SEND_SHUTDOWN;
	release_sock(sk);
	return sgen_stream_check_connection(stream) ?: closed ? -EPIPE : 0;
}

static int sgen_dccp_receive(struct sgen_fsm *fsm, u32 room)
{
	struct sgen_stream *stream = to_stream(fsm);
	struct sock *sk = sgen_stream_sk(stream);
	struct msghdr msg = {};
	struct kvec none = {};
	struct sk_buff *skb;
	bool ended;
	int err;

	if (sgen_stream_is_quiet(stream))
		return -EAGAIN;
	lock_sock(sk);
	skb = sgen_dccp_dequeue_data(sk);
	if (skb) {
		sgen_receive_datagram(fsm, &stream->worker->rxbuf, &fsm->peer, skb, 0, skb->len);
		consume_skb(skb);
		release_sock(sk);
		return 1;
	}
	ended = !skb_queue_empty(&sk->sk_receive_queue) || (sk->sk_shutdown & RCV_SHUTDOWN);
	release_sock(sk);
	if (!ended)
		return sgen_stream_check_connection(stream) ?: -EAGAIN;

	/* A Close is next, which recvmsg() answers; or a Reset, which it hides. */
	err = sock_error(sk);
	return err ?: kernel_recvmsg(stream->endpoint.sock, &msg, &none, 1, 0, MSG_DONTWAIT);
}

const struct sgen_transport sgen_dccp = {
	.io.clock = ktime_get_ns,
	.io.send = sgen_stream_send,
	.io.send_notice = sgen_stream_send_notice,
	.io.backlog = sgen_dccp_backlog,
	.io.receive = sgen_dccp_receive,
	.io.describe = sgen_stream_describe,
	.copies = SGEN_COPY_PROTOCOL,
	.begin = sgen_dccp_begin,
};
