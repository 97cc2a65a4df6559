// SPDX-License-Identifier: GPL-2.0
/* The operations through which the core's supervisor drives the user engine */
#include <sys/timerfd.h>

#include "user.h"

static struct user_flow *flow_of(struct sgen_supervisor *supervisor)
{
	return container_of(supervisor, struct user_flow, supervisor);
}

struct sgen_fsm *user_stream_create(struct user_flow *flow, int fd)
{
	struct user_stream *stream = allocate(sizeof(*stream));

	fd_socket_init(&stream->socket, fd);
	stream->mode = &flow->mode;
	stream->timer_fd = -1;
	/* If this process is killed, its sockets must not go on sending. */
	if (flow->run_state.origin != SGEN_RECONNECTING)
		socket_set_abort(fd, true);
	return &stream->fsm;
}

/* It is never asked to accept without connections: dial_answer() has done that. */
static int accept_stream(struct sgen_supervisor *supervisor, struct sgen_fsm **fsm)
{
	struct user_flow *flow = flow_of(supervisor);
	int fd = or_errno(accept4(flow->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));

	if (fd < 0)
		return fd;
	*fsm = user_stream_create(flow, fd);
	return 0;
}

static void stop_listening(struct sgen_supervisor *supervisor)
{
	struct user_flow *flow = flow_of(supervisor);

	if (flow->listener >= 0)
		close(flow->listener);
	flow->listener = -1;
}

static int join_stream(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm,
		       struct sgen_error *error)
{
	struct user_stream *stream = to_stream(fsm);

	/* Made here, so that a lack of descriptors costs only this stream, as it does in accept */
	stream->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (stream->timer_fd < 0)
		return sgen_fail_errno(error, -errno, "cannot make a timer for a stream");
	/* Put back what the last flow on a shared socket took off at its end. */
	if (supervisor->run_state->settings.cork)
		sgen_socket_set_int(&stream->socket.socket, IPPROTO_TCP, TCP_CORK, 1);
	return user_stream_join(stream, supervisor->run_state, error);
}

static int open_stream(struct sgen_fsm *fsm, struct sgen_error *error)
{
	return user_worker_add(to_worker(fsm->worker), to_stream(fsm), error);
}

/* Its worker has not seen it yet, so need not be held. */
static void wake_stream(struct sgen_fsm *fsm)
{
	user_worker_wake(to_stream(fsm));
}

static void close_descriptors(struct user_stream *stream)
{
	if (stream->socket.fd >= 0)
		close(stream->socket.fd);
	if (stream->timer_fd >= 0)
		close(stream->timer_fd);
	stream->socket.fd = -1;
	stream->timer_fd = -1;
}

static void close_stream(struct sgen_fsm *fsm)
{
	struct user_stream *stream = to_stream(fsm);

	/* A listener's connections would inherit it. */
	if (fsm->run_state->origin != SGEN_RECONNECTING)
		socket_set_abort(stream->socket.fd, fsm->undelivered || stream->mode->shared);
	close_descriptors(stream);
}

static void destroy_stream(struct sgen_fsm *fsm)
{
	close_descriptors(to_stream(fsm));
	sgen_fsm_free(fsm);
	free(to_stream(fsm));
}

static struct sgen_pool_worker *start_worker(struct sgen_supervisor *supervisor,
					     struct sgen_fsm *fsm, struct sgen_error *error)
{
	struct user_flow *flow = flow_of(supervisor);
	struct user_worker *worker;
	int cpu;

	cpu = user_topology_claim(&flow->topology, to_stream(fsm)->socket.fd);
	if (cpu < 0) {
		sgen_fail(error, cpu, "none of the CPUs in cpus is online");
		return NULL;
	}
	worker = user_worker_start(&flow->run_state, flow->mode.best, cpu, flow->notify_fd, error);
	return worker ? &worker->member : NULL;
}

static void wake_worker(struct sgen_pool_worker *worker)
{
	struct sgen_fsm *fsm;

	user_worker_lock(to_worker(worker));
	list_for_each_entry(fsm, &worker->streams, link)
		user_worker_wake(to_stream(fsm));
	user_worker_unlock(to_worker(worker));
}

static u64 stop_worker(struct sgen_supervisor *supervisor, struct sgen_pool_worker *worker)
{
	return user_worker_stop(to_worker(worker));
}

const struct sgen_supervisor_ops user_supervisor_ops = {
	.clock = now_ns,
	.accept = accept_stream,
	.stop_listening = stop_listening,
	.join = join_stream,
	.open = open_stream,
	.wake = wake_stream,
	.close = close_stream,
	.destroy = destroy_stream,
	.start_worker = start_worker,
	.wake_worker = wake_worker,
	.stop_worker = stop_worker,
};
