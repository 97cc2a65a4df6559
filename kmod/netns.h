/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A weak pointer to a network namespace.  A flow that is not running must not
 * keep its namespace, and the devices in it, from going away.
 */
#ifndef SGEN_NETNS_H
#define SGEN_NETNS_H

#include <net/net_namespace.h>

struct sgen_netns {
	struct list_head link;
	struct net *net; /* NULL once it has gone */
};

/* Point at the caller's namespace. */
void sgen_netns_track(struct sgen_netns *netns);
void sgen_netns_untrack(struct sgen_netns *netns);
/* Returns a reference, or NULL. */
struct net *sgen_netns_get(struct sgen_netns *netns);

int sgen_netns_init(void);
void sgen_netns_exit(void);

#endif
