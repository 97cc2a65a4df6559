// SPDX-License-Identifier: GPL-2.0
/* A channel: a transmit ring, a receive ring, and the NAPI poll that serves both. */
#include <linux/etherdevice.h>
#include <linux/filter.h>

#include "testnic.h"

static struct netdev_queue *txq_of(const struct testnic_queue *q)
{
	return netdev_get_tx_queue(q->nic->dev, q->index);
}

static bool tx_ring_is_full(const struct testnic_queue *q)
{
	return READ_ONCE(q->posted) - READ_ONCE(q->completed) >= q->nic->tx_ring_size;
}

bool testnic_queue_is_busy(const struct testnic_queue *q)
{
	return time_before(jiffies, READ_ONCE(q->last_xmit) + HZ / 4);
}

netdev_tx_t testnic_xmit(struct sk_buff *skb, struct net_device *dev)
{
	struct testnic *nic = netdev_priv(dev);
	struct testnic_queue *q = &nic->queues[skb_get_queue_mapping(skb)];
	struct netdev_queue *txq = txq_of(q);

	skb_tx_timestamp(skb);
	q->tx_ring[q->posted % TESTNIC_MAX_RING] = skb;
	WRITE_ONCE(q->posted, q->posted + 1);
	WRITE_ONCE(q->last_xmit, jiffies);
	/* The doorbell below then rings, so a completion is sure to follow and wake the queue. */
	if (tx_ring_is_full(q))
		netif_tx_stop_queue(txq);
	if (!__netdev_tx_sent_queue(txq, skb->len, netdev_xmit_more()))
		return NETDEV_TX_OK;
	if (++q->doorbells % 500 == 0 && testnic_has_bug(nic, lost_doorbell))
		return NETDEV_TX_OK;
	/* Pairs with transmit(), which then sees the ring's new entries. */
	smp_store_release(&q->doorbell, q->posted);
	napi_schedule(&q->napi);
	return NETDEV_TX_OK;
}

static void coalescing_expired(struct work_struct *work)
{
	struct testnic_queue *q = container_of(work, struct testnic_queue, coalescing.work);

	local_bh_disable();
	napi_schedule(&q->napi);
	local_bh_enable();
}

static void raise_rx_interrupt(struct testnic_queue *q)
{
	unsigned int usecs = READ_ONCE(q->nic->rx_usecs), frames = READ_ONCE(q->nic->rx_max_frames);
	unsigned int waiting = skb_queue_len(&q->rx_ring);

	if (!usecs || (frames && waiting >= frames) || waiting >= q->nic->rx_ring_size)
		napi_schedule(&q->napi);
	else
		schedule_delayed_work(&q->coalescing, usecs_to_jiffies(usecs));
}

/* Returns false, and leaves @frame to the caller, if its receive ring is full. */
static bool cross_cable(struct testnic *to, struct sk_buff *frame)
{
	u32 hash = testnic_rss_hash(frame);
	struct testnic_queue *q = &to->queues[hash % READ_ONCE(to->channels)];
	bool taken = true;

	spin_lock(&q->rx_ring.lock);
	if (!q->rx_enabled || frame->len > q->nic->rx_buffer_size) {
		testnic_count(q, q->rx_enabled ? TESTNIC_RX_OVERSIZE : TESTNIC_RX_DROPS, 1);
		consume_skb(frame);
	} else if (skb_queue_len(&q->rx_ring) < to->rx_ring_size) {
		if (hash && to->dev->features & NETIF_F_RXHASH)
			skb_set_hash(frame, hash, PKT_HASH_TYPE_L4);
		__skb_queue_tail(&q->rx_ring, frame);
		raise_rx_interrupt(q);
	} else {
		taken = false;
	}
	spin_unlock(&q->rx_ring.lock);
	return taken;
}

static bool empty_fifo(struct testnic_queue *q)
{
	struct sk_buff *frame;

	while ((frame = __skb_dequeue(&q->fifo))) {
		if (!cross_cable(q->nic->peer, frame)) {
			__skb_queue_head(&q->fifo, frame);
			return false;
		}
	}
	return true;
}

/* Returns whether everything that the doorbell announced has gone. */
static bool transmit(struct testnic_queue *q, int budget)
{
	/* Pairs with testnic_xmit(). */
	unsigned int doorbell = smp_load_acquire(&q->doorbell);
	unsigned int next = q->completed, packets = 0, bytes = 0;
	struct netdev_queue *txq = txq_of(q);

	for (; next != doorbell && packets < NAPI_POLL_WEIGHT; next++, packets++) {
		struct sk_buff *skb = q->tx_ring[next % TESTNIC_MAX_RING];

		if (skb_queue_empty(&q->fifo))
			testnic_make_frames(q, skb);
		if (!empty_fifo(q))
			break;
		bytes += skb->len;
		napi_consume_skb(skb, budget);
	}
	if (packets) {
		__netif_tx_lock(txq, smp_processor_id());
		WRITE_ONCE(q->completed, next);
		netdev_tx_completed_queue(txq, packets, bytes);
		if (READ_ONCE(q->nic->up) && !tx_ring_is_full(q))
			netif_tx_wake_queue(txq);
		__netif_tx_unlock(txq);
	}
	return next == doorbell;
}

/* Every action but XDP_PASS drops the frame. */
static bool passes_xdp(struct testnic_queue *q, struct sk_buff *frame)
{
	struct bpf_prog *prog = rcu_dereference_bh(q->nic->xdp);
	struct xdp_buff xdp;

	if (!prog)
		return true;
	xdp_init_buff(&xdp, skb_end_offset(frame) + SKB_DATA_ALIGN(sizeof(struct skb_shared_info)),
		      &q->xdp_rxq);
	xdp_prepare_buff(&xdp, frame->head, skb_headroom(frame), frame->len, false);
	if (bpf_prog_run_xdp(prog, &xdp) != XDP_PASS)
		return false;
	frame->data = xdp.data;
	frame->len = xdp.data_end - xdp.data;
	if (frame->len % 2 && testnic_has_bug(q->nic, xdp_truncates))
		frame->len--;
	skb_set_tail_pointer(frame, frame->len);
	return true;
}

static void leave_stale_bytes(struct testnic_queue *q, struct sk_buff *frame)
{
	u8 *end = skb_tail_pointer(frame) - TESTNIC_STALE_BYTES;

	if (++q->rx_frames % 100 == 0)
		memcpy(end, q->stale, TESTNIC_STALE_BYTES);
	else
		memcpy(q->stale, end, TESTNIC_STALE_BYTES);
}

static void receive(struct testnic_queue *q, struct sk_buff *frame)
{
	struct testnic *nic = q->nic;

	if (!testnic_has_bug(nic, miscounts) || ++q->rx_frames % 8) {
		testnic_count(q, TESTNIC_RX_PACKETS, 1);
		testnic_count(q, TESTNIC_RX_BYTES, frame->len);
	}
	if (!passes_xdp(q, frame)) {
		testnic_count(q, TESTNIC_RX_XDP_DROPS, 1);
		consume_skb(frame);
		return;
	}
	if (nic->dev->features & NETIF_F_RXCSUM && frame->len >= ETH_ZLEN)
		testnic_check_checksum(q, frame);
	if (frame->len >= 512 && testnic_has_bug(nic, stale_buffer))
		leave_stale_bytes(q, frame);
	frame->protocol = eth_type_trans(frame, nic->dev);
	skb_record_rx_queue(frame, q->index);
	napi_gro_receive(&q->napi, frame);
}

static int testnic_poll(struct napi_struct *napi, int budget)
{
	struct testnic_queue *q = container_of(napi, struct testnic_queue, napi);
	bool sent_all = transmit(q, budget);
	struct sk_buff *frame;
	int done = 0;

	for (; done < budget && (frame = skb_dequeue(&q->rx_ring)); done++)
		receive(q, frame);
	if (!sent_all || done == budget)
		return budget;
	napi_complete_done(napi, done);
	return done;
}

void testnic_queue_init(struct testnic *nic, unsigned int index)
{
	struct testnic_queue *q = &nic->queues[index];

	q->nic = nic;
	q->index = index;
	q->last_xmit = jiffies - HZ;
	__skb_queue_head_init(&q->fifo);
	skb_queue_head_init(&q->rx_ring);
	INIT_DELAYED_WORK(&q->coalescing, coalescing_expired);
	netif_napi_add(nic->dev, &q->napi, testnic_poll);
}

static void enable_rx(struct testnic_queue *q, bool enabled)
{
	spin_lock_bh(&q->rx_ring.lock);
	q->rx_enabled = enabled;
	spin_unlock_bh(&q->rx_ring.lock);
}

/* The caller wakes the transmit queues. */
void testnic_start_queues(struct testnic *nic)
{
	unsigned int i;

	for (i = 0; i < nic->channels; i++) {
		napi_enable(&nic->queues[i].napi);
		enable_rx(&nic->queues[i], true);
	}
	WRITE_ONCE(nic->up, true);
}

/* What the rings hold is lost, as on a real NIC. */
void testnic_stop_queues(struct testnic *nic)
{
	unsigned int i;

	WRITE_ONCE(nic->up, false);
	netif_tx_disable(nic->dev);
	for (i = 0; i < nic->channels; i++) {
		struct testnic_queue *q = &nic->queues[i];

		enable_rx(q, false);
		cancel_delayed_work_sync(&q->coalescing);
		napi_disable(&q->napi);
		skb_queue_purge(&q->rx_ring);
		__skb_queue_purge(&q->fifo);
		for (; q->completed != q->posted; q->completed++)
			dev_kfree_skb(q->tx_ring[q->completed % TESTNIC_MAX_RING]);
		q->doorbell = q->posted;
		netdev_tx_reset_queue(txq_of(q));
	}
}
