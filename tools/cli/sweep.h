/* SPDX-License-Identifier: GPL-2.0 */
/* --sweep: one command line becomes one for each combination of values. */
#ifndef SGEN_CLI_SWEEP_H
#define SGEN_CLI_SWEEP_H

#include "flags.h"

#define SWEEP_POINTS_MAX 1000

struct sweep_point {
	struct options options;
	struct text_map values; /* by name; absent without --sweep */
};

/* A setting, or else a flag, and the values that it takes in turn */
struct axis {
	char *name; /* it owns the memory of the values too */
	char **values;
	size_t count;
	enum sgen_setting_id setting;
	const struct flag *flag;
	struct text_list assignments; /* NAME=VALUE for each value, if it is a device's setting */
};

struct sweep {
	struct axis axes[SWEEPS_MAX];
	size_t axis_count;
	struct sweep_point *points; /* without --sweep, one */
	size_t count;
};

/* sweep_free() is due even if this fails. */
int sweep_make(struct sweep *sweep, const struct options *options, struct sgen_error *error);
void sweep_free(struct sweep *sweep);
/* Is @name the same as @wanted, if its dashes are taken for underscores? */
bool is_called(const char *name, const char *wanted);
bool sweep_varies(const struct sweep *sweep, enum sgen_setting_id id);

#endif
