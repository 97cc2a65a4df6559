// SPDX-License-Identifier: GPL-2.0
/*
 * In zero-copy transmit the stack takes references to our pages, and says nothing
 * when it has finished with them.  That suits a chunk that never changes, which is
 * all that TCP usually needs.  Datagrams each carry a stamp, and to stamp a page that
 * is still in flight would fake loss and duplicates.  So they, and the unique payload,
 * are laid end to end in a queue of chunks, and a chunk is used again only when
 * ours is the last reference to it.
 */
#include <linux/mm.h>
#include <linux/prandom.h>

#include "budget.h"
#include "compat/compat.h"
#include "core/craft.h"
#include "core/payload.h"
#include "txbuf.h"
#include "zerocopy.h"

#define SGEN_CHUNK_SIZE SGEN_IMAGE_SIZE
/* 32 MiB in flight for each worker */
#define SGEN_CHUNKS_MAX 512
/* The run has reserved memory for these; the rest are as the budget allows. */
#define SGEN_CHUNKS_ASSURED 2
/* Chunks come back nearly in order, so look at few before making another. */
#define SGEN_CHUNKS_TRIED 4
/* The longest gap before a fragment, which gives every alignment and keeps it from merging */
#define SGEN_FRAG_GAP 8
#define SGEN_PIECES_MAX (SGEN_SIZE_MAX / SGEN_CHUNK_SIZE + 1)

struct sgen_txbuf {
	const struct sgen_run_state *run_state;
	struct sgen_file *file;
	int node;
	/* Sent by reference if nothing is stamped; else only ever copied from */
	struct page *base;
	struct bio_vec pieces[SGEN_PIECES_MAX];

	struct page *chunk; /* being filled with stamps */
	u32 used;
	/* The other chunks, oldest first */
	struct page *queue[SGEN_CHUNKS_MAX];
	u32 head;
	u32 queued;
	u64 reserved;
	struct rnd_state random; /* for the lengths and places of fragments */
};

/* Compound, so that all its pages share one reference count */
static struct page *sgen_chunk_create(const struct sgen_txbuf *txbuf, gfp_t effort)
{
	enum sgen_payload payload = txbuf->run_state->settings.payload;
	const struct sgen_plan *plan = &txbuf->run_state->plan;
	struct page *chunk;

	chunk = alloc_pages_node(txbuf->node, GFP_KERNEL | __GFP_COMP | __GFP_NOWARN | effort,
				 get_order(SGEN_CHUNK_SIZE));
	if (chunk)
		sgen_payload_fill_slots(payload, page_address(chunk),
					plan->datagrams ? plan->size : SGEN_CHUNK_SIZE);
	return chunk;
}

struct sgen_txbuf *sgen_txbuf_create(const struct sgen_run_state *run_state, struct sgen_file *file,
				     int node)
{
	struct sgen_txbuf *txbuf = kvzalloc_node(sizeof(*txbuf), GFP_KERNEL, node);

	if (!txbuf)
		return NULL;
	txbuf->run_state = run_state;
	txbuf->file = file;
	txbuf->node = node;
	prandom_seed_state(&txbuf->random, 1);
	txbuf->base = sgen_chunk_create(txbuf, __GFP_RETRY_MAYFAIL);
	if (!txbuf->base) {
		kvfree(txbuf);
		return NULL;
	}
	return txbuf;
}

struct page *sgen_txbuf_image(const struct sgen_txbuf *txbuf)
{
	return txbuf->base;
}

static void sgen_txbuf_push(struct sgen_txbuf *txbuf, struct page *chunk)
{
	txbuf->queue[(txbuf->head + txbuf->queued++) % SGEN_CHUNKS_MAX] = chunk;
}

static struct page *sgen_txbuf_pop(struct sgen_txbuf *txbuf)
{
	txbuf->queued--;
	return txbuf->queue[txbuf->head++ % SGEN_CHUNKS_MAX];
}

void sgen_txbuf_destroy(struct sgen_txbuf *txbuf)
{
	if (!txbuf)
		return;
	while (txbuf->queued)
		put_page(sgen_txbuf_pop(txbuf));
	if (txbuf->chunk)
		put_page(txbuf->chunk);
	put_page(txbuf->base);
	sgen_budget_resize(&txbuf->reserved, 0);
	kvfree(txbuf);
}

static bool sgen_txbuf_reserve_chunk(struct sgen_txbuf *txbuf)
{
	u64 extra = txbuf->queued + 1 - SGEN_CHUNKS_ASSURED;

	if (txbuf->queued < SGEN_CHUNKS_ASSURED)
		return true;
	return txbuf->queued < SGEN_CHUNKS_MAX &&
	       sgen_budget_resize(&txbuf->reserved, extra * SGEN_CHUNK_SIZE);
}

static struct page *sgen_txbuf_idle_chunk(struct sgen_txbuf *txbuf)
{
	u32 tries = min_t(u32, txbuf->queued, SGEN_CHUNKS_TRIED);

	while (tries--) {
		struct page *chunk = sgen_txbuf_pop(txbuf);

		/* The stores that follow depend on this load, so cannot pass it. */
		if (page_ref_count(chunk) == 1)
			return chunk;
		sgen_txbuf_push(txbuf, chunk);
	}
	return sgen_txbuf_reserve_chunk(txbuf) ? sgen_chunk_create(txbuf, __GFP_NORETRY) : NULL;
}

static bool sgen_txbuf_next_chunk(struct sgen_txbuf *txbuf)
{
	if (txbuf->chunk)
		sgen_txbuf_push(txbuf, txbuf->chunk);
	txbuf->chunk = sgen_txbuf_idle_chunk(txbuf);
	txbuf->used = 0;
	return txbuf->chunk;
}

/* Point @piece at slots that no packet refers to. */
static bool sgen_txbuf_take_slots(struct sgen_txbuf *txbuf, struct bio_vec *piece)
{
	const struct sgen_plan *plan = &txbuf->run_state->plan;
	u32 room = plan->datagrams ? roundup(piece->bv_len, plan->size) : piece->bv_len;

	if ((!txbuf->chunk || txbuf->used + room > SGEN_CHUNK_SIZE) &&
	    !sgen_txbuf_next_chunk(txbuf))
		return false;
	piece->bv_page = txbuf->chunk;
	piece->bv_offset = txbuf->used;
	/* Even a send that fails may leave a clone behind, so they are spent. */
	txbuf->used += room;
	return true;
}

/* For bytes that differ from send to send.  Those that will be copied can lie in the base. */
static u8 *sgen_txbuf_lay_fresh(struct sgen_txbuf *txbuf, struct sgen_send *send)
{
	struct bio_vec *piece = txbuf->pieces;

	if (!send->copied && !sgen_txbuf_take_slots(txbuf, piece)) {
		if (txbuf->run_state->settings.zerocopy == SGEN_ZEROCOPY_REQUIRE)
			return NULL;
		send->copied = SGEN_COPY_BUFFERS;
	}
	return page_address(piece->bv_page) + piece->bv_offset;
}

/* One chunk at a time, since what the socket does not take has been written in vain */
static int sgen_txbuf_lay_unique(struct sgen_txbuf *txbuf, struct sgen_send *send, u32 *len)
{
	u8 *data;

	*len = min_t(u32, send->len, SGEN_CHUNK_SIZE);
	*txbuf->pieces = (struct bio_vec){ .bv_page = txbuf->base, .bv_len = *len };
	data = sgen_txbuf_lay_fresh(txbuf, send);
	if (!data)
		return -ENOMEM;
	sgen_unique_fill_stream(txbuf->run_state->image, send->key, send->offset, data, *len);
	return 1;
}

static void sgen_txbuf_apply_copybreak(const struct sgen_txbuf *txbuf, struct sgen_send *send)
{
	const struct sgen_settings *settings = &txbuf->run_state->settings;

	if (!send->copied && settings->zerocopy != SGEN_ZEROCOPY_REQUIRE &&
	    send->len <= settings->copybreak)
		send->copied = SGEN_COPY_SMALL;
}

static int sgen_txbuf_lay_datagrams(struct sgen_txbuf *txbuf, struct sgen_send *send)
{
	u8 *slots;

	*txbuf->pieces = (struct bio_vec){ .bv_page = txbuf->base, .bv_len = send->len };
	sgen_txbuf_apply_copybreak(txbuf, send);
	if (!txbuf->run_state->plan.header->len)
		return 1;
	slots = sgen_txbuf_lay_fresh(txbuf, send);
	if (!slots)
		return -ENOMEM;
	sgen_send_stamp(txbuf->run_state, send, slots);
	return 1;
}

static int sgen_txbuf_lay_stream(struct sgen_txbuf *txbuf, const struct sgen_send *send)
{
	u32 offset = send->offset & (SGEN_CHUNK_SIZE - 1);
	struct bio_vec *piece = txbuf->pieces;
	u32 left;

	for (left = send->len; left; left -= piece++->bv_len, offset = 0) {
		piece->bv_page = txbuf->base;
		piece->bv_offset = offset;
		piece->bv_len = min_t(u32, left, SGEN_CHUNK_SIZE - offset);
	}
	return piece - txbuf->pieces;
}

static __always_inline int sgen_txbuf_transmit(struct socket *sock, struct sgen_send *send,
					       struct msghdr *msg)
{
	bool taken;
	int sent;

	if (send->copied)
		msg->msg_flags &= ~SGEN_MSG_SPLICE_PAGES;
	if (send->copied || (msg->msg_flags & SGEN_MSG_SPLICE_PAGES))
		return sgen_sendmsg(sock, msg);
	sent = sgen_zerocopy_send(sock, msg, &taken);
	if (sent > 0 && !taken)
		send->copied = SGEN_COPY_KERNEL;
	return sent;
}

static void sgen_txbuf_put_pieces(struct sgen_txbuf *txbuf, int count)
{
	while (count--)
		put_page(txbuf->pieces[count].bv_page);
}

static int sgen_txbuf_send_file(struct sgen_txbuf *txbuf, struct socket *sock,
				struct sgen_send *send, struct msghdr *msg)
{
	int count, sent, i;
	size_t len = 0;

	count = sgen_file_lookup(txbuf->file, send->offset, send->len, txbuf->pieces,
				 SGEN_PIECES_MAX);
	if (count < 0)
		return count;
	for (i = 0; i < count; i++)
		len += txbuf->pieces[i].bv_len;
	iov_iter_bvec(&msg->msg_iter, WRITE, txbuf->pieces, count, len);
	sent = sgen_txbuf_transmit(sock, send, msg);
	sgen_txbuf_put_pieces(txbuf, count);
	return sent;
}

u8 *sgen_txbuf_scratch(const struct sgen_txbuf *txbuf)
{
	return page_address(txbuf->base);
}

/* A fragment that crossed a multiple of @unit would be split in two, so none does if it fits. */
static bool sgen_txbuf_place_fragment(struct sgen_txbuf *txbuf, struct bio_vec *piece, u32 unit)
{
	u32 len = piece->bv_len, gap = 1 + prandom_u32_state(&txbuf->random) % SGEN_FRAG_GAP;
	u32 offset = txbuf->used + gap;

	if (offset % unit + len > unit)
		offset = round_up(txbuf->used, unit) + gap;
	if (!txbuf->chunk || offset + len > SGEN_CHUNK_SIZE) {
		if (!sgen_txbuf_next_chunk(txbuf))
			return false;
		offset = min_t(u32, gap, SGEN_CHUNK_SIZE - len);
	}
	/* Or its chunk would seem idle to the next fragment. */
	get_page(txbuf->chunk);
	piece->bv_page = txbuf->chunk;
	piece->bv_offset = offset;
	txbuf->used = offset + len;
	return true;
}

/* Copy the scratch into pieces, each with a reference.  Returns their number, or -ENOMEM. */
static int sgen_txbuf_scatter(struct sgen_txbuf *txbuf, u32 len, u32 unit)
{
	u32 count = min3(txbuf->run_state->plan.frags, len, (u32)MAX_SKB_FRAGS), i;
	const u8 *data = sgen_txbuf_scratch(txbuf);

	for (i = 0; i < count; i++) {
		struct bio_vec *piece = &txbuf->pieces[i];

		piece->bv_len = sgen_craft_fragment(len, count - i,
						    SGEN_FRAG_MAX - SGEN_FRAG_GAP - 1,
						    prandom_u32_state(&txbuf->random));
		if (!sgen_txbuf_place_fragment(txbuf, piece, unit)) {
			sgen_txbuf_put_pieces(txbuf, i);
			return -ENOMEM;
		}
		memcpy(page_address(piece->bv_page) + piece->bv_offset, data, piece->bv_len);
		data += piece->bv_len;
		len -= piece->bv_len;
	}
	return count;
}

int sgen_txbuf_attach_scratch(struct sgen_txbuf *txbuf, struct sk_buff *skb, u32 len)
{
	int count = sgen_txbuf_scatter(txbuf, len, SGEN_FRAG_MAX), err = 0;
	const struct bio_vec *piece;

	if (count < 0)
		return count;
	for (piece = txbuf->pieces; !err && piece < txbuf->pieces + count; piece++)
		err = sgen_zerocopy_attach(skb, piece->bv_page, piece->bv_offset, piece->bv_len);
	sgen_txbuf_put_pieces(txbuf, count);
	return err;
}

static noinline int sgen_txbuf_send_crafted(struct sgen_txbuf *txbuf, const struct sgen_fsm *fsm,
					    struct socket *sock, struct sgen_send *send,
					    struct msghdr *msg)
{
	u32 unit = msg->msg_flags & SGEN_MSG_SPLICE_PAGES ? PAGE_SIZE : SGEN_FRAG_MAX;
	u32 len = min_t(u32, send->len, SGEN_CHUNK_SIZE);
	bool scatters = txbuf->run_state->plan.frags && !send->copied;
	u8 *data = sgen_txbuf_scratch(txbuf);
	int count = 1, sent;

	if (!scatters) {
		*txbuf->pieces = (struct bio_vec){ .bv_page = txbuf->base, .bv_len = len };
		sgen_txbuf_apply_copybreak(txbuf, send);
		data = sgen_txbuf_lay_fresh(txbuf, send);
		if (!data)
			return -ENOMEM;
	}
	sgen_craft_send(fsm, send, data, len);
	if (scatters)
		count = sgen_txbuf_scatter(txbuf, len, unit);
	if (count < 0)
		return count;
	iov_iter_bvec(&msg->msg_iter, WRITE, txbuf->pieces, count, len);
	sent = sgen_txbuf_transmit(sock, send, msg);
	if (scatters)
		sgen_txbuf_put_pieces(txbuf, count);
	return sent;
}

int sgen_txbuf_send(struct sgen_txbuf *txbuf, const struct sgen_fsm *fsm, struct socket *sock,
		    struct sgen_send *send, struct msghdr *msg)
{
	u32 len = send->len;
	int count;

	if (txbuf->file)
		return sgen_txbuf_send_file(txbuf, sock, send, msg);
	if (txbuf->run_state->plan.crafted)
		return sgen_txbuf_send_crafted(txbuf, fsm, sock, send, msg);
	if (txbuf->run_state->plan.datagrams)
		count = sgen_txbuf_lay_datagrams(txbuf, send);
	else if (send->key)
		count = sgen_txbuf_lay_unique(txbuf, send, &len);
	else
		count = sgen_txbuf_lay_stream(txbuf, send);
	if (count < 0)
		return count;
	iov_iter_bvec(&msg->msg_iter, WRITE, txbuf->pieces, count, len);
	return sgen_txbuf_transmit(sock, send, msg);
}
