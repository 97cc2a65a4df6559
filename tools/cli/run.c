// SPDX-License-Identifier: GPL-2.0
/* run: one test with one peer, or a list of them: repeats, a sweep, a search */
#include <math.h>

#include "analysis/series.h"
#include "model/datapath.h"
#include "output/result.h"
#include "output/tables.h"
#include "plan.h"
#include "runner/search.h"

#define TRIAL_DURATION_NS (5ULL * NSEC_PER_SEC)

static void run_point(struct plan *plan, struct point *point)
{
	const struct options *options = plan->options;
	struct test test = point->options.test;
	json_t *run = plan_test(plan, point, &test);

	if (run && plan->live)
		print_run(run, options->repeat <= 1);
	else if (run && options->format == FORMAT_TEXT)
		print_step(run, "");
	if (!point->failed)
		progress_advance(&plan->progress, 1);
	else
		progress_skip(&plan->progress);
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
static void search_point(struct plan *plan, struct point *point)
{
	const struct options *options = plan->options;
	struct search search = { options->resolution_percent / 100 };
	struct test test = point->options.test;
	struct sgen_error cause;
	double best_rate = 0;
	json_t *best = NULL;
	struct trial trial;

	for (;;) {
		json_t *run = plan_test(plan, point, &test), *mark;

		trial = trial_of(run, fmax(options->thresholds.max_loss_percent, 0));
		mark = json_pack("{s:i, s:b, s:b}", "number", search.trials + 1, "lossless",
				 trial.lossless && !point->failed, "best", false);
		json_object_set_new(run, "trial", mark);
		if (point->failed) {
			progress_skip(&plan->progress);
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
		progress_within(&plan->progress, search_share(&search));
	}
	json_object_set_new(best, "best", json_true());
	if (!best) {
		sgen_fail(&cause, -EDOM,
			  "every trial lost datagrams, down to %s; see --max-loss, or raise -t",
			  human_bits(trial.offered).text);
		plan_fail(plan, point, NULL, NULL, &cause);
	} else if (search.trials == 1 && options->format == FORMAT_TEXT) {
		printf("%sthe first trial passed, so the path may take more than was sent\n",
		       point_prefix(point->values).text);
	}
	progress_advance(&plan->progress, 1);
}

static void print_outcome(const struct plan *plan)
{
	const struct options *options = plan->options;
	const json_t *summary = json_object_get(plan->document, "summary");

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
	if (plan->live && options->repeat > 1)
		print_diagnosis(plan->runs);
	if (!plan->live)
		print_bypassed_in_any(plan->runs, "");
	if (*options->sweeps)
		print_failures(json_object_get(plan->document, "failures"));
}

static int run_run(struct options *options, json_t *document, struct sgen_error *error)
{
	bool text = options->format == FORMAT_TEXT;
	struct plan plan;
	int status;

	if (options->lossless)
		default_duration(options, TRIAL_DURATION_NS);
	status = plan_begin(&plan, options, document, error);
	if (!status &&
	    plan_count_runs(&plan, 1, options->lossless ? SEARCH_USUAL_TRIALS : 1, error))
		status = EXIT_USAGE;
	if (!status) {
		plan.live = text && !*options->sweeps && !options->lossless;
		plan_repeat(&plan, options->lossless ? search_point : run_point);
		status = plan_judge(&plan, error);
		if (text)
			print_outcome(&plan);
	}
	plan_end(&plan);
	return status;
}

const struct command run_command = {
	.name = "run",
	.operands = "PEER",
	.summary = "measure throughput or latency, and report both hosts",
	.kind = FOR_RUN,
	.run = run_run,
};
