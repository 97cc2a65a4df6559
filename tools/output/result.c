// SPDX-License-Identifier: GPL-2.0
#include "analysis/series.h"
#include "connections.h"
#include "diagnosis.h"
#include "result.h"
#include "under_load.h"

#define IN_RESULT(member) offsetof(struct flow_result, member)

struct human route_between(struct text from, struct text to)
{
	return human_format("%.60s -> %.60s", shown(from).text, shown(to).text);
}

struct human point_name(const struct text_map *point)
{
	const struct text_map_entry *entry;
	struct human all = {};
	int len = 0;

	for_each_item(entry, point)
		len += scnprintf(all.text + len, sizeof(all.text) - len, "%s%s=%s", len ? " " : "",
				 text_of(entry->key),
				 setting_as_typed(text_of(entry->key), text_of(entry->value)).text);
	return human_name(all.text);
}

struct human point_prefix(const struct text_map *point)
{
	return human_format("%.120s%s", point_name(point).text, point->count ? ": " : "");
}

struct human describe_threshold(const struct threshold *threshold)
{
	static struct human (*const shows[])(double value) = {
		[THRESHOLD_MIN_RATE] = human_bits,
		[THRESHOLD_MAX_LOSS] = human_percent,
		[THRESHOLD_MAX_P99] = human_time,
		[THRESHOLD_MAX_STALL] = human_time,
		[THRESHOLD_MAX_ADDED_DELAY] = human_time_change,
		[THRESHOLD_MIN_CONNECTIONS] = human_whole,
	};
	struct human (*show)(double value) = shows[threshold->name.value];

	return human_format("%s %.20s, %.130s: %.20s",
			    value_text(threshold_name_value(&threshold->name)),
			    show(threshold->limit.value).text,
			    route_between(threshold->heading.from, threshold->heading.to).text,
			    threshold->value.present ? show(threshold->value.value).text :
						       "not measured");
}

/* The receiver says what arrived.  The sender says how its transport and round trips fared. */
void print_both_intervals(const char *label, const struct interval *interval, u64 period_ns)
{
	const struct end_interval *sender = &interval->sender, *receiver = &interval->receiver;
	bool round_trips = sender->transactions.present || receiver->transactions.present;
	struct end_interval line = round_trips ? *sender : *receiver;
	const struct end_interval transport = {
		.retransmits = sender->retransmits,
		.cwnd_bytes = sender->cwnd_bytes,
		.rtt_ns = sender->rtt_ns,
		.ccid = sender->ccid,
		.ccid3_allowed_bits_per_second = sender->ccid3_allowed_bits_per_second,
		.ccid3_loss_event_rate = sender->ccid3_loss_event_rate,
	};

	codec_update(&end_interval_schema, &line, end_interval_value(&transport));
	if (line.present)
		print_interval(label, &line, period_ns);
}

static struct human as_seconds(double ns)
{
	return human_format("%.3f", ns / 1e9);
}

static struct human as_megabits(double bits)
{
	return human_format("%.*f", bits < 100e6 ? 3 : 1, bits / 1e6);
}

static const struct row {
	const char *title;
	size_t offset;
	struct human (*show)(double value); /* NULL for a count or a name */
} rows[] = {
	{ "bytes", IN_RESULT(bytes) },
	{ "datagrams", IN_RESULT(datagrams) },
	{ "connections", IN_RESULT(connections) },
	{ "real seconds", IN_RESULT(elapsed_ns), as_seconds },
	{ "CPU seconds, workers", IN_RESULT(worker_cpu_ns), as_seconds },
	{ "CPU seconds, machine", IN_RESULT(host_cpu_ns), as_seconds },
	{ "Mbit/s per real second", IN_RESULT(bits_per_second), as_megabits },
	{ "Mbit/s per CPU second", IN_RESULT(bits_per_cpu_second), as_megabits },
	{ "packets per second", IN_RESULT(packets_per_second), human_whole },
	{ "device packets/s", IN_RESULT(device_packets_per_second), human_whole },
	{ "packets per interrupt", IN_RESULT(packets_per_interrupt), human_tenths },
	{ "bytes per GSO packet", IN_RESULT(gso_packet_bytes), human_whole },
	{ "bytes per device packet", IN_RESULT(device_packet_bytes), human_whole },
	{ "bytes per GRO packet", IN_RESULT(gro_packet_bytes), human_whole },
	{ "bytes verified", IN_RESULT(verified_bytes) },
	{ "calls", IN_RESULT(calls) },
	{ "retransmits", IN_RESULT(retransmits) },
	{ "CCID", IN_RESULT(ccid) },
	{ "engine", IN_RESULT(engine) },
	{ "datapath", IN_RESULT(datapath) },
	{ "skbs built", IN_RESULT(skbs_built) },
	{ "through the stack", IN_RESULT(stack_packets) },
	{ "bytes copied", IN_RESULT(copied_bytes) },
	{ "reason for copying", IN_RESULT(copy_reason) },
	{ "GSO segments", IN_RESULT(gso_segments) },
	{ "send buffer", IN_RESULT(sndbuf), human_bytes },
	{ "receive buffer", IN_RESULT(rcvbuf), human_bytes },
	{ "device", IN_RESULT(device) },
	{ "driver", IN_RESULT(driver) },
};

static struct human cell(struct value member, const struct row *row)
{
	if (!value_is_present(member))
		return human_name("-");
	if (value_text(member))
		return human_name(value_text(member));
	if (row->show)
		return row->show(value_number(member));
	return human_format("%lld", value_integer(member));
}

static void print_ends(const struct direction *direction)
{
	const char *first = direction->sender.datagrams.present ? "sender (offered)" : "sender";
	bool round_trips = direction->latency.present;
	const struct row *row;

	printf("  %-24s %18s %18s\n", "", round_trips ? "requester" : first,
	       round_trips ? "replier" : "receiver");
	for (row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		struct value sent = value_at(flow_result_value(&direction->sender), row->offset);
		struct value got = value_at(flow_result_value(&direction->receiver), row->offset);

		if (value_is_present(sent) || value_is_present(got))
			printf("  %-24s %18s %18s\n", row->title, cell(sent, row).text,
			       cell(got, row).text);
	}
	print_connections(direction);
	print_remarks(&direction->sender);
	print_remarks(&direction->receiver);
}

static void print_latency(const struct latency *latency)
{
	static const char *const names[] = { "min", "p50", "p90", "p99", "p99.9", "max" };
	const struct integer marks[] = { latency->min_ns, latency->p50_ns,  latency->p90_ns,
					 latency->p99_ns, latency->p999_ns, latency->max_ns };
	unsigned int i;

	printf("%lld round trips, %.0f a second", latency->transactions.value,
	       latency->transactions_per_second.value);
	for (i = 0; i < ARRAY_SIZE(marks) && marks[i].present; i++)
		printf("%s %s %s", i ? "," : ";", names[i], human_time(marks[i].value).text);
}

static void print_headline(const struct direction *direction)
{
	const struct flow_result *judge = judge_of_loss(direction);

	if (judge->connections.present)
		printf("%.0f connections/s, %lld failed; ", judge->connections_per_second.value,
		       judge->failed_connections.value);
	if (direction->under_load.present)
		print_added_delay(direction);
	else if (direction->latency.present)
		print_latency(&direction->latency);
	else if (direction->receiver.present)
		printf("%s received", human_bits(direction->receiver.bits_per_second.value).text);
	else
		fputs("no report from the receiver", stdout);
	if (direction->loss_percent.present && !judge->connections.present)
		printf(", %lld lost (%.3g%%)", judge->lost.value, direction->loss_percent.value);
	if (judge->reordered.present)
		printf(", %lld reordered", judge->reordered.value);
	if (judge->duplicates.present)
		printf(", %lld duplicates", judge->duplicates.value);
	if (judge->jitter_ns.present)
		printf(", jitter %s", human_time(judge->jitter_ns.value).text);
	print_stall(", ", direction, "");
	if (direction->line_rate_percent.present)
		printf(", %.1f%% of the ceiling", direction->line_rate_percent.value);
	if (direction->bottleneck.present)
		printf(", limit: %s", text_of(direction->bottleneck.cause));
	putchar('\n');
	fflush(stdout);
}

static void print_direction(const struct run *run, const struct direction *direction)
{
	printf("%s (%s, %s): ", route_between(direction->from, direction->to).text,
	       text_at(&run->settings, "protocol"), shown(run->peer_address).text);
	print_headline(direction);
}

void print_run(const struct run *run)
{
	const struct direction *direction;

	for_each_item(direction, &run->directions) {
		putchar('\n');
		print_direction(run, direction);
		if (direction->under_load.present)
			print_idle_and_loaded(direction);
		print_ends(direction);
		print_findings(direction);
	}
	for_each_item(direction, &run->load) {
		printf("\nload %s (%s): ", route_between(direction->from, direction->to).text,
		       text_at(&run->load_settings, "protocol"));
		print_headline(direction);
		print_ends(direction);
		print_findings(direction);
	}
}

void print_step(const struct run *run, const char *note)
{
	const struct direction *direction;

	for_each_item(direction, &run->directions) {
		printf("%s%s", point_prefix(&run->sweep).text, note);
		print_direction(run, direction);
	}
}

void print_turn(const struct run *run, u64 turn, u64 turns)
{
	printf("%3llu/%llu %-7s", turn, turns, text_at(&run->labels, "engine"));
	print_headline(first_direction(run));
}

void print_last_findings(const struct run_list *runs)
{
	const struct direction *direction;

	for_each_item(direction, &run_list_at(runs, runs->count - 1)->directions) {
		printf("\n%s, in the last run:\n",
		       route_between(direction->from, direction->to).text);
		print_findings(direction);
	}
}
