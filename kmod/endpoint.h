/* SPDX-License-Identifier: GPL-2.0 */
/* A socket that the module holds, through its file if anyone else may hold it too */
#ifndef SGEN_ENDPOINT_H
#define SGEN_ENDPOINT_H

#include <net/sock.h>

#include "core/sockets.h"

struct sgen_endpoint {
	struct sgen_socket socket; /* for the sgen_socket_*() functions */
	struct net *net; /* only while they make the socket */
	struct socket *sock;
	u32 mtu;
	bool fileless; /* for the socket that it is about to make or own */
};

/*
 * A socket that someone else holds too is never shut down or reset, and a sender
 * leaves what it receives alone.  Once ours is the only reference, it stays so.
 */
static inline bool sgen_socket_is_shared(const struct socket *sock)
{
	return sock->file && file_count(sock->file) > 1;
}

static inline bool sgen_endpoint_is_shared(const struct sgen_endpoint *endpoint)
{
	return sgen_socket_is_shared(endpoint->sock);
}

/* Ready for sgen_socket_connect(), sgen_socket_listen() or sgen_socket_answer() */
void sgen_endpoint_init(struct sgen_endpoint *endpoint, struct net *net);
/* For a socket that has just been made.  On failure, @sock is released. */
int sgen_endpoint_own(struct sgen_endpoint *endpoint, struct socket *sock);
/* Takes a reference of its own. */
void sgen_endpoint_adopt(struct sgen_endpoint *endpoint, struct socket *sock);
int sgen_endpoint_accept(struct sgen_endpoint *endpoint, struct sgen_endpoint *listener);
/* With @abort, what is still queued is thrown away.  Closing twice is safe. */
void sgen_endpoint_close(struct sgen_endpoint *endpoint, bool abort);
/* For a socket that no endpoint has */
void sgen_socket_put(struct socket *sock);

/* Returns 0 once connected, -EINPROGRESS, or why it never will be. */
int sgen_endpoint_connected(struct sgen_endpoint *endpoint);
void sgen_endpoint_peer(const struct sgen_endpoint *endpoint, struct sgen_address *peer);
/* The source of what it sends to a peer of that @family */
void sgen_endpoint_local(const struct sgen_endpoint *endpoint, enum sgen_family family,
			 struct sgen_address *local);
/* Of its route, or of the last one that it had; else 0 */
u32 sgen_endpoint_mtu(struct sgen_endpoint *endpoint);
u16 sgen_endpoint_port(const struct sgen_endpoint *endpoint);

#endif
