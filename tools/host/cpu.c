// SPDX-License-Identifier: GPL-2.0
/* Collects the CPUs' busy, softirq and stolen times from /proc/stat */
#include "collectors.h"
#include "cpu_log.h"

/*
 * Busy time is sampled at the tick, and misses work that a timer starts and
 * finishes in between.  Idle time is measured, so busy time is taken as the rest.
 */
static void add_times(struct cpu_list *cpus, const char *line, u64 now)
{
	u64 tick_ns = NSEC_PER_SEC / sysconf(_SC_CLK_TCK), idle, waiting, softirq, stolen;
	const char *number = line + strlen("cpu");
	bool is_sum = !isdigit(*number);
	u64 all_ns = now * (is_sum ? sysconf(_SC_NPROCESSORS_ONLN) : 1);

	if (sscanf(line, "%*s %*u %*u %*u %llu %llu %*u %llu %llu", &idle, &waiting, &softirq,
		   &stolen) != 4)
		return;
	*cpu_list_append(cpus) = (struct cpu_times){
		.present = true,
		/* The offset keeps it positive where the monotonic clock has been shifted. */
		.busy_ns = counter_of(BIT_ULL(62) + all_ns - (idle + waiting + stolen) * tick_ns),
		.softirq_ns = counter_of(softirq * tick_ns),
		.stolen_ns = counter_of(stolen * tick_ns),
		.cpu = is_sum ? (struct integer){} : count_of(strtoull(number, NULL, 10)),
	};
}

void cpu_log_read(struct cpu_log *log)
{
	FILE *file = fopen("/proc/stat", "re");
	struct cpu_list cpus = {};
	u64 now = now_ns();
	char line[256];

	while (file && fgets(line, sizeof(line), file) && !strncmp(line, "cpu", strlen("cpu")))
		add_times(&cpus, line, now);
	if (file)
		fclose(file);
	cpu_log_add(log, now, cpus);
}

static void begin_cpus(struct snapshot *snapshot)
{
	snapshot->cpus = cpu_log_create();
	cpu_log_read(snapshot->cpus);
}

static void end_cpus(struct snapshot *snapshot)
{
	cpu_log_read(snapshot->cpus);
	cpu_log_report(snapshot->cpus, snapshot->from_ns, snapshot->span_ns, &snapshot->result);
}

const struct collector cpu_collector = { begin_cpus, end_cpus };
