// SPDX-License-Identifier: GPL-2.0
/* The tables of compare, and what a reader must know of them */
#include "grid.h"
#include "tables.h"

static struct human show_cost(const struct spread *cost)
{
	return cost->present ? human_format("%.3f", cost->median.value) : human_name("-");
}

static struct human show_share(const struct share *share)
{
	if (!share->present)
		return human_name("-");
	if (!share->low.present)
		return human_format("%.0f%% (one round only)", 100 * share->estimate.value);
	return human_format("%.0f%% (%.0f%% to %.0f%%)", 100 * share->estimate.value,
			    100 * share->low.value, 100 * share->high.value);
}

static void print_engines(const struct comparison *comparison)
{
	const struct engine_cost *cost;
	bool round_trips = false;

	for_each_item(cost, &comparison->engines)
		round_trips |= cost->summary.transactions_per_second.present;
	printf("\n%-8s %14s   %21s   %s\n", "", "",
	       round_trips ? "CPU s per M trips" : "CPU s per GB", "userspace's share of");
	printf("%-8s %14s   %10s %10s   %s\n", "engine", round_trips ? "round trips/s" : "received",
	       "sender", "receiver", "the CPU (95% interval)");
	for_each_item(cost, &comparison->engines) {
		const struct summary *summary = &cost->summary;
		struct human rate = human_bits(summary->bits_per_second.median.value);

		if (round_trips)
			rate = human_whole(summary->transactions_per_second.median.value);
		if (summary->present)
			printf("%-8s %14s   %10s %10s   %s\n", text_of(cost->engine), rate.text,
			       show_cost(&summary->sender_cost).text,
			       show_cost(&summary->receiver_cost).text,
			       show_share(&cost->userspace_share).text);
	}
	puts("\nCPU is the whole machine's; the kernel engine's is the stack and the driver.");
	if (comparison->one_machine.value)
		puts("Both ends are one machine, so each column holds the cost of both.");
	if (comparison->same_rate.value)
		puts("The link or the set rate limits all three: the difference is in CPU.");
}

static void add_median(struct grid *grid, const struct spread *spread, bool wanted)
{
	grid_number(grid, wanted && spread->present ? human_whole(spread->median.value).text : "");
}

static void add_cost(struct grid *grid, const struct end_cost *cost)
{
	struct real added = cost->added_ns_per_packet;

	add_median(grid, &cost->cpu_ns_per_packet, true);
	grid_number(grid, added.present ? human_format("%+.0f", added.value).text : "");
}

static void print_table(const struct layer_cost_list *layers, bool one_machine)
{
	static const char *const titles[] = {
		"sent pps", "received pps", "sender ns", "adds",	  "receiver ns",
		"adds",	    "both ends ns", "adds",	 "tx workers ns", "rx workers ns",
	};
	const struct layer_cost *layer;
	struct grid grid = {};
	size_t i;

	grid_name(&grid, "layer");
	for (i = 0; i < ARRAY_SIZE(titles); i++)
		grid_number(&grid, titles[i]);
	grid_end_heading(&grid);
	for_each_item(layer, layers) {
		if (!layer->runs.value)
			continue;
		grid_name(&grid, text_of(layer->layer));
		add_median(&grid, &layer->sender.packets_per_second, true);
		add_median(&grid, &layer->receiver.packets_per_second, true);
		add_cost(&grid, &layer->sender);
		add_cost(&grid, &layer->receiver);
		add_cost(&grid, &layer->both);
		add_median(&grid, &layer->sender.worker_ns_per_packet, one_machine);
		add_median(&grid, &layer->receiver.worker_ns_per_packet, one_machine);
	}
	grid_print(&grid);
}

static const struct end_cost *end_of(const struct layer_cost *layer, bool sender)
{
	return sender ? &layer->sender : &layer->receiver;
}

static struct human outcome_of(const struct layer_cost *layer, bool sender)
{
	const struct end_cost *end = end_of(layer, sender);
	const char *side = sender ? "sender" : "receiver";

	if (!layer->runs.value)
		return human_format("left out, because of the %s", side);
	return human_format("the %s fell back to the %s engine, datapath %s", side,
			    shown(end->engine).text, shown(end->datapath).text);
}

/* Layers that fared alike share a line. */
static void print_reasons(const struct layer_cost_list *layers, bool sender)
{
	size_t i;

	for (i = 0; i < layers->count; i++) {
		const struct layer_cost *layer = &layers->items[i];
		const struct layer_cost *next = layer_cost_list_at(layers, i + 1);
		const char *reason = text_of(end_of(layer, sender)->reason);

		if (!*reason)
			continue;
		if (text_is(end_of(next, sender)->reason, reason) &&
		    !strcmp(outcome_of(layer, sender).text, outcome_of(next, sender).text))
			printf("%s, ", text_of(layer->layer));
		else
			printf("%s: %s: %s\n", text_of(layer->layer),
			       outcome_of(layer, sender).text, human_name(reason).text);
	}
}

static void print_layers(const struct layer_cost_list *layers, bool one_machine)
{
	const struct layer_cost *layer;
	bool spun = false;

	puts("\nCPU time for each packet, and what each layer adds to the one below it:");
	print_table(layers, one_machine);
	putchar('\n');
	if (one_machine) {
		puts("On one machine, only the workers' time can be told apart. Softirq work");
		puts("counts for whichever worker it interrupts, and an ip or driver receiver");
		puts("does all its work there. The time of both ends is for each packet sent.");
	} else {
		puts("Each end's time is its whole host's, softirq included, for each packet");
		puts("that it sent or received.");
	}
	for_each_item(layer, layers)
		spun |= text_is(layer->sender.datapath, "driver");
	if (spun)
		puts("At a set rate or the NIC's limit, a driver sender's time includes waiting.");
	print_reasons(layers, true);
	print_reasons(layers, false);
}

void print_comparison(const struct comparison *comparison)
{
	print_engines(comparison);
	if (comparison->layers.count)
		print_layers(&comparison->layers, comparison->one_machine.value);
}
