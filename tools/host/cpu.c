// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "collectors.h"
#include "host.h"

struct cpu_times {
	u64 idle_ns;
	u64 softirq_ns;
	u64 stolen_ns;
};

/* @text is what follows the name on a line of /proc/stat. */
static bool parse_times(const char *text, struct cpu_times *times)
{
	u64 tick_ns = NSEC_PER_SEC / sysconf(_SC_CLK_TCK), idle, waiting, softirq, stolen;

	if (sscanf(text, "%*u %*u %*u %llu %llu %*u %llu %llu", &idle, &waiting, &softirq,
		   &stolen) != 4)
		return false;
	*times = (struct cpu_times){ (idle + waiting) * tick_ns, softirq * tick_ns,
				     stolen * tick_ns };
	return true;
}

/*
 * Busy time is sampled at the tick, and misses work that a timer starts and
 * finishes in between.  Idle time is measured, so busy time is taken as the rest.
 */
static u64 busy_ns_of(const struct cpu_times *times, u64 cpus, u64 now)
{
	/* The offset keeps it positive where the monotonic clock has been shifted. */
	return BIT_ULL(62) + now * cpus - times->idle_ns - times->stolen_ns;
}

json_t *read_cpus(void)
{
	FILE *file = fopen("/proc/stat", "re");
	json_t *cpus = json_object(), *cpu;
	struct cpu_times times;
	u64 now = now_ns();
	char line[256];

	while (file && fgets(line, sizeof(line), file) && !strncmp(line, "cpu", 3)) {
		bool all = !isdigit(line[3]);

		if (!parse_times(line + strcspn(line, " "), &times))
			continue;
		cpu = json_object();
		set_count(cpu, "busy_ns",
			  busy_ns_of(&times, all ? sysconf(_SC_NPROCESSORS_ONLN) : 1, now));
		set_count(cpu, "softirq_ns", times.softirq_ns);
		set_count(cpu, "stolen_ns", times.stolen_ns);
		json_object_set_new(cpus, all ? ALL_CPUS : index_key(atoi(line + 3)).text, cpu);
	}
	if (file)
		fclose(file);
	return cpus;
}

json_t *read_cpu_model(void)
{
	/* x86, PowerPC, MIPS and RISC-V; arm64 gives only the number of its part. */
	static const char *const titles[] = { "model name", "cpu", "cpu model", "uarch",
					      "CPU part" };
	FILE *file = fopen("/proc/cpuinfo", "re");
	char line[256], *value;
	json_t *model = NULL;
	const char *title;
	unsigned int i;

	while (file && !model && fgets(line, sizeof(line), file)) {
		value = line;
		title = strim(strsep(&value, ":"));
		for (i = 0; value && i < ARRAY_SIZE(titles); i++)
			if (!strcmp(title, titles[i]))
				model = text_to_json(strim(value));
	}
	if (file)
		fclose(file);
	return model;
}

void cpu_counters_open(struct cpu_counters *counters, u32 type, u64 event)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = event,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	long cpus = sysconf(_SC_NPROCESSORS_CONF), cpu;
	int fd;

	*counters = (struct cpu_counters){ allocate(cpus * sizeof(*counters->fds)) };
	for (cpu = 0; cpu < cpus; cpu++) {
		fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
		if (fd >= 0) {
			counters->fds[counters->count++] = fd;
		} else if (errno != ENODEV) { /* which is a CPU that is offline */
			cpu_counters_close(counters);
			return;
		}
	}
}

json_t *cpu_counters_read(const struct cpu_counters *counters)
{
	struct {
		u64 count;
		u64 enabled_ns;
		u64 running_ns; /* less, if others had the hardware for some of the time */
	} reading;
	u64 sum = 0;
	u32 i;

	for (i = 0; i < counters->count; i++) {
		if (read(counters->fds[i], &reading, sizeof(reading)) != sizeof(reading) ||
		    !reading.running_ns)
			return NULL;
		sum += mul_u64_u64_div_u64(reading.count, reading.enabled_ns, reading.running_ns);
	}
	return sum ? json_integer(sum) : NULL;
}

void cpu_counters_close(struct cpu_counters *counters)
{
	while (counters->count)
		close(counters->fds[--counters->count]);
	free(counters->fds);
	counters->fds = NULL;
}

bool probe_boot_id(char id[PROBE_BOOT_ID])
{
	return read_line("/proc/sys/kernel/random/boot_id", id, PROBE_BOOT_ID);
}
