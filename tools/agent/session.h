/* SPDX-License-Identifier: GPL-2.0 */
/* An agent's state, which setup.c prepares and agent.c runs */
#ifndef SGEN_AGENT_SESSION_H
#define SGEN_AGENT_SESSION_H

#include "agent.h"
#include "host/hold.h"
#include "meter.h"

struct agent_flow {
	struct sgen_settings settings;
	const struct engine_ops *engine;
	struct sockets sockets; /* until the measured run takes them */
	struct sockets listener; /* MPTCP's, through which further subflows join */
	struct meter meter; /* it has an engine while it runs */
	bool warming_up;
	bool owes_began;
};

struct session {
	struct channel *channel;
	const struct hosting *hosting;
	struct agent_flow flows[FLOWS_MAX];
	u32 flow_count;
	u64 interval_ns;
	enum drop_tracing tracing;
	u64 start_heard_ns; /* of the initiators; both ends hear of it at about the same time */
	u64 test_deadline_ns;
	u64 paid_ns; /* when --max-rate will have allowed for all that was sent */
	int tests;
	struct snapshot *observation; /* of others' test, while that runs */
	struct drop_trace *observed_drops;
	struct hold *holds;
};

/* Each handles the message of its name, and answers it. */
int session_listen(struct session *session, json_t *message, struct sgen_error *error);
int session_connect(struct session *session, json_t *message, struct sgen_error *error);
int session_observe(struct session *session, json_t *message, struct sgen_error *error);
int session_tell(struct session *session, json_t *message, struct sgen_error *error);
int session_configure(struct session *session, json_t *message, struct sgen_error *error);
void session_clear(struct session *session);
/* One flow's settings, from a request */
int read_settings(json_t *object, bool stranger, struct sgen_settings *settings,
		  struct sgen_error *error);

#endif
