/* SPDX-License-Identifier: GPL-2.0 */
/* Takes a test that is set up from its start to both ends' results */
#ifndef SGEN_RUNNER_PHASE_H
#define SGEN_RUNNER_PHASE_H

#include "runner.h"

/* The control protocol's `result` message, which an end sends for each flow */
#define END_REPORT_FIELDS(F)                     \
	F(error, text, .nullable = true)         \
	F(result, flow_result, .key = "figures") \
	F(streams, stream_list)                  \
	F(histogram, histogram)
DECLARE_RECORD(end_report, END_REPORT_FIELDS);

/* Without @directions, it is the warm-up. */
int run_phase(struct runner *runner, const struct test *test, struct direction_list *directions,
	      struct sgen_error *error);

/* join.c: complete a direction with what it takes out of the reports; either may be absent. */
void join_ends(struct direction *direction, struct end_report *initiator,
	       struct end_report *responder, const struct sgen_settings *settings);

/* runner.c: how it talks to the ends */

/* If this fails, reading from the peer will tell why. */
void runner_tell(struct peer *peer, json_t *message);
/*
 * Wait for a message from either end, and return that end; @message is NULL at
 * the deadline.  A signal, or the loss of a peer, is a failure.
 */
int runner_next_message(struct runner *runner, u64 deadline_ns, json_t **message,
			struct sgen_error *error);
/* Wait for this message from each end in @ends, and keep the last, if asked to. */
int runner_await(struct runner *runner, unsigned int ends, const char *type, json_t **kept,
		 struct sgen_error *error);

#endif
