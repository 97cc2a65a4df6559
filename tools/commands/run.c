// SPDX-License-Identifier: GPL-2.0
/* run and compare: each builds a list of tests for the runner, and reports on them */
#include <math.h>

#include "agent/meter.h"
#include "commands.h"
#include "core/plan.h"
#include "output/json.h"
#include "output/report.h"

#define COMPARE_ROUNDS 5
#define COMPARE_DURATION_NS (5ULL * NSEC_PER_SEC)

struct campaign {
	struct options *options;
	struct runner runner;
	json_t *runs;
	bool interrupted;
	bool live; /* print intervals as text */
};

static bool has_thresholds(const struct thresholds *thresholds)
{
	return !isnan(thresholds->min_rate) || !isnan(thresholds->max_loss_percent) ||
	       !isnan(thresholds->max_p99_ns);
}

static int check_flags(const struct options *options, struct sgen_error *error)
{
	const struct test *test = &options->test;
	bool started = options->loop ||
		       (options->operand_count == 1 && peer_is_started(options->operands[0]));

	if (options->loop && (options->operand_count || options->to))
		return sgen_fail(error, -EINVAL,
				 "--loop is both ends, so takes no peer and no --to");
	if (!options->loop && options->operand_count != 1)
		return sgen_fail(error, -EINVAL,
				 "name one peer: HOST[:PORT], ssh:HOST or netns:NAME");
	if (test->reverse && test->both_ways)
		return sgen_fail(error, -EINVAL, "-R and --bidir exclude each other");
	if (options->to && !started)
		return sgen_fail(error, -EINVAL,
				 "--to is for ssh: and netns: peers; a server takes data where it is called");
	if (options->port >= 0 && started)
		return sgen_fail(error, -EINVAL,
				 "-p is a server's control port; for this peer, see --data-ports");
	if (!isnan(options->thresholds.max_p99_ns) && test->settings.role != SGEN_REQUEST)
		return sgen_fail(error, -EINVAL, "--max-p99 needs --rr");
	if (!isnan(options->thresholds.max_loss_percent) && test->settings.protocol == SGEN_TCP)
		return sgen_fail(error, -EINVAL,
				 "--max-loss is for udp and dccp; tcp loses nothing");
	if (options->timeout_ns && options->timeout_ns < CONTROL_SILENCE_LEAST_NS)
		return sgen_fail(error, -ERANGE, "timeout: the shortest is 2s");
	return 0;
}

/* Find what mistakes can be found before any peer is troubled. */
static int check(struct options *options, struct peer_options *peer, struct sgen_error *error)
{
	const struct test *test = &options->test;
	struct addresses found = { .list[0].family = SGEN_FAMILY_IPV6 };
	struct sgen_settings trial;
	const char *host;

	if (check_flags(options, error) || options_resolve_bind(options, error))
		return error->code;
	host = options->operands[0];
	if (options->loop || peer_is_started(host))
		host = options->to;
	if (host && resolve(host, options->family, options->port, CONTROL_PORT, &found, error))
		return error->code;
	if (host && address_is_wildcard(&found.list[0]))
		return sgen_fail(error, -EINVAL, "'%.48s' names no host", host);
	if (!host && options->family == AF_INET)
		found.list[0].family = SGEN_FAMILY_IPV4;
	trial = test->settings;
	trial.connect = found.list[0];
	if (sgen_settings_check(&trial, false, error) ||
	    sgen_setting_parse(&trial, SGEN_SETTING_cpus, test->peer_cpus ?: "", error) ||
	    sgen_setting_parse(&trial, SGEN_SETTING_device, test->peer_device ?: "", error))
		return error->code;

	if (*trial.file && !test->reverse && access(trial.file, R_OK))
		return sgen_file_failed(trial.file, -errno, error);

	*peer = (struct peer_options){
		.settings = &test->settings,
		.family = options->family,
		.port = options->port,
		.to = options->to,
		.program = options->peer_program ?: "sockgen",
		.loop = options->loop,
		.observers = options->observers,
		.silence_ns = options->timeout_ns ?: CONTROL_SILENCE_NS,
	};
	return key_load(&peer->key, options->key_file, error);
}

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

static int open_campaign(struct campaign *campaign, struct options *options, json_t *document,
			 struct sgen_error *error)
{
	struct peer_options peer;

	*campaign = (struct campaign){ options,
				       { .on_interval = on_interval, .context = campaign },
				       json_object_get(document, "runs") };
	if (check(options, &peer, error))
		return error->code == -EHOSTUNREACH ? EXIT_FAILED : EXIT_USAGE;
	interrupt_fd();
	if (!runner_open(&campaign->runner, NULL, options->operands[0], &peer, error))
		return 0;
	runner_close(&campaign->runner);
	return status_of(error);
}

/* The run, if it got so far as to be one, is the last of the campaign's. */
static json_t *run_test(struct campaign *campaign, const struct test *test,
			struct sgen_error *error)
{
	struct sgen_address peer = campaign->runner.peers[FAR].address;
	json_t *directions = json_array(), *run;
	char address[SGEN_ADDRESS_TEXT];

	runner_run(&campaign->runner, test, directions, error);
	if (!json_array_size(directions)) {
		json_decref(directions);
		return NULL;
	}
	/* That is how a test without a limit ends. */
	campaign->interrupted = error->code == -EINTR;
	if (campaign->interrupted && runs_until_stopped(&test->settings) &&
	    has(json_array_get(directions, 0), "receiver"))
		error->code = 0;
	peer.has_port = false;
	run = json_pack("{s:o, s:o, s:o, s:I, s:b, s:o}", "settings",
			settings_to_json(&test->settings), "labels",
			json_copy(campaign->options->labels), "peer_address",
			text_to_json(sgen_address_format(&peer, address)), "warm_up_ns",
			(json_int_t)test->warm_up_ns, "complete", !error->code, "directions",
			directions);
	if (!json_array_size(campaign->runs) &&
	    json_is_true(json_object_get(json_array_get(directions, 0), "loopback")))
		warn("the traffic went over loopback, so it says nothing about any NIC or driver");
	json_array_append_new(campaign->runs, run);
	return run;
}

static int judge(json_t *document, const json_t *summary, const struct thresholds *thresholds,
		 struct sgen_error *error)
{
	json_t *checks = check_thresholds(summary, thresholds), *check;
	size_t i;

	json_object_set_new(document, "thresholds", checks);
	json_array_foreach(checks, i, check) {
		if (!json_is_true(json_object_get(check, "met"))) {
			sgen_fail(error, -EDOM, "missed %s", describe_check(check).text);
			return EXIT_MISSED;
		}
	}
	return EXIT_MEASURED;
}

static json_t *complete_runs(const json_t *runs)
{
	json_t *complete = json_array(), *run;
	size_t i;

	json_array_foreach(runs, i, run)
		if (json_is_true(json_object_get(run, "complete")))
			json_array_append(complete, run);
	return complete;
}

static int run_run(struct options *options, json_t *document, struct sgen_error *error)
{
	bool judged = has_thresholds(&options->thresholds);
	bool text = options->format == FORMAT_TEXT;
	struct test *test = &options->test;
	json_t *run, *summary, *complete;
	struct campaign campaign;
	int status, end;
	u64 round;

	/* A verdict must not depend on whether the module happened to be loaded. */
	for (end = NEAR; judged && end < ENDS; end++)
		test->engines[end] = test->engines[end] ?: ENGINE_KERNEL;
	status = open_campaign(&campaign, options, document, error);
	if (status)
		return status;
	campaign.live = text;
	for (round = 0; !error->code && !campaign.interrupted && round < (options->repeat ?: 1);
	     round++) {
		run = run_test(&campaign, test, error);
		if (run && text)
			print_run(run, options->repeat <= 1);
	}
	runner_close(&campaign.runner);

	complete = complete_runs(campaign.runs);
	summary = summarise(complete);
	json_decref(complete);
	json_object_set_new(document, "summary", summary);
	if (text && options->repeat > 1)
		print_spreads(summary);
	if (error->code == -EOPNOTSUPP && judged)
		warn("with a threshold, 'auto' is 'kernel'; see --engine and --peer-engine");
	if (error->code)
		return status_of(error);
	return judged ? judge(document, summary, &options->thresholds, error) : EXIT_MEASURED;
}

static int run_compare(struct options *options, json_t *document, struct sgen_error *error)
{
	static const enum engine_choice engines[] = { ENGINE_KERNEL, ENGINE_USER, ENGINE_PLAIN };
	struct sgen_settings *settings = &options->test.settings;
	u64 count = ARRAY_SIZE(engines) * (options->repeat ?: COMPARE_ROUNDS), turn;
	const struct peer *peers;
	struct campaign campaign;
	json_t *run, *complete;
	bool one_machine;
	int status;

	if (settings->duration == SGEN_AUTO && settings->bytes == SGEN_NEVER &&
	    settings->count == SGEN_NEVER)
		settings->duration = COMPARE_DURATION_NS;
	status = open_campaign(&campaign, options, document, error);
	if (status)
		return status;
	for (turn = 0; !error->code && !campaign.interrupted && turn < count; turn++) {
		struct test test = options->test;

		/* Each round begins with another, so that none always follows the same. */
		test.engines[NEAR] =
			engines[(turn + turn / ARRAY_SIZE(engines)) % ARRAY_SIZE(engines)];
		test.engines[FAR] = test.engines[FAR] ?: test.engines[NEAR];
		run = run_test(&campaign, &test, error);
		if (run)
			json_object_set_new(json_object_get(run, "labels"), "engine",
					    json_string(engine_name(test.engines[NEAR])));
		if (run && options->format == FORMAT_TEXT)
			print_turn(run, turn + 1, count);
	}
	runner_close(&campaign.runner);

	peers = campaign.runner.peers;
	one_machine = *peers[NEAR].machine && !strcmp(peers[NEAR].machine, peers[FAR].machine);
	complete = complete_runs(campaign.runs);
	if (json_array_size(complete) >= ARRAY_SIZE(engines))
		json_object_set_new(document, "comparison", compare_engines(complete, one_machine));
	json_decref(complete);
	if (has(document, "comparison") && options->format == FORMAT_TEXT)
		print_comparison(json_object_get(document, "comparison"));
	if (error->code == -EOPNOTSUPP && peers[FAR].lost)
		warn("--peer-engine user keeps the far end to one engine");
	return error->code ? status_of(error) : EXIT_MEASURED;
}

const struct command run_command = {
	.name = "run",
	.operands = "PEER",
	.summary = "test the path to a peer, and report both ends",
	.kind = FOR_RUN,
	.run = run_run,
};

const struct command compare_command = {
	.name = "compare",
	.operands = "PEER",
	.summary = "the kernel engine against userspace, on one path",
	.kind = FOR_COMPARE,
	.run = run_compare,
};
