/* SPDX-License-Identifier: GPL-2.0 */
/* The commands that stand in for other tools */
#ifndef SGEN_CLI_DIALECTS_H
#define SGEN_CLI_DIALECTS_H

#include "dialects/dialect.h"

/* NULL ends it. */
extern const struct dialect *const all_dialects[];

/* Returns NULL if there is none of that name. */
const struct dialect *dialect_find(const char *name);
/* Returns the exit status. */
int dialect_run(const struct dialect *dialect, int argc, char **argv);

#endif
