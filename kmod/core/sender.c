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

void sgen_sender_init(struct sgen_machine *machine)
{
	const struct sgen_settings *settings = &machine->roster->settings;
	const struct sgen_plan *plan = &machine->roster->plan;
	struct sgen_sender *sender = &machine->sender;
	u64 place = machine->index;

	/* A listener that persists gives each round of peers the limits anew. */
	if (settings->persist)
		div64_u64_rem(place, settings->streams, &place);
	place = min(place, settings->streams);
	sender->left = sgen_plan_share(plan, place, settings->streams);
	if (*settings->file) {
		sender->offset = sgen_plan_offset(plan, place, settings->streams);
		sgen_stats_set(&machine->stats, SGEN_STAT_FILE_WAIT_NS, 0);
	}
	sender->stamp.sequence = settings->first_sequence;
	sender->segments = plan->segments;

	sgen_stats_set(&machine->stats, SGEN_STAT_STREAMS, 1);
	sgen_stats_set(&machine->stats, SGEN_STAT_SIZE, plan->size);
	if (settings->protocol == SGEN_UDP && settings->role == SGEN_SEND) {
		sgen_stats_set(&machine->stats, SGEN_STAT_REFUSED_SENDS, 0);
		sgen_stats_set(&machine->stats, SGEN_STAT_ICMP_ERRORS, 0);
		sgen_stats_set(&machine->stats, SGEN_STAT_OUTAGE_NS, 0);
	}
	if (settings->datapath == SGEN_DATAPATH_DRIVER)
		sgen_stats_set(&machine->stats, SGEN_STAT_QUEUE_WAIT_NS, 0);
	sgen_machine_enter(machine, SGEN_RUNNING);
}

static void set_segmenting(struct sgen_machine *machine, bool on)
{
	struct sgen_sender *sender = &machine->sender;
	int err;

	err = sgen_socket_set_int(machine->socket, IPPROTO_UDP, UDP_SEGMENT,
				  on ? machine->roster->plan.size : 0);
	sender->segmenting = on && !err;
}

static void start_pacer(struct sgen_machine *machine)
{
	const struct sgen_plan *plan = &machine->roster->plan;
	u32 streams = machine->roster->settings.streams;
	struct sgen_pacer *pacer = &machine->sender.pacer;
	u32 place = (u32)machine->index % streams;

	/*
	 * Streams take turns, so that the flow as a whole is smooth.  A TCP call
	 * is paid for before it is made, because the clock stops at the last
	 * acknowledgment; a datagram afterwards, so the first goes at once.
	 */
	sgen_pacer_start(pacer, plan->rate, machine->now);
	sgen_pacer_charge(pacer, min_t(u64, plan->size * plan->segments, machine->sender.left),
			  place + !plan->datagrams, machine->now);
}

static void begin(struct sgen_machine *machine)
{
	struct sgen_roster *roster = machine->roster;
	struct sgen_sender *sender = &machine->sender;
	u64 now = machine->now;

	machine->begun = true;
	machine->stats.start_ns = now;
	machine->progress_ns = now;
	machine->deadline_ns = sgen_roster_begin(roster, now);
	if (roster->settings.persist)
		machine->deadline_ns = sgen_time_after(now, roster->plan.duration_ns);
	if (roster->plan.rate)
		start_pacer(machine);
	if (roster->settings.protocol == SGEN_UDP)
		set_segmenting(machine, roster->plan.gso);
	if (roster->plan.gso && !sender->segmenting)
		sender->segments = 1;
}

struct sgen_wait sgen_sender_fail(struct sgen_machine *machine, int err)
{
	if (machine->sender.segmenting)
		set_segmenting(machine, false);
	machine->stats.end_ns = err == -ETIME ? machine->progress_ns : machine->now;
	sgen_machine_fail(machine, err);
	return SGEN_AGAIN;
}

static struct sgen_wait stop_sending(struct sgen_machine *machine, enum sgen_end end)
{
	machine->end = end;
	if (machine->roster->settings.cork)
		sgen_socket_set_int(machine->socket, IPPROTO_TCP, TCP_CORK, 0);
	/* A marker must not be cut into segments. */
	if (machine->sender.segmenting)
		set_segmenting(machine, false);
	if (machine->ops->shut)
		machine->ops->shut(machine);
	if (protocol_of(machine) == SGEN_UDP)
		machine->progress_ns = machine->now;
	sgen_machine_enter(machine, SGEN_DRAINING);
	return SGEN_AGAIN;
}

static inline u32 next_length(const struct sgen_machine *machine)
{
	const struct sgen_plan *plan = &machine->roster->plan;
	const struct sgen_sender *sender = &machine->sender;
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

void sgen_send_stamp(const struct sgen_roster *roster, const struct sgen_send *send, u8 *slots)
{
	const struct sgen_plan *plan = &roster->plan;
	struct sgen_stamp stamp = send->stamp;
	u32 offset;

	for (offset = 0; plan->header->len && offset < send->len; offset += plan->size) {
		plan->header->write(slots + offset, &stamp);
		stamp.sequence++;
		if (send->key)
			sgen_unique_fill_datagram(roster->image, send->key, slots + offset,
						  plan->header->len,
						  min(plan->size, send->len - offset));
	}
}

/* Book the time since a UDP sender last found that it had to wait. */
static void count_wait(struct sgen_machine *machine)
{
	struct sgen_sender *sender = &machine->sender;
	u64 *counters = machine->stats.value;

	if (sender->waiting_ns)
		counters[sender->outage ? SGEN_STAT_OUTAGE_NS : SGEN_STAT_QUEUE_WAIT_NS] +=
			machine->now - sender->waiting_ns;
	sender->waiting_ns = 0;
}

static int send_once(struct sgen_machine *machine)
{
	const struct sgen_plan *plan = &machine->roster->plan;
	struct sgen_sender *sender = &machine->sender;
	u64 *counters = machine->stats.value;
	struct sgen_send send = {
		.len = next_length(machine),
		.offset = sender->offset + counters[SGEN_STAT_BYTES],
		.stamp = sender->stamp,
		.key = machine->key,
	};
	u32 datagrams;
	int sent;

	sent = machine->ops->send(machine, &send);
	if (sender->file_asked_ns && sent != -EINPROGRESS) {
		counters[SGEN_STAT_FILE_WAIT_NS] += machine->now - sender->file_asked_ns;
		sender->file_asked_ns = 0;
	}
	if (sent <= 0)
		return sent ?: -EAGAIN;

	counters[SGEN_STAT_CALLS]++;
	counters[SGEN_STAT_BYTES] += sent;
	sgen_machine_count(machine, sent, send.copied);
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
		sgen_pacer_charge(&sender->pacer, sent, atomic_read(&machine->roster->sharers),
				  machine->now);
	sender->errors_in_a_row = 0;
	sender->refusals_in_a_row = 0;
	if (sender->blocked_ns) {
		count_wait(machine);
		sender->blocked_ns = 0;
		sender->outage = 0;
	}
	return sent;
}

/* Returns how long a UDP sender has been unable to send.  @outage is 0 for a full queue. */
static u64 note_blocked(struct sgen_machine *machine, int outage)
{
	struct sgen_sender *sender = &machine->sender;

	count_wait(machine);
	sender->waiting_ns = machine->now;
	sender->outage = outage;
	sender->blocked_ns = sender->blocked_ns ?: machine->now;
	return machine->now - sender->blocked_ns;
}

static struct sgen_wait await_queue(struct sgen_machine *machine)
{
	u64 waited_ns;

	/* The batch may have sent much before the queue filled. */
	machine->now = machine->ops->clock();
	waited_ns = note_blocked(machine, 0);
	if (waited_ns >= machine->roster->settings.idle_timeout)
		return sgen_sender_fail(machine, -EBUSY);
	return waited_ns < SPIN_FOR_QUEUE_NS ? SGEN_AGAIN : retry_soon(machine);
}

/* A link that flaps takes its routes with it, and may take its addresses. */
static bool is_outage(int err)
{
	return err == -ENETUNREACH || err == -ENETDOWN || err == -EHOSTUNREACH || err == -ENODEV ||
	       err == -EADDRNOTAVAIL;
}

static struct sgen_wait await_route(struct sgen_machine *machine, int err)
{
	/* An ICMP error that comes meanwhile is still only one. */
	machine->sender.errors_in_a_row = 0;
	if (note_blocked(machine, err) >= machine->roster->settings.idle_timeout)
		return sgen_sender_fail(machine, err);
	return retry_soon(machine);
}

/* The datagrams were not sent, and go again under the same numbers. */
static struct sgen_wait udp_send_failed(struct sgen_machine *machine, int err)
{
	struct sgen_sender *sender = &machine->sender;

	if (machine->refusal)
		return sgen_sender_fail(machine, err);
	if (err == -EAGAIN) {
		sgen_sndbuf_grow(machine);
		return sgen_write_until(machine->now + sgen_sender_look_interval(machine));
	}
	if (err == -EBUSY ||
	    (err == -ENOBUFS && machine->roster->settings.datapath == SGEN_DATAPATH_DRIVER)) {
		machine->stats.value[SGEN_STAT_REFUSED_SENDS] += err == -ENOBUFS;
		return await_queue(machine);
	}
	/* EPERM is the host's own firewall, which may only be limiting the rate. */
	if (err == -EPERM && sender->refusals_in_a_row >= FIREWALL_REFUSALS_IN_A_ROW)
		return sgen_sender_fail(machine, err);
	if (err == -ENOBUFS || err == -EPERM || err == -ENOMEM) {
		machine->stats.value[SGEN_STAT_REFUSED_SENDS] += err != -ENOMEM;
		return retry_soon(machine);
	}
	/* These are how a route says that it cannot do GSO. */
	if (sender->segmenting && (err == -EIO || err == -EINVAL || err == -EMSGSIZE)) {
		set_segmenting(machine, false);
		sender->segments = 1;
		return SGEN_AGAIN;
	}
	/* The peer asked for this stream, and has gone. */
	if (err == -ECONNREFUSED && machine->roster->origin == SGEN_ACCEPTED)
		return stop_sending(machine, SGEN_END_PEER_CLOSED);
	if (sender->outage && is_outage(err))
		return await_route(machine, err);
	if (++sender->errors_in_a_row <= UDP_ERRORS_IN_A_ROW && err != -EOPNOTSUPP)
		return SGEN_AGAIN;
	return is_outage(err) ? await_route(machine, err) : sgen_sender_fail(machine, err);
}

static struct sgen_wait await_file(struct sgen_machine *machine)
{
	struct sgen_sender *sender = &machine->sender;

	sender->file_asked_ns = sender->file_asked_ns ?: machine->now;
	if (machine->now - sender->file_asked_ns >= machine->roster->settings.idle_timeout)
		return sgen_sender_fail(machine, -EINPROGRESS);
	return retry_soon(machine);
}

static struct sgen_wait send_failed(struct sgen_machine *machine, int err)
{
	struct sgen_backlog backlog;

	if (err == -EINPROGRESS)
		return await_file(machine);
	if (err == -ENOMSG)
		return stop_sending(machine, SGEN_END_FILE);
	if (protocol_of(machine) == SGEN_UDP)
		return udp_send_failed(machine, err);
	if (err != -EAGAIN && err != -ENOBUFS && err != -ENOMEM)
		return sgen_sender_fail(machine, err);
	err = sgen_sender_check_progress(machine, &backlog) ?: err;
	if (err == -ENOBUFS || err == -ENOMEM)
		return retry_soon(machine);
	if (err != -EAGAIN)
		return sgen_sender_fail(machine, err);
	/* With nothing in flight, memory was short, and no wake-up will come. */
	return backlog.bytes ? sgen_write_until(SGEN_NEVER) : retry_soon(machine);
}

static bool is_early(const struct sgen_machine *machine)
{
	return machine->roster->plan.rate && sgen_pacer_next(&machine->sender.pacer) > machine->now;
}

static void flush(struct sgen_machine *machine)
{
	if (machine->ops->flush)
		machine->ops->flush(machine);
}

static u32 calls_in_batch(struct sgen_machine *machine)
{
	const struct sgen_settings *settings = &machine->roster->settings;
	struct sgen_sender *sender = &machine->sender;

	if (settings->datapath != SGEN_DATAPATH_DRIVER)
		return settings->cork ? CORKED_BATCH_CALLS : SGEN_BATCH_CALLS;
	/* Each call is many packets, and veth or an emulator takes its time over each. */
	if (machine->now - sender->batch_ns > DRIVER_BATCH_NS)
		sender->doorbells /= 2;
	else
		sender->doorbells *= 2;
	sender->doorbells = clamp_t(u32, sender->doorbells, 1, SGEN_BATCH_CALLS);
	sender->batch_ns = machine->now;
	return sender->doorbells;
}

/* Returns what the last call did, or 0 if none was due. */
static int send_calls(struct sgen_machine *machine)
{
	bool requests = machine->roster->settings.role == SGEN_REQUEST;
	struct sgen_sender *sender = &machine->sender;
	u32 most = calls_in_batch(machine);
	u32 calls = 0, bytes = 0;
	int sent = 0;

	while (calls++ < most && bytes < SGEN_BATCH_BYTES && sender->left && !is_early(machine)) {
		if (requests && !sender->message_left)
			machine->exchange.asked_ns = machine->ops->clock();
		sent = send_once(machine);
		if (sent < 0 || (requests && !sender->message_left))
			break;
		bytes += sent;
	}
	flush(machine);
	return sent;
}

static struct sgen_wait await_pacer(const struct sgen_machine *machine)
{
	u64 due_ns = sgen_pacer_next(&machine->sender.pacer);

	if (machine->roster->settings.datapath != SGEN_DATAPATH_DRIVER)
		return sgen_sleep_until(due_ns);
	return sgen_sleep_until(due_ns - min_t(u64, due_ns, SPIN_FOR_PACER_NS));
}

static struct sgen_wait send_batch(struct sgen_machine *machine)
{
	const struct sgen_plan *plan = &machine->roster->plan;
	struct sgen_sender *sender = &machine->sender;
	int sent;

	if (plan->header->len)
		sgen_stamp_set_time(&sender->stamp, machine->now + machine->roster->wall_offset_ns);
	sent = send_calls(machine);
	if (protocol_of(machine) == SGEN_UDP)
		sgen_sender_watch(machine, sent < 0, machine->stats.value[SGEN_STAT_CALLS]);
	if (sent < 0)
		return send_failed(machine, sent);
	if (sent && machine->roster->settings.role == SGEN_REQUEST && !sender->message_left) {
		sgen_request_sent(machine, sgen_sender_watches_backlog(machine) ?
						   machine->now :
						   machine->exchange.asked_ns);
		return sgen_request_wait(machine);
	}
	if (!sender->left && !(is_early(machine) && plan->datagrams))
		return stop_sending(machine, plan->bytes_end);
	return is_early(machine) ? await_pacer(machine) : SGEN_AGAIN;
}

/* A paced TCP call is paid for first, so at the end a part of one has been. */
static void send_remainder(struct sgen_machine *machine)
{
	const struct sgen_roster *roster = machine->roster;
	struct sgen_sender *sender = &machine->sender;
	u32 len = next_length(machine);
	struct sgen_pacer schedule;
	u64 unpaid;

	if (!roster->plan.rate || roster->plan.datagrams || sender->message_left ||
	    roster->settings.role != SGEN_SEND)
		return;
	/* Streams take turns at the flow's whole rate, so only the next has earned any. */
	unpaid = sgen_pacer_unpaid(&sender->pacer, machine->deadline_ns);
	if (unpaid >= len)
		return;
	sender->message_left = len - unpaid;
	/* A full socket is not waited for, and nothing that comes after the end is a stall. */
	schedule = sender->pacer;
	sender->remainder = max(send_once(machine), 0);
	flush(machine);
	sender->pacer = schedule;
}

/* At the end of its time: a link that has not come back was no flap, and a queue has hung. */
static int lasting_blockage(const struct sgen_machine *machine)
{
	const struct sgen_sender *sender = &machine->sender;

	if (!sender->blocked_ns || sender->outage)
		return sender->outage;
	return !sgen_machine_sent(machine) || machine->now - sender->blocked_ns >= QUEUE_HUNG_NS ?
		       -EBUSY :
		       0;
}

static int check_progress_if_due(struct sgen_machine *machine)
{
	struct sgen_backlog backlog;

	if (machine->now < sgen_sender_next_check(machine))
		return 0;
	return sgen_sender_check_progress(machine, &backlog);
}

static struct sgen_wait await_reply(struct sgen_machine *machine)
{
	u64 until_ns = after_stop(machine, STOP_REPLY_NS);
	struct sgen_wait wait;
	int err;

	if (sgen_sender_watches_backlog(machine)) {
		err = check_progress_if_due(machine);
		if (err)
			return sgen_sender_fail(machine, err);
		until_ns = min(until_ns, sgen_sender_next_check(machine));
	}
	wait = sgen_request_wait(machine);
	wait.until_ns = min(wait.until_ns, until_ns);
	return wait;
}

static struct sgen_wait run(struct sgen_machine *machine)
{
	struct sgen_wait wait;
	int err;

	/* Even after a stop, so that both ends count the same round trips */
	if (machine->exchange.awaiting && machine->now < after_stop(machine, STOP_REPLY_NS)) {
		err = sgen_request_collect(machine);
		if (err == -EBUSY)
			return SGEN_AGAIN;
		if (err == -EAGAIN)
			return await_reply(machine);
		if (err)
			return sgen_sender_fail(machine, err);
	}
	if (sgen_roster_stopped_at(machine->roster))
		return stop_sending(machine, SGEN_END_STOPPED);
	if (machine->now >= machine->deadline_ns) {
		sgen_pacer_settle(&machine->sender.pacer, machine->deadline_ns);
		err = lasting_blockage(machine);
		if (err)
			return sgen_sender_fail(machine, err);
		send_remainder(machine);
		return stop_sending(machine, SGEN_END_DURATION);
	}
	err = check_progress_if_due(machine);
	if (err)
		return sgen_sender_fail(machine, err);
	wait = send_batch(machine);
	wait.until_ns = min(wait.until_ns,
			    min(machine->deadline_ns, sgen_sender_next_check(machine)));
	return wait;
}

struct sgen_wait sgen_sender_run(struct sgen_machine *machine)
{
	if (!machine->begun)
		begin(machine);
	return machine->phase == SGEN_RUNNING ? run(machine) : sgen_sender_wind_up(machine);
}

void sgen_sender_report(const struct sgen_machine *machine, u64 now, struct sgen_stats *stats)
{
	if (machine->begun)
		sgen_stats_set_span(stats, stats->start_ns,
				    stats->end_ns ?: max(now, machine->now));
	sgen_request_report(machine, stats);
	if (machine->roster->plan.rate)
		sgen_stats_set(stats, SGEN_STAT_STALLED_NS, machine->sender.pacer.stalled_ns);
	if (protocol_of(machine) == SGEN_UDP)
		sgen_stats_set(stats, SGEN_STAT_GSO_SEGMENTS,
			       machine->roster->plan.gso ? machine->sender.segments : 1);
	if (machine->sender.file_asked_ns && stats->end_ns > machine->sender.file_asked_ns)
		sgen_stats_add(stats, SGEN_STAT_FILE_WAIT_NS,
			       stats->end_ns - machine->sender.file_asked_ns);
}
