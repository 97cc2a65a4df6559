// SPDX-License-Identifier: GPL-2.0
#include "lib/human.h"
#include "lib/os.h"
#include "model/json.h"
#include "text.h"

/* A shorter one may be no more than a round trip, or a busy host. */
#define STALL_SHOWN_NS (200 * NSEC_PER_MSEC)
#define SAME_SPAN 0.9

static struct human rate_of(const json_t *figures)
{
	if (!has(figures, "bits_per_second"))
		return human_name("-");
	return human_bits(figure(figures, "bits_per_second"));
}

static const char *transferred_key(const json_t *figures)
{
	return has(figures, "acked_bytes") ? "acked_bytes" : "bytes";
}

static void print_dccp(const json_t *figures)
{
	printf("  CCID %lld", exact(figures, "ccid"));
	if (has(figures, "rtt_ns"))
		printf("  rtt %s", human_time(figure(figures, "rtt_ns")).text);
	if (has(figures, "ccid3_allowed_bits_per_second"))
		printf("  allows %s",
		       human_bits(figure(figures, "ccid3_allowed_bits_per_second")).text);
	if (has(figures, "ccid3_loss_event_rate"))
		printf("  loss events %.3g%%", 100 * figure(figures, "ccid3_loss_event_rate"));
}

void print_interval(const char *label, const json_t *interval, u64 period_ns)
{
	double start = figure(interval, "start_ns") / 1e9;

	/* A rate over a run's last few milliseconds would only be noise. */
	if (start && figure(interval, "elapsed_ns") < period_ns / 10.0)
		return;
	printf("%s%7.2f-%.2f s", label, start, start + figure(interval, "elapsed_ns") / 1e9);
	if (has(interval, "transactions"))
		printf("  %9.0f round trips/s", figure(interval, "transactions_per_second"));
	else
		printf("  %9s  %12s", human_bytes(figure(interval, transferred_key(interval))).text,
		       rate_of(interval).text);
	if (has(interval, "retransmits"))
		printf("  %lld retransmits  window %s  rtt %s", exact(interval, "retransmits"),
		       human_bytes(figure(interval, "cwnd_bytes")).text,
		       human_time(figure(interval, "rtt_ns")).text);
	if (has(interval, "datagrams"))
		printf("  %lld datagrams", exact(interval, "datagrams"));
	if (has(interval, "lost"))
		printf("  %lld lost", exact(interval, "lost"));
	if (has(interval, "jitter_ns"))
		printf("  jitter %s", human_time(figure(interval, "jitter_ns")).text);
	if (has(interval, "ccid"))
		print_dccp(interval);
	putchar('\n');
	fflush(stdout);
}

static void print_if_any(const json_t *figures, const char *key, const char *meaning)
{
	if (exact(figures, key))
		printf("  %lld %s\n", exact(figures, key), meaning);
}

static void print_datagrams(const json_t *figures)
{
	double received = figure(figures, "datagrams"), lost = figure(figures, "lost");

	printf("  %lld datagrams", exact(figures, "datagrams"));
	if (has(figures, "size"))
		printf(" of %lld bytes", exact(figures, "size"));
	if (has(figures, "packets_per_second"))
		printf(", %.0f pps", figure(figures, "packets_per_second"));
	if (exact(figures, "gso_segments") > 1)
		printf(", GSO of %lld", exact(figures, "gso_segments"));
	if (has(figures, "lost"))
		printf(", %lld lost (%.3g%%), %lld reordered, %lld duplicates",
		       exact(figures, "lost"), lost ? 100 * lost / (received + lost) : 0,
		       exact(figures, "reordered"), exact(figures, "duplicates"));
	if (has(figures, "jitter_ns"))
		printf(", jitter %s", human_time(figure(figures, "jitter_ns")).text);
	putchar('\n');
}

static void print_copying(const json_t *figures)
{
	const char *reason = word(figures, "copy_reason");
	u64 code;

	if (!exact(figures, "copied_bytes")) {
		fputs(exact(figures, "zerocopy_bytes") ? ", no copy" : "", stdout);
		return;
	}
	printf(", %s copied", exact(figures, "zerocopy_bytes") ? "partly" : "all");
	for (code = 0; sgen_stat_word(SGEN_STAT_COPY_REASON, code); code++)
		if (!strcmp(reason, sgen_stat_word(SGEN_STAT_COPY_REASON, code)))
			printf(" (%s)", sgen_copy_explain(code));
}

void print_stall(const char *before, const json_t *direction, const char *after)
{
	if (figure(direction, "longest_stall_ns") >= STALL_SHOWN_NS)
		printf("%sstalled for %s%s", before,
		       human_time(figure(direction, "longest_stall_ns")).text, after);
}

void print_span(const json_t *figures, const json_t *streams)
{
	double mean_ns = 0, sum = 0;
	json_t *stream;
	size_t i;

	json_array_foreach(streams, i, stream) {
		mean_ns += figure(json_object_get(stream, "receiver"), "elapsed_ns") /
			   json_array_size(streams);
		sum += figure(json_object_get(stream, "receiver"), "bits_per_second");
	}
	if (!sum || mean_ns >= SAME_SPAN * figure(figures, "elapsed_ns"))
		return;
	puts("  that is from the start of the first stream to the end of the last");
	printf("  each ran for %s on average, and their own rates add up to %s\n",
	       human_time(mean_ns).text, human_bits(sum).text);
}

void print_remarks(const json_t *figures)
{
	print_if_any(figures, "late", "came too late, and count as lost");
	print_if_any(figures, "corrupt",
		     has(figures, "datagrams") ? "datagrams were corrupt" : "bytes were corrupt");
	print_if_any(figures, "truncated", "of those had the wrong length");
	print_if_any(figures, "checksum_errors", "of those failed their checksum");
	print_if_any(figures, "foreign",
		     "lacked the header and were not counted; --header none counts them");
	print_if_any(figures, "untracked",
		     "came from more sources than are tracked, and were not counted");
	print_if_any(figures, "tail_unknown",
		     "of the streams had no end marker, so loss at the tail is unknown");
	print_if_any(figures, "refused_sends",
		     "sends were refused by the local queue, and retried");
	print_if_any(figures, "icmp_errors", "ICMP errors came back: is a sink listening there?");
	if (has(figures, "acked_bytes") && exact(figures, "bytes") > exact(figures, "acked_bytes"))
		printf("  %llu more bytes were sent but never acknowledged\n",
		       (u64)exact(figures, "bytes") - exact(figures, "acked_bytes"));
	if (figure(figures, "stalled_ns") > figure(figures, "elapsed_ns") / 200)
		printf("  held below the requested rate for %s\n",
		       human_time(figure(figures, "stalled_ns")).text);
	print_if_any(figures, "failed_streams", "of the streams failed");
	if (figure(figures, "file_wait_ns") > figure(figures, "elapsed_ns") / 200)
		printf("  waited %s for the file\n",
		       human_time(figure(figures, "file_wait_ns")).text);
}

static void print_details(const json_t *figures)
{
	if (has(figures, "datagrams"))
		print_datagrams(figures);
	if (has(figures, "retransmits"))
		printf("  %lld retransmits, rtt %s, mss %lld, %s\n", exact(figures, "retransmits"),
		       human_time(figure(figures, "rtt_ns")).text, exact(figures, "mss"),
		       human_name(word(figures, "congestion")).text);
	if (has(figures, "ccid")) {
		print_dccp(figures);
		putchar('\n');
	}
	if (has(figures, "verified_bytes"))
		printf("  %lld bytes verified\n", exact(figures, "verified_bytes"));
	print_remarks(figures);

	printf("  %s engine, %lld calls", human_name(word(figures, "engine")).text,
	       exact(figures, "calls"));
	print_copying(figures);
	if (has(figures, "datapath"))
		printf(", datapath %s", human_name(word(figures, "datapath")).text);
	if (has(figures, "skbs_built"))
		printf(", %lld skbs built", exact(figures, "skbs_built"));
	if (has(figures, "stack_packets"))
		printf(", %lld packets through the stack", exact(figures, "stack_packets"));
	printf("\n  CPU: workers %.2f s", figure(figures, "worker_cpu_ns") / 1e9);
	if (has(figures, "host_cpu_ns"))
		printf(", whole machine %.2f s", figure(figures, "host_cpu_ns") / 1e9);
	putchar('\n');
	if (has(figures, "device"))
		printf("  device %s%s%s", human_name(word(figures, "device")).text,
		       has(figures, "driver") ? ", driver " : "",
		       human_name(word(figures, "driver")).text);
	if (has(figures, "sndbuf"))
		printf("%ssndbuf %s, rcvbuf %s", has(figures, "device") ? ", " : "  ",
		       human_bytes(figure(figures, "sndbuf")).text,
		       human_bytes(figure(figures, "rcvbuf")).text);
	if (has(figures, "device") || has(figures, "sndbuf"))
		putchar('\n');
}

void print_summary(const char *side, const json_t *figures)
{
	const char *verb = "received";

	/* A datagram sender cannot know what arrived. */
	if (!strcmp(side, "sender"))
		verb = has(figures, "datagrams") ? "offered" : "acknowledged";
	printf("%s %lld bytes", verb, exact(figures, transferred_key(figures)));
	if (has(figures, "elapsed_ns"))
		printf(" in %s: %s", human_time(figure(figures, "elapsed_ns")).text,
		       rate_of(figures).text);
	if (exact(figures, "streams") > 1)
		printf(" over %lld streams", exact(figures, "streams"));
	putchar('\n');
	print_details(figures);
}

void print_flow_line(const json_t *flow, bool first)
{
	const json_t *settings = json_object_get(flow, "settings");
	const json_t *stats = json_object_get(flow, "stats");

	if (first)
		printf("%-22s %-5s %-7s %-10s %15s %12s\n", "FLOW", "PROTO", "ROLE", "STATE",
		       "BYTES", "RATE");
	printf("%-22s %-5s %-7s %-10s %15lld %12s\n", human_name(word(flow, "name")).text,
	       word(settings, "protocol"), word(settings, "role"), word(stats, "state"),
	       exact(stats, transferred_key(stats)), rate_of(stats).text);
}

void print_flow(const json_t *flow, const struct sgen_settings *settings)
{
	json_t *stats = json_object_get(flow, "stats");
	char text[SGEN_SETTING_TEXT];
	const char *key;
	unsigned int id;
	json_t *value;

	printf("%s\n  settings\n", human_name(word(flow, "name")).text);
	for (id = 0; id < SGEN_SETTINGS; id++)
		if (id <= SGEN_SETTING_role || sgen_setting_is_set(settings, id))
			printf("    %-16s %s\n", sgen_setting_table[id].name,
			       human_name(sgen_setting_format(settings, id, text)).text);
	puts("  stats");
	json_object_foreach(stats, key, value) {
		if (json_is_string(value))
			printf("    %-16s %s\n", key, human_name(json_string_value(value)).text);
		else if (json_is_integer(value))
			printf("    %-16s %lld\n", key, json_integer_value(value));
		else
			printf("    %-16s %.0f\n", key, json_number_value(value));
	}
	if (*word(flow, "error"))
		printf("  error: %s\n", human_name(word(flow, "error")).text);
}
