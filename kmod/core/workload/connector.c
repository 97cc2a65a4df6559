// SPDX-License-Identifier: GPL-2.0
/*
 * The requester of a flow with `reconnect`.  It makes one connection after another, and
 * the first transaction on each is timed from before its socket is made.  A transaction
 * whose connection fails is tried again on a new one.
 */
#include "connection.h"
#include "tx.h"

/* After a stop, how long a transaction has to finish */
#define STOP_FINISH_NS (200 * NSEC_PER_MSEC)
/* The pause after a failure doubles up to 82 ms. */
#define PAUSE_DOUBLINGS 12
/* If so many fail before any has worked, then none will. */
#define FAILURES_AT_THE_START 8

static const struct sgen_error out_of_ports = {
	-EADDRINUSE,
	"out of local ports; see net.ipv4.ip_local_port_range, and the sockets in TIME_WAIT",
};

static void connector_init(struct sgen_fsm *fsm)
{
	sgen_tx_init(fsm);
	sgen_connection_init(fsm);
	sgen_stats_set(&fsm->stats, SGEN_STAT_FAILED_REFUSED, 0);
	sgen_stats_set(&fsm->stats, SGEN_STAT_FAILED_NO_PORT, 0);
}

static int open_connection(struct sgen_fsm *fsm)
{
	const struct sgen_run_state *run_state = fsm->run_state;
	struct sgen_address peer = run_state->settings.connect;
	struct sgen_error error;
	int err;

	fsm->reconnect->open(fsm);
	sgen_connection_opened(fsm);
	fsm->connection.step = SGEN_STEP_CONNECTING;
	/* Each connection's payload starts at the beginning. */
	fsm->sender.offset = -fsm->stats.value[SGEN_STAT_BYTES];
	err = sgen_socket_prepare(fsm->socket, &run_state->settings, run_state->plan.socket_options,
				  &peer, &error);
	if (err)
		return err;
	err = sgen_socket_begin_connecting(fsm->socket, &peer);
	/* That is connect()'s word for what bind() calls EADDRINUSE. */
	return err == -EADDRNOTAVAIL ? -EADDRINUSE : err;
}

static int begin_transaction(struct sgen_fsm *fsm)
{
	struct sgen_connection *connection = &fsm->connection;

	fsm->now = fsm->ops->clock();
	connection->began_ns = fsm->now;
	connection->due_ns = fsm->run_state->plan.rate ? fsm->sender.pacer.due_ns : fsm->now;
	connection->quiet_ns = connection->quiet_ns ?: fsm->now;
	connection->step = SGEN_STEP_SENDING;
	return connection->open ? 0 : open_connection(fsm);
}

static int await_handshake(struct sgen_fsm *fsm)
{
	int err = fsm->reconnect->connected(fsm);

	if (err)
		return err == -EINPROGRESS ? -EAGAIN : err;
	fsm->now = fsm->ops->clock();
	sgen_histogram_add(&fsm->latency[SGEN_HANDSHAKES], fsm->now - fsm->connection.began_ns);
	sgen_connection_established(fsm);
	fsm->connection.step = SGEN_STEP_SENDING;
	return 0;
}

static void note_progress(struct sgen_fsm *fsm)
{
	fsm->now = fsm->ops->clock();
	fsm->progress_ns = fsm->now;
	sgen_stats_note_stall(&fsm->stats, fsm->connection.quiet_ns, fsm->now);
	fsm->connection.quiet_ns = fsm->now;
}

static int send_request(struct sgen_fsm *fsm)
{
	bool continues = fsm->sender.message_left;
	int sent = sgen_tx_send(fsm);

	sgen_tx_end_batch(fsm, sent);
	if (sent < 0)
		return sent;
	/* A new socket takes the first part of a request, whatever becomes of it. */
	if (continues)
		note_progress(fsm);
	if (fsm->sender.message_left)
		return 0;
	fsm->connection.message_left = fsm->run_state->plan.reply_size;
	fsm->connection.step = SGEN_STEP_RECEIVING;
	return -EAGAIN;
}

static int receive_reply(struct sgen_fsm *fsm)
{
	struct sgen_connection *connection = &fsm->connection;
	int got = sgen_connection_receive(fsm);

	if (got <= 0)
		return got ?: -EPIPE;
	fsm->stats.value[SGEN_STAT_REPLY_BYTES] += got;
	note_progress(fsm);
	if (connection->message_left)
		return 0;

	sgen_histogram_add(fsm->latency, fsm->now - connection->due_ns);
	fsm->stats.value[SGEN_STAT_TRANSACTIONS]++;
	connection->quiet_ns = 0;
	connection->failures = 0;
	connection->step = SGEN_STEP_IDLE;
	if (!--connection->transactions_left)
		sgen_connection_close(fsm, false);
	return 0;
}

/* The request keeps its place in `count`, but the attempt has had its turn in `rate`. */
static void withdraw_request(struct sgen_fsm *fsm)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	struct sgen_sender *sender = &fsm->sender;
	u32 unsent = 0;

	if (fsm->connection.step != SGEN_STEP_RECEIVING)
		unsent = sender->message_left ?: plan->size;
	sender->message_left = 0;
	if (sender->left != SGEN_NEVER)
		sender->left += plan->size - unsent;
	if (plan->rate)
		sgen_pacer_charge(&sender->pacer, unsent, atomic_read(&fsm->run_state->sharers),
				  fsm->now);
}

static struct sgen_wait give_up(struct sgen_fsm *fsm, int err)
{
	if (err == -EADDRINUSE)
		fsm->refusal = &out_of_ports;
	return sgen_tx_fail(fsm, err);
}

static struct sgen_wait attempt_failed(struct sgen_fsm *fsm, int err)
{
	u64 idle_timeout = fsm->run_state->settings.idle_timeout;
	struct sgen_connection *connection = &fsm->connection;
	u32 doublings = min_t(u32, connection->failures, PAUSE_DOUBLINGS);

	withdraw_request(fsm);
	sgen_connection_fail(fsm, err);
	if (!connection->failures++)
		connection->failing_ns = connection->began_ns;
	connection->error = err;
	connection->retry_ns = fsm->now + (RETRY_LEAST_NS << doublings);
	if (fsm->forbidden_copy ||
	    fsm->now >= sgen_time_after(connection->failing_ns, idle_timeout))
		return give_up(fsm, err);
	/* Ports come free again: the flow's other streams may be holding them. */
	if (connection->failures >= FAILURES_AT_THE_START && err != -EADDRINUSE &&
	    !fsm->stats.value[SGEN_STAT_TRANSACTIONS])
		return give_up(fsm, err);
	return SGEN_AGAIN;
}

static struct sgen_wait end_stream(struct sgen_fsm *fsm, enum sgen_end end)
{
	if (end != SGEN_END_STOPPED && fsm->connection.failures &&
	    !fsm->stats.value[SGEN_STAT_TRANSACTIONS])
		return give_up(fsm, fsm->connection.error);
	if (end == SGEN_END_DURATION)
		sgen_pacer_settle(&fsm->sender.pacer, fsm->deadline_ns);
	fsm->stats.end_ns = fsm->now;
	sgen_fsm_finish(fsm, end);
	return SGEN_AGAIN;
}

static enum sgen_end reason_to_end(const struct sgen_fsm *fsm)
{
	if (sgen_run_state_stopped_at(fsm->run_state))
		return SGEN_END_STOPPED;
	if (!fsm->sender.left)
		return fsm->run_state->plan.bytes_end;
	return fsm->now >= fsm->deadline_ns ? SGEN_END_DURATION : SGEN_END_NONE;
}

/* Even after a stop or the deadline, so that both ends count the same transactions */
static struct sgen_wait await_socket(struct sgen_fsm *fsm)
{
	u64 idle_ns = sgen_time_after(fsm->connection.quiet_ns,
				      fsm->run_state->settings.idle_timeout);
	u64 until_ns = min(idle_ns, after_stop(fsm, STOP_FINISH_NS));

	if (fsm->now < until_ns)
		return fsm->connection.step == SGEN_STEP_RECEIVING ?
			       sgen_read_until(fsm, until_ns) :
			       sgen_write_until(until_ns);
	sgen_connection_fail(fsm, -ETIME);
	return fsm->now >= idle_ns ? give_up(fsm, -ETIME) : end_stream(fsm, SGEN_END_STOPPED);
}

static struct sgen_wait connector_run(struct sgen_fsm *fsm)
{
	static int (*const steps[])(struct sgen_fsm *) = {
		[SGEN_STEP_IDLE] = begin_transaction,
		[SGEN_STEP_CONNECTING] = await_handshake,
		[SGEN_STEP_SENDING] = send_request,
		[SGEN_STEP_RECEIVING] = receive_reply,
	};
	struct sgen_connection *connection = &fsm->connection;
	int calls, err = 0;
	u64 due_ns;

	if (!fsm->begun)
		sgen_tx_begin(fsm);
	for (calls = 0; !err && calls < SGEN_BATCH_CALLS; calls++) {
		if (connection->step == SGEN_STEP_IDLE) {
			if (reason_to_end(fsm))
				return end_stream(fsm, reason_to_end(fsm));
			due_ns = max(connection->retry_ns, sgen_pacer_next(&fsm->sender.pacer));
			if (fsm->now < due_ns)
				return sgen_sleep_until(min(due_ns, fsm->deadline_ns));
		}
		err = steps[connection->step](fsm);
	}
	if (!err)
		return SGEN_AGAIN;
	return err == -EAGAIN ? await_socket(fsm) : attempt_failed(fsm, err);
}

static void connector_report(const struct sgen_fsm *fsm, u64 now, struct sgen_stats *stats)
{
	sgen_tx_report(fsm, now, stats);
	if (fsm->connection.quiet_ns)
		sgen_stats_note_stall(stats, fsm->connection.quiet_ns,
				      fsm->error ? fsm->now : stats->end_ns);
}

static void connector_finish(struct sgen_fsm *fsm)
{
	if (fsm->connection.open && fsm->error)
		sgen_connection_fail(fsm, fsm->error);
	else if (fsm->connection.open)
		sgen_connection_close(fsm, false);
}

const struct sgen_workload sgen_connector_workload = {
	.init = connector_init,
	.run = connector_run,
	.report = connector_report,
	.finish = connector_finish,
};
