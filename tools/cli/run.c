// SPDX-License-Identifier: GPL-2.0
/* run: one test with one peer, or a list of them: repeats, a sweep, a search */
#include "plan.h"

#define TRIAL_DURATION_NS (5ULL * NSEC_PER_SEC)

static int run_run(struct options *options, struct document *document, struct sgen_error *error)
{
	struct plan plan = {
		.procedure = options->lossless ? PROCEDURE_SEARCH : PROCEDURE_RUN,
		.resolution = options->resolution_percent / 100,
	};

	if (options->lossless)
		default_duration(options, TRIAL_DURATION_NS);
	return run_plan(&plan, options, document, error);
}

const struct command run_command = {
	.name = "run",
	.operands = "[PEER]",
	.summary = "measure throughput or latency, and report both hosts",
	.kind = FOR_RUN,
	.run = run_run,
};
