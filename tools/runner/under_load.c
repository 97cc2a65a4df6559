// SPDX-License-Identifier: GPL-2.0
/* A test under load is two: its round trips alone, and then beside its other flows. */
#include "analysis/under_load.h"
#include "runner.h"

static struct run attempt(struct runner *runner, struct test *test, struct sgen_error *error)
{
	if (runner_prepare(runner, test, error))
		return (struct run){};
	return runner_measure(runner, test, error);
}

static struct run attempt_under_load(struct runner *runner, const struct test *test,
				     struct sgen_error *error)
{
	struct test alone = *test, loaded = *test;
	struct run idle, run;

	alone.flow_count = 1;
	alone.flows->name = "idle";
	alone.load_lead_ns = 0;
	idle = attempt(runner, &alone, error);
	if (error->code)
		return idle;

	/* The devices stay as they have been set. */
	memset(loaded.device_settings, 0, sizeof(loaded.device_settings));
	run = attempt(runner, &loaded, error);
	if (run.present) {
		run.load_settings = settings_as_text(&loaded.flows[1].settings);
		under_load_add(&run, first_direction(&idle), expected_ns(&test->flows->settings),
			       error);
	}
	run_free(&idle);
	return run;
}

struct run runner_attempt(struct runner *runner, struct test *test, struct sgen_error *error)
{
	return test->load_lead_ns ? attempt_under_load(runner, test, error) :
				    attempt(runner, test, error);
}
