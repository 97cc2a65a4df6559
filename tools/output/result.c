// SPDX-License-Identifier: GPL-2.0
#include "diagnosis.h"
#include "lib/os.h"
#include "result.h"
#include "text.h"

struct human route_of(const json_t *direction)
{
	return human_format("%.60s -> %.60s", human_name(word(direction, "from")).text,
			    human_name(word(direction, "to")).text);
}

/* What arrived is the receiver's to say; how TCP fared, and round trips, the sender's. */
void print_both_intervals(const json_t *direction, const json_t *interval, bool labelled,
			  u64 period_ns)
{
	static const char *const senders_own[] = {
		"retransmits",
		"cwnd_bytes",
		"rtt_ns",
		"ccid",
		"ccid3_allowed_bits_per_second",
		"ccid3_loss_event_rate",
	};
	json_t *sender = json_object_get(interval, "sender"),
	       *receiver = json_object_get(interval, "receiver");
	const char *label = json_is_true(json_object_get(direction, "reverse")) ? "<- " : "-> ";
	bool round_trips = has(sender, "transactions") || has(receiver, "transactions");
	json_t *line = json_copy(round_trips ? sender : receiver);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(senders_own); i++)
		json_object_set(line, senders_own[i], json_object_get(sender, senders_own[i]));
	if (line)
		print_interval(labelled ? label : "", line, period_ns);
	json_decref(line);
}

static struct human as_count(const json_t *value)
{
	return human_format("%lld", json_integer_value(value));
}

static struct human as_whole(const json_t *value)
{
	return human_format("%.0f", json_number_value(value));
}

static struct human as_seconds(const json_t *value)
{
	return human_format("%.3f", json_number_value(value) / 1e9);
}

static struct human as_megabits(const json_t *value)
{
	double megabits = json_number_value(value) / 1e6;

	return human_format("%.*f", megabits < 100 ? 3 : 1, megabits);
}

static struct human as_size(const json_t *value)
{
	return human_bytes(json_number_value(value));
}

static struct human as_name(const json_t *value)
{
	return human_name(json_string_value(value) ?: "?");
}

static const struct row {
	const char *title;
	const char *key;
	struct human (*show)(const json_t *value);
} rows[] = {
	{ "bytes", "bytes", as_count },
	{ "datagrams", "datagrams", as_count },
	{ "real seconds", "elapsed_ns", as_seconds },
	{ "CPU seconds, workers", "worker_cpu_ns", as_seconds },
	{ "CPU seconds, machine", "host_cpu_ns", as_seconds },
	{ "Mbit/s per real second", "bits_per_second", as_megabits },
	{ "Mbit/s per CPU second", "bits_per_cpu_second", as_megabits },
	{ "packets per second", "packets_per_second", as_whole },
	{ "bytes verified", "verified_bytes", as_count },
	{ "calls", "calls", as_count },
	{ "retransmits", "retransmits", as_count },
	{ "CCID", "ccid", as_count },
	{ "engine", "engine", as_name },
	{ "datapath", "datapath", as_name },
	{ "skbs built", "skbs_built", as_count },
	{ "through the stack", "stack_packets", as_count },
	{ "bytes copied", "copied_bytes", as_count },
	{ "reason for copying", "copy_reason", as_name },
	{ "GSO segments", "gso_segments", as_count },
	{ "send buffer", "sndbuf", as_size },
	{ "receive buffer", "rcvbuf", as_size },
	{ "device", "device", as_name },
	{ "driver", "driver", as_name },
};

static struct human cell(const json_t *figures, const struct row *row)
{
	return has(figures, row->key) ? row->show(json_object_get(figures, row->key)) :
					human_name("-");
}

static void print_ends(const json_t *direction)
{
	const json_t *sender = json_object_get(direction, "sender"),
		     *receiver = json_object_get(direction, "receiver");
	const char *first = has(sender, "datagrams") ? "sender (offered)" : "sender";
	bool round_trips = has(direction, "latency");
	const struct row *row;

	printf("  %-24s %18s %18s\n", "", round_trips ? "requester" : first,
	       round_trips ? "replier" : "receiver");
	for (row = rows; row < rows + ARRAY_SIZE(rows); row++)
		if (has(sender, row->key) || has(receiver, row->key))
			printf("  %-24s %18s %18s\n", row->title, cell(sender, row).text,
			       cell(receiver, row).text);
	print_remarks(sender);
	print_remarks(receiver);
}

static void print_latency(const json_t *latency)
{
	static const char *const marks[][2] = {
		{ "min", "min_ns" }, { "p50", "p50_ns" },    { "p90", "p90_ns" },
		{ "p99", "p99_ns" }, { "p99.9", "p999_ns" }, { "max", "max_ns" },
	};
	unsigned int i;

	printf("%lld round trips, %.0f a second", exact(latency, "transactions"),
	       figure(latency, "transactions_per_second"));
	for (i = 0; i < ARRAY_SIZE(marks) && has(latency, marks[i][1]); i++)
		printf("%s %s %s", i ? "," : ";", marks[i][0],
		       human_time(figure(latency, marks[i][1])).text);
}

static void print_headline(const json_t *direction)
{
	const json_t *receiver = json_object_get(direction, "receiver");
	const json_t *judge = has(direction, "latency") ? json_object_get(direction, "sender") :
							  receiver;

	if (has(direction, "latency"))
		print_latency(json_object_get(direction, "latency"));
	else if (receiver)
		printf("%s received", human_bits(figure(receiver, "bits_per_second")).text);
	else
		fputs("no report from the receiver", stdout);
	if (has(direction, "loss_percent"))
		printf(", %lld lost (%.3g%%)", exact(judge, "lost"),
		       figure(direction, "loss_percent"));
	if (has(judge, "reordered"))
		printf(", %lld reordered, %lld duplicates", exact(judge, "reordered"),
		       exact(judge, "duplicates"));
	if (has(judge, "jitter_ns"))
		printf(", jitter %s", human_time(figure(judge, "jitter_ns")).text);
	print_stall(", ", direction, "");
	if (has(direction, "ceiling_percent"))
		printf(", %.1f%% of the ceiling", figure(direction, "ceiling_percent"));
	if (has(direction, "limit"))
		printf(", limit: %s", word(json_object_get(direction, "limit"), "cause"));
	putchar('\n');
	fflush(stdout);
}

void print_run(const json_t *run, bool in_full)
{
	const json_t *settings = json_object_get(run, "settings");
	json_t *direction;
	size_t i;

	json_array_foreach(json_object_get(run, "directions"), i, direction) {
		printf("%s%s (%s, %s): ", in_full ? "\n" : "", route_of(direction).text,
		       word(settings, "protocol"), human_name(word(run, "peer_address")).text);
		print_headline(direction);
		if (!in_full)
			continue;
		print_ends(direction);
		print_findings(direction);
	}
}

void print_diagnosis(const json_t *runs)
{
	const json_t *run = json_array_get(runs, json_array_size(runs) - 1);
	json_t *direction;
	size_t i;

	json_array_foreach(json_object_get(run, "directions"), i, direction) {
		printf("\n%s, in the last run:\n", route_of(direction).text);
		print_findings(direction);
	}
}

static struct human percent(double value)
{
	return human_format("%.3g%%", value);
}

static struct human fine_percent(double value)
{
	return human_format("%.1f%%", value);
}

static struct human whole(double value)
{
	return human_format("%.0f", value);
}

static void print_spread(const json_t *entry, const char *title, const char *key,
			 struct human (*show)(double value))
{
	const json_t *spread = json_object_get(entry, key);

	if (spread)
		printf("  %-20s %12s  (%s to %s)\n", title, show(figure(spread, "median")).text,
		       show(figure(spread, "min")).text, show(figure(spread, "max")).text);
}

void print_spreads(const json_t *summary)
{
	json_t *entry;
	size_t i;

	json_array_foreach(summary, i, entry) {
		printf("\n%s, median of %lld runs:\n", route_of(entry).text, exact(entry, "runs"));
		print_spread(entry, "received", "bits_per_second", human_bits);
		print_spread(entry, "ceiling", "ceiling_bits_per_second", human_bits);
		print_spread(entry, "share of the ceiling", "ceiling_percent", fine_percent);
		print_spread(entry, "loss", "loss_percent", percent);
		print_spread(entry, "longest stall", "longest_stall_ns", human_time);
		print_spread(entry, "round trips a second", "transactions_per_second", whole);
		print_spread(entry, "p50", "p50_ns", human_time);
		print_spread(entry, "p99", "p99_ns", human_time);
	}
}

void print_turn(const json_t *run, u64 turn, u64 turns)
{
	printf("%3llu/%llu %-7s", turn, turns, word(json_object_get(run, "labels"), "engine"));
	print_headline(json_array_get(json_object_get(run, "directions"), 0));
}

static struct human cost_in(const json_t *row, const char *key)
{
	return has(row, key) ? human_format("%.3f", figure(json_object_get(row, key), "median")) :
			       human_name("-");
}

static struct human share_in(const json_t *row)
{
	const json_t *share = json_object_get(row, "userspace_share");

	if (!has(share, "low"))
		return share ? human_format("%.0f%% (one round only)",
					    100 * figure(share, "estimate")) :
			       human_name("-");
	return human_format("%.0f%% (%.0f%% to %.0f%%)", 100 * figure(share, "estimate"),
			    100 * figure(share, "low"), 100 * figure(share, "high"));
}

void print_comparison(const json_t *comparison)
{
	json_t *engines = json_object_get(comparison, "engines"), *row;
	bool round_trips = false;
	size_t i;

	json_array_foreach(engines, i, row)
		round_trips |= has(row, "transactions_per_second");
	printf("\n%-8s %14s   %21s   %s\n", "", "",
	       round_trips ? "CPU s per M trips" : "CPU s per GB", "userspace's share of");
	printf("%-8s %14s   %10s %10s   %s\n", "engine", round_trips ? "round trips/s" : "received",
	       "sender", "receiver", "the CPU (95% interval)");
	json_array_foreach(engines, i, row) {
		double rate = figure(json_object_get(row, round_trips ? "transactions_per_second" :
									"bits_per_second"),
				     "median");

		if (!has(row, "runs"))
			continue;
		printf("%-8s %14s   %10s %10s   %s\n", word(row, "engine"),
		       round_trips ? whole(rate).text : human_bits(rate).text,
		       cost_in(row, "sender_cost").text, cost_in(row, "receiver_cost").text,
		       share_in(row).text);
	}
	puts("\nCPU is the whole machine's; the kernel engine's is the stack and the driver.");
	if (json_is_true(json_object_get(comparison, "one_machine")))
		puts("Both ends are one machine, so each column holds the cost of both.");
	if (json_is_true(json_object_get(comparison, "same_rate")))
		puts("The link or the set rate limits all three: the difference is in CPU.");
}

struct human describe_check(const json_t *check)
{
	const char *name = word(check, "name");
	struct human (*show)(double value) = human_time;

	if (strcmp(name, "max-p99") && strcmp(name, "max-stall"))
		show = strcmp(name, "min-rate") ? percent : human_bits;
	return human_format("%s %.20s, %.130s: %.20s", name, show(figure(check, "limit")).text,
			    route_of(check).text,
			    json_is_null(json_object_get(check, "value")) ?
				    "not measured" :
				    show(figure(check, "value")).text);
}
