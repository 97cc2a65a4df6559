// SPDX-License-Identifier: GPL-2.0
/* Collects what the host is: its kernel and its CPU model */
#include <sys/utsname.h>

#include "collectors.h"
#include "host.h"

static struct text read_cpu_model(void)
{
	/* x86, PowerPC, MIPS and RISC-V have these; arm64 gives only the number of its part. */
	static const char *const titles[] = { "model name", "cpu", "cpu model", "uarch",
					      "CPU part" };
	FILE *file = fopen("/proc/cpuinfo", "re");
	struct text model = {};
	char line[256], *value;
	const char *title;
	unsigned int i;

	while (file && !model.chars && fgets(line, sizeof(line), file)) {
		value = line;
		title = strim(strsep(&value, ":"));
		for (i = 0; value && i < ARRAY_SIZE(titles); i++)
			if (!strcmp(title, titles[i]))
				text_set(&model, strim(value));
	}
	if (file)
		fclose(file);
	return model;
}

struct text probe_kernel(void)
{
	struct utsname system;

	return text_new(uname(&system) ? NULL : system.release);
}

bool probe_boot_id(char id[PROBE_BOOT_ID])
{
	return read_line("/proc/sys/kernel/random/boot_id", id, PROBE_BOOT_ID);
}

static void end_system(struct snapshot *snapshot)
{
	snapshot->result.cpu_model = read_cpu_model();
	snapshot->result.kernel = probe_kernel();
}

const struct collector system_collector = { .end = end_system };
