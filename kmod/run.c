// SPDX-License-Identifier: GPL-2.0
#include <linux/list_sort.h>
#include <linux/sched/signal.h>

#include "budget.h"
#include "run.h"
#include "worker.h"

/* Accepted in one go, so that a flood does not keep the flow's lock */
#define SGEN_ACCEPT_BATCH 64
/* Nobody tells a run when there is memory again. */
#define SGEN_RETRY_NS (200 * NSEC_PER_MSEC)

int sgen_run_check_setting(const struct sgen_settings *settings, enum sgen_setting_id id,
			   struct sgen_error *error)
{
	if (id == SGEN_SETTING_protocol && !sgen_transport_get(settings->protocol))
		return sgen_fail(error, -EPROTONOSUPPORT,
				 "protocol: this kernel was built without %s",
				 sgen_protocol_name(settings->protocol));
	return id == SGEN_SETTING_cpus ? sgen_topology_check(settings, error) : 0;
}

/* Returns the enum sgen_origin of the streams. */
static int sgen_run_check(const struct sgen_run_request *request, struct sgen_error *error)
{
	const struct sgen_settings *settings = request->settings;
	enum sgen_copy copies = sgen_transport_get(settings->protocol)->copies;
	int err;

	err = sgen_settings_check(settings, request->adoption->count, error);
	if (!err)
		err = sgen_topology_check(settings, error);
	if (err)
		return err;
	if (copies && sgen_role_of(settings)->sends && settings->zerocopy == SGEN_ZEROCOPY_REQUIRE)
		return sgen_fail(error, -EOPNOTSUPP, "zerocopy is required, but %s",
				 sgen_copy_explain(copies));
	if (request->adoption->count)
		return sgen_adoption_check(request->adoption, settings, error);
	if (!request->net)
		return sgen_fail(error, -ENONET, "the flow's network namespace has been deleted");
	if (settings->connect.family)
		return SGEN_CONNECTED;
	if (sgen_protocol_of(settings)->connects || sgen_initiates(settings))
		return SGEN_ACCEPTED;
	return SGEN_UNCONNECTED;
}

static struct sgen_endpoint *sgen_run_new_endpoint(struct sgen_run *run, struct sgen_error *error)
{
	struct sgen_stream *stream;

	if (run->run_state.origin == SGEN_ACCEPTED)
		return &run->listener;
	cond_resched();
	if (fatal_signal_pending(current)) {
		sgen_fail_errno(error, -EINTR, "cannot open every socket");
		return NULL;
	}
	stream = sgen_stream_create(run->transport);
	if (!stream) {
		sgen_fail_errno(error, -ENOMEM, "cannot make a stream");
		return NULL;
	}
	list_add_tail(&stream->link, &run->connecting);
	return &stream->endpoint;
}

static int sgen_run_adopt(struct sgen_run *run, const struct sgen_adoption *adoption,
			  struct sgen_error *error)
{
	struct sgen_endpoint *endpoint;
	struct sgen_adopted *adopted;

	list_for_each_entry(adopted, &adoption->sockets, link) {
		endpoint = sgen_run_new_endpoint(run, error);
		if (!endpoint)
			return error->code;
		sgen_endpoint_adopt(endpoint, adopted->sock);
		if (sgen_socket_tune(&endpoint->socket, &run->run_state.settings, error))
			return error->code;
	}
	return 0;
}

static int sgen_run_open(struct sgen_run *run, struct net *net, struct sgen_error *error)
{
	const struct sgen_settings *settings = &run->run_state.settings;
	bool connects = run->run_state.origin == SGEN_CONNECTED;
	struct sgen_endpoint *endpoint;
	int err = 0;
	u32 i;

	for (i = 0; !err && i < (connects ? settings->streams : 1); i++) {
		endpoint = sgen_run_new_endpoint(run, error);
		if (!endpoint)
			return error->code;
		sgen_endpoint_init(endpoint, net);
		if (connects)
			err = sgen_socket_connect(&endpoint->socket, settings, i, error);
		else
			err = sgen_socket_listen(&endpoint->socket, settings, error);
	}
	return err;
}

static u64 sgen_run_cost(const struct sgen_run *run, u32 sockets)
{
	return sgen_budget_estimate(&run->run_state, sockets, run->ended_count, run->file_size);
}

static int sgen_run_get_sockets(struct sgen_run *run, const struct sgen_run_request *request,
				struct sgen_error *error)
{
	struct sgen_run_state *run_state = &run->run_state;
	u64 bytes;

	if (request->adoption->count && run_state->origin == SGEN_CONNECTED)
		run_state->settings.streams = request->adoption->count;
	bytes = sgen_run_cost(run, run_state->origin == SGEN_UNCONNECTED ?
					   1 :
					   run_state->settings.streams);
	if (!sgen_budget_resize(&run->reserved, bytes))
		return sgen_budget_refuse(bytes, error);
	if (request->adoption->count)
		return sgen_run_adopt(run, request->adoption, error);
	return sgen_run_open(run, request->net, error);
}

static int sgen_run_check_sockets(struct sgen_run *run, struct sgen_error *error)
{
	struct sgen_stream *stream;

	list_for_each_entry(stream, &run->connecting, link) {
		if (run->transport->check &&
		    run->transport->check(sgen_stream_sk(stream), &run->run_state, error))
			return error->code;
		cond_resched();
	}
	return 0;
}

static void sgen_run_destroy_streams(struct list_head *streams)
{
	struct sgen_stream *stream, *next;

	list_for_each_entry_safe(stream, next, streams, link) {
		list_del(&stream->link);
		sgen_stream_destroy(stream);
		cond_resched();
	}
}

static void sgen_run_close_unassigned(struct sgen_run *run)
{
	sgen_watch_stop(&run->watch);
	sgen_endpoint_close(&run->listener, false);
	sgen_run_destroy_streams(&run->connecting);
	sgen_run_destroy_streams(&run->connected);
}

void sgen_run_destroy(struct sgen_run *run)
{
	if (!run)
		return;
	sgen_run_close_unassigned(run);
	sgen_run_destroy_streams(&run->ended);
	sgen_worker_pool_dismiss(&run->pool);
	sgen_run_state_free(&run->run_state);
	sgen_budget_resize(&run->reserved, 0);
	kfree(run);
}

struct sgen_run *sgen_run_create(const struct sgen_run_request *request, struct sgen_error *error)
{
	int origin = sgen_run_check(request, error);
	struct sgen_run *run;

	if (origin < 0)
		return NULL;
	run = kzalloc(sizeof(*run), GFP_KERNEL);
	if (!run) {
		sgen_fail_errno(error, -ENOMEM, "cannot start");
		return NULL;
	}
	sgen_run_state_init(&run->run_state, request->settings, origin,
			    ktime_to_ns(ktime_mono_to_real(0)));
	if (sgen_worker_pool_init(&run->pool, &run->run_state, request->name, request->notify,
				  request->context)) {
		sgen_fail_errno(error, -ENOMEM, "cannot start");
		sgen_run_state_free(&run->run_state);
		kfree(run);
		return NULL;
	}
	run->transport = sgen_transport_for(request->settings);
	run->pool.file = request->file;
	run->file_size = request->file ? sgen_file_begin(request->file) : 0;
	INIT_LIST_HEAD(&run->connecting);
	INIT_LIST_HEAD(&run->connected);
	INIT_LIST_HEAD(&run->ended);

	if (sgen_run_get_sockets(run, request, error) || sgen_run_check_sockets(run, error)) {
		sgen_run_destroy(run);
		return NULL;
	}
	run->connected_ns = ktime_get_ns();
	if (run->listener.sock) {
		sgen_stats_set(&run->run_state.past, SGEN_STAT_LOCAL_PORT,
			       sgen_endpoint_port(&run->listener));
		sgen_watch_start(&run->watch, run->listener.sock, EPOLLIN, request->notify,
				 request->context);
	}
	return run;
}

static void sgen_run_retire(struct sgen_run *run, struct sgen_stream *stream)
{
	sgen_run_state_leave(&run->run_state, &stream->fsm, ktime_get_ns());
	sgen_endpoint_close(&stream->endpoint, stream->fsm.undelivered);
	list_move_tail(&stream->link, &run->ended);
	if (++run->ended_count > sgen_run_state_rows_kept(&run->run_state)) {
		stream = list_first_entry(&run->ended, struct sgen_stream, link);
		list_del(&stream->link);
		sgen_stream_destroy(stream);
		run->ended_count--;
	}
}

static void sgen_run_take_back(struct sgen_run *run, struct sgen_stream *stream)
{
	if (run->transport->close)
		run->transport->close(stream);
	sgen_worker_pool_release(stream);
}

static void sgen_run_reap(struct sgen_run *run)
{
	struct llist_node *ended = llist_reverse_order(llist_del_all(&run->pool.ended));
	struct sgen_stream *stream, *next;

	llist_for_each_entry_safe(stream, next, ended, handover) {
		sgen_run_take_back(run, stream);
		sgen_run_retire(run, stream);
		cond_resched();
	}
}

/* Take a stream off its list, and give it to a worker; else dispose of it. */
static bool sgen_run_enlist(struct sgen_run *run, struct sgen_stream *stream)
{
	struct sgen_error error;

	if (sgen_stream_join(stream, &run->run_state, run->file_size, &error)) {
		sgen_run_state_stream_failed(&run->run_state, &error, ktime_get_ns());
		list_del(&stream->link);
		sgen_stream_destroy(stream);
		return false;
	}
	if (!sgen_worker_pool_assign(&run->pool, stream, &error)) {
		if (!run->transport->open || !run->transport->open(stream, &error))
			return true;
		sgen_run_take_back(run, stream);
	}
	sgen_run_state_fail(&run->run_state, &error, ktime_get_ns());
	sgen_fsm_fail(&stream->fsm, error.code);
	sgen_run_retire(run, stream);
	return false;
}

static bool sgen_run_stopping(const struct sgen_run *run)
{
	return sgen_run_state_stopped_at(&run->run_state);
}

static void sgen_run_connect_failed(struct sgen_run *run, struct sgen_stream *stream, int err)
{
	struct sgen_address peer = run->run_state.settings.connect;
	struct sgen_error error;

	if (!peer.family)
		sgen_endpoint_peer(&stream->endpoint, &peer);
	sgen_socket_connect_failed(&run->run_state.settings, &peer, err, &error);
	sgen_run_state_stream_failed(&run->run_state, &error, ktime_get_ns());
}

/* Waiting for the connections in order takes one watch, and linear time. */
static u64 sgen_run_connect(struct sgen_run *run)
{
	const struct sgen_settings *settings = &run->run_state.settings;
	struct sgen_stream *stream, *next;
	u64 deadline;
	int err;

	list_for_each_entry_safe(stream, next, &run->connecting, link) {
		sgen_watch_start(&run->watch, stream->endpoint.sock, EPOLLOUT, run->pool.notify,
				 run->pool.context);
		err = run->run_state.origin == SGEN_CONNECTED ?
			      sgen_endpoint_connected(&stream->endpoint) :
			      0;
		deadline = sgen_time_after(run->connected_ns, settings->idle_timeout);
		if (err == -EINPROGRESS && ktime_get_ns() < deadline)
			return deadline;
		sgen_watch_stop(&run->watch);
		if (err)
			sgen_run_connect_failed(run, stream,
						err == -EINPROGRESS ? -ETIMEDOUT : err);
		else if (sgen_initiates(settings))
			list_move_tail(&stream->link, &run->connected);
		else if (sgen_run_enlist(run, stream))
			sgen_worker_wake(stream);
		if (sgen_run_stopping(run))
			return SGEN_NEVER;
		run->connected_ns = ktime_get_ns();
		cond_resched();
	}
	if (list_empty(&run->connected))
		return SGEN_NEVER;

	list_for_each_entry_safe(stream, next, &run->connected, link) {
		if (!sgen_run_enlist(run, stream))
			break;
		cond_resched();
	}
	sgen_worker_pool_wake_all(&run->pool);
	return SGEN_NEVER;
}

static int sgen_run_accept_one(struct sgen_run *run)
{
	struct sgen_stream *stream = sgen_stream_create(run->transport);
	struct sgen_address peer;
	int err;

	if (!stream)
		return -ENOMEM;
	if (!run->transport->accept) {
		err = sgen_endpoint_accept(&stream->endpoint, &run->listener);
	} else {
		err = run->transport->accept(&stream->endpoint, &run->listener,
					     &run->run_state.settings);
		/* With no handshake to absorb it, a greeting may come twice. */
		if (!err) {
			sgen_endpoint_peer(&stream->endpoint, &peer);
			err = sgen_worker_pool_serves(&run->pool, &peer) ? -ECONNABORTED : 0;
		}
	}
	if (err) {
		sgen_stream_destroy(stream);
		return err == -ECONNABORTED ? 0 : err;
	}
	list_add(&stream->link, &run->connected);
	if (sgen_run_enlist(run, stream))
		sgen_worker_wake(stream);
	return 0;
}

/* This also gives back what the peers that have left had. */
static bool sgen_run_reserve_one_more(struct sgen_run *run)
{
	const struct sgen_run_state *run_state = &run->run_state;
	u64 expected = run_state->settings.streams -
		       min(run_state->joined, run_state->settings.streams);

	return sgen_budget_resize(&run->reserved,
				  sgen_run_cost(run, run_state->live + (expected ?: 1)));
}

/* Returns when to look for peers again, unasked.  At a limit, they go on waiting. */
static u64 sgen_run_accept(struct sgen_run *run)
{
	struct sgen_error error;
	int tries, err;

	for (tries = 0; tries < SGEN_ACCEPT_BATCH; tries++) {
		if (sgen_run_stopping(run) || run->run_state.live >= SGEN_STREAMS_MAX)
			return SGEN_NEVER;
		if (!sgen_run_reserve_one_more(run))
			return ktime_get_ns() + SGEN_RETRY_NS;
		err = sgen_run_accept_one(run);
		if (err == -EAGAIN)
			return SGEN_NEVER;
		if (err) {
			sgen_fail_errno(&error, err, "cannot accept a peer");
			sgen_run_state_stream_failed(&run->run_state, &error, ktime_get_ns());
			return ktime_get_ns() + SGEN_RETRY_NS;
		}
		cond_resched();
	}
	return 0;
}

static int sgen_run_compare_streams(void *unused, const struct list_head *a,
				    const struct list_head *b)
{
	cond_resched();
	return list_entry(a, struct sgen_stream, link)->fsm.index >
	       list_entry(b, struct sgen_stream, link)->fsm.index;
}

u64 sgen_run_advance(struct sgen_run *run)
{
	u64 again = SGEN_NEVER;

	if (run->run_state.over)
		return SGEN_NEVER;
	sgen_run_reap(run);
	if (run->listener.sock)
		again = sgen_run_accept(run);
	else if (!sgen_run_stopping(run))
		again = sgen_run_connect(run);
	again = min(again, sgen_run_state_review(&run->run_state, ktime_get_ns()));

	if (sgen_run_stopping(run) && !run->winding_up) {
		run->winding_up = true;
		sgen_worker_pool_wake_all(&run->pool);
		sgen_run_close_unassigned(run);
	}
	if (!run->run_state.over)
		return again;
	sgen_run_close_unassigned(run);
	sgen_worker_pool_dismiss(&run->pool);
	sgen_budget_resize(&run->reserved, sgen_run_cost(run, 0));
	list_sort(NULL, &run->ended, sgen_run_compare_streams);
	return SGEN_NEVER;
}
