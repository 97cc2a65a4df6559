// SPDX-License-Identifier: GPL-2.0
#include "frame.h"

/* For all of a flow's streams on one CPU, which is as much as the largest rings hold */
#define SGEN_POOL_SLOTS 8192

void sgen_skb_pool_init(struct sgen_skb_pool *pool)
{
	*pool = (struct sgen_skb_pool){ .last = &pool->first,
					.count = 1,
					.first.next = &pool->first };
}

void sgen_skb_pool_empty(struct sgen_skb_pool *pool)
{
	struct sgen_skb_slot *slot, *next;

	for (slot = pool->first.next; slot != &pool->first; slot = next) {
		next = slot->next;
		consume_skb(slot->skb);
		kfree(slot);
		cond_resched();
	}
	consume_skb(pool->first.skb);
	sgen_budget_resize(&pool->reserved, 0);
	sgen_skb_pool_init(pool);
}

/* Put an empty slot after @previous, if the budget allows another. */
static bool sgen_skb_pool_grow(struct sgen_stream *stream, struct sgen_skb_slot *previous)
{
	const struct sgen_roster *roster = stream->machine.roster;
	struct sgen_frame *frame = stream->frame;
	struct sgen_skb_pool *pool = &frame->pool;
	u32 neighbours = DIV_ROUND_UP(atomic_read(&roster->sharers), num_online_cpus());
	u64 each = sizeof(struct sk_buff) + sizeof(*previous) +
		   roundup_pow_of_two(SKB_DATA_ALIGN(sizeof(struct skb_shared_info)) +
				      frame->layout.headroom + frame->payload_offset +
				      frame->linear + frame->layout.tailroom);
	struct sgen_skb_slot *slot;

	if (pool->count >= SGEN_POOL_SLOTS / neighbours ||
	    !sgen_budget_resize(&pool->reserved, pool->count * each))
		return false;
	slot = kzalloc(sizeof(*slot), GFP_KERNEL | __GFP_NOWARN);
	if (!slot)
		return false;
	slot->next = previous->next;
	previous->next = slot;
	pool->count++;
	return true;
}

int sgen_skb_pool_fill(struct sgen_stream *stream, u32 wanted)
{
	struct sgen_frame *frame = stream->frame;
	u32 ready, len = frame->payload_offset + frame->layout.size;
	struct sgen_skb_pool *pool = &frame->pool;
	struct sock *sk = sgen_stream_sk(stream);
	struct sgen_skb_slot *slot = pool->last;
	int err = 0;

	pool->ran_short = false;
	for (ready = 0; ready < wanted; ready++) {
		if (ready == pool->count) {
			if (!sgen_skb_pool_grow(stream, slot))
				break;
			pool->last = slot->next;
		} else if (slot->next->skb && skb_shared(slot->next->skb)) {
			/* If the pool cannot grow, the driver keeps that skb. */
			sgen_skb_pool_grow(stream, slot);
		}
		slot = slot->next;
		if (sgen_skb_slot_is_reusable(slot, len, frame->ip_summed))
			continue;
		if (sk_wmem_alloc_get(sk) >= READ_ONCE(sk->sk_sndbuf) + pool->reserved) {
			/* A socket that is charged for a pool never says that it has room. */
			err = frame->layout.recycles ? -EBUSY : -EAGAIN;
			break;
		}
		if (slot->skb)
			consume_skb(slot->skb);
		slot->skb = sgen_frame_build(stream);
		if (!slot->skb) {
			err = -ENOMEM;
			break;
		}
		slot->data = slot->skb->data;
	}
	return ready ? 0 : err;
}
