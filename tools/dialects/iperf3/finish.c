// SPDX-License-Identifier: GPL-2.0
/* The end of a test: what is still queued, on its way, or lost */
#include <linux/sockios.h>
#include <sys/ioctl.h>

#include "iperf3.h"

/* iperf3's client waits 10 s for the server's results. */
#define CATCH_UP_NS (8ULL * NSEC_PER_SEC)
#define CATCH_UP_QUIET_NS (250 * NSEC_PER_MSEC)

/* iperf3's server may be stuck in a write, and would then never read that the test has ended. */
static void take_overflow(const struct iperf3_test *test, struct iperf3_flow *flow)
{
	struct sgen_settings settings = flow->settings;
	struct sgen_error ignored;

	settings.bytes = SGEN_NEVER;
	flow->sockets.payload_source = NULL;
	local_host_start_shared(test->local, &flow->overflow, &settings, &flow->sockets, &ignored);
}

/*
 * The control messages queue behind whatever the sockets still send.  Only a reset takes
 * data back from a socket, and iperf3's server would fail on that; so it is paced to a halt.
 */
static void hold_back(const struct iperf3_flow *flow)
{
	u32 i;

	for (i = 0; i < flow->sockets.count; i++)
		socket_set_option(flow->sockets.fds[i], SOL_SOCKET, SO_MAX_PACING_RATE, 1);
}

void iperf3_halt(struct iperf3_test *test)
{
	struct iperf3_flow *flow;

	iperf3_collect_all(test);
	for (flow = test->flows; flow < test->flows + test->flow_count; flow++) {
		struct meter *meter = &flow->meter;

		if (!flow->sends && flow_stat(meter, SGEN_STAT_END_REASON) == SGEN_END_BYTES)
			take_overflow(test, flow);
		if (!flow->sends || meter_is_over(meter))
			continue;
		/* iperf3's client would wait for ever for the rest of a block. */
		if (!test->params.udp &&
		    (test->options->host || has(test->request, "sockgen_version")))
			hold_back(flow);
		flow_stop(meter);
		/* The wait for a peer that no longer reads is no part of the test. */
		if (test->params.udp ||
		    flow_stat(meter, SGEN_STAT_ACKED_BYTES) == flow_stat(meter, SGEN_STAT_BYTES))
			iperf3_collect(test, flow, now_ns());
	}
}

static void count_acked(struct iperf3_stream *stream, s64 bytes, double end)
{
	bytes = min(bytes, stream->written);
	if (bytes <= stream->now.bytes)
		return;
	stream->now.bytes = bytes;
	stream->now.end = max(stream->now.end, end);
}

void iperf3_count_late_acks(struct iperf3_test *test)
{
	struct iperf3_flow *flow = test->flows;
	int unacked;
	u32 i;

	for (i = 0; flow->sends && !test->params.udp && i < flow->sockets.count; i++)
		if (!ioctl(flow->sockets.fds[i], SIOCOUTQ, &unacked))
			count_acked(&flow->streams[i], flow->streams[i].written - unacked,
				    to_seconds(now_ns() - test->started_ns));
}

/* After an omitted part the two ends' counts of TCP differ, and only silence tells. */
static bool has_everything(const struct iperf3_test *test, const struct iperf3_flow *flow)
{
	const struct iperf3_params *params = &test->params;
	u64 sent = 0;
	u32 i;

	for (i = 0; i < flow->sockets.count; i++)
		sent += params->udp ? flow->streams[i].peer_packets : flow->streams[i].peer.bytes;
	return (params->udp || !params->omit_ns) &&
	       flow_stat(&flow->meter, params->udp ? SGEN_STAT_DATAGRAMS : SGEN_STAT_BYTES) >= sent;
}

/* The sender has told its total, and the sink was there to the end. */
static void add_tail(struct iperf3_flow *flow)
{
	u32 i;

	for (i = 0; flow->settings.protocol == SGEN_UDP && i < flow->sockets.count; i++) {
		struct iperf3_counts *now = &flow->streams[i].now;
		s64 tail = max_t(s64, flow->streams[i].peer_packets - now->packets, 0);

		now->packets += tail;
		now->lost += tail;
	}
}

static void await_stragglers(const struct iperf3_test *test, struct iperf3_flow *flow)
{
	u64 heard_ns = now_ns(), give_up = heard_ns + CATCH_UP_NS, counted = 0;
	/* TCP will bring all that was sent, however long it pauses. */
	u64 quiet_ns = test->params.udp || test->params.omit_ns ? CATCH_UP_QUIET_NS : CATCH_UP_NS;
	struct meter *meter = &flow->meter;
	struct sgen_error ignored;
	u32 i;

	for (i = 0; i < flow->sockets.count; i++)
		counted += flow->streams[i].now.bytes;
	while (flow_wait(meter, -1, now_ns() + NSEC_PER_MSEC, &ignored) == FLOW_DEADLINE) {
		if (flow_stat(meter, SGEN_STAT_BYTES) > counted) {
			counted = flow_stat(meter, SGEN_STAT_BYTES);
			heard_ns = now_ns();
		}
		if (has_everything(test, flow) || now_ns() >= min(give_up, heard_ns + quiet_ns))
			break;
	}
	flow_stop(meter);
	iperf3_collect(test, flow, heard_ns);
}

/* What the receiver counted beyond the sender's total was sent in the omitted part. */
static void trim(struct iperf3_counts *received, const struct iperf3_counts *sent)
{
	s64 excess = received->packets - sent->packets;

	if (excess > 0) {
		received->lost = max_t(s64, received->lost - excess, 0);
		received->packets = sent->packets;
	}
	if (received->bytes <= sent->bytes)
		return;
	received->end *= (double)sent->bytes / received->bytes;
	received->bytes = sent->bytes;
}

/* The two ends stop counting at different moments, yet no more can arrive than was sent. */
static void reconcile(const struct iperf3_test *test, const struct iperf3_flow *flow,
		      struct iperf3_stream *stream)
{
	struct iperf3_counts own = iperf3_own_result(stream), *peer = &stream->peer;

	if (test->params.omit_ns && flow->sends) {
		trim(peer, &own);
	} else if (test->params.omit_ns) {
		trim(&own, peer);
		stream->trimmed = own;
		stream->is_trimmed = true;
	} else if (!test->params.udp && flow->sends) {
		/* The receiver's count acknowledges too. */
		count_acked(stream, peer->bytes, peer->end);
	} else if (!test->params.udp && own.bytes > peer->bytes) {
		peer->bytes = own.bytes;
		peer->end = max(peer->end, own.end);
	}
}

void iperf3_catch_up(struct iperf3_test *test)
{
	bool is_client = test->options->host;
	struct iperf3_flow *flow;
	u32 i;

	for (flow = test->flows; flow < test->flows + test->flow_count; flow++) {
		if (!flow->sends && !is_client)
			await_stragglers(test, flow);
		if (!flow->sends &&
		    (!is_client || flow_stat(&flow->meter, SGEN_STAT_END_REASON) == SGEN_END_IDLE))
			add_tail(flow);
		for (i = 0; i < flow->sockets.count; i++)
			reconcile(test, flow, &flow->streams[i]);
	}
}
