// SPDX-License-Identifier: GPL-2.0
#include "analysis/difference.h"
#include "execution.h"
#include "model/store.h"
#include "output/export.h"
#include "output/result.h"

#define STEPS_MAX 100000
#define LOAD_NAME_WIDTH 7

static const struct {
	int (*execute)(struct execution *execution, struct sgen_error *error);
} procedures[] = {
	[PROCEDURE_RUN] = { execute_runs },
	[PROCEDURE_SEARCH] = { execute_searches },
	[PROCEDURE_COMPARE] = { execute_comparison },
	[PROCEDURE_MATRIX] = { execute_matrix },
	[PROCEDURE_QUALIFY] = { execute_qualification },
};

int plan_execute(const struct plan *plan, struct document *document, struct sgen_error *error)
{
	struct execution execution = {
		.plan = plan,
		.document = document,
		.budget.most = plan->keeps_details ? RESULT_VALUES_KEPT : 0,
	};
	int status;

	interrupt_fd();
	status = procedures[plan->procedure].execute(&execution, error);
	execution_disconnect(&execution);
	return status;
}

void plan_free(struct plan *plan)
{
	while (plan->point_count)
		text_map_free(&plan->points[--plan->point_count].values);
	free(plan->points);
	free(plan->peers.deployment.program);
	while (plan->host_count)
		text_free(&plan->hosts[--plan->host_count].name);
	text_map_free(&plan->labels);
}

int execution_expect(struct execution *execution, u64 steps, double runs_in_step,
		     struct sgen_error *error)
{
	const struct plan *plan = execution->plan;
	u64 total = steps * plan->rounds * plan->point_count;
	bool searches = plan->procedure == PROCEDURE_SEARCH;
	double ns = 0;
	size_t i;

	if (total > STEPS_MAX)
		return sgen_fail(error, -E2BIG, "that makes %llu runs, and the most is %d", total,
				 STEPS_MAX);
	for (i = 0; i < plan->point_count; i++) {
		const struct test *test = &plan->points[i].test;

		ns += test_expected_ns(test);
		if (test->load_lead_ns)
			ns += expected_ns(&test->flows->settings);
	}
	execution->planned_runs = total * (searches ? runs_in_step : 1);
	progress_begin(&execution->progress, total, searches ? "searches" : "runs",
		       ns * steps * plan->rounds * runs_in_step);
	return 0;
}

void execution_repeat(struct execution *execution,
		      void (*measure)(struct execution *execution, void *context), void *context)
{
	const struct plan *plan = execution->plan;
	bool *failed = allocate(plan->point_count * sizeof(*failed));
	size_t i;

	for (execution->round = 1; execution->round <= plan->rounds; execution->round++) {
		for (i = 0; !execution->over && i < plan->point_count; i++) {
			execution->point = &plan->points[i];
			execution->point_failed = failed[i];
			if (failed[i])
				progress_skip(&execution->progress);
			else
				measure(execution, context);
			failed[i] = execution->point_failed;
		}
	}
	free(failed);
}

struct peer_options execution_peer_options(const struct execution *execution)
{
	struct peer_options options = execution->plan->peers;

	options.settings = &execution->point->test.flows->settings;
	options.family = execution->point->family;
	return options;
}

static void on_interval(struct runner *runner, const struct flow *flow,
			const struct direction *direction, const struct interval *interval)
{
	const struct execution *execution = container_of(runner, struct execution, runner);
	const struct test *test = &execution->point->test;

	if (execution->prints_intervals)
		print_both_intervals(test->flow_count > 1 ?
					     human_format("%-*s ",
							  test->load_lead_ns ? LOAD_NAME_WIDTH : 0,
							  flow->name)
						     .text :
					     "",
				     interval, test->interval_ns);
	if (execution->plan->output == OUTPUT_JSON_LINES)
		print_interval_event(execution->document->runs.count,
				     test->load_lead_ns ? flow->name : NULL, direction, interval);
}

void execution_disconnect(struct execution *execution)
{
	runner_close(&execution->runner);
	execution->open_for = NULL;
}

/* A server sends only to where it was called from, so a sweep of that calls anew. */
static int connect_for_point(struct execution *execution, struct sgen_error *error)
{
	struct peer_options options = execution_peer_options(execution);
	bool path_varies = execution->plan->path_varies;
	struct runner *runner = &execution->runner;

	if (execution->open_for && (execution->open_for == execution->point || !path_varies))
		return 0;
	execution_disconnect(execution);
	*runner = (struct runner){ .on_interval = on_interval,
				   .noted = { runner->noted[NEAR], runner->noted[FAR] } };
	execution->open_for = execution->point;
	if (!runner_open(runner, &options, error))
		return 0;
	execution->over = !path_varies;
	return error->code;
}

void execution_checkpoint(const struct execution *execution)
{
	if (execution->plan->save && execution->document->runs.count)
		results_checkpoint(execution->plan->save, execution->document);
}

struct run execution_attempt(struct execution *execution, struct test *test,
			     struct sgen_error *error)
{
	execution_checkpoint(execution);
	if (connect_for_point(execution, error))
		return (struct run){};
	return runner_attempt(&execution->runner, test, error);
}

static void check_fragments(struct execution *execution, const struct run *run)
{
	const struct host_snapshot *host = &first_direction(run)->sender.host;
	u64 mtu = host->path_mtu.value ?: device_list_at(&host->devices, 0)->mtu.value;
	u64 frame_size = execution->point->test.flows->frame_size;

	if (execution->told_of_fragments || !mtu || frame_size <= mtu + ETHERNET_OVERHEAD)
		return;
	warn("a frame of %llu bytes does not fit the MTU of %llu, so it went as fragments",
	     frame_size, mtu);
	execution->told_of_fragments = true;
}

/* Only so many runs fit, even without their details; the first shows how many. */
static void check_size(const struct execution *execution, const struct run *first)
{
	size_t fitting = RESULT_VALUES_MAX / count_essential_values(first);

	if (execution->plan->keeps_details && execution->planned_runs > fitting)
		warn("diff and report read about %zu such runs from a file; this will have %.0f",
		     fitting, execution->planned_runs);
}

struct run *execution_add(struct execution *execution, struct run run)
{
	struct run_list *runs = &execution->document->runs;

	if (!run.present)
		return NULL;
	run.labels = text_map_copy(&execution->plan->labels);
	run.round = count_of(execution->round);
	run.sweep = text_map_copy(&execution->point->values);
	if (!runs->count && first_direction(&run)->loopback.value)
		warn("the traffic went over loopback, so it says nothing about any NIC or driver");
	check_fragments(execution, &run);
	if (!runs->count)
		check_size(execution, &run);
	*run_list_append(runs) = run;
	result_budget_add(&execution->budget, runs);
	return &runs->items[runs->count - 1];
}

void execution_fail(struct execution *execution, const char *from, const char *to,
		    const struct sgen_error *cause)
{
	const struct text_map *values = &execution->point->values;
	struct failure *failure;

	if (cause->code == -EINTR) {
		execution->error = *cause;
		execution->over = true;
		return;
	}
	if (!execution->error.code)
		sgen_fail(&execution->error, cause->code, "%s%s", point_prefix(values).text,
			  cause->text);
	failure = failure_list_append(&execution->document->failures);
	failure->heading.from = text_mended(from);
	failure->heading.to = text_mended(to);
	failure->heading.sweep = text_map_copy(values);
	failure->error = text_mended(cause->text);
}

struct run *execution_record(struct execution *execution, struct run run,
			     const struct sgen_error *error)
{
	struct run *kept = execution_add(execution, run);

	if (!error->code)
		return kept;
	execution_disconnect(execution);
	execution->point_failed = true;
	if (run.complete.value)
		execution->over = true;
	else
		execution_fail(execution, NULL, NULL, error);
	return kept;
}

int execution_status(const struct execution *execution, struct sgen_error *error)
{
	const struct document *document = execution->document;

	*error = execution->error;
	if (!error->code)
		return EXIT_MEASURED;
	if (document->failures.count > 1 && error->code != -EINTR)
		sgen_fail(error, error->code, "%zu tests failed; the first: %s",
			  document->failures.count, execution->error.text);
	/* A harness would take "cannot run here" for a skip of what did run, too. */
	return document->runs.count ? EXIT_FAILED : status_of(error);
}

int execution_judge(struct execution *execution, struct sgen_error *error)
{
	const struct thresholds *thresholds = &execution->plan->thresholds;
	struct document *document = execution->document;
	int status = execution_status(execution, error);
	const struct threshold *threshold;

	execution_disconnect(execution);
	document->summary = summarise(&document->runs);
	document->differences = judge_device_sweep(&document->runs);
	if (!has_thresholds(thresholds))
		return status;
	if (error->code == -EOPNOTSUPP)
		warn("with a threshold, 'auto' is 'kernel'; see --engine and --peer-engine");
	if (status)
		return status;
	document->thresholds = check_thresholds(&document->summary, thresholds);
	for_each_item(threshold, &document->thresholds) {
		if (threshold->met.value)
			continue;
		sgen_fail(error, -EDOM, "%smissed %s", point_prefix(&threshold->heading.sweep).text,
			  describe_threshold(threshold).text);
		return EXIT_MISSED;
	}
	return EXIT_MEASURED;
}
