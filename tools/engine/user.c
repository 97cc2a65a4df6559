// SPDX-License-Identifier: GPL-2.0
/* The user engine's life cycle: a supervisor thread, as the module has a work item */
#include <fcntl.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include "core/cpulist.h"
#include "user.h"

static struct user_flow *to_flow(struct engine *engine)
{
	return container_of(engine, struct user_flow, engine);
}

static bool allow_cpu(unsigned int cpu, void *cpus)
{
	cpu_set_t mine;

	/* An isolated CPU is outside our affinity, and may still be asked for. */
	if (cpu >= CPU_SETSIZE || sched_getaffinity(0, sizeof(mine), &mine) ||
	    (!CPU_ISSET(cpu, &mine) && (s64)cpu >= sysconf(_SC_NPROCESSORS_ONLN)))
		return false;
	CPU_SET(cpu, (cpu_set_t *)cpus);
	return true;
}

static int find_cpus(const struct sgen_settings *settings, cpu_set_t *cpus,
		     struct sgen_error *error)
{
	CPU_ZERO(cpus);
	if (*settings->cpus)
		return sgen_cpulist_walk(settings->cpus, allow_cpu, cpus, error);
	if (sched_getaffinity(0, sizeof(*cpus), cpus))
		CPU_SET(0, cpus);
	return 0;
}

static int check(const struct sgen_settings *settings, bool avoids_copies, struct sgen_error *error)
{
	cpu_set_t cpus;

	if (settings->datapath != SGEN_DATAPATH_SOCKET)
		return sgen_fail(error, -EOPNOTSUPP, "datapath %s needs the kernel engine",
				 sgen_datapath_name(settings->datapath));
	if (settings->frags != SGEN_AUTO && sgen_role_of(settings)->sends)
		return sgen_fail(error, -EOPNOTSUPP, "frags needs the kernel engine");
	if (settings->zerocopy == SGEN_ZEROCOPY_REQUIRE && !avoids_copies)
		return sgen_fail(error, -EOPNOTSUPP, "zerocopy is required, but %s",
				 sgen_copy_explain(SGEN_COPY_ENGINE));
	return find_cpus(settings, &cpus, error);
}

static int best_check(const struct sgen_settings *settings, struct sgen_error *error)
{
	const struct sgen_protocol *protocol = sgen_protocol_of(settings);
	const struct sgen_role_traits *role = sgen_role_of(settings);
	bool copies_out = role->sends && !protocol->tcp_api;
	bool copies_in = role->receives && user_reads_payload(settings);

	return check(settings, !copies_out && !copies_in, error);
}

static int plain_check(const struct sgen_settings *settings, struct sgen_error *error)
{
	return check(settings, false, error);
}

/* The streams are closed after the worker has been let go. */
static void reap(struct user_flow *flow, struct user_worker *worker)
{
	struct user_stream *stream;
	struct list_head finished;

	INIT_LIST_HEAD(&finished);
	user_worker_lock(worker);
	while (!list_empty(&worker->finished))
		list_move_tail(worker->finished.next, &finished);
	user_worker_unlock(worker);
	while (!list_empty(&finished)) {
		stream = list_first_entry(&finished, struct user_stream, turn);
		list_del(&stream->turn);
		sgen_supervisor_retire(&flow->supervisor, &stream->fsm);
	}
}

static u64 advance(struct user_flow *flow)
{
	struct user_worker *worker;
	u64 again;

	list_for_each_entry(worker, &flow->supervisor.workers, member.link)
		reap(flow, worker);
	again = sgen_supervisor_advance(&flow->supervisor);
	if (flow->run_state.over)
		user_topology_free(&flow->topology);
	return again;
}

static void *supervise(void *context)
{
	enum sgen_state state, told = SGEN_STATE_IDLE;
	struct user_flow *flow = context;
	struct pollfd fds[] = { { flow->notify_fd, POLLIN }, { -1, POLLIN } };
	eventfd_t unused;
	u64 again;

	for (;;) {
		eventfd_read(flow->notify_fd, &unused);
		pthread_mutex_lock(&flow->lock);
		again = advance(flow);
		state = sgen_run_state_state(&flow->run_state);
		fds[1].fd = flow->supervisor.awaits_peers ? flow->listener : -1;
		pthread_mutex_unlock(&flow->lock);

		if (state != told)
			eventfd_write(flow->engine.wake_fd, 1);
		told = state;
		if (!sgen_state_is_active(state))
			return NULL;
		poll_until(fds, ARRAY_SIZE(fds), again);
	}
}

static void user_stop(struct engine *engine)
{
	struct user_flow *flow = to_flow(engine);

	pthread_mutex_lock(&flow->lock);
	sgen_run_state_stop(&flow->run_state, SGEN_END_STOPPED, now_ns());
	pthread_mutex_unlock(&flow->lock);
	eventfd_write(flow->notify_fd, 1);
}

static void flow_free(struct user_flow *flow)
{
	sgen_supervisor_free(&flow->supervisor);
	if (flow->mode.file >= 0)
		close(flow->mode.file);
	user_topology_free(&flow->topology);
	sgen_run_state_free(&flow->run_state);
	close(flow->notify_fd);
	close(flow->engine.wake_fd);
	free(flow);
}

static void user_destroy(struct engine *engine)
{
	user_stop(engine);
	pthread_join(to_flow(engine)->thread, NULL);
	flow_free(to_flow(engine));
}

static enum sgen_origin origin_of(int fd, const struct sgen_settings *settings)
{
	struct sgen_address peer;

	if (settings->reconnect)
		return SGEN_RECONNECTING;
	if (socket_option(fd, SOL_SOCKET, SO_ACCEPTCONN) > 0)
		return SGEN_ACCEPTED;
	if (sgen_protocol_of(settings)->connects || !socket_peer(fd, &peer))
		return SGEN_CONNECTED;
	return SGEN_UNCONNECTED;
}

static void take_sockets(struct user_flow *flow, struct sockets *sockets)
{
	struct sgen_run_state *run_state = &flow->run_state;
	struct sgen_address local;
	u32 i;

	if (run_state->origin == SGEN_ACCEPTED) {
		flow->listener = sockets->fds[0];
		sockets->fds[0] = -1;
		socket_local(flow->listener, &local);
		sgen_stats_set(&run_state->past, SGEN_STAT_LOCAL_PORT, local.port);
		return;
	}
	if (run_state->origin == SGEN_CONNECTED)
		run_state->settings.streams = sockets->count;
	for (i = 0; i < sockets->count; i++) {
		sgen_supervisor_add(&flow->supervisor, user_stream_create(flow, sockets->fds[i]));
		sockets->fds[i] = -1;
	}
	/* They have their workers when the start returns. */
	sgen_supervisor_advance(&flow->supervisor);
}

/* With `reconnect`, the one socket is every stream's home. */
static int share_home(struct sockets *sockets, u32 streams, struct sgen_error *error)
{
	int fd = sockets_take(sockets);

	sockets_init(sockets, streams);
	sockets->fds[sockets->count++] = fd;
	while (fd >= 0 && sockets->count < streams) {
		fd = or_errno(fcntl(fd, F_DUPFD_CLOEXEC, 0));
		sockets->fds[sockets->count++] = fd;
	}
	return fd < 0 ? sgen_fail_errno(error, fd, "cannot make a stream") : 0;
}

static int open_file(struct user_mode *mode, const char *path, struct sgen_error *error)
{
	struct stat status;

	mode->file = *path ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;
	if (!*path)
		return 0;
	if (mode->file < 0 || fstat(mode->file, &status))
		return sgen_file_failed(path, -errno, error);
	if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode))
		return sgen_file_failed(path, -ESPIPE, error);
	mode->file_size = max(lseek(mode->file, 0, SEEK_END), 0);
	return 0;
}

static struct engine *user_start(const struct engine_ops *ops, const struct sgen_settings *settings,
				 struct sockets *sockets, struct sgen_error *error)
{
	/* The run state keeps some of its fields on cache lines of their own. */
	struct user_flow *flow = allocate_aligned(sizeof(*flow), __alignof__(*flow));
	cpu_set_t cpus;
	int err = 0;

	flow->engine = (struct engine){ ops, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
	flow->notify_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (flow->engine.wake_fd < 0 || flow->notify_fd < 0)
		err = sgen_fail_errno(error, -errno, "cannot start the user engine");
	flow->mode = (struct user_mode){ .best = ops == &user_engine,
					 .shared = sockets->shared && !settings->reconnect,
					 .payload_source = sockets->payload_source,
					 .file = -1 };
	flow->listener = -1;
	pthread_mutex_init(&flow->lock, NULL);
	sgen_run_state_init(&flow->run_state, settings, origin_of(sockets->fds[0], settings),
			    clock_ns(CLOCK_REALTIME) - now_ns());
	sgen_supervisor_init(&flow->supervisor, &user_supervisor_ops, &flow->run_state);

	pthread_mutex_lock(&flow->lock);
	if (!err)
		err = find_cpus(settings, &cpus, error);
	if (!err)
		err = user_topology_init(&flow->topology, &flow->run_state.settings, &cpus, error);
	if (!err)
		err = open_file(&flow->mode, settings->file, error);
	if (!err && settings->reconnect)
		err = share_home(sockets, settings->streams, error);
	if (!err && pthread_create(&flow->thread, NULL, supervise, flow))
		err = sgen_fail(error, -EAGAIN, "cannot start a thread");
	if (!err)
		take_sockets(flow, sockets);
	pthread_mutex_unlock(&flow->lock);
	sockets_close(sockets);
	if (!err)
		return &flow->engine;
	flow_free(flow);
	return NULL;
}

static struct engine *best_start(const struct sgen_settings *settings, struct sockets *sockets,
				 struct sgen_error *error)
{
	return user_start(&user_engine, settings, sockets, error);
}

static struct engine *plain_start(const struct sgen_settings *settings, struct sockets *sockets,
				  struct sgen_error *error)
{
	return user_start(&plain_engine, settings, sockets, error);
}

/* Call @visit for each stream that a worker has, while that worker stands still. */
static void visit_live(struct user_flow *flow, void (*visit)(struct sgen_fsm *fsm, void *context),
		       void *context)
{
	struct user_worker *worker;
	struct sgen_fsm *fsm;

	list_for_each_entry(worker, &flow->supervisor.workers, member.link) {
		user_worker_lock(worker);
		list_for_each_entry(fsm, &worker->member.streams, link)
			visit(fsm, context);
		user_worker_unlock(worker);
	}
}

static void add_stats(struct sgen_fsm *fsm, void *total)
{
	sgen_fsm_report(fsm, now_ns(), total);
}

static int user_sample(struct engine *engine, struct sgen_stats *stats, struct sgen_error *failure,
		       struct sgen_error *error)
{
	struct user_flow *flow = to_flow(engine);
	struct user_worker *worker;

	pthread_mutex_lock(&flow->lock);
	sgen_supervisor_report(&flow->supervisor, stats);
	visit_live(flow, add_stats, stats);
	list_for_each_entry(worker, &flow->supervisor.workers, member.link)
		sgen_stats_add(stats, SGEN_STAT_WORKER_CPU_NS, user_worker_cpu_ns(worker));
	if (stats->value[SGEN_STAT_STATE] == SGEN_STATE_FAILED)
		*failure = flow->run_state.error;
	pthread_mutex_unlock(&flow->lock);
	return 0;
}

struct row_visitor {
	void (*visit)(const struct sgen_row *row, void *context);
	void *context;
};

static void visit_rows(struct sgen_fsm *fsm, void *context)
{
	struct row_visitor *visitor = context;

	sgen_fsm_rows(fsm, now_ns(), visitor->visit, visitor->context);
}

static void user_rows(struct engine *engine,
		      void (*visit)(const struct sgen_row *row, void *context), void *context)
{
	struct row_visitor visitor = { visit, context };
	struct user_flow *flow = to_flow(engine);
	struct sgen_fsm *fsm;

	pthread_mutex_lock(&flow->lock);
	list_for_each_entry(fsm, &flow->supervisor.ended, link)
		visit_rows(fsm, &visitor);
	visit_live(flow, visit_rows, &visitor);
	pthread_mutex_unlock(&flow->lock);
}

static void user_histogram(struct engine *engine,
			   void (*visit)(const struct sgen_bucket *bucket, void *context),
			   void *context)
{
	struct user_flow *flow = to_flow(engine);

	pthread_mutex_lock(&flow->lock);
	sgen_histogram_walk(flow->run_state.latency, visit, context);
	pthread_mutex_unlock(&flow->lock);
}

static bool user_sizes(struct engine *engine,
		       void (*visit)(const struct sgen_size_count *count, void *context),
		       void *context)
{
	struct user_flow *flow = to_flow(engine);
	const struct sgen_size_counts *counts;

	pthread_mutex_lock(&flow->lock);
	counts = flow->run_state.size_counts;
	if (counts)
		sgen_size_counts_walk(counts, visit, context);
	pthread_mutex_unlock(&flow->lock);
	return counts;
}

#define USER_OPERATIONS                                                                           \
	.sample = user_sample, .rows = user_rows, .histogram = user_histogram, .stop = user_stop, \
	.destroy = user_destroy, .sizes = user_sizes

const struct engine_ops user_engine = { "user", best_check, best_start, USER_OPERATIONS };
const struct engine_ops plain_engine = { "plain", plain_check, plain_start, USER_OPERATIONS };
