// SPDX-License-Identifier: GPL-2.0
/* What an initiator sends, and when */
#include "tx.h"

/* The driver datapath spins for this long, where a timer would be too late. */
#define SPIN_FOR_PACER_NS (50 * NSEC_PER_USEC)

void sgen_tx_init(struct sgen_fsm *fsm)
{
	const struct sgen_settings *settings = &fsm->run_state->settings;
	const struct sgen_plan *plan = &fsm->run_state->plan;
	struct sgen_sender *sender = &fsm->sender;
	u64 place = fsm->index;

	/* A listener that persists gives each round of peers the limits anew. */
	if (settings->persist)
		div64_u64_rem(place, settings->streams, &place);
	place = min(place, settings->streams);
	sender->left = sgen_plan_share(plan, place, settings->streams);
	if (*settings->file) {
		sender->offset = sgen_plan_offset(plan, place, settings->streams);
		sgen_stats_set(&fsm->stats, SGEN_STAT_FILE_WAIT_NS, 0);
	}
	sender->stamp.sequence = settings->first_sequence;
	sender->segments = plan->segments;

	sgen_stats_set(&fsm->stats, SGEN_STAT_STREAMS, 1);
	if (!plan->sizes)
		sgen_stats_set(&fsm->stats, SGEN_STAT_SIZE, plan->size);
	sgen_fsm_enter(fsm, SGEN_RUNNING);
}

static bool can_segment(const struct sgen_fsm *fsm)
{
	return sgen_setting_applies(fsm->run_state->settings.protocol, SGEN_SETTING_gso);
}

void sgen_tx_set_segmenting(struct sgen_fsm *fsm, bool on)
{
	struct sgen_sender *sender = &fsm->sender;
	int err;

	err = sgen_socket_set_int(fsm->socket, IPPROTO_UDP, UDP_SEGMENT,
				  on ? fsm->run_state->plan.size : 0);
	sender->segmenting = on && !err;
}

u32 sgen_sender_size(const struct sgen_fsm *fsm, u32 ahead, u32 bytes)
{
	const struct sgen_run_state *run_state = fsm->run_state;
	const struct sgen_plan *plan = &run_state->plan;
	u64 position = fsm->sender.stamp.sequence - run_state->settings.first_sequence + ahead;
	u32 size = sgen_sizes_at(plan->sizes, position), least = plan->least_size;
	u64 left = fsm->sender.left - bytes;

	if (left <= size)
		return left;
	if (!plan->datagrams || left - size >= least ||
	    left - size == sgen_sizes_at(plan->sizes, position + 1))
		return size;
	/* The last datagram needs a header, at the cost of the one before. */
	return left >= 2 * least ? left - least : left;
}

static void start_pacer(struct sgen_fsm *fsm)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	u32 streams = fsm->run_state->settings.streams;
	struct sgen_pacer *pacer = &fsm->sender.pacer;
	u32 place = (u32)fsm->index % streams;
	u32 size = plan->sizes && !plan->paces_messages ? sgen_sender_size(fsm, 0, 0) : plan->size;

	/*
	 * Streams take turns, so that the flow as a whole is smooth.  A call on a byte
	 * stream is paid for before it is made, because the clock stops at the last
	 * acknowledgment.  A datagram is paid for afterwards, so the first goes at once.
	 */
	sgen_pacer_start(pacer, plan->rate, fsm->now);
	pacer->strict = plan->role.measures_latency;
	sgen_pacer_charge(pacer, min_t(u64, size * plan->segments, fsm->sender.left),
			  place + !plan->datagrams, fsm->now);
}

void sgen_tx_begin(struct sgen_fsm *fsm)
{
	struct sgen_run_state *run_state = fsm->run_state;
	struct sgen_sender *sender = &fsm->sender;
	u64 now = fsm->now;

	fsm->begun = true;
	fsm->stats.start_ns = now;
	fsm->progress_ns = now;
	fsm->deadline_ns = sgen_run_state_begin(run_state, now);
	if (run_state->settings.persist)
		fsm->deadline_ns = sgen_time_after(now, run_state->plan.duration_ns);
	if (run_state->plan.rate)
		start_pacer(fsm);
	if (can_segment(fsm))
		sgen_tx_set_segmenting(fsm, run_state->plan.gso);
	if (run_state->plan.gso && !sender->segmenting)
		sender->segments = 1;
}

struct sgen_wait sgen_tx_fail(struct sgen_fsm *fsm, int err)
{
	if (fsm->sender.segmenting)
		sgen_tx_set_segmenting(fsm, false);
	fsm->stats.end_ns = err == -ETIME ? fsm->progress_ns : fsm->now;
	sgen_fsm_fail(fsm, err);
	return SGEN_AGAIN;
}

struct sgen_wait sgen_tx_stop(struct sgen_fsm *fsm, enum sgen_end end)
{
	fsm->end = end;
	if (fsm->run_state->settings.cork)
		sgen_socket_set_int(fsm->socket, IPPROTO_TCP, TCP_CORK, 0);
	/* A marker must not be cut into segments. */
	if (fsm->sender.segmenting)
		sgen_tx_set_segmenting(fsm, false);
	if (fsm->ops->shut)
		fsm->ops->shut(fsm);
	if (!fsm->run_state->plan.connects)
		fsm->progress_ns = fsm->now;
	sgen_fsm_enter(fsm, SGEN_DRAINING);
	return SGEN_AGAIN;
}

static noinline u32 next_mixed_length(const struct sgen_fsm *fsm)
{
	const struct sgen_sender *sender = &fsm->sender;
	u32 count, len = 0;

	for (count = 0; count < sender->segments && len < sender->left; count++)
		len += sgen_sender_size(fsm, count, len);
	return sender->message_left ?: len;
}

static inline u32 next_length(const struct sgen_fsm *fsm)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	const struct sgen_sender *sender = &fsm->sender;
	u32 batch = plan->size * sender->segments;
	u32 least = plan->least_size;
	u32 left, whole, rest;

	if (plan->sizes)
		return next_mixed_length(fsm);
	if (!plan->datagrams)
		return min_t(u64, sender->message_left ?: plan->size, sender->left);
	if (sender->left >= batch + plan->size)
		return batch;

	left = sender->left;
	whole = left / plan->size;
	rest = left % plan->size;
	/* The last datagram needs a header, at the cost of the one before. */
	if (whole && rest && rest < least && !--whole)
		return left - least;
	return whole ? min(whole * plan->size, batch) : left;
}

void sgen_send_stamp(const struct sgen_run_state *run_state, const struct sgen_send *send,
		     u8 *slots)
{
	const struct sgen_plan *plan = &run_state->plan;
	struct sgen_stamp stamp = send->stamp;
	u32 offset;

	for (offset = 0; plan->header->len && offset < send->len; offset += plan->size) {
		plan->header->write(slots + offset, &stamp);
		stamp.sequence++;
		if (send->key)
			sgen_unique_fill_datagram(run_state->image, send->key, slots + offset,
						  plan->header->len,
						  min(plan->size, send->len - offset));
	}
}

/* With several sizes: move on by @sent of @len bytes, and return what the pacer is to charge. */
static noinline u32 advance_mixed(struct sgen_fsm *fsm, u32 sent, u32 len)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	struct sgen_sender *sender = &fsm->sender;
	u32 messages = 0, bytes;

	if (plan->datagrams) {
		for (bytes = 0; bytes < sent; messages++)
			bytes += sgen_sender_size(fsm, messages, bytes);
		fsm->stats.value[SGEN_STAT_DATAGRAMS] += messages;
	} else {
		sender->message_left = len - sent;
		messages = !sender->message_left;
		/* A byte stream pays for its next call. */
		bytes = messages ? sgen_sender_size(fsm, 1, sent) : 0;
	}
	sender->stamp.sequence += messages;
	return plan->paces_messages ? messages * plan->size : bytes;
}

int sgen_tx_send(struct sgen_fsm *fsm)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	struct sgen_sender *sender = &fsm->sender;
	u64 *counters = fsm->stats.value;
	struct sgen_send send = {
		.len = next_length(fsm),
		.offset = sender->offset + counters[SGEN_STAT_BYTES],
		.stamp = sender->stamp,
		.key = fsm->key,
	};
	u32 datagrams, cost;
	int sent;

	sent = fsm->ops->send(fsm, &send);
	if (sender->file_asked_ns && sent != -EINPROGRESS) {
		counters[SGEN_STAT_FILE_WAIT_NS] += fsm->now - sender->file_asked_ns;
		sender->file_asked_ns = 0;
	}
	if (sent <= 0)
		return sent ?: -EAGAIN;

	counters[SGEN_STAT_CALLS]++;
	counters[SGEN_STAT_BYTES] += sent;
	sgen_fsm_count(fsm, sent, send.copied);
	cost = sent;
	if (plan->sizes) {
		cost = advance_mixed(fsm, sent, send.len);
	} else if (plan->datagrams) {
		datagrams = send.len > plan->size ? (u32)sent / plan->size : 1;
		counters[SGEN_STAT_DATAGRAMS] += datagrams;
		sender->stamp.sequence += datagrams;
	} else {
		sender->message_left = send.len - sent;
	}
	if (sender->left != SGEN_NEVER)
		sender->left -= sent;
	if (plan->rate)
		sgen_pacer_charge(&sender->pacer, cost, atomic_read(&fsm->run_state->sharers),
				  fsm->now);
	sender->errors_in_a_row = 0;
	sender->refusals_in_a_row = 0;
	if (sender->blocked_ns)
		sgen_tx_unblocked(fsm);
	return sent;
}

static void flush(struct sgen_fsm *fsm)
{
	if (fsm->ops->flush)
		fsm->ops->flush(fsm);
}

int sgen_tx_prepare_batch(struct sgen_fsm *fsm)
{
	const struct sgen_run_state *run_state = fsm->run_state;
	struct sgen_sender *sender = &fsm->sender;

	if (sgen_run_state_stopped_at(run_state))
		return SGEN_END_STOPPED;
	if (fsm->now >= fsm->deadline_ns) {
		sgen_pacer_settle(&sender->pacer, fsm->deadline_ns);
		return sgen_tx_lasting_blockage(fsm) ?: SGEN_END_DURATION;
	}
	if (run_state->plan.header->len)
		sgen_stamp_set_time(&sender->stamp, fsm->now + run_state->wall_offset_ns);
	return sgen_tx_check_progress_if_due(fsm);
}

void sgen_tx_end_batch(struct sgen_fsm *fsm, int sent)
{
	flush(fsm);
	/* Without acknowledgments, progress is a call that succeeds. */
	if (!fsm->run_state->plan.connects)
		sgen_tx_watch(fsm, sent < 0, fsm->stats.value[SGEN_STAT_CALLS]);
}

static struct sgen_wait await_pacer(const struct sgen_fsm *fsm)
{
	u64 due_ns = sgen_pacer_next(&fsm->sender.pacer);

	if (fsm->run_state->settings.datapath != SGEN_DATAPATH_DRIVER)
		return sgen_sleep_until(due_ns);
	return sgen_sleep_until(due_ns - min_t(u64, due_ns, SPIN_FOR_PACER_NS));
}

struct sgen_wait sgen_tx_next(struct sgen_fsm *fsm, int sent)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;

	if (sent < 0)
		return sgen_tx_send_failed(fsm, sent);
	if (!fsm->sender.left && !(is_early(fsm) && plan->datagrams))
		return sgen_tx_stop(fsm, plan->bytes_end);
	return is_early(fsm) ? await_pacer(fsm) : SGEN_AGAIN;
}

struct sgen_wait sgen_tx_limit_wait(const struct sgen_fsm *fsm, struct sgen_wait wait)
{
	if (wait.until_ns)
		wait.until_ns = min(wait.until_ns, min(fsm->deadline_ns, sgen_tx_next_check(fsm)));
	return wait;
}

void sgen_tx_send_remainder(struct sgen_fsm *fsm)
{
	const struct sgen_run_state *run_state = fsm->run_state;
	struct sgen_sender *sender = &fsm->sender;
	u32 len = next_length(fsm);
	struct sgen_pacer schedule;
	u64 unpaid;

	if (!run_state->plan.rate || run_state->plan.datagrams || run_state->plan.paces_messages ||
	    sender->message_left)
		return;
	/* Streams take turns at the flow's whole rate, so only the next has earned any. */
	unpaid = sgen_pacer_unpaid(&sender->pacer, fsm->deadline_ns);
	if (unpaid >= len)
		return;
	sender->message_left = len - unpaid;
	/* A full socket is not waited for, and nothing that comes after the end is a stall. */
	schedule = sender->pacer;
	sender->remainder = max(sgen_tx_send(fsm), 0);
	flush(fsm);
	sender->pacer = schedule;
}

void sgen_tx_report(const struct sgen_fsm *fsm, u64 now, struct sgen_stats *stats)
{
	if (fsm->begun)
		sgen_stats_set_span(stats, stats->start_ns, stats->end_ns ?: max(now, fsm->now));
	if (fsm->run_state->plan.rate)
		sgen_stats_set(stats, SGEN_STAT_STALLED_NS, fsm->sender.pacer.stalled_ns);
	if (can_segment(fsm))
		sgen_stats_set(stats, SGEN_STAT_GSO_SEGMENTS,
			       fsm->run_state->plan.gso ? fsm->sender.segments : 1);
	if (fsm->sender.file_asked_ns && stats->end_ns > fsm->sender.file_asked_ns)
		sgen_stats_add(stats, SGEN_STAT_FILE_WAIT_NS,
			       stats->end_ns - fsm->sender.file_asked_ns);
}

void sgen_tx_finish(struct sgen_fsm *fsm)
{
	sgen_budget_resize(&fsm->sender.sndbuf.reserved, 0);
}
