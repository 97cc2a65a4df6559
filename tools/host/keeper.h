/* SPDX-License-Identifier: GPL-2.0 */
/* A process that undoes a change to the host if its maker dies first, even of SIGKILL */
#ifndef SGEN_HOST_KEEPER_H
#define SGEN_HOST_KEEPER_H

#include "lib/os.h"

struct keeper {
	pid_t pid; /* 0 if there is none */
	int lifeline;
};

/* @undo sees memory as it is now.  A process's keepers act in the reverse of their order. */
int keeper_start(struct keeper *keeper, void (*undo)(void *context), void *context,
		 struct sgen_error *error);
/* Call this after undoing the change. */
void keeper_dismiss(struct keeper *keeper);

#endif
