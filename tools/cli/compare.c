// SPDX-License-Identifier: GPL-2.0
/* compare: rounds of the three engines on one path, and for UDP of the datapaths too */
#include "plan.h"

#define COMPARE_ROUNDS 5
#define COMPARE_DURATION_NS (5ULL * NSEC_PER_SEC)

static int run_compare(struct options *options, struct document *document, struct sgen_error *error)
{
	struct plan plan = {
		.procedure = PROCEDURE_COMPARE,
		.peer_is_held = options->test.engines[FAR] || options->peer_datapath_given,
	};

	options->repeat = options->repeat ?: COMPARE_ROUNDS;
	default_duration(options, COMPARE_DURATION_NS);
	return run_plan(&plan, options, document, error);
}

const struct command compare_command = {
	.name = "compare",
	.operands = "[PEER]",
	.summary = "compare the CPU cost of the module and of userspace",
	.kind = FOR_COMPARE,
	.run = run_compare,
};
