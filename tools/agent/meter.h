/* SPDX-License-Identifier: GPL-2.0 */
/* One flow at this end: an engine, and its figures as a result has them */
#ifndef SGEN_AGENT_METER_H
#define SGEN_AGENT_METER_H

#include <jansson.h>

#include "engine/engine.h"
#include "interval_clock.h"

struct meter {
	struct engine *engine;
	struct sgen_settings settings;
	struct sgen_stats stats; /* the latest sample */
	u64 sampled_ns;
	struct sgen_error failure;
	u64 started_ns; /* when traffic was first seen; 0 before that */
	struct interval_clock clock;
	struct sgen_address peer; /* one of them, once any is known */
	struct sampler *sampler; /* this and the survey are NULL unless facts are wanted */
	struct snapshot *snapshot;
	u64 surveyed_ns; /* when that began */
	char first_device[IFNAMSIZ]; /* where the route led then */
	/* Once the flow is over */
	json_t *sockets; /* what the sampler saw */
	u64 settled_ns; /* when the devices' counters will have all of it */
	json_t *facts;
};

/* The sockets become the engine's, even on failure. */
int meter_start(struct meter *meter, const struct engine_ops *engine,
		const struct sgen_settings *settings, struct sockets *sockets, u64 period_ns,
		struct sgen_error *error);
/* The same, and its figures then have this machine's `facts`. */
int meter_start_with_facts(struct meter *meter, const struct engine_ops *engine,
			   const struct sgen_settings *settings, struct sockets *sockets,
			   u64 period_ns, struct sgen_error *error);
void meter_destroy(struct meter *meter);
int meter_sample(struct meter *meter, struct sgen_error *error);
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
/* An interval that the latest sample has ended.  Call it until it returns NULL. */
json_t *meter_interval(struct meter *meter);
/* This waits until `settled_ns`. */
json_t *meter_figures(struct meter *meter);
/* [from_ns, to_ns, count] for each bucket of round-trip times */
json_t *meter_histogram(struct meter *meter);
/* Each stream's figures, under the key @side */
json_t *meter_streams(struct meter *meter, const char *side);

#endif
