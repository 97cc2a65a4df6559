// SPDX-License-Identifier: GPL-2.0
/* The supervisor's policy, on an engine that has neither sockets nor threads */
#include "core/supervisor.h"
#include "core/workload/workload.h"
#include "unit.h"

#define WORKER_CPU_NS 1000

struct stream {
	struct sgen_fsm fsm;
	u64 connects_ns;
	int connect_error;
	int wakes;
	bool open;
};

static struct {
	struct sgen_run_state run_state;
	struct sgen_supervisor supervisor;

	/* What the operations are to do */
	u32 cpus;
	u32 waiting_peers;
	u16 next_port;
	u32 affordable_sockets;
	int accept_error;
	int join_error;
	int open_error;
	int worker_error; /* for all but the first */

	/* What they have left */
	bool listening;
	u32 streams;
	u32 sockets;
	u32 workers;
	struct stream *newest;
} engine;

static struct stream *stream_of(struct sgen_fsm *fsm)
{
	return container_of(fsm, struct stream, fsm);
}

static u64 read_clock(void)
{
	return fake_now;
}

static void describe(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
	assert_true(stream_of(fsm)->open);
}

static struct stream *create_stream(void)
{
	static const struct sgen_io_ops ops = { .clock = read_clock, .describe = describe };
	struct stream *stream = calloc(1, sizeof(*stream));

	stream->fsm.ops = &ops;
	sgen_address_set_ipv4(&stream->fsm.peer, (u8[]){ 192, 0, 2, 1 }, engine.next_port++);
	stream->open = true;
	engine.streams++;
	engine.sockets++;
	engine.newest = stream;
	return stream;
}

static int accept_stream(struct sgen_supervisor *supervisor, struct sgen_fsm **fsm)
{
	assert_true(engine.listening);
	if (!engine.waiting_peers)
		return -EAGAIN;
	if (!engine.accept_error || engine.accept_error == -ECONNABORTED)
		engine.waiting_peers--;
	if (!engine.accept_error)
		*fsm = &create_stream()->fsm;
	return engine.accept_error;
}

static bool reserve(struct sgen_supervisor *supervisor, u32 sockets)
{
	return sockets <= engine.affordable_sockets;
}

static int is_connected(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm)
{
	return fake_now < stream_of(fsm)->connects_ns ? -EINPROGRESS :
							stream_of(fsm)->connect_error;
}

static void stop_listening(struct sgen_supervisor *supervisor)
{
	engine.listening = false;
}

static int join_stream(struct sgen_supervisor *supervisor, struct sgen_fsm *fsm,
		       struct sgen_error *error)
{
	if (engine.join_error)
		return sgen_fail(error, engine.join_error, "cannot join");
	return sgen_run_state_join(&engine.run_state, fsm, &(struct sgen_path){ .mtu = 1500 },
				   fake_now, error);
}

static int open_stream(struct sgen_fsm *fsm, struct sgen_error *error)
{
	assert_non_null(fsm->worker);
	return engine.open_error ? sgen_fail(error, engine.open_error, "cannot open") : 0;
}

static void wake_stream(struct sgen_fsm *fsm)
{
	stream_of(fsm)->wakes++;
}

static void close_stream(struct sgen_fsm *fsm)
{
	assert_true(stream_of(fsm)->open);
	stream_of(fsm)->open = false;
	engine.sockets--;
}

static void destroy_stream(struct sgen_fsm *fsm)
{
	assert_null(fsm->worker);
	engine.sockets -= stream_of(fsm)->open;
	engine.streams--;
	sgen_fsm_free(fsm);
	free(stream_of(fsm));
}

static struct sgen_pool_worker *start_worker(struct sgen_supervisor *supervisor,
					     struct sgen_fsm *fsm, struct sgen_error *error)
{
	int err = engine.workers == engine.cpus ? -ENXIO : engine.workers ? engine.worker_error : 0;
	struct sgen_pool_worker *worker;

	if (err) {
		sgen_fail(error, err, "no worker");
		return NULL;
	}
	worker = calloc(1, sizeof(*worker));
	worker->cpu = engine.workers++;
	return worker;
}

static void wake_worker(struct sgen_pool_worker *worker)
{
	struct sgen_fsm *fsm;

	list_for_each_entry(fsm, &worker->streams, link)
		wake_stream(fsm);
}

static u64 stop_worker(struct sgen_supervisor *supervisor, struct sgen_pool_worker *worker)
{
	assert_true(list_empty(&worker->streams));
	assert_int_equal(worker->stream_count, 0);
	engine.workers--;
	free(worker);
	return WORKER_CPU_NS;
}

static const struct sgen_supervisor_ops ops = {
	.clock = read_clock,
	.accept = accept_stream,
	.reserve = reserve,
	.connected = is_connected,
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

/* A flow that connects has its @streams made here; a listener passes NULL. */
static void start(const char *text, struct stream **streams)
{
	struct sgen_settings settings = settings_from(text);
	u32 i;

	memset(&engine, 0, sizeof(engine));
	engine.cpus = 2;
	engine.next_port = 1;
	engine.affordable_sockets = U32_MAX;
	engine.listening = !streams;
	sgen_run_state_init(&engine.run_state, &settings, streams ? SGEN_CONNECTED : SGEN_ACCEPTED,
			    0);
	sgen_supervisor_init(&engine.supervisor, &ops, &engine.run_state);
	for (i = 0; streams && i < settings.streams; i++) {
		streams[i] = create_stream();
		sgen_supervisor_add(&engine.supervisor, &streams[i]->fsm);
	}
}

static u64 advance(void)
{
	return sgen_supervisor_advance(&engine.supervisor);
}

static u64 reported(enum sgen_stat id)
{
	struct sgen_stats stats;

	sgen_supervisor_report(&engine.supervisor, &stats);
	assert_true(sgen_stats_has(&stats, id));
	return stats.value[id];
}

static void end_stream(struct sgen_fsm *fsm, enum sgen_end end)
{
	sgen_fsm_finish(fsm, end);
	sgen_supervisor_retire(&engine.supervisor, fsm);
}

/* Let the workers end every stream, and check that the run leaves nothing behind. */
static void finish(enum sgen_state state, const char *error)
{
	struct sgen_pool_worker *worker;

	list_for_each_entry(worker, &engine.supervisor.workers, link)
		while (!list_empty(&worker->streams))
			end_stream(list_first_entry(&worker->streams, struct sgen_fsm, link),
				   SGEN_END_PEER_CLOSED);
	assert_int_equal(advance(), SGEN_NEVER);
	assert_int_equal(reported(SGEN_STAT_STATE), state);
	assert_string_equal(engine.run_state.error.text, error);
	assert_int_equal(reported(SGEN_STAT_WORKER_CPU_NS),
			 WORKER_CPU_NS * reported(SGEN_STAT_WORKERS));
	assert_false(engine.listening || engine.supervisor.awaits_peers);
	assert_int_equal(engine.sockets, 0);
	assert_int_equal(engine.workers, 0);
	sgen_supervisor_free(&engine.supervisor);
	sgen_run_state_free(&engine.run_state);
	assert_int_equal(engine.streams, 0);
}

static void stop(void)
{
	sgen_run_state_stop(&engine.run_state, SGEN_END_STOPPED, fake_now);
	advance();
}

static void initiators_start_together(void **state)
{
	struct stream *streams[2];

	start("streams=2", streams);
	streams[1]->connects_ns = fake_now + SECOND;
	assert_int_equal(advance(), fake_now + 10 * SECOND);
	assert_int_equal(streams[0]->wakes, 0);
	assert_int_equal(reported(SGEN_STAT_STATE), SGEN_STATE_CONNECTING);
	fake_now += SECOND;
	assert_int_equal(advance(), SGEN_NEVER);
	assert_true(streams[0]->wakes == 1 && streams[1]->wakes == 1);
	finish(SGEN_STATE_DONE, "");
}

static void a_responder_starts_as_soon_as_it_is_connected(void **state)
{
	struct stream *streams[2];

	start("role=sink streams=2", streams);
	streams[1]->connects_ns = fake_now + SECOND;
	advance();
	assert_true(streams[0]->wakes == 1 && streams[1]->wakes == 0);
	fake_now += SECOND;
	advance();
	assert_true(streams[0]->wakes == 1 && streams[1]->wakes == 1);
	finish(SGEN_STATE_DONE, "");
}

static void each_connection_has_idle_timeout_after_the_last(void **state)
{
	struct stream *streams[2];

	start("streams=2 idle_timeout=1s", streams);
	streams[0]->connects_ns = fake_now + 900 * MS;
	streams[1]->connects_ns = SGEN_NEVER;
	advance();
	fake_now += 900 * MS;
	assert_int_equal(advance(), fake_now + SECOND);
	fake_now += SECOND;
	finish(SGEN_STATE_FAILED, "cannot connect to 192.0.2.1:2 (tcp): timed out");
}

static void a_refused_connection_fails_the_run_before_any_stream_starts(void **state)
{
	struct stream *streams[3];

	start("streams=3 connect=192.0.2.9:7", streams);
	streams[1]->connect_error = -ECONNREFUSED;
	advance();
	assert_int_equal(reported(SGEN_STAT_WORKERS), 0);
	finish(SGEN_STATE_FAILED, "cannot connect to 192.0.2.9:7 (tcp): connection refused");
}

static void a_stop_wakes_the_streams_once_and_closes_the_rest(void **state)
{
	struct stream *streams[2];

	start("role=sink streams=2", streams);
	streams[1]->connects_ns = SGEN_NEVER;
	advance();
	stop();
	advance();
	assert_int_equal(streams[0]->wakes, 2);
	assert_int_equal(engine.sockets, 1);
	assert_false(engine.run_state.over);
	finish(SGEN_STATE_DONE, "");
}

static void streams_are_spread_evenly_over_the_cpus(void **state)
{
	struct stream *streams[7];
	u32 i;

	start("streams=7", streams);
	engine.cpus = 3;
	advance();
	for (i = 0; i < ARRAY_SIZE(streams); i++)
		assert_int_equal(streams[i]->fsm.cpu, i % 3);
	finish(SGEN_STATE_DONE, "");
}

static void a_worker_that_cannot_start_is_done_without(void **state)
{
	struct stream *streams[2];

	start("streams=2", streams);
	engine.worker_error = -ENOMEM;
	advance();
	assert_ptr_equal(streams[0]->fsm.worker, streams[1]->fsm.worker);
	finish(SGEN_STATE_DONE, "");
}

static void a_stream_that_cannot_run_fails_the_run(void **state)
{
	struct stream *streams[3];

	start("streams=3", streams);
	engine.worker_error = -EINVAL;
	advance();
	finish(SGEN_STATE_FAILED, "no worker");

	start("streams=3", streams);
	engine.cpus = 0;
	finish(SGEN_STATE_FAILED, "no worker");

	start("streams=3", streams);
	engine.open_error = -ENOMEM;
	finish(SGEN_STATE_FAILED, "cannot open");

	start("streams=3", streams);
	engine.join_error = -EMSGSIZE;
	finish(SGEN_STATE_FAILED, "cannot join");
}

static void a_failed_accept_fails_a_listener_that_does_not_persist(void **state)
{
	start("role=sink", NULL);
	engine.waiting_peers = 1;
	engine.accept_error = -EMFILE;
	finish(SGEN_STATE_FAILED, "cannot accept a peer: too many open files");
}

static void a_listener_that_persists_tries_again_later(void **state)
{
	start("role=sink persist=1", NULL);
	engine.waiting_peers = 1;
	engine.accept_error = -EMFILE;
	assert_int_equal(advance(), fake_now + SGEN_ACCEPT_RETRY_NS);
	assert_false(engine.supervisor.awaits_peers);
	assert_int_equal(reported(SGEN_STAT_FAILED_STREAMS), 1);

	engine.accept_error = 0;
	assert_int_equal(advance(), SGEN_NEVER);
	assert_true(engine.supervisor.awaits_peers);
	assert_int_equal(engine.newest->wakes, 1);
	stop();
	finish(SGEN_STATE_DONE, "cannot accept a peer: too many open files");
}

static void a_flood_of_peers_is_taken_in_batches(void **state)
{
	start("role=sink", NULL);
	engine.waiting_peers = SGEN_ACCEPT_BATCH + 1;
	engine.accept_error = -ECONNABORTED;
	assert_int_equal(advance(), 0);
	assert_int_equal(engine.waiting_peers, 1);
	assert_int_equal(reported(SGEN_STAT_FAILED_STREAMS), 0);
	stop();
	finish(SGEN_STATE_DONE, "");
}

static void peers_wait_while_memory_is_short(void **state)
{
	start("role=sink persist=1", NULL);
	engine.waiting_peers = 3;
	engine.affordable_sockets = 2;
	assert_int_equal(advance(), fake_now + SGEN_ACCEPT_RETRY_NS);
	assert_int_equal(engine.waiting_peers, 1);
	end_stream(&engine.newest->fsm, SGEN_END_PEER_CLOSED);
	advance();
	assert_int_equal(engine.waiting_peers, 0);
	assert_int_equal(reported(SGEN_STAT_FAILED_STREAMS), 0);
	stop();
	finish(SGEN_STATE_DONE, "");
}

static void a_repeated_greeting_makes_no_second_stream(void **state)
{
	start("protocol=udp streams=2", NULL);
	engine.waiting_peers = 1;
	advance();
	engine.next_port--;
	engine.waiting_peers = 2;
	advance();
	assert_int_equal(engine.run_state.joined, 2);
	assert_int_equal(engine.sockets, 2);
	finish(SGEN_STATE_DONE, "");
}

static void a_listener_gives_up_on_streams_that_never_come(void **state)
{
	start("role=sink streams=2", NULL);
	engine.waiting_peers = 1;
	advance();
	end_stream(&engine.newest->fsm, SGEN_END_PEER_CLOSED);
	assert_int_equal(advance(), fake_now + 10 * SECOND);
	fake_now += 10 * SECOND;
	finish(SGEN_STATE_FAILED, "only 1 of 2 streams came within idle_timeout");
}

static void only_the_latest_streams_are_kept_and_an_idle_worker_is_reused(void **state)
{
	u32 i;

	start("role=sink persist=1", NULL);
	for (i = 0; i < SGEN_ROWS_KEPT + 10; i++) {
		engine.waiting_peers = 1;
		advance();
		end_stream(&engine.newest->fsm, SGEN_END_PEER_CLOSED);
	}
	assert_int_equal(engine.streams, SGEN_ROWS_KEPT);
	assert_int_equal(list_first_entry(&engine.supervisor.ended, struct sgen_fsm, link)->index,
			 10);
	assert_int_equal(reported(SGEN_STAT_STREAMS), SGEN_ROWS_KEPT + 10);
	assert_int_equal(reported(SGEN_STAT_WORKERS), 1);
	stop();
	finish(SGEN_STATE_DONE, "");
}

static const struct CMUnitTest tests[] = {
	TEST(initiators_start_together),
	TEST(a_responder_starts_as_soon_as_it_is_connected),
	TEST(each_connection_has_idle_timeout_after_the_last),
	TEST(a_refused_connection_fails_the_run_before_any_stream_starts),
	TEST(a_stop_wakes_the_streams_once_and_closes_the_rest),
	TEST(streams_are_spread_evenly_over_the_cpus),
	TEST(a_worker_that_cannot_start_is_done_without),
	TEST(a_stream_that_cannot_run_fails_the_run),
	TEST(a_failed_accept_fails_a_listener_that_does_not_persist),
	TEST(a_listener_that_persists_tries_again_later),
	TEST(a_flood_of_peers_is_taken_in_batches),
	TEST(peers_wait_while_memory_is_short),
	TEST(a_repeated_greeting_makes_no_second_stream),
	TEST(a_listener_gives_up_on_streams_that_never_come),
	TEST(only_the_latest_streams_are_kept_and_an_idle_worker_is_reused),
};

GROUP(supervisor)
