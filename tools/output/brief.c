// SPDX-License-Identifier: GPL-2.0
/*
 * One direction has a line each for throughput, packets, loss, CPU, bottleneck and advice.
 * Two have the first three on one line each, and share the lines for CPU and advice.
 */
#include "analysis/datapath.h"
#include "analysis/stuck.h"
#include "brief.h"
#include "connections.h"
#include "result.h"
#include "sizes.h"
#include "subflows.h"
#include "under_load.h"

static void print_round_trips(const struct latency *latency)
{
	printf("%.0f round trips/s", latency->transactions_per_second.value);
	if (latency->p50_ns.present)
		printf(", p50 %s, p99 %s, max %s", human_time(latency->p50_ns.value).text,
		       human_time(latency->p99_ns.value).text,
		       human_time(latency->max_ns.value).text);
	if (latency->connect_p50_ns.present)
		printf("; connect p50 %s, p99 %s", human_time(latency->connect_p50_ns.value).text,
		       human_time(latency->connect_p99_ns.value).text);
}

static void print_throughput(const struct run *run, const struct direction *direction)
{
	const struct flow_result *sender = &direction->sender, *receiver = &direction->receiver;

	if (direction->to.chars)
		printf("%s (%s): ", route_between(direction->from, direction->to).text,
		       text_at(&run->settings, "protocol"));
	if (sender->connections.present)
		printf("%.0f connections/s, ", sender->connections_per_second.value);
	if (direction->under_load.present)
		print_added_delay(direction);
	else if (direction->latency.present)
		print_round_trips(&direction->latency);
	else if (receiver->present && (receiver->bits_per_second.present || !receiver->bytes.value))
		printf("%s received", human_bits(receiver->bits_per_second.value).text);
	else if (receiver->present)
		printf("%s received", human_bytes(receiver->bytes.value).text);
	else if (direction->to.chars)
		fputs("no report from the receiver", stdout);
	else
		printf("%s %s", human_bits(sender->bits_per_second.value).text,
		       sender->datagrams.present ? "offered" : "acknowledged");
	if (direction->line_rate_percent.present)
		printf(", %.1f%% of line rate", direction->line_rate_percent.value);
	print_stall(", ", direction, "");
	if (run_was_cut_short(run))
		fputs(", cut short", stdout);
}

/* The last run must not stand for others that were worse. */
static void print_repeats(const struct summary_list *summaries, const struct direction *direction)
{
	const struct summary *all;

	for_each_item(all, summaries) {
		bool trips = all->p50_ns.present;
		const struct spread *spread = trips ? &all->p50_ns : &all->bits_per_second;
		struct human (*show)(double value) = trips ? human_time : human_bits;

		if (all->runs.value < 2 || all->heading.reverse.value != direction->reverse.value)
			continue;
		printf("; median %sof %lld runs %s (%s to %s)", trips ? "p50 " : "",
		       all->runs.value, show(spread->median.value).text,
		       show(spread->min.value).text, show(spread->max.value).text);
		if (all->added_p50_ns.present)
			printf(", added %s to %s",
			       human_time_change(all->added_p50_ns.min.value).text,
			       human_time_change(all->added_p50_ns.max.value).text);
		if (all->loss_percent.max.value)
			printf(", loss up to %s", human_percent(all->loss_percent.max.value).text);
		if (all->longest_stall_ns.max.value >= STALL_SHOWN_NS)
			printf(", stalls up to %s",
			       human_time(all->longest_stall_ns.max.value).text);
	}
}

/* A datagram is a packet even where the device counts a whole GSO batch as one. */
static void print_packet_rate(const struct direction *direction)
{
	const struct flow_result *end = direction->receiver.present ? &direction->receiver :
								      &direction->sender;

	if (end->packets_per_second.present)
		printf("%.0f datagrams/s", end->packets_per_second.value);
	else if (end->device_packets_per_second.present)
		printf("%.0f packets/s", end->device_packets_per_second.value);
	else
		fputs("packets/s not known", stdout);
}

static void print_packet_details(const struct flow_result *end, const char *way,
				 const char *offload, struct real offload_bytes)
{
	struct human details = {};
	int len = 0;

	if (offload_bytes.present)
		len += scnprintf(details.text + len, sizeof(details.text) - len, ", %s %s", offload,
				 human_bytes(offload_bytes.value).text);
	if (end->packets_per_interrupt.present)
		len += scnprintf(details.text + len, sizeof(details.text) - len, ", %.1f/irq",
				 end->packets_per_interrupt.value);
	if (end->active_queues.present)
		len += scnprintf(details.text + len, sizeof(details.text) - len,
				 ", %lld of %zu queues", end->active_queues.value,
				 end->queue_packets.count);
	if (uses_driver(end))
		len += scnprintf(details.text + len, sizeof(details.text) - len,
				 ", datapath driver");
	if (len)
		printf("; %s%s", way, details.text + 1);
}

static void print_count(struct integer count, const char *what)
{
	if (count.value)
		printf(", %lld %s", count.value, what);
}

static void print_loss(const struct direction *direction)
{
	const struct flow_result *sender = &direction->sender, *judge = judge_of_loss(direction);
	const struct drop_reason *reason = &direction->drop_reason;
	double lost = judge->lost.value;
	double sent = sender->present ? sender->datagrams.value : lost + judge->datagrams.value;

	if (judge->lost.present)
		printf("%.0f lost (%s)", lost, human_percent(lost ? 100 * lost / sent : 0).text);
	else if (sender->connections.present)
		print_failed_connections(sender);
	else if (sender->retransmits.present)
		printf("%lld retransmits", sender->retransmits.value);
	else if (sender->acked_bytes.present)
		fputs("not counted", stdout);
	else
		fputs("not known without the other end", stdout);
	if (reason->present)
		printf(", %s%lld dropped as %s at %s", reason->sampled.value ? "at least " : "",
		       reason->packets.value, shown(reason->name).text, shown(reason->host).text);
	print_count(judge->tail_unknown, "streams without an end marker");
	print_count(direction->receiver.corrupt, "corrupt");
	print_count(judge->reordered, "reordered");
	print_count(judge->duplicates, "duplicates");
	print_count(judge->foreign, "without the header");
	print_count(judge->untracked, "from untracked sources");
	print_count(direction->receiver.foreign_connections, "from other hosts turned away");
	print_count(sender->refused_sends, "sends refused and retried");
	print_count(sender->icmp_errors, "ICMP errors");
	print_count(sender->failed_streams, "streams failed");
}

/* As top has it, 100% is one CPU. */
static void print_host_cpu(const char *before, const char *title, const struct flow_result *end)
{
	double percent = 100 * measured(end->host_cpu_ns) / end->elapsed_ns.value;

	if (isfinite(percent))
		printf("%s%s %.0f%% of %zu00%%", before, title, percent, end->host.cpus.count);
	else
		printf("%s%s not known", before, title);
}

static void print_cpu(const struct direction *direction, bool both_ways)
{
	bool named = both_ways || direction->latency.present;
	const char *before = "  CPU: ";

	if (direction->sender.present) {
		print_host_cpu(before, named ? shown(direction->from).text : "sender",
			       &direction->sender);
		before = ", ";
	}
	if (direction->receiver.present)
		print_host_cpu(before, named ? shown(direction->to).text : "receiver",
			       &direction->receiver);
	if (direction->sender.present || direction->receiver.present)
		putchar('\n');
}

/* Round trips have no bottleneck, but can meet a queue that is stuck. */
static void print_limit(const struct direction *direction)
{
	const struct bottleneck *bottleneck = &direction->bottleneck;
	struct human stuck = describe_stuck_queue(direction);

	if (bottleneck->present)
		printf("  limit: %s: %s\n", text_of(bottleneck->cause),
		       shown(bottleneck->evidence).text);
	else if (*stuck.text)
		printf("  limit: stall: %s\n", human_name(stuck.text).text);
}

static void print_direction(const struct run *run, const struct direction *direction,
			    const struct summary_list *summaries)
{
	const struct flow_result *sender = &direction->sender, *receiver = &direction->receiver;
	bool alone = run->directions.count == 1;

	print_throughput(run, direction);
	if (summaries)
		print_repeats(summaries, direction);
	fputs(alone ? "\n  packets: " : "; ", stdout);
	print_packet_rate(direction);
	if (alone) {
		print_packet_details(sender, "tx", "GSO", sender->gso_packet_bytes);
		print_packet_details(receiver, "rx", "GRO", receiver->gro_packet_bytes);
	}
	fputs(alone ? "\n  loss: " : "; loss: ", stdout);
	print_loss(direction);
	putchar('\n');
	if (direction->lost_by_size.count)
		print_losses_by_size(&direction->lost_by_size);
	print_bad_checksums(direction);
	print_subflows(direction);
}

static void print_under_load(const struct run *run, const struct summary_list *summaries)
{
	const struct direction *direction = first_direction(run), *load;

	print_throughput(run, direction);
	print_repeats(summaries, direction);
	putchar('\n');
	print_idle_and_loaded(direction);
	for_each_item(load, &run->load) {
		printf("  load %s (%s): ", route_between(load->from, load->to).text,
		       text_at(&run->load_settings, "protocol"));
		print_loss(load);
		print_stall(", ", load, "");
		if (load->bottleneck.present)
			printf("; limit: %s", text_of(load->bottleneck.cause));
		putchar('\n');
	}
	fflush(stdout);
}

void print_brief(const struct run *run, const struct summary_list *summaries, bool failed)
{
	const struct direction *direction, *slowest = first_direction(run);
	bool both_ways = run->directions.count > 1;

	if (run->load.count) {
		print_under_load(run, summaries);
		return;
	}
	for_each_item(direction, &run->directions) {
		print_direction(run, direction, summaries);
		if (both_ways)
			print_limit(direction);
		if (direction->receiver.bits_per_second.value <
		    slowest->receiver.bits_per_second.value)
			slowest = direction;
	}
	if (!failed)
		print_cpu(first_direction(run), both_ways);
	if (!both_ways)
		print_limit(slowest);
	if (slowest->bottleneck.present)
		printf("  next: %s\n", text_of(slowest->bottleneck.advice));
	fflush(stdout);
}
