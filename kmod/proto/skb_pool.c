// SPDX-License-Identifier: GPL-2.0
#include "../worker.h"
#include "frame.h"

/* For all the streams of one worker, which is as much as the largest rings hold */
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

u32 sgen_skb_pool_in_flight(const struct sgen_skb_pool *pool)
{
	const struct sgen_skb_slot *slot = &pool->first;
	u32 count = 0;

	/* The first has a socket, to show a driver that orphans: that may keep them for ever. */
	if (!slot->skb || !READ_ONCE(slot->skb->sk))
		return 0;
	do {
		count += skb_shared(slot->skb);
		slot = slot->next;
	} while (slot != &pool->first);
	return count;
}

/* Put an empty slot after @previous, if the budget allows another. */
static bool sgen_skb_pool_grow(struct sgen_stream *stream, struct sgen_skb_slot *previous)
{
	struct sgen_frame *frame = stream->frame;
	struct sgen_skb_pool *pool = &frame->pool;
	u32 neighbours = max(READ_ONCE(stream->worker->member.stream_count), 1U);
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
	struct sk_buff *old, *fresh;

	pool->ran_short = false;
	for (ready = 0; ready < wanted; ready++, slot = slot->next) {
		bool wrapped = ready == pool->count;

		old = slot->next->skb;
		if (!wrapped && old && sgen_skb_is_reusable(old, len, frame->ip_summed))
			continue;
		if (!frame->layout.recycles &&
		    sk_wmem_alloc_get(sk) >= READ_ONCE(sk->sk_sndbuf) + pool->reserved)
			return ready ? 0 : -EAGAIN;
		fresh = sgen_frame_build(stream);
		if (!fresh)
			return ready ? 0 : -ENOMEM;
		if (old && (wrapped || skb_shared(old)) && sgen_skb_pool_grow(stream, slot)) {
			if (wrapped)
				pool->last = slot->next;
		} else if (wrapped) {
			consume_skb(fresh);
			break;
		} else if (old) {
			/* The driver has changed it, or keeps it, as the pool cannot grow. */
			consume_skb(old);
		}
		/* A device that recycles pushes back by its ring, and needs no socket for that. */
		if (!frame->layout.recycles || slot->next == &pool->first)
			skb_set_owner_w(fresh, sk);
		slot->next->skb = fresh;
		slot->next->payload = fresh->data + frame->payload_offset;
	}
	return 0;
}
