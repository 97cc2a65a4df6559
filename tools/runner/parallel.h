/* SPDX-License-Identifier: GPL-2.0 */
/* Cells of a matrix that run together.  Each has a process, with a runner of its own. */
#ifndef SGEN_RUNNER_PARALLEL_H
#define SGEN_RUNNER_PARALLEL_H

#include "execution.h"

struct host_state {
	const struct matrix_host *host;
	bool noted; /* It has had its say on which engine it uses. */
	struct sgen_error death; /* why it could not be reached; it is not tried again */
};

struct cell {
	struct host_state *ends[ENDS]; /* The sender is the near end. */
	pid_t worker;
	int fd;
};

/* Each cell ends as a run of the present point, or as one of its failures, or as both. */
void parallel_run(struct execution *execution, struct cell *cells, size_t count);

#endif
