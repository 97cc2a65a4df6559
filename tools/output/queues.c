// SPDX-License-Identifier: GPL-2.0
#include "analysis/packets.h"
#include "analysis/stuck.h"
#include "grid.h"
#include "queues.h"
#include "text.h"

static void add_number(struct grid *grid, double value, struct human (*show)(double value))
{
	grid_number(grid, isfinite(value) ? show(value).text : "");
}

/* @titles ends with NULL, and the first @names of them are of columns of names. */
static void add_heading(struct grid *grid, const char *const *titles, int names)
{
	for (; *titles; titles++)
		(names-- > 0 ? grid_name : grid_number)(grid, *titles);
	grid_end_heading(grid);
}

static void add_queue_rows(struct grid *grid, const char *title, const struct flow_result *end,
			   const char *type)
{
	const struct device *device;
	const struct integer *count;
	const struct queue *queue;
	double total = 0;

	for_each_item(count, &end->queue_packets)
		total += count->value;
	for_each_item(device, &end->host.devices) {
		for_each_item(queue, &device->queues) {
			double packets = measured(queue->packets);

			if (end->queue_packets.count < 2 || !device->lowest.value ||
			    !text_is(queue->type, type))
				continue;
			grid_name(grid, human_format("%s %.15s %s-%lld", title,
						     text_of(device->name), type, queue->id.value)
						.text);
			add_number(grid, packets, human_whole);
			add_number(grid, 100 * packets / total, human_percent);
			add_number(grid, 1e9 * packets / end->elapsed_ns.value, human_whole);
			add_number(grid, measured(queue->bytes), human_whole);
			add_number(grid, measured(queue->tso_packets), human_whole);
		}
	}
}

void print_queues(const struct direction *direction)
{
	static const char *const titles[] = { "queue", "packets",     "share", "packets/s",
					      "bytes", "TSO packets", NULL };
	struct grid grid = {};

	if (direction->sender.queue_packets.count < 2 &&
	    direction->receiver.queue_packets.count < 2)
		return;
	add_heading(&grid, titles, 1);
	add_queue_rows(&grid, "sender", &direction->sender, "tx");
	add_queue_rows(&grid, "receiver", &direction->receiver, "rx");
	grid_print(&grid);
}

static void add_stream_row(struct grid *grid, const struct stream_row *stream)
{
	const struct flow_result *sender = &stream->sender, *receiver = &stream->receiver;
	const struct flow_result *judge = judge_of_stream(stream);
	double stall_ns = max(sender->longest_stall_ns.value, receiver->longest_stall_ns.value);

	grid_name(grid, human_format("%lld", stream->index.value).text);
	add_number(grid, measured(judge->bytes), human_whole);
	add_number(grid, measured(judge->bits_per_second), human_bits);
	add_number(grid, measured(judge->packets_per_second), human_whole);
	add_number(grid, measured(sender->transactions_per_second), human_whole);
	add_number(grid, measured((sender->lost.present ? sender : receiver)->lost), human_whole);
	add_number(grid, measured(sender->retransmits), human_whole);
	add_number(grid, stall_ns >= STALL_SHOWN_NS ? stall_ns : NAN, human_time);
	add_number(grid, measured(sender->cpu), human_whole);
	add_number(grid, measured(receiver->cpu), human_whole);
}

void print_streams(const struct direction *direction)
{
	static const char *const titles[] = { "stream",	       "bytes",	 "throughput",	"pps",
					      "round trips/s", "lost",	 "retransmits", "stall",
					      "tx CPU",	       "rx CPU", NULL };
	const struct stream_list *streams = &direction->streams;
	struct grid grid = {};
	size_t i;

	if (streams->count < 2)
		return;
	add_heading(&grid, titles, 1);
	for (i = 0; i < min_t(size_t, streams->count, STREAMS_LISTED_MAX); i++)
		add_stream_row(&grid, &streams->items[i]);
	grid_print(&grid);
	if (i < streams->count)
		printf("  and %zu more streams, which -J lists\n", streams->count - i);
}

static void print_queue_state(const struct tx_queue_state *queue)
{
	printf("      tx-%lld %s", queue->id.value, describe_queue_state(queue) ?: "was running");
	if (queue->hung.value && queue->stopped_by.present)
		fputs(", and completed nothing", stdout);
	if (queue->bql_inflight_bytes.value || queue->bql_limit_bytes.value)
		printf("; BQL: %lld bytes in flight, limit %lld", queue->bql_inflight_bytes.value,
		       queue->bql_limit_bytes.value);
	if (queue->backlog_packets.present)
		printf("; backlog %lld packets", queue->backlog_packets.value);
	if (queue->tx_timeouts.value)
		printf("; %lld transmit timeouts", queue->tx_timeouts.value);
	putchar('\n');
}

static void print_tx_state(const struct tx_state *device)
{
	const struct tx_queue_state *queue;
	size_t stuck = 0;

	printf("    %s: qdisc %s", shown(device->name).text, shown(device->qdisc).text);
	if (device->backlog_packets.present)
		printf(", backlog %lld packets", device->backlog_packets.value);
	if (device->link_up.present && !device->link_up.value)
		fputs(", link down", stdout);
	for_each_item(queue, &device->queues)
		stuck += !!describe_queue_state(queue);
	if (describe_stopper(device->stopped_by))
		printf(", a tx queue %s\n", describe_stopper(device->stopped_by));
	else if (device->queues.count)
		printf(", %zu of %zu tx queues stuck\n", stuck, device->queues.count);
	else
		puts(", tx queues not readable in sysfs");
	for_each_item(queue, &device->queues)
		if (describe_queue_state(queue) || queue->bql_inflight_bytes.value ||
		    queue->backlog_packets.value || queue->tx_timeouts.value)
			print_queue_state(queue);
}

static void print_log(const struct kernel_log *log)
{
	const struct log_line *line;

	if (log->error.chars)
		printf("    kernel log: %s\n", shown(log->error).text);
	else if (!log->lines.count)
		puts("    kernel log: nothing new");
	for_each_item(line, &log->lines)
		printf("    [%12.6f] %s\n", line->time_ns.value / 1e9, shown(line->text).text);
	if (log->left_out.value)
		printf("    and %lld more lines, which dmesg has\n", log->left_out.value);
	if (log->overwritten.value)
		puts("    the kernel overwrote some lines before they were read");
}

/* Two namespaces of one host share a log. */
static void print_snapshot(const char *title, const struct stall_snapshot *snapshot,
			   const struct kernel_log *printed)
{
	const struct tx_state *device;

	if (!snapshot->present)
		return;
	printf("  stall at the %s: ", title);
	if (snapshot->at_ns.present)
		printf("snapshot at %.2f s, after %s without progress", snapshot->at_ns.value / 1e9,
		       human_time(snapshot->lasted_ns.value).text);
	else
		fputs("this end did not see it in time for a snapshot", stdout);
	if (snapshot->tx_timeouts.present)
		printf("; %lld transmit timeouts", snapshot->tx_timeouts.value);
	putchar('\n');
	for_each_item(device, &snapshot->devices)
		print_tx_state(device);
	if (printed && printed->lines.count &&
	    value_equal(kernel_log_value(printed), kernel_log_value(&snapshot->log)))
		puts("    kernel log: as at the sender");
	else
		print_log(&snapshot->log);
}

void print_stall_snapshots(const struct direction *direction)
{
	const struct stall_snapshot *at_sender = &direction->sender.host.stall;

	print_snapshot("sender", at_sender, NULL);
	print_snapshot("receiver", &direction->receiver.host.stall, &at_sender->log);
}
