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

#include "budget.h"
#include "compat/compat.h"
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

/* Point @piece at slots that no packet refers to. */
static bool sgen_txbuf_take_slots(struct sgen_txbuf *txbuf, struct bio_vec *piece)
{
	const struct sgen_plan *plan = &txbuf->run_state->plan;
	u32 room = plan->datagrams ? roundup(piece->bv_len, plan->size) : piece->bv_len;

	if (!txbuf->chunk || txbuf->used + room > SGEN_CHUNK_SIZE) {
		if (txbuf->chunk)
			sgen_txbuf_push(txbuf, txbuf->chunk);
		txbuf->chunk = sgen_txbuf_idle_chunk(txbuf);
		txbuf->used = 0;
		if (!txbuf->chunk)
			return false;
	}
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

static int sgen_txbuf_lay_datagrams(struct sgen_txbuf *txbuf, struct sgen_send *send)
{
	bool required = txbuf->run_state->settings.zerocopy == SGEN_ZEROCOPY_REQUIRE;
	u8 *slots;

	*txbuf->pieces = (struct bio_vec){ .bv_page = txbuf->base, .bv_len = send->len };
	if (!send->copied && !required && send->len <= txbuf->run_state->settings.copybreak)
		send->copied = SGEN_COPY_SMALL;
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
	for (i = 0; i < count; i++)
		put_page(txbuf->pieces[i].bv_page);
	return sent;
}

int sgen_txbuf_send(struct sgen_txbuf *txbuf, struct socket *sock, struct sgen_send *send,
		    struct msghdr *msg)
{
	u32 len = send->len;
	int count;

	if (txbuf->file)
		return sgen_txbuf_send_file(txbuf, sock, send, msg);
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
