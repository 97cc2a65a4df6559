// SPDX-License-Identifier: GPL-2.0
/* A sending machine while it runs: what it sends, when, and what it does if it cannot */
#include "sender.h"

/* After a stop, how long to wait for a reply */
#define STOP_REPLY_NS (200 * NSEC_PER_MSEC)
/* About two seconds' worth */
#define FIREWALL_REFUSALS_IN_A_ROW 1600
/* A corked call seldom sends a packet, so many make a short batch. */
#define CORKED_BATCH_CALLS 512
/* A driver sender's batches are kept to about this, for the sake of its stamps and a stop. */
#define DRIVER_BATCH_NS NSEC_PER_MSEC
/* The driver datapath spins for this long, where a timer would be too late. */
#define SPIN_FOR_PACER_NS (50 * NSEC_PER_USEC)
#define SPIN_FOR_QUEUE_NS (500 * NSEC_PER_USEC)
/* The longest that a pause frame holds Fast Ethernet up is a third of this. */
#define QUEUE_HUNG_NS NSEC_PER_SEC

void sgen_sender_init(struct sgen_fsm *fsm)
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
	sgen_stats_set(&fsm->stats, SGEN_STAT_SIZE, plan->size);
	if (!plan->connects && settings->role == SGEN_SEND) {
		sgen_stats_set(&fsm->stats, SGEN_STAT_REFUSED_SENDS, 0);
		sgen_stats_set(&fsm->stats, SGEN_STAT_ICMP_ERRORS, 0);
		sgen_stats_set(&fsm->stats, SGEN_STAT_OUTAGE_NS, 0);
	}
	if (settings->datapath == SGEN_DATAPATH_DRIVER)
		sgen_stats_set(&fsm->stats, SGEN_STAT_QUEUE_WAIT_NS, 0);
	sgen_fsm_enter(fsm, SGEN_RUNNING);
}

static bool can_segment(const struct sgen_fsm *fsm)
{
	return sgen_setting_applies(fsm->run_state->settings.protocol, SGEN_SETTING_gso);
}

static void set_segmenting(struct sgen_fsm *fsm, bool on)
{
	struct sgen_sender *sender = &fsm->sender;
	int err;

	err = sgen_socket_set_int(fsm->socket, IPPROTO_UDP, UDP_SEGMENT,
				  on ? fsm->run_state->plan.size : 0);
	sender->segmenting = on && !err;
}

static void start_pacer(struct sgen_fsm *fsm)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	u32 streams = fsm->run_state->settings.streams;
	struct sgen_pacer *pacer = &fsm->sender.pacer;
	u32 place = (u32)fsm->index % streams;

	/*
	 * Streams take turns, so that the flow as a whole is smooth.  A TCP call
	 * is paid for before it is made, because the clock stops at the last
	 * acknowledgment; a datagram afterwards, so the first goes at once.
	 */
	sgen_pacer_start(pacer, plan->rate, fsm->now);
	sgen_pacer_charge(pacer, min_t(u64, plan->size * plan->segments, fsm->sender.left),
			  place + !plan->datagrams, fsm->now);
}

static void begin(struct sgen_fsm *fsm)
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
		set_segmenting(fsm, run_state->plan.gso);
	if (run_state->plan.gso && !sender->segmenting)
		sender->segments = 1;
}

struct sgen_wait sgen_sender_fail(struct sgen_fsm *fsm, int err)
{
	if (fsm->sender.segmenting)
		set_segmenting(fsm, false);
	fsm->stats.end_ns = err == -ETIME ? fsm->progress_ns : fsm->now;
	sgen_fsm_fail(fsm, err);
	return SGEN_AGAIN;
}

static struct sgen_wait stop_sending(struct sgen_fsm *fsm, enum sgen_end end)
{
	fsm->end = end;
	if (fsm->run_state->settings.cork)
		sgen_socket_set_int(fsm->socket, IPPROTO_TCP, TCP_CORK, 0);
	/* A marker must not be cut into segments. */
	if (fsm->sender.segmenting)
		set_segmenting(fsm, false);
	if (fsm->ops->shut)
		fsm->ops->shut(fsm);
	if (!fsm->run_state->plan.connects)
		fsm->progress_ns = fsm->now;
	sgen_fsm_enter(fsm, SGEN_DRAINING);
	return SGEN_AGAIN;
}

static inline u32 next_length(const struct sgen_fsm *fsm)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	const struct sgen_sender *sender = &fsm->sender;
	u32 batch = plan->size * sender->segments;
	u32 least = plan->least_size;
	u32 left, whole, rest;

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

/* Book the time since a UDP sender last found that it had to wait. */
static void count_wait(struct sgen_fsm *fsm)
{
	struct sgen_sender *sender = &fsm->sender;
	u64 *counters = fsm->stats.value;

	if (sender->waiting_ns)
		counters[sender->outage ? SGEN_STAT_OUTAGE_NS : SGEN_STAT_QUEUE_WAIT_NS] +=
			fsm->now - sender->waiting_ns;
	sender->waiting_ns = 0;
}

static int send_once(struct sgen_fsm *fsm)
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
	u32 datagrams;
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
	if (sender->left != SGEN_NEVER)
		sender->left -= sent;
	if (plan->datagrams) {
		datagrams = send.len > plan->size ? (u32)sent / plan->size : 1;
		counters[SGEN_STAT_DATAGRAMS] += datagrams;
		sender->stamp.sequence += datagrams;
	} else {
		sender->message_left = send.len - sent;
	}
	if (plan->rate)
		sgen_pacer_charge(&sender->pacer, sent, atomic_read(&fsm->run_state->sharers),
				  fsm->now);
	sender->errors_in_a_row = 0;
	sender->refusals_in_a_row = 0;
	if (sender->blocked_ns) {
		count_wait(fsm);
		sender->blocked_ns = 0;
		sender->outage = 0;
	}
	return sent;
}

/* Returns how long a UDP sender has been unable to send.  @outage is 0 for a full queue. */
static u64 note_blocked(struct sgen_fsm *fsm, int outage)
{
	struct sgen_sender *sender = &fsm->sender;

	count_wait(fsm);
	sender->waiting_ns = fsm->now;
	sender->outage = outage;
	sender->blocked_ns = sender->blocked_ns ?: fsm->now;
	return fsm->now - sender->blocked_ns;
}

static struct sgen_wait await_queue(struct sgen_fsm *fsm)
{
	u64 waited_ns;

	/* The batch may have sent much before the queue filled. */
	fsm->now = fsm->ops->clock();
	waited_ns = note_blocked(fsm, 0);
	if (waited_ns >= fsm->run_state->settings.idle_timeout)
		return sgen_sender_fail(fsm, -EBUSY);
	return waited_ns < SPIN_FOR_QUEUE_NS ? SGEN_AGAIN : retry_soon(fsm);
}

/* A link that flaps takes its routes with it, and may take its addresses. */
static bool is_outage(int err)
{
	return err == -ENETUNREACH || err == -ENETDOWN || err == -EHOSTUNREACH || err == -ENODEV ||
	       err == -EADDRNOTAVAIL;
}

static struct sgen_wait await_route(struct sgen_fsm *fsm, int err)
{
	/* An ICMP error that comes meanwhile is still only one. */
	fsm->sender.errors_in_a_row = 0;
	if (note_blocked(fsm, err) >= fsm->run_state->settings.idle_timeout)
		return sgen_sender_fail(fsm, err);
	return retry_soon(fsm);
}

/* The datagrams were not sent, and go again under the same numbers. */
static struct sgen_wait udp_send_failed(struct sgen_fsm *fsm, int err)
{
	struct sgen_sender *sender = &fsm->sender;

	if (fsm->refusal)
		return sgen_sender_fail(fsm, err);
	if (err == -EAGAIN) {
		sgen_sndbuf_grow(fsm);
		return sgen_write_until(fsm->now + sgen_sender_look_interval(fsm));
	}
	if (err == -EBUSY ||
	    (err == -ENOBUFS && fsm->run_state->settings.datapath == SGEN_DATAPATH_DRIVER)) {
		fsm->stats.value[SGEN_STAT_REFUSED_SENDS] += err == -ENOBUFS;
		return await_queue(fsm);
	}
	/* EPERM is the host's own firewall, which may only be limiting the rate. */
	if (err == -EPERM && sender->refusals_in_a_row >= FIREWALL_REFUSALS_IN_A_ROW)
		return sgen_sender_fail(fsm, err);
	if (err == -ENOBUFS || err == -EPERM || err == -ENOMEM) {
		fsm->stats.value[SGEN_STAT_REFUSED_SENDS] += err != -ENOMEM;
		return retry_soon(fsm);
	}
	/* These are how a route says that it cannot do GSO. */
	if (sender->segmenting && (err == -EIO || err == -EINVAL || err == -EMSGSIZE)) {
		set_segmenting(fsm, false);
		sender->segments = 1;
		return SGEN_AGAIN;
	}
	/* The peer asked for this stream, and has gone. */
	if (err == -ECONNREFUSED && fsm->run_state->origin == SGEN_ACCEPTED)
		return stop_sending(fsm, SGEN_END_PEER_CLOSED);
	if (sender->outage && is_outage(err))
		return await_route(fsm, err);
	if (++sender->errors_in_a_row <= UDP_ERRORS_IN_A_ROW && err != -EOPNOTSUPP)
		return SGEN_AGAIN;
	return is_outage(err) ? await_route(fsm, err) : sgen_sender_fail(fsm, err);
}

static struct sgen_wait await_file(struct sgen_fsm *fsm)
{
	struct sgen_sender *sender = &fsm->sender;

	sender->file_asked_ns = sender->file_asked_ns ?: fsm->now;
	if (fsm->now - sender->file_asked_ns >= fsm->run_state->settings.idle_timeout)
		return sgen_sender_fail(fsm, -EINPROGRESS);
	return retry_soon(fsm);
}

static struct sgen_wait send_failed(struct sgen_fsm *fsm, int err)
{
	struct sgen_backlog backlog;

	if (err == -EINPROGRESS)
		return await_file(fsm);
	if (err == -ENOMSG)
		return stop_sending(fsm, SGEN_END_FILE);
	if (!fsm->run_state->plan.connects)
		return udp_send_failed(fsm, err);
	if (err != -EAGAIN && err != -ENOBUFS && err != -ENOMEM)
		return sgen_sender_fail(fsm, err);
	err = sgen_sender_check_progress(fsm, &backlog) ?: err;
	if (err == -ENOBUFS || err == -ENOMEM)
		return retry_soon(fsm);
	if (err != -EAGAIN)
		return sgen_sender_fail(fsm, err);
	/* With nothing in flight, memory was short, and no wake-up will come. */
	return backlog.bytes ? sgen_write_until(SGEN_NEVER) : retry_soon(fsm);
}

static bool is_early(const struct sgen_fsm *fsm)
{
	return fsm->run_state->plan.rate && sgen_pacer_next(&fsm->sender.pacer) > fsm->now;
}

static void flush(struct sgen_fsm *fsm)
{
	if (fsm->ops->flush)
		fsm->ops->flush(fsm);
}

static u32 calls_in_batch(struct sgen_fsm *fsm)
{
	const struct sgen_settings *settings = &fsm->run_state->settings;
	struct sgen_sender *sender = &fsm->sender;

	if (settings->datapath != SGEN_DATAPATH_DRIVER)
		return settings->cork ? CORKED_BATCH_CALLS : SGEN_BATCH_CALLS;
	/* Each call is many packets, and veth or an emulator takes its time over each. */
	if (fsm->now - sender->batch_ns > DRIVER_BATCH_NS)
		sender->doorbells /= 2;
	else
		sender->doorbells *= 2;
	sender->doorbells = clamp_t(u32, sender->doorbells, 1, SGEN_BATCH_CALLS);
	sender->batch_ns = fsm->now;
	return sender->doorbells;
}

/* Returns what the last call did, or 0 if none was due. */
static int send_calls(struct sgen_fsm *fsm)
{
	bool requests = fsm->run_state->settings.role == SGEN_REQUEST;
	struct sgen_sender *sender = &fsm->sender;
	u32 most = calls_in_batch(fsm);
	u32 calls = 0, bytes = 0;
	int sent = 0;

	while (calls++ < most && bytes < SGEN_BATCH_BYTES && sender->left && !is_early(fsm)) {
		if (requests && !sender->message_left)
			fsm->rr.asked_ns = fsm->ops->clock();
		sent = send_once(fsm);
		if (sent < 0 || (requests && !sender->message_left))
			break;
		bytes += sent;
	}
	flush(fsm);
	return sent;
}

static struct sgen_wait await_pacer(const struct sgen_fsm *fsm)
{
	u64 due_ns = sgen_pacer_next(&fsm->sender.pacer);

	if (fsm->run_state->settings.datapath != SGEN_DATAPATH_DRIVER)
		return sgen_sleep_until(due_ns);
	return sgen_sleep_until(due_ns - min_t(u64, due_ns, SPIN_FOR_PACER_NS));
}

static struct sgen_wait send_batch(struct sgen_fsm *fsm)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	struct sgen_sender *sender = &fsm->sender;
	int sent;

	if (plan->header->len)
		sgen_stamp_set_time(&sender->stamp, fsm->now + fsm->run_state->wall_offset_ns);
	sent = send_calls(fsm);
	if (!fsm->run_state->plan.connects)
		sgen_sender_watch(fsm, sent < 0, fsm->stats.value[SGEN_STAT_CALLS]);
	if (sent < 0)
		return send_failed(fsm, sent);
	if (sent && fsm->run_state->settings.role == SGEN_REQUEST && !sender->message_left) {
		sgen_request_sent(fsm,
				  sgen_sender_watches_backlog(fsm) ? fsm->now : fsm->rr.asked_ns);
		return sgen_request_wait(fsm);
	}
	if (!sender->left && !(is_early(fsm) && plan->datagrams))
		return stop_sending(fsm, plan->bytes_end);
	return is_early(fsm) ? await_pacer(fsm) : SGEN_AGAIN;
}

/* A paced TCP call is paid for first, so at the end a part of one has been. */
static void send_remainder(struct sgen_fsm *fsm)
{
	const struct sgen_run_state *run_state = fsm->run_state;
	struct sgen_sender *sender = &fsm->sender;
	u32 len = next_length(fsm);
	struct sgen_pacer schedule;
	u64 unpaid;

	if (!run_state->plan.rate || run_state->plan.datagrams || sender->message_left ||
	    run_state->settings.role != SGEN_SEND)
		return;
	/* Streams take turns at the flow's whole rate, so only the next has earned any. */
	unpaid = sgen_pacer_unpaid(&sender->pacer, fsm->deadline_ns);
	if (unpaid >= len)
		return;
	sender->message_left = len - unpaid;
	/* A full socket is not waited for, and nothing that comes after the end is a stall. */
	schedule = sender->pacer;
	sender->remainder = max(send_once(fsm), 0);
	flush(fsm);
	sender->pacer = schedule;
}

/* At the end of its time: a link that has not come back was no flap, and a queue has hung. */
static int lasting_blockage(const struct sgen_fsm *fsm)
{
	const struct sgen_sender *sender = &fsm->sender;

	if (!sender->blocked_ns || sender->outage)
		return sender->outage;
	return !sgen_fsm_sent(fsm) || fsm->now - sender->blocked_ns >= QUEUE_HUNG_NS ? -EBUSY : 0;
}

static int check_progress_if_due(struct sgen_fsm *fsm)
{
	struct sgen_backlog backlog;

	if (fsm->now < sgen_sender_next_check(fsm))
		return 0;
	return sgen_sender_check_progress(fsm, &backlog);
}

static struct sgen_wait await_reply(struct sgen_fsm *fsm)
{
	u64 until_ns = after_stop(fsm, STOP_REPLY_NS);
	struct sgen_wait wait;
	int err;

	if (sgen_sender_watches_backlog(fsm)) {
		err = check_progress_if_due(fsm);
		if (err)
			return sgen_sender_fail(fsm, err);
		until_ns = min(until_ns, sgen_sender_next_check(fsm));
	}
	wait = sgen_request_wait(fsm);
	wait.until_ns = min(wait.until_ns, until_ns);
	return wait;
}

static struct sgen_wait run(struct sgen_fsm *fsm)
{
	struct sgen_wait wait;
	int err;

	/* Even after a stop, so that both ends count the same round trips */
	if (fsm->rr.awaiting && fsm->now < after_stop(fsm, STOP_REPLY_NS)) {
		err = sgen_request_collect(fsm);
		if (err == -EBUSY)
			return SGEN_AGAIN;
		if (err == -EAGAIN)
			return await_reply(fsm);
		if (err)
			return sgen_sender_fail(fsm, err);
	}
	if (sgen_run_state_stopped_at(fsm->run_state))
		return stop_sending(fsm, SGEN_END_STOPPED);
	if (fsm->now >= fsm->deadline_ns) {
		sgen_pacer_settle(&fsm->sender.pacer, fsm->deadline_ns);
		err = lasting_blockage(fsm);
		if (err)
			return sgen_sender_fail(fsm, err);
		send_remainder(fsm);
		return stop_sending(fsm, SGEN_END_DURATION);
	}
	err = check_progress_if_due(fsm);
	if (err)
		return sgen_sender_fail(fsm, err);
	wait = send_batch(fsm);
	wait.until_ns = min(wait.until_ns, min(fsm->deadline_ns, sgen_sender_next_check(fsm)));
	return wait;
}

struct sgen_wait sgen_sender_run(struct sgen_fsm *fsm)
{
	if (!fsm->begun)
		begin(fsm);
	return fsm->phase == SGEN_RUNNING ? run(fsm) : sgen_sender_wind_up(fsm);
}

void sgen_sender_report(const struct sgen_fsm *fsm, u64 now, struct sgen_stats *stats)
{
	if (fsm->begun)
		sgen_stats_set_span(stats, stats->start_ns, stats->end_ns ?: max(now, fsm->now));
	sgen_request_report(fsm, stats);
	if (fsm->run_state->plan.rate)
		sgen_stats_set(stats, SGEN_STAT_STALLED_NS, fsm->sender.pacer.stalled_ns);
	if (can_segment(fsm))
		sgen_stats_set(stats, SGEN_STAT_GSO_SEGMENTS,
			       fsm->run_state->plan.gso ? fsm->sender.segments : 1);
	if (fsm->sender.file_asked_ns && stats->end_ns > fsm->sender.file_asked_ns)
		sgen_stats_add(stats, SGEN_STAT_FILE_WAIT_NS,
			       stats->end_ns - fsm->sender.file_asked_ns);
}
