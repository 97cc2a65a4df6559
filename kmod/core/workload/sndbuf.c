// SPDX-License-Identifier: GPL-2.0
/*
 * `sndbuf auto` for UDP.  A NIC holds a packet's charge until it has completed
 * it, so the default 208 KiB starves a fast one.  But a large buffer would stand
 * in a slow link's qdisc, which would drop from it.  So the buffer follows the
 * rate that the stream has reached, as TCP's does.
 */
#include "tx.h"

/* Well above a NIC's completion delay, and well below CoDel's target */
#define QUEUE_NS NSEC_PER_MSEC
#define SAMPLE_NS (8 * NSEC_PER_MSEC)
/* Few enough packets for fq_codel's default limit */
#define SNDBUF_MAX SZ_4M

void sgen_sndbuf_grow(struct sgen_fsm *fsm)
{
	const struct sgen_settings *settings = &fsm->run_state->settings;
	struct sgen_sndbuf *sndbuf = &fsm->sender.sndbuf;
	const u64 *counters = fsm->stats.value;
	u64 span_ns = fsm->now - (sndbuf->since_ns ?: fsm->stats.start_ns);
	u64 packets, cost, wanted, now_has;

	if (settings->sndbuf != SGEN_AUTO || span_ns < SAMPLE_NS)
		return;
	packets = counters[fsm->sender.segmenting ? SGEN_STAT_CALLS : SGEN_STAT_DATAGRAMS];
	cost = counters[SGEN_STAT_BYTES] + packets * SGEN_DATAGRAM_OVERHEAD;
	wanted = mul_u64_u64_div_u64(cost - sndbuf->since_cost, QUEUE_NS, span_ns);
	sndbuf->since_ns = fsm->now;
	sndbuf->since_cost = cost;

	wanted = min_t(u64, wanted, SNDBUF_MAX);
	wanted = min_t(u64, wanted, SGEN_UDP_SNDBUFS_MAX / atomic_read(&fsm->run_state->sharers));
	now_has = sndbuf->asked ?: counters[SGEN_STAT_SNDBUF];
	if (wanted <= now_has || !sgen_budget_resize(&sndbuf->reserved, wanted))
		return;
	sndbuf->asked = wanted;
	/* The kernel doubles it. */
	sgen_socket_set_buffer(fsm->socket, SO_SNDBUF, sndbuf->asked / 2);
}
