// SPDX-License-Identifier: GPL-2.0
/* A test from its start to its end: the flows, their samples and the clock */
#include "report.h"

/* For a client's last data to be acknowledged */
#define DRAIN_PATIENCE_NS (3ULL * NSEC_PER_SEC)
/* For a client to end its test; iperf3's server gives as much. */
#define END_PATIENCE_NS (40ULL * NSEC_PER_SEC)
#define CAP_SLACK_NS (5ULL * NSEC_PER_SEC)
/* A peer that gives up resets its streams, and says why at about the same time. */
#define EXCUSE_NS (200 * NSEC_PER_MSEC)
#define WATCH_STEP_NS (5 * NSEC_PER_MSEC)
/* iperf3's client waits 10 s for the server's results. */
#define CATCH_UP_NS (8ULL * NSEC_PER_SEC)
#define CATCH_UP_QUIET_NS (250 * NSEC_PER_MSEC)

int iperf3_start(struct iperf3_test *test, bool senders, struct sgen_error *error)
{
	struct iperf3_flow *flow;

	if (!senders)
		getrusage(RUSAGE_SELF, &test->before);
	for (flow = test->flows; flow < test->flows + test->flow_count; flow++)
		if (flow->sends == senders &&
		    site_start_shared(test->site, &flow->meter, &flow->settings, &flow->sockets,
				      error))
			return error->code;
	return 0;
}

struct collection {
	const struct iperf3_test *test;
	struct iperf3_flow *flow;
	double seconds;
};

static void collect_row(const struct sgen_row *row, void *context)
{
	const struct collection *collection = context;
	const struct iperf3_params *params = &collection->test->params;
	const struct iperf3_flow *flow = collection->flow;
	bool acked = sgen_stats_has(&row->stats, SGEN_STAT_ACKED_BYTES);
	const u64 *value = row->stats.value;
	struct iperf3_tally *now;

	if (row->index >= flow->sockets.count)
		return;
	now = &flow->streams[row->index].now;
	*now = (struct iperf3_tally){
		.end = collection->seconds,
		.jitter = to_seconds(value[SGEN_STAT_JITTER_NS]),
		.bytes = value[acked ? SGEN_STAT_ACKED_BYTES : SGEN_STAT_BYTES],
		.packets = value[SGEN_STAT_DATAGRAMS] + value[SGEN_STAT_LOST],
		.lost = value[SGEN_STAT_LOST],
		.reordered = value[SGEN_STAT_REORDERED],
		.retransmits = acked ? (s64)value[SGEN_STAT_RETRANSMITS] : -1,
	};
	/* A sink that is timed owes its silences too, which its own clock leaves out. */
	if (meter_is_over(&flow->meter) && !params->omit_ns && value[SGEN_STAT_ELAPSED_NS] &&
	    (flow->sends || iperf3_has_amount(params)))
		now->end = max(to_seconds(value[SGEN_STAT_ELAPSED_NS]),
			       flow->streams[row->index].marked.end);
}

/* From the meter's latest sample, which was taken at @at_ns */
static void collect(const struct iperf3_test *test, struct iperf3_flow *flow, u64 at_ns)
{
	struct collection collection = { test, flow, to_seconds(at_ns - test->started_ns) };

	if (flow->meter.engine)
		flow->meter.engine->ops->rows(flow->meter.engine, collect_row, &collection);
}

static void collect_all(struct iperf3_test *test)
{
	struct iperf3_flow *flow;
	u64 now = now_ns();

	for (flow = test->flows; flow < test->flows + test->flow_count; flow++)
		collect(test, flow, now);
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

	collect_all(test);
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
	if (now < end)
		return end;
	return busy && now < end + DRAIN_PATIENCE_NS ? end + DRAIN_PATIENCE_NS : 0;
}

static int check_overtime(const struct iperf3_test *test, u64 *deadline, struct sgen_error *error)
{
	const struct guard *guard = &test->site->guard;
	u64 cap = test->started_ns + guard->max_duration_ns + CAP_SLACK_NS;

	*deadline = min(cap, sgen_time_after(planned_end(test), END_PATIENCE_NS));
	if (now_ns() < *deadline)
		return 0;
	if (*deadline == cap)
		return guard_check_duration(guard, SGEN_NEVER, error);
	return sgen_fail(error, -ETIMEDOUT, "the client never ended its test");
}

static int sample_flows(struct iperf3_test *test, struct sgen_error *error)
{
	struct iperf3_flow *flow;

	for (flow = test->flows; flow < test->flows + test->flow_count; flow++) {
		struct meter *meter = &flow->meter;

		if (meter_sample(meter, error) ||
		    (meter_is_over(meter) && meter_judge(meter, error)))
			return error->code;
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
		else if (check_overtime(test, &deadline, error))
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

/* iperf3's server may be stuck in a write, and would then never read that the test has ended. */
static void take_overflow(const struct iperf3_test *test, struct iperf3_flow *flow)
{
	struct sgen_settings settings = flow->settings;
	struct sgen_error ignored;

	settings.bytes = SGEN_NEVER;
	site_start_shared(test->site, &flow->overflow, &settings, &flow->sockets, &ignored);
}

void iperf3_halt(struct iperf3_test *test)
{
	struct iperf3_flow *flow;

	collect_all(test);
	for (flow = test->flows; flow < test->flows + test->flow_count; flow++) {
		struct meter *meter = &flow->meter;

		if (!flow->sends && flow_stat(meter, SGEN_STAT_END_REASON) == SGEN_END_BYTES)
			take_overflow(test, flow);
		if (!flow->sends || meter_is_over(meter))
			continue;
		flow_stop(meter);
		/* The wait for a peer that no longer reads is no part of the test. */
		if (test->params.udp ||
		    flow_stat(meter, SGEN_STAT_ACKED_BYTES) == flow_stat(meter, SGEN_STAT_BYTES))
			collect(test, flow, now_ns());
	}
}

/* After an omitted part the two ends' counts of TCP differ, and only silence tells. */
static bool has_everything(const struct iperf3_test *test, const struct iperf3_flow *flow)
{
	const struct iperf3_params *params = &test->params;
	u64 sent = 0;
	u32 i;

	for (i = 0; i < flow->sockets.count; i++)
		sent += params->udp ? flow->streams[i].peer_packets : flow->streams[i].peer.bytes;
	return (params->udp || !params->omit_ns) &&
	       flow_stat(&flow->meter, params->udp ? SGEN_STAT_DATAGRAMS : SGEN_STAT_BYTES) >= sent;
}

/* The sender has told its total, and the sink was there to the end. */
static void add_tail(struct iperf3_flow *flow)
{
	u32 i;

	for (i = 0; flow->settings.protocol == SGEN_UDP && i < flow->sockets.count; i++) {
		struct iperf3_tally *now = &flow->streams[i].now;
		s64 tail = max_t(s64, flow->streams[i].peer_packets - now->packets, 0);

		now->packets += tail;
		now->lost += tail;
	}
}

static void await_stragglers(const struct iperf3_test *test, struct iperf3_flow *flow)
{
	u64 heard_ns = now_ns(), give_up = heard_ns + CATCH_UP_NS, counted = 0;
	/* TCP will bring all that was sent, however long it pauses. */
	u64 quiet_ns = test->params.udp || test->params.omit_ns ? CATCH_UP_QUIET_NS : CATCH_UP_NS;
	struct meter *meter = &flow->meter;
	struct sgen_error ignored;
	u32 i;

	for (i = 0; i < flow->sockets.count; i++)
		counted += flow->streams[i].now.bytes;
	while (flow_wait(meter, -1, now_ns() + NSEC_PER_MSEC, &ignored) == FLOW_DEADLINE) {
		if (flow_stat(meter, SGEN_STAT_BYTES) > counted) {
			counted = flow_stat(meter, SGEN_STAT_BYTES);
			heard_ns = now_ns();
		}
		if (has_everything(test, flow) || now_ns() >= min(give_up, heard_ns + quiet_ns))
			break;
	}
	flow_stop(meter);
	collect(test, flow, heard_ns);
}

void iperf3_catch_up(struct iperf3_test *test)
{
	bool is_client = test->options->host;
	struct iperf3_flow *flow;

	for (flow = test->flows; flow < test->flows + test->flow_count; flow++) {
		if (!flow->sends && !is_client)
			await_stragglers(test, flow);
		if (!flow->sends &&
		    (!is_client || flow_stat(&flow->meter, SGEN_STAT_END_REASON) == SGEN_END_IDLE))
			add_tail(flow);
	}
}
