/* SPDX-License-Identifier: GPL-2.0 */
/* Differentiated services code points, by name or number */
#ifndef SGEN_AGENT_DSCP_H
#define SGEN_AGENT_DSCP_H

#include "core/error.h"

/* @tos becomes the whole byte, of which the code point is the upper six bits. */
int dscp_parse(const char *text, u64 *tos, struct sgen_error *error);

#endif
