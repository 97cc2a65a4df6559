// SPDX-License-Identifier: GPL-2.0
#include "cpulist.h"

static bool take_cpu(const char **text, unsigned int *cpu)
{
	*text = skip_spaces(*text);
	if (!isdigit(**text))
		return false;
	for (*cpu = 0; isdigit(**text); ++*text) {
		*cpu = *cpu * 10 + **text - '0';
		if (*cpu > U16_MAX)
			return false;
	}
	return true;
}

int sgen_cpulist_walk(const char *list, bool (*visit)(unsigned int cpu, void *context),
		      void *context, struct sgen_error *error)
{
	const char *text = list;
	unsigned int cpu, last;

	while (take_cpu(&text, &cpu)) {
		last = cpu;
		if (*text == '-') {
			text++;
			if (!take_cpu(&text, &last) || last < cpu)
				break;
		}
		for (; visit && cpu <= last; cpu++)
			if (!visit(cpu, context))
				return sgen_fail(error, -ENXIO, "cpus: CPU %u is not online", cpu);
		if (!*text)
			return 0;
		if (*text != ',' && *text != ' ')
			break;
		text++;
	}
	return sgen_fail(error, -EINVAL, "'%.40s' is not a CPU list, such as 2 or 0-3,8", list);
}
