// SPDX-License-Identifier: GPL-2.0
/* An initiator's last phases: it drains, and tells a datagram sink the total */
#include "tx.h"

/* After a stop: how long to drain, and to do anything at all */
#define STOP_DRAIN_NS (300 * NSEC_PER_MSEC)
#define STOP_FINISH_NS (500 * NSEC_PER_MSEC)

/* The gaps between end markers double, to outlast a full queue: 126 ms in all. */
#define MARKERS 7
#define MARKER_GAP_NS NSEC_PER_MSEC
#define MARKER_PATIENCE_NS (2ULL * NSEC_PER_SEC)

/* Nothing announces the last acknowledgment. */
#define DRAIN_POLL_LEAST_NS (50 * NSEC_PER_USEC)
#define DRAIN_POLL_MOST_NS (10 * NSEC_PER_MSEC)

static struct sgen_wait stop_clock(struct sgen_fsm *fsm)
{
	struct sgen_stamp stamp;

	/* The socket may have emptied since the batch began, if the worker was held up. */
	fsm->now = fsm->ops->clock();
	fsm->stats.end_ns = fsm->now;
	if (!fsm->run_state->plan.header->marks_end) {
		sgen_fsm_finish(fsm, fsm->end);
		return SGEN_AGAIN;
	}
	sgen_stamp_set_time(&stamp, fsm->now + fsm->run_state->wall_offset_ns);
	fsm->sender.marker_us = sgen_stamp_us(&stamp);
	fsm->notice_ns = fsm->now;
	sgen_fsm_enter(fsm, SGEN_MARKING);
	return SGEN_AGAIN;
}

static struct sgen_wait drain(struct sgen_fsm *fsm)
{
	u64 give_up = after_stop(fsm, STOP_DRAIN_NS);
	u64 elapsed = fsm->now - fsm->stats.start_ns;
	struct sgen_backlog backlog;
	int err;

	err = sgen_tx_check_progress(fsm, &backlog);
	/* A sink with the same duration may have closed just before the remainder came. */
	if (!backlog.bytes || (err && err != -ETIME && backlog.bytes <= fsm->sender.remainder))
		return stop_clock(fsm);
	if (err && fsm->run_state->plan.connects)
		return sgen_tx_fail(fsm, err);
	if (err || fsm->now >= give_up) {
		fsm->undelivered = true;
		return stop_clock(fsm);
	}
	/* Look often enough to stop the clock within 0.05% of the run. */
	elapsed = clamp_t(u64, elapsed >> 11, DRAIN_POLL_LEAST_NS, DRAIN_POLL_MOST_NS);
	elapsed = min(elapsed, sgen_tx_look_interval(fsm));
	return sgen_sleep_until(min(fsm->now + elapsed, give_up));
}

/* The data is out, so whatever befalls the markers, the stream has not failed. */
static struct sgen_wait mark(struct sgen_fsm *fsm)
{
	struct sgen_sender *sender = &fsm->sender;
	const struct sgen_notice marker = {
		.kind = SGEN_NOTICE_END,
		.to_follow = MARKERS - 1 - sender->markers_sent,
		.datagrams = fsm->stats.value[SGEN_STAT_DATAGRAMS],
		.sent_us = sender->marker_us,
	};
	u8 wire[SGEN_NOTICE_SIZE];
	int err;

	if (fsm->now < fsm->notice_ns)
		return sgen_sleep_until(fsm->notice_ns);
	sgen_notice_write(wire, &marker);
	err = fsm->ops->send_notice(fsm, wire);
	if (err == -EAGAIN || err == -ENOBUFS ||
	    (err < 0 && !fsm->run_state->plan.connects &&
	     ++sender->errors_in_a_row < UDP_ERRORS_IN_A_ROW)) {
		if (fsm->now < fsm->notice_ns + MARKER_PATIENCE_NS)
			return retry_soon(fsm);
		sgen_fsm_finish(fsm, fsm->end);
		return SGEN_AGAIN;
	}

	sender->errors_in_a_row = 0;
	fsm->notice_ns = fsm->now + (MARKER_GAP_NS << ++sender->markers_sent);
	if (err < 0 || !marker.to_follow)
		sgen_fsm_enter(fsm, SGEN_CLOSING);
	return SGEN_AGAIN;
}

static struct sgen_wait close_down(struct sgen_fsm *fsm)
{
	u64 stop_by = after_stop(fsm, STOP_FINISH_NS);
	u64 give_up = min(stop_by, fsm->notice_ns + MARKER_PATIENCE_NS);
	struct sgen_backlog backlog;

	/* However late its worker is, a marker gets one try. */
	if (fsm->now < stop_by && fsm->phase == SGEN_MARKING)
		return mark(fsm);
	/* Closing a DCCP socket throws its queue away. */
	if (fsm->now < give_up && fsm->run_state->plan.connects &&
	    !fsm->ops->backlog(fsm, &backlog) && backlog.bytes)
		return sgen_sleep_until(fsm->now + MARKER_GAP_NS);
	sgen_fsm_finish(fsm, fsm->end);
	return SGEN_AGAIN;
}

struct sgen_wait sgen_tx_wind_up(struct sgen_fsm *fsm)
{
	return fsm->phase == SGEN_DRAINING ? drain(fsm) : close_down(fsm);
}
