// SPDX-License-Identifier: GPL-2.0
/* The document's `intervals` */
#include "report.h"

/* The C library's struct tcp_info ends before tcpi_snd_wnd. */
#define SND_WND_WORD 57
/* Roughly what one stream's figures take as JSON */
#define FIGURES_MEMORY 1536
/* Enough for a day of one stream's seconds */
#define CLIENT_MEMORY (256 * SZ_1M)

static void add_tcp_state(json_t *figures, struct iperf3_stream *stream, int fd)
{
	union {
		struct tcp_info info;
		u32 words[SND_WND_WORD + 1];
	} tcp = { .words = {} };
	u64 cwnd, rtt_us;

	getsockopt(fd, IPPROTO_TCP, TCP_INFO, &tcp, &(socklen_t){ sizeof(tcp) });
	cwnd = (u64)tcp.info.tcpi_snd_cwnd * tcp.info.tcpi_snd_mss;
	rtt_us = tcp.info.tcpi_rtt;
	put_integer(figures, "snd_cwnd", cwnd);
	put_integer(figures, "snd_wnd", tcp.words[SND_WND_WORD]);
	put_integer(figures, "rtt", rtt_us);
	put_integer(figures, "rttvar", tcp.info.tcpi_rttvar);
	put_integer(figures, "pmtu", tcp.info.tcpi_pmtu);
	stream->max_cwnd = max(stream->max_cwnd, cwnd);
	stream->max_wnd = max_t(u64, stream->max_wnd, tcp.words[SND_WND_WORD]);
	stream->min_rtt_us = stream->rtt_samples++ ? min(stream->min_rtt_us, rtt_us) : rtt_us;
	stream->max_rtt_us = max(stream->max_rtt_us, rtt_us);
	stream->total_rtt_us += rtt_us;
}

static json_t *show_interval(struct iperf3_test *test, const struct iperf3_flow *flow,
			     json_t *figures)
{
	json_object_set_new(figures, "omitted", json_boolean(test->omitting));
	iperf3_print_row(test, flow, figures, test->omitting ? "(omitted)" : "");
	return figures;
}

static void add_interval(struct iperf3_test *test, struct iperf3_flow *flow, json_t *interval)
{
	struct iperf3_counts sum = {}, counts;
	json_t *figures;
	u32 i;

	for (i = 0; i < flow->sockets.count; i++) {
		struct iperf3_stream *stream = &flow->streams[i];

		counts = iperf3_between(&stream->marked, &stream->now);
		counts.start -= stream->omitted.end;
		counts.end -= stream->omitted.end;
		stream->marked = stream->now;
		iperf3_add_up(&sum, &counts, flow->sockets.count);
		figures = iperf3_to_json(test, &counts, flow->sockets.fds[i], !flow->sends,
					 flow->sends);
		if (flow->sends && iperf3_is_tcp(&test->params))
			add_tcp_state(figures, stream, flow->sockets.fds[i]);
		json_array_append_new(json_object_get(interval, "streams"),
				      show_interval(test, flow, figures));
	}
	figures = iperf3_to_json(test, &sum, -1, !flow->sends, flow->sends);
	json_object_set_new(interval, iperf3_key(test, flow, "sum").text,
			    show_interval(test, flow, figures));
}

static void merge_figures(json_t *figures, const json_t *next)
{
	static const char *const counts[] = { "bytes", "retransmits", "packets", "lost_packets" };
	json_t *earlier = json_copy(figures);
	double seconds = figure(next, "end") - figure(earlier, "start"), packets;
	unsigned int i;

	json_object_update(figures, (json_t *)next);
	for (i = 0; i < ARRAY_SIZE(counts); i++)
		if (has(earlier, counts[i]))
			put_integer(figures, counts[i],
				    exact(earlier, counts[i]) + exact(next, counts[i]));
	packets = figure(figures, "packets");
	json_object_update_new(figures,
			       json_pack("{s:f, s:f, s:f}", "start", figure(earlier, "start"),
					 "seconds", seconds, "bits_per_second",
					 seconds > 0 ? 8 * figure(figures, "bytes") / seconds : 0));
	if (has(figures, "lost_percent") && packets > 0)
		json_object_set_new(figures, "lost_percent",
				    json_real(100 * figure(figures, "lost_packets") / packets));
	json_decref(earlier);
}

static void merge_interval(json_t *interval, const json_t *next)
{
	json_t *part, *figures;
	const char *key;
	size_t i;

	json_object_foreach(interval, key, part) {
		if (json_is_object(part))
			merge_figures(part, json_object_get(next, key));
		json_array_foreach(part, i, figures)
			merge_figures(figures, json_array_get(json_object_get(next, key), i));
	}
}

/* The intervals that were omitted come first, and are neither merged nor counted. */
static json_t *halved(const json_t *intervals, size_t omitted)
{
	json_t *fewer = json_array(), *interval;
	size_t i;

	json_array_foreach(intervals, i, interval) {
		if (i > omitted && (i - omitted) % 2)
			merge_interval(json_array_get(intervals, i - 1), interval);
		else
			json_array_append(fewer, interval);
	}
	return fewer;
}

static void keep_as_client(struct iperf3_test *test, json_t *interval, u64 memory_of_each)
{
	u64 most = max_t(u64, CLIENT_MEMORY / memory_of_each, INTERVALS_KEPT);
	json_t *intervals = json_object_get(test->document, "intervals");
	u64 merged = exact(test->document, "intervals_merged") ?: 1;
	u64 earlier = test->intervals - 1 - test->omitted_intervals;

	test->omitted_intervals += test->omitting;
	if (!test->omitting && earlier == most * merged) {
		intervals = halved(intervals, test->omitted_intervals);
		merged *= 2;
		json_object_set_new(test->document, "intervals", intervals);
		put_integer(test->document, "intervals_merged", merged);
	}
	if (!test->omitting && earlier % merged)
		merge_interval(json_array_get(intervals, json_array_size(intervals) - 1), interval);
	else
		json_array_append(intervals, interval);
}

/* A client picks the streams and the time, so a server keeps only so much of them. */
static void keep_for_document(struct iperf3_test *test, json_t *interval)
{
	json_t *intervals = json_object_get(test->document, "intervals");
	u64 each = test->flow_count * (test->params.streams + 1) * FIGURES_MEMORY;

	if (test->options->host)
		keep_as_client(test, interval, each);
	else if (test->intervals * each <= test->local->guard.max_memory)
		json_array_append(intervals, interval);
	else
		put_integer(test->document, "intervals_left_out",
			    test->intervals - json_array_size(intervals));
}

void iperf3_report_interval(struct iperf3_test *test)
{
	json_t *interval = json_pack("{s:[]}", "streams");
	struct iperf3_flow *flow;

	if (!test->intervals++)
		iperf3_print_heading(test, false);
	else if (test->params.streams > 1)
		iperf3_print_rule(test);
	for (flow = test->flows; flow < test->flows + test->flow_count; flow++)
		add_interval(test, flow, interval);
	iperf3_emit(test, "interval", interval);
	if (iperf3_keeps_document(test->options))
		keep_for_document(test, interval);
	json_decref(interval);
}
