// SPDX-License-Identifier: GPL-2.0
#include <linux/ethtool.h>

#include "testnic.h"

static const struct {
	const char *direction, *name;
} counter_names[TESTNIC_COUNTERS] = {
	[TESTNIC_TX_PACKETS] = { "tx", "packets" },
	[TESTNIC_TX_BYTES] = { "tx", "bytes" },
	[TESTNIC_TX_DROPS] = { "tx", "drops" },
	[TESTNIC_TX_GSO_PACKETS] = { "tx", "tso" },
	[TESTNIC_RX_PACKETS] = { "rx", "packets" },
	[TESTNIC_RX_BYTES] = { "rx", "bytes" },
	[TESTNIC_RX_DROPS] = { "rx", "drops" },
	[TESTNIC_RX_OVERSIZE] = { "rx", "oversize" },
	[TESTNIC_RX_CSUM_BAD] = { "rx", "csum_bad" },
	[TESTNIC_RX_XDP_DROPS] = { "rx", "xdp_drops" },
};

/* Neither does anything.  They are for testing how a private flag is set, and refused. */
static const char flag_names[][ETH_GSTRING_LEN] = { "spare", "forbidden" };
#define FLAG_FORBIDDEN 1

static void get_drvinfo(struct net_device *dev, struct ethtool_drvinfo *info)
{
	strscpy(info->driver, KBUILD_MODNAME, sizeof(info->driver));
}

static int get_sset_count(struct net_device *dev, int set)
{
	if (set == ETH_SS_PRIV_FLAGS)
		return ARRAY_SIZE(flag_names);
	return set == ETH_SS_STATS ? TESTNIC_MAX_CHANNELS * TESTNIC_COUNTERS : -EOPNOTSUPP;
}

static void get_strings(struct net_device *dev, u32 set, u8 *data)
{
	unsigned int queue, i;

	if (set == ETH_SS_PRIV_FLAGS) {
		memcpy(data, flag_names, sizeof(flag_names));
		return;
	}
	for (queue = 0; queue < TESTNIC_MAX_CHANNELS; queue++)
		for (i = 0; i < TESTNIC_COUNTERS; i++)
			ethtool_sprintf(&data, "%s_queue_%u_%s", counter_names[i].direction, queue,
					counter_names[i].name);
}

static void get_stats(struct net_device *dev, struct ethtool_stats *stats, u64 *data)
{
	struct testnic *nic = netdev_priv(dev);
	unsigned int queue, i;

	for (queue = 0; queue < TESTNIC_MAX_CHANNELS; queue++)
		for (i = 0; i < TESTNIC_COUNTERS; i++)
			*data++ = atomic64_read(&nic->queues[queue].counters[i]);
}

static void get_ringparam(struct net_device *dev, struct ethtool_ringparam *ring,
			  struct kernel_ethtool_ringparam *more, struct netlink_ext_ack *extack)
{
	struct testnic *nic = netdev_priv(dev);

	ring->rx_max_pending = TESTNIC_MAX_RING;
	ring->tx_max_pending = TESTNIC_MAX_RING;
	ring->rx_pending = nic->rx_ring_size;
	ring->tx_pending = nic->tx_ring_size;
}

static int set_ringparam(struct net_device *dev, struct ethtool_ringparam *ring,
			 struct kernel_ethtool_ringparam *more, struct netlink_ext_ack *extack)
{
	struct testnic *nic = netdev_priv(dev);
	bool running = nic->up, forget = testnic_has_bug(nic, resize_no_wake);
	unsigned int i;

	if (min(ring->rx_pending, ring->tx_pending) < TESTNIC_MIN_RING) {
		NL_SET_ERR_MSG_MOD(extack, "a ring has at least 16 entries");
		return -EINVAL;
	}
	if (running)
		testnic_stop_queues(nic);
	nic->rx_ring_size = ring->rx_pending;
	nic->tx_ring_size = ring->tx_pending;
	if (!running)
		return 0;
	testnic_start_queues(nic);
	for (i = 0; i < dev->num_tx_queues; i++) {
		if (forget && testnic_queue_is_busy(&nic->queues[i]))
			forget = false;
		else
			netif_wake_subqueue(dev, i);
	}
	return 0;
}

static void get_channels(struct net_device *dev, struct ethtool_channels *channels)
{
	struct testnic *nic = netdev_priv(dev);

	channels->max_combined = TESTNIC_MAX_CHANNELS;
	channels->combined_count = nic->channels;
}

static int set_channels(struct net_device *dev, struct ethtool_channels *channels)
{
	struct testnic *nic = netdev_priv(dev);
	unsigned int count = channels->combined_count, before = nic->channels;
	bool running = nic->up;
	int err;

	if (running)
		testnic_stop_queues(nic);
	err = netif_set_real_num_queues(dev, count, count);
	if (!err)
		WRITE_ONCE(nic->channels, count);
	if (!running)
		return err;
	testnic_start_queues(nic);
	if (nic->channels > before && testnic_has_bug(nic, dead_rx_queue))
		WRITE_ONCE(nic->queues[count - 1].rx_enabled, false);
	netif_tx_wake_all_queues(dev);
	return err;
}

static int get_coalesce(struct net_device *dev, struct ethtool_coalesce *coalesce,
			struct kernel_ethtool_coalesce *more, struct netlink_ext_ack *extack)
{
	struct testnic *nic = netdev_priv(dev);

	coalesce->rx_coalesce_usecs = nic->rx_usecs;
	coalesce->rx_max_coalesced_frames = nic->rx_max_frames;
	return 0;
}

static int set_coalesce(struct net_device *dev, struct ethtool_coalesce *coalesce,
			struct kernel_ethtool_coalesce *more, struct netlink_ext_ack *extack)
{
	struct testnic *nic = netdev_priv(dev);

	if (coalesce->rx_coalesce_usecs > USEC_PER_SEC) {
		NL_SET_ERR_MSG_MOD(extack, "rx-usecs is at most a second");
		return -EINVAL;
	}
	WRITE_ONCE(nic->rx_usecs, coalesce->rx_coalesce_usecs);
	WRITE_ONCE(nic->rx_max_frames, coalesce->rx_max_coalesced_frames);
	return 0;
}

static u32 get_priv_flags(struct net_device *dev)
{
	struct testnic *nic = netdev_priv(dev);

	return nic->private_flags;
}

static int set_priv_flags(struct net_device *dev, u32 flags)
{
	struct testnic *nic = netdev_priv(dev);

	if (flags & BIT(FLAG_FORBIDDEN)) {
		netdev_info(dev, "that flag is forbidden\n");
		return -EINVAL;
	}
	nic->private_flags = flags;
	return 0;
}

const struct ethtool_ops testnic_ethtool_ops = {
	.supported_coalesce_params = ETHTOOL_COALESCE_RX_USECS | ETHTOOL_COALESCE_RX_MAX_FRAMES,
	.get_drvinfo = get_drvinfo,
	.get_link = ethtool_op_get_link,
	.get_sset_count = get_sset_count,
	.get_strings = get_strings,
	.get_ethtool_stats = get_stats,
	.get_ringparam = get_ringparam,
	.set_ringparam = set_ringparam,
	.get_channels = get_channels,
	.set_channels = set_channels,
	.get_coalesce = get_coalesce,
	.set_coalesce = set_coalesce,
	.get_priv_flags = get_priv_flags,
	.set_priv_flags = set_priv_flags,
};
