// SPDX-License-Identifier: GPL-2.0
#include "worker.h"
#include "worker_pool.h"

/* A reader lets a worker run again after this many streams. */
#define SGEN_VISIT_BATCH 256

int sgen_worker_pool_init(struct sgen_worker_pool *pool, struct sgen_run_state *run_state,
			  const char *name, void (*notify)(void *context), void *context)
{
	*pool = (struct sgen_worker_pool){
		.run_state = run_state, .name = name, .notify = notify, .context = context
	};
	INIT_LIST_HEAD(&pool->workers);
	return sgen_topology_init(&pool->placement, &run_state->settings);
}

static struct sgen_worker *sgen_worker_pool_choose(struct sgen_worker_pool *pool,
						   struct sgen_stream *stream)
{
	struct sgen_worker *worker, *idlest = NULL;
	int cpu;

	list_for_each_entry(worker, &pool->workers, link)
		if (!idlest || worker->stream_count < idlest->stream_count)
			idlest = worker;
	if (idlest && !idlest->stream_count)
		return idlest;

	cpu = sgen_topology_claim(&pool->placement, stream);
	if (cpu < 0)
		return idlest ?: ERR_PTR(cpu);
	worker = sgen_worker_start(pool, cpu);
	if (IS_ERR(worker)) {
		sgen_topology_release(&pool->placement, cpu);
		return idlest ?: worker;
	}
	list_add_tail(&worker->link, &pool->workers);
	pool->hired++;
	return worker;
}

int sgen_worker_pool_assign(struct sgen_worker_pool *pool, struct sgen_stream *stream,
			    struct sgen_error *error)
{
	struct sgen_worker *worker = sgen_worker_pool_choose(pool, stream);

	if (worker == ERR_PTR(-ENXIO))
		return sgen_fail(error, -ENXIO, "none of the CPUs in cpus is online");
	if (IS_ERR(worker))
		return sgen_fail_errno(error, PTR_ERR(worker), "cannot start a worker");
	stream->worker = worker;
	stream->fsm.latency = worker->latency;
	stream->fsm.cpu = worker->cpu;
	list_move_tail(&stream->link, &worker->streams);
	worker->stream_count++;
	return 0;
}

void sgen_worker_pool_release(struct sgen_stream *stream)
{
	list_del_init(&stream->link);
	stream->worker->stream_count--;
	stream->worker = NULL;
}

void sgen_worker_pool_wake_all(struct sgen_worker_pool *pool)
{
	struct sgen_worker *worker;
	struct sgen_stream *stream;

	list_for_each_entry(worker, &pool->workers, link)
		list_for_each_entry(stream, &worker->streams, link)
			sgen_worker_wake(stream);
}

void sgen_worker_pool_dismiss(struct sgen_worker_pool *pool)
{
	struct sgen_worker *worker, *next;

	list_for_each_entry_safe(worker, next, &pool->workers, link) {
		list_del(&worker->link);
		sgen_topology_release(&pool->placement, worker->cpu);
		pool->cpu_ns += sgen_worker_stop(worker);
	}
	sgen_placement_free(&pool->placement);
}

void sgen_worker_pool_visit(struct sgen_worker_pool *pool,
			    void (*visit)(struct sgen_fsm *fsm, void *context), void *context)
{
	struct sgen_worker *worker;
	struct sgen_stream *stream;
	u32 visited = 0;

	list_for_each_entry(worker, &pool->workers, link) {
		mutex_lock(&worker->lock);
		list_for_each_entry(stream, &worker->streams, link) {
			visit(&stream->fsm, context);
			if (++visited % SGEN_VISIT_BATCH)
				continue;
			mutex_unlock(&worker->lock);
			cond_resched();
			mutex_lock(&worker->lock);
		}
		mutex_unlock(&worker->lock);
	}
}

bool sgen_worker_pool_serves(struct sgen_worker_pool *pool, const struct sgen_address *peer)
{
	struct sgen_worker *worker;
	struct sgen_stream *stream;

	list_for_each_entry(worker, &pool->workers, link)
		list_for_each_entry(stream, &worker->streams, link)
			if (sgen_address_equal(&stream->fsm.peer, peer))
				return true;
	return false;
}

u64 sgen_worker_pool_cpu_ns(struct sgen_worker_pool *pool)
{
	struct sgen_worker *worker;
	u64 cpu_ns = pool->cpu_ns;

	list_for_each_entry(worker, &pool->workers, link)
		cpu_ns += sgen_worker_cpu_ns(worker);
	return cpu_ns;
}
