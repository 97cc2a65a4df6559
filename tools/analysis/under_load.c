// SPDX-License-Identifier: GPL-2.0
/*
 * The delay that a load adds.  Both a load that is not there and replies that are not
 * counted would make it seem small, so those fail the run.
 */
#include "series.h"
#include "under_load.h"

/* The part of the time for which the load, or the requests, may be missing */
#define MISSING_SHARE 0.1
/* A TCP receiver gets nothing while a loss is repaired, though the queue stays full. */
#define RECOVERY_ROUND_TRIPS 3
#define LATE_SHARE 0.01
#define LOSS_PERCENT_MAX 50

static int check_round_trips(const struct direction *direction, const char *phase, double span_ns,
			     struct sgen_error *error)
{
	const struct flow_result *requester = &direction->sender;

	if (requester->late.value > LATE_SHARE * requester->datagrams.value)
		return sgen_fail(error, -ENODATA,
				 "%s, %lld replies came too late to be timed; raise --reply-timeout",
				 phase, requester->late.value);
	if (!direction->latency.p50_ns.present || direction->loss_percent.value >= LOSS_PERCENT_MAX)
		return sgen_fail(error, -ENODATA,
				 "%s, only %lld of the requests were answered, so there is no median",
				 phase, direction->latency.transactions.value);
	if (requester->stalled_ns.value > MISSING_SHARE * span_ns)
		return sgen_fail(error, -ENODATA,
				 "%s, the requests fell %s behind their rate; lower -b, or raise --depth",
				 phase, human_time(requester->stalled_ns.value).text);
	return 0;
}

/* The requester and one end of the load are on the local host, and share its clock. */
static double time_outside(const struct direction *load, const struct flow_result *requester,
			   double span_ns)
{
	const struct flow_result *near = load->reverse.value ? &load->receiver : &load->sender;
	double from_ns = (double)near->began_ns.value - requester->began_ns.value;

	return span_ns -
	       fmax(fmin(from_ns + near->elapsed_ns.value, span_ns) - fmax(from_ns, 0), 0);
}

static double time_stalled(const struct direction *load, const struct direction *round_trips)
{
	double idle_ns = round_trips->under_load.idle.p50_ns.value;
	double queue_ns = round_trips->latency.p50_ns.value - idle_ns;
	double stall_ns = load->longest_stall_ns.value;
	double standstill_ns = load->receiver.standstill_ns.value;

	if (load->receiver.datagrams.present)
		return fmax(standstill_ns, stall_ns);
	/* While one TCP stream waits for a timeout, the others keep the queue full. */
	if (load->sender.streams.value == 1)
		standstill_ns = fmax(standstill_ns, stall_ns);
	return stall_ns < idle_ns + RECOVERY_ROUND_TRIPS * queue_ns ? 0 : standstill_ns;
}

static int check_load(const struct direction *load, const struct direction *round_trips,
		      double span_ns, struct sgen_error *error)
{
	double outside_ns = time_outside(load, &round_trips->sender, span_ns);
	double stalled_ns = time_stalled(load, round_trips);
	struct human name = human_format("the load to %.64s", text_of(load->to));

	if (!load->receiver.bytes.value || !load->receiver.standstill_ns.present)
		return sgen_fail(error, -ENODATA,
				 "nothing of %s was seen to arrive, so the added delay is not known",
				 name.text);
	if (outside_ns + stalled_ns <= MISSING_SHARE * span_ns)
		return 0;
	return sgen_fail(error, -ENODATA, "%s %s for %s, so the added delay is not known",
			 name.text, stalled_ns >= outside_ns ? "stalled" : "was not running",
			 human_time(outside_ns + stalled_ns).text);
}

static int check(const struct run *run, const struct direction *idle, double span_ns,
		 struct sgen_error *error)
{
	const struct direction *load;

	if (check_round_trips(idle, "on the idle path", span_ns, error) ||
	    check_round_trips(first_direction(run), "under load", span_ns, error))
		return error->code;
	for_each_item(load, &run->load)
		if (check_load(load, first_direction(run), span_ns, error))
			return error->code;
	return 0;
}

static void note_load(struct under_load *under_load, const struct direction *load)
{
	struct real throughput = real_of(measure_in(&measures[MEASURE_THROUGHPUT], load));

	if (load->reverse.value)
		under_load->reverse_bits_per_second = throughput;
	else
		under_load->bits_per_second = throughput;
	if (load->longest_stall_ns.value >= under_load->longest_stall_ns.value)
		under_load->longest_stall_ns = load->longest_stall_ns;
}

int under_load_add(struct run *run, const struct direction *idle, double span_ns,
		   struct sgen_error *error)
{
	struct under_load *under_load = &run->directions.items->under_load;
	const struct latency *loaded = &first_direction(run)->latency;

	*under_load = (struct under_load){
		.present = true,
		.idle = latency_copy(&idle->latency),
		.idle_loss_percent = idle->loss_percent,
	};
	while (run->directions.count > 1) {
		note_load(under_load, &run->directions.items[1]);
		*direction_list_append(&run->load) = move_out(&run->directions.items[1]);
		direction_list_remove(&run->directions, 1);
	}
	run->complete = boolean_of(!error->code && !check(run, idle, span_ns, error));
	if (error->code)
		return error->code;
	under_load->added_p50_ns = integer_of(loaded->p50_ns.value - idle->latency.p50_ns.value);
	under_load->added_p99_ns = integer_of(loaded->p99_ns.value - idle->latency.p99_ns.value);
	return 0;
}
