// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>

#include "collectors.h"
#include "cpu_log.h"

#define READINGS_MAX 64
/* Traffic mostly begins among these, so they are never thinned. */
#define READINGS_KEPT 8
#define GAP_LEAST_NS (50 * NSEC_PER_MSEC)
#define GAPS_IN_THE_PAST 32

struct reading {
	u64 at_ns;
	json_t *cpus;
};

struct cpu_log {
	pthread_mutex_t lock;
	u32 count;
	struct reading readings[READINGS_MAX];
};

struct cpu_log *cpu_log_create(void)
{
	struct cpu_log *log = allocate(sizeof(*log));

	pthread_mutex_init(&log->lock, NULL);
	return log;
}

void cpu_log_free(struct cpu_log *log)
{
	while (log->count)
		json_decref(log->readings[--log->count].cpus);
	pthread_mutex_destroy(&log->lock);
	free(log);
}

/* Forget the reading that leaves the smallest gap. */
static void thin(struct cpu_log *log)
{
	struct reading *last = &log->readings[--log->count], *reading;
	struct reading *spare = &log->readings[READINGS_KEPT];

	for (reading = spare; reading < last; reading++)
		if (reading[1].at_ns - reading[-1].at_ns < spare[1].at_ns - spare[-1].at_ns)
			spare = reading;
	json_decref(spare->cpus);
	memmove(spare, spare + 1, (last - spare) * sizeof(*spare));
}

void cpu_log_add(struct cpu_log *log, u64 at_ns, json_t *cpus)
{
	pthread_mutex_lock(&log->lock);
	if (log->count == READINGS_MAX)
		thin(log);
	if (!log->count || at_ns > log->readings[log->count - 1].at_ns)
		log->readings[log->count++] = (struct reading){ at_ns, cpus };
	else
		json_decref(cpus);
	pthread_mutex_unlock(&log->lock);
}

void cpu_log_read(struct cpu_log *log)
{
	u64 now = now_ns();

	cpu_log_add(log, now, read_cpus());
}

void cpu_log_tend(struct cpu_log *log)
{
	u64 last_ns, gap_ns;

	pthread_mutex_lock(&log->lock);
	last_ns = log->readings[log->count - 1].at_ns;
	gap_ns = max_t(u64, (last_ns - log->readings[0].at_ns) / GAPS_IN_THE_PAST, GAP_LEAST_NS);
	pthread_mutex_unlock(&log->lock);
	if (now_ns() >= last_ns + gap_ns)
		cpu_log_read(log);
}

/* What one of a CPU's times grew by within the span, taking it to be even between readings */
static u64 time_within(const struct cpu_log *log, const char *cpu, const char *key, u64 from_ns,
		       u64 to_ns)
{
	const struct reading *later;
	double sum = 0;

	for (later = log->readings + 1; later < log->readings + log->count; later++) {
		const json_t *before = json_object_get(later[-1].cpus, cpu);
		const json_t *after = json_object_get(later->cpus, cpu);
		u64 begin = max(later[-1].at_ns, from_ns), end = min(later->at_ns, to_ns);

		/* An idle CPU's busy time can go back by a tick, and makes up for it later. */
		if (before && after && begin < end)
			sum += (double)(exact(after, key) - exact(before, key)) * (end - begin) /
			       (later->at_ns - later[-1].at_ns);
	}
	return clamp_t(double, sum, 0, SGEN_QUANTITY_MAX);
}

void cpu_log_report(const struct cpu_log *log, u64 from_ns, u64 span_ns, json_t *facts)
{
	const struct reading *first = log->readings, *last = &log->readings[log->count - 1];
	json_t *list = json_array(), *times, *value, *cpu;
	const char *name, *key;
	u64 to_ns;

	span_ns = min(span_ns, last->at_ns - first->at_ns);
	from_ns = clamp_t(u64, from_ns, first->at_ns, last->at_ns - span_ns);
	to_ns = from_ns + span_ns;
	json_object_foreach(last->cpus, name, times) {
		if (!strcmp(name, ALL_CPUS) || !has(first->cpus, name))
			continue;
		cpu = json_object();
		json_object_foreach(times, key, value)
			set_count(cpu, key,
				  min(time_within(log, name, key, from_ns, to_ns), span_ns));
		set_count(cpu, "cpu", atoi(name));
		json_array_append_new(list, cpu);
	}
	/* The sum of many CPUs' times would have the rounding of each. */
	if (has(last->cpus, ALL_CPUS))
		set_count(facts, "busy_ns",
			  min_t(u64, time_within(log, ALL_CPUS, "busy_ns", from_ns, to_ns),
				span_ns * json_array_size(list)));
	set_count(facts, "cpu_span_ns", span_ns);
	json_object_set_new(facts, "cpus", list);
}
