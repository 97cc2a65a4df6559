/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two virtual NICs on one cable, for tests only.  A queue's NAPI poll plays
 * the hardware too: it turns what the doorbell has announced into frames, and
 * puts them into the other port's receive rings.  The link has flow control,
 * so a port without bugs loses nothing while it is up.
 *
 * The RTNL covers the configuration, which changes only while the queues are
 * stopped.  rx_ring.lock covers what the other port touches.
 */
#ifndef TESTNIC_H
#define TESTNIC_H

#include <linux/netdevice.h>
#include <linux/workqueue.h>
#include <net/xdp.h>

#define TESTNIC_MAX_CHANNELS 8
#define TESTNIC_MIN_RING 16
#define TESTNIC_MAX_RING 1024
#define TESTNIC_STALE_BYTES 64

#define PLANT(name, what) extern bool testnic_##name
#include "bugs.h"
#undef PLANT

#define testnic_has_bug(nic, name) ((nic)->first && READ_ONCE(testnic_##name))

enum testnic_counter {
	TESTNIC_TX_PACKETS,
	TESTNIC_TX_BYTES,
	TESTNIC_TX_DROPS,
	TESTNIC_TX_GSO_PACKETS,
	TESTNIC_RX_PACKETS,
	TESTNIC_RX_BYTES,
	TESTNIC_RX_DROPS,
	TESTNIC_RX_OVERSIZE,
	TESTNIC_RX_CSUM_BAD,
	TESTNIC_RX_XDP_DROPS,
	TESTNIC_COUNTERS
};

struct testnic_queue {
	struct testnic *nic;
	unsigned int index;
	struct napi_struct napi;
	struct delayed_work coalescing;
	atomic64_t counters[TESTNIC_COUNTERS];

	/* The positions run freely: completed <= doorbell <= posted */
	struct sk_buff *tx_ring[TESTNIC_MAX_RING];
	unsigned int posted, doorbell, completed;
	unsigned int doorbells;
	unsigned long last_xmit;
	/* The frames of the oldest packet that have yet to cross the cable */
	struct sk_buff_head fifo;

	struct sk_buff_head rx_ring;
	bool rx_enabled;
	unsigned int rx_frames;
	u8 stale[TESTNIC_STALE_BYTES];
	struct xdp_rxq_info xdp_rxq;
};

struct testnic {
	struct net_device *dev;
	struct testnic *peer;
	bool first;
	bool up;
	bool bql_leftover;
	unsigned int channels, tx_ring_size, rx_ring_size;
	unsigned int rx_buffer_size;
	unsigned int rx_usecs, rx_max_frames;
	u32 private_flags;
	struct bpf_prog __rcu *xdp;
	struct testnic_queue queues[TESTNIC_MAX_CHANNELS];
};

static inline void testnic_count(struct testnic_queue *q, enum testnic_counter counter, u64 amount)
{
	atomic64_add(amount, &q->counters[counter]);
}

extern const struct ethtool_ops testnic_ethtool_ops;

u64 testnic_sum(const struct testnic *nic, enum testnic_counter counter, unsigned int from);

void testnic_queue_init(struct testnic *nic, unsigned int index);
bool testnic_queue_is_busy(const struct testnic_queue *q);
void testnic_start_queues(struct testnic *nic);
void testnic_stop_queues(struct testnic *nic);
netdev_tx_t testnic_xmit(struct sk_buff *skb, struct net_device *dev);

void testnic_make_frames(struct testnic_queue *q, struct sk_buff *skb);
u32 testnic_rss_hash(const struct sk_buff *frame);
void testnic_check_checksum(struct testnic_queue *q, struct sk_buff *frame);

#endif
