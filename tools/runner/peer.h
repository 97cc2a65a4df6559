/* SPDX-License-Identifier: GPL-2.0 */
/* An agent as the runner sees it: started or reached, and past its hello */
#ifndef SGEN_RUNNER_PEER_H
#define SGEN_RUNNER_PEER_H

#include "agent/agent.h"
#include "deploy.h"

#define OBSERVERS_MAX 4

struct peer_options {
	const char *near; /* NULL for the local host, or else a peer that can be started */
	const char *far;
	const struct sgen_settings *settings; /* for bind and device */
	int family;
	int port; /* -1 for the usual */
	const char *to; /* the data address, or NULL to ask the agent */
	const char *program; /* that ssh runs on the remote host */
	struct deployment deployment; /* which takes its place */
	const char *loop; /* "eth0,eth1", two ports that stand for both peers; or NULL */
	const char *observers[OBSERVERS_MAX + 1]; /* peers on the path; it ends with NULL */
	bool interrupts_link; /* so the agent is asked to wait for @silence_ns too */
	bool takes_no_data; /* so it needs no address for any */
	bool mtu_may_shrink; /* under the control connection */
	struct key key;
	u64 silence_ns;
};

struct peer {
	const char *name; /* as the user wrote it; NULL for the local host */
	struct channel channel;
	pid_t child;
	struct sgen_address address; /* for data */
	char machine[40];
	bool knows_began; /* the message, which an older agent refuses */
	bool knows_unique; /* the payload */
	bool knows_sizes; /* several in one flow */
	bool changes_devices; /* so it has them to put back when it ends */
	bool deployed;
	bool lost;
};

/* Does @name start its own agent, rather than name a running server? */
bool peer_is_started(const char *name);
/* @name is HOST[:PORT], ssh:HOST, netns:NAME, or NULL for the local host. */
int peer_open(struct peer *peer, const char *name, const struct peer_options *options,
	      struct sgen_error *error);
void peer_close(struct peer *peer);
/* The next message, if it is of that type and comes in time; else the peer is given up. */
json_t *peer_expect(struct peer *peer, const char *type, u64 patience_ns, struct sgen_error *error);
/* Give the peer up for @cause, which @error then tells with its name. */
int peer_fail(struct peer *peer, const struct sgen_error *cause, struct sgen_error *error);
/* Likewise for the error that it has sent, or a message that is out of place */
int peer_fail_for(struct peer *peer, const json_t *message, struct sgen_error *error);

#endif
