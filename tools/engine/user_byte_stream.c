// SPDX-License-Identifier: GPL-2.0
/*
 * The user engine's TCP, and what the other byte streams share with it.  At its best
 * it uses sendfile() and MSG_TRUNC.
 */
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

#include "core/verify.h"
#include "user_io.h"

/* Below this, a copy is cheaper than sendfile()'s trip through a pipe. */
#define SENDFILE_LEAST 16384

/* Read what is in the page cache; for the rest, only set reading going. */
static int read_cached(int file, void *data, size_t len, u64 offset)
{
	struct iovec iov = { data, len };
	int got = or_errno(preadv2(file, &iov, 1, offset, RWF_NOWAIT));

	/* As on tmpfs, which has nothing to wait for */
	if (got == -EOPNOTSUPP)
		got = or_errno(pread(file, data, len, offset));
	if (got != -EAGAIN)
		return got > 0 ? got : -ENODATA;
	posix_fadvise(file, offset, len + SZ_1M, POSIX_FADV_WILLNEED);
	return -EINPROGRESS;
}

static int send_pages(struct sgen_fsm *fsm, int file, off_t offset, u32 len)
{
	return or_errno(sendfile(fd_of(fsm), file, &offset, len)) ?: -ENODATA;
}

static int send_from_file(struct sgen_fsm *fsm, const struct sgen_send *send)
{
	int file = to_stream(fsm)->mode->file;
	u8 *data = buffers_of(fsm)->out;
	int got;

	if (send->copied) {
		got = read_cached(file, data, send->len, send->offset);
		return got < 0 ? got : put(fsm, data, got);
	}
	/* sendfile() would wait for the disk, so see that both ends are there. */
	got = read_cached(file, data, 1, send->offset);
	if (got > 0)
		got = read_cached(file, data, 1, send->offset + send->len - 1);
	return got < 0 ? got : send_pages(fsm, file, send->offset, send->len);
}

int stream_send(struct sgen_fsm *fsm, struct sgen_send *send)
{
	bool required = fsm->run_state->settings.zerocopy == SGEN_ZEROCOPY_REQUIRE;
	const struct user_mode *mode = to_stream(fsm)->mode;
	struct user_buffers *buffers = buffers_of(fsm);
	u32 offset = send->offset % SGEN_IMAGE_SIZE;

	/* Userspace is not told when the stack has finished with a page. */
	send->copied = mode->send_copy ?: send->key ? SGEN_COPY_ENGINE : SGEN_COPY_NONE;
	if (send->copied && required) {
		fsm->forbidden_copy = send->copied;
		return -EOPNOTSUPP;
	}
	if (mode->file >= 0)
		return send_from_file(fsm, send);
	if (send->key) {
		sgen_unique_fill_stream(fsm->run_state->image, send->key, send->offset,
					buffers->out, send->len);
		return put(fsm, buffers->out, send->len);
	}
	if (!send->copied && !required && fsm->run_state->plan.size < SENDFILE_LEAST)
		send->copied = SGEN_COPY_SMALL;
	if (!send->copied && buffers->pages < 0)
		send->copied = SGEN_COPY_ENGINE;
	if (send->copied)
		return put(fsm, buffers->out + offset, send->len);
	return send_pages(fsm, buffers->pages, offset, send->len);
}

static void stream_shut(struct sgen_fsm *fsm)
{
	struct user_stream *stream = to_stream(fsm);

	stream->shut = !stream->mode->shared && !shutdown(fd_of(fsm), SHUT_WR);
}

u64 unacked_bytes(struct sgen_fsm *fsm)
{
	/* The FIN takes a sequence number too. */
	int bytes = queued_bytes(fsm) - to_stream(fsm)->shut;

	return min_t(u64, max(bytes, 0), sgen_fsm_sent(fsm));
}

int stream_backlog(struct sgen_fsm *fsm, struct sgen_backlog *backlog)
{
	int err = discard_input(fsm);

	backlog->bytes = unacked_bytes(fsm);
	backlog->progress = fsm->stats.value[SGEN_STAT_BYTES] - backlog->bytes;
	backlog->awaited = backlog->bytes;
	return err;
}

int stream_receive(struct sgen_fsm *fsm, u32 room)
{
	struct user_buffers *buffers = buffers_of(fsm);
	int flags = MSG_DONTWAIT | (fsm->receive_copy ? 0 : MSG_TRUNC);
	int got = or_errno(recv(fd_of(fsm), buffers->in, room, flags));

	if (got > 0 && fsm->run_state->settings.verify)
		sgen_verify_stream(fsm, fsm->position, buffers->in, got);
	return got;
}

static bool read_tcp_info(int fd, struct tcp_info *info)
{
	socklen_t len = sizeof(*info);

	return !getsockopt(fd, IPPROTO_TCP, TCP_INFO, info, &len);
}

static void stream_describe(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
	struct tcp_info info;

	describe_socket(fsm, stats);
	if (!fsm->run_state->plan.role.initiates || !read_tcp_info(fd_of(fsm), &info))
		return;
	sgen_stats_set(stats, SGEN_STAT_ACKED_BYTES,
		       fsm->stats.value[SGEN_STAT_BYTES] - unacked_bytes(fsm));
	sgen_stats_set(stats, SGEN_STAT_RETRANSMITS,
		       info.tcpi_total_retrans - to_stream(fsm)->retransmits_before);
	sgen_stats_set(stats, SGEN_STAT_MSS, info.tcpi_snd_mss);
	sgen_stats_set(stats, SGEN_STAT_CWND_BYTES, (u64)info.tcpi_snd_mss * info.tcpi_snd_cwnd);
	sgen_stats_set(stats, SGEN_STAT_RTT_NS, (u64)info.tcpi_rtt * NSEC_PER_USEC);
}

static void stream_begin(struct user_stream *stream)
{
	char congestion[IFNAMSIZ + 1] = "";
	socklen_t len = IFNAMSIZ;
	struct tcp_info info;

	if (read_tcp_info(stream->socket.fd, &info))
		stream->retransmits_before = info.tcpi_total_retrans;
	if (!getsockopt(stream->socket.fd, IPPROTO_TCP, TCP_CONGESTION, congestion, &len))
		sgen_stats_set_name(&stream->fsm.stats, SGEN_STAT_CONGESTION, congestion);
}

const struct user_protocol user_tcp = {
	.io.clock = now_ns,
	.io.send = stream_send,
	.io.shut = stream_shut,
	.io.backlog = stream_backlog,
	.io.receive = stream_receive,
	.io.describe = stream_describe,
	.begin = stream_begin,
};
