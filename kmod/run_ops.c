// SPDX-License-Identifier: GPL-2.0
/* The operations through which the core's supervisor drives a run in the module */
#include "budget.h"
#include "run.h"

static struct sgen_run *to_run(struct sgen_supervisor *supervisor)
{
	return container_of(supervisor, struct sgen_run, supervisor);
}

static int sgen_run_accept(struct sgen_supervisor *supervisor, struct sgen_fsm **fsm)
{
	struct sgen_run *run = to_run(supervisor);
	struct sgen_stream *stream = sgen_stream_create(run->transport);
	int err;

	if (!stream)
		return -ENOMEM;
	if (run->transport->accept)
		err = run->transport->accept(&stream->endpoint, &run->listener,
					     &run->run_state.settings);
	else
		err = sgen_endpoint_accept(&stream->endpoint, &run->listener);
	if (err) {
		sgen_stream_destroy(stream);
		return err;
	}
	sgen_endpoint_peer(&stream->endpoint, &stream->fsm.peer);
	*fsm = &stream->fsm;
	return 0;
}

u64 sgen_run_cost(const struct sgen_run *run, u32 sockets)
{
	return sgen_budget_estimate(&run->run_state, sockets, run->supervisor.ended_count,
				    run->file_size);
}

static bool sgen_run_reserve(struct sgen_supervisor *supervisor, u32 sockets)
{
	struct sgen_run *run = to_run(supervisor);

	return sgen_budget_resize(&run->reserved, sgen_run_cost(run, sockets));
}

static int sgen_run_connected(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm)
{
	struct sgen_endpoint *endpoint = &to_stream(fsm)->endpoint;
	struct sgen_run *run = to_run(supervisor);
	int err;

	sgen_watch_start(&run->watch, endpoint->sock, EPOLLOUT, run->pool.notify,
			 run->pool.context);
	err = sgen_endpoint_connected(endpoint);
	if (err != -EINPROGRESS)
		sgen_watch_stop(&run->watch);
	sgen_endpoint_peer(endpoint, &fsm->peer);
	return err;
}

static void sgen_run_stop_listening(struct sgen_supervisor *supervisor)
{
	struct sgen_run *run = to_run(supervisor);

	sgen_watch_stop(&run->watch);
	sgen_endpoint_close(&run->listener, false);
}

static int sgen_run_join(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm,
			 struct sgen_error *error)
{
	struct sgen_run *run = to_run(supervisor);

	return sgen_stream_join(to_stream(fsm), &run->run_state, run->file_size, error);
}

static int sgen_run_open_stream(struct sgen_fsm *fsm, struct sgen_error *error)
{
	struct sgen_stream *stream = to_stream(fsm);

	stream->worker = to_worker(fsm->worker);
	return stream->transport->open ? stream->transport->open(stream, error) : 0;
}

static void sgen_run_wake_stream(struct sgen_fsm *fsm)
{
	sgen_worker_wake(to_stream(fsm));
}

static void sgen_run_close_stream(struct sgen_fsm *fsm)
{
	struct sgen_stream *stream = to_stream(fsm);

	if (stream->worker && stream->transport->close)
		stream->transport->close(stream);
	stream->worker = NULL;
	sgen_endpoint_close(&stream->endpoint, fsm->undelivered);
}

static void sgen_run_destroy_stream(struct sgen_fsm *fsm)
{
	sgen_stream_destroy(to_stream(fsm));
}

static struct sgen_pool_worker *sgen_run_start_worker(struct sgen_supervisor *supervisor,
						      struct sgen_fsm *fsm,
						      struct sgen_error *error)
{
	struct sgen_run *run = to_run(supervisor);
	struct sgen_worker *worker;
	int cpu;

	cpu = sgen_topology_claim(&run->placement, to_stream(fsm));
	if (cpu < 0) {
		sgen_fail(error, cpu, "none of the CPUs in cpus is online");
		return NULL;
	}
	worker = sgen_worker_start(&run->pool, cpu);
	if (IS_ERR(worker)) {
		sgen_topology_release(&run->placement, cpu);
		sgen_fail_errno(error, PTR_ERR(worker), "cannot start a worker");
		return NULL;
	}
	return &worker->member;
}

static void sgen_run_wake_worker(struct sgen_pool_worker *worker)
{
	struct sgen_fsm *fsm;

	list_for_each_entry(fsm, &worker->streams, link)
		sgen_run_wake_stream(fsm);
}

static u64 sgen_run_stop_worker(struct sgen_supervisor *supervisor, struct sgen_pool_worker *worker)
{
	sgen_topology_release(&to_run(supervisor)->placement, worker->cpu);
	return sgen_worker_stop(to_worker(worker));
}

const struct sgen_supervisor_ops sgen_run_ops = {
	.clock = ktime_get_ns,
	.accept = sgen_run_accept,
	.reserve = sgen_run_reserve,
	.connected = sgen_run_connected,
	.stop_listening = sgen_run_stop_listening,
	.join = sgen_run_join,
	.open = sgen_run_open_stream,
	.wake = sgen_run_wake_stream,
	.close = sgen_run_close_stream,
	.destroy = sgen_run_destroy_stream,
	.start_worker = sgen_run_start_worker,
	.wake_worker = sgen_run_wake_worker,
	.stop_worker = sgen_run_stop_worker,
};
