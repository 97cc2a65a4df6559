// SPDX-License-Identifier: GPL-2.0
/* What the two ends tell each other after a test */
#include "iperf3.h"

/* A server's may hold its whole output. */
#define SERVER_RESULTS_LIMIT SZ_16M
#define CLIENT_RESULTS_LIMIT SZ_256K
/* So that no sum of a peer's figures overflows */
#define FIGURE_MAX BIT_ULL(54)

struct iperf3_counts iperf3_between(const struct iperf3_counts *before,
				    const struct iperf3_counts *after)
{
	struct iperf3_counts counts = *after;

	counts.start = before->end;
	counts.bytes -= before->bytes;
	counts.packets -= before->packets;
	counts.lost -= before->lost;
	counts.reordered -= before->reordered;
	if (counts.retransmits >= 0)
		counts.retransmits -= before->retransmits;
	return counts;
}

struct iperf3_counts iperf3_own_result(const struct iperf3_stream *stream)
{
	struct iperf3_counts counts = iperf3_between(&stream->omitted, &stream->now);

	if (stream->is_trimmed)
		return stream->trimmed;
	counts.end -= counts.start;
	counts.start = 0;
	/* What was missing in the omitted part may have come later. */
	counts.lost = max_t(s64, counts.lost, 0);
	return counts;
}

struct cpu_time iperf3_cpu_percent(const struct iperf3_test *test)
{
	double seconds = to_seconds(now_ns() - test->started_ns);
	struct cpu_time cpu = cpu_since(&test->before);
	const struct iperf3_flow *flow;

	for (flow = test->flows; flow < test->flows + test->flow_count; flow++)
		cpu.system += flow_kernel_seconds(&flow->meter);
	return (struct cpu_time){ 100 * cpu.user / seconds, 100 * cpu.system / seconds };
}

/* Of the flow that sends, if one does */
struct human iperf3_congestion(const struct iperf3_test *test)
{
	const struct iperf3_flow *flow = &test->flows[test->flows[1].sends];

	return human_name(flow->meter.stats.name[SGEN_STAT_CONGESTION]);
}

/* They go 1, 3, 4, 5, over both directions. */
static u32 id_of(u32 place)
{
	return place ? place + 2 : 1;
}

static struct iperf3_stream *stream_at(const struct iperf3_test *test, u32 place)
{
	return &test->flows[place / test->params.streams].streams[place % test->params.streams];
}

/* Only `bytes` and `retransmits` leave out the omitted part. */
static json_t *stream_result(const struct iperf3_stream *stream, u32 id)
{
	struct iperf3_counts own = iperf3_own_result(stream);

	return json_pack("{s:i, s:I, s:I, s:f, s:I, s:I, s:I, s:I, s:i, s:f}", "id", id, "bytes",
			 own.bytes, "retransmits", own.retransmits, "jitter", own.jitter, "errors",
			 stream->omitted.lost + own.lost, "omitted_errors", stream->omitted.lost,
			 "packets", stream->now.packets, "omitted_packets",
			 stream->now.packets - own.packets, "start_time", 0, "end_time", own.end);
}

json_t *iperf3_results(const struct iperf3_test *test)
{
	bool sends = test->flows[0].sends || test->params.bidir;
	struct cpu_time cpu = iperf3_cpu_percent(test);
	json_t *streams = json_array(), *results;
	u32 i;

	for (i = 0; i < test->flow_count * test->params.streams; i++)
		json_array_append_new(streams, stream_result(stream_at(test, i), id_of(i)));
	results = json_pack("{s:f, s:f, s:f, s:i, s:o}", "cpu_util_total", cpu.user + cpu.system,
			    "cpu_util_user", cpu.user, "cpu_util_system", cpu.system,
			    "sender_has_retransmits", sends ? iperf3_is_tcp(&test->params) : -1,
			    "streams", streams);
	if (iperf3_is_tcp(&test->params))
		json_object_set_new(results, "congestion_used",
				    text_to_json(iperf3_congestion(test).text));
	if (test->transcript && test->options->json)
		json_object_set(results, "server_output_json", test->document);
	else if (test->transcript)
		json_object_set_new(results, "server_output_text", text_to_json(test->transcript));
	return results;
}

static double bounded(const json_t *result, const char *key)
{
	return clamp_t(double, figure(result, key), 0, FIGURE_MAX);
}

static void read_stream_result(const struct iperf3_test *test, struct iperf3_stream *stream,
			       const json_t *result)
{
	struct iperf3_counts *peer = &stream->peer;
	double retransmits = figure(result, "retransmits");
	s64 arrived;

	stream->peer_packets = bounded(result, "packets");
	*peer = (struct iperf3_counts){
		.end = bounded(result, "end_time") - bounded(result, "start_time"),
		.jitter = bounded(result, "jitter"),
		.bytes = bounded(result, "bytes"),
		.packets = stream->peer_packets - bounded(result, "omitted_packets"),
		.lost = max(bounded(result, "errors") - bounded(result, "omitted_errors"), 0),
		.retransmits = retransmits >= 0 && retransmits < FIGURE_MAX ? retransmits : -1,
	};
	/* Before 3.2 there is no time. */
	if (peer->end < 1.0 / NSEC_PER_SEC)
		peer->end = iperf3_own_result(stream).end;
	/* Before 3.14, only the bytes tell how much came after the omitted part. */
	if (test->params.udp && test->params.omit_ns && !has(result, "omitted_packets")) {
		arrived = peer->bytes / test->params.length;
		peer->lost = clamp_t(s64, iperf3_own_result(stream).packets - arrived, 0,
				     peer->lost);
		peer->packets = arrived + peer->lost;
	}
}

int iperf3_read_results(struct iperf3_test *test, struct sgen_error *error)
{
	u32 limit = test->options->host ? SERVER_RESULTS_LIMIT : CLIENT_RESULTS_LIMIT, i;
	json_t *results = iperf3_read_json(test, limit, error), *result;

	if (!results)
		return error->code;
	for (i = 0; i < test->flow_count * test->params.streams; i++) {
		result = json_array_get(json_object_get(results, "streams"), i);
		if (figure(result, "id") != id_of(i) ||
		    !json_is_number(json_object_get(result, "bytes"))) {
			json_decref(results);
			return sgen_fail(error, -EPROTO, "the peer's results lack stream %u",
					 id_of(i));
		}
		read_stream_result(test, stream_at(test, i), result);
	}
	test->peer_results = results;
	return 0;
}
