// SPDX-License-Identifier: GPL-2.0
/* How --set is read, and how a sweep of it is judged */
#include "analysis/difference.h"
#include "runner/configure.h"
#include "unit.h"

static void spellings_come_to_one(void **state)
{
	static const char *const cases[][2] = {
		{ "tso=off", "/tso=off" },
		{ " \"RX_Usecs = 50\"\r\n", "/rx-usecs=50" },
		{ "Eth0/ring-tx=1k", "Eth0/ring-tx=1024" },
		{ "channels='MAX'", "/channels=max" },
	};
	struct assignment set;
	struct sgen_error error;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(assignment_parse(cases[i][0], &set, &error), 0);
		assert_string_equal(human_format("%s/%s=%s", set.device, set.name, set.value).text,
				    cases[i][1]);
	}
}

static void mistakes_are_named(void **state)
{
	static const char *const cases[][2] = {
		{ "tso", "is not NAME=VALUE" },
		{ "=on", "is not NAME=VALUE" },
		{ "sixteen-letters-x/mtu=9000", "is not NAME=VALUE" },
		{ "tso=", "tso: '' is not on, off" },
		{ "mtu=-1", "mtu: '-1' is not" },
		{ "mtu=4294968796", "up to 4294967295" },
	};
	struct assignment set;
	struct sgen_error error;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(assignment_parse(cases[i][0], &set, &error), -EINVAL);
		assert_non_null(strstr(error.text, cases[i][1]));
	}
}

static void add_run(struct run_list *runs, const char *key, const char *value, const char *size,
		    double rate)
{
	struct run *run = run_list_append(runs);
	struct direction *direction = direction_list_append(&run->directions);

	text_set(text_map_put(&run->sweep, key), value);
	text_set(text_map_put(&run->sweep, "size"), size);
	direction->receiver.present = true;
	direction->receiver.bits_per_second = real_of(rate);
}

static void each_value_is_set_against_the_first(void **state)
{
	static const char *const values[] = { "0", "50", "100" };
	static const double factors[] = { 1, 0.5, 1 };
	struct difference_list found;
	struct run_list runs = {};
	unsigned int round, i;

	for (round = 0; round < 3; round++) {
		for (i = 0; i < ARRAY_SIZE(values); i++) {
			add_run(&runs, "set:rx-usecs", values[i], "64", 1e6 * factors[i] + round);
			add_run(&runs, "set:rx-usecs", values[i], "1k", 1e9 + round);
		}
	}
	found = judge_device_sweep(&runs);
	assert_int_equal(found.count, 2);
	assert_string_equal(text_of(found.items[0].a), "set:rx-usecs=0");
	assert_string_equal(text_of(found.items[0].b), "set:rx-usecs=50");
	assert_int_equal(found.items[0].verdict.value, VERDICT_REGRESSION);
	/* The other sweep's points are kept apart. */
	assert_int_equal(found.items[0].shifts.count, 2);
	assert_int_equal(found.items[0].shifts.items[1].verdict.value, VERDICT_NO_CLEAR_CHANGE);
	assert_int_equal(found.items[1].verdict.value, VERDICT_NO_CLEAR_CHANGE);
	difference_list_free(&found);
	run_list_free(&runs);

	add_run(&runs, "streams", "1", "64", 1e6);
	add_run(&runs, "streams", "2", "64", 2e6);
	assert_int_equal(judge_device_sweep(&runs).count, 0);
	run_list_free(&runs);
}

static const struct CMUnitTest tests[] = {
	TEST(spellings_come_to_one),
	TEST(mistakes_are_named),
	TEST(each_value_is_set_against_the_first),
};

GROUP(device_settings)
