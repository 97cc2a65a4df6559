/* SPDX-License-Identifier: GPL-2.0 */
/* The limit on the memory of all flows together */
#ifndef SGEN_BUDGET_H
#define SGEN_BUDGET_H

#include "core/run_state.h"

/*
 * What a run may take with this many open sockets and ended streams.  Further
 * sources and chunks have shares of their own; see sgen_budget_resize().
 */
u64 sgen_budget_estimate(const struct sgen_run_state *run_state, u32 sockets, u32 ended,
			 u64 file_size);
int sgen_budget_refuse(u64 bytes, struct sgen_error *error);

u64 sgen_budget_limit(void);
u64 sgen_budget_reserved(void);

#endif
