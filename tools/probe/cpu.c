// SPDX-License-Identifier: GPL-2.0
#include "probe.h"
#include "tool.h"

/*
 * Busy time is sampled at the tick, and misses work that a timer starts and
 * finishes in between.  Idle time is measured, so busy time is taken as the rest.
 */
bool probe_busy_ns(u64 *busy_ns)
{
	FILE *file = fopen("/proc/stat", "re");
	u64 idle, waiting, stolen;
	int fields;

	if (!file)
		return false;
	fields = fscanf(file, "cpu %*u %*u %*u %llu %llu %*u %*u %llu", &idle, &waiting, &stolen);
	fclose(file);
	if (fields != 3)
		return false;
	/* The offset keeps it positive where the monotonic clock has been shifted. */
	*busy_ns = BIT_ULL(62) + now_ns() * sysconf(_SC_NPROCESSORS_ONLN) -
		   (idle + waiting + stolen) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
	return true;
}

bool probe_boot_id(char id[PROBE_BOOT_ID])
{
	return read_line("/proc/sys/kernel/random/boot_id", id, PROBE_BOOT_ID);
}
