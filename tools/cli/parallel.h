/* SPDX-License-Identifier: GPL-2.0 */
/* Cells of a matrix that run together.  Each has a process, with a runner of its own. */
#ifndef SGEN_CLI_PARALLEL_H
#define SGEN_CLI_PARALLEL_H

#include "plan.h"

struct host {
	char *name;
	const char *address; /* for data; NULL to ask the host */
	bool sends;
	bool receives;
	bool noted; /* it has had its say on which engine it uses */
	struct sgen_error death; /* why it could not be reached; it is not tried again */
};

struct cell {
	struct host *ends[ENDS]; /* the sender is the near end */
	pid_t worker;
	int fd;
};

/* Each cell ends as a run of @campaign, or as one of its failures, or as both. */
void parallel_run(struct plan *plan, const struct point *point, struct cell *cells, size_t count);

#endif
