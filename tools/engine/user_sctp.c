// SPDX-License-Identifier: GPL-2.0
/* The user engine's SCTP, which has neither SIOCOUTQ nor TCP_INFO */
#include "user_io.h"

#include <linux/sctp.h>
#include <linux/sock_diag.h>

static bool read_option(int fd, int level, int name, void *value, socklen_t len)
{
	return !getsockopt(fd, level, name, memset(value, 0, len), &len);
}

/* Returns false once the association has ended. */
static bool read_counters(int fd, struct sctp_assoc_stats *counters)
{
	return read_option(fd, IPPROTO_SCTP, SCTP_GET_ASSOC_STATS, counters, sizeof(*counters));
}

static void begin(struct user_stream *stream)
{
	struct sctp_assoc_stats counters;

	if (read_counters(stream->socket.fd, &counters))
		stream->retransmits_before = counters.sas_rtxchunks;
}

/* This sends what Nagle's algorithm holds back, and asks for a SACK at once. */
static void shut(struct sgen_fsm *fsm)
{
	struct user_stream *stream = to_stream(fsm);
	struct sctp_assoc_stats counters;

	stream->shut = !stream->mode->shared && read_counters(fd_of(fsm), &counters) &&
		       !shutdown(fd_of(fsm), SHUT_WR);
}

/* Returns false once the association has ended.  Otherwise it sets @acked_chunks. */
static bool look(struct sgen_fsm *fsm, struct sgen_stats *stats, u64 *acked_chunks)
{
	struct sctp_assoc_stats counters;
	u32 memory[SK_MEMINFO_VARS];
	struct sctp_status status;
	int fd = fd_of(fsm);

	/* The memory comes first, so that it is known to be that of a live association. */
	if (!read_option(fd, SOL_SOCKET, SO_MEMINFO, memory, sizeof(memory)) ||
	    !read_option(fd, IPPROTO_SCTP, SCTP_STATUS, &status, sizeof(status)) ||
	    !read_counters(fd, &counters))
		return false;
	sgen_fsm_note_queued(fsm, memory[SK_MEMINFO_WMEM_QUEUED]);
	*acked_chunks = (u16)(counters.sas_oodchunks - status.sstat_unackdata);
	if (!fsm->run_state->plan.role.initiates)
		return true;
	sgen_stats_set(stats, SGEN_STAT_RETRANSMITS,
		       (u32)counters.sas_rtxchunks - to_stream(fsm)->retransmits_before);
	sgen_stats_set(stats, SGEN_STAT_MSS, status.sstat_fragmentation_point);
	sgen_stats_set(stats, SGEN_STAT_CWND_BYTES, status.sstat_primary.spinfo_cwnd);
	return true;
}

static bool peer_has_shut_down(int fd)
{
	struct pollfd watched = { fd, POLLRDHUP };

	return poll(&watched, 1, 0) > 0 && (watched.revents & POLLRDHUP);
}

static int backlog(struct sgen_fsm *fsm, struct sgen_backlog *backlog)
{
	bool alive;
	int err;

	backlog->progress = 0;
	/* The association may end before the stream does, and take its statistics along. */
	alive = look(fsm, &fsm->stats, &backlog->progress);
	err = discard_input(fsm);
	/* An abort empties the queue too, so only a shutdown vouches for the data. */
	if (!alive && !err && !to_stream(fsm)->shut && !peer_has_shut_down(fd_of(fsm)))
		err = -EPIPE;
	if (!alive && !err)
		sgen_fsm_note_queued(fsm, 0);
	backlog->bytes = sgen_fsm_sent(fsm) - fsm->surely_acked;
	backlog->awaited = backlog->bytes;
	return err;
}

static void describe(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
	u64 unused;

	describe_socket(fsm, stats);
	if (!fsm->run_state->plan.role.initiates)
		return;
	look(fsm, stats, &unused);
	sgen_stats_set(stats, SGEN_STAT_ACKED_BYTES, fsm->surely_acked);
}

const struct user_protocol user_sctp = {
	.io.clock = now_ns,
	.io.send = stream_send,
	.io.shut = shut,
	.io.backlog = backlog,
	.io.receive = stream_receive,
	.io.describe = describe,
	.begin = begin,
};
