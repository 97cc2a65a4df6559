// SPDX-License-Identifier: GPL-2.0
/*
 * What a UDP packet costs at each layer.  Softirq time belongs to the end where it
 * ran, so an end's cost is its host's busy time.  Ends that share a host have one
 * cost between them, and only their workers' time can be told apart.
 */
#include <math.h>

#include "lib/os.h"
#include "model/datapath.h"
#include "series.h"
#include "summary.h"

static const json_t *end_of(const json_t *run, const char *side)
{
	return json_object_get(json_array_get(json_object_get(run, "directions"), 0), side);
}

/* Over @runs, of an end's figure at @key, divided by that at any @divisor */
static json_t *spread_at(const json_t *runs, const char *side, const char *key, const char *divisor)
{
	double *values = allocate(json_array_size(runs) * sizeof(*values));
	size_t count = 0, i;
	json_t *run, *spread;

	json_array_foreach(runs, i, run) {
		const json_t *end = end_of(run, side);

		values[count] = number_in(end, NULL, key) / (divisor ? figure(end, divisor) : 1);
		count += !!isfinite(values[count]);
	}
	spread = spread_of(values, count);
	free(values);
	return spread;
}

static void measure_end(json_t *layer, const json_t *runs, const char *side, bool one_machine)
{
	const json_t *first = end_of(json_array_get(runs, 0), side);
	json_t *end = member(layer, side, json_object);

	json_object_set(end, "engine", json_object_get(first, "engine"));
	json_object_set(end, "datapath", json_object_get(first, "datapath"));
	json_object_set_new(end, "packets_per_second",
			    spread_at(runs, side, "packets_per_second", NULL));
	if (!one_machine)
		json_object_set_new(end, "cpu_ns_per_packet",
				    spread_at(runs, side, "host_cpu_ns", "datagrams"));
	if (!strcmp(side, "sender") || !counts_in_softirq(first))
		json_object_set_new(end, "worker_ns_per_packet",
				    spread_at(runs, side, "worker_cpu_ns", "datagrams"));
}

static void measure_layer(json_t *layer, const json_t *all_runs, bool one_machine)
{
	json_t *runs = runs_of(all_runs, word(layer, "layer")), *summary = summarise(runs);

	json_object_set_new(layer, "runs", json_integer(json_array_size(runs)));
	if (json_array_size(runs)) {
		json_object_set(layer, "loss_percent",
				json_object_get(json_array_get(summary, 0), "loss_percent"));
		measure_end(layer, runs, "sender", one_machine);
		measure_end(layer, runs, "receiver", one_machine);
		if (one_machine)
			json_object_set_new(member(layer, "both", json_object), "cpu_ns_per_packet",
					    spread_at(runs, "sender", "host_cpu_ns", "datagrams"));
	}
	json_decref(summary);
	json_decref(runs);
}

static bool ran_alike(const json_t *a, const json_t *b)
{
	return has(a, "engine") && !strcmp(word(a, "engine"), word(b, "engine")) &&
	       !strcmp(word(a, "datapath"), word(b, "datapath"));
}

/* An end that did not change has added nothing, whatever its cost did. */
static void note_added(json_t *layer, const json_t *below, const char *side)
{
	json_t *upper = json_object_get(layer, side), *lower = json_object_get(below, side);

	if (!ran_alike(upper, lower))
		json_object_set_new(upper, "added_ns_per_packet",
				    json_real(number_in(upper, "cpu_ns_per_packet", "median") -
					      number_in(lower, "cpu_ns_per_packet", "median")));
}

void compare_layers(json_t *layers, const json_t *runs, bool one_machine)
{
	json_t *layer;
	size_t i;

	json_array_foreach(layers, i, layer)
		measure_layer(layer, runs, one_machine);
	json_array_foreach(layers, i, layer) {
		note_added(layer, json_array_get(layers, i + 1), "sender");
		note_added(layer, json_array_get(layers, i + 1), "receiver");
		note_added(layer, json_array_get(layers, i + 1), "both");
	}
}
