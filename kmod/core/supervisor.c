// SPDX-License-Identifier: GPL-2.0
#include "supervisor.h"

void sgen_supervisor_init(struct sgen_supervisor *supervisor, const struct sgen_supervisor_ops *ops,
			  struct sgen_run_state *run_state)
{
	*supervisor = (struct sgen_supervisor){ .ops = ops, .run_state = run_state };
	INIT_LIST_HEAD(&supervisor->connecting);
	INIT_LIST_HEAD(&supervisor->connected);
	INIT_LIST_HEAD(&supervisor->ended);
	INIT_LIST_HEAD(&supervisor->workers);
}

void sgen_supervisor_add(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm)
{
	list_add_tail(&fsm->link, &supervisor->connecting);
}

static bool is_stopping(const struct sgen_supervisor *supervisor)
{
	return sgen_run_state_stopped_at(supervisor->run_state);
}

static struct sgen_fsm *first_stream(struct list_head *streams)
{
	return list_first_entry(streams, struct sgen_fsm, link);
}

static void destroy_stream(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm)
{
	list_del(&fsm->link);
	supervisor->ops->destroy(fsm);
	cond_resched();
}

static void destroy_streams(struct sgen_supervisor *supervisor, struct list_head *streams)
{
	while (!list_empty(streams))
		destroy_stream(supervisor, first_stream(streams));
}

/* This ends the run, unless it is a listener that persists. */
static void stream_failed(struct sgen_supervisor *supervisor, const struct sgen_error *error)
{
	sgen_run_state_stream_failed(supervisor->run_state, error, supervisor->ops->clock());
}

void sgen_supervisor_retire(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm)
{
	/* First, because closing may still add to its counters */
	supervisor->ops->close(fsm);
	if (fsm->worker)
		fsm->worker->stream_count--;
	fsm->worker = NULL;
	sgen_run_state_leave(supervisor->run_state, fsm, supervisor->ops->clock());
	list_move_tail(&fsm->link, &supervisor->ended);
	if (supervisor->ended_count < sgen_run_state_rows_kept(supervisor->run_state))
		supervisor->ended_count++;
	else
		destroy_stream(supervisor, first_stream(&supervisor->ended));
}

/* Each stream has a worker to itself while there are CPUs and memory for one. */
static struct sgen_pool_worker *choose_worker(struct sgen_supervisor *supervisor,
					      struct sgen_fsm *fsm, struct sgen_error *error)
{
	struct sgen_pool_worker *worker, *idlest = NULL;

	list_for_each_entry(worker, &supervisor->workers, link)
		if (!idlest || worker->stream_count < idlest->stream_count)
			idlest = worker;
	if (idlest && !idlest->stream_count)
		return idlest;

	worker = supervisor->ops->start_worker(supervisor, fsm, error);
	/* A CPU that was asked for and is refused must not go unnoticed. */
	if (!worker)
		return error->code == -EINVAL ? NULL : idlest;
	INIT_LIST_HEAD(&worker->streams);
	INIT_LIST_HEAD(&worker->idle);
	list_add_tail(&worker->link, &supervisor->workers);
	supervisor->workers_started++;
	return worker;
}

/* Move a stream from its list to a worker.  Returns false if it has been disposed of. */
static bool assign(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm)
{
	struct sgen_pool_worker *worker;
	struct sgen_error error;

	if (supervisor->ops->join(supervisor, fsm, &error)) {
		stream_failed(supervisor, &error);
		destroy_stream(supervisor, fsm);
		return false;
	}
	worker = choose_worker(supervisor, fsm, &error);
	if (worker) {
		fsm->worker = worker;
		fsm->latency = worker->latency;
		fsm->cpu = worker->cpu;
		list_move_tail(&fsm->link, &worker->streams);
		worker->stream_count++;
		if (!supervisor->ops->open(fsm, &error))
			return true;
	}
	sgen_run_state_fail(supervisor->run_state, &error, supervisor->ops->clock());
	sgen_fsm_fail(fsm, error.code);
	sgen_supervisor_retire(supervisor, fsm);
	return false;
}

static void start_stream(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm)
{
	if (assign(supervisor, fsm))
		supervisor->ops->wake(fsm);
}

static void wake_workers(struct sgen_supervisor *supervisor)
{
	struct sgen_pool_worker *worker;

	list_for_each_entry(worker, &supervisor->workers, link)
		supervisor->ops->wake_worker(worker);
}

/* Initiators start together, so that none has the path to itself at first. */
static void start_connected(struct sgen_supervisor *supervisor)
{
	if (list_empty(&supervisor->connected))
		return;
	while (!list_empty(&supervisor->connected) &&
	       assign(supervisor, first_stream(&supervisor->connected)))
		cond_resched();
	wake_workers(supervisor);
}

static void connect_failed(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm, int err)
{
	const struct sgen_settings *settings = &supervisor->run_state->settings;
	const struct sgen_address *peer = settings->connect.family ? &settings->connect :
								     &fsm->peer;
	struct sgen_error error;

	sgen_socket_connect_failed(settings, peer, err, &error);
	stream_failed(supervisor, &error);
}

/* Waiting for the connections in order takes one watch, and linear time. */
static u64 await_connections(struct sgen_supervisor *supervisor)
{
	const struct sgen_run_state *run_state = supervisor->run_state;
	const struct sgen_supervisor_ops *ops = supervisor->ops;
	bool asks = ops->connected && run_state->origin == SGEN_CONNECTED;
	struct sgen_fsm *fsm;
	u64 deadline;
	int err;

	supervisor->connected_ns = supervisor->connected_ns ?: ops->clock();
	while (!is_stopping(supervisor) && !list_empty(&supervisor->connecting)) {
		fsm = first_stream(&supervisor->connecting);
		err = asks ? ops->connected(supervisor, fsm) : 0;
		deadline = sgen_time_after(supervisor->connected_ns,
					   run_state->settings.idle_timeout);
		if (err == -EINPROGRESS && ops->clock() < deadline)
			return deadline;
		if (err)
			connect_failed(supervisor, fsm, err == -EINPROGRESS ? -ETIMEDOUT : err);
		else if (sgen_initiates(&run_state->settings))
			list_move_tail(&fsm->link, &supervisor->connected);
		else
			start_stream(supervisor, fsm);
		supervisor->connected_ns = ops->clock();
		cond_resched();
	}
	if (!is_stopping(supervisor))
		start_connected(supervisor);
	return SGEN_NEVER;
}

static bool serves(struct sgen_supervisor *supervisor, const struct sgen_address *peer)
{
	struct sgen_pool_worker *worker;
	struct sgen_fsm *fsm;

	list_for_each_entry(worker, &supervisor->workers, link)
		list_for_each_entry(fsm, &worker->streams, link)
			if (sgen_address_equal(&fsm->peer, peer))
				return true;
	return false;
}

static int accept_peer(struct sgen_supervisor *supervisor)
{
	bool connects = sgen_protocol_of(&supervisor->run_state->settings)->connects;
	struct sgen_fsm *fsm;
	int err;

	err = supervisor->ops->accept(supervisor, &fsm);
	if (err)
		return err == -ECONNABORTED ? 0 : err;
	list_add_tail(&fsm->link, &supervisor->connected);
	/* With no handshake to absorb it, a greeting may come twice. */
	if (!connects && serves(supervisor, &fsm->peer))
		destroy_stream(supervisor, fsm);
	else
		start_stream(supervisor, fsm);
	return 0;
}

/* This also gives back what the peers that have left had. */
static bool reserve_one_more(struct sgen_supervisor *supervisor)
{
	const struct sgen_run_state *run_state = supervisor->run_state;
	u64 streams = run_state->settings.streams;
	u64 expected = streams - min(run_state->joined, streams);

	return !supervisor->ops->reserve ||
	       supervisor->ops->reserve(supervisor, run_state->live + (expected ?: 1));
}

/* Returns when to look for peers again, unasked.  At a limit, they go on waiting. */
static u64 accept_peers(struct sgen_supervisor *supervisor)
{
	struct sgen_error error;
	int tries, err;

	for (tries = 0; tries < SGEN_ACCEPT_BATCH; tries++) {
		if (is_stopping(supervisor) || supervisor->run_state->live >= SGEN_STREAMS_MAX)
			return SGEN_NEVER;
		if (!reserve_one_more(supervisor))
			return supervisor->ops->clock() + SGEN_ACCEPT_RETRY_NS;
		err = accept_peer(supervisor);
		if (err == -EAGAIN) {
			supervisor->awaits_peers = true;
			return SGEN_NEVER;
		}
		if (err) {
			sgen_fail_errno(&error, err, "cannot accept a peer");
			stream_failed(supervisor, &error);
			return supervisor->ops->clock() + SGEN_ACCEPT_RETRY_NS;
		}
		cond_resched();
	}
	return 0;
}

static void close_unassigned(struct sgen_supervisor *supervisor)
{
	supervisor->awaits_peers = false;
	supervisor->ops->stop_listening(supervisor);
	destroy_streams(supervisor, &supervisor->connecting);
	destroy_streams(supervisor, &supervisor->connected);
}

static void stop_workers(struct sgen_supervisor *supervisor)
{
	struct sgen_pool_worker *worker;

	while (!list_empty(&supervisor->workers)) {
		worker = list_first_entry(&supervisor->workers, struct sgen_pool_worker, link);
		list_del(&worker->link);
		supervisor->cpu_ns += supervisor->ops->stop_worker(supervisor, worker);
	}
}

u64 sgen_supervisor_advance(struct sgen_supervisor *supervisor)
{
	struct sgen_run_state *run_state = supervisor->run_state;
	u64 again, review;

	if (run_state->over)
		return SGEN_NEVER;
	supervisor->awaits_peers = false;
	if (run_state->origin == SGEN_ACCEPTED)
		again = accept_peers(supervisor);
	else
		again = await_connections(supervisor);
	review = sgen_run_state_review(run_state, supervisor->ops->clock());

	if (is_stopping(supervisor) && !supervisor->winding_up) {
		supervisor->winding_up = true;
		wake_workers(supervisor);
		close_unassigned(supervisor);
	}
	if (!run_state->over)
		return min(again, review);
	close_unassigned(supervisor);
	stop_workers(supervisor);
	return SGEN_NEVER;
}

void sgen_supervisor_report(const struct sgen_supervisor *supervisor, struct sgen_stats *stats)
{
	sgen_run_state_report(supervisor->run_state, stats);
	sgen_stats_set(stats, SGEN_STAT_WORKERS, supervisor->workers_started);
	sgen_stats_set(stats, SGEN_STAT_WORKER_CPU_NS, supervisor->cpu_ns);
}

void sgen_supervisor_free(struct sgen_supervisor *supervisor)
{
	close_unassigned(supervisor);
	destroy_streams(supervisor, &supervisor->ended);
}
