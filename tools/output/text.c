// SPDX-License-Identifier: GPL-2.0
#include "connections.h"
#include "lib/os.h"
#include "text.h"

#define SAME_SPAN 0.9

/* What a TCP sender has only queued has not been transferred. */
static s64 transferred(struct integer acked, struct integer bytes)
{
	return acked.present ? acked.value : bytes.value;
}

static struct human as_throughput(struct real bits_per_second)
{
	return bits_per_second.present ? human_bits(bits_per_second.value) : human_name("-");
}

/* @end is a result or an interval. */
static void print_dccp(struct value end)
{
	struct dccp_sample dccp = {};

	codec_update(&dccp_sample_schema, &dccp, end);
	printf("  CCID %lld", dccp.ccid.value);
	if (dccp.rtt_ns.present)
		printf("  rtt %s", human_time(dccp.rtt_ns.value).text);
	if (dccp.ccid3_allowed_bits_per_second.present)
		printf("  allows %s", human_bits(dccp.ccid3_allowed_bits_per_second.value).text);
	if (dccp.ccid3_loss_event_rate.present)
		printf("  loss events %.3g%%", 100 * dccp.ccid3_loss_event_rate.value);
}

void print_interval(const char *label, const struct end_interval *interval, u64 period_ns)
{
	double start = interval->start_ns.value / 1e9;

	/* A rate over a run's last few milliseconds would only be noise. */
	if (start && interval->elapsed_ns.value < period_ns / 10.0)
		return;
	printf("%s%7.2f-%.2f s", label, start, start + interval->elapsed_ns.value / 1e9);
	if (interval->transactions.present)
		printf("  %9.0f round trips/s", interval->transactions_per_second.value);
	else
		printf("  %9s  %12s",
		       human_bytes(transferred(interval->acked_bytes, interval->bytes)).text,
		       as_throughput(interval->bits_per_second).text);
	if (interval->connections.present)
		printf("  %lld connections  %lld failed", interval->connections.value,
		       interval->failed_connections.value);
	if (interval->retransmits.present)
		printf("  %lld retransmits  window %s", interval->retransmits.value,
		       human_bytes(interval->cwnd_bytes.value).text);
	if (interval->retransmits.present && interval->rtt_ns.present)
		printf("  rtt %s", human_time(interval->rtt_ns.value).text);
	if (interval->datagrams.present)
		printf("  %lld datagrams", interval->datagrams.value);
	if (interval->lost.present)
		printf("  %lld lost", interval->lost.value);
	if (interval->jitter_ns.present)
		printf("  jitter %s", human_time(interval->jitter_ns.value).text);
	if (interval->ccid.present)
		print_dccp(end_interval_value(interval));
	putchar('\n');
	fflush(stdout);
}

static void print_if_any(struct integer count, const char *meaning)
{
	if (count.value)
		printf("  %lld %s\n", count.value, meaning);
}

static void print_datagrams(const struct flow_result *result)
{
	double received = result->datagrams.value, lost = result->lost.value;

	printf("  %lld datagrams", result->datagrams.value);
	if (result->size.present)
		printf(" of %lld bytes", result->size.value);
	if (result->packets_per_second.present)
		printf(", %.0f pps", result->packets_per_second.value);
	if (result->gso_segments.value > 1)
		printf(", GSO of %lld", result->gso_segments.value);
	if (result->lost.present)
		printf(", %lld lost (%.3g%%), %lld reordered, %lld duplicates", result->lost.value,
		       lost ? 100 * lost / (received + lost) : 0, result->reordered.value,
		       result->duplicates.value);
	if (result->jitter_ns.present)
		printf(", jitter %s", human_time(result->jitter_ns.value).text);
	putchar('\n');
}

static void print_copying(const struct flow_result *result)
{
	u64 code;

	if (!result->copied_bytes.value) {
		fputs(result->zerocopy_bytes.value ? ", no copy" : "", stdout);
		return;
	}
	printf(", %s copied", result->zerocopy_bytes.value ? "partly" : "all");
	for (code = 0; sgen_stat_word(SGEN_STAT_COPY_REASON, code); code++)
		if (text_is(result->copy_reason, sgen_stat_word(SGEN_STAT_COPY_REASON, code)))
			printf(" (%s)", sgen_copy_explain(code));
}

void print_stall(const char *before, const struct direction *direction, const char *after)
{
	if (direction->longest_stall_ns.value >= STALL_SHOWN_NS)
		printf("%sstalled for %s%s", before,
		       human_time(direction->longest_stall_ns.value).text, after);
}

void print_span(const struct flow_result *total, const struct stream_list *streams)
{
	const struct stream_row *stream;
	double mean_ns = 0, sum = 0;

	for_each_item(stream, streams) {
		mean_ns += (double)stream->receiver.elapsed_ns.value / streams->count;
		sum += stream->receiver.bits_per_second.value;
	}
	if (!sum || mean_ns >= SAME_SPAN * total->elapsed_ns.value)
		return;
	puts("  that is from the start of the first stream to the end of the last");
	printf("  each ran for %s on average, and their own rates add up to %s\n",
	       human_time(mean_ns).text, human_bits(sum).text);
}

void print_remarks(const struct flow_result *result)
{
	print_if_any(result->late, "came too late, and count as lost");
	print_if_any(result->corrupt,
		     result->datagrams.present ? "datagrams were corrupt" : "bytes were corrupt");
	print_if_any(result->truncated, "of those had the wrong length");
	print_if_any(result->checksum_errors, "of those failed their checksum");
	print_if_any(result->foreign,
		     "lacked the header and were not counted; --header none counts them");
	print_if_any(result->untracked,
		     "came from more sources than are tracked, and were not counted");
	print_if_any(result->tail_unknown,
		     "of the streams had no end marker, so loss at the tail is unknown");
	print_if_any(result->refused_sends, "sends were refused by the local queue, and retried");
	print_if_any(result->icmp_errors, "ICMP errors came back: is a sink listening there?");
	if (result->acked_bytes.present && result->bytes.value > result->acked_bytes.value)
		printf("  %lld more bytes were sent but never acknowledged\n",
		       result->bytes.value - result->acked_bytes.value);
	if (result->stalled_ns.value > result->elapsed_ns.value / 200)
		printf("  held below the requested rate for %s\n",
		       human_time(result->stalled_ns.value).text);
	print_if_any(result->failed_streams, "of the streams failed");
	if (result->file_wait_ns.value > result->elapsed_ns.value / 200)
		printf("  waited %s for the file\n", human_time(result->file_wait_ns.value).text);
}

static void print_measure(struct real measure, const char *meaning)
{
	if (measure.present)
		printf("  %.*f %s\n", measure.value < 100, measure.value, meaning);
}

static void print_details(const struct flow_result *result)
{
	if (result->datagrams.present)
		print_datagrams(result);
	if (result->connections.present) {
		printf("  %lld connections completed, ", result->connections.value);
		print_failed_connections(result);
		putchar('\n');
	}
	if (result->retransmits.present && !result->rtt_ns.present)
		printf("  %lld retransmits, mss %lld\n", result->retransmits.value,
		       result->mss.value);
	else if (result->retransmits.present)
		printf("  %lld retransmits, rtt %s, mss %lld, %s\n", result->retransmits.value,
		       human_time(result->rtt_ns.value).text, result->mss.value,
		       shown(result->congestion).text);
	print_measure(result->device_packets_per_second, "device packets/s");
	print_measure(result->packets_per_interrupt, "packets per interrupt");
	print_measure(result->gso_packet_bytes, "bytes per GSO packet");
	print_measure(result->gro_packet_bytes, "bytes per GRO packet");
	if (result->ccid.present) {
		print_dccp(flow_result_value(result));
		putchar('\n');
	}
	if (result->verified_bytes.present)
		printf("  %lld bytes verified\n", result->verified_bytes.value);
	print_remarks(result);

	printf("  %s engine, %lld calls", shown(result->engine).text, result->calls.value);
	print_copying(result);
	if (result->datapath.chars)
		printf(", datapath %s", shown(result->datapath).text);
	if (result->skbs_built.present)
		printf(", %lld skbs built", result->skbs_built.value);
	if (result->stack_packets.present)
		printf(", %lld packets through the stack", result->stack_packets.value);
	printf("\n  CPU: workers %.2f s", result->worker_cpu_ns.value / 1e9);
	if (result->host_cpu_ns.present)
		printf(", whole machine %.2f s", result->host_cpu_ns.value / 1e9);
	putchar('\n');
	if (result->device.chars)
		printf("  device %s%s%s", shown(result->device).text,
		       result->driver.chars ? ", driver " : "", shown(result->driver).text);
	if (result->sndbuf.present)
		printf("%ssndbuf %s, rcvbuf %s", result->device.chars ? ", " : "  ",
		       human_bytes(result->sndbuf.value).text,
		       human_bytes(result->rcvbuf.value).text);
	if (result->device.chars || result->sndbuf.present)
		putchar('\n');
}

void print_summary(const struct flow_result *result, bool sent)
{
	const char *verb = "received";

	/* A datagram sender cannot know what arrived. */
	if (sent)
		verb = result->datagrams.present ? "offered" : "acknowledged";
	printf("%s %lld bytes", verb, transferred(result->acked_bytes, result->bytes));
	if (result->elapsed_ns.present)
		printf(" in %s: %s", human_time(result->elapsed_ns.value).text,
		       as_throughput(result->bits_per_second).text);
	if (result->streams.value > 1)
		printf(" over %lld streams", result->streams.value);
	putchar('\n');
	print_details(result);
}

void warn_of_thinning(const struct run_list *runs)
{
	const struct direction *direction;
	bool left_out = false;
	const struct run *run;
	s64 merged = 1;

	for_each_item(run, runs) {
		for_each_item(direction, &run->directions) {
			merged = max(merged, direction->intervals_merged.value);
			left_out |= direction->streams_left_out.present;
		}
	}
	if (merged > 1)
		warn("to keep the result small, its intervals are merged, up to %lld into one",
		     merged);
	if (left_out)
		warn("to keep the result small, it leaves out the statistics of single streams");
}

static struct human as_loss(const struct flow_result *stats)
{
	double lost = stats->lost.value;
	/* A requester counts the datagrams that it sent, and a sink those that came. */
	double sent = stats->datagrams.value + (stats->transactions.present ? 0 : lost);

	if (stats->lost.present)
		return human_format("%.0f(%s)", lost,
				    human_percent(lost ? 100 * lost / sent : 0).text);
	if (stats->retransmits.present)
		return human_format("%lld(retr)", stats->retransmits.value);
	return human_name("-");
}

void print_flow_line(const struct shown_flow *flow, const char *peer, bool first)
{
	struct integer elapsed_ns = flow->stats.elapsed_ns;

	if (first)
		printf("%-22s %-5s %-7s %-10s %15s %12s %9s %14s %s\n", "FLOW", "PROTO", "ROLE",
		       "STATE", "BYTES", "RATE", "ELAPSED", "LOSS", "PEER");
	printf("%-22s %-5s %-7s %-10s %15lld %12s %9s %14s %s\n", shown(flow->name).text,
	       text_at(&flow->settings, "protocol"), text_at(&flow->settings, "role"),
	       text_of(flow->stats.state), transferred(flow->stats.acked_bytes, flow->stats.bytes),
	       as_throughput(flow->stats.bits_per_second).text,
	       elapsed_ns.present ? human_format("%.2fs", elapsed_ns.value / 1e9).text : "-",
	       as_loss(&flow->stats).text, peer);
}

void print_flow(const struct shown_flow *flow, const struct sgen_settings *settings)
{
	char text[SGEN_SETTING_TEXT];
	const struct field *field;
	unsigned int id;

	printf("%s\n  settings\n", shown(flow->name).text);
	for (id = 0; id < SGEN_SETTINGS; id++)
		if (id <= SGEN_SETTING_role || sgen_setting_is_set(settings, id))
			printf("    %-16s %s\n", sgen_setting_table[id].name,
			       human_name(sgen_setting_format(settings, id, text)).text);
	puts("  stats");
	for_each_field(field, &flow_result_schema) {
		struct value value = value_field(flow_result_value(&flow->stats), field);

		if (!value_is_present(value))
			continue;
		printf("    %-16s ", field_key(field));
		if (value_text(value))
			puts(human_name(value_text(value)).text);
		else if (value.schema == &integer_schema)
			printf("%lld\n", value_integer(value));
		else
			printf("%.0f\n", value_number(value));
	}
	if (*text_of(flow->error))
		printf("  error: %s\n", shown(flow->error).text);
}
