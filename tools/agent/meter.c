// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <sys/utsname.h>

#include "damage.h"
#include "host/host.h"
#include "host/sampler.h"
#include "host/snapshot.h"
#include "lib/os.h"
#include "meter.h"
#include "model/json.h"

/* After a longer wait for a peer, the counters hold too much that is not the run's. */
#define STALE_SNAPSHOT_NS NSEC_PER_SEC

/* What is left for an engine to do, now that the sockets exist */
static void settings_for_engine(struct sgen_settings *settings)
{
	unsigned int id;

	if (settings->hello == SGEN_AUTO && settings->protocol == SGEN_UDP &&
	    settings->connect.family)
		settings->hello = 1;
	for (id = 0; id < SGEN_SETTINGS; id++)
		if (sgen_setting_table[id].at_creation ||
		    sgen_setting_table[id].type == SGEN_ADDRESS)
			sgen_setting_reset(settings, id);
}

static void note_peer(const struct sgen_row *row, void *peer)
{
	*(struct sgen_address *)peer = row->peer;
}

static bool knows_peer(const struct meter *meter)
{
	return meter->peer.family > SGEN_FAMILY_ANY;
}

/* The user engine cannot see the device, but the route back to a peer names it. */
static void find_device(struct meter *meter, char device[IFNAMSIZ])
{
	if (!knows_peer(meter) && meter->engine)
		meter->engine->ops->rows(meter->engine, note_peer, &meter->peer);
	strscpy(device, meter->stats.name[SGEN_STAT_DEVICE], IFNAMSIZ);
	/* A device that is down has no routes. */
	if (!*device && !probe_route(&meter->settings, &meter->peer, device))
		strscpy(device, meter->first_device, IFNAMSIZ);
}

static void begin_snapshot(struct meter *meter)
{
	char device[IFNAMSIZ];

	find_device(meter, device);
	strscpy(meter->first_device, device, IFNAMSIZ);
	snapshot_free(meter->snapshot);
	meter->snapshot = snapshot_begin(device);
	meter->surveyed_ns = now_ns();
}

/* A listener has had no sockets to look at, and no device, until now. */
static void meet_first_peer(struct meter *meter)
{
	if (!meter->snapshot || knows_peer(meter) || meter_is_over(meter))
		return;
	if (now_ns() > meter->surveyed_ns + STALE_SNAPSHOT_NS)
		begin_snapshot(meter);
	sampler_start(meter->sampler, meter->stats.value[SGEN_STAT_LOCAL_PORT],
		      snapshot_cpu_log(meter->snapshot));
}

static void stop_snapshot(struct meter *meter)
{
	const u64 *value = meter->stats.value;

	if (!meter->snapshot || meter->sockets)
		return;
	meter->sockets = sampler_finish(meter->sampler);
	meter->settled_ns = snapshot_stop(meter->snapshot, value[SGEN_STAT_BEGAN_NS],
					  value[SGEN_STAT_ELAPSED_NS] ?: SGEN_NEVER);
}

static void note_cpu(const struct sgen_row *row, void *cpus)
{
	if (sgen_stats_has(&row->stats, SGEN_STAT_CPU))
		CPU_SET(row->stats.value[SGEN_STAT_CPU], (cpu_set_t *)cpus);
}

static json_t *worker_cpus(const struct meter *meter)
{
	json_t *list = json_array();
	cpu_set_t cpus = {};
	int cpu;

	meter->engine->ops->rows(meter->engine, note_cpu, &cpus);
	for (cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus))
			json_array_append_new(list, json_integer(cpu));
	return list;
}

static void end_snapshot(struct meter *meter)
{
	char device[IFNAMSIZ];
	u32 mtu;

	if (!meter->snapshot || meter->facts)
		return;
	stop_snapshot(meter);
	find_device(meter, device);
	meter->facts = snapshot_of_end(meter->snapshot, device, sgen_initiates(&meter->settings));
	json_object_set(meter->facts, "sockets", meter->sockets);
	json_object_set_new(meter->facts, "worker_cpus", worker_cpus(meter));
	if (knows_peer(meter))
		json_object_set_new(meter->facts, "ip_version",
				    json_integer(meter->peer.family == SGEN_FAMILY_IPV6 ? 6 : 4));
	mtu = probe_path_mtu(&meter->settings, &meter->peer);
	if (mtu)
		json_object_set_new(meter->facts, "path_mtu", json_integer(mtu));
	damage_add_checksum_errors(&meter->stats, &meter->settings, meter->facts);
}

static int start(struct meter *meter, const struct engine_ops *engine, struct sockets *sockets,
		 u64 period_ns, struct sgen_error *error)
{
	struct sgen_settings rest = meter->settings;

	interval_clock_init(&meter->clock, period_ns,
			    sgen_initiates(&rest) ? TIME_OF_SENDER : TIME_OF_RECEIVER);
	settings_for_engine(&rest);
	meter->engine = NULL;
	if (engine_check_ranges(&rest, error))
		sockets_close(sockets);
	else
		meter->engine = engine->start(&rest, sockets, error);
	if (meter->engine)
		return 0;
	meter_destroy(meter);
	return error->code;
}

int meter_start(struct meter *meter, const struct engine_ops *engine,
		const struct sgen_settings *settings, struct sockets *sockets, u64 period_ns,
		struct sgen_error *error)
{
	*meter = (struct meter){ .settings = *settings };
	return start(meter, engine, sockets, period_ns, error);
}

int meter_start_with_facts(struct meter *meter, const struct engine_ops *engine,
			   const struct sgen_settings *settings, struct sockets *sockets,
			   u64 period_ns, struct sgen_error *error)
{
	*meter = (struct meter){ .settings = *settings };
	socket_peer(sockets->fds[0], &meter->peer);
	begin_snapshot(meter);
	meter->sampler = sampler_create(settings, sockets->fds, sockets->count);
	if (knows_peer(meter))
		sampler_start(meter->sampler, 0, snapshot_cpu_log(meter->snapshot));
	return start(meter, engine, sockets, period_ns, error);
}

void meter_destroy(struct meter *meter)
{
	/* First, so that the engine is the last to hold the sockets */
	sampler_free(meter->sampler);
	if (meter->engine)
		meter->engine->ops->destroy(meter->engine);
	snapshot_free(meter->snapshot);
	json_decref(meter->sockets);
	json_decref(meter->facts);
	meter->engine = NULL;
	meter->sampler = NULL;
	meter->snapshot = NULL;
	meter->sockets = NULL;
	meter->facts = NULL;
}

void meter_stop(struct meter *meter)
{
	meter->engine->ops->stop(meter->engine);
}

int meter_sample(struct meter *meter, struct sgen_error *error)
{
	struct engine *engine = meter->engine;
	struct sgen_stats stats;
	char news[64];

	while (read(engine->wake_fd, news, sizeof(news)) > 0)
		;
	if (engine->ops->sample(engine, &stats, &meter->failure, error))
		return error->code;
	/* The traffic's span begins and ends near a change of state. */
	if (meter->snapshot && !meter->sockets &&
	    stats.value[SGEN_STAT_STATE] != meter->stats.value[SGEN_STAT_STATE])
		cpu_log_read(snapshot_cpu_log(meter->snapshot));
	meter->stats = stats;
	meter->sampled_ns = now_ns();

	if (!meter->started_ns && (stats.value[SGEN_STAT_STATE] == SGEN_STATE_RUNNING ||
				   sgen_stats_has(&stats, SGEN_STAT_ELAPSED_NS))) {
		meter->started_ns = now_ns() - stats.value[SGEN_STAT_ELAPSED_NS];
		meet_first_peer(meter);
	}
	if (meter_is_over(meter))
		stop_snapshot(meter);
	return 0;
}

int meter_judge(struct meter *meter, struct sgen_error *error)
{
	const u64 *value = meter->stats.value;

	if (value[SGEN_STAT_STATE] == SGEN_STATE_FAILED) {
		*error = meter->failure;
		name_file_limit(error);
		return error->code = -EIO;
	}
	if (meter->settings.verify) {
		end_snapshot(meter);
		if (value[SGEN_STAT_CORRUPT])
			return damage_explain(&meter->stats, error);
	}
	if (value[SGEN_STAT_END_REASON] == SGEN_END_STOPPED &&
	    !runs_until_stopped(&meter->settings))
		return sgen_fail(error, -EINTR, "stopped before the end");
	return 0;
}

json_t *meter_interval(struct meter *meter)
{
	json_t *interval = interval_clock_cut(&meter->clock, &meter->stats, meter->sampled_ns);

	if (interval)
		sampler_add_dccp(meter->sampler, interval);
	return interval;
}

json_t *meter_figures(struct meter *meter)
{
	char device[IFNAMSIZ], driver[PROBE_NAME];
	struct utsname system;
	json_t *figures;

	end_snapshot(meter);
	find_device(meter, device);
	if (*device)
		sgen_stats_set_name(&meter->stats, SGEN_STAT_DEVICE, device);
	figures = stats_to_json(&meter->stats);
	sampler_add_dccp(meter->sampler, figures);
	json_object_set_new(figures, "engine", json_string(meter->engine->ops->name));
	if (has(figures, "elapsed_ns"))
		json_object_set(figures, "host_cpu_ns", json_object_get(meter->facts, "busy_ns"));
	if (probe_driver(meter->stats.name[SGEN_STAT_DEVICE], driver))
		json_object_set_new(figures, "driver", text_to_json(driver));
	if (!uname(&system))
		json_object_set_new(figures, "kernel", text_to_json(system.release));
	if (has(meter->facts, "cycles") && figure(figures, "bytes"))
		json_object_set_new(figures, "cycles_per_byte",
				    json_real(figure(meter->facts, "cycles") /
					      figure(figures, "bytes")));
	json_object_set(figures, "facts", meter->facts);
	return figures;
}

static void add_bucket(const struct sgen_bucket *bucket, void *list)
{
	json_array_append_new(list,
			      json_pack("[I, I, I]", (json_int_t)bucket->from_ns,
					(json_int_t)bucket->to_ns, (json_int_t)bucket->count));
}

json_t *meter_histogram(struct meter *meter)
{
	json_t *list = json_array();

	meter->engine->ops->histogram(meter->engine, add_bucket, list);
	return list;
}

struct row_list {
	json_t *rows;
	const char *side;
};

static void add_row(const struct sgen_row *row, void *context)
{
	struct row_list *list = context;

	json_array_append_new(list->rows, row_to_json(row, list->side));
}

static int by_index(const void *a, const void *b)
{
	json_int_t first = exact(*(json_t **)a, "index"), second = exact(*(json_t **)b, "index");

	return (first > second) - (first < second);
}

json_t *meter_streams(struct meter *meter, const char *side)
{
	struct row_list list = { json_array(), side };
	json_t *sorted = json_array(), **rows;
	size_t count, i;

	meter->engine->ops->rows(meter->engine, add_row, &list);
	count = json_array_size(list.rows);
	rows = allocate(count * sizeof(*rows));
	for (i = 0; i < count; i++)
		rows[i] = json_array_get(list.rows, i);
	qsort(rows, count, sizeof(*rows), by_index);
	for (i = 0; i < count; i++)
		json_array_append(sorted, rows[i]);
	free(rows);
	json_decref(list.rows);
	return sorted;
}
