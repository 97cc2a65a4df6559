// SPDX-License-Identifier: GPL-2.0
#include <linux/inetdevice.h>
#include <linux/sched/isolation.h>
#include <linux/topology.h>
#include <net/addrconf.h>

#include "core/cpulist.h"
#include "stream.h"
#include "topology.h"

/* Over all flows, so that a sender and its sink do not share a CPU needlessly */
static DEFINE_PER_CPU(u32, sgen_workers_here);
/* Over those counts, from a choice until it has been counted */
static DEFINE_MUTEX(sgen_topology_lock);

static bool sgen_cpu_is_online(unsigned int cpu, void *unused)
{
	return cpu < nr_cpu_ids && cpu_online(cpu);
}

int sgen_topology_check(const struct sgen_settings *settings, struct sgen_error *error)
{
	return *settings->cpus ?
		       sgen_cpulist_walk(settings->cpus, sgen_cpu_is_online, NULL, error) :
		       0;
}

static bool sgen_cpu_allow(unsigned int cpu, void *context)
{
	struct sgen_placement *placement = context;

	if (cpu < placement->count)
		placement->cpus[cpu].allowed = true;
	return true;
}

int sgen_topology_init(struct sgen_placement *placement, const struct sgen_settings *settings)
{
	struct sgen_error unused;
	unsigned int cpu;

	if (sgen_placement_init(placement, settings, nr_cpu_ids))
		return -ENOMEM;
	if (*settings->cpus)
		return sgen_cpulist_walk(settings->cpus, sgen_cpu_allow, placement, &unused);
	for_each_cpu(cpu, &current->cpus_mask)
		sgen_cpu_allow(cpu, placement);
	return 0;
}

/* Under RCU.  CPUs come and go while a flow listens, so look at each choice. */
static void sgen_topology_read(struct sgen_placement *placement)
{
	unsigned int number;

	for_each_possible_cpu(number) {
		struct sgen_cpu *cpu = &placement->cpus[number];

		cpu->workers = per_cpu(sgen_workers_here, number);
		cpu->online = cpu_online(number);
		if (!cpu->online)
			continue;
		cpu->node = cpu_to_node(number);
		/* The mask of a CPU that is on its way out is empty. */
		cpu->core = min_t(u32, number, cpumask_first(topology_sibling_cpumask(number)));
		cpu->isolated = !housekeeping_cpu(number, HK_TYPE_DOMAIN) ||
				!housekeeping_cpu(number, HK_TYPE_TICK);
	}
}

/* Under RCU: the device that has the address which a socket is bound to, or NULL */
static struct net_device *sgen_device_of_address(const struct sock *sk)
{
#if IS_ENABLED(CONFIG_IPV6)
	/* A hint is not worth making this module depend on IPv6's. */
	if (sk->sk_family == AF_INET6 && !ipv6_addr_v4mapped(&sk->sk_v6_rcv_saddr))
		return IS_BUILTIN(CONFIG_IPV6) ?
			       ipv6_dev_find(sock_net(sk), &sk->sk_v6_rcv_saddr, NULL) :
			       NULL;
#endif
	return sk->sk_rcv_saddr ? __ip_dev_find(sock_net(sk), sk->sk_rcv_saddr, false) : NULL;
}

static int sgen_add_nic(struct net_device *dev, struct netdev_nested_priv *walk)
{
	if (dev->dev.parent)
		sgen_nics_add(walk->data, dev_to_node(&dev->dev));
	return 0;
}

/* Under RCU */
static void sgen_find_nics(struct sgen_stream *stream, struct sgen_nics *nics)
{
	struct sock *sk = sgen_stream_sk(stream);
	struct net_device *dev = sgen_stream_device(stream) ?: sgen_device_of_address(sk);
	struct netdev_nested_priv walk = { .data = nics };

	if (dev) {
		sgen_add_nic(dev, &walk);
		netdev_walk_all_lower_dev_rcu(dev, sgen_add_nic, &walk);
		return;
	}
	for_each_netdev_rcu(sock_net(sk), dev)
		sgen_add_nic(dev, &walk);
}

int sgen_topology_claim(struct sgen_placement *placement, struct sgen_stream *stream)
{
	int incoming_cpu = READ_ONCE(sgen_stream_sk(stream)->sk_incoming_cpu);
	struct sgen_nics nics = {};
	int cpu;

	mutex_lock(&sgen_topology_lock);
	rcu_read_lock();
	sgen_topology_read(placement);
	sgen_find_nics(stream, &nics);
	rcu_read_unlock();
	cpu = sgen_placement_choose(placement, &nics, incoming_cpu);
	if (cpu >= 0) {
		placement->cpus[cpu].taken = true;
		per_cpu(sgen_workers_here, cpu)++;
	}
	mutex_unlock(&sgen_topology_lock);
	return cpu;
}

void sgen_topology_release(struct sgen_placement *placement, int cpu)
{
	mutex_lock(&sgen_topology_lock);
	placement->cpus[cpu].taken = false;
	per_cpu(sgen_workers_here, cpu)--;
	mutex_unlock(&sgen_topology_lock);
}
