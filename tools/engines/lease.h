/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flow directory that goes when this process does, however it dies.  The
 * kernel cannot remove a user's directory, so a reaper process waits to do it.
 * If that is killed too, the directory is no longer locked, and the next lease
 * sweeps it up.
 */
#ifndef SGEN_ENGINES_LEASE_H
#define SGEN_ENGINES_LEASE_H

#include <sys/types.h>

#include "configfs.h"

struct lease {
	struct flow_dir flow;
	int root;
	int lifeline; /* the reaper acts when this closes */
	pid_t reaper;
};

int lease_take(struct lease *lease, struct sgen_error *error);
void lease_end(struct lease *lease);

#endif
