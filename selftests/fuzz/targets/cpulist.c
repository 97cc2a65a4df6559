// SPDX-License-Identifier: GPL-2.0
/* CPU lists: one that passes when it is stored must pass when it is used. */
#include "core/cpulist.h"
#include "fuzz.h"

#define CPUS 300

struct visits {
	u32 count;
	bool refused;
};

static bool visit(unsigned int cpu, void *context)
{
	struct visits *visits = context;

	expect(!visits->refused && cpu <= U16_MAX);
	visits->count++;
	visits->refused = cpu >= CPUS;
	return !visits->refused;
}

static void fuzz_cpulist(char *input, size_t len)
{
	struct visits visits = {};
	struct sgen_error error;
	int stored, used;

	stored = explained(sgen_cpulist_walk(input, NULL, NULL, &error), &error);
	used = explained(sgen_cpulist_walk(input, visit, &visits, &error), &error);
	expect(used == (visits.refused ? -ENXIO : stored));
	expect(used || visits.count);
}

TARGET(cpulist)
