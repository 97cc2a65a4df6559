// SPDX-License-Identifier: GPL-2.0
#include "agent/meter.h"
#include "campaign.h"
#include "output/report.h"
#include "output/tables.h"
#include "results/store.h"

/* --json-stream has printed every interval by the time that its last line repeats them. */
#define INTERVALS_REPEATED 500

static void on_interval(const json_t *direction, const json_t *interval, void *context)
{
	struct campaign *campaign = context;
	const struct test *test = &campaign->options->test;
	json_t *line;

	if (campaign->live)
		print_both_intervals(direction, interval, test->both_ways, test->interval_ns);
	if (campaign->options->format != FORMAT_LINES)
		return;
	line = json_pack("{s:s, s:I, s:O}", "event", "interval", "run",
			 (json_int_t)json_array_size(campaign->runs), "reverse",
			 json_object_get(direction, "reverse"));
	json_object_update(line, (json_t *)interval);
	print_json(line, true);
	json_decref(line);
}

int campaign_begin(struct campaign *campaign, struct options *options, json_t *document,
		   struct sgen_error *error)
{
	int end;

	*campaign = (struct campaign){
		.options = options,
		.document = document,
		.runs = json_object_get(document, "runs"),
		.runner = { .on_interval = on_interval, .context = campaign },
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
	    sweep_make(&campaign->sweep, options, error) || check_sweep(&campaign->sweep, error) ||
	    key_load(&campaign->key, options->key_file, error))
		return error->code == -EHOSTUNREACH ? EXIT_FAILED : EXIT_USAGE;
	interrupt_fd();
	return 0;
}

int campaign_plan(struct campaign *campaign, u64 steps, double runs_in_step,
		  struct sgen_error *error)
{
	const struct sweep *sweep = &campaign->sweep;
	double ns = 0;
	size_t i;

	steps *= campaign->options->repeat ?: 1;
	if (steps * sweep->count > CAMPAIGN_STEPS_MAX)
		return sgen_fail(error, -E2BIG, "that makes %llu runs, and the most is %d",
				 steps * sweep->count, CAMPAIGN_STEPS_MAX);
	for (i = 0; i < sweep->count; i++)
		ns += sweep->points[i].options.test.warm_up_ns +
		      expected_ns(&sweep->points[i].options.test.settings);
	campaign->planned_runs = steps * sweep->count *
				 (campaign->options->lossless ? runs_in_step : 1);
	progress_begin(&campaign->progress, steps * sweep->count,
		       campaign->options->lossless ? "searches" : "runs",
		       ns * steps * runs_in_step);
	return 0;
}

void campaign_repeat(struct campaign *campaign,
		     void (*measure)(struct campaign *campaign, struct point *point))
{
	struct point *first = campaign->sweep.points, *point;

	for (campaign->round = 1; campaign->round <= (campaign->options->repeat ?: 1);
	     campaign->round++) {
		for (point = first; !campaign->over && point < first + campaign->sweep.count;
		     point++) {
			if (point->failed)
				progress_skip(&campaign->progress);
			else
				measure(campaign, point);
		}
	}
}

struct peer_options campaign_peer_options(const struct campaign *campaign,
					  const struct options *options)
{
	return (struct peer_options){
		.settings = &options->test.settings,
		.family = options->family,
		.port = options->port,
		.to = options->to,
		.program = options->peer_program ?: "sockgen",
		.loop = options->loop,
		.observers = options->observers,
		.key = campaign->key,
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

static void check_fragments(struct campaign *campaign, const struct point *point,
			    const json_t *direction)
{
	const json_t *facts = json_object_get(json_object_get(direction, "sender"), "facts");
	const json_t *device = json_array_get(json_object_get(facts, "devices"), 0);
	double mtu = figure(facts, "path_mtu") ?: figure(device, "mtu");

	if (campaign->told_of_fragments || !mtu ||
	    point->options.frame_size <= mtu + ETHERNET_OVERHEAD)
		return;
	warn("a frame of %llu bytes does not fit the MTU of %.0f, so it went as fragments",
	     point->options.frame_size, mtu);
	campaign->told_of_fragments = true;
}

/* Only so many runs fit, even without their details; the first shows how many. */
static void check_size(const struct campaign *campaign, const json_t *first)
{
	size_t fitting = RESULT_VALUES_MAX / count_essential_values(first);

	if (keeps_details(campaign->options) && campaign->planned_runs > fitting)
		warn("diff and report read about %zu such runs from a file; this will have %.0f",
		     fitting, campaign->planned_runs);
}

void campaign_add(struct campaign *campaign, const struct point *point, json_t *run)
{
	const json_t *direction = json_array_get(json_object_get(run, "directions"), 0);

	if (!run)
		return;
	json_object_set_new(run, "round", json_integer(campaign->round));
	json_object_set(run, "sweep", point->values);
	if (!json_array_size(campaign->runs) &&
	    json_is_true(json_object_get(direction, "loopback")))
		warn("the traffic went over loopback, so it says nothing about any NIC or driver");
	check_fragments(campaign, point, direction);
	if (!json_array_size(campaign->runs))
		check_size(campaign, run);
	json_array_append_new(campaign->runs, run);
	result_budget_add(&campaign->budget, campaign->runs);
}

void campaign_checkpoint(const struct campaign *campaign)
{
	if (campaign->options->save && json_array_size(campaign->runs))
		results_checkpoint(campaign->options->save, campaign->document);
}

void campaign_fail(struct campaign *campaign, const struct point *point, const char *from,
		   const char *to, const struct sgen_error *cause)
{
	json_t *failure;

	if (cause->code == -EINTR) {
		campaign->error = *cause;
		campaign->over = true;
		return;
	}
	if (!campaign->error.code)
		sgen_fail(&campaign->error, cause->code, "%s%s", point_prefix(point->values).text,
			  cause->text);
	failure = json_pack("{s:o*, s:o*, s:O*, s:o}", "from", from ? text_to_json(from) : NULL,
			    "to", to ? text_to_json(to) : NULL, "sweep", point->values, "error",
			    text_to_json(cause->text));
	json_array_append_new(member(campaign->document, "failures", json_array), failure);
}

void campaign_disconnect(struct campaign *campaign)
{
	if (campaign->open_for)
		runner_close(&campaign->runner);
	campaign->open_for = NULL;
}

/* A server sends only to where it was called from, so a sweep of that calls anew. */
static int connect_for(struct campaign *campaign, const struct point *point,
		       struct sgen_error *error)
{
	struct peer_options peer = campaign_peer_options(campaign, &point->options);
	bool path_varies = sweep_varies(&campaign->sweep, SGEN_SETTING_bind) ||
			   sweep_varies(&campaign->sweep, SGEN_SETTING_device) ||
			   sweep_varies(&campaign->sweep, SGEN_SETTING_mark);
	struct runner fresh = { .on_interval = on_interval, .context = campaign };

	if (campaign->open_for && (campaign->open_for == point || !path_varies))
		return 0;
	campaign_disconnect(campaign);
	memcpy(fresh.noted, campaign->runner.noted, sizeof(fresh.noted));
	campaign->runner = fresh;
	campaign->open_for = point;
	if (!runner_open(&campaign->runner, NULL, point->options.operands[0], &peer, error))
		return 0;
	campaign->over = !path_varies;
	return error->code;
}

json_t *campaign_attempt(struct campaign *campaign, const struct point *point, struct test *test,
			 struct sgen_error *error)
{
	campaign_checkpoint(campaign);
	if (connect_for(campaign, point, error) ||
	    prepare_run(&campaign->runner, &point->options, test, error))
		return NULL;
	return measure_run(&campaign->runner, &point->options, test, error);
}

void campaign_record(struct campaign *campaign, struct point *point, json_t *run,
		     const struct sgen_error *error)
{
	campaign_add(campaign, point, run);
	if (!error->code)
		return;
	campaign_disconnect(campaign);
	point->failed = true;
	if (json_is_true(json_object_get(run, "complete")))
		campaign->over = true;
	else
		campaign_fail(campaign, point, NULL, NULL, error);
}

json_t *campaign_test(struct campaign *campaign, struct point *point, struct test *test)
{
	struct sgen_error error = {};
	json_t *run = campaign_attempt(campaign, point, test, &error);

	campaign_record(campaign, point, run, &error);
	return run;
}

int campaign_status(const struct campaign *campaign, struct sgen_error *error)
{
	size_t failures = json_array_size(json_object_get(campaign->document, "failures"));

	*error = campaign->error;
	if (!error->code)
		return EXIT_MEASURED;
	if (failures > 1 && error->code != -EINTR)
		sgen_fail(error, error->code, "%zu tests failed; the first: %s", failures,
			  campaign->error.text);
	/* A harness would take "cannot run here" for a skip of what did run, too. */
	return json_array_size(campaign->runs) ? EXIT_FAILED : status_of(error);
}

int campaign_judge(struct campaign *campaign, struct sgen_error *error)
{
	const struct thresholds *thresholds = &campaign->options->thresholds;
	json_t *summary = summarise(campaign->runs), *checks, *check;
	int status = campaign_status(campaign, error);
	size_t i;

	campaign_disconnect(campaign);
	json_object_set_new(campaign->document, "summary", summary);
	if (!has_thresholds(thresholds))
		return status;
	if (error->code == -EOPNOTSUPP)
		warn("with a threshold, 'auto' is 'kernel'; see --engine and --peer-engine");
	if (status)
		return status;
	checks = check_thresholds(summary, thresholds);
	json_object_set_new(campaign->document, "thresholds", checks);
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

void campaign_end(struct campaign *campaign)
{
	campaign_disconnect(campaign);
	sweep_free(&campaign->sweep);
}
