// SPDX-License-Identifier: GPL-2.0
#include <linux/nsproxy.h>
#include <linux/sched.h>

#include "netns.h"

/* Covers the list, and the pointer in each of its entries */
static DEFINE_SPINLOCK(sgen_netns_lock);
static LIST_HEAD(sgen_netns_list);

void sgen_netns_track(struct sgen_netns *netns)
{
	spin_lock(&sgen_netns_lock);
	netns->net = current->nsproxy->net_ns;
	list_add(&netns->link, &sgen_netns_list);
	spin_unlock(&sgen_netns_lock);
}

void sgen_netns_untrack(struct sgen_netns *netns)
{
	spin_lock(&sgen_netns_lock);
	list_del(&netns->link);
	spin_unlock(&sgen_netns_lock);
}

struct net *sgen_netns_get(struct sgen_netns *netns)
{
	struct net *net;

	spin_lock(&sgen_netns_lock);
	net = netns->net ? maybe_get_net(netns->net) : NULL;
	spin_unlock(&sgen_netns_lock);
	return net;
}

static void sgen_netns_forget(struct net *net)
{
	struct sgen_netns *netns;

	spin_lock(&sgen_netns_lock);
	list_for_each_entry(netns, &sgen_netns_list, link)
		if (netns->net == net)
			netns->net = NULL;
	spin_unlock(&sgen_netns_lock);
}

static struct pernet_operations sgen_netns_ops = {
	.exit = sgen_netns_forget,
};

int sgen_netns_init(void)
{
	return register_pernet_subsys(&sgen_netns_ops);
}

void sgen_netns_exit(void)
{
	unregister_pernet_subsys(&sgen_netns_ops);
}
