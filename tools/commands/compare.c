// SPDX-License-Identifier: GPL-2.0
/* compare: rounds of the three engines on one path */
#include "campaign.h"
#include "output/report.h"

#define COMPARE_ROUNDS 5
#define COMPARE_DURATION_NS (5ULL * NSEC_PER_SEC)

static const enum engine_choice engines[] = { ENGINE_KERNEL, ENGINE_USER, ENGINE_PLAIN };

static void run_round(struct campaign *campaign, struct point *point)
{
	struct progress *progress = &campaign->progress;
	unsigned int i;

	for (i = 0; !point->failed && i < ARRAY_SIZE(engines); i++) {
		struct test test = point->options.test;
		const char *name;
		json_t *run;

		/* Each round begins with another, so that none always follows the same. */
		test.engines[NEAR] = engines[(campaign->round - 1 + i) % ARRAY_SIZE(engines)];
		test.engines[FAR] = test.engines[FAR] ?: test.engines[NEAR];
		name = engine_name(test.engines[NEAR]);
		run = campaign_test(campaign, point, &test);
		if (!run)
			return;
		/* To diff and report, this is a sweep over the engine. */
		json_object_set_new(run, "sweep", json_pack("{s:s}", "engine", name));
		json_object_set_new(json_object_get(run, "labels"), "engine", json_string(name));
		if (campaign->options->format == FORMAT_TEXT)
			print_turn(run, progress->done + 1, progress->total);
		if (!point->failed)
			progress_advance(progress, 1);
	}
}

static int conclude(struct campaign *campaign, struct sgen_error *error)
{
	const struct peer *peers = campaign->runner.peers;
	bool one_machine = *peers[NEAR].machine && !strcmp(peers[NEAR].machine, peers[FAR].machine);
	json_t *comparison;

	if (campaign->progress.done >= ARRAY_SIZE(engines)) {
		comparison = compare_engines(campaign->runs, one_machine);
		json_object_set_new(campaign->document, "comparison", comparison);
		if (campaign->options->format == FORMAT_TEXT)
			print_comparison(comparison);
	}
	if (campaign->error.code == -EOPNOTSUPP && peers[FAR].lost)
		warn("--peer-engine user keeps the far end to one engine");
	return campaign_status(campaign, error);
}

static int run_compare(struct options *options, json_t *document, struct sgen_error *error)
{
	struct campaign campaign;
	int status;

	options->repeat = options->repeat ?: COMPARE_ROUNDS;
	default_duration(options, COMPARE_DURATION_NS);
	status = campaign_begin(&campaign, options, document, error);
	if (!status && campaign_plan(&campaign, ARRAY_SIZE(engines), 1, error))
		status = EXIT_USAGE;
	if (!status) {
		campaign_repeat(&campaign, run_round);
		status = conclude(&campaign, error);
	}
	campaign_end(&campaign);
	return status;
}

const struct command compare_command = {
	.name = "compare",
	.operands = "PEER",
	.summary = "the kernel engine against userspace, on one path",
	.kind = FOR_COMPARE,
	.run = run_compare,
};
