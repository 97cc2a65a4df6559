/* SPDX-License-Identifier: GPL-2.0 */
/* What the user engine's protocols share */
#ifndef SGEN_ENGINE_USER_IO_H
#define SGEN_ENGINE_USER_IO_H

#include "user.h"

/* Datagrams in one sendmmsg() or recvmmsg() */
#define USER_MESSAGES 32

struct user_protocol {
	struct sgen_io_ops io;
	void (*begin)(struct user_stream *stream); /* optional */
};

extern const struct user_protocol user_tcp, user_mptcp, user_sctp, user_datagrams;

static inline int fd_of(struct sgen_fsm *fsm)
{
	return to_stream(fsm)->socket.fd;
}

static inline struct user_buffers *buffers_of(struct sgen_fsm *fsm)
{
	return &to_stream(fsm)->worker->buffers;
}

int put(struct sgen_fsm *fsm, const u8 *data, size_t len);
int queued_bytes(struct sgen_fsm *fsm);
/* A sender throws away what it receives.  Returns the socket's error, or 0. */
int discard_input(struct sgen_fsm *fsm);
void describe_socket(struct sgen_fsm *fsm, struct sgen_stats *stats);

/* user_byte_stream.c */
int stream_send(struct sgen_fsm *fsm, struct sgen_send *send);
int stream_receive(struct sgen_fsm *fsm, u32 room);
/* These two need SIOCOUTQ. */
u64 unacked_bytes(struct sgen_fsm *fsm);
int stream_backlog(struct sgen_fsm *fsm, struct sgen_backlog *backlog);

#endif
