// SPDX-License-Identifier: GPL-2.0
/* The CPU quotas that hold this process back, under cgroup v2 */
#include <limits.h>

#include "collectors.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

/* What follows @prefix on the first line of the file that begins with it; else NULL */
static char *find_line(const char *folder, const char *name, const char *prefix,
		       char line[PATH_MAX])
{
	char *found = NULL;
	FILE *file;

	scnprintf(line, PATH_MAX, "%s/%s", folder, name);
	file = fopen(line, "re");
	if (!file)
		return NULL;
	while (!found && fgets(line, PATH_MAX, file))
		if (!strncmp(line, prefix, strlen(prefix)))
			found = strim(line + strlen(prefix));
	fclose(file);
	return found;
}

static json_t *read_quota(const char *folder)
{
	char line[PATH_MAX];
	const char *text = find_line(folder, "cpu.max", "", line);
	u64 quota_us, period_us;
	json_t *quota;

	/* Without a quota, the first word is "max". */
	if (!text || sscanf(text, "%llu %llu", &quota_us, &period_us) != 2)
		return NULL;
	text = find_line(folder, "cpu.stat", "nr_throttled ", line);
	if (!text)
		return NULL;
	quota = json_object();
	set_text(quota, "cgroup", folder);
	set_count(quota, "quota_ns", quota_us * NSEC_PER_USEC);
	set_count(quota, "period_ns", period_us * NSEC_PER_USEC);
	set_count(quota, "throttled_periods", strtoull(text, NULL, 10));
	return quota;
}

json_t *read_cpu_quotas(void)
{
	char line[PATH_MAX], folder[PATH_MAX];
	const char *path = find_line("/proc/self", "cgroup", "0::", line);
	json_t *quotas = json_array();

	if (!path)
		return quotas;
	scnprintf(folder, sizeof(folder), CGROUP_ROOT "%s", strcmp(path, "/") ? path : "");
	for (; strlen(folder) >= strlen(CGROUP_ROOT); *strrchr(folder, '/') = '\0')
		json_array_append_new(quotas, read_quota(folder));
	return quotas;
}
