/* SPDX-License-Identifier: GPL-2.0 */
/* What the two halves of a sinking machine, sink.c and tally.c, share */
#ifndef SGEN_CORE_SINK_H
#define SGEN_CORE_SINK_H

#include "machine.h"

static inline bool connected(const struct sgen_machine *machine)
{
	return machine->roster->origin != SGEN_UNCONNECTED;
}

static inline bool replies(const struct sgen_machine *machine)
{
	return machine->roster->settings.role == SGEN_REPLY;
}

static inline bool numbered(const struct sgen_machine *machine)
{
	return machine->roster->plan.header->len;
}

static inline void begin(struct sgen_machine *machine)
{
	machine->begun = true;
	machine->deadline_ns = sgen_roster_begin(machine->roster, machine->now);
}

/*
 * Take @amount out of a limit that all the flow's streams share.  Returns how
 * much of it was left, and notes the end if that was the last.
 */
static inline u64 take(struct sgen_machine *machine, atomic64_t *taken, u64 amount, u64 limit,
		       enum sgen_end end)
{
	u64 before;

	if (limit == SGEN_NEVER)
		return amount;
	before = atomic64_fetch_add(amount, taken);
	if (before + amount < limit)
		return amount;
	machine->end = end;
	return limit - min(before, limit);
}

static inline u64 take_bytes(struct sgen_machine *machine, u64 bytes)
{
	struct sgen_roster *roster = machine->roster;

	return take(machine, &roster->bytes_taken, bytes, roster->settings.bytes, SGEN_END_BYTES);
}

/* End the sources that have been silent for too long, or have nothing more to come. */
void sgen_tally_review(struct sgen_machine *machine);
void sgen_tally_end(struct sgen_machine *machine, enum sgen_end end);
/* Merge every source's figures into @stats. */
void sgen_tally_report(const struct sgen_machine *machine, u64 now, struct sgen_stats *stats);

#endif
