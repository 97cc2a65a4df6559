// SPDX-License-Identifier: GPL-2.0
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/sctp.h>
#include <linux/udp.h>
#include <net/dst.h>
#include <net/tcp_states.h>

#include "compat/compat.h"
#include "core/craft.h"
#include "core/verify.h"
#include "stream.h"
#include "txbuf.h"
#include "worker.h"

/* Aligned, so that two workers' streams never share a cache line */
static struct kmem_cache *sgen_stream_cache;

int sgen_streams_init(void)
{
	static_assert(sizeof(struct sgen_stream) < SZ_2K - SMP_CACHE_BYTES);
	sgen_stream_cache = KMEM_CACHE(sgen_stream, SLAB_HWCACHE_ALIGN);
	return sgen_stream_cache ? 0 : -ENOMEM;
}

void sgen_streams_exit(void)
{
	kmem_cache_destroy(sgen_stream_cache);
}

struct sgen_stream *sgen_stream_create(const struct sgen_transport *transport)
{
	struct sgen_stream *stream = kmem_cache_zalloc(sgen_stream_cache, GFP_KERNEL);

	if (!stream)
		return NULL;
	stream->transport = transport;
	stream->fsm.ops = &transport->io;
	stream->fsm.reconnect = &sgen_stream_reconnect_ops;
	stream->fsm.socket = &stream->endpoint.socket;
	timerqueue_init(&stream->timer);
	return stream;
}

void sgen_stream_destroy(struct sgen_stream *stream)
{
	sgen_endpoint_close(&stream->endpoint, true);
	sgen_fsm_free(&stream->fsm);
	kfree(stream->frame);
	kmem_cache_free(sgen_stream_cache, stream);
}

int sgen_stream_join(struct sgen_stream *stream, struct sgen_run_state *run_state, u64 file_size,
		     struct sgen_error *error)
{
	struct sgen_fsm *fsm = &stream->fsm;
	struct sgen_address local;
	struct sgen_path path;
	int err;

	if (run_state->origin == SGEN_RECONNECTING && sgen_initiates(&run_state->settings))
		fsm->peer = run_state->settings.connect;
	else if (run_state->origin == SGEN_UNCONNECTED || run_state->origin == SGEN_RECONNECTING)
		fsm->peer.family = SGEN_FAMILY_ANY;
	else
		sgen_endpoint_peer(&stream->endpoint, &fsm->peer);
	path = (struct sgen_path){ .file_size = file_size,
				   .ipv6 = fsm->peer.family == SGEN_FAMILY_IPV6 };
	if (stream->transport->begin)
		stream->transport->begin(stream, &path);

	err = sgen_run_state_join(run_state, fsm, &path, ktime_get_ns(), error);
	if (err)
		return err;
	fsm->receive_copy = sgen_receive_copy_reason(&run_state->settings);
	if (run_state->plan.crafted) {
		sgen_endpoint_local(&stream->endpoint, fsm->peer.family, &local);
		fsm->sender.address_sum = sgen_craft_address_sum(&local, &fsm->peer);
	}
	/* A socket that fails forgets its route. */
	sgen_fsm_describe(fsm, &fsm->stats);
	return 0;
}

struct net_device *sgen_stream_device(struct sgen_stream *stream)
{
	struct sock *sk = sgen_stream_sk(stream);
	struct dst_entry *dst = __sk_dst_get(sk);

	if (!stream->ifindex && dst)
		return READ_ONCE(dst->dev);
	return dev_get_by_index_rcu(sock_net(sk),
				    stream->ifindex ?: READ_ONCE(sk->sk_bound_dev_if));
}

void sgen_stream_describe(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
	struct sgen_stream *stream = to_stream(fsm);
	struct sock *sk = sgen_stream_sk(stream);
	struct net_device *dev;

	sgen_stats_set(stats, SGEN_STAT_LOCAL_PORT, sgen_endpoint_port(&stream->endpoint));
	sgen_stats_set(stats, SGEN_STAT_SNDBUF, READ_ONCE(sk->sk_sndbuf));
	sgen_stats_set(stats, SGEN_STAT_RCVBUF, READ_ONCE(sk->sk_rcvbuf));

	rcu_read_lock();
	dev = sgen_stream_device(stream);
	/* The stand-in for a deleted device has no index. */
	if (dev && dev->ifindex)
		sgen_stats_set_name(stats, SGEN_STAT_DEVICE, dev->name);
	rcu_read_unlock();
}

/*
 * The stack takes pages whatever the device can do, and silently copies them
 * later on.  Offloads and routes can change, so look before every batch.
 */
static void sgen_stream_inspect(struct sgen_stream *stream, bool ipv6)
{
	netdev_features_t checksum = ipv6 ? NETIF_F_IPV6_CSUM : NETIF_F_IP_CSUM;
	struct net_device *dev;
	struct dst_entry *dst;

	rcu_read_lock();
	dst = __sk_dst_get(sgen_stream_sk(stream));
	/* An unconnected replier has no route; its best guess is where requests come in. */
	dev = dst ? READ_ONCE(dst->dev) : sgen_stream_device(stream);
	if (dev && dev->ifindex) {
		stream->route_copies = !(dev->features & NETIF_F_SG) ||
				       !(dev->features & (checksum | NETIF_F_HW_CSUM)) ||
				       (dst && dst_xfrm(dst));
		stream->ip_room = (dst ? dst_mtu(dst) : READ_ONCE(dev->mtu)) -
				  (ipv6 ? sizeof(struct ipv6hdr) : sizeof(struct iphdr));
	}
	rcu_read_unlock();
	stream->inspected_ns = stream->fsm.now;
}

/* UDP takes a ubuf only for a datagram, or a GSO batch, that goes out whole. */
static bool sgen_stream_must_splice(const struct sgen_stream *stream, u32 len)
{
	const struct sgen_plan *plan = &stream->fsm.run_state->plan;

	return plan->datagrams &&
	       (stream->zerocopy_refused ||
		min(len, plan->size) + sizeof(struct udphdr) > (stream->ip_room ?: U32_MAX));
}

/* What stands in the way of zero-copy transmit, if anything */
static enum sgen_copy sgen_stream_obstacle(struct sgen_stream *stream, const struct sgen_send *send,
					   struct msghdr *msg)
{
	const struct sgen_fsm *fsm = &stream->fsm;

	if (fsm->run_state->settings.zerocopy == SGEN_ZEROCOPY_OFF)
		return SGEN_COPY_SETTING;
	if (stream->transport->copies)
		return stream->transport->copies;
	if (stream->inspected_ns != fsm->now || send->to)
		sgen_stream_inspect(stream, (send->to ?: &fsm->peer)->family == SGEN_FAMILY_IPV6);
	if (stream->route_copies)
		return SGEN_COPY_DEVICE;
	if (!sgen_stream_must_splice(stream, send->len))
		return SGEN_COPY_NONE;
	msg->msg_flags |= SGEN_MSG_SPLICE_PAGES;
	return SGEN_MSG_SPLICE_PAGES ? SGEN_COPY_NONE : SGEN_COPY_KERNEL;
}

int sgen_stream_send_message(struct sgen_stream *stream, struct sgen_send *send, struct msghdr *msg)
{
	enum sgen_copy obstacle;
	int sent;

	msg->msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL;
	obstacle = sgen_stream_obstacle(stream, send, msg);
	if (obstacle && stream->fsm.run_state->settings.zerocopy == SGEN_ZEROCOPY_REQUIRE) {
		stream->fsm.forbidden_copy = obstacle;
		return -EOPNOTSUPP;
	}
	send->copied = obstacle;
	sent = sgen_txbuf_send(stream->worker->txbuf, &stream->fsm, stream->endpoint.sock, send,
			       msg);
	/* An unconnected socket's next peer may be on another route. */
	if (!obstacle && send->copied == SGEN_COPY_KERNEL && !send->to)
		stream->zerocopy_refused = true;
	return sent;
}

int sgen_stream_send_notice(struct sgen_fsm *fsm, const u8 *wire)
{
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL };
	struct kvec vec = { (void *)wire, SGEN_NOTICE_SIZE };

	return kernel_sendmsg(to_stream(fsm)->endpoint.sock, &msg, &vec, 1, vec.iov_len);
}

/* Without @buffer the bytes are dropped, and none is copied. */
static int sgen_stream_read(struct sgen_stream *stream, u8 *buffer, size_t len)
{
	static const struct sgen_error subscribed = {
		-EPROTO, "the socket is subscribed to SCTP's notifications"
	};
	struct kvec vec = { buffer, len };
	struct msghdr msg = {};
	int got;

	if (buffer)
		iov_iter_kvec(&msg.msg_iter, READ, &vec, 1, len);
	else
		iov_iter_discard(&msg.msg_iter, READ, len);
	got = sock_recvmsg(stream->endpoint.sock, &msg, MSG_DONTWAIT | (buffer ? 0 : MSG_TRUNC));
	if (!(msg.msg_flags & MSG_NOTIFICATION))
		return got;
	stream->fsm.refusal = &subscribed;
	return subscribed.code;
}

int sgen_stream_receive(struct sgen_fsm *fsm, u32 room)
{
	u8 *buffer = to_stream(fsm)->worker->rxbuf.copy;
	int got;

	if (buffer)
		room = min_t(u32, room, SGEN_IMAGE_SIZE);
	got = sgen_stream_read(to_stream(fsm), buffer, room);
	if (got > 0 && fsm->run_state->settings.verify)
		sgen_verify_stream(fsm, fsm->position, buffer, got);
	return got;
}

int sgen_stream_discard_input(struct sgen_stream *stream)
{
	int calls = SGEN_BATCH_CALLS, got = sgen_stream_discards_input(stream);

	while (got > 0 && calls--)
		got = sgen_stream_read(stream, NULL, SGEN_SIZE_MAX);
	return got == -EAGAIN ? 0 : min(got, 0);
}

bool sgen_stream_discards_input(struct sgen_stream *stream)
{
	return !stream->fsm.run_state->plan.role.receives &&
	       !sgen_endpoint_is_shared(&stream->endpoint);
}

int sgen_stream_check_connection(struct sgen_stream *stream)
{
	struct sock *sk = sgen_stream_sk(stream);
	int err = sock_error(sk);

	return err ?: READ_ONCE(sk->sk_state) == TCP_CLOSE ? -EPIPE : 0;
}
