/* SPDX-License-Identifier: GPL-2.0 */
/* What one end has found of damaged data */
#ifndef SGEN_AGENT_DAMAGE_H
#define SGEN_AGENT_DAMAGE_H

#include <jansson.h>

#include "core/settings.h"
#include "core/stats.h"

/* Count the lost datagrams that the stack dropped for their checksum, unseen by the engine. */
void damage_add_checksum_errors(struct sgen_stats *stats, const struct sgen_settings *settings,
				const json_t *facts);
/* For an end that has counted something as corrupt; it returns the error's code. */
int damage_explain(const struct sgen_stats *stats, struct sgen_error *error);

#endif
