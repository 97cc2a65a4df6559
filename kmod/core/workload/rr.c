// SPDX-License-Identifier: GPL-2.0
/*
 * Round trips.  A requester is a sender that waits for an answer after each
 * message, and a replier is a sink that gives one; this is what they add.
 */
#include "../verify.h"

void sgen_rr_init(struct sgen_fsm *fsm)
{
	sgen_stats_set(&fsm->stats, SGEN_STAT_TRANSACTIONS, 0);
	sgen_stats_set(&fsm->stats, SGEN_STAT_REPLY_BYTES, 0);
	if (fsm->run_state->plan.datagrams && fsm->run_state->settings.role == SGEN_REQUEST) {
		sgen_stats_set(&fsm->stats, SGEN_STAT_LOST, 0);
		sgen_stats_set(&fsm->stats, SGEN_STAT_LATE, 0);
	}
}

void sgen_request_sent(struct sgen_fsm *fsm, u64 due_ns)
{
	struct sgen_rr *rr = &fsm->rr;

	rr->awaiting = true;
	rr->left = fsm->run_state->plan.reply_size;
	if (!rr->unanswered_ns)
		rr->unanswered_ns = due_ns;
}

static void answered(struct sgen_fsm *fsm)
{
	struct sgen_rr *rr = &fsm->rr;

	fsm->now = fsm->ops->clock();
	fsm->progress_ns = fsm->now;
	sgen_stats_note_stall(&fsm->stats, rr->unanswered_ns, fsm->now);
	sgen_histogram_add(fsm->latency, fsm->now - rr->asked_ns);
	fsm->stats.value[SGEN_STAT_TRANSACTIONS]++;
	rr->awaiting = false;
	rr->unanswered_ns = 0;
}

/* A reply that is not @awaited may be left over from a warm-up, which had another key. */
static bool is_intact(struct sgen_fsm *fsm, const struct sgen_datagram *datagram,
		      const struct sgen_stamp *stamp, bool awaited)
{
	struct sgen_check check;

	fsm->stats.value[SGEN_STAT_VERIFIED_BYTES] += sgen_verified_len(fsm->run_state,
									datagram->len);
	if (!sgen_check_datagram(&check, fsm->run_state, datagram, awaited ? fsm->peer_key : 0)) {
		sgen_verify_note_damage(fsm, fsm->index, datagram, stamp, &check);
		return false;
	}
	if (awaited && !fsm->peer_key)
		fsm->peer_key = check.key;
	return true;
}

void sgen_request_note_reply(struct sgen_fsm *fsm, const struct sgen_datagram *datagram,
			     const struct sgen_stamp *stamp)
{
	bool awaited = fsm->rr.awaiting &&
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

/* The requests that were never answered */
void sgen_request_report(const struct sgen_fsm *fsm, struct sgen_stats *stats)
{
	if (fsm->rr.unanswered_ns)
		sgen_stats_note_stall(stats, fsm->rr.unanswered_ns,
				      fsm->error ? fsm->now : stats->end_ns);
}

static u64 idle_deadline(const struct sgen_fsm *fsm)
{
	return sgen_time_after(fsm->rr.unanswered_ns, fsm->run_state->settings.idle_timeout);
}

static u64 reply_deadline(const struct sgen_fsm *fsm)
{
	if (!fsm->run_state->plan.datagrams)
		return SGEN_NEVER;
	return fsm->rr.asked_ns + fsm->run_state->settings.reply_timeout;
}

struct sgen_wait sgen_request_wait(const struct sgen_fsm *fsm)
{
	return sgen_read_until(fsm, min(idle_deadline(fsm), reply_deadline(fsm)));
}

int sgen_request_collect(struct sgen_fsm *fsm)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	struct sgen_rr *rr = &fsm->rr;
	int calls, got = 1;

	for (calls = 0; calls < SGEN_BATCH_CALLS && rr->awaiting; calls++) {
		got = fsm->ops->receive(fsm, min_t(u64, rr->left, plan->read_size));
		if (got <= 0)
			break;
		fsm->stats.value[SGEN_STAT_CALLS]++;
		if (plan->datagrams)
			continue;
		fsm->position += got;
		fsm->stats.value[SGEN_STAT_REPLY_BYTES] += got;
		rr->left -= got;
		if (!rr->left) {
			answered(fsm);
			break;
		}
		sgen_stats_note_stall(&fsm->stats, rr->unanswered_ns, fsm->now);
		rr->unanswered_ns = fsm->now;
	}
	if (!rr->awaiting)
		return 0;
	if (got <= 0 && got != -EAGAIN)
		return got ?: -EPIPE;
	if (fsm->now >= idle_deadline(fsm))
		return -ETIME;
	if (fsm->now < reply_deadline(fsm))
		return got > 0 ? -EBUSY : -EAGAIN;
	fsm->stats.value[SGEN_STAT_LOST]++;
	rr->awaiting = false;
	return 0;
}

void sgen_reply_note_bytes(struct sgen_fsm *fsm, u32 bytes)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	struct sgen_rr *rr = &fsm->rr;

	bytes += rr->request_part;
	rr->request_part = bytes % plan->request_size;
	rr->replies_owed += bytes / plan->request_size;
}

void sgen_reply_note_request(struct sgen_fsm *fsm, const struct sgen_datagram *datagram,
			     const struct sgen_stamp *stamp)
{
	fsm->rr.replies_owed = 1;
	fsm->rr.stamp = *stamp;
	fsm->rr.asker = *datagram->source;
}

int sgen_reply_send(struct sgen_fsm *fsm)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	struct sgen_rr *rr = &fsm->rr;
	u64 *counters = fsm->stats.value;
	int calls, sent;

	for (calls = 0; calls < SGEN_BATCH_CALLS && rr->replies_owed; calls++) {
		struct sgen_send send = {
			.len = rr->left ?: plan->size,
			.offset = counters[SGEN_STAT_REPLY_BYTES],
			.stamp = rr->stamp,
			.key = fsm->key,
			.to = fsm->run_state->origin == SGEN_UNCONNECTED ? &rr->asker : NULL,
		};

		sent = fsm->ops->send(fsm, &send);
		/* The requester will count this one as lost. */
		if (sent < 0 && plan->datagrams && sent != -EOPNOTSUPP) {
			sgen_stats_add(&fsm->stats, SGEN_STAT_REFUSED_SENDS, 1);
			rr->replies_owed = 0;
			break;
		}
		if (sent <= 0)
			return sent ?: -EAGAIN;
		fsm->progress_ns = fsm->now;
		counters[SGEN_STAT_CALLS]++;
		counters[SGEN_STAT_REPLY_BYTES] += sent;
		sgen_fsm_count(fsm, sent, send.copied);
		rr->left = send.len - sent;
		rr->replies_owed -= !rr->left;
		counters[SGEN_STAT_TRANSACTIONS] += !rr->left;
	}
	return rr->replies_owed ? -EBUSY : 0;
}
