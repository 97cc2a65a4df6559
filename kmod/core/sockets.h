/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The calls that make a socket for a flow, and their order.  The module and the
 * tool supply the calls themselves, so that both make the same sockets and fail
 * in the same words.
 */
#ifndef SGEN_CORE_SOCKETS_H
#define SGEN_CORE_SOCKETS_H

#include "settings.h"

/* The usual 208 KiB is gone in one scheduling delay, and would pass for loss. */
#define SGEN_DATAGRAM_RCVBUF SZ_4M
/* What a datagram costs in socket memory besides its payload, roughly */
#define SGEN_DATAGRAM_OVERHEAD 1024
/* With `sndbuf auto`, the most that all of a UDP flow's send buffers grow to */
#define SGEN_UDP_SNDBUFS_MAX SZ_32M

struct sgen_socket;

/* Each returns a negative errno on failure, and none blocks. */
struct sgen_socket_ops {
	int (*create)(struct sgen_socket *socket, int domain, int type, int protocol);
	int (*set_option)(struct sgen_socket *socket, int level, int name, const void *value,
			  int len);
	int (*bind)(struct sgen_socket *socket, union sgen_sockaddr *address, int len);
	int (*connect)(struct sgen_socket *socket, union sgen_sockaddr *address, int len);
	int (*listen)(struct sgen_socket *socket, int backlog);
	int (*ifindex)(struct sgen_socket *socket, const char *name);
};

/* Part of an engine's own socket, which that engine closes, on failure too */
struct sgen_socket {
	const struct sgen_socket_ops *ops;
	int domain;
};

/* Begin the connection of stream @index. */
int sgen_socket_connect(struct sgen_socket *socket, const struct sgen_settings *settings, u32 index,
			struct sgen_error *error);
/*
 * The two halves of that, for a worker that connects again and again.  The first makes
 * and binds the socket, and finds the interface of @peer.
 */
int sgen_socket_prepare(struct sgen_socket *socket, const struct sgen_settings *settings,
			u64 options, struct sgen_address *peer, struct sgen_error *error);
int sgen_socket_begin_connecting(struct sgen_socket *socket, const struct sgen_address *peer);
/* The settings that ask for a socket option, as a mask.  It is too slow for each connection. */
u64 sgen_socket_options(const struct sgen_settings *settings);
int sgen_socket_listen(struct sgen_socket *socket, const struct sgen_settings *settings,
		       struct sgen_error *error);
/* UDP's accept(): a socket for the @peer that greeted a listener at @local */
int sgen_socket_answer(struct sgen_socket *socket, const struct sgen_settings *settings,
		       const struct sgen_address *local, const struct sgen_address *peer,
		       struct sgen_error *error);
/* Apply the settings to a socket that was made elsewhere. */
int sgen_socket_tune(struct sgen_socket *socket, const struct sgen_settings *settings,
		     struct sgen_error *error);
/* @name is SO_SNDBUF or SO_RCVBUF. */
int sgen_socket_set_buffer(struct sgen_socket *socket, int name, int bytes);
int sgen_socket_connect_failed(const struct sgen_settings *settings,
			       const struct sgen_address *peer, int code, struct sgen_error *error);
int sgen_socket_fell_back(const struct sgen_address *peer, struct sgen_error *error);

static inline int sgen_socket_set_int(struct sgen_socket *socket, int level, int name, int value)
{
	return socket->ops->set_option(socket, level, name, &value, sizeof(value));
}

#endif
