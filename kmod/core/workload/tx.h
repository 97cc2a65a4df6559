/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts that the initiating workloads are built from.  tx.c sends, tx_errors.c deals
 * with a send that failed, progress.c watches what was sent, and drain.c ends the stream.
 */
#ifndef SGEN_CORE_WORKLOAD_TX_H
#define SGEN_CORE_WORKLOAD_TX_H

#include "workload.h"

/* Nothing announces room in a qdisc. */
#define RETRY_LEAST_NS (20 * NSEC_PER_USEC)
#define RETRY_DOUBLINGS 6

/* An error from ICMP is reported once; one that keeps coming is local. */
#define UDP_ERRORS_IN_A_ROW 64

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

static inline bool is_early(const struct sgen_fsm *fsm)
{
	return fsm->run_state->plan.rate && sgen_pacer_next(&fsm->sender.pacer) > fsm->now;
}

/* Is another call due, in a batch that has sent @bytes so far? */
static inline bool sgen_tx_is_due(const struct sgen_fsm *fsm, u32 bytes)
{
	return bytes < SGEN_BATCH_BYTES && fsm->sender.left && !is_early(fsm);
}

void sgen_tx_init(struct sgen_fsm *fsm);
/* Before the first batch */
void sgen_tx_begin(struct sgen_fsm *fsm);
/*
 * Call this before each batch.  Returns 0 to go on, the enum sgen_end for which to stop
 * sending, or a negative errno.
 */
int sgen_tx_prepare_batch(struct sgen_fsm *fsm);
/* Make one send call, and count it.  Returns the bytes taken, or a negative errno. */
int sgen_tx_send(struct sgen_fsm *fsm);
/* In both, @sent is what the batch's last call returned, or 0 if none was due. */
void sgen_tx_end_batch(struct sgen_fsm *fsm, int sent);
struct sgen_wait sgen_tx_next(struct sgen_fsm *fsm, int sent);
/* Cut @wait short at the deadline, or at the next check of progress. */
struct sgen_wait sgen_tx_limit_wait(const struct sgen_fsm *fsm, struct sgen_wait wait);
/* At the deadline, send the part of a call that a paced byte stream has paid for. */
void sgen_tx_send_remainder(struct sgen_fsm *fsm);
/* Stop sending, and begin to drain. */
struct sgen_wait sgen_tx_stop(struct sgen_fsm *fsm, enum sgen_end end);
struct sgen_wait sgen_tx_fail(struct sgen_fsm *fsm, int err);
void sgen_tx_set_segmenting(struct sgen_fsm *fsm, bool on);
void sgen_tx_report(const struct sgen_fsm *fsm, u64 now, struct sgen_stats *stats);
void sgen_tx_finish(struct sgen_fsm *fsm);

/* tx_errors.c */
struct sgen_wait sgen_tx_send_failed(struct sgen_fsm *fsm, int err);
/* A send has succeeded after an outage or a full queue. */
void sgen_tx_unblocked(struct sgen_fsm *fsm);
/* At the deadline: the errno of an outage or a hung queue that has lasted, or 0 */
int sgen_tx_lasting_blockage(const struct sgen_fsm *fsm);

/* progress.c.  The checks return the socket's error, or -ETIME after idle_timeout. */
int sgen_tx_check_progress(struct sgen_fsm *fsm, struct sgen_backlog *backlog);
int sgen_tx_check_progress_if_due(struct sgen_fsm *fsm);
u64 sgen_tx_next_check(const struct sgen_fsm *fsm);
/* How often a sender that waits has to look, for the sake of longest_stall_ns */
u64 sgen_tx_look_interval(const struct sgen_fsm *fsm);
/* Note one such look at @waiting bytes.  @progress is any number that changes as they move. */
void sgen_tx_watch(struct sgen_fsm *fsm, u64 waiting, u64 progress);

/* drain.c: run a stream that has stopped sending. */
struct sgen_wait sgen_tx_wind_up(struct sgen_fsm *fsm);

/* sndbuf.c: a connectionless sender has found its socket full. */
void sgen_sndbuf_grow(struct sgen_fsm *fsm);

#endif
