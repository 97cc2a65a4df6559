/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of a sending machine share: sender.c, progress.c and drain.c */
#ifndef SGEN_CORE_WORKLOAD_SENDER_H
#define SGEN_CORE_WORKLOAD_SENDER_H

#include "../fsm.h"

/* Nothing announces room in a qdisc. */
#define RETRY_LEAST_NS (20 * NSEC_PER_USEC)
#define RETRY_DOUBLINGS 6

/* An error from ICMP is reported once; one that keeps coming is local. */
#define UDP_ERRORS_IN_A_ROW 64

/* About TCP's initial window */
#define LONG_REQUEST 16384

/* A requester goes by its replies, unless a request takes several round trips to leave. */
static inline bool sgen_sender_watches_backlog(const struct sgen_fsm *fsm)
{
	const struct sgen_run_state *run_state = fsm->run_state;

	return run_state->settings.role == SGEN_SEND ||
	       (!run_state->plan.datagrams && run_state->plan.request_size > LONG_REQUEST);
}

static inline struct sgen_wait retry_soon(struct sgen_fsm *fsm)
{
	u32 doublings = min_t(u32, fsm->sender.refusals_in_a_row++, RETRY_DOUBLINGS);

	return sgen_sleep_until(fsm->now + (RETRY_LEAST_NS << doublings));
}

static inline u64 after_stop(const struct sgen_fsm *fsm, u64 grace_ns)
{
	u64 stop_ns = sgen_run_state_stopped_at(fsm->run_state);

	return stop_ns ? stop_ns + grace_ns : SGEN_NEVER;
}

/* Returns the socket's error, or -ETIME after idle_timeout without progress. */
int sgen_sender_check_progress(struct sgen_fsm *fsm, struct sgen_backlog *backlog);
u64 sgen_sender_next_check(const struct sgen_fsm *fsm);
/* How often a sender that waits has to look, for the sake of longest_stall_ns */
u64 sgen_sender_look_interval(const struct sgen_fsm *fsm);
/* Note one such look at @waiting bytes.  @progress is any number that changes as they move. */
void sgen_sender_watch(struct sgen_fsm *fsm, u64 waiting, u64 progress);
struct sgen_wait sgen_sender_fail(struct sgen_fsm *fsm, int err);
/* Run a sender that has stopped sending. */
struct sgen_wait sgen_sender_wind_up(struct sgen_fsm *fsm);

#endif
