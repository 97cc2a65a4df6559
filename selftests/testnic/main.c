// SPDX-License-Identifier: GPL-2.0
/* The two ports, testnic0 and testnic1, which exist for as long as the module is loaded. */
#include <linux/bpf.h>
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>
#ifdef TESTNIC_HAVE_QUEUE_STATS
#include <net/netdev_queues.h>
#endif

#include "testnic.h"

#define PLANT(name, what)                                     \
	bool testnic_##name;                                  \
	module_param_named(name, testnic_##name, bool, 0644); \
	MODULE_PARM_DESC(name, what)
#include "bugs.h"
#undef PLANT

static struct testnic *ports[2];

/* The total of the queues from @from on, whether in use or not */
u64 testnic_sum(const struct testnic *nic, enum testnic_counter counter, unsigned int from)
{
	u64 sum = 0;

	for (; from < TESTNIC_MAX_CHANNELS; from++)
		sum += atomic64_read(&nic->queues[from].counters[counter]);
	return sum;
}

static void size_rx_buffers(struct testnic *nic)
{
	unsigned int mtu = testnic_has_bug(nic, mtu_small_buffers) ? ETH_DATA_LEN : nic->dev->mtu;

	nic->rx_buffer_size = mtu + VLAN_ETH_HLEN;
}

static int testnic_open(struct net_device *dev)
{
	struct testnic *nic = netdev_priv(dev);

	size_rx_buffers(nic);
	testnic_start_queues(nic);
	if (nic->bql_leftover)
		netdev_tx_sent_queue(netdev_get_tx_queue(dev, 0), SZ_64M);
	netif_tx_wake_all_queues(dev);
	if (nic->peer->up) {
		netif_carrier_on(dev);
		netif_carrier_on(nic->peer->dev);
	}
	return 0;
}

static int testnic_stop(struct net_device *dev)
{
	struct testnic *nic = netdev_priv(dev);
	unsigned int queue, i;

	netif_carrier_off(dev);
	netif_carrier_off(nic->peer->dev);
	testnic_stop_queues(nic);
	nic->bql_leftover = testnic_has_bug(nic, bql_not_reset) &&
			    testnic_queue_is_busy(&nic->queues[0]);
	if (testnic_has_bug(nic, counters_reset))
		for (queue = 0; queue < TESTNIC_MAX_CHANNELS; queue++)
			for (i = 0; i < TESTNIC_COUNTERS; i++)
				atomic64_set(&nic->queues[queue].counters[i], 0);
	return 0;
}

static int testnic_change_mtu(struct net_device *dev, int mtu)
{
	struct testnic *nic = netdev_priv(dev);
	bool running = nic->up;

	WARN(testnic_has_bug(nic, mtu_warning), "%s: the planted warning\n", dev->name);
	if (running)
		testnic_stop_queues(nic);
	WRITE_ONCE(dev->mtu, mtu);
	if (running) {
		size_rx_buffers(nic);
		testnic_start_queues(nic);
		netif_tx_wake_all_queues(dev);
	}
	return 0;
}

static netdev_features_t testnic_features_check(struct sk_buff *skb, struct net_device *dev,
						netdev_features_t features)
{
	struct testnic *nic = netdev_priv(dev);

	if (testnic_has_bug(nic, tso_falls_back))
		features &= ~NETIF_F_ALL_TSO;
	return features;
}

/* It only exists to turn the watchdog on.  A queue stays stuck, for a test to look at. */
static void testnic_tx_timeout(struct net_device *dev, unsigned int queue)
{
}

static void testnic_get_stats64(struct net_device *dev, struct rtnl_link_stats64 *stats)
{
	const struct testnic *nic = netdev_priv(dev);

	stats->tx_packets = testnic_sum(nic, TESTNIC_TX_PACKETS, 0);
	stats->tx_bytes = testnic_sum(nic, TESTNIC_TX_BYTES, 0);
	stats->tx_dropped = testnic_sum(nic, TESTNIC_TX_DROPS, 0);
	stats->rx_packets = testnic_sum(nic, TESTNIC_RX_PACKETS, 0);
	stats->rx_bytes = testnic_sum(nic, TESTNIC_RX_BYTES, 0);
	stats->rx_missed_errors = testnic_sum(nic, TESTNIC_RX_DROPS, 0);
	stats->rx_length_errors = testnic_sum(nic, TESTNIC_RX_OVERSIZE, 0);
	stats->rx_errors = stats->rx_length_errors;
}

static int testnic_bpf(struct net_device *dev, struct netdev_bpf *bpf)
{
	struct testnic *nic = netdev_priv(dev);
	struct bpf_prog *old;

	if (bpf->command != XDP_SETUP_PROG)
		return -EINVAL;
	old = rcu_replace_pointer(nic->xdp, bpf->prog, lockdep_rtnl_is_held());
	if (old)
		bpf_prog_put(old);
	return 0;
}

static const struct net_device_ops testnic_ops = {
	.ndo_open = testnic_open,
	.ndo_stop = testnic_stop,
	.ndo_start_xmit = testnic_xmit,
	.ndo_features_check = testnic_features_check,
	.ndo_change_mtu = testnic_change_mtu,
	.ndo_set_mac_address = eth_mac_addr,
	.ndo_tx_timeout = testnic_tx_timeout,
	.ndo_get_stats64 = testnic_get_stats64,
	.ndo_bpf = testnic_bpf,
};

#ifdef TESTNIC_HAVE_QUEUE_STATS
static void get_queue_stats_rx(struct net_device *dev, int index, struct netdev_queue_stats_rx *rx)
{
	struct testnic *nic = netdev_priv(dev);

	rx->packets = atomic64_read(&nic->queues[index].counters[TESTNIC_RX_PACKETS]);
	rx->bytes = atomic64_read(&nic->queues[index].counters[TESTNIC_RX_BYTES]);
}

static void get_queue_stats_tx(struct net_device *dev, int index, struct netdev_queue_stats_tx *tx)
{
	struct testnic *nic = netdev_priv(dev);

	tx->packets = atomic64_read(&nic->queues[index].counters[TESTNIC_TX_PACKETS]);
	tx->bytes = atomic64_read(&nic->queues[index].counters[TESTNIC_TX_BYTES]);
	tx->hw_gso_packets = atomic64_read(&nic->queues[index].counters[TESTNIC_TX_GSO_PACKETS]);
}

static void get_base_stats(struct net_device *dev, struct netdev_queue_stats_rx *rx,
			   struct netdev_queue_stats_tx *tx)
{
	const struct testnic *nic = netdev_priv(dev);

	rx->packets = testnic_sum(nic, TESTNIC_RX_PACKETS, nic->channels);
	rx->bytes = testnic_sum(nic, TESTNIC_RX_BYTES, nic->channels);
	tx->packets = testnic_sum(nic, TESTNIC_TX_PACKETS, nic->channels);
	tx->bytes = testnic_sum(nic, TESTNIC_TX_BYTES, nic->channels);
	tx->hw_gso_packets = testnic_sum(nic, TESTNIC_TX_GSO_PACKETS, nic->channels);
}

static const struct netdev_stat_ops testnic_stat_ops = {
	.get_queue_stats_rx = get_queue_stats_rx,
	.get_queue_stats_tx = get_queue_stats_tx,
	.get_base_stats = get_base_stats,
};
#endif

static void free_port(struct testnic *nic)
{
	unsigned int i;

	if (!nic)
		return;
	for (i = 0; i < TESTNIC_MAX_CHANNELS; i++)
		if (xdp_rxq_info_is_reg(&nic->queues[i].xdp_rxq))
			xdp_rxq_info_unreg(&nic->queues[i].xdp_rxq);
	free_netdev(nic->dev);
}

static struct testnic *alloc_port(void)
{
	struct net_device *dev;
	struct testnic *nic;
	unsigned int i;
	int err;

	dev = alloc_netdev_mq(sizeof(*nic), "testnic%d", NET_NAME_ENUM, ether_setup,
			      TESTNIC_MAX_CHANNELS);
	if (!dev)
		return NULL;
	dev->netdev_ops = &testnic_ops;
	dev->ethtool_ops = &testnic_ethtool_ops;
#ifdef TESTNIC_HAVE_QUEUE_STATS
	dev->stat_ops = &testnic_stat_ops;
#endif
	dev->hw_features = NETIF_F_SG | NETIF_F_HW_CSUM | NETIF_F_RXCSUM | NETIF_F_RXHASH |
			   NETIF_F_TSO | NETIF_F_TSO6 | NETIF_F_GSO_UDP_L4;
	dev->features = dev->hw_features | NETIF_F_HIGHDMA;
	dev->max_mtu = 9000;
	eth_hw_addr_random(dev);
	netif_carrier_off(dev);

	nic = netdev_priv(dev);
	nic->dev = dev;
	nic->channels = 4;
	nic->tx_ring_size = 256;
	nic->rx_ring_size = 256;
	err = netif_set_real_num_queues(dev, nic->channels, nic->channels);
	for (i = 0; !err && i < TESTNIC_MAX_CHANNELS; i++) {
		testnic_queue_init(nic, i);
		err = xdp_rxq_info_reg(&nic->queues[i].xdp_rxq, dev, i, 0);
	}
	if (err) {
		free_port(nic);
		return NULL;
	}
	return nic;
}

static int __init testnic_init(void)
{
	int err = -ENOMEM;

	ports[0] = alloc_port();
	ports[1] = alloc_port();
	if (!ports[0] || !ports[1])
		goto free_ports;
	ports[0]->first = true;
	ports[0]->peer = ports[1];
	ports[1]->peer = ports[0];

	err = register_netdev(ports[0]->dev);
	if (err)
		goto free_ports;
	err = register_netdev(ports[1]->dev);
	if (err)
		goto unregister_first;
	return 0;

unregister_first:
	unregister_netdev(ports[0]->dev);
free_ports:
	free_port(ports[1]);
	free_port(ports[0]);
	return err;
}

static void __exit testnic_exit(void)
{
	unregister_netdev(ports[1]->dev);
	unregister_netdev(ports[0]->dev);
	free_port(ports[1]);
	free_port(ports[0]);
}

module_init(testnic_init);
module_exit(testnic_exit);
MODULE_DESCRIPTION("Two virtual NICs with planted bugs, for sockgen's tests");
MODULE_LICENSE("GPL");
