/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flow from one `start` to its end: all that happens to its sockets, apart
 * from the data path.  Everything here is called under the flow's lock.
 */
#ifndef SGEN_RUN_H
#define SGEN_RUN_H

#include "adopt.h"
#include "topology.h"
#include "worker.h"

struct sgen_run {
	struct sgen_run_state run_state;
	struct sgen_supervisor supervisor;
	struct sgen_worker_pool pool;
	struct sgen_placement placement;
	const struct sgen_transport *transport;
	u64 file_size;
	u64 reserved; /* its share of the memory budget */

	struct sgen_endpoint listener; /* or, with `reconnect`, the home socket of every stream */
	/* On the listener, or on the first stream that is still connecting */
	struct sgen_watch watch;
};

struct sgen_run_request {
	const char *name;
	const struct sgen_settings *settings;
	const struct sgen_adoption *adoption;
	struct sgen_file *file; /* NULL without one; it outlasts the workers */
	struct net *net; /* NULL if it has gone */
	/* Asks, from any context, for a call of sgen_run_advance() */
	void (*notify)(void *context);
	void *context;
};

/* Check the whole set-up and open its sockets.  Returns NULL on failure. */
struct sgen_run *sgen_run_create(const struct sgen_run_request *request, struct sgen_error *error);
/* Do whatever is due, and return when to be called again unasked. */
u64 sgen_run_advance(struct sgen_run *run);
/* Only for a run that is over */
void sgen_run_destroy(struct sgen_run *run);
/* Can this kernel do what the one setting asks for? */
int sgen_run_check_setting(const struct sgen_settings *settings, enum sgen_setting_id id,
			   struct sgen_error *error);

/* run_ops.c */
extern const struct sgen_supervisor_ops sgen_run_ops;
/* The memory that the run may take with this many open sockets */
u64 sgen_run_cost(const struct sgen_run *run, u32 sockets);

#endif
