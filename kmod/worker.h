/* SPDX-License-Identifier: GPL-2.0 */
/* A kthread on one CPU, which runs the machines of its streams as they are ready */
#ifndef SGEN_WORKER_H
#define SGEN_WORKER_H

#include <linux/mutex.h>

#include "receive.h"
#include "stream.h"

struct sgen_worker_pool;

struct sgen_worker {
	/* Under the flow's lock */
	struct sgen_worker_pool *pool;
	struct task_struct *task;
	struct list_head link;
	struct list_head streams;
	u32 stream_count;
	int cpu;
	u32 tx_queue; /* for the driver datapath, modulo the device's number */

	struct llist_head woken ____cacheline_aligned;
	/* Held for each batch, so that a reader finds its machines at rest */
	struct mutex lock ____cacheline_aligned;

	/* The thread's own */
	struct list_head ready;
	struct timerqueue_head timers;
	struct sgen_txbuf *txbuf;
	struct sgen_rxbuf rxbuf;
	struct sgen_histogram *latency;
};

struct sgen_worker *sgen_worker_start(struct sgen_worker_pool *pool, int cpu);
/* Only once it has handed back every stream.  Returns its CPU time. */
u64 sgen_worker_stop(struct sgen_worker *worker);
u64 sgen_worker_cpu_ns(const struct sgen_worker *worker);
/* From any context */
void sgen_worker_wake(struct sgen_stream *stream);

#endif
