// SPDX-License-Identifier: GPL-2.0
#include "crew.h"
#include "worker.h"

/* A reader lets a worker run again after this many streams. */
#define SGEN_VISIT_BATCH 256

int sgen_crew_init(struct sgen_crew *crew, struct sgen_roster *roster, const char *name,
		   void (*notify)(void *context), void *context)
{
	*crew = (struct sgen_crew){
		.roster = roster, .name = name, .notify = notify, .context = context
	};
	INIT_LIST_HEAD(&crew->workers);
	return sgen_topology_init(&crew->placement, &roster->settings);
}

static struct sgen_worker *sgen_crew_choose(struct sgen_crew *crew, struct sgen_stream *stream)
{
	struct sgen_worker *worker, *idlest = NULL;
	int cpu;

	list_for_each_entry(worker, &crew->workers, link)
		if (!idlest || worker->stream_count < idlest->stream_count)
			idlest = worker;
	if (idlest && !idlest->stream_count)
		return idlest;

	cpu = sgen_topology_claim(&crew->placement, stream);
	if (cpu < 0)
		return idlest ?: ERR_PTR(cpu);
	worker = sgen_worker_start(crew, cpu);
	if (IS_ERR(worker)) {
		sgen_topology_release(&crew->placement, cpu);
		return idlest ?: worker;
	}
	list_add_tail(&worker->link, &crew->workers);
	crew->hired++;
	return worker;
}

int sgen_crew_assign(struct sgen_crew *crew, struct sgen_stream *stream, struct sgen_error *error)
{
	struct sgen_worker *worker = sgen_crew_choose(crew, stream);

	if (worker == ERR_PTR(-ENXIO))
		return sgen_fail(error, -ENXIO, "none of the CPUs in cpus is online");
	if (IS_ERR(worker))
		return sgen_fail_errno(error, PTR_ERR(worker), "cannot start a worker");
	stream->worker = worker;
	stream->machine.latency = worker->latency;
	stream->machine.cpu = worker->cpu;
	list_move_tail(&stream->link, &worker->streams);
	worker->stream_count++;
	return 0;
}

void sgen_crew_release(struct sgen_stream *stream)
{
	list_del_init(&stream->link);
	stream->worker->stream_count--;
	stream->worker = NULL;
}

void sgen_crew_wake_all(struct sgen_crew *crew)
{
	struct sgen_worker *worker;
	struct sgen_stream *stream;

	list_for_each_entry(worker, &crew->workers, link)
		list_for_each_entry(stream, &worker->streams, link)
			sgen_worker_wake(stream);
}

void sgen_crew_dismiss(struct sgen_crew *crew)
{
	struct sgen_worker *worker, *next;

	list_for_each_entry_safe(worker, next, &crew->workers, link) {
		list_del(&worker->link);
		sgen_topology_release(&crew->placement, worker->cpu);
		crew->cpu_ns += sgen_worker_stop(worker);
	}
	sgen_placement_free(&crew->placement);
}

void sgen_crew_visit(struct sgen_crew *crew,
		     void (*visit)(struct sgen_machine *machine, void *context), void *context)
{
	struct sgen_worker *worker;
	struct sgen_stream *stream;
	u32 visited = 0;

	list_for_each_entry(worker, &crew->workers, link) {
		mutex_lock(&worker->lock);
		list_for_each_entry(stream, &worker->streams, link) {
			visit(&stream->machine, context);
			if (++visited % SGEN_VISIT_BATCH)
				continue;
			mutex_unlock(&worker->lock);
			cond_resched();
			mutex_lock(&worker->lock);
		}
		mutex_unlock(&worker->lock);
	}
}

bool sgen_crew_serves(struct sgen_crew *crew, const struct sgen_address *peer)
{
	struct sgen_worker *worker;
	struct sgen_stream *stream;

	list_for_each_entry(worker, &crew->workers, link)
		list_for_each_entry(stream, &worker->streams, link)
			if (sgen_address_equal(&stream->machine.peer, peer))
				return true;
	return false;
}

u64 sgen_crew_cpu_ns(struct sgen_crew *crew)
{
	struct sgen_worker *worker;
	u64 cpu_ns = crew->cpu_ns;

	list_for_each_entry(worker, &crew->workers, link)
		cpu_ns += sgen_worker_cpu_ns(worker);
	return cpu_ns;
}
