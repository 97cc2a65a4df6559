// SPDX-License-Identifier: GPL-2.0
/* What the streams of every workload have in common */
#include "workload/workload.h"

#define FALLBACK_CHECK_NS (100 * NSEC_PER_MSEC)

static void init_payload(struct sgen_fsm *fsm)
{
	const struct sgen_run_state *run_state = fsm->run_state;

	/* At random, so that no other stream or run has the same bytes */
	if (run_state->plan.unique)
		fsm->key = (u32)get_random_u64() ?: 1;
	if (fsm->key && run_state->plan.role.initiates)
		sgen_stats_set(&fsm->stats, SGEN_STAT_STREAM_KEY, fsm->key);
	if (!run_state->settings.verify || !run_state->plan.role.receives)
		return;
	sgen_stats_set(&fsm->stats, SGEN_STAT_CORRUPT, 0);
	sgen_stats_set(&fsm->stats, SGEN_STAT_VERIFIED_BYTES, 0);
	if (run_state->plan.datagrams && (run_state->plan.unique || run_state->size_counts))
		sgen_stats_set(&fsm->stats, SGEN_STAT_TRUNCATED, 0);
	/* UDP leaves the checksum to its reader, except on the way to encap_rcv. */
	if (run_state->settings.protocol == SGEN_UDP &&
	    run_state->settings.checksum != SGEN_CHECKSUM_BAD &&
	    run_state->settings.datapath != SGEN_DATAPATH_IP)
		sgen_stats_set(&fsm->stats, SGEN_STAT_CHECKSUM_ERRORS, 0);
}

void sgen_fsm_init(struct sgen_fsm *fsm, struct sgen_run_state *run_state, u64 index, u64 now)
{
	fsm->run_state = run_state;
	fsm->workload = run_state->plan.role.workload;
	fsm->index = index;
	fsm->now = now;
	fsm->joined_ns = now;
	fsm->progress_ns = now;
	fsm->deadline_ns = SGEN_NEVER;
	sgen_stats_set(&fsm->stats, SGEN_STAT_BYTES, 0);
	sgen_stats_set(&fsm->stats, SGEN_STAT_CALLS, 0);
	sgen_stats_set(&fsm->stats, SGEN_STAT_ZEROCOPY_BYTES, 0);
	sgen_stats_set(&fsm->stats, SGEN_STAT_COPIED_BYTES, 0);
	sgen_stats_set(&fsm->stats, SGEN_STAT_LONGEST_STALL_NS, 0);
	if (run_state->plan.datagrams)
		sgen_stats_set(&fsm->stats, SGEN_STAT_DATAGRAMS, 0);
	if (run_state->settings.checksum == SGEN_CHECKSUM_BAD)
		sgen_stats_set(&fsm->stats,
			       run_state->plan.role.sends ? SGEN_STAT_BAD_CHECKSUMS_SENT :
							    SGEN_STAT_BAD_CHECKSUMS_ACCEPTED,
			       0);
	init_payload(fsm);
	fsm->workload->init(fsm);
}

void sgen_fsm_free(struct sgen_fsm *fsm)
{
	if (fsm->workload && fsm->workload->free)
		fsm->workload->free(fsm);
}

static void count_in_phase(struct sgen_run_state *run_state, enum sgen_phase phase, int change)
{
	if (phase == SGEN_RUNNING)
		atomic_add(change, &run_state->running);
	else if (phase != SGEN_WAITING && phase != SGEN_ENDED)
		atomic_add(change, &run_state->draining);
}

void sgen_fsm_enter(struct sgen_fsm *fsm, enum sgen_phase phase)
{
	/* In this order, so that a reader never finds the stream in no phase */
	count_in_phase(fsm->run_state, phase, 1);
	count_in_phase(fsm->run_state, fsm->phase, -1);
	fsm->phase = phase;
}

void sgen_fsm_describe(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
	/* Its sockets come and go, so its workload chooses when to ask. */
	if (!fsm->run_state->settings.reconnect)
		fsm->ops->describe(fsm, stats);
}

void sgen_fsm_finish(struct sgen_fsm *fsm, enum sgen_end end)
{
	fsm->end = end;
	/* However it has ended, TCP's result must not pass for MPTCP's. */
	if (fsm->ops->fell_back && fsm->ops->fell_back(fsm)) {
		fsm->end = SGEN_END_ERROR;
		fsm->error = -EPROTONOSUPPORT;
		fsm->undelivered = true;
	}
	if (fsm->workload->finish)
		fsm->workload->finish(fsm);
	sgen_fsm_describe(fsm, &fsm->stats);
	sgen_fsm_enter(fsm, SGEN_ENDED);
}

void sgen_fsm_fail(struct sgen_fsm *fsm, int error)
{
	fsm->error = error;
	fsm->undelivered = true;
	sgen_fsm_finish(fsm, SGEN_END_ERROR);
}

void sgen_fsm_explain(const struct sgen_fsm *fsm, struct sgen_error *error)
{
	const struct sgen_settings *settings = &fsm->run_state->settings;
	const char *action = sgen_initiates(settings) ? "sending to" : "receiving from";
	const char *protocol = sgen_protocol_name(settings->protocol);
	char peer[SGEN_ADDRESS_TEXT], idle[SGEN_QUANTITY_TEXT];

	if (settings->reconnect)
		action = sgen_initiates(settings) ? "connecting to" : "answering";
	if (fsm->peer.family == SGEN_FAMILY_ANY && settings->reconnect)
		strscpy(peer, "a connection", sizeof(peer));
	else
		sgen_address_format(&fsm->peer, peer);
	if (fsm->refusal)
		sgen_fail(error, fsm->error, "%s %s (%s): %s", action, peer, protocol,
			  fsm->refusal->text);
	else if (fsm->error == -EPROTONOSUPPORT)
		sgen_socket_fell_back(&fsm->peer, error);
	else if (fsm->error == -ETIME)
		sgen_fail(error, -ETIMEDOUT, "%s %s (%s): no progress within idle_timeout (%s)",
			  action, peer, protocol,
			  sgen_quantity_format(SGEN_UNIT_TIME, settings->idle_timeout, idle));
	else if (fsm->error == -EBUSY)
		sgen_fail(error, -ETIMEDOUT, "%s %s (%s): the driver has stopped taking packets",
			  action, peer, protocol);
	else if (fsm->error == -ENODATA)
		sgen_fail(error, -EIO, "file: '%.100s' shrank, or could not be read",
			  settings->file);
	else if (fsm->error == -EINPROGRESS)
		sgen_fail(error, -ETIMEDOUT, "file: '%.100s' gave nothing within idle_timeout",
			  settings->file);
	else if (fsm->error == -EOPNOTSUPP && fsm->forbidden_copy)
		sgen_fail(error, fsm->error, "%s %s (%s): zerocopy is required, but %s", action,
			  peer, protocol, sgen_copy_explain(fsm->forbidden_copy));
	else
		sgen_fail_errno(error, fsm->error, "%s %s (%s)", action, peer, protocol);
}

/* A middlebox can cause that at any time, and nothing announces it. */
static bool has_fallen_back(struct sgen_fsm *fsm)
{
	if (!fsm->ops->fell_back || fsm->now < fsm->fallback_check_ns)
		return false;
	fsm->fallback_check_ns = fsm->now + FALLBACK_CHECK_NS;
	return fsm->ops->fell_back(fsm);
}

bool sgen_fsm_run(struct sgen_fsm *fsm, u64 now, struct sgen_wait *wait)
{
	if (fsm->phase == SGEN_ENDED)
		return false;
	fsm->now = now;
	if (has_fallen_back(fsm)) {
		fsm->stats.end_ns = now;
		sgen_fsm_fail(fsm, -EPROTONOSUPPORT);
		return false;
	}
	*wait = fsm->workload->run(fsm);
	return fsm->phase != SGEN_ENDED;
}

static void snapshot(struct sgen_fsm *fsm, u64 now, struct sgen_stats *stats)
{
	*stats = fsm->stats;
	if (fsm->phase != SGEN_ENDED)
		sgen_fsm_describe(fsm, stats);
	fsm->workload->report(fsm, now, stats);
}

void sgen_fsm_report(struct sgen_fsm *fsm, u64 now, struct sgen_stats *total)
{
	struct sgen_stats stats;

	snapshot(fsm, now, &stats);
	sgen_stats_merge(total, &stats);
}

void sgen_fsm_rows(struct sgen_fsm *fsm, u64 now,
		   void (*visit)(const struct sgen_row *row, void *context), void *context)
{
	struct sgen_row row = { .index = fsm->index, .peer = fsm->peer };

	if (fsm->run_state->origin == SGEN_UNCONNECTED) {
		fsm->workload->source_rows(fsm, now, visit, context);
		return;
	}
	snapshot(fsm, now, &row.stats);
	row.stats.present[SGEN_STAT_STREAMS] = false;
	sgen_stats_set(&row.stats, SGEN_STAT_CPU, fsm->cpu);
	if (fsm->phase == SGEN_ENDED)
		sgen_stats_set(&row.stats, SGEN_STAT_END_REASON, fsm->end);
	visit(&row, context);
}
