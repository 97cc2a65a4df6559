/* SPDX-License-Identifier: GPL-2.0 */
/* CPU lists, such as 0-3,8 */
#ifndef SGEN_CORE_CPULIST_H
#define SGEN_CORE_CPULIST_H

#include "error.h"

/*
 * Call @visit, if there is one, for each CPU in the list.  It returns false for
 * a CPU that cannot be used, which fails the walk.
 */
int sgen_cpulist_walk(const char *list, bool (*visit)(unsigned int cpu, void *context),
		      void *context, struct sgen_error *error);

#endif
