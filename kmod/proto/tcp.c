// SPDX-License-Identifier: GPL-2.0
#include <net/tcp.h>

#include "../compat/compat.h"
#include "../core/verify.h"
#include "../stream.h"
#include "../worker.h"

static void sgen_tcp_begin(struct sgen_stream *stream, struct sgen_path *path)
{
	struct sock *sk = sgen_stream_sk(stream);

	lock_sock(sk);
	stream->end_seq = tcp_sk(sk)->snd_una;
	stream->retransmits_before = tcp_sk(sk)->total_retrans;
	sgen_stats_set_name(&stream->fsm.stats, SGEN_STAT_CONGESTION,
			    inet_csk(sk)->icsk_ca_ops->name);
	release_sock(sk);
}

/* An adopted socket's owner may put TLS on it at any time. */
static bool sgen_tcp_is_layered(const struct sock *sk)
{
	return READ_ONCE(inet_csk(sk)->icsk_ulp_ops);
}

static void sgen_tcp_flush(struct sgen_fsm *fsm)
{
	struct sgen_stream *stream = to_stream(fsm);

	if (stream->locked)
		release_sock(sgen_stream_sk(stream));
	stream->locked = false;
}

/*
 * A sender keeps the socket's lock for its whole batch.  Acknowledgments wait in
 * the backlog meanwhile, so that small sends leave in few, large packets.
 */
static int sgen_tcp_send(struct sgen_fsm *fsm, struct sgen_send *send)
{
	struct sgen_stream *stream = to_stream(fsm);
	struct sock *sk = sgen_stream_sk(stream);
	int sent;

	/* The acknowledgments that have waited may make room, and save the stream its turn. */
	if (stream->locked && !sk_stream_memory_free(sk))
		sgen_tcp_flush(fsm);
	if (!stream->locked) {
		sock_rps_record_flow(sk);
		lock_sock(sk);
		stream->locked = true;
	}
	sent = sgen_tcp_is_layered(sk) ? -EPROTO : sgen_stream_send(fsm, send);
	if (sent > 0)
		stream->end_seq = tcp_sk(sk)->write_seq;
	if (fsm->run_state->plan.role.receives)
		sgen_tcp_flush(fsm);
	return sent;
}

/* The peer acknowledges a FIN at once, where it might delay for the last data. */
static void sgen_tcp_shut(struct sgen_fsm *fsm)
{
	struct sgen_endpoint *endpoint = &to_stream(fsm)->endpoint;

	if (!sgen_endpoint_is_shared(endpoint))
		kernel_sock_shutdown(endpoint->sock, SHUT_WR);
}

/* By sequence number, so that neither SYN, FIN nor an owner's bytes count */
static u64 sgen_tcp_unacked(struct sgen_stream *stream)
{
	s32 ahead = stream->end_seq - READ_ONCE(tcp_sk(sgen_stream_sk(stream))->snd_una);

	return min_t(u64, max(ahead, 0), sgen_fsm_sent(&stream->fsm));
}

/* With MSG_TRUNC, TCP frees what it has received and touches no buffer. */
static int sgen_tcp_discard(struct sgen_stream *stream, size_t len)
{
	struct msghdr msg = {};

	if (sgen_tcp_is_layered(sgen_stream_sk(stream)))
		return -EPROTO;
	iov_iter_discard(&msg.msg_iter, READ, len);
	return sock_recvmsg(stream->endpoint.sock, &msg, MSG_DONTWAIT | MSG_TRUNC);
}

static int sgen_tcp_backlog(struct sgen_fsm *fsm, struct sgen_backlog *backlog)
{
	struct sgen_stream *stream = to_stream(fsm);
	int err = 0;

	/* A peer that answers would stall, and unread data makes close() reset. */
	if (sgen_stream_discards_input(stream) &&
	    !skb_queue_empty_lockless(&sgen_stream_sk(stream)->sk_receive_queue))
		err = sgen_tcp_discard(stream, SGEN_SIZE_MAX);
	if (err >= 0 || err == -EAGAIN)
		err = sgen_stream_check_connection(stream);

	backlog->bytes = sgen_tcp_unacked(stream);
	backlog->progress = fsm->stats.value[SGEN_STAT_BYTES] - backlog->bytes;
	backlog->awaited = backlog->bytes;
	return err;
}

static int sgen_tcp_inspect(read_descriptor_t *desc, struct sk_buff *skb, unsigned int offset,
			    size_t len)
{
	struct sgen_stream *stream = desc->arg.data;
	u64 position = stream->fsm.position + desc->written;

	len = min(len, desc->count);
	sgen_receive_stream(&stream->fsm, &stream->worker->rxbuf, skb, offset, len, position);
	desc->written += len;
	desc->count -= len;
	return len;
}

static int sgen_tcp_receive(struct sgen_fsm *fsm, u32 room)
{
	struct sgen_stream *stream = to_stream(fsm);
	bool verify = fsm->run_state->settings.verify;
	read_descriptor_t desc = { .count = room, .arg.data = stream };
	struct sock *sk = sgen_stream_sk(stream);
	struct msghdr msg = {};
	struct kvec vec;
	u8 byte;
	int got;

	if (sgen_stream_is_quiet(stream))
		return -EAGAIN;
	if (!verify && !stream->worker->rxbuf.copy)
		return sgen_tcp_discard(stream, room);

	sock_rps_record_flow(sk);
	lock_sock(sk);
	got = sgen_tcp_is_layered(sk) ? -EPROTO : tcp_read_sock(sk, &desc, sgen_tcp_inspect);
	release_sock(sk);
	if (got)
		return got;

	/* Only recvmsg() tells of errors and the end, and gets past urgent data. */
	vec = (struct kvec){ &byte, 1 };
	got = kernel_recvmsg(stream->endpoint.sock, &msg, &vec, 1, 1, MSG_DONTWAIT);
	if (got > 0 && verify)
		sgen_verify_stream(fsm, fsm->position, &byte, 1);
	return got;
}

/* Without the socket's lock: a reader of `stats` holds the worker up as it is. */
static void sgen_tcp_describe(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
	struct sgen_stream *stream = to_stream(fsm);
	const struct tcp_sock *tp = tcp_sk(sgen_stream_sk(stream));
	u64 mss = READ_ONCE(tp->mss_cache);

	sgen_stream_describe(fsm, stats);
	if (!fsm->run_state->plan.role.initiates)
		return;
	sgen_stats_set(stats, SGEN_STAT_ACKED_BYTES,
		       fsm->stats.value[SGEN_STAT_BYTES] - sgen_tcp_unacked(stream));
	sgen_stats_set(stats, SGEN_STAT_RETRANSMITS,
		       READ_ONCE(tp->total_retrans) - stream->retransmits_before);
	sgen_stats_set(stats, SGEN_STAT_MSS, mss);
	sgen_stats_set(stats, SGEN_STAT_CWND_BYTES, mss * READ_ONCE(tp->snd_cwnd));
	sgen_stats_set(stats, SGEN_STAT_RTT_NS, (u64)READ_ONCE(tp->srtt_us) * NSEC_PER_USEC / 8);
}

const struct sgen_transport sgen_tcp = {
	.io.clock = ktime_get_ns,
	.io.send = sgen_tcp_send,
	.io.flush = sgen_tcp_flush,
	.io.shut = sgen_tcp_shut,
	.io.backlog = sgen_tcp_backlog,
	.io.receive = sgen_tcp_receive,
	.io.describe = sgen_tcp_describe,
	.begin = sgen_tcp_begin,
};
