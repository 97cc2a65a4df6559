/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the core takes from its surroundings.  The core does no I/O, and builds
 * into both the module and the tool; the tool supplies the few kernel helpers
 * that it uses.
 */
#ifndef SGEN_CORE_BASE_H
#define SGEN_CORE_BASE_H

#ifdef __KERNEL__
#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/ctype.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/inet.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/math64.h>
#include <linux/netdevice.h>
#include <linux/overflow.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/tcp.h>
#include <linux/udp.h>

/* Make a holder's @share of the module's memory this many bytes, if that fits. */
bool sgen_budget_resize(u64 *share, u64 bytes);
#else
#include "kernel_api.h"
#endif

/* A time that never comes, or a limit that is never reached */
#define SGEN_NEVER U64_MAX

static inline u64 sgen_time_after(u64 start_ns, u64 span_ns)
{
	return span_ns > SGEN_NEVER - start_ns ? SGEN_NEVER : start_ns + span_ns;
}

#endif
