/* SPDX-License-Identifier: GPL-2.0 */
/* A kthread on one CPU, which runs its streams as they become ready */
#ifndef SGEN_WORKER_H
#define SGEN_WORKER_H

#include <linux/mutex.h>

#include "core/supervisor.h"
#include "file.h"
#include "receive.h"
#include "stream.h"

/* What the workers of one run share */
struct sgen_worker_pool {
	struct sgen_run_state *run_state;
	const char *name;
	struct sgen_file *file; /* the flow's, or NULL */
	/* Called by a worker when a stream has changed its phase, or ended */
	void (*notify)(void *context);
	void *context;
	struct llist_head ended; /* streams that the workers have finished with */
	u32 next_tx_queue; /* 0 before the first worker; under the flow's lock */
};

struct sgen_worker {
	/* Under the flow's lock */
	struct sgen_pool_worker member;
	struct sgen_worker_pool *pool;
	struct task_struct *task;
	u32 tx_queue; /* for the driver datapath, modulo the device's number */

	struct llist_head woken ____cacheline_aligned;
	/* Held for each batch, so that a reader finds its streams at rest */
	struct mutex lock ____cacheline_aligned;

	/* The thread's own */
	struct list_head ready;
	struct timerqueue_head timers;
	struct sgen_txbuf *txbuf;
	struct sgen_rxbuf rxbuf;
};

static inline struct sgen_worker *to_worker(struct sgen_pool_worker *member)
{
	return container_of(member, struct sgen_worker, member);
}

struct sgen_worker *sgen_worker_start(struct sgen_worker_pool *pool, int cpu);
/* Only once it has handed back every stream.  Returns its CPU time. */
u64 sgen_worker_stop(struct sgen_worker *worker);
u64 sgen_worker_cpu_ns(const struct sgen_worker *worker);
/* From any context */
void sgen_worker_wake(struct sgen_stream *stream);

#endif
