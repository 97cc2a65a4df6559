// SPDX-License-Identifier: GPL-2.0
/*
 * Whether what a sender has sent is getting anywhere.  Nothing announces an
 * acknowledgment, or a queue that has stopped, so a sender that waits looks again and
 * again.  A stall runs from one look to a later one that finds no progress; so a worker
 * that was itself held up never makes one up.
 */
#include "tx.h"

/* A stall is too short by up to two of these. */
#define LOOK_NS (4 * NSEC_PER_MSEC)
/* Beyond this many streams, they share that rate of looks. */
#define LOOK_STREAMS 16
/* A paced stream's last segment may wait for a delayed acknowledgment, or for the cork. */
#define DELAYED_ACK_NS (250 * NSEC_PER_MSEC)
/* With this much outstanding, two full segments have left, and those are acknowledged at once. */
#define PROMPT_ACK_SEGMENTS 3

static u64 check_interval(const struct sgen_fsm *fsm)
{
	return min_t(u64, fsm->run_state->settings.idle_timeout / 16, NSEC_PER_SEC);
}

u64 sgen_tx_look_interval(const struct sgen_fsm *fsm)
{
	u32 groups = max(atomic_read(&fsm->run_state->sharers) / LOOK_STREAMS, 1);

	return min_t(u64, (u64)groups * LOOK_NS, check_interval(fsm));
}

static bool acks_may_wait(const struct sgen_fsm *fsm, u64 waiting)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;

	if (plan->datagrams)
		return false;
	/* The others do not tell how many packets wait, and no FIN hurries their last ACK. */
	if (!sgen_protocol_of(&fsm->run_state->settings)->tcp_api)
		return plan->rate || fsm->phase == SGEN_DRAINING;
	return plan->rate && waiting < PROMPT_ACK_SEGMENTS * fsm->stats.value[SGEN_STAT_MSS];
}

void sgen_tx_watch(struct sgen_fsm *fsm, u64 waiting, u64 progress)
{
	struct sgen_sender *sender = &fsm->sender;

	if (!waiting) {
		sender->stuck_ns = 0;
	} else if (!sender->stuck_ns || progress != sender->stuck_at) {
		/* The batch may have been long. */
		sender->stuck_ns = fsm->ops->clock();
		sender->stuck_at = progress;
	} else if (!acks_may_wait(fsm, waiting) || fsm->now > sender->stuck_ns + DELAYED_ACK_NS) {
		sgen_stats_note_stall(&fsm->stats, sender->stuck_ns, fsm->now);
	}
}

int sgen_tx_check_progress(struct sgen_fsm *fsm, struct sgen_backlog *backlog)
{
	u64 idle_timeout = fsm->run_state->settings.idle_timeout;
	struct sgen_sender *sender = &fsm->sender;
	u64 now = fsm->now;
	int err;

	err = fsm->ops->backlog(fsm, backlog);
	if (!backlog->awaited) {
		fsm->progress_ns = now;
	} else if (backlog->progress != sender->progress) {
		/* It may have come just after the last look. */
		fsm->progress_ns = max(fsm->progress_ns,
				       now - min(now - sender->checked_ns, check_interval(fsm)));
	}
	if (backlog->progress != sender->progress && sender->watches_backlog)
		sender->moved_ns = now;
	sender->progress = backlog->progress;
	sender->checked_ns = now;
	sender->checked_bytes = fsm->stats.value[SGEN_STAT_BYTES];
	if (sender->watches_backlog)
		sgen_tx_watch(fsm, backlog->bytes, backlog->progress);
	return err ?: now >= sgen_time_after(fsm->progress_ns, idle_timeout) ? -ETIME : 0;
}

u64 sgen_tx_next_check(const struct sgen_fsm *fsm)
{
	const struct sgen_settings *settings = &fsm->run_state->settings;
	const struct sgen_sender *sender = &fsm->sender;
	bool may_wait = sender->stuck_ns ||
			sender->checked_bytes != fsm->stats.value[SGEN_STAT_BYTES];

	if (!fsm->run_state->plan.connects)
		return SGEN_NEVER;
	return min(sender->checked_ns + (may_wait && sender->watches_backlog ?
						 sgen_tx_look_interval(fsm) :
						 check_interval(fsm)),
		   sgen_time_after(fsm->progress_ns, settings->idle_timeout));
}

int sgen_tx_check_progress_if_due(struct sgen_fsm *fsm)
{
	struct sgen_backlog backlog;

	if (fsm->now < sgen_tx_next_check(fsm))
		return 0;
	return sgen_tx_check_progress(fsm, &backlog);
}
