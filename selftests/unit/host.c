// SPDX-License-Identifier: GPL-2.0
/* The arithmetic of the host's collectors */
#include <linux/perf_event.h>

#include "host/collectors.h"
#include "host/cpu_log.h"
#include "host/devices.h"
#include "unit.h"

/* One CPU, which is half busy from 1 s to 3 s, and fully busy before and after */
static s64 busy_within(u64 from_ms, u64 span_ms, u64 last_ms)
{
	struct cpu_log *log = cpu_log_create();
	struct host_snapshot host = {};
	s64 busy_ns;
	u64 ms;

	for (ms = 0; ms <= last_ms; ms += 100) {
		struct cpu_times times = {};
		struct cpu_list cpus = {};

		times.busy_ns = count_of((ms - (clamp_t(u64, ms, 1000, 3000) - 1000) / 2) * MS);
		*cpu_list_append(&cpus) = times;
		times.cpu = integer_of(0);
		*cpu_list_append(&cpus) = times;
		cpu_log_add(log, ms * MS, cpus);
	}
	cpu_log_report(log, from_ms * MS, span_ms * MS, &host);
	busy_ns = host.busy_ns.value;
	assert_int_equal(host.cpus.count, 1);
	assert_int_equal(host.cpus.items[0].busy_ns.value, busy_ns);
	host_snapshot_free(&host);
	cpu_log_free(log);
	return (busy_ns + MS / 2) / MS;
}

static void cpu_time_is_the_runs_own(void **state)
{
	assert_int_equal(busy_within(1000, 2000, 5000), 1000);
	assert_int_equal(busy_within(950, 2100, 5000), 1100);
	/* The log has had to forget most of its readings. */
	assert_int_equal(busy_within(200, 600000, 610000), 599000);
	/* A start on some other clock still gives a span of the right length. */
	assert_int_equal(busy_within(99000, 1000, 5000), 1000);
}

/* Few test machines count cycles, but all have a clock that perf counts likewise. */
static void counters_of_all_cpus_add_up(void **state)
{
	u64 before = now_ns(), least = 20 * MS;
	struct cpu_counters counters;
	struct integer sum;

	cpu_counters_open(&counters, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	if (!counters.count) {
		print_message("perf events of whole CPUs are not allowed here\n");
		skip();
	}
	assert_int_equal(counters.count, sysconf(_SC_NPROCESSORS_ONLN));
	poll_until(NULL, 0, now_ns() + least);
	sum = cpu_counters_read(&counters);
	assert_in_range(sum.value, least * counters.count * 0.9,
			(now_ns() - before) * counters.count * 1.1);
	cpu_counters_close(&counters);
}

static void a_counter_that_is_new_or_was_reset_is_absent(void **state)
{
	const struct qdisc_counters before = { .bytes = count_of(5),
					       .packets = count_of(7),
					       .drops = count_of(2) };
	struct qdisc_counters after = { true, count_of(9), count_of(6), count_of(2), count_of(1) };

	counters_subtract(&qdisc_counters_schema, &after, &before);
	assert_int_equal(after.bytes.value, 4);
	assert_false(after.packets.present);
	assert_true(after.drops.present && !after.drops.value);
	assert_false(after.overlimits.present);
}

static void driver_counters_are_matched_by_name(void **state)
{
	struct count_map before = {}, after = {};

	*count_map_put(&before, "moved") = count_of(10);
	*count_map_put(&before, "still") = count_of(3);
	*count_map_put(&after, "new") = count_of(99);
	*count_map_put(&after, "still") = count_of(3);
	*count_map_put(&after, "moved") = count_of(15);
	counters_keep_changes(&after, &before);
	assert_int_equal(after.count, 1);
	assert_int_equal(count_map_get(&after, "moved")->value, 5);

	/* Nothing is known of a device that was not read at the beginning. */
	count_map_free(&before);
	counters_keep_changes(&after, &before);
	assert_false(after.present || after.count);
}

static void add_class(struct qdisc_list *qdiscs, const char *handle, u64 packets)
{
	*qdisc_list_append(qdiscs) = (struct qdisc){ .handle = text_new(handle),
						     .place = text_new("class"),
						     .counters.packets = count_of(packets) };
}

static void qdiscs_are_matched_by_handle(void **state)
{
	struct qdisc_list before = {}, after = {};

	add_class(&before, "1:1", 10);
	add_class(&before, "1:2", 20);
	add_class(&after, "1:3", 50);
	add_class(&after, "1:2", 20);
	add_class(&after, "1:1", 25);
	keep_active_qdiscs(&after, &before);
	assert_int_equal(after.count, 1);
	assert_string_equal(text_of(after.items[0].handle), "1:1");
	assert_int_equal(after.items[0].counters.packets.value, 15);
	qdisc_list_free(&before);
	qdisc_list_free(&after);
}

static const struct CMUnitTest tests[] = {
	TEST(cpu_time_is_the_runs_own),
	TEST(counters_of_all_cpus_add_up),
	TEST(a_counter_that_is_new_or_was_reset_is_absent),
	TEST(driver_counters_are_matched_by_name),
	TEST(qdiscs_are_matched_by_handle),
};

GROUP(host)
