// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>

#include "cpu_log.h"
#include "lib/os.h"

#define READINGS_MAX 64
/* Traffic mostly begins among these, so they are never thinned. */
#define READINGS_KEPT 8
#define GAP_LEAST_NS (50 * NSEC_PER_MSEC)
#define GAPS_IN_THE_PAST 32

struct reading {
	u64 at_ns;
	struct cpu_list cpus;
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
		cpu_list_free(&log->readings[--log->count].cpus);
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
	cpu_list_free(&spare->cpus);
	memmove(spare, spare + 1, (last - spare) * sizeof(*spare));
}

void cpu_log_add(struct cpu_log *log, u64 at_ns, struct cpu_list cpus)
{
	pthread_mutex_lock(&log->lock);
	if (log->count == READINGS_MAX)
		thin(log);
	if (!log->count || at_ns > log->readings[log->count - 1].at_ns)
		log->readings[log->count++] = (struct reading){ at_ns, cpus };
	else
		cpu_list_free(&cpus);
	pthread_mutex_unlock(&log->lock);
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

/* @place is where the CPU is in the list, unless some have gone offline or come online. */
static const struct cpu_times *find_cpu(const struct reading *reading, struct integer cpu,
					size_t place)
{
	const struct cpu_list *cpus = &reading->cpus;
	size_t i;

	for (i = 0; i < cpus->count; i++) {
		const struct cpu_times *times = &cpus->items[(place + i) % cpus->count];

		if (times->cpu.present == cpu.present && times->cpu.value == cpu.value)
			return times;
	}
	return NULL;
}

struct span {
	u64 from_ns;
	u64 to_ns;
};

/* An idle CPU's busy time can go back by a tick, and makes up for it later. */
static struct integer bounded(double ns, double most_ns)
{
	return count_of(clamp_t(double, ns, 0, fmin(most_ns, SGEN_QUANTITY_MAX)));
}

/* What a CPU's times grew by within @span, taking them to grow evenly between readings */
static struct cpu_times times_within(const struct cpu_log *log, struct integer cpu, size_t place,
				     struct span span, size_t cpu_count)
{
	double busy = 0, softirq = 0, stolen = 0, share;
	double most = (double)(span.to_ns - span.from_ns) * cpu_count;
	const struct reading *later;

	for (later = log->readings + 1; later < log->readings + log->count; later++) {
		const struct cpu_times *before = find_cpu(later - 1, cpu, place);
		const struct cpu_times *after = find_cpu(later, cpu, place);
		u64 begin = max(later[-1].at_ns, span.from_ns), end = min(later->at_ns, span.to_ns);

		if (!before || !after || begin >= end)
			continue;
		share = (double)(end - begin) / (later->at_ns - later[-1].at_ns);
		busy += share * (after->busy_ns.value - before->busy_ns.value);
		softirq += share * (after->softirq_ns.value - before->softirq_ns.value);
		stolen += share * (after->stolen_ns.value - before->stolen_ns.value);
	}
	return (struct cpu_times){
		.present = true,
		.busy_ns = bounded(busy, most),
		.softirq_ns = bounded(softirq, most),
		.stolen_ns = bounded(stolen, most),
		.cpu = cpu,
	};
}

void cpu_log_report(const struct cpu_log *log, u64 from_ns, u64 span_ns, struct host_snapshot *host)
{
	const struct reading *first = log->readings, *last = &log->readings[log->count - 1];
	const struct integer sum = {};
	struct span span;
	size_t i;

	span_ns = min(span_ns, last->at_ns - first->at_ns);
	span.from_ns = clamp_t(u64, from_ns, first->at_ns, last->at_ns - span_ns);
	span.to_ns = span.from_ns + span_ns;
	host->cpu_span_ns = count_of(span_ns);
	host->cpus.present = true;
	for (i = 0; i < last->cpus.count; i++) {
		struct integer cpu = last->cpus.items[i].cpu;

		if (cpu.present && find_cpu(first, cpu, i))
			*cpu_list_append(&host->cpus) = times_within(log, cpu, i, span, 1);
	}
	/* Adding up the times of many CPUs would add up their rounding too. */
	if (find_cpu(last, sum, 0))
		host->busy_ns = times_within(log, sum, 0, span, host->cpus.count).busy_ns;
}
