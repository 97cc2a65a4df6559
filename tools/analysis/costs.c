// SPDX-License-Identifier: GPL-2.0
/*
 * What each engine costs in CPU time, and what a UDP packet costs at each layer.
 * Softirq time belongs to the end where it ran, so an end's cost is its host's busy
 * time.  Ends that share a host have one cost between them, and only their workers'
 * time can be told apart.
 */
#include "datapath.h"
#include "lib/os.h"
#include "summary.h"

/* Throughputs this close have the same bottleneck, which is not the CPU. */
#define SAME_RATE 0.97

static struct series series_of_engine(const struct run_list *runs, const char *engine)
{
	struct series series = {};
	const struct run *run;

	for_each_item(run, runs)
		if (run_counts(run) && !strcmp(text_at(&run->labels, "engine"), engine))
			series_add(&series, (struct repeat){ run, first_direction(run) });
	return series;
}

static double cost_of(const struct repeat *repeat)
{
	return measure_in(&measures[MEASURE_SENDER_COST], repeat->direction) +
	       measure_in(&measures[MEASURE_RECEIVER_COST], repeat->direction);
}

/* One less the geometric mean of each round's cost ratio, so that drift cancels */
static struct share userspace_share(const struct series *kernel, const struct series *other)
{
	double sum = 0, squares = 0, mean, margin = NAN;
	size_t count = 0, i;

	for (i = 0; i < min(kernel->count, other->count); i++) {
		double ratio = log(cost_of(&kernel->items[i]) / cost_of(&other->items[i]));

		if (!isfinite(ratio))
			continue;
		sum += ratio;
		squares += ratio * ratio;
		count++;
	}
	if (!count)
		return (struct share){};
	mean = sum / count;
	if (count > 1)
		margin = student_t(0.95, count - 1) *
			 sqrt(fmax(squares - sum * mean, 0) / (count - 1) / count);
	return (struct share){
		.present = true,
		.estimate = real_of(1 - exp(mean)),
		.low = real_of(1 - exp(mean + margin)),
		.high = real_of(1 - exp(mean - margin)),
	};
}

struct comparison compare_engines(const struct run_list *runs, bool one_machine)
{
	static const char *const engines[] = { "kernel", "user", "plain" };
	struct comparison comparison = { .present = true, .one_machine = boolean_of(one_machine) };
	struct series kernel = series_of_engine(runs, engines[0]);
	double slowest = INFINITY, fastest = 0;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(engines); i++) {
		struct engine_cost *cost = engine_cost_list_append(&comparison.engines);
		struct series own = series_of_engine(runs, engines[i]);

		cost->engine = text_new(engines[i]);
		cost->summary = summary_of(&own);
		if (i)
			cost->userspace_share = userspace_share(&kernel, &own);
		slowest = fmin(slowest, cost->summary.bits_per_second.median.value);
		fastest = fmax(fastest, cost->summary.bits_per_second.median.value);
		free(own.items);
	}
	free(kernel.items);
	comparison.same_rate = boolean_of(fastest && slowest >= SAME_RATE * fastest);
	return comparison;
}

static double packet_rate(const struct flow_result *end)
{
	return measured(end->packets_per_second);
}

static double host_cost(const struct flow_result *end)
{
	return measured(end->host_cpu_ns) / end->datagrams.value;
}

static double worker_cost(const struct flow_result *end)
{
	return measured(end->worker_cpu_ns) / end->datagrams.value;
}

static const struct flow_result *end_of(const struct repeat *repeat, bool sender)
{
	return sender ? &repeat->direction->sender : &repeat->direction->receiver;
}

static struct spread spread_at(const struct series *series, bool sender,
			       double (*of)(const struct flow_result *end))
{
	struct sample sample = { allocate(series->count * sizeof(double)) };
	const struct repeat *repeat;

	for_each_item(repeat, series) {
		sample.values[sample.count] = of(end_of(repeat, sender));
		sample.count += !!isfinite(sample.values[sample.count]);
	}
	return spread_of(sample);
}

static void measure_end(struct end_cost *cost, const struct series *series, bool sender,
			bool one_machine)
{
	const struct flow_result *first = end_of(series->items, sender);

	cost->present = true;
	cost->engine = text_copy(&first->engine);
	cost->datapath = text_copy(&first->datapath);
	cost->packets_per_second = spread_at(series, sender, packet_rate);
	if (!one_machine)
		cost->cpu_ns_per_packet = spread_at(series, sender, host_cost);
	if (sender || !counts_in_softirq(first))
		cost->worker_ns_per_packet = spread_at(series, sender, worker_cost);
}

static void measure_layer(struct layer_cost *layer, const struct run_list *runs, bool one_machine)
{
	struct series series = series_of_engine(runs, text_of(layer->layer));

	layer->runs = count_of(series.count);
	if (!series.count)
		return;
	layer->loss_percent = series_spread(&series, &measures[MEASURE_LOSS]);
	measure_end(&layer->sender, &series, true, one_machine);
	measure_end(&layer->receiver, &series, false, one_machine);
	layer->both.present = one_machine;
	if (one_machine)
		layer->both.cpu_ns_per_packet = spread_at(&series, true, host_cost);
	free(series.items);
}

/* An end that did not change has added nothing, whatever its cost did. */
static void note_added(struct end_cost *upper, const struct end_cost *lower)
{
	if (upper->engine.chars && text_is(lower->engine, upper->engine.chars) &&
	    text_is(lower->datapath, text_of(upper->datapath)))
		return;
	upper->added_ns_per_packet = real_of(measured(upper->cpu_ns_per_packet.median) -
					     measured(lower->cpu_ns_per_packet.median));
}

void compare_layers(struct comparison *comparison, const struct run_list *runs)
{
	struct layer_cost *layer;

	for_each_item(layer, &comparison->layers) {
		measure_layer(layer, runs, comparison->one_machine.value);
		if (layer == comparison->layers.items)
			continue;
		note_added(&layer[-1].sender, &layer->sender);
		note_added(&layer[-1].receiver, &layer->receiver);
		note_added(&layer[-1].both, &layer->both);
	}
}
