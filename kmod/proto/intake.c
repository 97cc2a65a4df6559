// SPDX-License-Identifier: GPL-2.0
/*
 * Nearly every datagram is the next one of a source that RSS keeps on one CPU.  That
 * CPU counts it in its own lane, under a lock that no other CPU touches.  Anything
 * else takes the intake's lock and closes the lanes, which folds their counters into
 * the stream's state machine, and then has that to itself.  A lane opens again at its
 * next ordinary datagram.
 */
#include <linux/filter.h>
#include <linux/hashtable.h>

#include "../worker.h"
#include "intake.h"

/* Under a flood, the socket may never be empty. */
#define SGEN_CATCH_UP_NS (100 * NSEC_PER_MSEC)

struct sgen_lane {
	spinlock_t lock; /* over the rest; taken inside the intake's */
	struct sgen_stream *stream; /* NULL while it is closed */
	struct sgen_lane *next_open;
	struct sgen_sink_cpu counted;
	u64 packets;
	u64 stack_packets;
};

struct sgen_intake {
	/* Constant, and read under RCU */
	struct hlist_node by_ports;
	const struct sock *sk; /* only compared */
	possible_net_t net;
	struct sgen_address local;
	struct sgen_address peer; /* of family ANY for a listener */
	bool any_address;
	bool at_ingress;
	struct sgen_lane __percpu *lanes; /* NULL if it is connected, and so has one source */
	struct rcu_head rcu;

	spinlock_t lock ____cacheline_aligned; /* over the rest, and the stream's fsm */
	struct sgen_stream *stream; /* NULL once it has ended */
	struct sgen_lane *open;
	struct sgen_lane only_lane;
};

static DEFINE_HASHTABLE(sgen_intakes, 12);
/* Over changes to that table, and to the sockets' encap_rcv */
static DEFINE_MUTEX(sgen_intakes_lock);

static u32 sgen_intake_key(u16 local_port, u16 peer_port)
{
	return (u32)local_port << 16 | peer_port;
}

static void sgen_intake_close_lanes(struct sgen_intake *intake)
{
	struct sgen_lane *lane;

	while ((lane = intake->open)) {
		struct sgen_fsm *fsm = &lane->stream->fsm;

		intake->open = lane->next_open;
		spin_lock(&lane->lock);
		lane->stream = NULL;
		sgen_sink_fold_cpu(fsm, &lane->counted);
		fsm->stats.value[SGEN_STAT_CALLS] += lane->packets;
		fsm->stats.value[SGEN_STAT_STACK_PACKETS] += lane->stack_packets;
		lane->packets = 0;
		lane->stack_packets = 0;
		spin_unlock(&lane->lock);
	}
}

void __sgen_intake_hold(struct sgen_intake *intake) __acquires(&intake->lock)
{
	spin_lock_bh(&intake->lock);
	sgen_intake_close_lanes(intake);
}

void __sgen_intake_resume(struct sgen_intake *intake) __releases(&intake->lock)
{
	spin_unlock_bh(&intake->lock);
}

/* How far into a packet the counting has come */
struct sgen_cursor {
	const struct sgen_packet *packet;
	u32 done;
	u32 step;
	u64 now;
};

static __always_inline bool sgen_cursor_next(const struct sgen_cursor *cursor,
					     const struct sgen_stream *stream,
					     struct sgen_skb_datagram *found)
{
	const struct sgen_packet *packet = cursor->packet;

	return sgen_receive_inspect(found, &stream->worker->rxbuf, &packet->source, packet->skb,
				    packet->offset + cursor->done,
				    min(cursor->step, packet->len - cursor->done));
}

/* With the lane locked.  Returns true if it has counted all the rest of the packet. */
static __always_inline bool sgen_lane_count(struct sgen_lane *lane, struct sgen_cursor *cursor)
{
	const struct sgen_stream *stream = lane->stream;
	struct sgen_skb_datagram found;

	if (!stream || cursor->packet->bad_checksum || cursor->now >= stream->fsm.deadline_ns)
		return false;
	do {
		if (!sgen_cursor_next(cursor, stream, &found) ||
		    !sgen_sink_datagram_on_cpu(&stream->fsm, &lane->counted, &found.datagram,
					       cursor->now))
			return false;
		cursor->done += cursor->step;
	} while (cursor->done < cursor->packet->len);
	lane->packets++;
	lane->stack_packets += cursor->packet->from_stack;
	return true;
}

static void sgen_intake_count_alone(struct sgen_stream *stream, struct sgen_lane *lane,
				    struct sgen_cursor *cursor)
{
	struct sgen_fsm *fsm = &stream->fsm;
	u64 review_ns = fsm->sink.review_ns;
	enum sgen_phase phase = fsm->phase;
	struct sgen_skb_datagram found;

	fsm->now = cursor->now;
	fsm->stats.value[SGEN_STAT_CALLS]++;
	fsm->stats.value[SGEN_STAT_STACK_PACKETS] += cursor->packet->from_stack;
	stream->ifindex = cursor->packet->skb->skb_iif;
	if (cursor->packet->bad_checksum) {
		sgen_sink_checksum_error(fsm);
		return;
	}
	do {
		if (sgen_cursor_next(cursor, stream, &found))
			sgen_sink_datagram(fsm, &found.datagram);
		cursor->done += cursor->step;
	} while (cursor->done < cursor->packet->len);
	sgen_sink_assign_source(fsm, &lane->counted);

	if (fsm->phase != phase)
		stream->worker->pool->notify(stream->worker->pool->context);
	if (fsm->phase != phase || fsm->end || fsm->sink.review_ns < review_ns)
		sgen_worker_wake(stream);
}

static noinline bool sgen_intake_count_slowly(struct sgen_intake *intake, struct sgen_lane *lane,
					      struct sgen_cursor *cursor)
{
	struct sgen_stream *stream;
	bool counted = false;

	spin_lock(&intake->lock);
	stream = intake->stream;
	if (!stream || stream->fsm.end || cursor->now >= stream->fsm.deadline_ns)
		goto unlock;

	spin_lock(&lane->lock);
	if (!lane->stream) {
		lane->stream = stream;
		lane->next_open = intake->open;
		intake->open = lane;
		counted = sgen_lane_count(lane, cursor);
	}
	spin_unlock(&lane->lock);
	if (!counted) {
		sgen_intake_close_lanes(intake);
		sgen_intake_count_alone(stream, lane, cursor);
		counted = true;
	}
unlock:
	spin_unlock(&intake->lock);
	return counted;
}

bool sgen_intake_count(struct sgen_intake *intake, const struct sgen_packet *packet)
{
	struct sgen_lane *lane = intake->lanes ? raw_cpu_ptr(intake->lanes) : &intake->only_lane;
	struct sgen_cursor cursor = { .packet = packet,
				      .step = sgen_udp_segment_size(packet->skb, packet->len) };
	bool counted;

	spin_lock(&lane->lock);
	cursor.now = ktime_get_ns();
	counted = sgen_lane_count(lane, &cursor);
	spin_unlock(&lane->lock);
	return counted || sgen_intake_count_slowly(intake, lane, &cursor);
}

static bool sgen_intake_takes(const struct sgen_intake *intake, const struct net_device *dev,
			      const struct sgen_packet *packet)
{
	const struct sgen_address *local = &intake->local, *source = &packet->source;
	bool ipv4 = source->family == SGEN_FAMILY_IPV4;

	if (!intake->at_ingress || local->port != packet->port ||
	    !net_eq(read_pnet(&intake->net), dev_net(dev)) ||
	    (local->family != SGEN_FAMILY_ANY && local->family != source->family))
		return false;
	if (!intake->any_address && (ipv4 ? memcmp(local->ip, packet->destination, 4) :
					    memcmp(local->ip, packet->destination, 16)))
		return false;
	if (!intake->lanes &&
	    (intake->peer.port != source->port || memcmp(intake->peer.ip, source->ip, 16)))
		return false;
	/* A device in a VRF serves only the sockets that are bound to one of the two. */
	if (local->ifindex)
		return local->ifindex == dev->ifindex ||
		       local->ifindex == l3mdev_master_ifindex_rcu(dev);
	return !netif_is_l3_slave(dev);
}

struct sgen_intake *sgen_intake_find(const struct net_device *dev, const struct sgen_packet *packet)
{
	struct sgen_intake *intake;

	hash_for_each_possible_rcu(sgen_intakes, intake, by_ports,
				   sgen_intake_key(packet->port, packet->source.port))
		if (sgen_intake_takes(intake, dev, packet))
			return intake;
	hash_for_each_possible_rcu(sgen_intakes, intake, by_ports, sgen_intake_key(packet->port, 0))
		if (sgen_intake_takes(intake, dev, packet))
			return intake;
	return NULL;
}

/* Found through the table, because sk_user_data may be another's on an adopted socket */
static int sgen_intake_encap_rcv(struct sock *sk, struct sk_buff *skb)
{
	struct sgen_packet packet = { .skb = skb,
				      .offset = sizeof(struct udphdr),
				      .from_stack = true };
	struct sgen_intake *intake;

	/* This hook precedes the socket's filter, its cgroup's and the LSM.  UDP will drop it. */
	if (sk_filter(sk, skb) || skb->len < packet.offset)
		return 1;
	packet.len = skb->len - packet.offset;
	hash_for_each_possible_rcu(sgen_intakes, intake, by_ports,
				   sgen_intake_key(sk->sk_num, ntohs(sk->sk_dport))) {
		if (intake->sk != sk)
			continue;
		if (intake->lanes)
			sgen_udp_address(&packet.source, skb, true);
		if (!sgen_intake_count(intake, &packet))
			break;
		consume_skb(skb);
		return 0;
	}
	return 1;
}

int sgen_intake_check(struct sock *sk, const struct sgen_run_state *run_state,
		      struct sgen_error *error)
{
	const char *name = sgen_datapath_name(run_state->settings.datapath);

	if (READ_ONCE(udp_sk(sk)->encap_type))
		return sgen_fail(error, -EBUSY,
				 "datapath %s cannot share its socket with a tunnel or another sink",
				 name);
	if (run_state->origin == SGEN_UNCONNECTED &&
	    run_state->settings.streams > SGEN_SOFTIRQ_SOURCES_MAX)
		return sgen_fail(error, -ERANGE,
				 "a listener on datapath %s takes at most %d streams", name,
				 SGEN_SOFTIRQ_SOURCES_MAX);
	return 0;
}

static void sgen_intake_read_socket(struct sgen_intake *intake, const struct sock *sk)
{
	struct sgen_address *local = &intake->local;

	intake->sk = sk;
	write_pnet(&intake->net, sock_net(sk));
	sgen_address_set_ipv4(local, &sk->sk_rcv_saddr, sk->sk_num);
#if IS_ENABLED(CONFIG_IPV6)
	if (sk->sk_family == AF_INET6)
		sgen_address_set_ipv6(local, &sk->sk_v6_rcv_saddr, sk->sk_num, 0);
#endif
	intake->any_address = !memchr_inv(local->ip, 0, sizeof(local->ip));
	if (intake->any_address && local->family == SGEN_FAMILY_IPV6 && !sk->sk_ipv6only)
		local->family = SGEN_FAMILY_ANY;
	local->ifindex = READ_ONCE(sk->sk_bound_dev_if);
}

static void sgen_lane_init(struct sgen_lane *lane)
{
	spin_lock_init(&lane->lock);
}

static void sgen_intake_free(struct rcu_head *rcu)
{
	struct sgen_intake *intake = container_of(rcu, struct sgen_intake, rcu);

	free_percpu(intake->lanes);
	kfree(intake);
}

static struct sgen_intake *sgen_intake_create(struct sgen_stream *stream)
{
	const struct sgen_run_state *run_state = stream->fsm.run_state;
	struct sgen_intake *intake = kzalloc(sizeof(*intake), GFP_KERNEL);
	int cpu;

	if (!intake)
		return NULL;
	if (run_state->origin == SGEN_UNCONNECTED) {
		intake->lanes = alloc_percpu_gfp(struct sgen_lane, GFP_KERNEL | __GFP_NOWARN);
		if (!intake->lanes) {
			kfree(intake);
			return NULL;
		}
		for_each_possible_cpu(cpu)
			sgen_lane_init(per_cpu_ptr(intake->lanes, cpu));
	} else {
		intake->peer = stream->fsm.peer;
	}
	sgen_lane_init(&intake->only_lane);
	spin_lock_init(&intake->lock);
	sgen_intake_read_socket(intake, sgen_stream_sk(stream));
	intake->at_ingress = run_state->settings.datapath == SGEN_DATAPATH_DRIVER;
	intake->stream = stream;
	return intake;
}

/* What the socket holds already would count as reordered, once the hook had taken later ones. */
static void sgen_intake_catch_up(struct sgen_stream *stream)
{
	struct sgen_fsm *fsm = &stream->fsm;
	u64 deadline = ktime_get_ns() + SGEN_CATCH_UP_NS;
	struct sk_buff *skb;
	int result;

	do {
		fsm->now = ktime_get_ns();
		skb = sgen_udp_dequeue(stream, &result);
		fsm->stats.value[SGEN_STAT_CALLS] += sgen_udp_take(stream, skb, result) > 0;
		cond_resched();
	} while (result > 0 && !fsm->end && fsm->now < deadline);
}

int sgen_intake_open(struct sgen_stream *stream, struct sgen_error *error)
{
	struct sgen_intake *intake = sgen_intake_create(stream);
	struct sock *sk = sgen_stream_sk(stream);
	int err;

	if (!intake)
		return sgen_fail_errno(error, -ENOMEM, "cannot make a stream");
	sgen_intake_catch_up(stream);
	mutex_lock(&sgen_intakes_lock);
	err = sgen_intake_check(sk, stream->fsm.run_state, error);
	/* This type only turns the hook on, and leaves the function for its owner to set. */
	if (!err && sgen_socket_set_int(&stream->endpoint.socket, IPPROTO_UDP, UDP_ENCAP,
					UDP_ENCAP_L2TPINUDP))
		err = sgen_fail(error, -EOPNOTSUPP, "cannot hook the socket");
	if (err) {
		sgen_intake_free(&intake->rcu);
	} else {
		stream->intake = intake;
		hash_add_rcu(sgen_intakes, &intake->by_ports,
			     sgen_intake_key(intake->local.port, intake->peer.port));
		WRITE_ONCE(udp_sk(sk)->encap_rcv, sgen_intake_encap_rcv);
	}
	mutex_unlock(&sgen_intakes_lock);
	return err;
}

/* No grace period is waited for, or ten thousand streams would take minutes to end. */
void sgen_intake_close(struct sgen_stream *stream)
{
	struct udp_sock *udp = udp_sk(sgen_stream_sk(stream));
	struct sgen_intake *intake = stream->intake;

	if (!intake)
		return;
	mutex_lock(&sgen_intakes_lock);
	if (cmpxchg(&udp->encap_rcv, sgen_intake_encap_rcv, NULL) == sgen_intake_encap_rcv)
		WRITE_ONCE(udp->encap_type, 0);
	hash_del_rcu(&intake->by_ports);
	mutex_unlock(&sgen_intakes_lock);

	__sgen_intake_hold(intake);
	intake->stream = NULL;
	__sgen_intake_resume(intake);
	stream->intake = NULL;
	call_rcu(&intake->rcu, sgen_intake_free);
}

/* What was queued just before the hook was set.  The socket may poll a device, or sleep. */
int sgen_intake_receive(struct sgen_fsm *fsm, u32 room)
{
	struct sgen_stream *stream = to_stream(fsm);
	struct sk_buff *skb;
	int result;

	sgen_intake_resume(stream->intake);
	skb = sgen_udp_dequeue(stream, &result);
	sgen_intake_hold(stream->intake);
	return sgen_udp_take(stream, skb, result);
}

int sgen_intake_send_notice(struct sgen_fsm *fsm, const u8 *wire)
{
	struct sgen_intake *intake = to_stream(fsm)->intake;
	int sent;

	sgen_intake_resume(intake);
	sent = sgen_stream_send_notice(fsm, wire);
	sgen_intake_hold(intake);
	return sent;
}
