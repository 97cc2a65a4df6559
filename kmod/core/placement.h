/* SPDX-License-Identifier: GPL-2.0 */
/* Which CPU a flow's next worker takes.  Each engine says what it knows of the host. */
#ifndef SGEN_CORE_PLACEMENT_H
#define SGEN_CORE_PLACEMENT_H

#include "settings.h"

#define SGEN_NO_NODE (-1)

struct sgen_cpu {
	/* The engine's to fill in */
	int node;
	u32 core; /* the lowest number among it and its SMT siblings */
	u32 workers; /* of all flows */
	bool online;
	bool allowed; /* named by `cpus`; for `auto`, in the caller's affinity */
	bool isolated;
	bool taken; /* by a worker of this flow */

	/* The policy's own; those of a core are kept with its first CPU */
	bool interrupted;
	bool candidate;
	u32 core_load;
	u32 core_ordinal; /* from 1, among the cores that have a candidate */
};

struct sgen_placement {
	struct sgen_cpu *cpus;
	u32 count;
	bool automatic;
	bool initiates;
};

/* The NICs that may carry a stream: its device, or those under that */
struct sgen_nics {
	u32 count;
	int node; /* SGEN_NO_NODE unless all are on one */
};

static inline void sgen_nics_add(struct sgen_nics *nics, int node)
{
	nics->node = !nics->count++ || nics->node == node ? node : SGEN_NO_NODE;
}

/* Every CPU begins offline and not allowed, as a core of its own on node 0. */
int sgen_placement_init(struct sgen_placement *placement, const struct sgen_settings *settings,
			u32 count);
void sgen_placement_free(struct sgen_placement *placement);
/*
 * The CPU for a stream whose socket last received on @incoming_cpu, which is -1 if
 * it never has.  Returns -ENXIO if the flow has taken all that it may have.
 */
int sgen_placement_choose(struct sgen_placement *placement, const struct sgen_nics *nics,
			  int incoming_cpu);

#endif
