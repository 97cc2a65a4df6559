// SPDX-License-Identifier: GPL-2.0
#include "roster.h"
#include "machine.h"
#include "payload.h"

void sgen_roster_init(struct sgen_roster *roster, const struct sgen_settings *settings,
		      enum sgen_origin origin, u64 wall_offset_ns)
{
	memset(roster, 0, sizeof(*roster));
	roster->settings = *settings;
	roster->origin = origin;
	roster->wall_offset_ns = wall_offset_ns;
	sgen_stats_set(&roster->past, SGEN_STAT_BYTES, 0);
	sgen_stats_set(&roster->past, SGEN_STAT_CALLS, 0);
	sgen_stats_set(&roster->past, SGEN_STAT_STREAMS, 0);
	if (settings->protocol != SGEN_TCP)
		sgen_stats_set(&roster->past, SGEN_STAT_DATAGRAMS, 0);
	if (settings->protocol == SGEN_UDP)
		sgen_stats_set(&roster->past, SGEN_STAT_DATAPATH, settings->datapath);
}

void sgen_roster_free(struct sgen_roster *roster)
{
	struct sgen_histogram *histogram;

	while ((histogram = roster->latency)) {
		roster->latency = histogram->next;
		kvfree(histogram);
	}
	kvfree(roster->image);
	roster->image = NULL;
}

int sgen_roster_add_histogram(struct sgen_roster *roster, int node, struct sgen_histogram **added)
{
	if (roster->settings.role != SGEN_REQUEST)
		return 0;
	*added = kvzalloc_node(sizeof(**added), GFP_KERNEL, node);
	if (!*added)
		return -ENOMEM;
	(*added)->next = roster->latency;
	roster->latency = *added;
	return 0;
}

static void count_sharers(struct sgen_roster *roster)
{
	atomic_set(&roster->sharers, max_t(u32, roster->settings.streams, roster->live));
}

static int make_image(struct sgen_roster *roster, struct sgen_error *error)
{
	if (!roster->settings.verify && !roster->plan.unique)
		return 0;
	roster->image = kvzalloc(SGEN_IMAGE_SIZE, GFP_KERNEL);
	if (!roster->image)
		return sgen_fail_errno(error, -ENOMEM, "cannot make the payload");
	sgen_payload_fill(roster->settings.payload, roster->image, SGEN_IMAGE_SIZE);
	return 0;
}

int sgen_roster_join(struct sgen_roster *roster, struct sgen_machine *machine,
		     const struct sgen_path *path, u64 now, struct sgen_error *error)
{
	int err;

	if (!roster->joined) {
		err = sgen_plan_make(&roster->plan, &roster->settings, path, error) ?:
			      make_image(roster, error);
		if (err)
			return err;
	}
	sgen_machine_init(machine, roster, roster->joined++, now);
	roster->live++;
	count_sharers(roster);
	atomic64_set(&roster->last_join_ns, now);
	return 0;
}

u64 sgen_roster_begin(struct sgen_roster *roster, u64 now)
{
	u64 start_ns = atomic64_cmpxchg(&roster->start_ns, 0, now);

	return sgen_time_after(start_ns ?: now, roster->plan.duration_ns);
}

void sgen_roster_stop(struct sgen_roster *roster, enum sgen_end reason, u64 now)
{
	if (roster->over || sgen_roster_stopped_at(roster))
		return;
	roster->end = reason;
	atomic64_set(&roster->stop_ns, now);
}

void sgen_roster_fail(struct sgen_roster *roster, const struct sgen_error *error, u64 now)
{
	if (roster->over || sgen_roster_stopped_at(roster))
		return;
	roster->error = *error;
	sgen_roster_stop(roster, SGEN_END_ERROR, now);
}

void sgen_roster_stream_failed(struct sgen_roster *roster, const struct sgen_error *error, u64 now)
{
	/* What goes wrong while stopping is an effect of the stop. */
	if (sgen_roster_stopped_at(roster))
		return;
	roster->failed++;
	if (roster->settings.persist && roster->origin == SGEN_ACCEPTED)
		roster->error = *error;
	else
		sgen_roster_fail(roster, error, now);
}

static bool is_limit(enum sgen_end end)
{
	return end == SGEN_END_DURATION || end == SGEN_END_BYTES || end == SGEN_END_COUNT;
}

void sgen_roster_leave(struct sgen_roster *roster, struct sgen_machine *machine, u64 now)
{
	struct sgen_error error;

	sgen_machine_report(machine, now, &roster->past);
	roster->live--;
	roster->last_leave_ns = now;
	count_sharers(roster);

	if (machine->end == SGEN_END_ERROR) {
		sgen_machine_explain(machine, &error);
		sgen_roster_stream_failed(roster, &error, now);
	} else if (!sgen_leads(&roster->settings) && is_limit(machine->end)) {
		/* A sender's streams each have a share; a sink's have one limit. */
		sgen_roster_stop(roster, machine->end, now);
	} else if (!sgen_roster_stopped_at(roster)) {
		roster->end = machine->end;
	}
}

/* A listener has no stream, and expects more: when to give up, if not yet */
static u64 wait_for_peers(struct sgen_roster *roster, u64 now)
{
	const struct sgen_settings *settings = &roster->settings;
	u64 start_ns = atomic64_read(&roster->start_ns);
	u64 deadline = SGEN_NEVER, idle = SGEN_NEVER;
	struct sgen_error error;

	if (start_ns && !sgen_leads(settings))
		deadline = sgen_time_after(start_ns, roster->plan.duration_ns);
	if (roster->joined && !settings->persist)
		idle = sgen_time_after(roster->last_leave_ns, settings->idle_timeout);

	if (now >= deadline) {
		sgen_roster_stop(roster, SGEN_END_DURATION, now);
	} else if (now >= idle && !sgen_leads(settings) && roster->plan.datagrams) {
		sgen_roster_stop(roster, SGEN_END_IDLE, now);
	} else if (now >= idle) {
		sgen_fail(&error, -ETIMEDOUT, "only %llu of %llu streams came within idle_timeout",
			  roster->joined, settings->streams);
		sgen_roster_fail(roster, &error, now);
	}
	return min(deadline, idle);
}

static bool expects_more(const struct sgen_roster *roster)
{
	if (sgen_roster_stopped_at(roster))
		return false;
	if (roster->origin == SGEN_UNCONNECTED)
		return !roster->joined;
	return roster->settings.persist || roster->joined < roster->settings.streams;
}

u64 sgen_roster_review(struct sgen_roster *roster, u64 now)
{
	u64 again = SGEN_NEVER;

	if (roster->live)
		return SGEN_NEVER;
	if (expects_more(roster) && roster->origin == SGEN_ACCEPTED)
		again = wait_for_peers(roster, now);
	roster->over = !expects_more(roster);
	return roster->over ? SGEN_NEVER : again;
}

enum sgen_state sgen_roster_state(const struct sgen_roster *roster)
{
	bool connects = roster->origin == SGEN_CONNECTED;
	bool begun = atomic64_read(&roster->start_ns);

	if (roster->over)
		return roster->end == SGEN_END_ERROR ? SGEN_STATE_FAILED : SGEN_STATE_DONE;
	if (atomic_read(&roster->running))
		return SGEN_STATE_RUNNING;
	if (atomic_read(&roster->draining) || (connects && begun))
		return SGEN_STATE_DRAINING;
	return connects ? SGEN_STATE_CONNECTING : SGEN_STATE_LISTENING;
}

void sgen_roster_report(const struct sgen_roster *roster, struct sgen_stats *stats)
{
	*stats = roster->past;
	sgen_stats_set(stats, SGEN_STAT_STATE, sgen_roster_state(roster));
	sgen_stats_set(stats, SGEN_STAT_FAILED_STREAMS, roster->failed);
	if (roster->latency)
		sgen_histogram_report(roster->latency, stats);
	if (roster->over)
		sgen_stats_set(stats, SGEN_STAT_END_REASON, roster->end);
}
