// SPDX-License-Identifier: GPL-2.0
#include "agent/meter.h"
#include "model/store.h"
#include "output/result.h"
#include "output/tables.h"
#include "plan.h"

/* --json-stream has printed every interval by the time that its last line repeats them. */
#define INTERVALS_REPEATED 500

static void on_interval(const json_t *direction, const json_t *interval, void *context)
{
	struct plan *plan = context;
	const struct test *test = &plan->options->test;
	json_t *line;

	if (plan->live)
		print_both_intervals(direction, interval, test->both_ways, test->interval_ns);
	if (plan->options->format != FORMAT_LINES)
		return;
	line = json_pack("{s:s, s:I, s:O}", "event", "interval", "run",
			 (json_int_t)json_array_size(plan->runs), "reverse",
			 json_object_get(direction, "reverse"));
	json_object_update(line, (json_t *)interval);
	print_json(line, true);
	json_decref(line);
}

int plan_begin(struct plan *plan, struct options *options, json_t *document,
	       struct sgen_error *error)
{
	int end;

	*plan = (struct plan){
		.options = options,
		.document = document,
		.runs = json_object_get(document, "runs"),
		.runner = { .on_interval = on_interval, .context = plan },
		.budget.most = keeps_details(options) ? RESULT_VALUES_KEPT : 0,
	};
	if (options->format == FORMAT_LINES && !options->save)
		options->test.intervals_kept = INTERVALS_REPEATED;
	else if (keeps_details(options))
		options->test.intervals_kept = INTERVALS_KEPT;
	/* A verdict must not depend on whether the module happened to be loaded. */
	for (end = NEAR; has_thresholds(&options->thresholds) && end < ENDS; end++)
		options->test.engines[end] = options->test.engines[end] ?: ENGINE_KERNEL;
	if (((options->command->kind & FOR_ONE_PEER) && check_peer_flags(options, error)) ||
	    sweep_make(&plan->sweep, options, error) || check_sweep(&plan->sweep, error) ||
	    key_load(&plan->key, options->key_file, error))
		return error->code == -EHOSTUNREACH ? EXIT_FAILED : EXIT_USAGE;
	interrupt_fd();
	return 0;
}

int plan_count_runs(struct plan *plan, u64 steps, double runs_in_step, struct sgen_error *error)
{
	const struct sweep *sweep = &plan->sweep;
	double ns = 0;
	size_t i;

	steps *= plan->options->repeat ?: 1;
	if (steps * sweep->count > PLAN_STEPS_MAX)
		return sgen_fail(error, -E2BIG, "that makes %llu runs, and the most is %d",
				 steps * sweep->count, PLAN_STEPS_MAX);
	for (i = 0; i < sweep->count; i++)
		ns += sweep->points[i].options.test.warm_up_ns +
		      expected_ns(&sweep->points[i].options.test.settings);
	plan->planned_runs = steps * sweep->count * (plan->options->lossless ? runs_in_step : 1);
	progress_begin(&plan->progress, steps * sweep->count,
		       plan->options->lossless ? "searches" : "runs", ns * steps * runs_in_step);
	return 0;
}

void plan_repeat(struct plan *plan, void (*measure)(struct plan *plan, struct point *point))
{
	struct point *first = plan->sweep.points, *point;

	for (plan->round = 1; plan->round <= (plan->options->repeat ?: 1); plan->round++) {
		for (point = first; !plan->over && point < first + plan->sweep.count; point++) {
			if (point->failed)
				progress_skip(&plan->progress);
			else
				measure(plan, point);
		}
	}
}

struct peer_options plan_peer_options(const struct plan *plan, const struct options *options)
{
	return (struct peer_options){
		.settings = &options->test.settings,
		.family = options->family,
		.port = options->port,
		.to = options->to,
		.program = options->peer_program ?: "sockgen",
		.loop = options->loop,
		.observers = options->observers,
		.key = plan->key,
		.silence_ns = options->timeout_ns ?: CONTROL_SILENCE_NS,
	};
}

int prepare_run(struct runner *runner, const struct options *options, struct test *test,
		struct sgen_error *error)
{
	bool ipv6 = runner->peers[FAR].address.family == SGEN_FAMILY_IPV6;

	if (options_fit_frame(options, &test->settings, ipv6, error))
		return error->code;
	integrity_choose_payload(runner, test);
	return runner_prepare(runner, test, error);
}

json_t *measure_run(struct runner *runner, const struct options *options, const struct test *test,
		    struct sgen_error *error)
{
	char address[SGEN_ADDRESS_TEXT], started[sizeof("2000-01-01T00:00:00Z")];
	struct sgen_address peer = runner->peers[FAR].address;
	json_t *directions = json_array();
	time_t now = time(NULL);
	bool complete;

	strftime(started, sizeof(started), "%FT%TZ", gmtime(&now));
	complete = !runner_measure(runner, test, directions, error);
	if (!json_array_size(directions)) {
		json_decref(directions);
		return NULL;
	}
	/* That is how a test without a limit ends. */
	if (error->code == -EINTR && runs_until_stopped(&test->settings))
		complete = has(json_array_get(directions, 0), "receiver");
	peer.has_port = false;
	return json_pack("{s:o, s:o, s:s, s:o, s:I, s:b, s:o}", "settings",
			 settings_to_json(&test->settings), "labels", json_copy(options->labels),
			 "started", started, "peer_address",
			 text_to_json(sgen_address_format(&peer, address)), "warm_up_ns",
			 (json_int_t)test->warm_up_ns, "complete", complete, "directions",
			 directions);
}

static void check_fragments(struct plan *plan, const struct point *point, const json_t *direction)
{
	const json_t *facts = json_object_get(json_object_get(direction, "sender"), "facts");
	const json_t *device = json_array_get(json_object_get(facts, "devices"), 0);
	double mtu = figure(facts, "path_mtu") ?: figure(device, "mtu");

	if (plan->told_of_fragments || !mtu || point->options.frame_size <= mtu + ETHERNET_OVERHEAD)
		return;
	warn("a frame of %llu bytes does not fit the MTU of %.0f, so it went as fragments",
	     point->options.frame_size, mtu);
	plan->told_of_fragments = true;
}

/* Only so many runs fit, even without their details; the first shows how many. */
static void check_size(const struct plan *plan, const json_t *first)
{
	size_t fitting = RESULT_VALUES_MAX / count_essential_values(first);

	if (keeps_details(plan->options) && plan->planned_runs > fitting)
		warn("diff and report read about %zu such runs from a file; this will have %.0f",
		     fitting, plan->planned_runs);
}

void plan_add(struct plan *plan, const struct point *point, json_t *run)
{
	const json_t *direction = json_array_get(json_object_get(run, "directions"), 0);

	if (!run)
		return;
	json_object_set_new(run, "round", json_integer(plan->round));
	json_object_set(run, "sweep", point->values);
	if (!json_array_size(plan->runs) && json_is_true(json_object_get(direction, "loopback")))
		warn("the traffic went over loopback, so it says nothing about any NIC or driver");
	check_fragments(plan, point, direction);
	if (!json_array_size(plan->runs))
		check_size(plan, run);
	json_array_append_new(plan->runs, run);
	result_budget_add(&plan->budget, plan->runs);
}

void plan_checkpoint(const struct plan *plan)
{
	if (plan->options->save && json_array_size(plan->runs))
		results_checkpoint(plan->options->save, plan->document);
}

void plan_fail(struct plan *plan, const struct point *point, const char *from, const char *to,
	       const struct sgen_error *cause)
{
	json_t *failure;

	if (cause->code == -EINTR) {
		plan->error = *cause;
		plan->over = true;
		return;
	}
	if (!plan->error.code)
		sgen_fail(&plan->error, cause->code, "%s%s", point_prefix(point->values).text,
			  cause->text);
	failure = json_pack("{s:o*, s:o*, s:O*, s:o}", "from", from ? text_to_json(from) : NULL,
			    "to", to ? text_to_json(to) : NULL, "sweep", point->values, "error",
			    text_to_json(cause->text));
	json_array_append_new(member(plan->document, "failures", json_array), failure);
}

void plan_disconnect(struct plan *plan)
{
	if (plan->open_for)
		runner_close(&plan->runner);
	plan->open_for = NULL;
}

/* A server sends only to where it was called from, so a sweep of that calls anew. */
static int connect_for(struct plan *plan, const struct point *point, struct sgen_error *error)
{
	struct peer_options peer = plan_peer_options(plan, &point->options);
	bool path_varies = sweep_varies(&plan->sweep, SGEN_SETTING_bind) ||
			   sweep_varies(&plan->sweep, SGEN_SETTING_device) ||
			   sweep_varies(&plan->sweep, SGEN_SETTING_mark);
	struct runner fresh = { .on_interval = on_interval, .context = plan };

	if (plan->open_for && (plan->open_for == point || !path_varies))
		return 0;
	plan_disconnect(plan);
	memcpy(fresh.noted, plan->runner.noted, sizeof(fresh.noted));
	plan->runner = fresh;
	plan->open_for = point;
	if (!runner_open(&plan->runner, NULL, point->options.operands[0], &peer, error))
		return 0;
	plan->over = !path_varies;
	return error->code;
}

json_t *plan_attempt(struct plan *plan, const struct point *point, struct test *test,
		     struct sgen_error *error)
{
	plan_checkpoint(plan);
	if (connect_for(plan, point, error) ||
	    prepare_run(&plan->runner, &point->options, test, error))
		return NULL;
	return measure_run(&plan->runner, &point->options, test, error);
}

void plan_record(struct plan *plan, struct point *point, json_t *run,
		 const struct sgen_error *error)
{
	plan_add(plan, point, run);
	if (!error->code)
		return;
	plan_disconnect(plan);
	point->failed = true;
	if (json_is_true(json_object_get(run, "complete")))
		plan->over = true;
	else
		plan_fail(plan, point, NULL, NULL, error);
}

json_t *plan_test(struct plan *plan, struct point *point, struct test *test)
{
	struct sgen_error error = {};
	json_t *run = plan_attempt(plan, point, test, &error);

	plan_record(plan, point, run, &error);
	return run;
}

int plan_status(const struct plan *plan, struct sgen_error *error)
{
	size_t failures = json_array_size(json_object_get(plan->document, "failures"));

	*error = plan->error;
	if (!error->code)
		return EXIT_MEASURED;
	if (failures > 1 && error->code != -EINTR)
		sgen_fail(error, error->code, "%zu tests failed; the first: %s", failures,
			  plan->error.text);
	/* A harness would take "cannot run here" for a skip of what did run, too. */
	return json_array_size(plan->runs) ? EXIT_FAILED : status_of(error);
}

int plan_judge(struct plan *plan, struct sgen_error *error)
{
	const struct thresholds *thresholds = &plan->options->thresholds;
	json_t *summary = summarise(plan->runs), *checks, *check;
	int status = plan_status(plan, error);
	size_t i;

	plan_disconnect(plan);
	json_object_set_new(plan->document, "summary", summary);
	if (!has_thresholds(thresholds))
		return status;
	if (error->code == -EOPNOTSUPP)
		warn("with a threshold, 'auto' is 'kernel'; see --engine and --peer-engine");
	if (status)
		return status;
	checks = check_thresholds(summary, thresholds);
	json_object_set_new(plan->document, "thresholds", checks);
	json_array_foreach(checks, i, check) {
		if (!json_is_true(json_object_get(check, "met"))) {
			sgen_fail(error, -EDOM, "%smissed %s",
				  point_prefix(json_object_get(check, "sweep")).text,
				  describe_check(check).text);
			return EXIT_MISSED;
		}
	}
	return EXIT_MEASURED;
}

void plan_end(struct plan *plan)
{
	plan_disconnect(plan);
	sweep_free(&plan->sweep);
}
