// SPDX-License-Identifier: GPL-2.0
/* Which of a host's CPUs did the flow's work, and how busy they were */
#include "bottleneck.h"
#include "path.h"

/* The kernel counts CPU time in ticks of up to 10 ms. */
#define CPU_LEAST_NS (100 * NSEC_PER_MSEC)
/* Any more, and other work during the wait would pass for the run's. */
#define IDLE_TAIL_MOST 0.2

double cpu_span_ns(const struct host_snapshot *snapshot, double elapsed_ns)
{
	double span_ns = amount(snapshot->cpu_span_ns);

	if (span_ns && snapshot->worker_cpus.present)
		return span_ns;
	return fmax(elapsed_ns, (1 - IDLE_TAIL_MOST) * (span_ns ?: amount(snapshot->elapsed_ns)));
}

static double cpu_share(const struct path *path, const struct host *host, double ns)
{
	double span_ns = cpu_span_ns(host->snapshot, path->elapsed_ns);

	return fmin(path->elapsed_ns, span_ns) < CPU_LEAST_NS ? 0 : fmin(ns / span_ns, 1);
}

double softirq_load(const struct path *path, const struct host *host, const struct cpu_times *cpu)
{
	return cpu ? cpu_share(path, host, amount(cpu->softirq_ns)) : 0;
}

double cpu_load(const struct path *path, const struct host *host, const struct cpu_times *cpu)
{
	return cpu ? cpu_share(path, host, amount(cpu->busy_ns) + amount(cpu->stolen_ns)) : 0;
}

static bool ran_a_worker(const struct host *host, const struct cpu_times *cpu)
{
	const struct integer *number;

	for_each_item(number, &host->snapshot->worker_cpus)
		if (number->present && cpu->cpu.present && number->value == cpu->cpu.value)
			return true;
	return false;
}

static bool took_interrupts(const struct path *path, const struct host *host,
			    const struct cpu_times *cpu)
{
	struct human number = human_format("%lld", cpu->cpu.value);
	const struct hop *hop;

	for (hop = path->hops; hop < path->hops_end; hop++)
		if (hop->host == host && hop->lowest &&
		    count_map_get(&hop->device->interrupts_by_cpu, number.text)->value)
			return true;
	return false;
}

const struct cpu_times *busiest_worker_cpu(const struct path *path, const struct host *end)
{
	const struct cpu_times *cpu, *busiest = NULL;

	for_each_item(cpu, &end->snapshot->cpus)
		if (ran_a_worker(end, cpu) &&
		    (!busiest || cpu_load(path, end, cpu) > cpu_load(path, end, busiest)))
			busiest = cpu;
	return busiest;
}

bool worker_cpu_was_saturated(const struct path *path, const struct host *end)
{
	const struct cpu_times *cpu = busiest_worker_cpu(path, end);

	if (cpu)
		return cpu_load(path, end, cpu) >= SATURATED;
	/* An earlier release does not say where its workers ran, so it takes every CPU. */
	for_each_item(cpu, &end->snapshot->cpus)
		if (cpu_load(path, end, cpu) < SATURATED)
			return false;
	return end->snapshot->cpus.count;
}

const struct cpu_times *saturated_softirq_cpu(const struct path *path, const struct host *host)
{
	const struct cpu_times *cpu;

	for_each_item(cpu, &host->snapshot->cpus)
		if (softirq_load(path, host, cpu) >= SATURATED &&
		    (ran_a_worker(host, cpu) || took_interrupts(path, host, cpu)))
			return cpu;
	return NULL;
}
