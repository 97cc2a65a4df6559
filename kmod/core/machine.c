// SPDX-License-Identifier: GPL-2.0
/* What sending and sinking machines have in common */
#include "machine.h"

static bool sends(const struct sgen_machine *machine)
{
	return sgen_leads(&machine->roster->settings);
}

static void init_payload(struct sgen_machine *machine)
{
	const struct sgen_roster *roster = machine->roster;

	/* At random, so that no other stream or run has the same bytes */
	if (roster->plan.unique)
		machine->key = (u32)get_random_u64() ?: 1;
	if (machine->key && sends(machine))
		sgen_stats_set(&machine->stats, SGEN_STAT_STREAM_KEY, machine->key);
	if (!roster->settings.verify || roster->settings.role == SGEN_SEND)
		return;
	sgen_stats_set(&machine->stats, SGEN_STAT_CORRUPT, 0);
	sgen_stats_set(&machine->stats, SGEN_STAT_VERIFIED_BYTES, 0);
	if (roster->plan.datagrams && roster->plan.unique)
		sgen_stats_set(&machine->stats, SGEN_STAT_TRUNCATED, 0);
	if (roster->settings.protocol == SGEN_UDP && roster->settings.datapath != SGEN_DATAPATH_IP)
		sgen_stats_set(&machine->stats, SGEN_STAT_CHECKSUM_ERRORS, 0);
}

void sgen_machine_init(struct sgen_machine *machine, struct sgen_roster *roster, u64 index, u64 now)
{
	machine->roster = roster;
	machine->index = index;
	machine->now = now;
	machine->joined_ns = now;
	machine->progress_ns = now;
	machine->deadline_ns = SGEN_NEVER;
	sgen_stats_set(&machine->stats, SGEN_STAT_BYTES, 0);
	sgen_stats_set(&machine->stats, SGEN_STAT_CALLS, 0);
	sgen_stats_set(&machine->stats, SGEN_STAT_ZEROCOPY_BYTES, 0);
	sgen_stats_set(&machine->stats, SGEN_STAT_COPIED_BYTES, 0);
	sgen_stats_set(&machine->stats, SGEN_STAT_LONGEST_STALL_NS, 0);
	if (roster->plan.datagrams)
		sgen_stats_set(&machine->stats, SGEN_STAT_DATAGRAMS, 0);
	init_payload(machine);
	if (sgen_exchanges(&roster->settings))
		sgen_exchange_init(machine);
	if (sends(machine))
		sgen_sender_init(machine);
	else
		sgen_sink_init(machine);
}

void sgen_machine_free(struct sgen_machine *machine)
{
	if (machine->roster && !sends(machine))
		sgen_sources_free(&machine->sink.sources);
}

static void count_in_phase(struct sgen_roster *roster, enum sgen_phase phase, int change)
{
	if (phase == SGEN_RUNNING)
		atomic_add(change, &roster->running);
	else if (phase != SGEN_WAITING && phase != SGEN_ENDED)
		atomic_add(change, &roster->draining);
}

void sgen_machine_enter(struct sgen_machine *machine, enum sgen_phase phase)
{
	/* In this order, so that a reader never finds the machine in no phase */
	count_in_phase(machine->roster, phase, 1);
	count_in_phase(machine->roster, machine->phase, -1);
	machine->phase = phase;
}

void sgen_machine_finish(struct sgen_machine *machine, enum sgen_end end)
{
	machine->end = end;
	machine->ops->describe(machine, &machine->stats);
	if (sends(machine))
		sgen_budget_resize(&machine->sender.sndbuf.reserved, 0);
	sgen_machine_enter(machine, SGEN_ENDED);
}

void sgen_machine_fail(struct sgen_machine *machine, int error)
{
	machine->error = error;
	machine->undelivered = true;
	sgen_machine_finish(machine, SGEN_END_ERROR);
}

void sgen_machine_explain(const struct sgen_machine *machine, struct sgen_error *error)
{
	const struct sgen_settings *settings = &machine->roster->settings;
	const char *action = sends(machine) ? "sending to" : "receiving from";
	const char *protocol = sgen_protocol_name(settings->protocol);
	char peer[SGEN_ADDRESS_TEXT], idle[SGEN_QUANTITY_TEXT];

	sgen_address_format(&machine->peer, peer);
	if (machine->refusal)
		sgen_fail(error, machine->error, "%s %s (%s): %s", action, peer, protocol,
			  machine->refusal->text);
	else if (machine->error == -ETIME)
		sgen_fail(error, -ETIMEDOUT, "%s %s (%s): no progress within idle_timeout (%s)",
			  action, peer, protocol,
			  sgen_quantity_format(SGEN_UNIT_TIME, settings->idle_timeout, idle));
	else if (machine->error == -EBUSY)
		sgen_fail(error, -ETIMEDOUT, "%s %s (%s): the driver has stopped taking packets",
			  action, peer, protocol);
	else if (machine->error == -ENODATA)
		sgen_fail(error, -EIO, "file: '%.100s' shrank, or could not be read",
			  settings->file);
	else if (machine->error == -EINPROGRESS)
		sgen_fail(error, -ETIMEDOUT, "file: '%.100s' gave nothing within idle_timeout",
			  settings->file);
	else if (machine->error == -EOPNOTSUPP && machine->forbidden_copy)
		sgen_fail(error, machine->error, "%s %s (%s): zerocopy is required, but %s", action,
			  peer, protocol, sgen_copy_explain(machine->forbidden_copy));
	else
		sgen_fail_errno(error, machine->error, "%s %s (%s)", action, peer, protocol);
}

bool sgen_machine_run(struct sgen_machine *machine, u64 now, struct sgen_wait *wait)
{
	if (machine->phase == SGEN_ENDED)
		return false;
	machine->now = now;
	*wait = sends(machine) ? sgen_sender_run(machine) : sgen_sink_run(machine);
	return machine->phase != SGEN_ENDED;
}

static void snapshot(struct sgen_machine *machine, u64 now, struct sgen_stats *stats)
{
	*stats = machine->stats;
	if (machine->phase != SGEN_ENDED)
		machine->ops->describe(machine, stats);
	if (sends(machine))
		sgen_sender_report(machine, now, stats);
	else
		sgen_sink_report(machine, now, stats);
}

void sgen_machine_report(struct sgen_machine *machine, u64 now, struct sgen_stats *total)
{
	struct sgen_stats stats;

	snapshot(machine, now, &stats);
	sgen_stats_merge(total, &stats);
}

void sgen_machine_rows(struct sgen_machine *machine, u64 now,
		       void (*visit)(const struct sgen_row *row, void *context), void *context)
{
	struct sgen_row row = { .index = machine->index, .peer = machine->peer };
	const struct sgen_source *source;

	if (machine->roster->origin != SGEN_UNCONNECTED) {
		snapshot(machine, now, &row.stats);
		row.stats.present[SGEN_STAT_STREAMS] = false;
		sgen_stats_set(&row.stats, SGEN_STAT_CPU, machine->cpu);
		if (machine->phase == SGEN_ENDED)
			sgen_stats_set(&row.stats, SGEN_STAT_END_REASON, machine->end);
		visit(&row, context);
		return;
	}
	machine->sink.sources.pinned = true;
	for (source = machine->sink.sources.first; source; source = source->next) {
		row.index = source->index;
		row.peer = source->peer;
		sgen_sink_report_source(machine, source, now, &row.stats);
		sgen_stats_set(&row.stats, SGEN_STAT_CPU, machine->cpu);
		if (source->end)
			sgen_stats_set(&row.stats, SGEN_STAT_END_REASON, source->end);
		visit(&row, context);
	}
	machine->sink.sources.pinned = false;
}
