// SPDX-License-Identifier: GPL-2.0
/* A sending machine at its end: drain, and tell a datagram sink the total */
#include "sender.h"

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

static struct sgen_wait stop_clock(struct sgen_machine *machine)
{
	struct sgen_stamp stamp;

	/* The socket may have emptied since the batch began, if the worker was held up. */
	machine->now = machine->ops->clock();
	machine->stats.end_ns = machine->now;
	if (!machine->roster->plan.header->marks_end) {
		sgen_machine_finish(machine, machine->end);
		return SGEN_AGAIN;
	}
	sgen_stamp_set_time(&stamp, machine->now + machine->roster->wall_offset_ns);
	machine->sender.marker_us = sgen_stamp_us(&stamp);
	machine->notice_ns = machine->now;
	sgen_machine_enter(machine, SGEN_MARKING);
	return SGEN_AGAIN;
}

static struct sgen_wait drain(struct sgen_machine *machine)
{
	u64 give_up = after_stop(machine, STOP_DRAIN_NS);
	u64 elapsed = machine->now - machine->stats.start_ns;
	struct sgen_backlog backlog;
	int err;

	err = sgen_sender_check_progress(machine, &backlog);
	/* A sink with the same duration may have closed just before the remainder came. */
	if (!backlog.bytes || (err && err != -ETIME && backlog.bytes <= machine->sender.remainder))
		return stop_clock(machine);
	if (err && protocol_of(machine) != SGEN_UDP)
		return sgen_sender_fail(machine, err);
	if (err || machine->now >= give_up) {
		machine->undelivered = true;
		return stop_clock(machine);
	}
	/* Look often enough to stop the clock within 0.05% of the run. */
	elapsed = clamp_t(u64, elapsed >> 11, DRAIN_POLL_LEAST_NS, DRAIN_POLL_MOST_NS);
	elapsed = min(elapsed, sgen_sender_look_interval(machine));
	return sgen_sleep_until(min(machine->now + elapsed, give_up));
}

/* The data is out, so whatever befalls the markers, the stream has not failed. */
static struct sgen_wait mark(struct sgen_machine *machine)
{
	struct sgen_sender *sender = &machine->sender;
	const struct sgen_notice marker = {
		.kind = SGEN_NOTICE_END,
		.to_follow = MARKERS - 1 - sender->markers_sent,
		.datagrams = machine->stats.value[SGEN_STAT_DATAGRAMS],
		.sent_us = sender->marker_us,
	};
	u8 wire[SGEN_NOTICE_SIZE];
	int err;

	if (machine->now < machine->notice_ns)
		return sgen_sleep_until(machine->notice_ns);
	sgen_notice_write(wire, &marker);
	err = machine->ops->send_notice(machine, wire);
	if (err == -EAGAIN || err == -ENOBUFS ||
	    (err < 0 && protocol_of(machine) == SGEN_UDP &&
	     ++sender->errors_in_a_row < UDP_ERRORS_IN_A_ROW)) {
		if (machine->now < machine->notice_ns + MARKER_PATIENCE_NS)
			return retry_soon(machine);
		sgen_machine_finish(machine, machine->end);
		return SGEN_AGAIN;
	}

	sender->errors_in_a_row = 0;
	machine->notice_ns = machine->now + (MARKER_GAP_NS << ++sender->markers_sent);
	if (err < 0 || !marker.to_follow)
		sgen_machine_enter(machine, SGEN_CLOSING);
	return SGEN_AGAIN;
}

static struct sgen_wait close_down(struct sgen_machine *machine)
{
	u64 stop_by = after_stop(machine, STOP_FINISH_NS);
	u64 give_up = min(stop_by, machine->notice_ns + MARKER_PATIENCE_NS);
	struct sgen_backlog backlog;

	/* However late its worker is, a marker gets one try. */
	if (machine->now < stop_by && machine->phase == SGEN_MARKING)
		return mark(machine);
	/* Closing a DCCP socket throws its queue away. */
	if (machine->now < give_up && protocol_of(machine) == SGEN_DCCP &&
	    !machine->ops->backlog(machine, &backlog) && backlog.bytes)
		return sgen_sleep_until(machine->now + MARKER_GAP_NS);
	sgen_machine_finish(machine, machine->end);
	return SGEN_AGAIN;
}

struct sgen_wait sgen_sender_wind_up(struct sgen_machine *machine)
{
	return machine->phase == SGEN_DRAINING ? drain(machine) : close_down(machine);
}
