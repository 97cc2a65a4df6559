/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the user engine, which is laid out as the module is */
#ifndef SGEN_ENGINE_USER_H
#define SGEN_ENGINE_USER_H

#include <pthread.h>

#include "core/supervisor.h"
#include "engine.h"
#include "lib/os.h"
#include "user_topology.h"

/* How a flow does its I/O; constant once its first stream has joined */
struct user_mode {
	bool best;
	bool shared; /* the sockets will be used again: never shut them down */
	struct payload_source *payload_source; /* or NULL */
	int file; /* -1 without one */
	u64 file_size;
	enum sgen_copy send_copy; /* why a byte stream cannot use sendfile(), if it cannot */
};

struct user_stream {
	struct sgen_fsm fsm;
	struct fd_socket socket;
	int home_fd; /* with `reconnect`, while @socket is a connection */
	struct user_mode *mode;
	struct user_worker *worker;

	/* Its worker's */
	struct list_head turn; /* ready, or finished with */
	int timer_fd;
	u64 timer_ns; /* 0 if it is not set */
	bool queued;
	enum sgen_readiness watched;
	bool shut;
	u32 retransmits_before;
};

struct user_buffers {
	u8 *out;
	int pages; /* @out again, as a file for sendfile(); or -1 */
	u8 *in;
	int messages; /* datagrams that @in has room for */
};

struct user_worker {
	struct sgen_pool_worker member; /* under the flow's lock */
	const struct sgen_run_state *run_state;
	int notify_fd; /* an eventfd, for a stream's change of phase or end */
	pthread_t thread;
	int epoll_fd;
	int wake_fd;
	atomic_bool quit;
	struct user_buffers buffers;
	struct list_head ready;

	/* The lock is held for each batch; the turnstile lets others get at it. */
	pthread_mutex_t turnstile;
	pthread_mutex_t lock;
	struct list_head finished;
};

struct user_flow {
	struct engine engine;
	pthread_t thread; /* the supervisor's */
	int notify_fd;
	struct user_mode mode;

	pthread_mutex_t lock; /* over all that follows */
	int listener;
	struct user_topology topology;
	struct sgen_supervisor supervisor;
	struct sgen_run_state run_state;
};

static inline struct user_stream *to_stream(struct sgen_fsm *fsm)
{
	return container_of(fsm, struct user_stream, fsm);
}

static inline struct user_worker *to_worker(struct sgen_pool_worker *member)
{
	return container_of(member, struct user_worker, member);
}

/* user_ops.c */
extern const struct sgen_supervisor_ops user_supervisor_ops;
/* The stream takes the descriptor. */
struct sgen_fsm *user_stream_create(struct user_flow *flow, int fd);

/* user_reconnect.c */
extern const struct sgen_reconnect_ops user_reconnect_ops;

/* user_worker.c */
struct user_worker *user_worker_start(struct sgen_run_state *run_state, bool best, int cpu,
				      int notify_fd, struct sgen_error *error);
/* Only once it has handed back every stream.  Returns its CPU time. */
u64 user_worker_stop(struct user_worker *worker);
u64 user_worker_cpu_ns(const struct user_worker *worker);
int user_worker_add(struct user_worker *worker, struct user_stream *stream,
		    struct sgen_error *error);
void user_worker_wake(struct user_stream *stream);
/* For the worker itself, before the stream's descriptor changes */
void user_worker_unwatch(struct user_stream *stream);
/* Hold the worker still between two batches. */
void user_worker_lock(struct user_worker *worker);
void user_worker_unlock(struct user_worker *worker);

/* user_io.c */
/* Must a receiver copy the payload, even at its best? */
bool user_reads_payload(const struct sgen_settings *settings);
void user_buffers_init(struct user_buffers *buffers, const struct sgen_run_state *run_state,
		       bool best);
void user_buffers_free(struct user_buffers *buffers);
int user_stream_join(struct user_stream *stream, struct sgen_run_state *run_state,
		     struct sgen_error *error);

#endif
