// SPDX-License-Identifier: GPL-2.0
#include <linux/topology.h>

#include "core/cpulist.h"
#include "crew.h"
#include "worker.h"

/* A reader lets a worker run again after this many streams. */
#define SGEN_VISIT_BATCH 256

/* Over all flows, so that a sender and its sink do not share a CPU needlessly */
static DEFINE_PER_CPU(atomic_t, sgen_workers_here);

void sgen_crew_init(struct sgen_crew *crew, struct sgen_roster *roster, const char *name,
		    void (*notify)(void *context), void *context)
{
	*crew = (struct sgen_crew){
		.roster = roster, .name = name, .notify = notify, .context = context
	};
	INIT_LIST_HEAD(&crew->workers);
}

static bool sgen_cpu_is_online(unsigned int cpu, void *unused)
{
	return cpu < nr_cpu_ids && cpu_online(cpu);
}

int sgen_crew_check_cpus(const struct sgen_settings *settings, struct sgen_error *error)
{
	return *settings->cpus ?
		       sgen_cpulist_walk(settings->cpus, sgen_cpu_is_online, NULL, error) :
		       0;
}

static bool sgen_cpu_allow(unsigned int cpu, void *mask)
{
	if (sgen_cpu_is_online(cpu, NULL))
		cpumask_set_cpu(cpu, mask);
	return true;
}

/* The least used of the CPUs that the crew may have but has not; else -ENXIO */
static int sgen_crew_spare_cpu(struct sgen_crew *crew, int node)
{
	const char *list = crew->roster->settings.cpus;
	int cpu, best = -ENXIO, least = INT_MAX;
	struct sgen_worker *worker;
	struct sgen_error unused;
	cpumask_var_t spare;

	if (!zalloc_cpumask_var(&spare, GFP_KERNEL))
		return -ENOMEM;
	if (*list)
		sgen_cpulist_walk(list, sgen_cpu_allow, spare, &unused);
	else if (node == NUMA_NO_NODE ||
		 !cpumask_and(spare, cpu_online_mask, cpumask_of_node(node)))
		cpumask_copy(spare, cpu_online_mask);
	list_for_each_entry(worker, &crew->workers, link)
		cpumask_clear_cpu(worker->cpu, spare);

	for_each_cpu(cpu, spare) {
		int workers = atomic_read(per_cpu_ptr(&sgen_workers_here, cpu));

		if (workers < least) {
			least = workers;
			best = cpu;
		}
	}
	free_cpumask_var(spare);
	return best;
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

	cpu = sgen_crew_spare_cpu(crew, sgen_stream_node(stream));
	worker = cpu < 0 ? ERR_PTR(cpu) : sgen_worker_start(crew, cpu);
	if (IS_ERR(worker))
		return idlest ?: worker;
	atomic_inc(per_cpu_ptr(&sgen_workers_here, cpu));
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
		atomic_dec(per_cpu_ptr(&sgen_workers_here, worker->cpu));
		crew->cpu_ns += sgen_worker_stop(worker);
	}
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
