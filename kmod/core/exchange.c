// SPDX-License-Identifier: GPL-2.0
/*
 * Round trips.  A requester is a sender that waits for an answer after each
 * message, and a replier is a sink that gives one; this is what they add.
 */
#include "verify.h"

void sgen_exchange_init(struct sgen_machine *machine)
{
	sgen_stats_set(&machine->stats, SGEN_STAT_TRANSACTIONS, 0);
	sgen_stats_set(&machine->stats, SGEN_STAT_REPLY_BYTES, 0);
	if (machine->roster->plan.datagrams && machine->roster->settings.role == SGEN_REQUEST) {
		sgen_stats_set(&machine->stats, SGEN_STAT_LOST, 0);
		sgen_stats_set(&machine->stats, SGEN_STAT_LATE, 0);
	}
}

void sgen_request_sent(struct sgen_machine *machine, u64 due_ns)
{
	struct sgen_exchange *exchange = &machine->exchange;

	exchange->awaiting = true;
	exchange->left = machine->roster->plan.reply_size;
	if (!exchange->unanswered_ns)
		exchange->unanswered_ns = due_ns;
}

static void answered(struct sgen_machine *machine)
{
	struct sgen_exchange *exchange = &machine->exchange;

	machine->now = machine->ops->clock();
	machine->progress_ns = machine->now;
	sgen_stats_note_stall(&machine->stats, exchange->unanswered_ns, machine->now);
	sgen_histogram_add(machine->latency, machine->now - exchange->asked_ns);
	machine->stats.value[SGEN_STAT_TRANSACTIONS]++;
	exchange->awaiting = false;
	exchange->unanswered_ns = 0;
}

/* A reply that is not @awaited may be left over from a warm-up, which had another key. */
static bool is_intact(struct sgen_machine *machine, const struct sgen_datagram *datagram,
		      const struct sgen_stamp *stamp, bool awaited)
{
	struct sgen_check check;

	machine->stats.value[SGEN_STAT_VERIFIED_BYTES] += sgen_verified_len(machine->roster,
									    datagram->len);
	if (!sgen_check_datagram(&check, machine->roster, datagram,
				 awaited ? machine->peer_key : 0)) {
		sgen_verify_note_damage(machine, machine->index, datagram, stamp, &check);
		return false;
	}
	if (awaited && !machine->peer_key)
		machine->peer_key = check.key;
	return true;
}

void sgen_request_note_reply(struct sgen_machine *machine, const struct sgen_datagram *datagram,
			     const struct sgen_stamp *stamp)
{
	bool awaited = machine->exchange.awaiting &&
		       (u32)(stamp->sequence + 1 - machine->sender.stamp.sequence) == 0;

	if (machine->roster->settings.verify && !is_intact(machine, datagram, stamp, awaited))
		return;
	if (awaited) {
		machine->stats.value[SGEN_STAT_REPLY_BYTES] += datagram->len;
		answered(machine);
	} else {
		machine->stats.value[SGEN_STAT_LATE]++;
	}
}

/* The requests that were never answered */
void sgen_request_report(const struct sgen_machine *machine, struct sgen_stats *stats)
{
	if (machine->exchange.unanswered_ns)
		sgen_stats_note_stall(stats, machine->exchange.unanswered_ns,
				      machine->error ? machine->now : stats->end_ns);
}

static u64 idle_deadline(const struct sgen_machine *machine)
{
	return sgen_time_after(machine->exchange.unanswered_ns,
			       machine->roster->settings.idle_timeout);
}

static u64 reply_deadline(const struct sgen_machine *machine)
{
	if (!machine->roster->plan.datagrams)
		return SGEN_NEVER;
	return machine->exchange.asked_ns + machine->roster->settings.reply_timeout;
}

struct sgen_wait sgen_request_wait(const struct sgen_machine *machine)
{
	return sgen_read_until(machine, min(idle_deadline(machine), reply_deadline(machine)));
}

int sgen_request_collect(struct sgen_machine *machine)
{
	const struct sgen_plan *plan = &machine->roster->plan;
	struct sgen_exchange *exchange = &machine->exchange;
	int calls, got = 1;

	for (calls = 0; calls < SGEN_BATCH_CALLS && exchange->awaiting; calls++) {
		got = machine->ops->receive(machine, min_t(u64, exchange->left, plan->read_size));
		if (got <= 0)
			break;
		machine->stats.value[SGEN_STAT_CALLS]++;
		if (plan->datagrams)
			continue;
		machine->position += got;
		machine->stats.value[SGEN_STAT_REPLY_BYTES] += got;
		exchange->left -= got;
		if (!exchange->left) {
			answered(machine);
			break;
		}
		sgen_stats_note_stall(&machine->stats, exchange->unanswered_ns, machine->now);
		exchange->unanswered_ns = machine->now;
	}
	if (!exchange->awaiting)
		return 0;
	if (got <= 0 && got != -EAGAIN)
		return got ?: -EPIPE;
	if (machine->now >= idle_deadline(machine))
		return -ETIME;
	if (machine->now < reply_deadline(machine))
		return got > 0 ? -EBUSY : -EAGAIN;
	machine->stats.value[SGEN_STAT_LOST]++;
	exchange->awaiting = false;
	return 0;
}

void sgen_reply_note_bytes(struct sgen_machine *machine, u32 bytes)
{
	const struct sgen_plan *plan = &machine->roster->plan;
	struct sgen_exchange *exchange = &machine->exchange;

	bytes += exchange->request_part;
	exchange->request_part = bytes % plan->request_size;
	exchange->replies_owed += bytes / plan->request_size;
}

void sgen_reply_note_request(struct sgen_machine *machine, const struct sgen_datagram *datagram,
			     const struct sgen_stamp *stamp)
{
	machine->exchange.replies_owed = 1;
	machine->exchange.stamp = *stamp;
	machine->exchange.asker = *datagram->source;
}

int sgen_reply_send(struct sgen_machine *machine)
{
	const struct sgen_plan *plan = &machine->roster->plan;
	struct sgen_exchange *exchange = &machine->exchange;
	u64 *counters = machine->stats.value;
	int calls, sent;

	for (calls = 0; calls < SGEN_BATCH_CALLS && exchange->replies_owed; calls++) {
		struct sgen_send send = {
			.len = exchange->left ?: plan->size,
			.offset = counters[SGEN_STAT_REPLY_BYTES],
			.stamp = exchange->stamp,
			.key = machine->key,
			.to = machine->roster->origin == SGEN_UNCONNECTED ? &exchange->asker : NULL,
		};

		sent = machine->ops->send(machine, &send);
		/* The requester will count this one as lost. */
		if (sent < 0 && plan->datagrams && sent != -EOPNOTSUPP) {
			sgen_stats_add(&machine->stats, SGEN_STAT_REFUSED_SENDS, 1);
			exchange->replies_owed = 0;
			break;
		}
		if (sent <= 0)
			return sent ?: -EAGAIN;
		machine->progress_ns = machine->now;
		counters[SGEN_STAT_CALLS]++;
		counters[SGEN_STAT_REPLY_BYTES] += sent;
		sgen_machine_count(machine, sent, send.copied);
		exchange->left = send.len - sent;
		exchange->replies_owed -= !exchange->left;
		counters[SGEN_STAT_TRANSACTIONS] += !exchange->left;
	}
	return exchange->replies_owed ? -EBUSY : 0;
}
