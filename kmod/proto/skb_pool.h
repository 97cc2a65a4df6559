/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The packets that a driver-datapath sender has ready, as a ring of slots.  A
 * recycled skb stays in its slot while the driver has it, and is stamped again once
 * ours is the only reference.  Any other is given away, and its slot filled anew.
 */
#ifndef SGEN_PROTO_SKB_POOL_H
#define SGEN_PROTO_SKB_POOL_H

#include <linux/skbuff.h>

/* Few enough to stay in the cache, and so many that the one with a socket costs little */
#define SGEN_POOL_FIRST_SLOTS 16

struct sgen_stream;

struct sgen_skb_slot {
	struct sgen_skb_slot *next;
	struct sk_buff *skb; /* NULL only once it has been given away, or before the first */
	u8 *payload;
};

struct sgen_skb_pool {
	struct sgen_skb_slot *last; /* the one that was sent last, so the next is the oldest */
	u32 count;
	bool ran_short; /* the last batch met a slot that was not ready */
	u64 reserved;
	struct sgen_skb_slot first;
};

void sgen_skb_pool_init(struct sgen_skb_pool *pool);
/* Packets that the driver still has are freed when it lets go. */
void sgen_skb_pool_empty(struct sgen_skb_pool *pool);
/* The recycled packets that the driver has not yet sent, as far as it tells */
u32 sgen_skb_pool_in_flight(const struct sgen_skb_pool *pool);
/* Get up to @wanted slots ready.  Returns 0 if there is at least one, else why not. */
int sgen_skb_pool_fill(struct sgen_stream *stream, u32 wanted);

/*
 * IFF_TX_SKB_SHARING promises less than it seems to: drivers that have it still pad
 * a short frame, push a header, or do the checksum themselves.
 */
static __always_inline bool sgen_skb_is_reusable(const struct sk_buff *skb, u32 len, u8 ip_summed)
{
	/* The stores that follow depend on this load, so cannot pass it. */
	return likely(refcount_read(&skb->users) == 1) && likely(skb->len == len) &&
	       likely(ip_summed == CHECKSUM_NONE || skb->ip_summed != CHECKSUM_NONE) &&
	       likely(!skb->cloned);
}

#endif
