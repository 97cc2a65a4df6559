/* SPDX-License-Identifier: GPL-2.0 */
/* The module's directories and files */
#ifndef SGEN_ENGINE_CONFIGFS_H
#define SGEN_ENGINE_CONFIGFS_H

#include <limits.h>

#include "core/settings.h"
#include "core/stats.h"

struct flow_dir {
	int fd;
	char name[NAME_MAX + 1];
};

/* Returns the module's directory, or fails and says what to do about it. */
int configfs_open(bool to_write, struct sgen_error *error);
/* Would this process use a module whose `features` do not have that word? */
bool module_lacks(const char *feature);
/* Visits every flow, in the order of their names, and keeps the first error. */
int configfs_each_flow(int root,
		       int (*visit)(int root, const char *name, void *context,
				    struct sgen_error *error),
		       void *context, struct sgen_error *error);

/* Each fails with -ENOENT if the flow does not exist, or no longer does. */
int flow_dir_open(struct flow_dir *flow, int root, const char *name, struct sgen_error *error);
void flow_dir_close(struct flow_dir *flow);
/* A refusal is explained in the module's own words. */
int flow_dir_write(const struct flow_dir *flow, const char *file, const char *text,
		   struct sgen_error *error);
int flow_dir_read_state(const struct flow_dir *flow, enum sgen_state *state,
			struct sgen_error *error);
int flow_dir_read_stats(const struct flow_dir *flow, struct sgen_stats *stats,
			struct sgen_error *error);
int flow_dir_read_settings(const struct flow_dir *flow, struct sgen_settings *settings,
			   struct sgen_error *error);
int flow_dir_read_rows(const struct flow_dir *flow,
		       void (*visit)(const struct sgen_row *row, void *context), void *context,
		       struct sgen_error *error);
/* Read `error` or `write_error`; the code is 0 if that is empty. */
void flow_dir_read_error(const struct flow_dir *flow, const char *file, struct sgen_error *found);

/* For the text of `stats`, and a line of `stream_stats`.  Unknown keys are passed over. */
void sgen_stats_parse(struct sgen_stats *stats, char *text);
bool sgen_row_parse(struct sgen_row *row, char *line);

#endif
