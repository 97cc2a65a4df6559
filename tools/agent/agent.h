/* SPDX-License-Identifier: GPL-2.0 */
/* One end of a test, which does as the runner on its channel says */
#ifndef SGEN_AGENT_H
#define SGEN_AGENT_H

#include "guard.h"
#include "rendezvous.h"

/* TCP and UDP, each both ways */
#define FLOWS_MAX 4
#define SHORTEST_INTERVAL_NS (10 * NSEC_PER_MSEC)

/* What `serve` has decided for a stranger's agent */
struct hosting {
	const struct guard *guard;
	const struct key *key;
	struct sgen_address client; /* the only address that data goes to */
	struct sgen_address local; /* which the client reached */
	struct sgen_address listen; /* which may stand for all of the host's addresses */
	struct port_range ports;
	enum engine_choice engine; /* what `auto` means */
	const char *cpus;
	const char *device;
};

/*
 * Serve until the runner has finished, and return how many tests that was, or
 * fail.  Without @hosting, the runner is trusted as the user themself.
 */
int agent_serve(struct channel *channel, const struct hosting *hosting, struct sgen_error *error);
/* Tell the runner why there will be no more. */
void agent_refuse(struct channel *channel, const struct sgen_error *error);

#endif
