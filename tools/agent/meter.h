/* SPDX-License-Identifier: GPL-2.0 */
/* Runs one end of a flow on an engine, and turns its samples into results */
#ifndef SGEN_AGENT_METER_H
#define SGEN_AGENT_METER_H

#include "engine/engine.h"
#include "host/drop_trace.h"
#include "interval_clock.h"
#include "model/flow_result.h"

struct meter {
	struct engine *engine;
	struct sgen_settings settings;
	struct sgen_stats stats; /* the latest sample */
	u64 sampled_ns;
	struct sgen_error failure;
	u64 started_ns; /* when traffic was first seen; 0 before that */
	struct interval_clock clock;
	struct sgen_address peer; /* one of the peers, once any is known */
	/* These three are NULL unless host counters are wanted. */
	struct stall_watch *stall_watch;
	struct sampler *sampler;
	struct snapshot *snapshot;
	u64 snapshot_began_ns;
	enum drop_tracing tracing;
	struct drop_trace *drop_trace; /* NULL while a listener waits for its first peer */
	char first_device[IFNAMSIZ]; /* where the route led when the snapshot began */
	/* These are filled once the flow is over. */
	struct socket_samples sockets;
	u64 settled_ns; /* when the devices' counters will include all the traffic */
	struct host_snapshot host;
};

/* The sockets become the engine's, even on failure. */
int meter_start(struct meter *meter, const struct engine_ops *engine,
		const struct sgen_settings *settings, struct sockets *sockets, u64 period_ns,
		struct sgen_error *error);
/* The same, and the result then has a snapshot of this host, and of any stall. */
int meter_start_with_snapshot(struct meter *meter, const struct engine_ops *engine,
			      const struct sgen_settings *settings, struct sockets *sockets,
			      u64 period_ns, bool shows_log, enum drop_tracing tracing,
			      struct sgen_error *error);
void meter_destroy(struct meter *meter);
int meter_sample(struct meter *meter, struct sgen_error *error);
/* When the next sample is wanted, on the monotonic clock */
u64 meter_due(const struct meter *meter);
void meter_stop(struct meter *meter);

static inline bool meter_is_over(const struct meter *meter)
{
	return !sgen_state_is_active(meter->stats.value[SGEN_STAT_STATE]);
}

/* Without a limit, being stopped is the only way to end. */
static inline bool runs_until_stopped(const struct sgen_settings *settings)
{
	return settings->persist ||
	       (settings->duration == SGEN_NEVER && settings->bytes == SGEN_NEVER &&
		settings->count == SGEN_NEVER);
}

/* Fails unless the flow, which is over, made the measurement it was asked for. */
int meter_judge(struct meter *meter, struct sgen_error *error);
/* Gives an interval that the latest sample has ended.  Call it until it returns false. */
bool meter_interval(struct meter *meter, struct end_interval *interval);

/* The caller frees what these three return.  The first waits until `settled_ns`. */
struct flow_result meter_result(struct meter *meter);
struct histogram meter_histogram(struct meter *meter);
/* In the order of their indexes.  An initiator fills `sender`, and a responder `receiver`. */
struct stream_list meter_streams(struct meter *meter);

#endif
