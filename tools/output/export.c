// SPDX-License-Identifier: GPL-2.0
#include "analysis/summary.h"
#include "diagnosis.h"
#include "export.h"
#include "lib/index.h"
#include "model/store.h"
#include "result.h"

/* Scripts may count on the order, so new columns go at the end; only labels come later. */
static const size_t columns[] = {
	IN_DIRECTION(from),
	IN_DIRECTION(to),
	IN_DIRECTION(receiver.bits_per_second),
	IN_DIRECTION(receiver.bytes),
	IN_DIRECTION(receiver.elapsed_ns),
	IN_DIRECTION(receiver.datagrams),
	IN_DIRECTION(receiver.lost),
	IN_DIRECTION(loss_percent),
	IN_DIRECTION(receiver.jitter_ns),
	IN_DIRECTION(receiver.engine),
	IN_DIRECTION(receiver.calls),
	IN_DIRECTION(receiver.worker_cpu_ns),
	IN_DIRECTION(receiver.host_cpu_ns),
	IN_DIRECTION(receiver.device),
	IN_DIRECTION(receiver.driver),
	IN_DIRECTION(sender.bits_per_second),
	IN_DIRECTION(sender.bytes),
	IN_DIRECTION(sender.elapsed_ns),
	IN_DIRECTION(sender.datagrams),
	IN_DIRECTION(sender.retransmits),
	IN_DIRECTION(sender.size),
	IN_DIRECTION(sender.streams),
	IN_DIRECTION(sender.engine),
	IN_DIRECTION(sender.calls),
	IN_DIRECTION(sender.copied_bytes),
	IN_DIRECTION(sender.worker_cpu_ns),
	IN_DIRECTION(sender.host_cpu_ns),
	IN_DIRECTION(sender.device),
	IN_DIRECTION(sender.driver),
	IN_DIRECTION(latency.transactions),
	IN_DIRECTION(latency.p50_ns),
	IN_DIRECTION(latency.p99_ns),
	IN_DIRECTION(latency.p999_ns),
	IN_DIRECTION(latency.max_ns),
	IN_DIRECTION(line_rate),
	IN_DIRECTION(line_rate_percent),
	IN_DIRECTION(bottleneck.cause),
	IN_DIRECTION(drops.sender_queue),
	IN_DIRECTION(drops.sender_device),
	IN_DIRECTION(drops.network),
	IN_DIRECTION(drops.receiver_device),
	IN_DIRECTION(drops.reassembly),
	IN_DIRECTION(drops.receiver_socket),
	IN_DIRECTION(drops.unattributed),
	IN_DIRECTION(receiver.datapath),
	IN_DIRECTION(receiver.packets_per_second),
	IN_DIRECTION(sender.datapath),
	IN_DIRECTION(sender.packets_per_second),
	IN_DIRECTION(longest_stall_ns),
	IN_DIRECTION(receiver.verified_bytes),
	IN_DIRECTION(receiver.corrupt),
	IN_DIRECTION(receiver.truncated),
	IN_DIRECTION(receiver.checksum_errors),
	IN_DIRECTION(receiver.device_packets_per_second),
	IN_DIRECTION(receiver.device_packet_bytes),
	IN_DIRECTION(receiver.packets_per_interrupt),
	IN_DIRECTION(receiver.gro_packet_bytes),
	IN_DIRECTION(receiver.active_queues),
	IN_DIRECTION(receiver.busiest_queue_percent),
	IN_DIRECTION(receiver.queue_packets),
	IN_DIRECTION(sender.device_packets_per_second),
	IN_DIRECTION(sender.device_packet_bytes),
	IN_DIRECTION(sender.packets_per_interrupt),
	IN_DIRECTION(sender.gso_packet_bytes),
	IN_DIRECTION(sender.active_queues),
	IN_DIRECTION(sender.busiest_queue_percent),
	IN_DIRECTION(sender.queue_packets),
	IN_DIRECTION(slowest_stream_bits_per_second),
	IN_DIRECTION(stream_bits_per_second),
	IN_DIRECTION(drops.sender_stack),
	IN_DIRECTION(drops.receiver_stack),
	IN_DIRECTION(drop_reason.name),
	IN_DIRECTION(drop_reason.host),
	IN_DIRECTION(drop_reason.packets),
	IN_DIRECTION(drop_reason.sampled),
	IN_DIRECTION(under_load.idle.p50_ns),
	IN_DIRECTION(under_load.idle.p99_ns),
	IN_DIRECTION(under_load.added_p50_ns),
	IN_DIRECTION(under_load.added_p99_ns),
	IN_DIRECTION(under_load.bits_per_second),
	IN_DIRECTION(under_load.reverse_bits_per_second),
	IN_DIRECTION(under_load.longest_stall_ns),
	IN_DIRECTION(sender.connections),
	IN_DIRECTION(sender.connections_per_second),
	IN_DIRECTION(sender.failed_connections),
	IN_DIRECTION(latency.connect_p50_ns),
	IN_DIRECTION(latency.connect_p99_ns),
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

/* Spaces part the numbers, so that a row has as many cells for any number of queues. */
static void print_list_cell(struct value list)
{
	struct value item;
	size_t i;

	putchar(',');
	for (i = 0; (item = value_find(list, human_format("%zu", i).text)).schema; i++)
		printf("%s%.0f", i ? " " : "", value_number(item));
}

static void print_cell(struct value value)
{
	if (!value_is_present(value))
		putchar(',');
	else if (value.schema->kind == SCHEMA_LIST)
		print_list_cell(value);
	else if (value_text(value))
		print_text_cell(value_text(value));
	else if (value.schema == &integer_schema)
		printf(",%lld", value_integer(value));
	else if (value.schema == &boolean_schema)
		printf(",%d", ((const struct boolean *)value.data)->value);
	else
		printf(",%.12g", value_number(value));
}

/* A column is named by the JSON keys that lead to it, as "receiver_bytes" is. */
static void print_column_name(size_t offset)
{
	const struct schema *schema = &direction_schema;
	const struct field *field;

	for (; offset; offset -= field->offset, schema = field->schema) {
		field = field_at(schema, offset);
		printf("%c%s", schema == &direction_schema ? ',' : '_', field_key(field));
	}
}

/* The columns after the fixed ones are there only if some run has them. */
struct extra_columns {
	struct index labels;
	struct index sweep;
	bool trial;
};

static void add_keys(struct index *keys, const struct text_map *map)
{
	const struct text_map_entry *entry;

	for_each_item(entry, map)
		index_add(keys, text_of(entry->key));
}

static void print_key_names(const char *prefix, const struct index *keys)
{
	size_t i;

	for (i = 0; i < keys->count; i++)
		print_text_cell(human_format("%s_%s", prefix, keys->keys[i]).text);
}

static void print_heading(const struct extra_columns *extra, bool with_file)
{
	const struct field *field;
	size_t i;

	fputs("run,complete,protocol", stdout);
	for (i = 0; i < ARRAY_SIZE(columns); i++)
		print_column_name(columns[i]);
	print_key_names("label", &extra->labels);
	print_key_names("sweep", &extra->sweep);
	for_each_field(field, &trial_mark_schema)
		if (extra->trial)
			printf(",\"trial_%s\"", field_key(field));
	puts(with_file ? ",file" : "");
}

static void print_map(const struct index *keys, const struct text_map *map)
{
	struct text *cells = allocate(keys->count * sizeof(*cells));
	const struct text_map_entry *entry;
	size_t i;

	for_each_item(entry, map)
		cells[index_find(keys, text_of(entry->key))] = entry->value;
	for (i = 0; i < keys->count; i++)
		print_cell(text_value(&cells[i]));
	free(cells);
}

static void print_row(size_t number, const struct run *run, const struct direction *direction,
		      const struct extra_columns *extra)
{
	const struct field *field;
	size_t i;

	printf("%zu,%d", number, run->complete.value);
	print_cell(text_value(text_map_get(&run->settings, "protocol")));
	for (i = 0; i < ARRAY_SIZE(columns); i++)
		print_cell(value_at(direction_value(direction), columns[i]));
	print_map(&extra->labels, &run->labels);
	print_map(&extra->sweep, &run->sweep);
	for_each_field(field, &trial_mark_schema)
		if (extra->trial)
			print_cell(value_field(trial_mark_value(&run->trial), field));
	if (run->file.chars)
		print_text_cell(run->file.chars);
	putchar('\n');
}

void print_csv(const struct run_list *runs)
{
	const struct direction *direction;
	struct extra_columns extra = {};
	const struct run *run;

	for_each_item(run, runs) {
		add_keys(&extra.labels, &run->labels);
		add_keys(&extra.sweep, &run->sweep);
		extra.trial |= run->trial.present;
	}
	print_heading(&extra, run_list_at(runs, 0)->file.chars);
	for_each_item(run, runs)
		for_each_item(direction, &run->directions)
			print_row(run - runs->items + 1, run, direction, &extra);
	index_free(&extra.labels);
	index_free(&extra.sweep);
}

/* A "#" in a description would begin a directive, such as SKIP. */
static struct human case_name(const struct threshold *threshold, bool many_senders)
{
	const struct heading *heading = &threshold->heading;
	struct human name;

	name = human_format("%s%s%.60s to %.60s%s%.100s",
			    value_text(threshold_name_value(&threshold->name)),
			    many_senders ? " from " : "",
			    many_senders ? text_of(heading->from) : "", text_of(heading->to),
			    heading->sweep.present ? " at " : "", point_name(&heading->sweep).text);
	while (strchr(name.text, '#'))
		*strchr(name.text, '#') = '_';
	return human_name(name.text);
}

void print_ktap(const struct document *document, int status, bool as_tap)
{
	const struct threshold *threshold;
	const struct summary *summary;
	size_t number = 1;

	printf("%s\n1..%zu\n", as_tap ? "TAP version 13" : "KTAP version 1",
	       1 + document->thresholds.count);
	for_each_item(summary, &document->summary)
		printf("# %s%s: %s\n", point_prefix(&summary->heading.sweep).text,
		       route_between(summary->heading.from, summary->heading.to).text,
		       human_bits(throughput_judged(summary).value).text);
	print_bypassed_in_any(&document->runs, "# ");
	if (status == EXIT_MEASURED || status == EXIT_MISSED)
		puts("ok 1 measured");
	else if (status == EXIT_CANNOT_RUN)
		printf("ok 1 measured # SKIP %s\n", text_of(document->error));
	else
		printf("# %s\nnot ok 1 measured\n", text_of(document->error));
	/* The value goes in a comment, so that a case keeps its name from run to run. */
	for_each_item(threshold, &document->thresholds)
		printf("# %s\n%sok %zu %s\n", describe_threshold(threshold).text,
		       threshold->met.value ? "" : "not ", ++number,
		       case_name(threshold, document->matrix.present).text);
}

void print_interval_event(size_t run, const char *flow, const struct direction *direction,
			  const struct interval *interval)
{
	const struct interval_event event = {
		.event = { "interval" },
		.flow = { (char *)flow },
		.run = count_of(run),
		.reverse = direction->reverse,
		.interval = *interval,
	};

	write_value(interval_event_value(&event), true, stdout);
	fflush(stdout);
}
