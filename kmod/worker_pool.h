/* SPDX-License-Identifier: GPL-2.0 */
/* The workers of one run: which CPUs they take, and which streams each serves */
#ifndef SGEN_WORKER_POOL_H
#define SGEN_WORKER_POOL_H

#include "file.h"
#include "stream.h"
#include "topology.h"

struct sgen_worker_pool {
	struct sgen_run_state *run_state;
	const char *name;
	struct sgen_file *file; /* the flow's, or NULL */
	/* Called by a worker when a stream has changed its phase, or ended */
	void (*notify)(void *context);
	void *context;

	struct sgen_placement placement;
	struct list_head workers;
	struct llist_head ended; /* streams that the workers have finished with */
	u64 cpu_ns; /* of the workers that have gone */
	u32 hired;
};

/* All of these are called under the flow's lock. */
int sgen_worker_pool_init(struct sgen_worker_pool *pool, struct sgen_run_state *run_state,
			  const char *name, void (*notify)(void *context), void *context);
/* Give a stream to a worker, which leaves it alone until it is woken. */
int sgen_worker_pool_assign(struct sgen_worker_pool *pool, struct sgen_stream *stream,
			    struct sgen_error *error);
/* Take back a stream that was on the crew's ended list. */
void sgen_worker_pool_release(struct sgen_stream *stream);
void sgen_worker_pool_wake_all(struct sgen_worker_pool *pool);
/* Only once every stream has been taken back; it may be repeated. */
void sgen_worker_pool_dismiss(struct sgen_worker_pool *pool);
/* Call @visit for each assigned stream, while its worker stands still. */
void sgen_worker_pool_visit(struct sgen_worker_pool *pool,
			    void (*visit)(struct sgen_fsm *fsm, void *context), void *context);
bool sgen_worker_pool_serves(struct sgen_worker_pool *pool, const struct sgen_address *peer);
u64 sgen_worker_pool_cpu_ns(struct sgen_worker_pool *pool);

#endif
