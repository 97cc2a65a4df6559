/* SPDX-License-Identifier: GPL-2.0 */
/* A process's view of the CPUs and NICs, for the core's placement of workers */
#ifndef SGEN_ENGINE_USER_TOPOLOGY_H
#define SGEN_ENGINE_USER_TOPOLOGY_H

#include <sched.h>

#include "core/placement.h"

struct user_topology {
	const struct sgen_settings *settings;
	struct sgen_placement placement;
	int claims; /* from user_claims_open() */
	/* Of the last stream, since the next is likely to have the same */
	char device[IFNAMSIZ];
	struct sgen_nics nics;
	bool knows_nics;
};

/* user_topology.c; @allowed is what `cpus` names, or else the caller's affinity. */
int user_topology_init(struct user_topology *topology, const struct sgen_settings *settings,
		       const cpu_set_t *allowed, struct sgen_error *error);
/* The CPU for a new worker for that socket, which counts as being there; else -ENXIO */
int user_topology_claim(struct user_topology *topology, int fd);
/* This gives up every claim.  It may be repeated, and needs no user_topology_init(). */
void user_topology_free(struct user_topology *topology);

/* user_claims.c: the workers of all processes.  Closing the descriptor ends its claims. */
int user_claims_open(void);
/* As sgen_placement_choose(), but it first counts the workers, and then claims its choice. */
int user_claims_choose(int claims, struct sgen_placement *placement, const struct sgen_nics *nics,
		       int incoming_cpu);

#endif
