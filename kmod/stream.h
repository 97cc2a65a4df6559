/* SPDX-License-Identifier: GPL-2.0 */
/* One socket of a running flow, with the I/O that all protocols share */
#ifndef SGEN_STREAM_H
#define SGEN_STREAM_H

#include <linux/llist.h>
#include <linux/timerqueue.h>
#include <net/busy_poll.h>
#include <net/tcp_states.h>

#include "transport.h"
#include "watch.h"

struct sgen_frame;
struct sgen_intake;
struct sgen_worker;

struct sgen_stream {
	struct sgen_fsm fsm;
	struct sgen_endpoint endpoint;
	struct sgen_endpoint home; /* with `reconnect`, while @endpoint is a connection */
	const struct sgen_transport *transport;

	/* From here on, its worker's */
	struct sgen_worker *worker; /* the one that holds fsm.worker */
	struct sgen_watch watch;
	enum sgen_readiness watching;
	struct timerqueue_node timer;
	struct list_head ready;
	struct llist_node handover; /* to the worker when woken, and back at the end */
	unsigned long queued; /* bit 0: on @ready or @handover, or has ended */

	/* Of the last known route */
	u64 inspected_ns;
	u32 ip_room; /* for a packet's contents; 0 until a route has been inspected */
	bool route_copies;
	bool zerocopy_refused; /* for a reason that the route does not show, such as IP options */

	/* Of the ip and driver datapaths; else NULL */
	struct sgen_frame *frame; /* a sender's */
	struct sgen_intake *intake; /* a sink's, until it has ended */

	int ifindex; /* where the last datagram came in */
	struct sgen_address asked_at; /* where the last request was sent to */
	u32 end_seq; /* TCP and MPTCP: just past our last byte */
	u32 retransmits_before;
	bool locked; /* TCP: this batch of sends holds the socket's lock */
	bool shut; /* MPTCP and SCTP: it has finished sending */
};

static inline struct sgen_stream *to_stream(struct sgen_fsm *fsm)
{
	return container_of(fsm, struct sgen_stream, fsm);
}

static inline struct sock *sgen_stream_sk(const struct sgen_stream *stream)
{
	return stream->endpoint.sock->sk;
}

/*
 * Has a connection nothing to tell?  To take its lock just to find that out
 * would send the packets that come meanwhile round by its backlog.
 */
static inline bool sgen_stream_is_quiet(const struct sgen_stream *stream)
{
	struct sock *sk = sgen_stream_sk(stream);

	return skb_queue_empty_lockless(&sk->sk_receive_queue) && !READ_ONCE(sk->sk_err) &&
	       READ_ONCE(sk->sk_state) == TCP_ESTABLISHED && !READ_ONCE(sk->sk_shutdown) &&
	       !sk_can_busy_loop(sk) && !sk_is_readable(sk);
}

/* reconnect.c */
extern const struct sgen_reconnect_ops sgen_stream_reconnect_ops;

int sgen_streams_init(void);
void sgen_streams_exit(void);

struct sgen_stream *sgen_stream_create(const struct sgen_transport *transport);
void sgen_stream_destroy(struct sgen_stream *stream);
/* Start the state machine of a stream whose socket is ready. */
int sgen_stream_join(struct sgen_stream *stream, struct sgen_run_state *run_state, u64 file_size,
		     struct sgen_error *error);
/* Under RCU; NULL if it is not known */
struct net_device *sgen_stream_device(struct sgen_stream *stream);

/* For the protocols' operations */
int sgen_stream_send_message(struct sgen_stream *stream, struct sgen_send *send,
			     struct msghdr *msg);

/* Likewise, with no address and no control data */
static inline int sgen_stream_send(struct sgen_fsm *fsm, struct sgen_send *send)
{
	struct msghdr msg = {};

	return sgen_stream_send_message(to_stream(fsm), send, &msg);
}

int sgen_stream_send_notice(struct sgen_fsm *fsm, const u8 *wire);
void sgen_stream_describe(struct sgen_fsm *fsm, struct sgen_stats *stats);
/* For a byte stream that offers nothing but recvmsg() */
int sgen_stream_receive(struct sgen_fsm *fsm, u32 room);
/* Likewise: if it should, throw away what the socket has received.  Returns any error. */
int sgen_stream_discard_input(struct sgen_stream *stream);
/* Should a sender throw away what its socket receives? */
bool sgen_stream_discards_input(struct sgen_stream *stream);
/* For a sender on a connection: why it can go no further, or 0 */
int sgen_stream_check_connection(struct sgen_stream *stream);

#endif
