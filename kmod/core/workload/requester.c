// SPDX-License-Identifier: GPL-2.0
/*
 * The requester, which keeps up to `depth` requests outstanding, and times each round trip.
 * It reads even while it cannot send, because a replier that cannot send does not read.
 */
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
	fsm->requester.depth = fsm->run_state->settings.depth;
	fsm->requester.newest_answered = fsm->sender.stamp.sequence;
	sgen_stats_set(&fsm->stats, SGEN_STAT_TRANSACTIONS, 0);
	sgen_stats_set(&fsm->stats, SGEN_STAT_REPLY_BYTES, 0);
	if (!plan->datagrams)
		return;
	sgen_stats_set(&fsm->stats, SGEN_STAT_LOST, 0);
	sgen_stats_set(&fsm->stats, SGEN_STAT_LATE, 0);
	if (fsm->requester.depth > 1)
		sgen_stats_set(&fsm->stats, SGEN_STAT_REORDERED, 0);
}

static int requester_begin(struct sgen_fsm *fsm)
{
	struct sgen_requester *requester = &fsm->requester;

	sgen_tx_begin(fsm);
	requester->ring = &requester->only;
	if (requester->depth > 1)
		requester->ring = kvcalloc(requester->depth, sizeof(*requester->ring), GFP_KERNEL);
	return requester->ring ? 0 : -ENOMEM;
}

static void requester_free(struct sgen_fsm *fsm)
{
	if (fsm->requester.ring != &fsm->requester.only)
		kvfree(fsm->requester.ring);
}

/* The oldest has place 0. */
static struct sgen_request *request_at(const struct sgen_requester *requester, u32 place)
{
	u32 index = requester->oldest + place;

	return &requester->ring[index < requester->depth ? index : index - requester->depth];
}

static void remove_request(struct sgen_requester *requester, u32 place)
{
	for (; place; place--)
		*request_at(requester, place) = *request_at(requester, place - 1);
	requester->oldest = request_at(requester, 1) - requester->ring;
	requester->outstanding--;
}

/* The outstanding requests that the socket has taken in full */
static u32 awaited(const struct sgen_fsm *fsm)
{
	u32 unsent = fsm->sender.message_left;

	if (!unsent)
		return fsm->requester.outstanding;
	return fsm->requester.outstanding - DIV_ROUND_UP(unsent, fsm->run_state->plan.size);
}

/* A request that a later one has overtaken may be lost, which is no stall. */
static bool expects_reply(const struct sgen_fsm *fsm)
{
	const struct sgen_requester *requester = &fsm->requester;
	u32 count = awaited(fsm);

	return count &&
	       (s32)(request_at(requester, count - 1)->sequence - requester->newest_answered) >= 0;
}

/* No reply is due while its request is still on the way. */
static u64 reply_due_since(const struct sgen_fsm *fsm)
{
	return max(fsm->requester.unanswered_ns, fsm->sender.moved_ns);
}

/* Something has come back, so requests that have to queue behind it are not stalled. */
static void heard(struct sgen_fsm *fsm)
{
	fsm->now = fsm->ops->clock();
	fsm->progress_ns = fsm->now;
	fsm->sender.stuck_ns = 0;
	if (!fsm->requester.unanswered_ns)
		return;
	sgen_stats_note_stall(&fsm->stats, reply_due_since(fsm), fsm->now);
	fsm->requester.unanswered_ns = fsm->now;
}

static void answered(struct sgen_fsm *fsm, u32 place)
{
	struct sgen_requester *requester = &fsm->requester;

	sgen_histogram_add(fsm->latency, fsm->now - request_at(requester, place)->due_ns);
	fsm->stats.value[SGEN_STAT_TRANSACTIONS]++;
	remove_request(requester, place);
	if (!expects_reply(fsm))
		requester->unanswered_ns = 0;
}

/* A reply that is not @expected may be left over from a warm-up, which had another key. */
static bool is_intact(struct sgen_fsm *fsm, const struct sgen_datagram *datagram,
		      const struct sgen_stamp *stamp, bool expected)
{
	struct sgen_check check;

	fsm->stats.value[SGEN_STAT_VERIFIED_BYTES] += sgen_verified_len(fsm->run_state,
									datagram->len);
	if (!sgen_check_datagram(&check, fsm->run_state, datagram, expected ? fsm->peer_key : 0,
				 0)) {
		sgen_verify_note_damage(fsm, fsm->index, datagram, stamp, &check);
		return false;
	}
	if (expected && !fsm->peer_key)
		fsm->peer_key = check.key;
	return true;
}

static void note_reply(struct sgen_fsm *fsm, const struct sgen_datagram *datagram,
		       const struct sgen_stamp *stamp)
{
	struct sgen_requester *requester = &fsm->requester;
	u32 sequence = stamp->sequence, place = 0;
	bool expected;

	while (place < requester->outstanding && request_at(requester, place)->sequence != sequence)
		place++;
	expected = place < requester->outstanding;
	if (fsm->run_state->settings.verify && !is_intact(fsm, datagram, stamp, expected))
		return;
	if (!expected) {
		fsm->stats.value[SGEN_STAT_LATE]++;
		return;
	}
	if ((s32)(sequence - requester->newest_answered) < 0)
		fsm->stats.value[SGEN_STAT_REORDERED]++;
	else
		requester->newest_answered = sequence;
	fsm->stats.value[SGEN_STAT_REPLY_BYTES] += datagram->len;
	heard(fsm);
	answered(fsm, place);
}

static void note_reply_bytes(struct sgen_fsm *fsm, u32 bytes)
{
	u32 size = fsm->run_state->plan.reply_size;
	struct sgen_requester *requester = &fsm->requester;

	fsm->position += bytes;
	fsm->stats.value[SGEN_STAT_REPLY_BYTES] += bytes;
	heard(fsm);
	for (requester->reply_part += bytes; requester->reply_part >= size;
	     requester->reply_part -= size)
		answered(fsm, 0);
}

/* An echo begins its reply before it has the whole request, but nothing can end one. */
static u32 room_for_replies(const struct sgen_fsm *fsm)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	u64 room = (u64)awaited(fsm) * plan->reply_size;

	if (fsm->sender.message_left)
		room += plan->reply_size - 1;
	return min_t(u64, room - fsm->requester.reply_part, plan->read_size);
}

static u64 idle_deadline(const struct sgen_fsm *fsm)
{
	if (!expects_reply(fsm))
		return SGEN_NEVER;
	return sgen_time_after(reply_due_since(fsm), fsm->run_state->settings.idle_timeout);
}

static u64 reply_deadline(const struct sgen_fsm *fsm)
{
	if (!fsm->run_state->plan.datagrams || !fsm->requester.outstanding)
		return SGEN_NEVER;
	return request_at(&fsm->requester, 0)->sent_ns + fsm->run_state->settings.reply_timeout;
}

/* Returns 1 if the socket may hold more, else 0 or a negative errno. */
static int collect_replies(struct sgen_fsm *fsm)
{
	struct sgen_requester *requester = &fsm->requester;
	u32 oldest = request_at(requester, 0)->sequence, room, calls;
	int got = -EAGAIN;

	for (calls = 0; calls < SGEN_BATCH_CALLS && (room = room_for_replies(fsm)); calls++) {
		got = fsm->ops->receive(fsm, room);
		if (got <= 0)
			break;
		fsm->stats.value[SGEN_STAT_CALLS]++;
		if (!fsm->run_state->plan.datagrams)
			note_reply_bytes(fsm, got);
	}
	if (got <= 0 && got != -EAGAIN)
		return got ?: -EPIPE;
	if (fsm->now >= idle_deadline(fsm)) {
		fsm->progress_ns = min(fsm->progress_ns, reply_due_since(fsm));
		return -ETIME;
	}
	/* If the worker was held up, the replies to later requests may be waiting in the socket. */
	while (fsm->now >= reply_deadline(fsm) &&
	       (got < 0 || request_at(requester, 0)->sequence == oldest)) {
		fsm->stats.value[SGEN_STAT_LOST]++;
		remove_request(requester, 0);
	}
	return calls == SGEN_BATCH_CALLS;
}

static struct sgen_wait read_replies_until(const struct sgen_fsm *fsm, u64 until_ns)
{
	return sgen_read_until(fsm, min(until_ns, min(idle_deadline(fsm), reply_deadline(fsm))));
}

/* While no request may be sent */
static struct sgen_wait await_replies(struct sgen_fsm *fsm)
{
	u64 until_ns = after_stop(fsm, STOP_REPLY_NS);
	int err;

	if (fsm->sender.watches_backlog) {
		err = sgen_tx_check_progress_if_due(fsm);
		if (err)
			return sgen_tx_fail(fsm, err);
		until_ns = min(until_ns, sgen_tx_next_check(fsm));
	}
	return read_replies_until(fsm, until_ns);
}

static bool may_send(const struct sgen_fsm *fsm)
{
	return fsm->sender.message_left ||
	       (fsm->sender.left && fsm->requester.outstanding < fsm->requester.depth);
}

/* On a byte stream, the requests that are due together share one call. */
static int begin_requests(struct sgen_fsm *fsm)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	struct sgen_requester *requester = &fsm->requester;
	struct sgen_sender *sender = &fsm->sender;
	u64 most = min_t(u64, sender->left, plan->shared_size);
	struct sgen_pacer schedule = sender->pacer;
	u64 now = fsm->ops->clock();
	u32 bytes = 0;
	int sent;

	do {
		*request_at(requester, requester->outstanding++) = (struct sgen_request){
			.due_ns = plan->rate ? schedule.due_ns : now,
			.sent_ns = now,
			.sequence = sender->stamp.sequence,
		};
		bytes += plan->size;
		if (requester->outstanding == requester->depth || bytes + plan->size > most)
			break;
		if (plan->rate)
			sgen_pacer_charge(&schedule, plan->size,
					  atomic_read(&fsm->run_state->sharers), now);
	} while (schedule.due_ns <= now);

	if (!plan->datagrams)
		sender->message_left = bytes;
	sent = sgen_tx_send(fsm);
	if (sent < 0 && plan->datagrams)
		requester->outstanding--;
	return sent;
}

/* Returns what the last call did, or 0 if none was due. */
static int send_requests(struct sgen_fsm *fsm)
{
	struct sgen_requester *requester = &fsm->requester;
	u32 calls = SGEN_BATCH_CALLS, bytes = 0;
	int sent = 0;

	while (calls-- && bytes < SGEN_BATCH_BYTES && may_send(fsm)) {
		/* The pacer says when a request begins; the rest of it follows at once. */
		if (!fsm->sender.message_left && is_early(fsm))
			break;
		sent = fsm->sender.message_left ? sgen_tx_send(fsm) : begin_requests(fsm);
		if (sent < 0)
			break;
		bytes += sent;
	}
	sgen_tx_end_batch(fsm, sent);
	if (!requester->unanswered_ns && expects_reply(fsm))
		requester->unanswered_ns = max(fsm->now, request_at(requester, 0)->sent_ns);
	return sent;
}

static struct sgen_wait send_batch(struct sgen_fsm *fsm)
{
	int sent = send_requests(fsm);
	struct sgen_wait wait;

	if (sent >= 0 && fsm->sender.message_left)
		return SGEN_AGAIN;
	if (!may_send(fsm) && awaited(fsm))
		wait = sgen_sleep_until(SGEN_NEVER);
	else
		wait = sgen_tx_next(fsm, sent);
	wait = sgen_tx_limit_wait(fsm, wait);
	if (!wait.until_ns || !fsm->requester.outstanding)
		return wait;
	if (!wait.for_socket)
		return read_replies_until(fsm, wait.until_ns);
	return sgen_write_until(read_replies_until(fsm, wait.until_ns).until_ns);
}

static struct sgen_wait requester_run(struct sgen_fsm *fsm)
{
	bool patient = fsm->now < after_stop(fsm, STOP_REPLY_NS);
	struct sgen_wait wait;
	int more = 0, end = 0;

	if (!fsm->begun && requester_begin(fsm))
		return sgen_tx_fail(fsm, -ENOMEM);
	if (fsm->phase != SGEN_RUNNING)
		return sgen_tx_wind_up(fsm);

	/* Even after a stop, so that both ends count the same round trips */
	if (fsm->requester.outstanding && patient)
		more = collect_replies(fsm);
	if (more < 0)
		return sgen_tx_fail(fsm, more);
	patient &= awaited(fsm) > 0;
	if (may_send(fsm) || !patient)
		end = sgen_tx_prepare_batch(fsm);
	if (end < 0)
		return sgen_tx_fail(fsm, end);
	if (patient && (end || !may_send(fsm)))
		wait = await_replies(fsm);
	else
		wait = end ? sgen_tx_stop(fsm, end) : send_batch(fsm);
	return more ? SGEN_AGAIN : wait;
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
	.free = requester_free,
};
