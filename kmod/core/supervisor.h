/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The supervisor takes a run's streams from their connection to their end.  It waits
 * for connections, accepts peers, starts workers, shares the streams out, and winds the
 * run up.  Both engines follow this policy, and supply only the operations.
 *
 * An engine makes one call at a time, from outside its workers.
 */
#ifndef SGEN_CORE_SUPERVISOR_H
#define SGEN_CORE_SUPERVISOR_H

#include "fsm.h"

/* Peers accepted in one call, so that a flood does not keep the flow's lock */
#define SGEN_ACCEPT_BATCH 64
/* Nothing announces that there is memory, or a descriptor, again. */
#define SGEN_ACCEPT_RETRY_NS (200 * NSEC_PER_MSEC)

/* The supervisor's part of an engine's worker */
struct sgen_pool_worker {
	struct list_head link;
	struct list_head streams;
	u32 stream_count;
	struct list_head idle; /* the worker's own: its streams that wait to accept a connection */
	/* Set by the engine */
	int cpu;
	struct sgen_histogram *latency;
};

struct sgen_supervisor;

/* None of these waits for the network.  The engine calls again when a socket has news. */
struct sgen_supervisor_ops {
	u64 (*clock)(void);

	/*
	 * Make a stream for the listener's next peer.  Returns -EAGAIN if there is none,
	 * and -ECONNABORTED to pass one over.  Without connections, it sets the fsm's peer.
	 */
	int (*accept)(struct sgen_supervisor *supervisor, struct sgen_fsm **fsm);
	/* Optional: reserve memory for this many open sockets, if it can be had. */
	bool (*reserve)(struct sgen_supervisor *supervisor, u32 sockets);
	/*
	 * Optional: set the fsm's peer, and return 0 if it is connected, -EINPROGRESS, or
	 * why it never will be.
	 */
	int (*connected)(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm);
	/* Close the listener, and stop watching for connections.  It may be repeated. */
	void (*stop_listening)(struct sgen_supervisor *supervisor);

	/* Find the stream's path, and call sgen_run_state_join(). */
	int (*join)(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm,
		    struct sgen_error *error);
	/* The stream has been given a worker, which leaves it alone until it is woken. */
	int (*open)(struct sgen_fsm *fsm, struct sgen_error *error);
	/* Have it run for the first time. */
	void (*wake)(struct sgen_fsm *fsm);
	/* It has ended.  Close its socket, with a reset if data is undelivered. */
	void (*close)(struct sgen_fsm *fsm);
	/* Free it, and reset its socket if that is still open. */
	void (*destroy)(struct sgen_fsm *fsm);

	/*
	 * Start a worker on a CPU that suits @fsm.  It fails with -ENXIO if the flow has
	 * all the CPUs that it may have, and with -EINVAL if the CPU is refused.
	 */
	struct sgen_pool_worker *(*start_worker)(struct sgen_supervisor *supervisor,
						 struct sgen_fsm *fsm, struct sgen_error *error);
	/* Have each of its streams run once more. */
	void (*wake_worker)(struct sgen_pool_worker *worker);
	/* It has no streams.  Free it, and return its CPU time. */
	u64 (*stop_worker)(struct sgen_supervisor *supervisor, struct sgen_pool_worker *worker);
};

struct sgen_supervisor {
	const struct sgen_supervisor_ops *ops;
	struct sgen_run_state *run_state;

	/* A stream is on one of these lists, or on its worker's. */
	struct list_head connecting;
	struct list_head connected; /* Initiators wait here for one another. */
	struct list_head ended; /* kept for their rows */
	u32 ended_count;
	u64 connected_ns; /* when the last connection was made */
	bool awaits_peers; /* Only then need the listener be watched. */
	bool winding_up;

	/* The worker pool */
	struct list_head workers;
	u32 workers_started;
	u64 cpu_ns; /* of the workers that have stopped */
};

void sgen_supervisor_init(struct sgen_supervisor *supervisor, const struct sgen_supervisor_ops *ops,
			  struct sgen_run_state *run_state);
/* Take a stream whose socket the engine has made, before the first advance. */
void sgen_supervisor_add(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm);
/* Take back a stream that its worker has finished with, and then advance. */
void sgen_supervisor_retire(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm);
/*
 * Do whatever is due, and return when to be called again unasked.  Once the run state
 * says that it is over, no socket is open and no worker is left.
 */
u64 sgen_supervisor_advance(struct sgen_supervisor *supervisor);
/* The run's statistics, except those of the workers that are running, and of their streams */
void sgen_supervisor_report(const struct sgen_supervisor *supervisor, struct sgen_stats *stats);
/* Only for a run that is over, or that never advanced */
void sgen_supervisor_free(struct sgen_supervisor *supervisor);

#endif
