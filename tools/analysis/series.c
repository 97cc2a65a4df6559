// SPDX-License-Identifier: GPL-2.0
#include "lib/index.h"
#include "lib/os.h"
#include "series.h"

/* Beyond this a value is nonsense, and sums of squares would overflow. */
#define VALUE_MAX 1e100

#define IN_SUMMARY(member) offsetof(struct summary, member)

/* A receiver that got nothing has no clock, but a throughput all the same. */
static double throughput(const struct direction *direction)
{
	const struct flow_result *receiver = &direction->receiver;

	return measured(receiver->bytes) == 0 ? 0 : measured(receiver->bits_per_second);
}

/* Only a sender that stood alone has nothing better to show. */
static double offered(const struct direction *direction)
{
	return direction->receiver.present ? NAN : measured(direction->sender.bits_per_second);
}

static double datagrams(const struct direction *direction)
{
	return 1e9 * measured(direction->receiver.datagrams) /
	       measured(direction->receiver.elapsed_ns);
}

/* A sink that stood alone knows of the lost by their sequence numbers. */
static double loss(const struct direction *direction)
{
	double lost = measured(direction->receiver.lost);

	if (direction->sender.present)
		return measured(direction->loss_percent);
	return 100 * lost / (lost + measured(direction->receiver.datagrams));
}

static double cost_at(const struct direction *direction, const struct flow_result *end)
{
	double work = measured(direction->receiver.present ? direction->receiver.bytes :
							     end->bytes);

	/* The host's CPU time is mostly the load's. */
	if (direction->under_load.present)
		return NAN;
	if (direction->latency.present)
		work = 1e3 * measured(direction->latency.transactions);
	return measured(end->host_cpu_ns) / work;
}

static double sender_cost(const struct direction *direction)
{
	return cost_at(direction, &direction->sender);
}

static double receiver_cost(const struct direction *direction)
{
	return cost_at(direction, &direction->receiver);
}

static double longest_stall(const struct direction *direction)
{
	return fmax(measured(direction->longest_stall_ns),
		    measured(direction->under_load.longest_stall_ns));
}

static struct human as_cost(double seconds)
{
	return human_format("%.3f s", seconds);
}

/* clang-format off */
const struct measure measures[MEASURES] = {
	[MEASURE_THROUGHPUT] = { IN_SUMMARY(bits_per_second), "received", human_bits,
		.derive = throughput },
	[MEASURE_OFFERED] = { IN_SUMMARY(offered_bits_per_second), "sent", human_bits,
		.derive = offered },
	[MEASURE_DATAGRAMS] = { IN_SUMMARY(datagrams_per_second), "datagrams/s", human_whole,
		.derive = datagrams },
	[MEASURE_LOSS] = { IN_SUMMARY(loss_percent), "loss", human_percent,
		.derive = loss, .less_is_better = true },
	[MEASURE_ROUND_TRIPS] = { IN_SUMMARY(transactions_per_second), "round trips/s", human_whole,
		IN_DIRECTION(latency.transactions_per_second) },
	[MEASURE_P50] = { IN_SUMMARY(p50_ns), "p50", human_time,
		IN_DIRECTION(latency.p50_ns), .less_is_better = true },
	[MEASURE_P99] = { IN_SUMMARY(p99_ns), "p99", human_time,
		IN_DIRECTION(latency.p99_ns), .less_is_better = true },
	[MEASURE_CONNECTIONS] = { IN_SUMMARY(connections_per_second), "connections/s", human_whole,
		IN_DIRECTION(sender.connections_per_second) },
	[MEASURE_CONNECT_P50] = { IN_SUMMARY(connect_p50_ns), "connect p50", human_time,
		IN_DIRECTION(latency.connect_p50_ns), .less_is_better = true },
	[MEASURE_CONNECT_P99] = { IN_SUMMARY(connect_p99_ns), "connect p99", human_time,
		IN_DIRECTION(latency.connect_p99_ns), .less_is_better = true },
	[MEASURE_SENDER_COST] = { IN_SUMMARY(sender_cost), "sender's CPU", as_cost,
		.derive = sender_cost, .less_is_better = true },
	[MEASURE_RECEIVER_COST] = { IN_SUMMARY(receiver_cost), "receiver's CPU", as_cost,
		.derive = receiver_cost, .less_is_better = true },
	[MEASURE_LINE_RATE] = { IN_SUMMARY(line_rate), "ceiling", human_bits,
		IN_DIRECTION(line_rate) },
	[MEASURE_OF_LINE_RATE] = { IN_SUMMARY(line_rate_percent), "of ceiling", human_percent,
		IN_DIRECTION(line_rate_percent) },
	[MEASURE_STALL] = { IN_SUMMARY(longest_stall_ns), "longest stall", human_time,
		.derive = longest_stall, .less_is_better = true },
	[MEASURE_IDLE_P50] = { IN_SUMMARY(idle_p50_ns), "idle p50", human_time,
		IN_DIRECTION(under_load.idle.p50_ns), .less_is_better = true },
	[MEASURE_ADDED_DELAY] = { IN_SUMMARY(added_p50_ns), "added delay", human_time_change,
		IN_DIRECTION(under_load.added_p50_ns), .less_is_better = true },
	[MEASURE_LOAD] = { IN_SUMMARY(load_bits_per_second), "load out", human_bits,
		IN_DIRECTION(under_load.bits_per_second) },
	[MEASURE_REVERSE_LOAD] = { IN_SUMMARY(reverse_load_bits_per_second), "load back",
		human_bits, IN_DIRECTION(under_load.reverse_bits_per_second) },
	[MEASURE_SENDER_PACKETS] = { IN_SUMMARY(sender_packets_per_second),
		"tx packets/s", human_whole, IN_DIRECTION(sender.device_packets_per_second) },
	[MEASURE_RECEIVER_PACKETS] = { IN_SUMMARY(receiver_packets_per_second),
		"rx packets/s", human_whole, IN_DIRECTION(receiver.device_packets_per_second) },
	[MEASURE_SENDER_PER_INTERRUPT] = { IN_SUMMARY(sender_packets_per_interrupt),
		"sender's packets/irq", human_tenths, IN_DIRECTION(sender.packets_per_interrupt) },
	[MEASURE_RECEIVER_PER_INTERRUPT] = { IN_SUMMARY(receiver_packets_per_interrupt),
		"receiver's packets/irq", human_tenths,
		IN_DIRECTION(receiver.packets_per_interrupt) },
	[MEASURE_GSO_BYTES] = { IN_SUMMARY(gso_packet_bytes),
		"bytes/GSO packet", human_whole, IN_DIRECTION(sender.gso_packet_bytes) },
	[MEASURE_SENDER_PACKET_BYTES] = { IN_SUMMARY(sender_packet_bytes),
		"bytes/tx packet", human_whole, IN_DIRECTION(sender.device_packet_bytes) },
	[MEASURE_GRO_BYTES] = { IN_SUMMARY(gro_packet_bytes),
		"bytes/GRO packet", human_whole, IN_DIRECTION(receiver.gro_packet_bytes) },
	[MEASURE_SENDER_BUSIEST_QUEUE] = { IN_SUMMARY(sender_busiest_queue_percent),
		"busiest tx queue", human_percent,
		IN_DIRECTION(sender.busiest_queue_percent), .less_is_better = true },
	[MEASURE_RECEIVER_BUSIEST_QUEUE] = { IN_SUMMARY(receiver_busiest_queue_percent),
		"busiest rx queue", human_percent,
		IN_DIRECTION(receiver.busiest_queue_percent), .less_is_better = true },
	[MEASURE_SLOWEST_STREAM] = { IN_SUMMARY(slowest_stream_bits_per_second),
		"slowest stream", human_bits, IN_DIRECTION(slowest_stream_bits_per_second) },
};

/* clang-format on */

double measure_in(const struct measure *measure, const struct direction *direction)
{
	if (measure->derive)
		return measure->derive(direction);
	return value_number(value_at(direction_value(direction), measure->source));
}

void series_add(struct series *series, struct repeat repeat)
{
	series->items = make_room(series->items, series->count, sizeof(repeat));
	series->items[series->count++] = repeat;
}

void series_list_add(struct series_list *list, size_t place, struct repeat repeat)
{
	if (place == list->count) {
		list->items = make_room(list->items, list->count, sizeof(*list->items));
		list->items[list->count++] = (struct series){};
	}
	series_add(&list->items[place], repeat);
}

struct series_list series_by(const struct run_list *runs,
			     char *(*key_of)(const struct repeat *repeat))
{
	struct series_list list = {};
	struct index keys = {};
	struct repeat repeat;

	for_each_item(repeat.run, runs) {
		if (!run_counts(repeat.run))
			continue;
		for_each_item(repeat.direction, &repeat.run->directions)
			series_list_add(&list, index_take(&keys, key_of(&repeat)), repeat);
	}
	index_free(&keys);
	return list;
}

struct heading heading_of(const struct repeat *repeat)
{
	return (struct heading){
		.present = true,
		.from = text_new(text_of(repeat->direction->from)),
		.to = text_new(text_of(repeat->direction->to)),
		.reverse = boolean_of(repeat->direction->reverse.value),
		.sweep = text_map_copy(&repeat->run->sweep),
	};
}

static char *heading_key(const struct repeat *repeat)
{
	struct heading heading = heading_of(repeat);
	char *key = value_key(heading_value(&heading));

	heading_free(&heading);
	return key;
}

struct series_list series_of(const struct run_list *runs)
{
	return series_by(runs, heading_key);
}

void series_list_free(struct series_list *list)
{
	while (list->count)
		free(list->items[--list->count].items);
	free(list->items);
}

struct sample series_sample(const struct series *series, const struct measure *measure)
{
	struct sample sample = { allocate(series->count * sizeof(double)) };
	const struct repeat *repeat;

	for_each_item(repeat, series) {
		sample.values[sample.count] = measure_in(measure, repeat->direction);
		sample.count += fabs(sample.values[sample.count]) < VALUE_MAX;
	}
	return sample;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

struct spread spread_of(struct sample sample)
{
	struct spread spread = { .present = sample.count };
	double *values = sample.values;
	size_t count = sample.count;

	if (count) {
		qsort(values, count, sizeof(*values), by_value);
		spread.median = real_of((values[(count - 1) / 2] + values[count / 2]) / 2);
		spread.min = real_of(values[0]);
		spread.max = real_of(values[count - 1]);
	}
	free(values);
	return spread;
}

struct spread series_spread(const struct series *series, const struct measure *measure)
{
	return spread_of(series_sample(series, measure));
}

struct human setting_as_typed(const char *name, const char *value)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T" };
	bool is_rate = !strcmp(name, "rate") || !strcmp(name, "bitrate") ||
		       !strcmp(name, "load:rate");
	size_t digits = strspn(value, "0123456789"), prefix = 0;

	while (is_rate && digits > 3 * prefix + 3 && prefix + 1 < ARRAY_SIZE(prefixes) &&
	       !strncmp(value + digits - 3 * prefix - 3, "000", 3))
		prefix++;
	return human_format("%.*s%s%s", (int)(digits - 3 * prefix), value, prefixes[prefix],
			    value + digits);
}
