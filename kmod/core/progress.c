// SPDX-License-Identifier: GPL-2.0
/*
 * Whether what a sender has sent is getting anywhere.  Nothing announces an
 * acknowledgment, or a queue that has stopped, so a sender that waits looks again and
 * again.  A stall runs from one look to a later one that finds no progress; so a worker
 * that was itself held up never makes one up.
 */
#include "sender.h"

/* A stall is too short by up to two of these. */
#define LOOK_NS (4 * NSEC_PER_MSEC)
/* Beyond this many streams, they share that rate of looks. */
#define LOOK_STREAMS 16
/* A paced stream's last segment may wait for a delayed acknowledgment, or for the cork. */
#define DELAYED_ACK_NS (250 * NSEC_PER_MSEC)
/* With this much outstanding, two full segments have left, and those are acknowledged at once. */
#define PROMPT_ACK_SEGMENTS 3

static u64 check_interval(const struct sgen_machine *machine)
{
	return min_t(u64, machine->roster->settings.idle_timeout / 16, NSEC_PER_SEC);
}

u64 sgen_sender_look_interval(const struct sgen_machine *machine)
{
	u32 groups = max(atomic_read(&machine->roster->sharers) / LOOK_STREAMS, 1);

	return min_t(u64, (u64)groups * LOOK_NS, check_interval(machine));
}

static bool acks_may_wait(const struct sgen_machine *machine, u64 waiting)
{
	const struct sgen_plan *plan = &machine->roster->plan;

	return plan->rate && !plan->datagrams &&
	       waiting < PROMPT_ACK_SEGMENTS * machine->stats.value[SGEN_STAT_MSS];
}

void sgen_sender_watch(struct sgen_machine *machine, u64 waiting, u64 progress)
{
	struct sgen_sender *sender = &machine->sender;

	if (!waiting) {
		sender->stuck_ns = 0;
	} else if (!sender->stuck_ns || progress != sender->stuck_at) {
		/* The batch may have been long. */
		sender->stuck_ns = machine->ops->clock();
		sender->stuck_at = progress;
	} else if (!acks_may_wait(machine, waiting) ||
		   machine->now > sender->stuck_ns + DELAYED_ACK_NS) {
		sgen_stats_note_stall(&machine->stats, sender->stuck_ns, machine->now);
	}
}

int sgen_sender_check_progress(struct sgen_machine *machine, struct sgen_backlog *backlog)
{
	u64 idle_timeout = machine->roster->settings.idle_timeout;
	struct sgen_sender *sender = &machine->sender;
	u64 now = machine->now;
	int err;

	err = machine->ops->backlog(machine, backlog);
	if (!backlog->awaited) {
		machine->progress_ns = now;
	} else if (backlog->progress != sender->progress) {
		/* It may have come just after the last look. */
		machine->progress_ns = max(machine->progress_ns,
					   now - min(now - sender->checked_ns,
						     check_interval(machine)));
	}
	/* No reply is due while its request is still on the way. */
	if (backlog->progress != sender->progress && machine->exchange.unanswered_ns &&
	    sgen_sender_watches_backlog(machine))
		machine->exchange.unanswered_ns = now;
	sender->progress = backlog->progress;
	sender->checked_ns = now;
	sender->checked_bytes = machine->stats.value[SGEN_STAT_BYTES];
	if (sgen_sender_watches_backlog(machine))
		sgen_sender_watch(machine, backlog->bytes, backlog->progress);
	return err ?: now >= sgen_time_after(machine->progress_ns, idle_timeout) ? -ETIME : 0;
}

u64 sgen_sender_next_check(const struct sgen_machine *machine)
{
	const struct sgen_settings *settings = &machine->roster->settings;
	const struct sgen_sender *sender = &machine->sender;
	bool may_wait = sender->stuck_ns ||
			sender->checked_bytes != machine->stats.value[SGEN_STAT_BYTES];

	if (protocol_of(machine) == SGEN_UDP)
		return SGEN_NEVER;
	return min(sender->checked_ns + (may_wait && sgen_sender_watches_backlog(machine) ?
						 sgen_sender_look_interval(machine) :
						 check_interval(machine)),
		   sgen_time_after(machine->progress_ns, settings->idle_timeout));
}
