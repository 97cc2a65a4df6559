// SPDX-License-Identifier: GPL-2.0
#include "placement.h"

int sgen_placement_init(struct sgen_placement *placement, const struct sgen_settings *settings,
			u32 count)
{
	struct sgen_cpu *cpus = kvcalloc(count, sizeof(*cpus), GFP_KERNEL);
	u32 i;

	if (!cpus)
		return -ENOMEM;
	for (i = 0; i < count; i++)
		cpus[i].core = i;
	*placement = (struct sgen_placement){ .cpus = cpus,
					      .count = count,
					      .automatic = !*settings->cpus,
					      .initiates = sgen_initiates(settings) };
	return 0;
}

void sgen_placement_free(struct sgen_placement *placement)
{
	kvfree(placement->cpus);
	*placement = (struct sgen_placement){};
}

/*
 * For `auto`, each wish yields to those before it: a caller that is confined to
 * isolated CPUs, or to the wrong node, still gets workers there.  0 is unusable.
 */
static u32 fitness(const struct sgen_placement *placement, const struct sgen_cpu *cpu, int node)
{
	if (!cpu->online)
		return 0;
	if (!placement->automatic)
		return cpu->allowed;
	return 1 + 4 * cpu->allowed + 2 * !cpu->isolated + (cpu->node == node);
}

/* The fittest CPUs are the only candidates, even when all of them are taken. */
static void find_candidates(struct sgen_placement *placement, int node)
{
	struct sgen_cpu *cpu, *core, *end = placement->cpus + placement->count;
	u32 best = 1, cores = 0;

	for (cpu = placement->cpus; cpu < end; cpu++) {
		best = max(best, fitness(placement, cpu, node));
		cpu->core_load = 0;
		cpu->core_ordinal = 0;
	}
	for (cpu = placement->cpus; cpu < end; cpu++) {
		core = &placement->cpus[cpu->core];
		core->core_load += cpu->workers + cpu->interrupted;
		cpu->candidate = fitness(placement, cpu, node) == best;
		if (cpu->candidate && !core->core_ordinal)
			core->core_ordinal = ++cores;
	}
}

/*
 * Among equals, the two ends of a test favour alternate cores, and alternate
 * threads of one.  On one host they then get the same CPUs whichever starts
 * first, and keep apart even if their engines cannot see each other's workers.
 */
static u32 oddness(const struct sgen_placement *placement, u32 number)
{
	u32 core = placement->cpus[number].core;
	bool initiator_core = placement->cpus[core].core_ordinal % 2;
	bool initiator_thread = number == core;

	return 2 * (initiator_core != placement->initiates) +
	       (initiator_thread != placement->initiates);
}

static bool is_better(const struct sgen_placement *placement, u32 number, u32 other)
{
	const struct sgen_cpu *cpus = placement->cpus, *a = &cpus[number], *b = &cpus[other];

	if (a->workers != b->workers || !placement->automatic)
		return a->workers < b->workers;
	if (a->interrupted != b->interrupted)
		return b->interrupted;
	if (cpus[a->core].core_load != cpus[b->core].core_load)
		return cpus[a->core].core_load < cpus[b->core].core_load;
	return oddness(placement, number) < oddness(placement, other);
}

int sgen_placement_choose(struct sgen_placement *placement, const struct sgen_nics *nics,
			  int incoming_cpu)
{
	int best = -ENXIO;
	u32 i;

	/* Without a NIC there is no interrupt: a packet arrives on its sender's CPU. */
	if (nics->count && (u32)incoming_cpu < placement->count)
		placement->cpus[incoming_cpu].interrupted = true;
	find_candidates(placement, nics->count ? nics->node : SGEN_NO_NODE);

	for (i = 0; i < placement->count; i++)
		if (placement->cpus[i].candidate && !placement->cpus[i].taken &&
		    (best < 0 || is_better(placement, i, best)))
			best = i;
	return best;
}
