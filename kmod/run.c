// SPDX-License-Identifier: GPL-2.0
#include <linux/list_sort.h>
#include <linux/sched/signal.h>

#include "budget.h"
#include "run.h"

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
	const struct sgen_role_traits *role = sgen_role_of(settings);
	enum sgen_copy copies = SGEN_COPY_NONE;
	int err;

	err = sgen_settings_check(settings, request->adoption->count, error);
	if (!err)
		err = sgen_topology_check(settings, error);
	if (err)
		return err;
	if (role->sends)
		copies = sgen_transport_get(settings->protocol)->copies;
	if (role->receives && !copies)
		copies = sgen_receive_copy_reason(settings);
	if (copies && settings->zerocopy == SGEN_ZEROCOPY_REQUIRE)
		return sgen_fail(error, -EOPNOTSUPP, "zerocopy is required, but %s",
				 sgen_copy_explain(copies));
	if (request->adoption->count)
		return sgen_adoption_check(request->adoption, settings, error);
	if (!request->net)
		return sgen_fail(error, -ENONET, "the flow's network namespace has been deleted");
	if (settings->reconnect)
		return SGEN_RECONNECTING;
	if (settings->connect.family)
		return SGEN_CONNECTED;
	if (sgen_protocol_of(settings)->connects || sgen_initiates(settings))
		return SGEN_ACCEPTED;
	return SGEN_UNCONNECTED;
}

static struct sgen_endpoint *sgen_run_new_stream(struct sgen_run *run, struct sgen_error *error)
{
	struct sgen_stream *stream;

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
	sgen_supervisor_add(&run->supervisor, &stream->fsm);
	return &stream->endpoint;
}

static struct sgen_endpoint *sgen_run_new_endpoint(struct sgen_run *run, struct sgen_error *error)
{
	if (run->run_state.origin == SGEN_ACCEPTED || run->run_state.origin == SGEN_RECONNECTING)
		return &run->listener;
	return sgen_run_new_stream(run, error);
}

static int sgen_run_share_home(struct sgen_run *run, struct sgen_error *error)
{
	struct sgen_endpoint *endpoint;
	u32 i;

	for (i = 0; i < run->run_state.settings.streams; i++) {
		endpoint = sgen_run_new_stream(run, error);
		if (!endpoint)
			return error->code;
		sgen_endpoint_adopt(endpoint, run->listener.sock);
	}
	return 0;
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
	struct sgen_address peer = settings->connect;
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
		else if (peer.family) /* It holds the namespace, and tries the settings out. */
			err = sgen_socket_prepare(&endpoint->socket, settings,
						  sgen_socket_options(settings), &peer, error);
		else
			err = sgen_socket_listen(&endpoint->socket, settings, error);
	}
	return err;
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

	list_for_each_entry(stream, &run->supervisor.connecting, fsm.link) {
		if (run->transport->check &&
		    run->transport->check(sgen_stream_sk(stream), &run->run_state, error))
			return error->code;
		cond_resched();
	}
	return 0;
}

void sgen_run_destroy(struct sgen_run *run)
{
	if (!run)
		return;
	sgen_supervisor_free(&run->supervisor);
	sgen_placement_free(&run->placement);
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
	sgen_supervisor_init(&run->supervisor, &sgen_run_ops, &run->run_state);
	run->pool = (struct sgen_worker_pool){
		.run_state = &run->run_state,
		.name = request->name,
		.file = request->file,
		.notify = request->notify,
		.context = request->context,
	};
	run->transport = sgen_transport_for(request->settings);
	run->file_size = request->file ? sgen_file_begin(request->file) : 0;

	if (sgen_topology_init(&run->placement, &run->run_state.settings)) {
		sgen_fail_errno(error, -ENOMEM, "cannot start");
		goto destroy_run;
	}
	if (sgen_run_get_sockets(run, request, error) || sgen_run_check_sockets(run, error))
		goto destroy_run;
	if (origin == SGEN_RECONNECTING && sgen_run_share_home(run, error))
		goto destroy_run;
	if (run->listener.sock && !request->settings->connect.family)
		sgen_stats_set(&run->run_state.past, SGEN_STAT_LOCAL_PORT,
			       sgen_endpoint_port(&run->listener));
	if (origin == SGEN_ACCEPTED)
		sgen_watch_start(&run->watch, run->listener.sock, EPOLLIN, request->notify,
				 request->context);
	return run;

destroy_run:
	sgen_run_destroy(run);
	return NULL;
}

static void sgen_run_reap(struct sgen_run *run)
{
	struct llist_node *ended = llist_reverse_order(llist_del_all(&run->pool.ended));
	struct sgen_stream *stream, *next;

	llist_for_each_entry_safe(stream, next, ended, handover) {
		sgen_supervisor_retire(&run->supervisor, &stream->fsm);
		cond_resched();
	}
}

static int sgen_run_compare_streams(void *unused, const struct list_head *a,
				    const struct list_head *b)
{
	cond_resched();
	return list_entry(a, struct sgen_fsm, link)->index >
	       list_entry(b, struct sgen_fsm, link)->index;
}

u64 sgen_run_advance(struct sgen_run *run)
{
	u64 again;

	if (run->run_state.over)
		return SGEN_NEVER;
	sgen_run_reap(run);
	again = sgen_supervisor_advance(&run->supervisor);
	if (run->run_state.over) {
		sgen_placement_free(&run->placement);
		sgen_budget_resize(&run->reserved, sgen_run_cost(run, 0));
		list_sort(NULL, &run->supervisor.ended, sgen_run_compare_streams);
	}
	return again;
}
