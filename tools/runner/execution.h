/* SPDX-License-Identifier: GPL-2.0 */
/* A plan while it is being executed, and what its procedures have in common */
#ifndef SGEN_RUNNER_EXECUTION_H
#define SGEN_RUNNER_EXECUTION_H

#include "model/thinning.h"
#include "output/progress.h"
#include "plan.h"
#include "runner.h"

struct execution {
	const struct plan *plan;
	struct document *document;
	struct progress progress;
	struct result_budget budget;
	double planned_runs;
	bool prints_intervals; /* as text */
	bool told_of_fragments;

	u64 round; /* from 1 */
	const struct point *point;
	bool point_failed; /* It is then skipped in the later rounds. */
	struct sgen_error error; /* the first failure, or an interrupt */
	bool over;

	/* A matrix has a runner in each of its processes instead. */
	struct runner runner;
	const struct point *open_for; /* NULL while the runner is closed */
};

/* The procedures, a file each.  They return an exit status. */
int execute_runs(struct execution *execution, struct sgen_error *error);
int execute_searches(struct execution *execution, struct sgen_error *error);
int execute_comparison(struct execution *execution, struct sgen_error *error);
int execute_qualification(struct execution *execution, struct sgen_error *error);
int execute_matrix(struct execution *execution, struct sgen_error *error);

static inline bool prints_text(const struct execution *execution)
{
	return execution->plan->output == OUTPUT_TEXT;
}

static inline bool is_swept(const struct execution *execution)
{
	return execution->plan->points->values.present;
}

/* Expect @steps at each point in each round, each as long as @runs_in_step runs. */
int execution_expect(struct execution *execution, u64 steps, double runs_in_step,
		     struct sgen_error *error);
/* Call @measure for each point, round by round, so that drift falls on all points alike. */
void execution_repeat(struct execution *execution,
		      void (*measure)(struct execution *execution, void *context), void *context);
/* The exit status that the failures come to */
int execution_status(const struct execution *execution, struct sgen_error *error);
/* Sum up, and judge by any thresholds.  Returns the exit status. */
int execution_judge(struct execution *execution, struct sgen_error *error);

/* The rest is about the present point. */

struct peer_options execution_peer_options(const struct execution *execution);
/* Run @test with the plan's peer, which may settle some of its settings. */
struct run execution_attempt(struct execution *execution, struct test *test,
			     struct sgen_error *error);
/*
 * Keep an attempt's run and its failure, and return as execution_add() does.  To forget
 * a failed attempt, disconnect instead.
 */
struct run *execution_record(struct execution *execution, struct run run,
			     const struct sgen_error *error);
void execution_disconnect(struct execution *execution);
/* Take over @run, and return its place, which lasts until the next; or NULL if it is absent. */
struct run *execution_add(struct execution *execution, struct run run);
/* Only a matrix has a @from and a @to. */
void execution_fail(struct execution *execution, const char *from, const char *to,
		    const struct sgen_error *cause);
/* Between runs: keep what --save would, in case the next run takes the machine down. */
void execution_checkpoint(const struct execution *execution);

#endif
