// SPDX-License-Identifier: GPL-2.0
/* Intervals from the samples to the saved result: cutting, pairing and thinning */
#include "agent/interval_clock.h"
#include "dialects/iperf3/report.h"
#include "model/thinning.h"
#include "runner/pairing.h"
#include "unit.h"

#define ORIGIN (1000 * SECOND)

static void assert_span(struct end_interval interval, u64 start_ms, u64 end_ms, u64 bytes)
{
	assert_true(interval.present);
	assert_int_equal(interval.start_ns.value, start_ms * MS);
	assert_int_equal(interval.elapsed_ns.value, (end_ms - start_ms) * MS);
	assert_int_equal(interval.bytes.value, bytes);
	assert_true(interval.bits_per_second.present);
	assert_int_equal(interval.bits_per_second.value, 8000 * bytes / (end_ms - start_ms));
}

#define assert_absent(record) assert_false((record).present)

static struct sgen_stats sample(enum sgen_state state, u64 elapsed_ms, u64 bytes)
{
	struct sgen_stats stats = {};

	sgen_stats_set(&stats, SGEN_STAT_STATE, state);
	sgen_stats_set(&stats, SGEN_STAT_BYTES, bytes);
	if (elapsed_ms)
		sgen_stats_set(&stats, SGEN_STAT_ELAPSED_NS, elapsed_ms * MS);
	return stats;
}

static struct end_interval cut(struct interval_clock *clock, u64 now_ms, struct sgen_stats stats)
{
	struct end_interval interval;

	if (!interval_clock_cut(clock, &stats, ORIGIN + now_ms * MS, &interval))
		return (struct end_interval){};
	return interval;
}

static void a_dead_start_shows_as_zeros(void **state)
{
	struct interval_clock clock;

	interval_clock_init(&clock, SECOND, TIME_OF_PEER);
	assert_absent(cut(&clock, 0, sample(SGEN_STATE_CONNECTING, 0, 0)));
	interval_clock_set_origin(&clock, ORIGIN);
	assert_int_equal(interval_clock_due(&clock), ORIGIN + SECOND);
	assert_span(cut(&clock, 1000, sample(SGEN_STATE_CONNECTING, 0, 0)), 0, 1000, 0);
	assert_absent(cut(&clock, 1500, sample(SGEN_STATE_RUNNING, 1, 10)));
	assert_span(cut(&clock, 2000, sample(SGEN_STATE_RUNNING, 501, 500)), 1000, 2000, 500);
	assert_absent(cut(&clock, 2000, sample(SGEN_STATE_RUNNING, 501, 500)));
}

/* The link was down for the control connection too. */
static void late_news_of_the_start_still_counts(void **state)
{
	struct interval_clock clock;

	interval_clock_init(&clock, SECOND, TIME_OF_PEER);
	assert_absent(cut(&clock, 2200, sample(SGEN_STATE_CONNECTING, 0, 0)));
	assert_absent(cut(&clock, 2500, sample(SGEN_STATE_RUNNING, 1, 10)));
	interval_clock_set_origin(&clock, ORIGIN);
	assert_span(cut(&clock, 2600, sample(SGEN_STATE_RUNNING, 101, 60)), 0, 2000, 0);
	assert_span(cut(&clock, 2600, sample(SGEN_STATE_RUNNING, 101, 60)), 2000, 2600, 60);
	assert_int_equal(interval_clock_due(&clock), ORIGIN + 3 * SECOND);
}

static void the_time_between_peers_is_one_empty_interval(void **state)
{
	struct interval_clock clock;

	interval_clock_init(&clock, SECOND, TIME_OF_RECEIVER);
	assert_absent(cut(&clock, 1, sample(SGEN_STATE_RUNNING, 1, 10)));
	assert_span(cut(&clock, 1000, sample(SGEN_STATE_LISTENING, 500, 50)), 0, 500, 50);
	assert_absent(cut(&clock, 2000, sample(SGEN_STATE_LISTENING, 500, 50)));
	assert_absent(cut(&clock, 7000, sample(SGEN_STATE_LISTENING, 500, 50)));
	assert_span(cut(&clock, 8000, sample(SGEN_STATE_RUNNING, 8000, 80)), 500, 7000, 0);
	assert_span(cut(&clock, 8000, sample(SGEN_STATE_RUNNING, 8000, 80)), 7000, 8000, 30);
}

static struct end_interval span_of(u64 start_ms, u64 end_ms, u64 bytes)
{
	struct sgen_stats before = {}, after = sample(SGEN_STATE_RUNNING, end_ms, bytes);

	sgen_stats_set(&after, SGEN_STAT_CWND_BYTES, end_ms);
	return end_interval_between(&before, &after, start_ms * MS, end_ms * MS);
}

static void tell(struct pairing *pairing, enum side side, u64 start_ms, u64 end_ms, u64 bytes)
{
	struct end_interval interval = span_of(start_ms, end_ms, bytes);

	pairing_add(pairing, side, &interval);
}

static struct interval take(struct pairing *pairing)
{
	struct interval interval;

	return pairing_take(pairing, &interval) ? interval : (struct interval){};
}

static void assert_pair(struct interval interval, u64 start_ms, u64 end_ms, u64 sent, u64 received)
{
	assert_span(interval.sender, start_ms, end_ms, sent);
	assert_span(interval.receiver, start_ms, end_ms, received);
	assert_int_equal(interval.sender.cwnd_bytes.value, end_ms);
}

static void an_end_that_missed_cuts_is_matched_in_time(void **state)
{
	struct pairing pairing;
	u64 ms;

	pairing_init(&pairing, SECOND, true);
	for (ms = 0; ms < 4000; ms += 1000)
		tell(&pairing, SENDER, ms, ms + 1000, 100);
	assert_absent(take(&pairing));
	tell(&pairing, RECEIVER, 0, 3000, 270);
	assert_pair(take(&pairing), 0, 3000, 300, 270);
	assert_absent(take(&pairing));
	tell(&pairing, RECEIVER, 3000, 4000, 130);
	assert_pair(take(&pairing), 3000, 4000, 100, 130);
	pairing_free(&pairing);
}

static void an_older_agent_may_cut_early(void **state)
{
	struct pairing pairing;
	struct interval interval;

	pairing_init(&pairing, SECOND, false);
	tell(&pairing, SENDER, 0, 1000, 100);
	tell(&pairing, RECEIVER, 0, 970, 97);
	interval = take(&pairing);
	assert_span(interval.sender, 0, 1000, 100);
	assert_span(interval.receiver, 0, 970, 97);
	pairing_free(&pairing);
}

static void the_wait_after_the_run_is_left_out(void **state)
{
	struct pairing pairing;

	pairing_init(&pairing, SECOND, true);
	tell(&pairing, SENDER, 0, 500, 100);
	tell(&pairing, RECEIVER, 0, 1000, 40);
	tell(&pairing, RECEIVER, 1000, 1600, 0);
	assert_absent(take(&pairing));
	pairing_end(&pairing, SENDER, 500 * MS);
	assert_absent(take(&pairing));
	pairing_end(&pairing, RECEIVER, 200 * MS);
	assert_pair(take(&pairing), 0, 500, 100, 40);
	assert_absent(take(&pairing));
	pairing_free(&pairing);
}

static void a_silent_end_costs_no_memory_and_no_counts(void **state)
{
	struct pairing pairing;
	struct interval interval;
	u64 ms, sent = 0;

	pairing_init(&pairing, 10 * MS, true);
	for (ms = 0; ms < 30000; ms += 10)
		tell(&pairing, SENDER, ms, ms + 10, 1);
	assert_in_range(pairing.waiting[SENDER].count, 1, 1024);
	pairing_end(&pairing, SENDER, ms * MS);
	pairing_end(&pairing, RECEIVER, SGEN_NEVER);
	while (pairing_take(&pairing, &interval))
		sent += interval.sender.bytes.value;
	assert_int_equal(sent, 3000);
	pairing_free(&pairing);
}

/* Each interval is 10 ms, with 10 bytes. */
static struct direction direction_of(u64 count, size_t most)
{
	struct direction direction = { .streams.present = true };
	struct interval_keeper keeper = { &direction, most };
	u64 ms;

	for (ms = 0; ms < 10 * count; ms += 10) {
		struct end_interval end = span_of(ms, ms + 10, 10);

		keep_interval(&keeper, &(struct interval){ true, end, end });
		assert_in_range(direction.intervals.count, 1, most);
	}
	return direction;
}

static void assert_even(const struct direction *direction, u64 count)
{
	u64 step = 10 * (direction->intervals_merged.value ?: 1), ms = 0, end;
	const struct interval *interval;

	for_each_item(interval, &direction->intervals) {
		end = min(ms + step, 10 * count);
		assert_pair(*interval, ms, end, end - ms, end - ms);
		ms = end;
	}
	assert_int_equal(ms, 10 * count);
}

static void thinned_intervals_are_even_and_add_up(void **state)
{
	unsigned int i;

	for (i = 0; i < 50; i++) {
		u64 count = 1 + random_below(300), most = 1 + random_below(40);
		struct direction direction = direction_of(count, most);

		assert_int_equal(direction.intervals_merged.present, count > most);
		assert_in_range(direction.intervals.count, min(count, most / 2), most);
		assert_even(&direction, count);
		direction_free(&direction);
	}
}

static void many_runs_keep_to_their_budget(void **state)
{
	struct result_budget budget = { 5000 };
	const struct direction *first = NULL;
	struct direction *direction;
	struct run_list runs = {};
	unsigned int i, j;

	for (i = 0; i < 40; i++) {
		direction = direction_list_append(&run_list_append(&runs)->directions);
		*direction = direction_of(20, 20);
		first = first ?: direction;
		for (j = 0; j < 200; j++)
			stream_list_append(&direction->streams);
		result_budget_add(&budget, &runs);
		assert_in_range(value_count(run_list_value(&runs)) - 1, 1, budget.most);
		assert_even(first, 20);
		/* Ten of them fit whole. */
		assert_int_equal(first->intervals_merged.present, i >= 10);
	}
	assert_int_equal(first->streams_left_out.value, 200);
	assert_int_equal(first->streams.count, 0);
	run_list_free(&runs);
}

/* With that many streams it keeps the least number, though only one is made up here. */
static void an_iperf3_client_merges_all_but_the_omitted(void **state)
{
	struct iperf3_options options = { .host = "far", .json = true };
	struct iperf3_stream stream = {};
	struct iperf3_test test = {
		.options = &options,
		.params = { .udp = true, .streams = 128 },
		.flows = { { .sockets = { &(int){ 5 }, 1 }, .streams = &stream } },
		.flow_count = 1,
		.document = json_pack("{s:[]}", "intervals"),
	};
	json_t *interval, *row;
	size_t i;

	for (i = 1; i <= 3 + INTERVALS_KEPT + 2; i++) {
		stream.now = (struct iperf3_counts){
			.end = i, .bytes = 100 * i, .packets = 4 * i, .lost = i
		};
		test.omitting = i <= 3;
		iperf3_report_interval(&test);
	}
	assert_int_equal(exact(test.document, "intervals_merged"), 2);
	json_array_foreach(json_object_get(test.document, "intervals"), i, interval) {
		row = i % 2 ? json_object_get(interval, "sum") :
			      json_array_get(json_object_get(interval, "streams"), 0);
		assert_int_equal(json_is_true(json_object_get(row, "omitted")), i < 3);
		assert_int_equal(figure(row, "start"), i < 3 ? i : 2 * i - 3);
		assert_int_equal(figure(row, "seconds"), i < 3 ? 1 : 2);
		assert_int_equal(exact(row, "bytes"), i < 3 ? 100 : 200);
		assert_int_equal(figure(row, "bits_per_second"), 800);
		assert_int_equal(figure(row, "lost_percent"), 25);
	}
	assert_int_equal(i, 3 + INTERVALS_KEPT / 2 + 1);
	json_decref(test.document);
}

static const struct CMUnitTest tests[] = {
	TEST(a_dead_start_shows_as_zeros),
	TEST(late_news_of_the_start_still_counts),
	TEST(the_time_between_peers_is_one_empty_interval),
	TEST(an_end_that_missed_cuts_is_matched_in_time),
	TEST(an_older_agent_may_cut_early),
	TEST(the_wait_after_the_run_is_left_out),
	TEST(a_silent_end_costs_no_memory_and_no_counts),
	TEST(thinned_intervals_are_even_and_add_up),
	TEST(many_runs_keep_to_their_budget),
	TEST(an_iperf3_client_merges_all_but_the_omitted),
};

GROUP(intervals)
