// SPDX-License-Identifier: GPL-2.0
/* run: one test with one peer, or a list of them: repeats, a sweep, a search */
#include <math.h>

#include "campaign.h"
#include "output/datapath.h"
#include "output/report.h"
#include "output/tables.h"
#include "results/series.h"
#include "runner/search.h"

#define TRIAL_DURATION_NS (5ULL * NSEC_PER_SEC)

static void run_point(struct campaign *campaign, struct point *point)
{
	const struct options *options = campaign->options;
	struct test test = point->options.test;
	json_t *run = campaign_test(campaign, point, &test);

	if (run && campaign->live)
		print_run(run, options->repeat <= 1);
	else if (run && options->format == FORMAT_TEXT)
		print_step(run, "");
	if (!point->failed)
		progress_advance(&campaign->progress, 1);
	else
		progress_skip(&campaign->progress);
}

/* With --bidir, the worse direction decides. */
static struct trial trial_of(const json_t *run, double allowed_percent)
{
	struct trial trial = { true, 0, INFINITY };
	json_t *direction;
	size_t i;

	json_array_foreach(json_object_get(run, "directions"), i, direction) {
		double offered = number_in(direction, "sender", "bits_per_second");

		trial.lossless &= measures[MEASURE_LOSS].of(direction) <= allowed_percent;
		trial.received = fmin(trial.received, measures[MEASURE_RATE].of(direction));
		if (offered > trial.offered) {
			trial.offered = offered;
			trial.datagrams = number_in(direction, "sender", "datagrams");
		}
	}
	return trial;
}

static void print_trial(const json_t *run, const struct search *search, const struct trial *trial)
{
	print_step(run, human_format("trial %u, %s offered: ", search->trials + 1,
				     human_bits(trial->offered).text)
				.text);
}

/* Every trial is kept as a run, but only the best of a finished search counts. */
static void search_point(struct campaign *campaign, struct point *point)
{
	const struct options *options = campaign->options;
	struct search search = { options->resolution_percent / 100 };
	struct test test = point->options.test;
	struct sgen_error cause;
	double best_rate = 0;
	json_t *best = NULL;
	struct trial trial;

	for (;;) {
		json_t *run = campaign_test(campaign, point, &test), *mark;

		trial = trial_of(run, fmax(options->thresholds.max_loss_percent, 0));
		mark = json_pack("{s:i, s:b, s:b}", "number", search.trials + 1, "lossless",
				 trial.lossless && !point->failed, "best", false);
		json_object_set_new(run, "trial", mark);
		if (point->failed) {
			progress_skip(&campaign->progress);
			return;
		}
		if (options->format == FORMAT_TEXT)
			print_trial(run, &search, &trial);
		if (trial.lossless && trial.received >= best_rate) {
			best_rate = trial.received;
			best = mark;
		}
		if (!search_advance(&search, &trial))
			break;
		test.settings.rate = fmin(ceil(search.rate), SGEN_RATE_MAX);
		progress_within(&campaign->progress, search_share(&search));
	}
	json_object_set_new(best, "best", json_true());
	if (!best) {
		sgen_fail(&cause, -EDOM,
			  "every trial lost datagrams, down to %s; see --max-loss, or raise -t",
			  human_bits(trial.offered).text);
		campaign_fail(campaign, point, NULL, NULL, &cause);
	} else if (search.trials == 1 && options->format == FORMAT_TEXT) {
		printf("%sthe first trial passed, so the path may take more than was sent\n",
		       point_prefix(point->values).text);
	}
	progress_advance(&campaign->progress, 1);
}

static void print_outcome(const struct campaign *campaign)
{
	const struct options *options = campaign->options;
	const json_t *summary = json_object_get(campaign->document, "summary");

	if (options->lossless && options->thresholds.max_loss_percent > 0)
		print_sweep(summary, human_format("Highest rate with at most %g%% loss",
						  options->thresholds.max_loss_percent)
					     .text);
	else if (options->lossless)
		print_sweep(summary, "Highest rate without loss");
	else if (*options->sweeps)
		print_sweep(summary, "Sweep");
	else if (options->repeat > 1)
		print_spreads(summary);
	if (campaign->live && options->repeat > 1)
		print_diagnosis(campaign->runs);
	if (!campaign->live)
		print_bypassed_in_any(campaign->runs, "");
	if (*options->sweeps)
		print_failures(json_object_get(campaign->document, "failures"));
}

static int run_run(struct options *options, json_t *document, struct sgen_error *error)
{
	bool text = options->format == FORMAT_TEXT;
	struct campaign campaign;
	int status;

	if (options->lossless)
		default_duration(options, TRIAL_DURATION_NS);
	status = campaign_begin(&campaign, options, document, error);
	if (!status &&
	    campaign_plan(&campaign, 1, options->lossless ? SEARCH_USUAL_TRIALS : 1, error))
		status = EXIT_USAGE;
	if (!status) {
		campaign.live = text && !*options->sweeps && !options->lossless;
		campaign_repeat(&campaign, options->lossless ? search_point : run_point);
		status = campaign_judge(&campaign, error);
		if (text)
			print_outcome(&campaign);
	}
	campaign_end(&campaign);
	return status;
}

const struct command run_command = {
	.name = "run",
	.operands = "PEER",
	.summary = "test the path to a peer, and report both ends",
	.kind = FOR_RUN,
	.run = run_run,
};
