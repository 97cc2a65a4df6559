// SPDX-License-Identifier: GPL-2.0
/* One run at each point, in each round */
#include "execution.h"
#include "output/brief.h"
#include "output/diagnosis.h"
#include "output/tables.h"

static bool is_single(const struct execution *execution)
{
	return !is_swept(execution) && execution->plan->rounds == 1;
}

static void run_point(struct execution *execution, void *context)
{
	struct test test = execution->point->test;
	struct sgen_error error = {};
	const struct run *run;

	run = execution_record(execution, execution_attempt(execution, &test, &error), &error);
	if (run && prints_text(execution) && !is_single(execution))
		print_step(run, "");
	else if (run && prints_text(execution) && !execution->plan->brief)
		print_run(run);
	if (execution->point_failed)
		progress_skip(&execution->progress);
	else
		progress_advance(&execution->progress, 1);
}

int execute_runs(struct execution *execution, struct sgen_error *error)
{
	const struct document *document = execution->document;
	int status;

	if (execution_expect(execution, 1, 1, error))
		return EXIT_USAGE;
	execution->prints_intervals = prints_text(execution) && !is_swept(execution);
	/* The full form has a row for each stream. */
	if (prints_text(execution) && is_single(execution))
		execution->budget.most = RESULT_VALUES_KEPT;
	execution_repeat(execution, run_point, NULL);
	status = execution_judge(execution, error);
	if (prints_text(execution) && is_swept(execution)) {
		print_sweep(&document->summary, "Sweep");
		print_bypassed_in_any(&document->runs, "");
		print_failures(&document->failures);
		print_differences(&document->differences);
	} else if (prints_text(execution) && execution->plan->brief) {
		print_brief(run_list_at(&document->runs, document->runs.count - 1),
			    &document->summary, status);
	} else if (prints_text(execution) && execution->plan->rounds > 1) {
		print_spreads(&document->summary);
		print_last_findings(&document->runs);
	}
	return status;
}
