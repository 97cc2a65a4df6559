/* SPDX-License-Identifier: GPL-2.0 */
/* A plan is all the tests that one command asks for, and says how they are to be run. */
#ifndef SGEN_RUNNER_PLAN_H
#define SGEN_RUNNER_PLAN_H

#include "analysis/summary.h"
#include "peer.h"
#include "qualify/qualify.h"
#include "test.h"

#define MATRIX_PEERS_MAX 256

/* What is done at each point, in each round */
enum procedure {
	PROCEDURE_RUN, /* one run */
	PROCEDURE_SEARCH, /* trials, to find the highest rate without loss */
	PROCEDURE_COMPARE, /* a run with each engine, and for UDP with each datapath */
	PROCEDURE_MATRIX, /* a run from every sender to every receiver */
	PROCEDURE_QUALIFY, /* a table of cases, each with tests of its own */
};

/* What is printed while the plan is executed */
enum plan_output {
	OUTPUT_NONE,
	OUTPUT_TEXT,
	OUTPUT_JSON_LINES,
};

/* One combination of a sweep's values.  Without a sweep there is one, which has no values. */
struct point {
	struct text_map values;
	struct test test;
	int family; /* of the peer's address, or AF_UNSPEC */
};

struct matrix_host {
	struct text name;
	const char *address; /* for data; NULL to ask the host */
	bool sends;
	bool receives;
};

struct plan {
	enum procedure procedure;
	struct point *points;
	size_t point_count;
	u64 rounds;
	struct text_map labels;
	struct thresholds thresholds;

	struct peer_options peers; /* Each point adds its own settings and family. */
	bool path_varies; /* so the peer is called anew for each point */

	enum plan_output output;
	bool brief; /* Text ends in the short form of a result. */
	bool keeps_details; /* Something will show the intervals and the streams afterwards. */
	const char *save; /* Checkpoints go beside this file, if there is one. */

	/* For a search */
	double resolution;
	/* For a comparison: the peer keeps to one engine and datapath. */
	bool peer_is_held;
	/* For a matrix */
	struct matrix_host hosts[MATRIX_PEERS_MAX];
	size_t host_count;
	bool at_once;
	/* For a qualification, whose tests take only the path and the engines from the point */
	struct qualify_plan qualify;
};

/* Put the runs, and what follows from them, into @document.  Returns an exit status. */
int plan_execute(const struct plan *plan, struct document *document, struct sgen_error *error);
void plan_free(struct plan *plan);

/* Does a matrix have a test from @from to @to? */
static inline bool is_cell(const struct matrix_host *from, const struct matrix_host *to)
{
	return from != to && from->sends && to->receives;
}

#endif
