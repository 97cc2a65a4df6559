/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Building UDP packets below the socket.  A frame is the template for a stream's
 * packets, made from its socket and its route, and made again when they change.
 */
#ifndef SGEN_PROTO_FRAME_H
#define SGEN_PROTO_FRAME_H

#include <linux/ipv6.h>

#include "skb_pool.h"
#include "udp.h"

#define SGEN_HEADERS_MAX (ETH_HLEN + sizeof(struct ipv6hdr) + sizeof(struct udphdr))

/* All that a template depends on.  Two are compared as bytes. */
struct sgen_layout {
	struct net_device *dev; /* not held: follow it only once the route has led to it */
	netdev_features_t features;
	u32 size; /* of the payload */
	u32 priority;
	u32 mark;
	u16 queue;
	u16 headroom;
	u16 tailroom;
	u8 link_len; /* ETH_HLEN on the driver datapath, else 0 */
	u8 udp_offset;
	bool ipv6;
	bool recycles;
	bool may_fragment;
	enum sgen_copy stack_copies; /* why the stack will copy the payload, if it will */
	u8 headers[SGEN_HEADERS_MAX];
};

struct sgen_frame {
	struct sgen_layout layout;
	/* The headers, and the beginning of the payload */
	u8 bytes[SGEN_HEADERS_MAX + SGEN_HEAD_SIZE];
	u32 payload_offset;
	u32 linear; /* bytes of payload that are not in fragments */
	struct page *image;
	enum sgen_copy copied;
	u8 ip_summed;
	__wsum sum; /* without offload: of all that is the same in every packet */

	struct sgen_skb_pool pool; /* the driver datapath's */
	bool decoy_sent; /* likewise: that of the next datagram */
	struct sgen_error refusal;
};

/* What varies between packets, for one send */
struct sgen_frame_stamp {
	u8 bytes[SGEN_STAMP_SIZE] __aligned(8);
	u32 sequence;
	unsigned long sequence_at;
	__wsum sum;
};

/* Operations of both datapaths' senders */
int sgen_frame_open(struct sgen_stream *stream, struct sgen_error *error);
int sgen_frame_check_socket(struct sock *sk, const struct sgen_run_state *run_state,
			    struct sgen_error *error);
void sgen_frame_describe(struct sgen_fsm *fsm, struct sgen_stats *stats);

/* Is the template too old for this send?  Routes are looked at once in each batch. */
static inline bool sgen_frame_is_stale(const struct sgen_stream *stream, u32 size)
{
	return stream->inspected_ns != stream->fsm.now || stream->frame->layout.size != size;
}

/* The socket's route, looked up again if need be; with a reference, or an ERR_PTR() */
struct dst_entry *sgen_frame_route(struct sgen_stream *stream);
/* Under RCU: set all of @layout that is the same on both datapaths. */
void sgen_frame_lay_out(struct sgen_layout *layout, struct sgen_stream *stream,
			struct dst_entry *dst, u32 size, u32 link_len);
/* Make the template fit @layout.  Returns 1 if that changed it, 0 if not, or an error. */
int sgen_frame_update(struct sgen_stream *stream, const struct sgen_layout *layout);

/* Of the pseudo-header of a packet with @size bytes of payload, whose UDP header is at @udp */
__wsum sgen_frame_pseudo_sum(const u8 *udp, bool ipv6, u32 size);
/* Like the next, but with the template's headers alone, and then room for @linear bytes */
struct sk_buff *sgen_frame_begin(struct sgen_stream *stream, u32 linear);
/* An unstamped packet that nobody owns; NULL without memory.  It may sleep. */
struct sk_buff *sgen_frame_build(struct sgen_stream *stream);
/* Returns how many of @count packets can be numbered from @stamp. */
u32 sgen_frame_prepare_stamp(const struct sgen_stream *stream, const struct sgen_send *send,
			     u32 count, struct sgen_frame_stamp *stamp);

/* There is room for a whole stamp, even behind a payload that is shorter. */
static __always_inline void sgen_frame_stamp(u8 *payload, const struct sgen_frame_stamp *stamp,
					     u32 sequence, bool checksum)
{
	struct udphdr *udp = (struct udphdr *)payload - 1;
	__be32 number = htonl(sequence);

	memcpy(payload, stamp->bytes, sizeof(stamp->bytes));
	memcpy(payload + stamp->sequence_at, &number, sizeof(number));
	if (checksum) {
		__sum16 sum = csum_fold(csum_add(stamp->sum, (__force __wsum)number));

		udp->check = sum ?: CSUM_MANGLED_0;
	}
}

/* After the stamp: write the unique payload, and the checksum if that is not offloaded. */
void sgen_frame_fill_unique(const struct sgen_stream *stream, u8 *payload);

#endif
