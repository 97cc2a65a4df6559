/* SPDX-License-Identifier: GPL-2.0 */
/* The runs of one command, from the checks before the first to the verdict after the last */
#ifndef SGEN_CLI_PLAN_H
#define SGEN_CLI_PLAN_H

#include "model/thinning.h"
#include "output/progress.h"
#include "sweep.h"

#define PLAN_STEPS_MAX 100000

struct plan {
	struct options *options;
	json_t *document;
	json_t *runs;
	struct sweep sweep;
	struct key key;
	struct progress progress;
	struct result_budget budget;
	double planned_runs;
	u64 round; /* from 1 */
	struct sgen_error error; /* the first failure, or an interrupt */
	bool over;
	bool told_of_fragments;

	/* For commands with one peer */
	struct runner runner;
	const struct point *open_for; /* NULL while the runner is closed */
	bool live; /* print intervals as text */
};

/* Find what mistakes can be found before any peer is troubled.  Returns an exit status. */
int plan_begin(struct plan *plan, struct options *options, json_t *document,
	       struct sgen_error *error);
/* Round by round, so that drift falls on all points alike */
void plan_repeat(struct plan *plan, void (*measure)(struct plan *plan, struct point *point));
/* Plan for @steps at each point in each round, each of about @runs_in_step runs. */
int plan_count_runs(struct plan *plan, u64 steps, double runs_in_step, struct sgen_error *error);
/* Sum up, and judge by any thresholds.  Returns the exit status. */
int plan_judge(struct plan *plan, struct sgen_error *error);
/* The exit status that the failures come to */
int plan_status(const struct plan *plan, struct sgen_error *error);
/* Due even if campaign_begin() failed */
void plan_end(struct plan *plan);

struct peer_options plan_peer_options(const struct plan *plan, const struct options *options);
/* Run @test with the one peer.  Returns as measure_run() does; a failure marks @point. */
json_t *plan_test(struct plan *plan, struct point *point, struct test *test);
/* The same in two halves.  To forget a failed attempt, disconnect instead of recording it. */
json_t *plan_attempt(struct plan *plan, const struct point *point, struct test *test,
		     struct sgen_error *error);
void plan_record(struct plan *plan, struct point *point, json_t *run,
		 const struct sgen_error *error);
void plan_disconnect(struct plan *plan);
/* Take over @run, which may be NULL. */
void plan_add(struct plan *plan, const struct point *point, json_t *run);
/* Between runs: keep what --save would, in case the next takes the machine down. */
void plan_checkpoint(const struct plan *plan);
/* @from and @to are NULL but in a matrix. */
void plan_fail(struct plan *plan, const struct point *point, const char *from, const char *to,
	       const struct sgen_error *cause);

/* Set up @test, with the size that --frame-size comes to on this path. */
int prepare_run(struct runner *runner, const struct options *options, struct test *test,
		struct sgen_error *error);
/* Returns the run, if it got so far as to be one, even on failure. */
json_t *measure_run(struct runner *runner, const struct options *options, const struct test *test,
		    struct sgen_error *error);

/* check.c: refuse a command line, and each point of its sweep, that cannot work */
int check_peer_flags(const struct options *options, struct sgen_error *error);
int check_sweep(struct sweep *sweep, struct sgen_error *error);
/* Do the other settings suit the datapath of that end? */
int check_datapath(const struct test *test, enum end end, struct sgen_error *error);
/* A duration for a test that was given no limit */
void default_duration(struct options *options, u64 duration_ns);
bool has_thresholds(const struct thresholds *thresholds);

#endif
