// SPDX-License-Identifier: GPL-2.0
/* The replier, which receives as a sink does, and answers each request */
#include "rx.h"

static void replier_init(struct sgen_fsm *fsm)
{
	sgen_rx_init(fsm);
	sgen_stats_set(&fsm->stats, SGEN_STAT_TRANSACTIONS, 0);
	sgen_stats_set(&fsm->stats, SGEN_STAT_REPLY_BYTES, 0);
}

static void note_request_bytes(struct sgen_fsm *fsm, u32 bytes)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	struct sgen_replier *replier = &fsm->replier;

	bytes += replier->request_part;
	replier->request_part = bytes % plan->request_size;
	replier->replies_owed += bytes / plan->request_size;
}

static void note_request(struct sgen_fsm *fsm, const struct sgen_datagram *datagram,
			 const struct sgen_stamp *stamp)
{
	if (!sgen_rx_datagram(fsm, datagram, stamp))
		return;
	fsm->replier.replies_owed = 1;
	fsm->replier.stamp = *stamp;
	fsm->replier.asker = *datagram->source;
}

/* On a byte stream, the replies that are owed together share one call. */
static u32 next_length(const struct sgen_fsm *fsm)
{
	const struct sgen_replier *replier = &fsm->replier;
	const struct sgen_plan *plan = &fsm->run_state->plan;
	u32 replies = replier->replies_owed;

	if (replies > 1)
		replies = clamp_t(u32, plan->shared_size / plan->size, 1, replies);
	return replies * plan->size - replier->reply_part;
}

/* A pipelined requester can ask for more than the socket holds, and is worth waiting for. */
static bool drops_reply(const struct sgen_fsm *fsm, int err)
{
	if (!fsm->run_state->plan.datagrams || err == -EOPNOTSUPP)
		return false;
	return err != -EAGAIN || fsm->run_state->settings.depth == 1;
}

/* Returns 0 once none is owed, and -EBUSY at the end of a batch. */
static int send_replies(struct sgen_fsm *fsm)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	struct sgen_replier *replier = &fsm->replier;
	u64 *counters = fsm->stats.value;
	int calls, sent;
	u32 whole;

	for (calls = 0; calls < SGEN_BATCH_CALLS && replier->replies_owed; calls++) {
		struct sgen_send send = {
			.len = next_length(fsm),
			.offset = counters[SGEN_STAT_REPLY_BYTES],
			.stamp = replier->stamp,
			.key = fsm->key,
			.to = fsm->run_state->origin == SGEN_UNCONNECTED ? &replier->asker : NULL,
		};

		sent = fsm->ops->send(fsm, &send);
		/* The requester will count this one as lost. */
		if (sent < 0 && drops_reply(fsm, sent)) {
			sgen_stats_add(&fsm->stats, SGEN_STAT_REFUSED_SENDS, 1);
			replier->replies_owed = 0;
			break;
		}
		if (sent <= 0)
			return sent ?: -EAGAIN;
		fsm->progress_ns = fsm->now;
		counters[SGEN_STAT_CALLS]++;
		counters[SGEN_STAT_REPLY_BYTES] += sent;
		sgen_fsm_count(fsm, sent, send.copied);
		whole = (replier->reply_part + sent) / plan->size;
		replier->reply_part += sent - whole * plan->size;
		replier->replies_owed -= whole;
		counters[SGEN_STAT_TRANSACTIONS] += whole;
	}
	return replier->replies_owed ? -EBUSY : 0;
}

/* A reply that cannot go holds up the next request. */
static int serve_batch(struct sgen_fsm *fsm, u32 *bytes)
{
	int got = send_replies(fsm) ?: 1;
	u32 calls;

	for (calls = 0; got > 0 && sgen_rx_batch_goes_on(fsm, calls, *bytes); calls++) {
		got = sgen_rx_receive(fsm, bytes);
		if (got > 0 && !fsm->run_state->plan.datagrams)
			note_request_bytes(fsm, got);
		if (got > 0 && fsm->replier.replies_owed)
			got = send_replies(fsm) ?: got;
	}
	return got == -EBUSY ? 1 : got;
}

static struct sgen_wait replier_run(struct sgen_fsm *fsm)
{
	u64 until_ns = sgen_rx_run(fsm, serve_batch);

	if (!until_ns)
		return SGEN_AGAIN;
	if (fsm->replier.replies_owed)
		return sgen_write_until(until_ns);
	return sgen_read_until(fsm, until_ns);
}

/* Replies that are still queued must not outlive the stream. */
static void replier_finish(struct sgen_fsm *fsm)
{
	struct sgen_backlog backlog;

	if (fsm->undelivered || fsm->end == SGEN_END_PEER_CLOSED)
		return;
	fsm->ops->backlog(fsm, &backlog);
	fsm->undelivered = backlog.bytes;
}

const struct sgen_workload sgen_replier_workload = {
	.init = replier_init,
	.run = replier_run,
	.report = sgen_rx_report,
	.datagram = note_request,
	.source_rows = sgen_rx_source_rows,
	.finish = replier_finish,
	.free = sgen_rx_free,
};
