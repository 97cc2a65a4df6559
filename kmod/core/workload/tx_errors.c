// SPDX-License-Identifier: GPL-2.0
/* What an initiator does about a send that failed: wait, try again, or give up */
#include "tx.h"

/* About two seconds' worth */
#define FIREWALL_REFUSALS_IN_A_ROW 1600
/* The driver datapath spins for this long, where a timer would be too late. */
#define SPIN_FOR_QUEUE_NS (500 * NSEC_PER_USEC)
/* The longest that a pause frame holds Fast Ethernet up is a third of this. */
#define QUEUE_HUNG_NS NSEC_PER_SEC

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

void sgen_tx_unblocked(struct sgen_fsm *fsm)
{
	count_wait(fsm);
	fsm->sender.blocked_ns = 0;
	fsm->sender.outage = 0;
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
		return sgen_tx_fail(fsm, -EBUSY);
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
		return sgen_tx_fail(fsm, err);
	return retry_soon(fsm);
}

/* The datagrams were not sent, and go again under the same numbers. */
static struct sgen_wait connectionless_send_failed(struct sgen_fsm *fsm, int err)
{
	struct sgen_sender *sender = &fsm->sender;

	if (fsm->refusal)
		return sgen_tx_fail(fsm, err);
	if (err == -EAGAIN) {
		sgen_sndbuf_grow(fsm);
		return sgen_write_until(fsm->now + sgen_tx_look_interval(fsm));
	}
	if (err == -EBUSY ||
	    (err == -ENOBUFS && fsm->run_state->settings.datapath == SGEN_DATAPATH_DRIVER)) {
		fsm->stats.value[SGEN_STAT_REFUSED_SENDS] += err == -ENOBUFS;
		return await_queue(fsm);
	}
	/* EPERM is the host's own firewall, which may only be limiting the rate. */
	if (err == -EPERM && sender->refusals_in_a_row >= FIREWALL_REFUSALS_IN_A_ROW)
		return sgen_tx_fail(fsm, err);
	if (err == -ENOBUFS || err == -EPERM || err == -ENOMEM) {
		fsm->stats.value[SGEN_STAT_REFUSED_SENDS] += err != -ENOMEM;
		return retry_soon(fsm);
	}
	/* These are how a route says that it cannot do GSO. */
	if (sender->segmenting && (err == -EIO || err == -EINVAL || err == -EMSGSIZE)) {
		sgen_tx_set_segmenting(fsm, false);
		sender->segments = 1;
		return SGEN_AGAIN;
	}
	/* The peer asked for this stream, and has gone. */
	if (err == -ECONNREFUSED && fsm->run_state->origin == SGEN_ACCEPTED)
		return sgen_tx_stop(fsm, SGEN_END_PEER_CLOSED);
	if (sender->outage && is_outage(err))
		return await_route(fsm, err);
	if (++sender->errors_in_a_row <= UDP_ERRORS_IN_A_ROW && err != -EOPNOTSUPP)
		return SGEN_AGAIN;
	return is_outage(err) ? await_route(fsm, err) : sgen_tx_fail(fsm, err);
}

static struct sgen_wait await_file(struct sgen_fsm *fsm)
{
	struct sgen_sender *sender = &fsm->sender;

	sender->file_asked_ns = sender->file_asked_ns ?: fsm->now;
	if (fsm->now - sender->file_asked_ns >= fsm->run_state->settings.idle_timeout)
		return sgen_tx_fail(fsm, -EINPROGRESS);
	return retry_soon(fsm);
}

struct sgen_wait sgen_tx_send_failed(struct sgen_fsm *fsm, int err)
{
	struct sgen_backlog backlog;

	if (err == -EINPROGRESS)
		return await_file(fsm);
	if (err == -ENOMSG)
		return sgen_tx_stop(fsm, SGEN_END_FILE);
	if (!fsm->run_state->plan.connects)
		return connectionless_send_failed(fsm, err);
	if (err != -EAGAIN && err != -ENOBUFS && err != -ENOMEM)
		return sgen_tx_fail(fsm, err);
	err = sgen_tx_check_progress(fsm, &backlog) ?: err;
	if (err == -ENOBUFS || err == -ENOMEM)
		return retry_soon(fsm);
	if (err != -EAGAIN)
		return sgen_tx_fail(fsm, err);
	/* With nothing in flight, memory was short, and no wake-up will come. */
	return backlog.bytes ? sgen_write_until(SGEN_NEVER) : retry_soon(fsm);
}

int sgen_tx_lasting_blockage(const struct sgen_fsm *fsm)
{
	const struct sgen_sender *sender = &fsm->sender;

	if (!sender->blocked_ns || sender->outage)
		return sender->outage;
	return !sgen_fsm_sent(fsm) || fsm->now - sender->blocked_ns >= QUEUE_HUNG_NS ? -EBUSY : 0;
}
