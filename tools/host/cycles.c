// SPDX-License-Identifier: GPL-2.0
/* Collects the cycles of all CPUs, where perf can count them */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "collectors.h"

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

struct integer cpu_counters_read(const struct cpu_counters *counters)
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
			return (struct integer){};
		sum += mul_u64_u64_div_u64(reading.count, reading.enabled_ns, reading.running_ns);
	}
	return sum ? count_of(sum) : (struct integer){};
}

void cpu_counters_close(struct cpu_counters *counters)
{
	while (counters->count)
		close(counters->fds[--counters->count]);
	free(counters->fds);
	counters->fds = NULL;
}

static void begin_cycles(struct snapshot *snapshot)
{
	cpu_counters_open(&snapshot->cycles, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
}

static void end_cycles(struct snapshot *snapshot)
{
	snapshot->result.cycles = cpu_counters_read(&snapshot->cycles);
}

const struct collector cycles_collector = { begin_cycles, end_cycles };
