/* SPDX-License-Identifier: GPL-2.0 */
/* What the ip and driver datapaths take from the socket datapath */
#ifndef SGEN_PROTO_UDP_H
#define SGEN_PROTO_UDP_H

#include <net/udp.h>

#include "../stream.h"

void sgen_udp_begin(struct sgen_stream *stream, struct sgen_path *path);
int sgen_udp_accept(struct sgen_endpoint *endpoint, struct sgen_endpoint *listener,
		    const struct sgen_settings *settings);
/* Count the ICMP errors behind a send's @result, and return that. */
int sgen_udp_sent(struct sgen_fsm *fsm, int result);
int sgen_udp_send_notice(struct sgen_fsm *fsm, const u8 *wire);
int sgen_udp_backlog(struct sgen_fsm *fsm, struct sgen_backlog *backlog);

/* The two halves of a receive operation, of which only the second enters the state machine */
struct sk_buff *sgen_udp_dequeue(struct sgen_stream *stream, int *result);
int sgen_udp_take(struct sgen_stream *stream, struct sk_buff *skb, int result);
void sgen_udp_address(struct sgen_address *address, const struct sk_buff *skb, bool source);

/* Of each datagram in a packet that has @len bytes of payload */
static inline u32 sgen_udp_segment_size(const struct sk_buff *skb, u32 len)
{
	const struct skb_shared_info *shared = skb_shinfo(skb);

	return shared->gso_size && (shared->gso_type & SKB_GSO_UDP_L4) ? shared->gso_size : len;
}

/* nstat should stay true without sendmsg() and recvmsg(). */
static inline void sgen_udp_count(struct sock *sk, bool ipv4, int counter)
{
	SNMP_INC_STATS(__UDPX_MIB(sk, ipv4), counter);
}

#endif
