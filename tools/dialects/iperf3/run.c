// SPDX-License-Identifier: GPL-2.0
/* A test while it runs: the flows, their samples and the clock */
#include "report.h"

/* For a client's last data to be acknowledged */
#define DRAIN_PATIENCE_NS NSEC_PER_SEC
/* For a client to end its test; iperf3's server gives as much. */
#define END_PATIENCE_NS (40ULL * NSEC_PER_SEC)
#define CAP_SLACK_NS (5ULL * NSEC_PER_SEC)
/* A peer that gives up resets its streams, and says why at about the same time. */
#define EXCUSE_NS (200 * NSEC_PER_MSEC)
#define WATCH_STEP_NS (5 * NSEC_PER_MSEC)

int iperf3_start(struct iperf3_test *test, bool senders, struct sgen_error *error)
{
	struct iperf3_flow *flow;

	if (!senders) {
		if (test->options->file && iperf3_file_open(test, error))
			return error->code;
		getrusage(RUSAGE_SELF, &test->before);
		test->ready_ns = now_ns();
	}
	for (flow = test->flows; flow < test->flows + test->flow_count; flow++)
		if (flow->sends == senders &&
		    local_host_start_shared(test->local, &flow->meter, &flow->settings,
					    &flow->sockets, error))
			return error->code;
	return 0;
}

struct collection {
	const struct iperf3_test *test;
	struct iperf3_flow *flow;
	double seconds;
};

/*
 * A sink's own clock leaves out its silences, and a short test may wait whole in its
 * socket.  So an amount is timed from when the streams were there to take it.
 */
static double final_seconds(const struct collection *collection, const u64 *value)
{
	const struct iperf3_flow *flow = collection->flow;
	const struct iperf3_test *test = collection->test;

	if (flow->sends || value[SGEN_STAT_END_REASON] == SGEN_END_IDLE)
		return to_seconds(value[SGEN_STAT_ELAPSED_NS]);
	if (!iperf3_has_amount(&test->params))
		return collection->seconds;
	if (flow->over_ns)
		return to_seconds(flow->over_ns - test->ready_ns);
	return collection->seconds + to_seconds(test->started_ns - test->ready_ns);
}

static void collect_row(const struct sgen_row *row, void *context)
{
	const struct collection *collection = context;
	const struct iperf3_flow *flow = collection->flow;
	bool acked = sgen_stats_has(&row->stats, SGEN_STAT_ACKED_BYTES);
	const u64 *value = row->stats.value;
	struct iperf3_counts *now;

	if (row->index >= flow->sockets.count)
		return;
	flow->streams[row->index].written = value[SGEN_STAT_BYTES];
	now = &flow->streams[row->index].now;
	*now = (struct iperf3_counts){
		.end = collection->seconds,
		.jitter = to_seconds(value[SGEN_STAT_JITTER_NS]),
		.bytes = value[acked ? SGEN_STAT_ACKED_BYTES : SGEN_STAT_BYTES],
		.packets = value[SGEN_STAT_DATAGRAMS] + value[SGEN_STAT_LOST],
		.lost = value[SGEN_STAT_LOST],
		.reordered = value[SGEN_STAT_REORDERED],
		.retransmits = acked && iperf3_is_tcp(&collection->test->params) ?
				       (s64)value[SGEN_STAT_RETRANSMITS] :
				       -1,
	};
	if (meter_is_over(&flow->meter) && !collection->test->params.omit_ns)
		now->end = max(final_seconds(collection, value),
			       flow->streams[row->index].marked.end);
}

void iperf3_collect(const struct iperf3_test *test, struct iperf3_flow *flow, u64 at_ns)
{
	struct collection collection = { test, flow, to_seconds(at_ns - test->started_ns) };

	if (flow->meter.engine)
		flow->meter.engine->ops->rows(flow->meter.engine, collect_row, &collection);
}

void iperf3_collect_all(struct iperf3_test *test)
{
	struct iperf3_flow *flow;
	u64 now = now_ns();

	for (flow = test->flows; flow < test->flows + test->flow_count; flow++)
		iperf3_collect(test, flow, now);
}

static u64 planned_end(const struct iperf3_test *test)
{
	const struct iperf3_params *params = &test->params;

	return params->time_ns ? test->started_ns + params->omit_ns + params->time_ns : SGEN_NEVER;
}

/* The last interval runs on to the end, so that no sliver follows it. */
static void schedule_interval(struct iperf3_test *test)
{
	u64 period = test->options->interval_ns, omit_end = test->started_ns + test->params.omit_ns;
	u64 from = test->omitting ? test->started_ns : omit_end;
	u64 due = period ? from + ((now_ns() - from) / period + 1) * period : SGEN_NEVER;

	if (test->omitting)
		test->due_ns = min(due, omit_end);
	else
		test->due_ns = due < planned_end(test) ? due : SGEN_NEVER;
}

static void end_interval(struct iperf3_test *test)
{
	struct iperf3_flow *flow;
	u32 i;

	iperf3_collect_all(test);
	iperf3_report_interval(test);
	if (test->omitting && now_ns() >= test->started_ns + test->params.omit_ns) {
		test->omitting = false;
		for (flow = test->flows; flow < test->flows + test->flow_count; flow++)
			for (i = 0; i < flow->sockets.count; i++)
				flow->streams[i].omitted = flow->streams[i].now;
	}
	schedule_interval(test);
}

/* No engine has this limit, so it is watched for, and overshot a little. */
static bool has_amount_after_omitting(const struct iperf3_test *test,
				      const struct iperf3_flow *flow)
{
	u64 bytes = flow_stat(&flow->meter, SGEN_STAT_BYTES);
	u32 i;

	for (i = 0; i < flow->sockets.count; i++)
		bytes -= min_t(u64, bytes, flow->streams[i].omitted.bytes);
	return !test->omitting && bytes >= iperf3_blocks(&test->params) * test->params.length;
}

/* When a client should look again whether its test is over; 0 if it is */
static u64 client_deadline(const struct iperf3_test *test)
{
	bool by_amount = iperf3_has_amount(&test->params), busy = false;
	u64 now = now_ns(), end = planned_end(test);
	const struct iperf3_flow *flow;

	for (flow = test->flows; flow < test->flows + test->flow_count; flow++) {
		if (by_amount && test->params.omit_ns && has_amount_after_omitting(test, flow))
			return 0;
		busy |= (by_amount || flow->sends) && !meter_is_over(&flow->meter);
	}
	if (by_amount)
		return !busy ? 0 : test->params.omit_ns ? now + WATCH_STEP_NS : SGEN_NEVER;
	if (test->options->file && test->flows->sends && !busy)
		return 0;
	if (now < end)
		return end;
	return busy && now < end + DRAIN_PATIENCE_NS ? end + DRAIN_PATIENCE_NS : 0;
}

static int check_overtime(const struct iperf3_test *test, u64 *deadline, struct sgen_error *error)
{
	const struct guard *guard = &test->local->guard;
	u64 cap = test->started_ns + guard->max_duration_ns + CAP_SLACK_NS;

	*deadline = min(cap, sgen_time_after(planned_end(test), END_PATIENCE_NS));
	if (now_ns() < *deadline)
		return 0;
	if (*deadline == cap)
		return guard_check_duration(guard, SGEN_NEVER, error);
	return sgen_fail(error, -ETIMEDOUT, "the client never ended its test");
}

int iperf3_check_rate(const struct iperf3_test *test, double rate, struct sgen_error *error)
{
	if (!test->options->rate_limit || rate <= test->options->rate_limit)
		return 0;
	return sgen_fail(error, -EACCES, "a total of %.0f bit/s is above --server-bitrate-limit",
			 rate);
}

/* Brings @deadline forward to the end of the span. */
static int watch_rate(struct iperf3_test *test, u64 *deadline, struct sgen_error *error)
{
	u64 span = test->options->rate_span_ns, now = now_ns(), bytes = 0;
	double rate = 0;
	u32 i;

	if (!test->options->rate_limit)
		return 0;
	if (now >= test->span_ns + span) {
		for (i = 0; i < test->flow_count; i++)
			bytes += flow_stat(&test->flows[i].meter, SGEN_STAT_BYTES);
		rate = 8.0 * (bytes - test->span_bytes) / to_seconds(now - test->span_ns);
		test->span_ns = now;
		test->span_bytes = bytes;
	}
	*deadline = min(*deadline, test->span_ns + span);
	return iperf3_check_rate(test, rate, error);
}

static int sample_flows(struct iperf3_test *test, struct sgen_error *error)
{
	struct iperf3_flow *flow;

	for (flow = test->flows; flow < test->flows + test->flow_count; flow++) {
		struct meter *meter = &flow->meter;

		if (meter_sample(meter, error) ||
		    (meter_is_over(meter) && meter_judge(meter, error)))
			return iperf3_file_check(test, error) ?: error->code;
		if (meter_is_over(meter) && !flow->over_ns)
			flow->over_ns = now_ns();
		if (flow_stat(meter, SGEN_STAT_END_REASON) == SGEN_END_IDLE &&
		    (flow->settings.count == SGEN_NEVER || !flow_stat(meter, SGEN_STAT_DATAGRAMS)))
			return sgen_fail(error, -ETIMEDOUT, "idle timeout for receiving data");
	}
	return 0;
}

int iperf3_run(struct iperf3_test *test, int listener, struct sgen_error *error)
{
	struct pollfd fds[5] = { { test->control, POLLIN },
				 { interrupt_fd(), POLLIN },
				 { listener, POLLIN } };
	u64 deadline;
	u32 i;

	for (i = 0; i < test->flow_count; i++)
		fds[3 + i] = (struct pollfd){ test->flows[i].meter.engine->wake_fd, POLLIN };
	test->started_ns = now_ns();
	test->span_ns = test->started_ns;
	test->omitting = test->params.omit_ns;
	schedule_interval(test);

	while (!fds[0].revents) {
		if (sample_flows(test, error)) {
			if (poll_until(fds, 1, now_ns() + EXCUSE_NS) <= 0)
				return error->code;
			error->code = 0;
			break;
		}
		if (now_ns() >= test->due_ns)
			end_interval(test);
		if (listener < 0)
			deadline = client_deadline(test);
		else if (check_overtime(test, &deadline, error) ||
			 watch_rate(test, &deadline, error))
			return error->code;
		if (!deadline)
			return 0;
		poll_until(fds, 3 + test->flow_count, min(deadline, test->due_ns));
		if (fds[1].revents)
			return sgen_fail(error, -EINTR, "interrupt - the %s has terminated",
					 listener < 0 ? "client" : "server");
		if (fds[2].revents && !fds[0].revents)
			iperf3_turn_away(listener);
	}
	return 1;
}
