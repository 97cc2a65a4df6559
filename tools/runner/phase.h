/* SPDX-License-Identifier: GPL-2.0 */
/* A test that is set up, from its start to both ends' results */
#ifndef SGEN_RUNNER_PHASE_H
#define SGEN_RUNNER_PHASE_H

#include "runner.h"

/* Without @directions, it is the warm-up. */
int run_phase(struct runner *runner, const struct test *test, json_t *directions,
	      struct sgen_error *error);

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
