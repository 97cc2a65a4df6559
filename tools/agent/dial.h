/* SPDX-License-Identifier: GPL-2.0 */
/* From a name to sockets that an engine can take.  A signal ends every wait. */
#ifndef SGEN_AGENT_DIAL_H
#define SGEN_AGENT_DIAL_H

#include <jansson.h>

#include "engine/socket.h"

struct addresses {
	struct sgen_address list[8];
	u32 count;
};

/*
 * @text is [HOST][:PORT].  @port is what -p gave, or -1, and @usual_port stands
 * in where there is neither.  A name that is not found gives -EHOSTUNREACH.
 */
int resolve(const char *text, int family, int port, u16 usual_port, struct addresses *found,
	    struct sgen_error *error);
bool address_is_wildcard(const struct sgen_address *address);
bool address_is_same_host(const struct sgen_address *a, const struct sgen_address *b);
/* Add @address to the set in the object @known.  Returns false if it was there already. */
bool address_is_new(json_t *known, const struct sgen_address *address);

/* Fails with -ETIMEDOUT at the deadline, and with -EINTR on a signal. */
int await_fd(int fd, short events, u64 deadline_ns);

/* Connect every stream to `connect`. */
int dial(const struct sgen_settings *settings, struct sockets *sockets, struct sgen_error *error);
/* Likewise, with @extras unless that is NULL */
int dial_with(const struct sgen_settings *settings, const struct socket_extras *extras,
	      struct sockets *sockets, struct sgen_error *error);
/* Likewise to the first of @addresses that answers, which `connect` becomes. */
int dial_any(struct sgen_settings *settings, const struct addresses *addresses,
	     struct sockets *sockets, struct sgen_error *error);
/* Port 0 in `listen` becomes the port that was picked. */
int dial_listen(struct sgen_settings *settings, struct sockets *sockets, struct sgen_error *error);
/* Exchange a UDP listener for sockets to the first `streams` that greet it. */
int dial_answer(const struct sgen_settings *settings, struct sockets *sockets,
		struct sgen_error *error);

/* Make a UDP socket tell where its datagrams were sent, for receive_greeting(). */
void expect_greetings(int fd);
/* Returns the datagram's length, with who sent it and to where. */
int receive_greeting(int fd, void *data, size_t room, struct sgen_address *peer,
		     struct sgen_address *local);
/* Send a datagram back, from the address that was greeted. */
int answer_greeting(int fd, const void *data, size_t len, const struct sgen_address *peer,
		    const struct sgen_address *local);

#endif
