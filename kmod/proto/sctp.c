// SPDX-License-Identifier: GPL-2.0
/*
 * SCTP, on a one-to-one socket.  Each send is a message on stream 0, and a receiver
 * takes the messages end to end, as bytes.  It reports no RTT, which SCTP measures
 * only in jiffies.  This calls nothing in sctp.ko, so the module loads without that.
 */
#include <net/sctp/sctp.h>

#include "../stream.h"

/* With the socket locked; NULL once the association has ended */
static struct sctp_association *sgen_sctp_association(struct sock *sk)
{
	return list_first_entry_or_null(&sctp_sk(sk)->ep->asocs, struct sctp_association, asocs);
}

static void sgen_sctp_begin(struct sgen_stream *stream, struct sgen_path *path)
{
	struct sock *sk = sgen_stream_sk(stream);
	struct sctp_association *asoc;

	lock_sock(sk);
	path->max_payload = sk->sk_sndbuf;
	asoc = sgen_sctp_association(sk);
	if (asoc)
		stream->retransmits_before = asoc->stats.rtxchunks;
	release_sock(sk);
}

/* This sends what Nagle's algorithm holds back, and asks for a SACK at once. */
static void sgen_sctp_shut(struct sgen_fsm *fsm)
{
	struct sgen_stream *stream = to_stream(fsm);
	struct sock *sk = sgen_stream_sk(stream);

	lock_sock(sk);
	stream->shut = sgen_sctp_association(sk) && !sgen_endpoint_is_shared(&stream->endpoint);
	release_sock(sk);
	if (stream->shut)
		kernel_sock_shutdown(stream->endpoint.sock, SHUT_WR);
}

/* With the socket locked.  Returns the association, if there still is one. */
static struct sctp_association *sgen_sctp_look(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
	struct sgen_stream *stream = to_stream(fsm);
	struct sock *sk = sgen_stream_sk(stream);
	struct sctp_association *asoc = sgen_sctp_association(sk);

	if (!asoc)
		return NULL;
	sgen_fsm_note_queued(fsm, sk->sk_wmem_queued);
	if (!fsm->run_state->plan.role.initiates)
		return asoc;
	sgen_stats_set(stats, SGEN_STAT_RETRANSMITS,
		       (u32)asoc->stats.rtxchunks - stream->retransmits_before);
	sgen_stats_set(stats, SGEN_STAT_MSS, asoc->frag_point);
	sgen_stats_set(stats, SGEN_STAT_CWND_BYTES, asoc->peer.primary_path->cwnd);
	return asoc;
}

static int sgen_sctp_backlog(struct sgen_fsm *fsm, struct sgen_backlog *backlog)
{
	struct sgen_stream *stream = to_stream(fsm);
	int err = sgen_stream_discard_input(stream);
	struct sock *sk = sgen_stream_sk(stream);
	struct sctp_association *asoc;

	lock_sock(sk);
	err = err ?: sock_error(sk);
	/* The association may end before the stream does, and take its statistics along. */
	asoc = sgen_sctp_look(fsm, &fsm->stats);
	/* An abort empties the queue too, so only a shutdown vouches for the data. */
	if (!asoc && !err && !stream->shut && !(sk->sk_shutdown & RCV_SHUTDOWN))
		err = -EPIPE;
	if (!asoc && !err)
		sgen_fsm_note_queued(fsm, 0);
	backlog->progress = asoc ? asoc->ctsn_ack_point : 0;
	release_sock(sk);
	backlog->bytes = sgen_fsm_sent(fsm) - fsm->surely_acked;
	backlog->awaited = backlog->bytes;
	return err;
}

static void sgen_sctp_describe(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
	struct sock *sk = sgen_stream_sk(to_stream(fsm));

	sgen_stream_describe(fsm, stats);
	if (!fsm->run_state->plan.role.initiates)
		return;
	lock_sock(sk);
	sgen_sctp_look(fsm, stats);
	release_sock(sk);
	sgen_stats_set(stats, SGEN_STAT_ACKED_BYTES, fsm->surely_acked);
}

const struct sgen_transport sgen_sctp = {
	.io.clock = ktime_get_ns,
	.io.send = sgen_stream_send,
	.io.shut = sgen_sctp_shut,
	.io.backlog = sgen_sctp_backlog,
	.io.receive = sgen_stream_receive,
	.io.describe = sgen_sctp_describe,
	.copies = SGEN_COPY_PROTOCOL,
	.copies_to_verify = true,
	.begin = sgen_sctp_begin,
};
