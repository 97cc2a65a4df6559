/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's view of its CPUs and NICs, for the core's placement of workers */
#ifndef SGEN_TOPOLOGY_H
#define SGEN_TOPOLOGY_H

#include "core/placement.h"

struct sgen_stream;

/* Is every CPU that `cpus` names online? */
int sgen_topology_check(const struct sgen_settings *settings, struct sgen_error *error);
/* In the process that starts the flow, whose affinity `auto` keeps to */
int sgen_topology_init(struct sgen_placement *placement, const struct sgen_settings *settings);
/* The CPU for a new worker, which counts as being there from now on; else -ENXIO */
int sgen_topology_claim(struct sgen_placement *placement, struct sgen_stream *stream);
void sgen_topology_release(struct sgen_placement *placement, int cpu);

#endif
