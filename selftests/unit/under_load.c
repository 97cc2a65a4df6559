// SPDX-License-Identifier: GPL-2.0
/* When round trips under load make a result, and when they must not */
#include "analysis/under_load.h"
#include "unit.h"

static struct direction idle, *loaded, *load;
static struct run run;

static struct direction round_trips(u64 p50_ns)
{
	return (struct direction){
		.present = true,
		.sender = { .datagrams = integer_of(2000), .began_ns = integer_of(102 * SECOND) },
		.latency = { true, .p50_ns = integer_of(p50_ns), .p99_ns = integer_of(2 * p50_ns) },
	};
}

/* Ten seconds of round trips within 14 of TCP, which raise them from 1 ms to that */
static void begin(u64 p50_ns)
{
	const struct flow_result end = {
		.present = true,
		.bytes = integer_of(1000),
		.streams = integer_of(1),
		.began_ns = integer_of(100 * SECOND),
		.elapsed_ns = integer_of(14 * SECOND),
		.standstill_ns = integer_of(0),
	};

	idle = round_trips(MS);
	*direction_list_append(&run.directions) = round_trips(p50_ns);
	*direction_list_append(&run.directions) = (struct direction){ true, .sender = end,
								      .receiver = end };
	loaded = &run.directions.items[0];
	load = &run.directions.items[1];
}

/* With NULL it is to be a result. */
static void ends_in(const char *message)
{
	struct sgen_error error = {};
	const struct under_load *result;

	under_load_add(&run, &idle, 10 * SECOND, &error);
	result = &first_direction(&run)->under_load;
	if (message ? !strstr(error.text, message) : error.code)
		fail_msg("got '%s'", error.text);
	assert_int_equal(run.complete.value, !message);
	assert_int_equal(result->added_p50_ns.present, !message);
	if (!message)
		assert_int_equal(result->added_p50_ns.value,
				 first_direction(&run)->latency.p50_ns.value - MS);
	assert_int_equal(run.directions.count, 1);
	assert_int_equal(run.load.count, 1);
	run_free(&run);
}

static void the_delay_may_rise_or_fall(void **state)
{
	begin(50 * MS);
	ends_in(NULL);
	begin(MS / 2);
	ends_in(NULL);
}

static void the_load_must_cover_the_round_trips(void **state)
{
	begin(MS);
	load->sender.began_ns.value += 4 * SECOND;
	ends_in("was not running for 2.00 s");
	begin(MS);
	load->sender.elapsed_ns.value = SECOND;
	ends_in("was not running for 10.0 s");
	/* The remote host's clock is another. */
	begin(MS);
	load->reverse = boolean_of(true);
	load->sender.began_ns.value = 1;
	ends_in(NULL);
}

static void the_load_must_have_been_watched(void **state)
{
	begin(MS);
	load->receiver.standstill_ns = (struct integer){};
	ends_in("nothing of the load");
}

static void stalls_count_unless_the_queue_explains_them(void **state)
{
	u64 p50_ns;

	for (p50_ns = MS; p50_ns <= SECOND; p50_ns *= 1000) {
		begin(p50_ns);
		load->longest_stall_ns = integer_of(400 * MS);
		load->receiver.standstill_ns = integer_of(3 * SECOND);
		ends_in(p50_ns == MS ? "stalled for 3.00 s" : NULL);
	}
}

static void one_stream_of_several_may_stall(void **state)
{
	begin(MS);
	load->longest_stall_ns = integer_of(2 * SECOND);
	ends_in("stalled for 2.00 s");
	begin(MS);
	load->longest_stall_ns = integer_of(2 * SECOND);
	load->sender.streams.value = 8;
	ends_in(NULL);
}

static void the_slow_requests_must_not_be_left_out(void **state)
{
	begin(MS);
	loaded->sender.late = integer_of(21);
	ends_in("under load, 21 replies came too late");
	begin(MS);
	loaded->sender.stalled_ns = integer_of(2 * SECOND);
	ends_in("fell 2.00 s behind");
	begin(MS);
	idle.loss_percent = real_of(50);
	ends_in("on the idle path, only");
}

static const struct CMUnitTest tests[] = {
	TEST(the_delay_may_rise_or_fall),      TEST(the_load_must_cover_the_round_trips),
	TEST(the_load_must_have_been_watched), TEST(stalls_count_unless_the_queue_explains_them),
	TEST(one_stream_of_several_may_stall), TEST(the_slow_requests_must_not_be_left_out),
};

GROUP(under_load)
