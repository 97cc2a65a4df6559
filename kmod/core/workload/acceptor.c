// SPDX-License-Identifier: GPL-2.0
/*
 * The replier of a flow with `reconnect`.  Each stream takes one connection at a time from
 * the listener, so `streams` bounds how many are open.
 *
 * It sends its FIN with the last reply.  That leaves TIME_WAIT at this end, where it
 * holds no port.  It then waits for the peer's FIN, so that no orphan holds a reply.
 */
#include "../supervisor.h"
#include "connection.h"

/* A flow's streams note that it is in use this many times in each idle_timeout. */
#define NOTES_PER_TIMEOUT 16

static void acceptor_init(struct sgen_fsm *fsm)
{
	sgen_connection_init(fsm);
	INIT_LIST_HEAD(&fsm->connection.link);
	sgen_stats_set(&fsm->stats, SGEN_STAT_STREAMS, 1);
	if (fsm->run_state->settings.accept_from.family)
		sgen_stats_set(&fsm->stats, SGEN_STAT_FOREIGN_CONNECTIONS, 0);
	/* It cannot know when a connection is due. */
	sgen_stats_clear(&fsm->stats, SGEN_STAT_LONGEST_STALL_NS);
}

/* Of a worker's idle streams only the first watches the listener, or each SYN would wake all. */
static struct sgen_fsm *first_idle(const struct sgen_fsm *fsm)
{
	return list_first_entry(&fsm->worker->idle, struct sgen_fsm, connection.link);
}

static void leave_idle(struct sgen_fsm *fsm)
{
	bool watched;

	if (list_empty(&fsm->connection.link))
		return;
	watched = first_idle(fsm) == fsm;
	list_del(&fsm->connection.link);
	INIT_LIST_HEAD(&fsm->connection.link);
	if (watched && !list_empty(&fsm->worker->idle))
		fsm->reconnect->wake(first_idle(fsm));
}

static void note_progress(struct sgen_fsm *fsm)
{
	struct sgen_run_state *run_state = fsm->run_state;
	u64 noted_ns = atomic64_read(&run_state->served_ns);

	fsm->progress_ns = fsm->now;
	if (fsm->now > noted_ns + run_state->settings.idle_timeout / NOTES_PER_TIMEOUT || !noted_ns)
		atomic64_set(&run_state->served_ns, fsm->now);
}

static u64 flow_idle_deadline(const struct sgen_fsm *fsm)
{
	const struct sgen_run_state *run_state = fsm->run_state;
	u64 idle_timeout = run_state->settings.idle_timeout;

	if (!fsm->begun || run_state->settings.persist)
		return SGEN_NEVER;
	return sgen_time_after(atomic64_read(&run_state->served_ns) +
				       idle_timeout / NOTES_PER_TIMEOUT,
			       idle_timeout);
}

static bool is_welcome(const struct sgen_settings *settings, const struct sgen_address *peer)
{
	const struct sgen_address *client = &settings->accept_from;

	return !client->family ||
	       (client->family == peer->family && !memcmp(client->ip, peer->ip, sizeof(peer->ip)));
}

static void await_request(struct sgen_fsm *fsm, enum sgen_step step)
{
	fsm->connection.message_left = fsm->run_state->plan.request_size;
	fsm->connection.step = step;
}

static int take_connection(struct sgen_fsm *fsm)
{
	struct sgen_address peer;
	int err;

	err = fsm->reconnect->accept(fsm, &peer);
	if (err)
		return err == -ECONNABORTED ? 0 : err;
	if (!is_welcome(&fsm->run_state->settings, &peer)) {
		fsm->reconnect->close(fsm, true);
		fsm->stats.value[SGEN_STAT_FOREIGN_CONNECTIONS]++;
		return 0;
	}
	if (!fsm->begun) {
		fsm->begun = true;
		fsm->stats.start_ns = fsm->now;
		fsm->deadline_ns = sgen_run_state_begin(fsm->run_state, fsm->now);
		sgen_fsm_enter(fsm, SGEN_RUNNING);
	}
	fsm->peer = peer;
	fsm->connection.replied = 0;
	leave_idle(fsm);
	note_progress(fsm);
	sgen_connection_opened(fsm);
	sgen_connection_established(fsm);
	await_request(fsm, SGEN_STEP_RECEIVING);
	return 0;
}

static int receive_request(struct sgen_fsm *fsm)
{
	const struct sgen_run_state *run_state = fsm->run_state;
	struct sgen_connection *connection = &fsm->connection;
	int got = sgen_connection_receive(fsm);

	if (!got && connection->message_left == run_state->plan.request_size) {
		sgen_connection_close(fsm, false);
		return 0;
	}
	if (got <= 0)
		return got ?: -EPIPE;
	/* The requester's `reconnect` is higher, or its `size`. */
	if (connection->step == SGEN_STEP_CLOSING)
		return -EPROTO;
	fsm->stats.value[SGEN_STAT_BYTES] += got;
	sgen_fsm_count(fsm, got, fsm->receive_copy);
	note_progress(fsm);
	if (connection->message_left)
		return 0;

	connection->message_left = run_state->plan.reply_size;
	connection->step = SGEN_STEP_SENDING;
	/* Or the requester might close before the FIN comes, and be in TIME_WAIT too. */
	if (!--connection->transactions_left)
		return sgen_socket_set_int(fsm->socket, IPPROTO_TCP, TCP_CORK, 1);
	return 0;
}

static int send_reply(struct sgen_fsm *fsm)
{
	struct sgen_connection *connection = &fsm->connection;
	struct sgen_send send = { .len = connection->message_left, .offset = connection->replied };
	u64 *counters = fsm->stats.value;
	int sent;

	sent = fsm->ops->send(fsm, &send);
	if (sent <= 0)
		return sent ?: -EAGAIN;
	counters[SGEN_STAT_CALLS]++;
	counters[SGEN_STAT_REPLY_BYTES] += sent;
	sgen_fsm_count(fsm, sent, send.copied);
	note_progress(fsm);
	connection->replied += sent;
	connection->message_left -= sent;
	if (connection->message_left)
		return 0;

	counters[SGEN_STAT_TRANSACTIONS]++;
	if (!connection->transactions_left)
		fsm->ops->shut(fsm);
	await_request(fsm, connection->transactions_left ? SGEN_STEP_RECEIVING : SGEN_STEP_CLOSING);
	return 0;
}

static struct sgen_wait end_stream(struct sgen_fsm *fsm, enum sgen_end end, int err)
{
	if (err)
		sgen_fsm_fail(fsm, err);
	else
		sgen_fsm_finish(fsm, end);
	return SGEN_AGAIN;
}

/* @err is what accepting returned. */
static struct sgen_wait await_connection(struct sgen_fsm *fsm, int err)
{
	u64 idle_ns = flow_idle_deadline(fsm), until_ns = min(idle_ns, fsm->deadline_ns);

	if (err != -EAGAIN && !fsm->run_state->settings.persist)
		return end_stream(fsm, SGEN_END_ERROR, err);
	if (err != -EAGAIN)
		return sgen_sleep_until(min(until_ns, fsm->now + SGEN_ACCEPT_RETRY_NS));
	if (fsm->now >= idle_ns)
		return end_stream(fsm, SGEN_END_IDLE, 0);
	if (list_empty(&fsm->connection.link))
		list_add_tail(&fsm->connection.link, &fsm->worker->idle);
	return first_idle(fsm) == fsm ? sgen_read_until(fsm, until_ns) : sgen_sleep_until(until_ns);
}

/* @err is what the connection's last step returned. */
static struct sgen_wait await_socket(struct sgen_fsm *fsm, int err)
{
	u64 idle_ns = sgen_time_after(fsm->progress_ns, fsm->run_state->settings.idle_timeout);
	u64 until_ns = min(idle_ns, fsm->deadline_ns);

	if (fsm->forbidden_copy)
		return end_stream(fsm, SGEN_END_ERROR, err);
	if (err != -EAGAIN || fsm->now >= idle_ns) {
		sgen_connection_fail(fsm, err == -EAGAIN ? -ETIME : err);
		return SGEN_AGAIN;
	}
	return fsm->connection.step == SGEN_STEP_SENDING ? sgen_write_until(until_ns) :
							   sgen_read_until(fsm, until_ns);
}

static struct sgen_wait acceptor_run(struct sgen_fsm *fsm)
{
	static int (*const steps[])(struct sgen_fsm *) = {
		[SGEN_STEP_IDLE] = take_connection,
		[SGEN_STEP_RECEIVING] = receive_request,
		[SGEN_STEP_SENDING] = send_reply,
		[SGEN_STEP_CLOSING] = receive_request,
	};
	struct sgen_connection *connection = &fsm->connection;
	int calls, err = 0;

	if (fsm->now >= fsm->deadline_ns)
		return end_stream(fsm, SGEN_END_DURATION, 0);
	if (sgen_run_state_stopped_at(fsm->run_state))
		return end_stream(fsm, SGEN_END_STOPPED, 0);
	for (calls = 0; !err && calls < SGEN_BATCH_CALLS; calls++)
		err = steps[connection->step](fsm);
	if (!err)
		return SGEN_AGAIN;
	return connection->open ? await_socket(fsm, err) : await_connection(fsm, err);
}

static void acceptor_report(const struct sgen_fsm *fsm, u64 now, struct sgen_stats *stats)
{
	if (fsm->begun)
		sgen_stats_set_span(stats, stats->start_ns,
				    fsm->phase == SGEN_ENDED ? fsm->progress_ns : now);
}

static void acceptor_finish(struct sgen_fsm *fsm)
{
	struct sgen_connection *connection = &fsm->connection;

	leave_idle(fsm);
	if (!connection->open)
		return;
	if (fsm->error || connection->step == SGEN_STEP_SENDING || !connection->replied)
		sgen_connection_fail(fsm, fsm->error ?: -ECONNABORTED);
	else
		sgen_connection_close(fsm, true);
}

const struct sgen_workload sgen_acceptor_workload = {
	.init = acceptor_init,
	.run = acceptor_run,
	.report = acceptor_report,
	.finish = acceptor_finish,
};
