// SPDX-License-Identifier: GPL-2.0
#include "fsm.h"
#include "payload.h"
#include "run_state.h"

void sgen_run_state_init(struct sgen_run_state *run_state, const struct sgen_settings *settings,
			 enum sgen_origin origin, u64 wall_offset_ns)
{
	memset(run_state, 0, sizeof(*run_state));
	run_state->settings = *settings;
	run_state->origin = origin;
	run_state->wall_offset_ns = wall_offset_ns;
	sgen_stats_set(&run_state->past, SGEN_STAT_BYTES, 0);
	sgen_stats_set(&run_state->past, SGEN_STAT_CALLS, 0);
	sgen_stats_set(&run_state->past, SGEN_STAT_STREAMS, 0);
	if (!sgen_protocol_of(settings)->byte_stream)
		sgen_stats_set(&run_state->past, SGEN_STAT_DATAGRAMS, 0);
	if (sgen_setting_applies(settings->protocol, SGEN_SETTING_datapath))
		sgen_stats_set(&run_state->past, SGEN_STAT_DATAPATH, settings->datapath);
}

void sgen_run_state_free(struct sgen_run_state *run_state)
{
	struct sgen_histogram *histogram;

	while ((histogram = run_state->latency)) {
		run_state->latency = histogram->next;
		kvfree(histogram);
	}
	kvfree(run_state->image);
	run_state->image = NULL;
	kvfree(run_state->size_counts);
	run_state->size_counts = NULL;
}

int sgen_run_state_add_histogram(struct sgen_run_state *run_state, int node,
				 struct sgen_histogram **added)
{
	u32 count = run_state->settings.reconnect ? SGEN_HANDSHAKES + 1 : 1;

	if (!sgen_role_of(&run_state->settings)->measures_latency)
		return 0;
	*added = kvzalloc_node(count * sizeof(**added), GFP_KERNEL, node);
	if (!*added)
		return -ENOMEM;
	while (run_state->latency && count--)
		(*added)[count].next = &run_state->latency[count];
	run_state->latency = *added;
	return 0;
}

static void count_sharers(struct sgen_run_state *run_state)
{
	atomic_set(&run_state->sharers, max_t(u32, run_state->settings.streams, run_state->live));
}

static int make_image(struct sgen_run_state *run_state, struct sgen_error *error)
{
	if (!run_state->settings.verify && !run_state->plan.unique && !run_state->plan.crafted)
		return 0;
	run_state->image = kvzalloc(SGEN_IMAGE_SIZE, GFP_KERNEL);
	if (!run_state->image)
		return sgen_fail_errno(error, -ENOMEM, "cannot make the payload");
	sgen_payload_fill(run_state->settings.payload, run_state->image, SGEN_IMAGE_SIZE);
	return 0;
}

static int make_size_counts(struct sgen_run_state *run_state, struct sgen_error *error)
{
	if (run_state->size_counts || !sgen_counts_by_size(&run_state->settings))
		return 0;
	run_state->size_counts = sgen_size_counts_create(run_state->settings.size);
	return run_state->size_counts ? 0 : sgen_fail_errno(error, -ENOMEM, "cannot count by size");
}

int sgen_run_state_join(struct sgen_run_state *run_state, struct sgen_fsm *fsm,
			const struct sgen_path *path, u64 now, struct sgen_error *error)
{
	int err;

	if (!run_state->joined) {
		err = sgen_plan_make(&run_state->plan, &run_state->settings, path, error) ?:
			      make_size_counts(run_state, error)			  ?:
			      make_image(run_state, error);
		if (err)
			return err;
	}
	sgen_fsm_init(fsm, run_state, run_state->joined++, now);
	run_state->live++;
	count_sharers(run_state);
	atomic64_set(&run_state->last_join_ns, now);
	return 0;
}

u64 sgen_run_state_begin(struct sgen_run_state *run_state, u64 now)
{
	u64 start_ns = atomic64_cmpxchg(&run_state->start_ns, 0, now);

	return sgen_time_after(start_ns ?: now, run_state->plan.duration_ns);
}

void sgen_run_state_stop(struct sgen_run_state *run_state, enum sgen_end reason, u64 now)
{
	if (run_state->over || sgen_run_state_stopped_at(run_state))
		return;
	run_state->end = reason;
	atomic64_set(&run_state->stop_ns, now);
}

void sgen_run_state_fail(struct sgen_run_state *run_state, const struct sgen_error *error, u64 now)
{
	if (run_state->over || sgen_run_state_stopped_at(run_state))
		return;
	run_state->error = *error;
	sgen_run_state_stop(run_state, SGEN_END_ERROR, now);
}

void sgen_run_state_stream_failed(struct sgen_run_state *run_state, const struct sgen_error *error,
				  u64 now)
{
	/* What goes wrong while stopping is an effect of the stop. */
	if (sgen_run_state_stopped_at(run_state))
		return;
	run_state->failed++;
	if (run_state->settings.persist && run_state->origin == SGEN_ACCEPTED)
		run_state->error = *error;
	else
		sgen_run_state_fail(run_state, error, now);
}

static bool is_limit(const struct sgen_run_state *run_state, enum sgen_end end)
{
	if (end == SGEN_END_IDLE)
		return run_state->origin == SGEN_RECONNECTING;
	return end == SGEN_END_DURATION || end == SGEN_END_BYTES || end == SGEN_END_COUNT;
}

void sgen_run_state_leave(struct sgen_run_state *run_state, struct sgen_fsm *fsm, u64 now)
{
	struct sgen_error error;

	sgen_fsm_report(fsm, now, &run_state->past);
	run_state->live--;
	run_state->last_leave_ns = now;
	count_sharers(run_state);

	if (fsm->end == SGEN_END_ERROR) {
		sgen_fsm_explain(fsm, &error);
		sgen_run_state_stream_failed(run_state, &error, now);
	} else if (!sgen_initiates(&run_state->settings) && is_limit(run_state, fsm->end)) {
		/* A sender's streams each have a share; a sink's have one limit. */
		sgen_run_state_stop(run_state, fsm->end, now);
	} else if (!sgen_run_state_stopped_at(run_state)) {
		run_state->end = fsm->end;
	}
}

/* A listener has no stream, and expects more: when to give up, if not yet */
static u64 wait_for_peers(struct sgen_run_state *run_state, u64 now)
{
	const struct sgen_settings *settings = &run_state->settings;
	u64 start_ns = atomic64_read(&run_state->start_ns);
	u64 deadline = SGEN_NEVER, idle = SGEN_NEVER;
	struct sgen_error error;

	if (start_ns && !sgen_initiates(settings))
		deadline = sgen_time_after(start_ns, run_state->plan.duration_ns);
	if (run_state->joined && !settings->persist)
		idle = sgen_time_after(run_state->last_leave_ns, settings->idle_timeout);

	if (now >= deadline) {
		sgen_run_state_stop(run_state, SGEN_END_DURATION, now);
	} else if (now >= idle && !sgen_initiates(settings) && run_state->plan.datagrams) {
		sgen_run_state_stop(run_state, SGEN_END_IDLE, now);
	} else if (now >= idle) {
		sgen_fail(&error, -ETIMEDOUT, "only %llu of %llu streams came within idle_timeout",
			  run_state->joined, settings->streams);
		sgen_run_state_fail(run_state, &error, now);
	}
	return min(deadline, idle);
}

static bool expects_more(const struct sgen_run_state *run_state)
{
	if (sgen_run_state_stopped_at(run_state))
		return false;
	if (run_state->origin == SGEN_UNCONNECTED)
		return !run_state->joined;
	return run_state->settings.persist || run_state->joined < run_state->settings.streams;
}

u64 sgen_run_state_review(struct sgen_run_state *run_state, u64 now)
{
	u64 again = SGEN_NEVER;

	if (run_state->live)
		return SGEN_NEVER;
	if (expects_more(run_state) && run_state->origin == SGEN_ACCEPTED)
		again = wait_for_peers(run_state, now);
	run_state->over = !expects_more(run_state);
	return run_state->over ? SGEN_NEVER : again;
}

enum sgen_state sgen_run_state_state(const struct sgen_run_state *run_state)
{
	bool connects = run_state->origin == SGEN_CONNECTED;
	bool begun = atomic64_read(&run_state->start_ns);

	if (run_state->origin == SGEN_RECONNECTING)
		connects = begun || sgen_initiates(&run_state->settings);
	if (run_state->over)
		return run_state->end == SGEN_END_ERROR ? SGEN_STATE_FAILED : SGEN_STATE_DONE;
	if (atomic_read(&run_state->running))
		return SGEN_STATE_RUNNING;
	if (atomic_read(&run_state->draining) || (connects && begun))
		return SGEN_STATE_DRAINING;
	return connects ? SGEN_STATE_CONNECTING : SGEN_STATE_LISTENING;
}

void sgen_run_state_report(const struct sgen_run_state *run_state, struct sgen_stats *stats)
{
	*stats = run_state->past;
	sgen_stats_set(stats, SGEN_STAT_STATE, sgen_run_state_state(run_state));
	sgen_stats_set(stats, SGEN_STAT_FAILED_STREAMS, run_state->failed);
	if (run_state->latency)
		sgen_histogram_report(&run_state->latency[SGEN_TRANSACTIONS], stats,
				      SGEN_STAT_MIN_NS);
	if (run_state->latency && run_state->settings.reconnect)
		sgen_histogram_report(&run_state->latency[SGEN_HANDSHAKES], stats,
				      SGEN_STAT_CONNECT_MIN_NS);
	if (run_state->over)
		sgen_stats_set(stats, SGEN_STAT_END_REASON, run_state->end);
}
