// SPDX-License-Identifier: GPL-2.0
/*
 * Small allocations do not fail; they wake the OOM killer.  So a run reserves
 * what it may take before it takes it, and is refused if that is too much.
 */
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>

#include "budget.h"
#include "stream.h"

/* A struct sock, with its inode, dentry and file */
#define SGEN_SOCKET_COST SZ_4K
/* A thread, its histogram, its receive buffers and its first chunks */
#define SGEN_WORKER_COST SZ_512K
/* Above net.core.wmem_default's default */
#define SGEN_SNDBUF_COST SZ_256K
/* net.ipv4.tcp_wmem's default limit, and what a flow of many streams may queue in all */
#define SGEN_TCP_QUEUE_COST SZ_4M
#define SGEN_TCP_QUEUES_COST SZ_128M

static unsigned int max_memory_mb;
module_param(max_memory_mb, uint, 0644);
MODULE_PARM_DESC(max_memory_mb, "MiB that all flows together may reserve (0: half of memory)");

static atomic64_t sgen_reserved;

u64 sgen_budget_limit(void)
{
	u64 chosen = READ_ONCE(max_memory_mb);

	if (chosen)
		return chosen * SZ_1M;
	return (u64)(totalram_pages() - totalhigh_pages()) * PAGE_SIZE / 2;
}

u64 sgen_budget_reserved(void)
{
	return atomic64_read(&sgen_reserved);
}

/* A refusal writes nothing, since a worker may ask again at every send. */
bool sgen_budget_resize(u64 *share, u64 bytes)
{
	s64 reserved = atomic64_read(&sgen_reserved);

	if (bytes == *share)
		return true;
	do {
		if (bytes > *share && reserved - *share + bytes > sgen_budget_limit())
			return false;
	} while (!atomic64_try_cmpxchg(&sgen_reserved, &reserved, reserved - *share + bytes));
	*share = bytes;
	return true;
}

/* The kernel doubles a buffer size that is set. */
static u64 sgen_buffer_cost(u64 setting, u64 otherwise)
{
	return setting == SGEN_AUTO ? otherwise : 2 * setting;
}

/* A socket's queues count only where nothing like tcp_mem bounds them. */
static u64 sgen_socket_cost(const struct sgen_settings *settings)
{
	if (!sgen_protocol_of(settings)->unlimited_memory)
		return SGEN_SOCKET_COST;
	if (!sgen_role_of(settings)->sends)
		return SGEN_SOCKET_COST + sgen_buffer_cost(settings->rcvbuf, 0);
	return SGEN_SOCKET_COST + sgen_buffer_cost(settings->sndbuf, SGEN_SNDBUF_COST);
}

/* A file's pages cannot be reclaimed while they are in flight, and tcp_mem does not count them. */
static u64 sgen_file_cost(const struct sgen_settings *settings, u32 sockets, u64 file_size)
{
	u64 queued = sockets * sgen_buffer_cost(settings->sndbuf, SGEN_TCP_QUEUE_COST);

	if (settings->sndbuf == SGEN_AUTO)
		queued = min_t(u64, queued, SGEN_TCP_QUEUES_COST);
	return min(queued, file_size);
}

u64 sgen_budget_estimate(const struct sgen_run_state *run_state, u32 sockets, u32 ended,
			 u64 file_size)
{
	const struct sgen_settings *settings = &run_state->settings;
	u64 workers = min(sockets, num_online_cpus());
	u64 table = sgen_counts_by_size(settings) ? sgen_size_counts_cost(settings->size) : 0;
	u64 stream = sizeof(struct sgen_stream);

	if (!sgen_protocol_of(settings)->byte_stream && !sgen_initiates(settings))
		stream += sgen_source_cost(settings->streams);
	if (settings->depth > 1 && sgen_initiates(settings))
		stream += roundup_pow_of_two(settings->depth * sizeof(struct sgen_request));
	return table + sockets * sgen_socket_cost(settings) + (sockets + ended) * stream +
	       workers * SGEN_WORKER_COST + sgen_file_cost(settings, sockets, file_size);
}

int sgen_budget_refuse(u64 bytes, struct sgen_error *error)
{
	return sgen_fail(error, -ENOMEM,
			 "the flow needs %llu MiB, others hold %llu, and max_memory_mb allows %llu",
			 DIV_ROUND_UP_ULL(bytes, SZ_1M), sgen_budget_reserved() / SZ_1M,
			 sgen_budget_limit() / SZ_1M);
}
