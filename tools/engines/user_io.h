/* SPDX-License-Identifier: GPL-2.0 */
/* What the user engine's protocols share */
#ifndef SGEN_ENGINES_USER_IO_H
#define SGEN_ENGINES_USER_IO_H

#include "user.h"

/* Datagrams in one sendmmsg() or recvmmsg() */
#define USER_MESSAGES 32

struct user_protocol {
	struct sgen_io_ops io;
	void (*begin)(struct user_stream *stream); /* optional */
};

extern const struct user_protocol user_tcp, user_datagrams;

static inline struct user_stream *to_stream(struct sgen_machine *machine)
{
	return container_of(machine, struct user_stream, machine);
}

static inline int fd_of(struct sgen_machine *machine)
{
	return to_stream(machine)->socket.fd;
}

static inline struct user_buffers *buffers_of(struct sgen_machine *machine)
{
	return &to_stream(machine)->worker->buffers;
}

int put(struct sgen_machine *machine, const u8 *data, size_t len);
int queued_bytes(struct sgen_machine *machine);
/* A sender throws away what it receives.  Returns the socket's error, or 0. */
int discard_input(struct sgen_machine *machine);
void describe_socket(struct sgen_machine *machine, struct sgen_stats *stats);

#endif
