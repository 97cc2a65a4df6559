// SPDX-License-Identifier: GPL-2.0
/* The connections that a worker makes or accepts for a stream with `reconnect` */
#include "user_io.h"

static void open_connection(struct sgen_fsm *fsm)
{
	struct user_stream *stream = to_stream(fsm);

	user_worker_unwatch(stream);
	stream->home_fd = stream->socket.fd;
	stream->socket.fd = -1;
}

static int check_connected(struct sgen_fsm *fsm)
{
	struct pollfd pollfd = { fd_of(fsm), POLLOUT };

	if (poll(&pollfd, 1, 0) <= 0)
		return -EINPROGRESS;
	if (pollfd.revents == POLLOUT)
		return 0;
	return -socket_option(pollfd.fd, SOL_SOCKET, SO_ERROR) ?: -ENOTCONN;
}

static int accept_connection(struct sgen_fsm *fsm, struct sgen_address *peer)
{
	union sgen_sockaddr from;
	socklen_t len = sizeof(from);
	int fd = or_errno(accept4(fd_of(fsm), &from.any, &len, SOCK_NONBLOCK | SOCK_CLOEXEC));

	if (fd < 0)
		return fd;
	open_connection(fsm);
	to_stream(fsm)->socket.fd = fd;
	sgen_address_from_sockaddr(peer, &from);
	return 0;
}

static void close_connection(struct sgen_fsm *fsm, bool abort)
{
	struct user_stream *stream = to_stream(fsm);
	int fd = stream->socket.fd;

	user_worker_unwatch(stream);
	if (fd >= 0 && abort)
		socket_set_abort(fd, true);
	if (fd >= 0)
		close(fd);
	stream->socket.fd = stream->home_fd;
}

static void wake_neighbour(struct sgen_fsm *fsm)
{
	user_worker_wake(to_stream(fsm));
}

const struct sgen_reconnect_ops user_reconnect_ops = {
	.open = open_connection,
	.connected = check_connected,
	.accept = accept_connection,
	.close = close_connection,
	.wake = wake_neighbour,
};
