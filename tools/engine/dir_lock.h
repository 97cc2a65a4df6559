/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flow directory that goes when this process does, however it dies.  The
 * kernel cannot remove a user's directory, so a reaper process waits to do it.
 * If that is killed too, the directory is no longer locked, and the next
 * dir_lock_take() removes it.
 */
#ifndef SGEN_ENGINE_DIR_LOCK_H
#define SGEN_ENGINE_DIR_LOCK_H

#include <sys/types.h>

#include "configfs.h"

struct dir_lock {
	struct flow_dir flow;
	int root;
	int lifeline; /* the reaper acts when this closes */
	pid_t reaper;
};

int dir_lock_take(struct dir_lock *dir_lock, struct sgen_error *error);
void dir_lock_end(struct dir_lock *dir_lock);

#endif
