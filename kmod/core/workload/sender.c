// SPDX-License-Identifier: GPL-2.0
/* The stream sender, which sends in bulk until it reaches a limit */
#include "tx.h"

/* A corked call seldom sends a packet, so many make a short batch. */
#define CORKED_BATCH_CALLS 512
/* A driver sender's batches are kept to about this, for the sake of its stamps and a stop. */
#define DRIVER_BATCH_NS NSEC_PER_MSEC

static void sender_init(struct sgen_fsm *fsm)
{
	sgen_tx_init(fsm);
	fsm->sender.watches_backlog = true;
	if (!fsm->run_state->plan.connects) {
		sgen_stats_set(&fsm->stats, SGEN_STAT_REFUSED_SENDS, 0);
		sgen_stats_set(&fsm->stats, SGEN_STAT_ICMP_ERRORS, 0);
		sgen_stats_set(&fsm->stats, SGEN_STAT_OUTAGE_NS, 0);
	}
	if (fsm->run_state->settings.datapath == SGEN_DATAPATH_DRIVER)
		sgen_stats_set(&fsm->stats, SGEN_STAT_QUEUE_WAIT_NS, 0);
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

static struct sgen_wait send_batch(struct sgen_fsm *fsm)
{
	u32 calls = calls_in_batch(fsm), bytes = 0;
	int sent = 0;

	while (calls-- && sgen_tx_is_due(fsm, bytes)) {
		sent = sgen_tx_send(fsm);
		if (sent < 0)
			break;
		bytes += sent;
	}
	sgen_tx_end_batch(fsm, sent);
	return sgen_tx_next(fsm, sent);
}

static struct sgen_wait sender_run(struct sgen_fsm *fsm)
{
	int end;

	if (!fsm->begun)
		sgen_tx_begin(fsm);
	if (fsm->phase != SGEN_RUNNING)
		return sgen_tx_wind_up(fsm);

	end = sgen_tx_prepare_batch(fsm);
	if (end == SGEN_END_DURATION)
		sgen_tx_send_remainder(fsm);
	if (end)
		return end < 0 ? sgen_tx_fail(fsm, end) : sgen_tx_stop(fsm, end);
	return sgen_tx_limit_wait(fsm, send_batch(fsm));
}

const struct sgen_workload sgen_sender_workload = {
	.init = sender_init,
	.run = sender_run,
	.report = sgen_tx_report,
	.finish = sgen_tx_finish,
};
