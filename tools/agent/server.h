/* SPDX-License-Identifier: GPL-2.0 */
/* Every server's loop is accept, guard, fork: whatever a client does ends with its process. */
#ifndef SGEN_AGENT_SERVER_H
#define SGEN_AGENT_SERVER_H

#include <sys/types.h>

#include "dial.h"
#include "guard.h"

struct client {
	struct sgen_address address;
	struct sgen_address local; /* which it reached */
	int fd; /* the loop closes it; over UDP, -1 */
	/* Over UDP, a client is a datagram that no connected socket took. */
	const u8 *datagram;
	u32 len;
};

struct server {
	const struct guard *guard;
	/* Returns the exit status of the client's process. */
	int (*host)(struct server *server, struct client *client);
	void (*refuse)(struct server *server, struct client *client, const struct sgen_error *why);
	/* One client at a time, in this process, where @host may use the listener */
	bool in_turn;
	bool finished; /* such a @host may set this */
	u64 closes_ns; /* when to stop waiting for clients; or 0 */

	int listener;
	bool datagrams;
	pid_t pid;
	pid_t *children;
	u64 clients;
};

/* Port 0 in `listen` becomes the port that was picked. */
int server_listen(struct server *server, struct sgen_settings *settings, struct sgen_error *error);
/* Serve until a signal comes, and close the listener. */
void server_run(struct server *server);
/* Take the next client without waiting, and without the guard; or a negative errno. */
int server_accept(const struct server *server, struct client *client);
/* From a client's process */
void server_shut_down(const struct server *server);

#endif
