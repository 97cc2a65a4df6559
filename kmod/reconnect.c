// SPDX-License-Identifier: GPL-2.0
/*
 * The connections that a worker makes or accepts for a stream with `reconnect`.  Nobody
 * else can hold one, so it needs no file.
 */
#include "stream.h"
#include "worker.h"

static void sgen_reconnect_unwatch(struct sgen_stream *stream)
{
	sgen_watch_stop(&stream->watch);
	stream->watching = SGEN_UNWATCHED;
}

static void sgen_reconnect_open(struct sgen_fsm *fsm)
{
	struct sgen_stream *stream = to_stream(fsm);

	sgen_reconnect_unwatch(stream);
	stream->home = stream->endpoint;
	sgen_endpoint_init(&stream->endpoint, sock_net(stream->home.sock->sk));
	stream->endpoint.fileless = true;
}

static int sgen_reconnect_connected(struct sgen_fsm *fsm)
{
	struct sgen_stream *stream = to_stream(fsm);

	/* TCP takes an ICMP error for a soft one if it finds the socket locked. */
	if (READ_ONCE(sgen_stream_sk(stream)->sk_state) == TCP_SYN_SENT)
		return -EINPROGRESS;
	return sgen_endpoint_connected(&stream->endpoint);
}

static int sgen_reconnect_accept(struct sgen_fsm *fsm, struct sgen_address *peer)
{
	struct sgen_stream *stream = to_stream(fsm);
	struct socket *listener = stream->endpoint.sock, *sock;
	int err;

	/* kernel_accept() makes a socket before it looks. */
	if (!vfs_poll(listener->file, NULL))
		return -EAGAIN;
	err = kernel_accept(listener, &sock, O_NONBLOCK);
	if (err)
		return err;
	sgen_reconnect_open(fsm);
	sgen_endpoint_own(&stream->endpoint, sock);
	sgen_endpoint_peer(&stream->endpoint, peer);
	return 0;
}

static void sgen_reconnect_close(struct sgen_fsm *fsm, bool abort)
{
	struct sgen_stream *stream = to_stream(fsm);

	sgen_reconnect_unwatch(stream);
	sgen_endpoint_close(&stream->endpoint, abort);
	stream->endpoint = stream->home;
}

static void sgen_reconnect_wake(struct sgen_fsm *fsm)
{
	sgen_worker_wake(to_stream(fsm));
}

const struct sgen_reconnect_ops sgen_stream_reconnect_ops = {
	.open = sgen_reconnect_open,
	.connected = sgen_reconnect_connected,
	.accept = sgen_reconnect_accept,
	.close = sgen_reconnect_close,
	.wake = sgen_reconnect_wake,
};
