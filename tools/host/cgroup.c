// SPDX-License-Identifier: GPL-2.0
/* Collects the cgroup v2 CPU quota that throttled this process for longest */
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

static void add_quota(struct cpu_quota_list *quotas, const char *folder)
{
	char line[PATH_MAX];
	const char *text = find_line(folder, "cpu.max", "", line);
	u64 quota_us, period_us;

	/* Without a quota, the first word is "max". */
	if (!text || sscanf(text, "%llu %llu", &quota_us, &period_us) != 2)
		return;
	text = find_line(folder, "cpu.stat", "nr_throttled ", line);
	if (!text)
		return;
	*cpu_quota_list_append(quotas) = (struct cpu_quota){
		.present = true,
		.cgroup = text_new(folder),
		.quota_ns = count_of(quota_us * NSEC_PER_USEC),
		.period_ns = count_of(period_us * NSEC_PER_USEC),
		.throttled_periods = counter_of(strtoull(text, NULL, 10)),
	};
}

/* From this process's cgroup upwards */
static struct cpu_quota_list read_quotas(void)
{
	char line[PATH_MAX], folder[PATH_MAX];
	const char *path = find_line("/proc/self", "cgroup", "0::", line);
	struct cpu_quota_list quotas = {};

	if (!path)
		return quotas;
	scnprintf(folder, sizeof(folder), CGROUP_ROOT "%s", strcmp(path, "/") ? path : "");
	for (; strlen(folder) >= strlen(CGROUP_ROOT); *strrchr(folder, '/') = '\0')
		add_quota(&quotas, folder);
	return quotas;
}

static void begin_quotas(struct snapshot *snapshot)
{
	snapshot->quotas = read_quotas();
}

static void end_quotas(struct snapshot *snapshot)
{
	struct cpu_quota_list quotas = read_quotas();
	struct cpu_quota *quota, *tightest = NULL;
	const struct cpu_quota *before;
	double longest = 0, ns;

	for_each_item(quota, &quotas) {
		before = cpu_quota_list_at(&snapshot->quotas, quota - quotas.items);
		quota->throttled_periods = counter_change(quota->throttled_periods,
							  before->throttled_periods);
		ns = (double)quota->throttled_periods.value * quota->period_ns.value;
		if (ns > longest && text_is(quota->cgroup, text_of(before->cgroup))) {
			longest = ns;
			tightest = quota;
		}
	}
	if (tightest)
		snapshot->result.cpu_quota = cpu_quota_copy(tightest);
	cpu_quota_list_free(&quotas);
}

const struct collector quota_collector = { begin_quotas, end_quotas };
