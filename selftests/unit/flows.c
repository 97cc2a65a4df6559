// SPDX-License-Identifier: GPL-2.0
/* What the two ends are asked for, when a test's flows differ */
#include "model/json.h"
#include "runner/runner.h"
#include "unit.h"

static const char *setting(const json_t *request, size_t flow, const char *name)
{
	return word(json_array_get(json_object_get(request, "flows"), flow), name);
}

static void each_flow_has_its_own_settings_and_direction(void **state)
{
	const struct test test = {
		.flows = {
			{ "bulk", NEAR, settings_from("streams=3 duration=2 bind=127.0.0.1:7000") },
			{ "rr", FAR, settings_from("role=request duration=5 bind=127.0.0.1:7000") },
		},
		.flow_count = 2,
		.warm_up_ns = SECOND,
	};
	json_t *listen = request_listen(&test);
	json_t *connect = request_connect(&test, &test.flows->settings.bind, NULL);

	assert_string_equal(setting(listen, 0, "role"), "sink");
	assert_string_equal(setting(listen, 0, "streams"), "3");
	assert_string_equal(setting(listen, 0, "duration"), "");
	assert_string_equal(setting(listen, 1, "role"), "request");
	assert_string_equal(setting(listen, 1, "duration"), "5s");
	assert_int_equal(figure(listen, "expected_ns"), 6 * SECOND);

	assert_string_equal(setting(connect, 0, "duration"), "2s");
	assert_string_equal(setting(connect, 1, "role"), "reply");
	assert_string_equal(setting(connect, 1, "streams"), "");
	/* The first flow's streams have taken three ports. */
	assert_string_equal(setting(connect, 1, "bind"), "127.0.0.1:7003");
	json_decref(listen);
	json_decref(connect);
}

static const struct CMUnitTest tests[] = {
	TEST(each_flow_has_its_own_settings_and_direction),
};

GROUP(flows)
