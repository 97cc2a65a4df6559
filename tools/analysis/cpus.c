// SPDX-License-Identifier: GPL-2.0
/* Which of a machine's CPUs did the flow's work, and how busy they were */
#include <math.h>

#include "bottleneck.h"
#include "path.h"

/* The kernel counts CPU time in ticks of up to 10 ms. */
#define CPU_LEAST_NS (100 * NSEC_PER_MSEC)
/* Any more, and other work during the wait would pass for the run's. */
#define IDLE_TAIL_MOST 0.2

double cpu_span_ns(const json_t *facts, double elapsed_ns)
{
	double span_ns = amount(facts, "cpu_span_ns");

	if (span_ns && has(facts, "worker_cpus"))
		return span_ns;
	return fmax(elapsed_ns, (1 - IDLE_TAIL_MOST) * (span_ns ?: amount(facts, "elapsed_ns")));
}

double cpu_share(const struct path *path, const struct host *host, const json_t *cpu,
		 const char *key)
{
	double span_ns = cpu_span_ns(host->facts, path->elapsed_ns);

	if (fmin(path->elapsed_ns, span_ns) < CPU_LEAST_NS)
		return 0;
	return fmin(amount(cpu, key) / span_ns, 1);
}

double cpu_load(const struct path *path, const struct host *host, const json_t *cpu)
{
	return fmin(cpu_share(path, host, cpu, "busy_ns") + cpu_share(path, host, cpu, "stolen_ns"),
		    1);
}

static bool ran_a_worker(const struct host *host, const json_t *cpu)
{
	json_t *number;
	size_t i;

	json_array_foreach(json_object_get(host->facts, "worker_cpus"), i, number)
		if (json_equal(number, json_object_get(cpu, "cpu")))
			return true;
	return false;
}

static bool took_interrupts(const struct path *path, const struct host *host, const json_t *cpu)
{
	struct human number = human_format("%.0f", amount(cpu, "cpu"));
	const struct hop *hop;

	for (hop = path->hops; hop < path->hops_end; hop++)
		if (hop->host == host && hop->carrier &&
		    amount(json_object_get(hop->device, "interrupts_by_cpu"), number.text))
			return true;
	return false;
}

const json_t *busiest_worker_cpu(const struct path *path, const struct host *end)
{
	json_t *cpu, *busiest = NULL;
	size_t i;

	json_array_foreach(json_object_get(end->facts, "cpus"), i, cpu) {
		double load = cpu_load(path, end, cpu);

		if (ran_a_worker(end, cpu) && (!busiest || load > cpu_load(path, end, busiest)))
			busiest = cpu;
	}
	return busiest;
}

bool worker_cpu_was_saturated(const struct path *path, const struct host *end)
{
	const json_t *cpus = json_object_get(end->facts, "cpus");
	const json_t *cpu = busiest_worker_cpu(path, end);
	size_t i;

	if (cpu)
		return cpu_load(path, end, cpu) >= SATURATED;
	/* An earlier release does not tell where its workers ran, so it takes every CPU. */
	json_array_foreach(cpus, i, cpu)
		if (cpu_load(path, end, cpu) < SATURATED)
			return false;
	return json_array_size(cpus);
}

const json_t *saturated_softirq_cpu(const struct path *path, const struct host *host)
{
	json_t *cpu;
	size_t i;

	json_array_foreach(json_object_get(host->facts, "cpus"), i, cpu)
		if (cpu_share(path, host, cpu, "softirq_ns") >= SATURATED &&
		    (ran_a_worker(host, cpu) || took_interrupts(path, host, cpu)))
			return cpu;
	return NULL;
}
