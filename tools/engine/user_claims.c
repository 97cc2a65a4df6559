// SPDX-License-Identifier: GPL-2.0
/*
 * Processes count one another's workers by record locks: each CPU has a row of
 * seats, one byte each, and a worker holds the lock on one.  A lock is taken
 * atomically and dies with its holder, and nobody ever waits for one.
 */
#include <fcntl.h>

#include "lib/os.h"
#include "user_topology.h"

/* Every user and network namespace has it, it is never left behind, and nothing else locks it. */
#define CLAIMS_FILE "/dev/full"
#define SEATS 64
/* With a gap, since the kernel would merge one flow's locks if they touched */
#define ROW (2 * SEATS)
/* Each attempt that fails is another flow's success. */
#define ATTEMPTS 16

int user_claims_open(void)
{
	return open(CLAIMS_FILE, O_WRONLY | O_CLOEXEC);
}

/* The kernel tells of any one lock in a range, but never of the asker's own. */
static void find_held(int claims, off_t from, off_t to, u64 *rows)
{
	while (from < to) {
		struct flock lock = { .l_type = F_WRLCK, .l_start = from, .l_len = to - from };

		if (fcntl(claims, F_OFD_GETLK, &lock) || lock.l_type == F_UNLCK || lock.l_len != 1)
			return;
		rows[lock.l_start / ROW] |= BIT_ULL(lock.l_start % SEATS);
		find_held(claims, from, lock.l_start, rows);
		from = lock.l_start + 1;
	}
}

/* Two flows that saw the same row go for the same seat, and so one learns of the other. */
static bool lost_race(int claims, int cpu, u64 row)
{
	struct flock lock = { .l_type = F_WRLCK, .l_len = 1 };

	if (row == U64_MAX)
		return false;
	lock.l_start = cpu * ROW + __builtin_ctzll(~row);
	return fcntl(claims, F_OFD_SETLK, &lock) && errno == EAGAIN;
}

int user_claims_choose(int claims, struct sgen_placement *placement, const struct sgen_nics *nics,
		       int incoming_cpu)
{
	struct sgen_cpu *cpus = placement->cpus;
	int attempts = ATTEMPTS, cpu;
	u64 rows[CPU_SETSIZE];
	u32 i;

	do {
		memset(rows, 0, sizeof(rows));
		find_held(claims, 0, placement->count * ROW, rows);
		for (i = 0; i < placement->count; i++)
			cpus[i].workers = __builtin_popcountll(rows[i]) + cpus[i].taken;
		cpu = sgen_placement_choose(placement, nics, incoming_cpu);
		if (cpu < 0)
			return cpu;
	} while (lost_race(claims, cpu, rows[cpu]) && --attempts);
	cpus[cpu].taken = true;
	return cpu;
}
