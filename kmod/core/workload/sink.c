// SPDX-License-Identifier: GPL-2.0
/* The sink, which counts and discards all that it receives */
#include "rx.h"

#define TIMER_POLL_NS (250 * NSEC_PER_USEC)
#define TIMER_POLL_DATAGRAMS_LEAST 2

static int receive_batch(struct sgen_fsm *fsm, u32 *bytes)
{
	int got = 1;
	u32 calls;

	for (calls = 0; got > 0 && sgen_rx_batch_goes_on(fsm, calls, *bytes); calls++)
		got = sgen_rx_receive(fsm, bytes);
	return got;
}

/*
 * A sink that keeps up would be woken for every datagram, at a cost to the CPU that
 * delivers it.  So under a flood it polls on a timer, as a NIC moderates its interrupts,
 * unless that would blur the jitter of evenly paced datagrams, or fill much of the
 * socket.  A byte stream is never polled so: it would hold back its acknowledgments
 * meanwhile, and the interval would become part of the round trip.
 */
static bool is_flooded(struct sgen_fsm *fsm)
{
	struct sgen_sink *sink = &fsm->sink;
	u64 span_ns = fsm->now - sink->batch_ns;
	bool flooded;

	if (!sink->batch_datagrams || sink->sources.atomic)
		return false;
	flooded = sink->bursting && span_ns < 4 * TIMER_POLL_NS &&
		  (u64)sink->batch_datagrams * TIMER_POLL_NS >=
			  TIMER_POLL_DATAGRAMS_LEAST * span_ns &&
		  4 * sink->batch_cost * TIMER_POLL_NS <
			  fsm->stats.value[SGEN_STAT_RCVBUF] * span_ns;
	sink->batch_ns = fsm->now;
	sink->batch_datagrams = 0;
	sink->batch_cost = 0;
	return flooded;
}

static struct sgen_wait sink_run(struct sgen_fsm *fsm)
{
	u64 until_ns = sgen_rx_run(fsm, receive_batch);

	if (!until_ns)
		return SGEN_AGAIN;
	if (!fsm->run_state->settings.busy_poll && is_flooded(fsm))
		return sgen_sleep_until(fsm->now + TIMER_POLL_NS);
	return sgen_read_until(fsm, until_ns);
}

const struct sgen_workload sgen_sink_workload = {
	.init = sgen_rx_init,
	.run = sink_run,
	.report = sgen_rx_report,
	.source_rows = sgen_rx_source_rows,
	.free = sgen_rx_free,
};
