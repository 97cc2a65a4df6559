// SPDX-License-Identifier: GPL-2.0
/*
 * Multipath TCP.  Its socket is no tcp_sock, and its subflows are private to the
 * stack, so everything goes through sendmsg(), recvmsg() and what sock_diag is told.
 */
#include <linux/mptcp.h>
#include <net/mptcp.h>

#include "../stream.h"

/* A peer without MPTCP is accepted on a plain TCP socket. */
static struct mptcp_info sgen_mptcp_info(struct sgen_stream *stream)
{
	struct mptcp_info info = { .mptcpi_flags = MPTCP_INFO_FLAG_FALLBACK };
	struct sock *sk = sgen_stream_sk(stream);

	if (sk->sk_protocol == IPPROTO_MPTCP)
		mptcp_diag_fill_info((struct mptcp_sock *)sk, &info);
	return info;
}

static bool sgen_mptcp_fell_back(struct sgen_fsm *fsm)
{
	return sgen_mptcp_info(to_stream(fsm)).mptcpi_flags & MPTCP_INFO_FLAG_FALLBACK;
}

static void sgen_mptcp_shut(struct sgen_fsm *fsm)
{
	struct sgen_stream *stream = to_stream(fsm);

	stream->end_seq = sgen_mptcp_info(stream).mptcpi_write_seq;
	stream->shut = true;
	if (!sgen_endpoint_is_shared(&stream->endpoint))
		kernel_sock_shutdown(stream->endpoint.sock, SHUT_WR);
}

/* By data sequence number, whichever subflow has carried it, and without the DATA_FIN */
static u64 sgen_mptcp_unacked(struct sgen_stream *stream)
{
	struct mptcp_info info = sgen_mptcp_info(stream);
	s32 ahead = (stream->shut ? stream->end_seq : info.mptcpi_write_seq) - info.mptcpi_snd_una;

	/* After a fallback, snd_una no longer follows the peer. */
	if (info.mptcpi_flags & MPTCP_INFO_FLAG_FALLBACK)
		return sgen_fsm_sent(&stream->fsm);
	return min_t(u64, max(ahead, 0), sgen_fsm_sent(&stream->fsm));
}

static int sgen_mptcp_backlog(struct sgen_fsm *fsm, struct sgen_backlog *backlog)
{
	struct sgen_stream *stream = to_stream(fsm);
	int err = sgen_stream_discard_input(stream) ?: sgen_stream_check_connection(stream);

	backlog->bytes = sgen_mptcp_unacked(stream);
	backlog->progress = fsm->stats.value[SGEN_STAT_BYTES] - backlog->bytes;
	backlog->awaited = backlog->bytes;
	return err;
}

static void sgen_mptcp_describe(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
	sgen_stream_describe(fsm, stats);
	if (fsm->run_state->plan.role.initiates)
		sgen_stats_set(stats, SGEN_STAT_ACKED_BYTES,
			       sgen_fsm_sent(fsm) - sgen_mptcp_unacked(to_stream(fsm)));
}

const struct sgen_transport sgen_mptcp = {
	.io.clock = ktime_get_ns,
	.io.send = sgen_stream_send,
	.io.shut = sgen_mptcp_shut,
	.io.backlog = sgen_mptcp_backlog,
	.io.receive = sgen_stream_receive,
	.io.describe = sgen_mptcp_describe,
	.io.fell_back = sgen_mptcp_fell_back,
	.copies = SGEN_COPY_PROTOCOL,
	.copies_to_verify = true,
};
