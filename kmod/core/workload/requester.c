// SPDX-License-Identifier: GPL-2.0
/* The requester, which waits for a reply after each message, and times the round trip */
#include "../verify.h"
#include "tx.h"

/* After a stop, how long to wait for a reply */
#define STOP_REPLY_NS (200 * NSEC_PER_MSEC)
/* About TCP's initial cwnd */
#define LONG_REQUEST 16384

static void requester_init(struct sgen_fsm *fsm)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;

	sgen_tx_init(fsm);
	/* It goes by its replies, unless a request takes several round trips to leave. */
	fsm->sender.watches_backlog = !plan->datagrams && plan->request_size > LONG_REQUEST;
	sgen_stats_set(&fsm->stats, SGEN_STAT_TRANSACTIONS, 0);
	sgen_stats_set(&fsm->stats, SGEN_STAT_REPLY_BYTES, 0);
	if (plan->datagrams) {
		sgen_stats_set(&fsm->stats, SGEN_STAT_LOST, 0);
		sgen_stats_set(&fsm->stats, SGEN_STAT_LATE, 0);
	}
}

/* No reply is due while its request is still on the way. */
static u64 reply_due_since(const struct sgen_fsm *fsm)
{
	return max(fsm->requester.unanswered_ns, fsm->sender.moved_ns);
}

static void answered(struct sgen_fsm *fsm)
{
	struct sgen_requester *requester = &fsm->requester;

	fsm->now = fsm->ops->clock();
	fsm->progress_ns = fsm->now;
	sgen_stats_note_stall(&fsm->stats, reply_due_since(fsm), fsm->now);
	sgen_histogram_add(fsm->latency, fsm->now - requester->asked_ns);
	fsm->stats.value[SGEN_STAT_TRANSACTIONS]++;
	requester->awaiting = false;
	requester->unanswered_ns = 0;
}

/* A reply that is not @awaited may be left over from a warm-up, which had another key. */
static bool is_intact(struct sgen_fsm *fsm, const struct sgen_datagram *datagram,
		      const struct sgen_stamp *stamp, bool awaited)
{
	struct sgen_check check;

	fsm->stats.value[SGEN_STAT_VERIFIED_BYTES] += sgen_verified_len(fsm->run_state,
									datagram->len);
	if (!sgen_check_datagram(&check, fsm->run_state, datagram, awaited ? fsm->peer_key : 0,
				 0)) {
		sgen_verify_note_damage(fsm, fsm->index, datagram, stamp, &check);
		return false;
	}
	if (awaited && !fsm->peer_key)
		fsm->peer_key = check.key;
	return true;
}

static void note_reply(struct sgen_fsm *fsm, const struct sgen_datagram *datagram,
		       const struct sgen_stamp *stamp)
{
	bool awaited = fsm->requester.awaiting &&
		       (u32)(stamp->sequence + 1 - fsm->sender.stamp.sequence) == 0;

	if (fsm->run_state->settings.verify && !is_intact(fsm, datagram, stamp, awaited))
		return;
	if (awaited) {
		fsm->stats.value[SGEN_STAT_REPLY_BYTES] += datagram->len;
		answered(fsm);
	} else {
		fsm->stats.value[SGEN_STAT_LATE]++;
	}
}

static u64 idle_deadline(const struct sgen_fsm *fsm)
{
	return sgen_time_after(reply_due_since(fsm), fsm->run_state->settings.idle_timeout);
}

static u64 reply_deadline(const struct sgen_fsm *fsm)
{
	if (!fsm->run_state->plan.datagrams)
		return SGEN_NEVER;
	return fsm->requester.asked_ns + fsm->run_state->settings.reply_timeout;
}

static struct sgen_wait read_reply_until(const struct sgen_fsm *fsm, u64 until_ns)
{
	return sgen_read_until(fsm, min(until_ns, min(idle_deadline(fsm), reply_deadline(fsm))));
}

/* Returns 0 once the reply has come or is lost, and -EBUSY at the end of a batch. */
static int collect_reply(struct sgen_fsm *fsm)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	struct sgen_requester *requester = &fsm->requester;
	int calls, got = 1;

	for (calls = 0; calls < SGEN_BATCH_CALLS && requester->awaiting; calls++) {
		got = fsm->ops->receive(fsm, min_t(u64, requester->reply_left, plan->read_size));
		if (got <= 0)
			break;
		fsm->stats.value[SGEN_STAT_CALLS]++;
		if (plan->datagrams)
			continue;
		fsm->position += got;
		fsm->stats.value[SGEN_STAT_REPLY_BYTES] += got;
		requester->reply_left -= got;
		if (!requester->reply_left) {
			answered(fsm);
			break;
		}
		sgen_stats_note_stall(&fsm->stats, reply_due_since(fsm), fsm->now);
		requester->unanswered_ns = fsm->now;
	}
	if (!requester->awaiting)
		return 0;
	if (got <= 0 && got != -EAGAIN)
		return got ?: -EPIPE;
	if (fsm->now >= idle_deadline(fsm))
		return -ETIME;
	if (fsm->now < reply_deadline(fsm))
		return got > 0 ? -EBUSY : -EAGAIN;
	fsm->stats.value[SGEN_STAT_LOST]++;
	requester->awaiting = false;
	return 0;
}

static struct sgen_wait await_reply(struct sgen_fsm *fsm)
{
	u64 until_ns = after_stop(fsm, STOP_REPLY_NS);
	int err;

	if (fsm->sender.watches_backlog) {
		err = sgen_tx_check_progress_if_due(fsm);
		if (err)
			return sgen_tx_fail(fsm, err);
		until_ns = min(until_ns, sgen_tx_next_check(fsm));
	}
	return read_reply_until(fsm, until_ns);
}

static struct sgen_wait send_request(struct sgen_fsm *fsm)
{
	struct sgen_requester *requester = &fsm->requester;
	const struct sgen_sender *sender = &fsm->sender;
	u32 calls = SGEN_BATCH_CALLS, bytes = 0;
	int sent = 0;

	while (calls-- && sgen_tx_is_due(fsm, bytes)) {
		if (!sender->message_left)
			requester->asked_ns = fsm->ops->clock();
		sent = sgen_tx_send(fsm);
		if (sent < 0 || !sender->message_left)
			break;
		bytes += sent;
	}
	sgen_tx_end_batch(fsm, sent);
	if (sent <= 0 || sender->message_left)
		return sgen_tx_next(fsm, sent);

	requester->awaiting = true;
	requester->reply_left = fsm->run_state->plan.reply_size;
	if (!requester->unanswered_ns)
		requester->unanswered_ns = sender->watches_backlog ? fsm->now : requester->asked_ns;
	return read_reply_until(fsm, SGEN_NEVER);
}

static struct sgen_wait requester_run(struct sgen_fsm *fsm)
{
	int err, end;

	if (!fsm->begun)
		sgen_tx_begin(fsm);
	if (fsm->phase != SGEN_RUNNING)
		return sgen_tx_wind_up(fsm);

	/* Even after a stop, so that both ends count the same round trips */
	if (fsm->requester.awaiting && fsm->now < after_stop(fsm, STOP_REPLY_NS)) {
		err = collect_reply(fsm);
		if (err == -EBUSY)
			return SGEN_AGAIN;
		if (err == -EAGAIN)
			return await_reply(fsm);
		if (err)
			return sgen_tx_fail(fsm, err);
	}
	end = sgen_tx_prepare_batch(fsm);
	if (end)
		return end < 0 ? sgen_tx_fail(fsm, end) : sgen_tx_stop(fsm, end);
	return sgen_tx_limit_wait(fsm, send_request(fsm));
}

static void requester_report(const struct sgen_fsm *fsm, u64 now, struct sgen_stats *stats)
{
	sgen_tx_report(fsm, now, stats);
	/* Requests that were never answered are a stall too. */
	if (fsm->requester.unanswered_ns)
		sgen_stats_note_stall(stats, reply_due_since(fsm),
				      fsm->error ? fsm->now : stats->end_ns);
}

const struct sgen_workload sgen_requester_workload = {
	.init = requester_init,
	.run = requester_run,
	.report = requester_report,
	.datagram = note_reply,
	.finish = sgen_tx_finish,
};
