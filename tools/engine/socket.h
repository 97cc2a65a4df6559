/* SPDX-License-Identifier: GPL-2.0 */
/* The core's socket operations, on descriptors */
#ifndef SGEN_ENGINE_SOCKET_H
#define SGEN_ENGINE_SOCKET_H

#include "core/sockets.h"

#define EXTRA_ADDRESSES_MAX 7

/* What a socket may need before it connects, besides the settings.  0 is none. */
struct socket_extras {
	u32 flow_label; /* over IPv6 */
	u16 sctp_streams; /* outbound */
	u32 address_count;
	struct sgen_address addresses[EXTRA_ADDRESSES_MAX]; /* SCTP's, after the first */
};

struct fd_socket {
	struct sgen_socket socket;
	int fd;
	const struct socket_extras *extras; /* or NULL */
};

/* The descriptors of one flow: one listener, or a socket for each stream */
struct sockets {
	int *fds;
	u32 count;
	bool shared; /* someone keeps duplicates, to use after the flow */
	struct payload_source *payload_source; /* for the plain engine alone; or NULL */
};

/* @fd is -1 for a socket that the core is to make. */
void fd_socket_init(struct fd_socket *socket, int fd);
/* To an SCTP socket that is bound already */
int socket_add_addresses(int fd, const struct socket_extras *extras);
/* Returns a negative errno if the option cannot be read. */
int socket_option(int fd, int level, int name);
int socket_set_option(int fd, int level, int name, int value);
int socket_local(int fd, struct sgen_address *address);
int socket_peer(int fd, struct sgen_address *address);
/* Make close() reset the connection, or not. */
void socket_set_abort(int fd, bool abort);

void sockets_init(struct sockets *sockets, u32 room);
/* Returns a negative errno, with @copy closed, if descriptors run out. */
int sockets_share(const struct sockets *sockets, struct sockets *copy);
/* The two convert between a descriptor and a set of that one alone. */
void sockets_of(struct sockets *sockets, int fd);
int sockets_take(struct sockets *sockets);
void sockets_close(struct sockets *sockets);

#endif
