// SPDX-License-Identifier: GPL-2.0
/* The table of `compare -u`, and what a reader must know of it */
#include "grid.h"
#include "model/datapath.h"
#include "result.h"

static const struct column {
	const char *title;
	const char *side;
	const char *key;
	bool one_machine_only;
} columns[] = {
	{ "sent pps", "sender", "packets_per_second" },
	{ "received pps", "receiver", "packets_per_second" },
	{ "sender ns", "sender", "cpu_ns_per_packet" },
	{ "adds", "sender", "added_ns_per_packet" },
	{ "receiver ns", "receiver", "cpu_ns_per_packet" },
	{ "adds", "receiver", "added_ns_per_packet" },
	{ "both ends ns", "both", "cpu_ns_per_packet" },
	{ "adds", "both", "added_ns_per_packet" },
	{ "tx workers ns", "sender", "worker_ns_per_packet", true },
	{ "rx workers ns", "receiver", "worker_ns_per_packet", true },
};

static struct human cell(const json_t *layer, const struct column *column)
{
	const json_t *value = json_object_get(json_object_get(layer, column->side), column->key);

	if (json_is_number(value))
		return human_format("%+.0f", json_number_value(value));
	return value ? human_format("%.0f", figure(value, "median")) : human_name("");
}

static void print_table(const json_t *layers, bool one_machine)
{
	json_t *grid = json_array(), *row = grid_row(grid), *layer;
	const struct column *column;
	size_t i;

	grid_name(row, "layer");
	for (column = columns; column < columns + ARRAY_SIZE(columns); column++)
		grid_figure(row, column->title);
	json_array_foreach(layers, i, layer) {
		if (!exact(layer, "runs"))
			continue;
		row = grid_row(grid);
		grid_name(row, word(layer, "layer"));
		for (column = columns; column < columns + ARRAY_SIZE(columns); column++)
			grid_figure(row, column->one_machine_only && !one_machine ?
						 "" :
						 cell(layer, column).text);
	}
	grid_print(grid);
}

static struct human outcome_of(const json_t *layer, const char *side)
{
	const json_t *end = json_object_get(layer, side);

	if (!exact(layer, "runs"))
		return human_format("left out, because of the %s", side);
	return human_name(human_format("the %s fell back to the %s engine, datapath %s", side,
				       word(end, "engine"), word(end, "datapath"))
				  .text);
}

/* Layers that fared alike share a line. */
static void print_reasons(const json_t *layers, const char *side)
{
	json_t *layer, *next;
	size_t i;

	json_array_foreach(layers, i, layer) {
		const char *reason = word(json_object_get(layer, side), "reason");

		if (!*reason)
			continue;
		next = json_array_get(layers, i + 1);
		if (!strcmp(reason, word(json_object_get(next, side), "reason")) &&
		    !strcmp(outcome_of(layer, side).text, outcome_of(next, side).text))
			printf("%s, ", word(layer, "layer"));
		else
			printf("%s: %s: %s\n", word(layer, "layer"), outcome_of(layer, side).text,
			       human_name(reason).text);
	}
}

void print_layers(const json_t *comparison)
{
	bool one_machine = json_is_true(json_object_get(comparison, "one_machine")), spun = false;
	json_t *layers = json_object_get(comparison, "layers"), *layer;
	size_t i;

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
	json_array_foreach(layers, i, layer)
		spun |= uses_driver(json_object_get(layer, "sender"));
	if (spun)
		puts("At a set rate or the NIC's limit, a driver sender's time includes waiting.");
	print_reasons(layers, "sender");
	print_reasons(layers, "receiver");
}
