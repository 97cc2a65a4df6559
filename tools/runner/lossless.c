// SPDX-License-Identifier: GPL-2.0
/* A search at each point for the highest rate without loss */
#include "execution.h"
#include "output/diagnosis.h"
#include "output/tables.h"
#include "search.h"

/* Of several directions, the worst decides. */
static struct trial trial_of(const struct run *run, double allowed_percent)
{
	struct trial trial = { true, 0, INFINITY };
	const struct direction *direction;

	for_each_item(direction, &run->directions) {
		double offered = direction->sender.bits_per_second.value;

		trial.lossless &= measure_in(&measures[MEASURE_LOSS], direction) <= allowed_percent;
		trial.received = fmin(trial.received,
				      measure_in(&measures[MEASURE_THROUGHPUT], direction));
		if (offered > trial.offered) {
			trial.offered = offered;
			trial.datagrams = measured(direction->sender.datagrams);
		}
	}
	return trial;
}

/* Returns false if it failed. */
static bool run_trial(struct execution *execution, struct test *test, unsigned int number,
		      struct trial *trial)
{
	struct sgen_error error = {};
	struct human note;
	struct run *run;

	run = execution_record(execution, execution_attempt(execution, test, &error), &error);
	if (!run)
		return false;
	*trial = trial_of(run, fmax(execution->plan->thresholds.max_loss_percent, 0));
	run->trial = (struct trial_mark){
		.present = true,
		.number = count_of(number),
		.lossless = boolean_of(trial->lossless && !execution->point_failed),
		.best = boolean_of(false),
	};
	if (execution->point_failed)
		return false;
	note = human_format("trial %u, %s offered: ", number, human_bits(trial->offered).text);
	if (prints_text(execution))
		print_step(run, note.text);
	return true;
}

/* Every trial is kept as a run, but only the best of a finished search counts. */
static void search_point(struct execution *execution, void *context)
{
	struct search search = { execution->plan->resolution };
	struct run_list *runs = &execution->document->runs;
	struct test test = execution->point->test;
	struct sgen_error cause;
	double best_rate = 0;
	struct trial trial;
	struct flow *flow;
	ssize_t best = -1;

	for (;;) {
		if (!run_trial(execution, &test, search.trials + 1, &trial)) {
			progress_skip(&execution->progress);
			return;
		}
		if (trial.lossless && trial.received >= best_rate) {
			best_rate = trial.received;
			best = runs->count - 1;
		}
		if (!search_advance(&search, &trial))
			break;
		for_each_flow(flow, &test)
			flow->settings.rate = fmin(ceil(search.rate), SGEN_RATE_MAX);
		progress_within(&execution->progress, search_share(&search));
	}
	if (best >= 0) {
		runs->items[best].trial.best = boolean_of(true);
	} else {
		sgen_fail(&cause, -EDOM,
			  "every trial lost datagrams, down to %s; see --max-loss, or raise -t",
			  human_bits(trial.offered).text);
		execution_fail(execution, NULL, NULL, &cause);
	}
	if (best >= 0 && search.trials == 1 && prints_text(execution))
		printf("%sthe first trial passed, so the path may take more than was sent\n",
		       point_prefix(&execution->point->values).text);
	progress_advance(&execution->progress, 1);
}

int execute_searches(struct execution *execution, struct sgen_error *error)
{
	double allowed_percent = execution->plan->thresholds.max_loss_percent;
	struct human title = human_name("Highest rate without loss");
	const struct document *document = execution->document;
	int status;

	if (execution_expect(execution, 1, SEARCH_USUAL_TRIALS, error))
		return EXIT_USAGE;
	execution_repeat(execution, search_point, NULL);
	status = execution_judge(execution, error);
	if (!prints_text(execution))
		return status;
	if (allowed_percent > 0)
		title = human_format("Highest rate with at most %g%% loss", allowed_percent);
	print_sweep(&document->summary, title.text);
	print_bypassed_in_any(&document->runs, "");
	if (is_swept(execution))
		print_failures(&document->failures);
	print_differences(&document->differences);
	return status;
}
