// SPDX-License-Identifier: GPL-2.0
/* The document's `end` */
#include "report.h"

/* Returns NULL for the peer's side if its results never came.  A server prints only its own. */
static json_t *show_side(struct iperf3_test *test, const struct iperf3_flow *flow, bool sending,
			 struct iperf3_counts counts, int fd)
{
	bool own = sending == flow->sends;
	json_t *figures;

	if (!own && !test->peer_results)
		return NULL;
	if (sending) {
		counts.jitter = 0;
		counts.lost = 0;
	} else {
		counts.retransmits = -1;
	}
	figures = iperf3_to_json(test, &counts, fd, true,
				 test->params.udp && fd < 0 ? sending : flow->sends);
	if (own || test->options->host)
		iperf3_print_row(test, flow, figures, sending ? "sender" : "receiver");
	return figures;
}

/* For UDP, iperf3 puts the sender's bytes beside the receiver's loss; ours are the receiver's. */
static json_t *sum_stream_up(struct iperf3_test *test, const struct iperf3_flow *flow, u32 index,
			     struct iperf3_counts *sum_sent, struct iperf3_counts *sum_received)
{
	const struct iperf3_stream *stream = &flow->streams[index];
	struct iperf3_counts own = iperf3_own_result(stream);
	const struct iperf3_counts *received = flow->sends ? &stream->peer : &own;
	const struct iperf3_counts *sent = flow->sends ? &own : &stream->peer;
	json_t *sender = show_side(test, flow, true, *sent, flow->sockets.fds[index]);
	json_t *receiver = show_side(test, flow, false, *received, flow->sockets.fds[index]);

	iperf3_add_up(sum_sent, sent, flow->sockets.count);
	iperf3_add_up(sum_received, received, flow->sockets.count);
	if (test->params.udp) {
		put_integer(receiver ?: sender, "out_of_order", received->reordered);
		if (receiver)
			json_decref(sender);
		return json_pack("{s:o}", "udp", receiver ?: sender);
	}
	put_integer(sender, "max_snd_cwnd", stream->max_cwnd);
	put_integer(sender, "max_snd_wnd", stream->max_wnd);
	put_integer(sender, "max_rtt", stream->max_rtt_us);
	put_integer(sender, "min_rtt", stream->min_rtt_us);
	put_integer(sender, "mean_rtt", stream->total_rtt_us / (stream->rtt_samples ?: 1));
	return json_pack("{s:o*, s:o*}", "sender", sender, "receiver", receiver);
}

static void sum_flow_up(struct iperf3_test *test, const struct iperf3_flow *flow, json_t *end)
{
	struct iperf3_counts sent = {}, received = {};
	u32 i;

	for (i = 0; i < flow->sockets.count; i++)
		json_array_append_new(json_object_get(end, "streams"),
				      sum_stream_up(test, flow, i, &sent, &received));
	json_object_set_new(end, iperf3_key(test, flow, "sum_sent").text,
			    show_side(test, flow, true, sent, -1));
	json_object_set_new(end, iperf3_key(test, flow, "sum_received").text,
			    show_side(test, flow, false, received, -1));
	if (test->params.udp && (test->peer_results || !flow->sends))
		json_object_set_new(end, iperf3_key(test, flow, "sum").text,
				    iperf3_to_json(test, &received, -1, true, flow->sends));
}

static void add_costs(struct iperf3_test *test, json_t *end)
{
	struct cpu_time cpu = iperf3_cpu_percent(test);
	const json_t *peer = test->peer_results;
	bool sends = test->flows[0].sends;
	json_t *percent;

	percent = json_pack("{s:f, s:f, s:f, s:O*, s:O*, s:O*}", "host_total",
			    cpu.user + cpu.system, "host_user", cpu.user, "host_system", cpu.system,
			    "remote_total", json_object_get(peer, "cpu_util_total"), "remote_user",
			    json_object_get(peer, "cpu_util_user"), "remote_system",
			    json_object_get(peer, "cpu_util_system"));
	json_object_set_new(end, "cpu_utilization_percent", percent);
	if (test->options->verbose)
		iperf3_say(test,
			   "CPU Utilization: local/%s %.1f%% (%.1f%%u/%.1f%%s), remote/%s %.1f%% (%.1f%%u/%.1f%%s)",
			   sends ? "sender" : "receiver", cpu.user + cpu.system, cpu.user,
			   cpu.system, sends ? "receiver" : "sender",
			   figure(percent, "remote_total"), figure(percent, "remote_user"),
			   figure(percent, "remote_system"));
	if (!iperf3_is_tcp(&test->params))
		return;
	json_object_set_new(end, sends ? "sender_tcp_congestion" : "receiver_tcp_congestion",
			    text_to_json(iperf3_congestion(test).text));
	json_object_set(end, sends ? "receiver_tcp_congestion" : "sender_tcp_congestion",
			json_object_get(peer, "congestion_used"));
}

void iperf3_report_end(struct iperf3_test *test)
{
	json_t *end = json_object_get(test->document, "end");
	struct iperf3_flow *flow;

	iperf3_report_interval(test);
	iperf3_print_rule(test);
	iperf3_print_heading(test, true);
	json_object_set_new(end, "streams", json_array());
	for (flow = test->flows; flow < test->flows + test->flow_count; flow++)
		sum_flow_up(test, flow, end);
	add_costs(test, end);
	iperf3_emit(test, "end", end);
}
