/* SPDX-License-Identifier: GPL-2.0 */
/* What one end has found of damaged data */
#ifndef SGEN_AGENT_DAMAGE_H
#define SGEN_AGENT_DAMAGE_H

#include "core/settings.h"
#include "core/stats.h"

/* Of the stack's @errors, count those that can be this flow's; the engine did not see them. */
void damage_add_checksum_errors(struct sgen_stats *stats, const struct sgen_settings *settings,
				u64 errors);
/* For an end that has counted something as corrupt; it returns the error's code. */
int damage_explain(const struct sgen_stats *stats, struct sgen_error *error);

#endif
