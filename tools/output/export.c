// SPDX-License-Identifier: GPL-2.0
#include "export.h"
#include "lib/os.h"
#include "model/datapath.h"
#include "result.h"
#include "tables.h"

/* Scripts may count on the order, so new columns go at the end; only labels come later. */
static const char *const columns[][2] = {
	{ NULL, "from" },
	{ NULL, "to" },
	{ "receiver", "bits_per_second" },
	{ "receiver", "bytes" },
	{ "receiver", "elapsed_ns" },
	{ "receiver", "datagrams" },
	{ "receiver", "lost" },
	{ NULL, "loss_percent" },
	{ "receiver", "jitter_ns" },
	{ "receiver", "engine" },
	{ "receiver", "calls" },
	{ "receiver", "worker_cpu_ns" },
	{ "receiver", "host_cpu_ns" },
	{ "receiver", "device" },
	{ "receiver", "driver" },
	{ "sender", "bits_per_second" },
	{ "sender", "bytes" },
	{ "sender", "elapsed_ns" },
	{ "sender", "datagrams" },
	{ "sender", "retransmits" },
	{ "sender", "size" },
	{ "sender", "streams" },
	{ "sender", "engine" },
	{ "sender", "calls" },
	{ "sender", "copied_bytes" },
	{ "sender", "worker_cpu_ns" },
	{ "sender", "host_cpu_ns" },
	{ "sender", "device" },
	{ "sender", "driver" },
	{ "latency", "transactions" },
	{ "latency", "p50_ns" },
	{ "latency", "p99_ns" },
	{ "latency", "p999_ns" },
	{ "latency", "max_ns" },
	{ NULL, "ceiling_bits_per_second" },
	{ NULL, "ceiling_percent" },
	{ "limit", "cause" },
	{ "losses", "sender_queue" },
	{ "losses", "sender_device" },
	{ "losses", "network" },
	{ "losses", "receiver_device" },
	{ "losses", "reassembly" },
	{ "losses", "receiver_socket" },
	{ "losses", "unattributed" },
	{ "receiver", "datapath" },
	{ "receiver", "packets_per_second" },
	{ "sender", "datapath" },
	{ "sender", "packets_per_second" },
	{ NULL, "longest_stall_ns" },
	{ "receiver", "verified_bytes" },
	{ "receiver", "corrupt" },
	{ "receiver", "truncated" },
	{ "receiver", "checksum_errors" },
};

/* Quoted, and with an apostrophe before what a spreadsheet would take for a formula */
static void print_text_cell(const char *text)
{
	struct human harmless = human_name(text);

	if (isatty(STDOUT_FILENO))
		text = harmless.text;
	fputs(*text && strchr("=+-@\t\r\n", *text) ? ",\"'" : ",\"", stdout);
	for (; *text; text++) {
		if (*text == '"')
			putchar('"');
		putchar(*text);
	}
	putchar('"');
}

static void print_cell(const json_t *value)
{
	if (json_is_string(value))
		print_text_cell(json_string_value(value));
	else if (json_is_integer(value))
		printf(",%lld", json_integer_value(value));
	else if (json_is_real(value))
		printf(",%.12g", json_real_value(value));
	else if (json_is_boolean(value))
		printf(",%d", json_is_true(value));
	else
		putchar(',');
}

/* Objects of a run whose keys are columns, after the fixed ones, if any run has them */
static const char *const extras[][2] = {
	{ "labels", "label" },
	{ "sweep", "sweep" },
	{ "trial", "trial" },
};

static void print_row(size_t number, const json_t *run, const json_t *direction, json_t *present)
{
	const char *key;
	unsigned int i;
	json_t *unused;

	printf("%zu,%d", number, json_is_true(json_object_get(run, "complete")));
	print_cell(json_object_get(json_object_get(run, "settings"), "protocol"));
	for (i = 0; i < ARRAY_SIZE(columns); i++)
		print_cell(json_object_get(columns[i][0] ?
						   json_object_get(direction, columns[i][0]) :
						   direction,
					   columns[i][1]));
	for (i = 0; i < ARRAY_SIZE(extras); i++)
		json_object_foreach(json_object_get(present, extras[i][0]), key, unused)
			print_cell(json_object_get(json_object_get(run, extras[i][0]), key));
	if (has(run, "file"))
		print_cell(json_object_get(run, "file"));
	putchar('\n');
}

void print_csv(const json_t *runs)
{
	json_t *present = json_object(), *run, *direction, *unused;
	const char *key;
	size_t i, j;

	fputs("run,complete,protocol", stdout);
	for (i = 0; i < ARRAY_SIZE(columns); i++)
		printf(",%s%s%s", columns[i][0] ?: "", columns[i][0] ? "_" : "", columns[i][1]);
	for (i = 0; i < ARRAY_SIZE(extras); i++) {
		json_t *keys = member(present, extras[i][0], json_object);

		json_array_foreach(runs, j, run)
			json_object_update(keys, json_object_get(run, extras[i][0]));
		json_object_foreach(keys, key, unused)
			print_text_cell(human_format("%s_%s", extras[i][1], key).text);
	}
	puts(has(json_array_get(runs, 0), "file") ? ",file" : "");
	json_array_foreach(runs, i, run)
		json_array_foreach(json_object_get(run, "directions"), j, direction)
			print_row(i + 1, run, direction, present);
	json_decref(present);
}

/* A "#" in a description would begin a directive, such as SKIP. */
static struct human description(struct human text)
{
	char *hash;

	while ((hash = strchr(text.text, '#')))
		*hash = '_';
	return text;
}

static struct human case_name(const json_t *check, bool many_senders)
{
	const json_t *point = json_object_get(check, "sweep");

	return human_name(human_format("%s%s%.60s to %.60s%s%.100s", word(check, "name"),
				       many_senders ? " from " : "",
				       many_senders ? word(check, "from") : "", word(check, "to"),
				       point ? " at " : "", point_name(point).text)
				  .text);
}

void print_ktap(const json_t *document, int status)
{
	const json_t *checks = json_object_get(document, "thresholds");
	json_t *check, *entry;
	size_t i;

	printf("KTAP version 1\n1..%zu\n", 1 + json_array_size(checks));
	json_array_foreach(json_object_get(document, "summary"), i, entry) {
		double rate = figure(json_object_get(entry, "bits_per_second"), "median");

		printf("# %s%s: %s\n", point_prefix(json_object_get(entry, "sweep")).text,
		       route_of(entry).text, human_bits(rate).text);
	}
	print_bypassed_in_any(json_object_get(document, "runs"), "# ");
	if (status == EXIT_MEASURED || status == EXIT_MISSED)
		puts("ok 1 measured");
	else if (status == EXIT_CANNOT_RUN)
		printf("ok 1 measured # SKIP %s\n", word(document, "error"));
	else
		printf("# %s\nnot ok 1 measured\n", word(document, "error"));
	/* The figure goes in a comment, so that a case keeps its name from run to run. */
	json_array_foreach(checks, i, check)
		printf("# %s\n%sok %zu %s\n", describe_check(check).text,
		       json_is_true(json_object_get(check, "met")) ? "" : "not ", i + 2,
		       description(case_name(check, has(document, "matrix"))).text);
}
