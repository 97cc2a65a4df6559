// SPDX-License-Identifier: GPL-2.0
/*
 * The driver datapath: batches of packets go straight to ndo_start_xmit(), past
 * netfilter, the qdisc and packet taps; and a sink takes them at the ingress hook.
 */
#include <net/ip.h>
#include <net/ipv6.h>
#include <net/lwtunnel.h>
#include <net/neighbour.h>

#include "../core/craft.h"
#include "../worker.h"
#include "crafted.h"
#include "ingress.h"
#include "intake.h"

static int sgen_driver_check_ipsec(struct dst_entry *dst, struct sgen_error *error)
{
	if (!dst_xfrm(dst))
		return 0;
	return sgen_fail(error, -EOPNOTSUPP,
			 "the route has IPsec, which datapath driver would bypass; use datapath ip");
}

/* Under RCU */
static int sgen_driver_check_route(struct dst_entry *dst, u32 size, struct sgen_error *error)
{
	u32 headers = dst->ops->family == AF_INET6 ? sizeof(struct ipv6hdr) : sizeof(struct iphdr);
	const struct net_device *dev = READ_ONCE(dst->dev);
	u32 mtu = min(dst_mtu(dst), READ_ONCE(dev->mtu));

	headers += sizeof(struct udphdr);
	if (sgen_driver_check_ipsec(dst, error))
		return error->code;
	if (dst->lwtstate)
		return sgen_fail(error, -EOPNOTSUPP,
				 "the route encapsulates, which datapath driver would bypass; use datapath ip");
	if (dev->type != ARPHRD_ETHER && dev->type != ARPHRD_LOOPBACK)
		return sgen_fail(error, -EOPNOTSUPP,
				 "datapath driver needs an Ethernet device, and %s is not one",
				 dev->name);
	if (size + headers > mtu)
		return sgen_fail(error, -EMSGSIZE,
				 "datapath driver cannot fragment, and size %u is above the %u that an MTU of %u allows",
				 size, mtu - min(mtu, headers), mtu);
	return 0;
}

static int sgen_driver_check_sender(struct sock *sk, const struct sgen_run_state *run_state,
				    struct sgen_error *error)
{
	const struct sgen_settings *settings = &run_state->settings;
	u64 size = settings->size;
	struct dst_entry *dst;
	int err;

	err = sgen_frame_check_socket(sk, run_state, error);
	rcu_read_lock();
	dst = __sk_dst_get(sk);
	if (dst && settings->sizes.count)
		size = sgen_sizes_over(&settings->sizes, dst->ops->family == AF_INET6)->largest;
	if (!err && dst && READ_ONCE(dst->dev)->ifindex)
		err = sgen_driver_check_route(dst, size == SGEN_AUTO ? 0 : size, error);
	rcu_read_unlock();
	return err;
}

/*
 * Only for a device that is the end of the line.  Several that pass their skbs on, to be
 * changed or reallocated below them, have IFF_TX_SKB_SHARING merely from ether_setup().
 */
static bool sgen_driver_may_recycle(const struct net_device *dev)
{
	if (!(dev->priv_flags & IFF_TX_SKB_SHARING) || !(dev->priv_flags & IFF_XMIT_DST_RELEASE))
		return false;
	if (dev->rtnl_link_ops && !strcmp(dev->rtnl_link_ops->kind, "dummy"))
		return true;
	return dev->dev.parent && list_empty(&dev->adj_list.lower) &&
	       dev_get_iflink(dev) == dev->ifindex;
}

/* Using the neighbour, as a packet would, is what has it resolved and kept fresh. */
static int sgen_driver_lay_ethernet(struct sgen_layout *layout, struct dst_entry *dst,
				    const struct sgen_address *peer)
{
	struct ethhdr *ethernet = (struct ethhdr *)layout->headers;
	struct neighbour *neighbour = dst_neigh_lookup(dst, peer->ip);
	u8 address[MAX_ADDR_LEN];
	int err = 0;

	if (!neighbour)
		return -ENOBUFS;
	if (neighbour->dev != layout->dev || neigh_event_send(neighbour, NULL))
		err = -EHOSTUNREACH;
	neigh_ha_snapshot(address, neighbour, layout->dev);
	neigh_release(neighbour);
	memcpy(ethernet->h_dest, address, ETH_ALEN);
	memcpy(ethernet->h_source, layout->dev->dev_addr, ETH_ALEN);
	ethernet->h_proto = layout->ipv6 ? htons(ETH_P_IPV6) : htons(ETH_P_IP);
	return err;
}

static bool sgen_driver_is_up(const struct net_device *dev)
{
	return netif_running(dev) && netif_carrier_ok(dev);
}

/* Under RCU */
static int sgen_driver_lay_out(struct sgen_layout *layout, struct sgen_stream *stream,
			       struct dst_entry *dst, u32 size)
{
	struct sgen_fsm *fsm = &stream->fsm;
	struct sgen_error *refusal = &stream->frame->refusal;
	bool fits = !sgen_driver_check_route(dst, size, refusal);

	sgen_frame_lay_out(layout, stream, dst, size, ETH_HLEN);
	/* The route of a device that is going away leads to a stand-in, which fits nothing. */
	if (!layout->dev->ifindex || !sgen_driver_is_up(layout->dev))
		return -ENETDOWN;
	if (!fits) {
		fsm->refusal = refusal;
		return refusal->code;
	}
	layout->queue = stream->worker->tx_queue % READ_ONCE(layout->dev->real_num_tx_queues);
	layout->recycles = fsm->run_state->settings.zerocopy != SGEN_ZEROCOPY_OFF &&
			   !fsm->run_state->plan.crafted && sgen_driver_may_recycle(layout->dev);
	return sgen_driver_lay_ethernet(layout, dst, &fsm->peer);
}

static noinline int sgen_driver_inspect(struct sgen_stream *stream, u32 size)
{
	struct dst_entry *dst = sgen_frame_route(stream);
	struct sgen_layout layout;
	int err;

	if (IS_ERR(dst))
		return sgen_udp_sent(&stream->fsm, PTR_ERR(dst));
	rcu_read_lock();
	err = sgen_driver_lay_out(&layout, stream, dst, size);
	rcu_read_unlock();
	dst_release(dst);
	if (err)
		return err;
	err = sgen_frame_update(stream, &layout);
	if (err)
		sgen_skb_pool_empty(&stream->frame->pool);
	return min(err, 0);
}

/* What the loop needs is copied here, where one register reaches all of it. */
struct sgen_batch {
	struct sgen_frame *frame;
	const struct sgen_stream *unique; /* NULL unless its payload is that */
	struct net_device *dev;
	const struct net_device_ops *ops;
	struct netdev_queue *queue;
	struct dst_entry *dst; /* for a device that wants its packets to have one */
	struct sgen_frame_stamp stamp; /* with the number of the next packet */
	u32 end; /* one past the number of the last */
	u32 len;
	u32 dropped;
	bool numbered;
	bool rung; /* the last packet has been handed over */
};

/*
 * The last packet must ring the doorbell, so each is known to be ready before the
 * one ahead of it goes.  As in dev_hard_start_xmit(), only the driver's own stop cuts a
 * batch short, since only then is it bound to have rung.  Returns what the driver said
 * of the last packet that it was given.  The arguments after @batch are constants in
 * the loop that must be fast.
 */
static __always_inline int __sgen_driver_hand_over(struct sgen_batch *batch, bool recycles,
						   bool numbered, bool unique, u8 ip_summed)
{
	struct sgen_skb_slot *slot = batch->frame->pool.last->next, *sent;
	struct netdev_queue *queue = batch->queue;
	u32 sequence = batch->stamp.sequence;
	struct sk_buff *skb;
	int status;

	for (;;) {
		sent = slot;
		slot = slot->next;
		skb = sent->skb;
		if (numbered)
			sgen_frame_stamp(sent->payload, &batch->stamp, sequence,
					 ip_summed == CHECKSUM_NONE);
		if (unique)
			sgen_frame_fill_unique(batch->unique, sent->payload);
		if (recycles) {
			refcount_set(&skb->users, 2);
		} else {
			sent->skb = NULL;
			if (batch->dst)
				skb_dst_set_noref(skb, batch->dst);
		}
		if (unlikely(++sequence == batch->end) ||
		    !(recycles ? sgen_skb_is_reusable(slot->skb, batch->len, ip_summed) :
				 !!slot->skb)) {
			batch->frame->pool.ran_short = sequence != batch->end;
			batch->rung = true;
			status = __netdev_start_xmit(batch->ops, skb, batch->dev, false);
			break;
		}
		status = __netdev_start_xmit(batch->ops, skb, batch->dev, true);
		if (unlikely(status) || unlikely(netif_tx_queue_stopped(queue)))
			break;
	}

	/* It was not taken, so the driver's reference is ours to drop. */
	if (!dev_xmit_complete(status))
		consume_skb(recycles ? sent->skb : skb);
	batch->frame->pool.last = sent;
	batch->stamp.sequence = sequence;
	return status;
}

static noinline int sgen_driver_hand_over_offloaded(struct sgen_batch *batch)
{
	return __sgen_driver_hand_over(batch, true, true, false, CHECKSUM_PARTIAL);
}

static noinline int sgen_driver_hand_over(struct sgen_batch *batch)
{
	const struct sgen_frame *frame = batch->frame;

	if (!frame->layout.recycles)
		return __sgen_driver_hand_over(batch, false, batch->numbered, batch->unique,
					       frame->ip_summed);
	return __sgen_driver_hand_over(batch, true, batch->numbered, batch->unique,
				       frame->ip_summed);
}

/* With the queue locked */
static void sgen_driver_run_batch(struct sgen_batch *batch)
{
	const struct sgen_frame *frame = batch->frame;
	bool usual = frame->layout.recycles && batch->numbered && !batch->unique &&
		     frame->ip_summed == CHECKSUM_PARTIAL;

	do {
		int status = usual ? sgen_driver_hand_over_offloaded(batch) :
				     sgen_driver_hand_over(batch);

		if (likely(!net_xmit_eval(status)))
			continue;
		/* The next packet takes the number of one that did not go. */
		batch->stamp.sequence--;
		batch->end--;
		if (!dev_xmit_complete(status))
			return;
		batch->dropped++;
	} while (!batch->rung && !netif_tx_queue_stopped(batch->queue));
}

/* Under RCU: is the device of the template still there to take packets? */
static __always_inline bool sgen_driver_is_ready(const struct sgen_layout *layout,
						 const struct dst_entry *dst)
{
	return dst && READ_ONCE(dst->dev) == layout->dev && sgen_driver_is_up(layout->dev) &&
	       layout->queue < READ_ONCE(layout->dev->real_num_tx_queues);
}

/* Under RCU, with bottom halves off.  Returns the packets taken, or why there were none. */
static int sgen_driver_transmit(struct sgen_batch *batch, struct dst_entry *dst)
{
	const struct sgen_layout *layout = &batch->frame->layout;
	struct net_device *dev = layout->dev;
	u32 sent, first = batch->stamp.sequence;

	if (!sgen_driver_is_ready(layout, dst))
		return -EBUSY;
	batch->dev = dev;
	batch->ops = dev->netdev_ops;
	batch->queue = netdev_get_tx_queue(dev, layout->queue);
	batch->dst = dev->priv_flags & IFF_XMIT_DST_RELEASE ? NULL : dst;

	HARD_TX_LOCK(dev, batch->queue, smp_processor_id());
	if (!netif_xmit_frozen_or_stopped(batch->queue))
		sgen_driver_run_batch(batch);
	sent = batch->stamp.sequence - first;
	/* Not while it stays stopped, or the watchdog would miss a queue that hangs */
	if (sent)
		txq_trans_cond_update(batch->queue);
	HARD_TX_UNLOCK(dev, batch->queue);
	return sent ?: batch->dropped ? -ENOBUFS : -EBUSY;
}

/* Make the packets of @send in order, as far as the socket has room.  Says why it stopped. */
static int sgen_driver_craft(struct sgen_stream *stream, const struct sgen_send *send,
			     struct sk_buff_head *packets)
{
	bool decoys = stream->fsm.run_state->settings.checksum == SGEN_CHECKSUM_BAD;
	bool decoy = decoys && !stream->frame->decoy_sent;
	struct sock *sk = sgen_stream_sk(stream);
	u32 index = 0, done = 0, size;
	struct sk_buff *skb;

	for (; done < send->len; decoy = decoys && !decoy) {
		if (sk_wmem_alloc_get(sk) >= READ_ONCE(sk->sk_sndbuf))
			return -EAGAIN;
		size = sgen_craft_size(&stream->fsm, send, index, done);
		skb = sgen_crafted_build(stream, send, index, size, decoy);
		if (!skb)
			return -ENOMEM;
		skb_set_owner_w(skb, sk);
		__skb_queue_tail(packets, skb);
		if (!decoy) {
			index++;
			done += size;
		}
	}
	return 0;
}

/* No two are alike, so the driver is asked about each, as the stack would ask. */
static void sgen_driver_validate(struct sk_buff_head *packets, struct net_device *dev,
				 struct dst_entry *dst)
{
	struct sk_buff_head unchecked;
	struct sk_buff *skb;
	bool again = false;

	__skb_queue_head_init(&unchecked);
	skb_queue_splice_init(packets, &unchecked);
	while ((skb = __skb_dequeue(&unchecked)) &&
	       (skb = validate_xmit_skb_list(skb, dev, &again))) {
		if (!(dev->priv_flags & IFF_XMIT_DST_RELEASE))
			skb_dst_set_noref(skb, dst);
		__skb_queue_tail(packets, skb);
	}
	/* Those behind one that was dropped would leave a gap. */
	__skb_queue_purge(&unchecked);
}

/*
 * Under RCU, with bottom halves off.  The packets have their numbers already, so the
 * first that does not go ends the batch.  Returns the bytes taken, or why there were none.
 */
static int sgen_driver_transmit_crafted(struct sgen_stream *stream, struct sk_buff_head *packets,
					struct dst_entry *dst)
{
	bool decoys = stream->fsm.run_state->settings.checksum == SGEN_CHECKSUM_BAD;
	u64 *counters = stream->fsm.stats.value;
	struct sgen_frame *frame = stream->frame;
	struct net_device *dev = frame->layout.dev;
	int status = NETDEV_TX_OK, sent = 0, size;
	struct netdev_queue *queue;
	struct sk_buff *skb;
	bool dropped, open;

	if (!sgen_driver_is_ready(&frame->layout, dst))
		return -EBUSY;
	sgen_driver_validate(packets, dev, dst);
	queue = netdev_get_tx_queue(dev, frame->layout.queue);

	HARD_TX_LOCK(dev, queue, smp_processor_id());
	for (open = !netif_xmit_frozen_or_stopped(queue); open && (skb = __skb_dequeue(packets));
	     open = !netif_tx_queue_stopped(queue)) {
		size = skb->len - frame->payload_offset;
		status = netdev_start_xmit(skb, dev, queue, !skb_queue_empty(packets));
		if (!dev_xmit_complete(status))
			__skb_queue_head(packets, skb);
		if (net_xmit_eval(status))
			break;
		frame->decoy_sent = decoys && !frame->decoy_sent;
		if (frame->decoy_sent)
			counters[SGEN_STAT_BAD_CHECKSUMS_SENT]++;
		else
			sent += size;
	}
	HARD_TX_UNLOCK(dev, queue);

	dropped = net_xmit_eval(status) && dev_xmit_complete(status);
	/* The caller counts a send that failed as a whole. */
	counters[SGEN_STAT_REFUSED_SENDS] += dropped && sent;
	return sent ?: dropped ? -ENOBUFS : -EBUSY;
}

/* Only a hint, which saves making packets that would be thrown away */
static bool sgen_driver_has_room(struct sgen_stream *stream)
{
	const struct sgen_layout *layout = &stream->frame->layout;
	bool room;

	rcu_read_lock();
	room = sgen_driver_is_ready(layout, __sk_dst_get(sgen_stream_sk(stream))) &&
	       !netif_xmit_frozen_or_stopped(netdev_get_tx_queue(layout->dev, layout->queue));
	rcu_read_unlock();
	return room;
}

static noinline int sgen_driver_send_crafted(struct sgen_stream *stream, struct sgen_send *send)
{
	u32 largest = stream->fsm.run_state->plan.size;
	struct sk_buff_head packets;
	struct sk_buff *skb;
	int result = 0;

	if (sgen_frame_is_stale(stream, largest))
		result = sgen_driver_inspect(stream, largest);
	if (result)
		return result;
	if (!sgen_driver_has_room(stream))
		return -EBUSY;
	__skb_queue_head_init(&packets);
	result = sgen_driver_craft(stream, send, &packets);
	if (skb_queue_empty(&packets))
		return result;

	rcu_read_lock();
	local_bh_disable();
	result = sgen_driver_transmit_crafted(stream, &packets,
					      __sk_dst_get(sgen_stream_sk(stream)));
	while ((skb = __skb_dequeue(&packets)))
		consume_skb(skb);
	local_bh_enable();
	rcu_read_unlock();
	send->copied = stream->frame->copied;
	return result;
}

static int sgen_driver_send(struct sgen_fsm *fsm, struct sgen_send *send)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	struct sgen_stream *stream = to_stream(fsm);
	struct sgen_frame *frame = stream->frame;
	u32 size = min(send->len, plan->size), count = send->len / size;
	const struct sk_buff *oldest;
	struct sgen_batch batch;
	int result;

	if (unlikely(plan->crafted))
		return sgen_driver_send_crafted(stream, send);
	if (sgen_frame_is_stale(stream, size)) {
		result = sgen_driver_inspect(stream, size);
		if (result)
			return result;
	}
	batch.frame = frame;
	batch.unique = send->key ? stream : NULL;
	batch.len = frame->payload_offset + size;
	batch.dropped = 0;
	batch.numbered = plan->header->len;
	batch.rung = false;
	if (batch.numbered)
		count = sgen_frame_prepare_stamp(stream, send, count, &batch.stamp);
	else
		batch.stamp = (struct sgen_frame_stamp){};
	batch.end = batch.stamp.sequence + count;
	oldest = frame->pool.last->next->skb;
	if (!frame->layout.recycles || frame->pool.ran_short || !oldest ||
	    !sgen_skb_is_reusable(oldest, batch.len, frame->ip_summed)) {
		result = sgen_skb_pool_fill(stream, frame->layout.recycles && !oldest ?
							    SGEN_POOL_FIRST_SLOTS :
							    count);
		if (result)
			return result;
	}

	rcu_read_lock();
	local_bh_disable();
	result = sgen_driver_transmit(&batch, __sk_dst_get(sgen_stream_sk(stream)));
	local_bh_enable();
	rcu_read_unlock();

	/* The caller counts a send that failed as a whole. */
	if (unlikely(batch.dropped))
		fsm->stats.value[SGEN_STAT_REFUSED_SENDS] += batch.dropped - (result < 0);
	send->copied = frame->copied;
	return result < 0 ? result : result * size;
}

/* The socket is charged for packets that were built ahead, and would never drain. */
static void sgen_driver_shut(struct sgen_fsm *fsm)
{
	struct sgen_frame *frame = to_stream(fsm)->frame;

	if (!frame->layout.recycles)
		sgen_skb_pool_empty(&frame->pool);
}

static int sgen_driver_backlog(struct sgen_fsm *fsm, struct sgen_backlog *backlog)
{
	const struct sgen_frame *frame = to_stream(fsm)->frame;
	u64 bytes;

	if (!frame->layout.recycles)
		return sgen_udp_backlog(fsm, backlog);
	bytes = (u64)sgen_skb_pool_in_flight(&frame->pool) * frame->layout.size;
	*backlog = (struct sgen_backlog){ .bytes = bytes, .progress = bytes, .awaited = bytes };
	return 0;
}

/* The drain is over, and a small send buffer has no room beside the pool's first skb. */
static int sgen_driver_send_notice(struct sgen_fsm *fsm, const u8 *wire)
{
	sgen_skb_pool_empty(&to_stream(fsm)->frame->pool);
	return sgen_udp_send_notice(fsm, wire);
}

static void sgen_driver_close_sender(struct sgen_stream *stream)
{
	if (stream->frame)
		sgen_skb_pool_empty(&stream->frame->pool);
}

const struct sgen_transport sgen_udp_driver_sender = {
	.io.clock = ktime_get_ns,
	.io.send = sgen_driver_send,
	.io.send_notice = sgen_driver_send_notice,
	.io.shut = sgen_driver_shut,
	.io.backlog = sgen_driver_backlog,
	.io.describe = sgen_frame_describe,
	.begin = sgen_udp_begin,
	.check = sgen_driver_check_sender,
	.open = sgen_frame_open,
	.close = sgen_driver_close_sender,
	.accept = sgen_udp_accept,
};

static int sgen_driver_check_sink(struct sock *sk, const struct sgen_run_state *run_state,
				  struct sgen_error *error)
{
	struct dst_entry *dst;
	int err;

	if (!IS_ENABLED(CONFIG_NETFILTER_INGRESS))
		return sgen_fail(error, -EOPNOTSUPP,
				 "a sink on datapath driver needs a kernel with CONFIG_NETFILTER_INGRESS");
	if (run_state->origin == SGEN_UNCONNECTED && (sk->sk_reuse || sk->sk_reuseport))
		return sgen_fail(error, -EOPNOTSUPP,
				 "datapath driver would take the packets of others who share this port or group; use datapath ip");
	dst = sk_dst_get(sk);
	err = dst ? sgen_driver_check_ipsec(dst, error) : 0;
	dst_release(dst);
	return err ?: sgen_intake_check(sk, run_state, error);
}

static int sgen_driver_open_sink(struct sgen_stream *stream, struct sgen_error *error)
{
	int err = sgen_ingress_get(sock_net(sgen_stream_sk(stream)));

	if (err)
		return sgen_fail_errno(error, err, "cannot hook the devices' ingress");
	sgen_stats_set(&stream->fsm.stats, SGEN_STAT_STACK_PACKETS, 0);
	err = sgen_intake_open(stream, error);
	if (err)
		sgen_ingress_put(sock_net(sgen_stream_sk(stream)));
	return err;
}

static void sgen_driver_close_sink(struct sgen_stream *stream)
{
	if (stream->intake)
		sgen_ingress_put(sock_net(sgen_stream_sk(stream)));
	sgen_intake_close(stream);
}

const struct sgen_transport sgen_udp_driver_sink = {
	SGEN_INTAKE_OPERATIONS,
	.check = sgen_driver_check_sink,
	.open = sgen_driver_open_sink,
	.close = sgen_driver_close_sink,
};
