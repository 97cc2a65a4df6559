// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "lib/os.h"
#include "series.h"

/* Beyond this a figure is nonsense, and sums of squares would overflow. */
#define VALUE_MAX 1e100

double number_in(const json_t *object, const char *part, const char *key)
{
	const json_t *value = json_object_get(part ? json_object_get(object, part) : object, key);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

/* A receiver that got nothing has no clock, but a rate all the same. */
static double rate(const json_t *direction)
{
	if (!number_in(direction, "receiver", "bytes"))
		return 0;
	return number_in(direction, "receiver", "bits_per_second");
}

/* Only a sender that stood alone has no better figure. */
static double offered(const json_t *direction)
{
	return has(direction, "receiver") ? NAN : number_in(direction, "sender", "bits_per_second");
}

static double datagrams(const json_t *direction)
{
	return 1e9 * number_in(direction, "receiver", "datagrams") /
	       number_in(direction, "receiver", "elapsed_ns");
}

/* A sink that stood alone knows of the lost by their sequence numbers. */
static double loss(const json_t *direction)
{
	double lost = number_in(direction, "receiver", "lost");

	if (has(direction, "sender"))
		return number_in(direction, NULL, "loss_percent");
	return 100 * lost / (lost + number_in(direction, "receiver", "datagrams"));
}

static double round_trips(const json_t *direction)
{
	return number_in(direction, "latency", "transactions_per_second");
}

static double p50(const json_t *direction)
{
	return number_in(direction, "latency", "p50_ns");
}

static double p99(const json_t *direction)
{
	return number_in(direction, "latency", "p99_ns");
}

/* Whole-machine CPU seconds for a gigabyte, or for a million round trips */
static double cost_at(const json_t *direction, const char *side)
{
	double work = number_in(direction, has(direction, "receiver") ? "receiver" : side, "bytes");

	if (has(direction, "latency"))
		work = 1e3 * number_in(direction, "latency", "transactions");
	return number_in(direction, side, "host_cpu_ns") / work;
}

static double sender_cost(const json_t *direction)
{
	return cost_at(direction, "sender");
}

static double receiver_cost(const json_t *direction)
{
	return cost_at(direction, "receiver");
}

static double line_rate(const json_t *direction)
{
	return number_in(direction, NULL, "ceiling_bits_per_second");
}

static double of_line_rate(const json_t *direction)
{
	return number_in(direction, NULL, "ceiling_percent");
}

static double stall(const json_t *direction)
{
	return number_in(direction, NULL, "longest_stall_ns");
}

static struct human as_whole(double value)
{
	return human_format("%.0f", value);
}

static struct human as_percent(double value)
{
	return human_format("%.3g%%", value);
}

static struct human as_cost(double value)
{
	return human_format("%.3f s", value);
}

const struct measure measures[MEASURES] = {
	[MEASURE_RATE] = { "bits_per_second", "received", rate, human_bits },
	[MEASURE_OFFERED] = { "offered_bits_per_second", "sent", offered, human_bits },
	[MEASURE_DATAGRAMS] = { "datagrams_per_second", "datagrams/s", datagrams, as_whole },
	[MEASURE_LOSS] = { "loss_percent", "loss", loss, as_percent, true },
	[MEASURE_ROUND_TRIPS] = { "transactions_per_second", "round trips/s", round_trips,
				  as_whole },
	[MEASURE_P50] = { "p50_ns", "p50", p50, human_time, true },
	[MEASURE_P99] = { "p99_ns", "p99", p99, human_time, true },
	[MEASURE_SENDER_COST] = { "sender_cost", "sender's CPU", sender_cost, as_cost, true },
	[MEASURE_RECEIVER_COST] = { "receiver_cost", "receiver's CPU", receiver_cost, as_cost,
				    true },
	[MEASURE_LINE_RATE] = { "ceiling_bits_per_second", "ceiling", line_rate, human_bits },
	[MEASURE_OF_LINE_RATE] = { "ceiling_percent", "of ceiling", of_line_rate, as_percent },
	[MEASURE_STALL] = { "longest_stall_ns", "longest stall", stall, human_time, true },
};

static json_t *heading_of(const json_t *direction, json_t *sweep)
{
	return json_pack("{s:s, s:s, s:b, s:O*}", "from", word(direction, "from"), "to",
			 word(direction, "to"), "reverse",
			 json_is_true(json_object_get(direction, "reverse")), "sweep", sweep);
}

json_t *series_heading(const json_t *series)
{
	return heading_of(series, json_object_get(series, "sweep"));
}

json_t *series_of(const json_t *runs)
{
	json_t *list = json_array(), *by_heading = json_object(), *run, *direction, *series;
	size_t i, j;

	json_array_foreach(runs, i, run) {
		if (!run_counts(run))
			continue;
		json_array_foreach(json_object_get(run, "directions"), j, direction) {
			json_t *heading = heading_of(direction, json_object_get(run, "sweep"));
			char *key = json_dumps(heading, JSON_COMPACT | JSON_SORT_KEYS);

			if (!has(by_heading, key)) {
				json_object_set(by_heading, key, heading);
				json_array_append(list, heading);
			}
			series = json_object_get(by_heading, key);
			json_array_append(member(series, "runs", json_array), run);
			json_array_append(member(series, "directions", json_array), direction);
			json_decref(heading);
			free(key);
		}
	}
	json_decref(by_heading);
	return list;
}

struct sample series_sample(const json_t *series, const struct measure *measure)
{
	const json_t *directions = json_object_get(series, "directions");
	struct sample sample = { allocate(json_array_size(directions) * sizeof(double)) };
	size_t i;

	for (i = 0; i < json_array_size(directions); i++) {
		sample.values[sample.count] = measure->of(json_array_get(directions, i));
		sample.count += fabs(sample.values[sample.count]) < VALUE_MAX;
	}
	return sample;
}
