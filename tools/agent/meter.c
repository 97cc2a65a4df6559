// SPDX-License-Identifier: GPL-2.0
#include <sys/utsname.h>

#include "meter.h"
#include "output/json.h"
#include "probe/probe.h"
#include "tool.h"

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

int meter_start(struct meter *meter, const struct engine_ops *engine,
		const struct sgen_settings *settings, struct sockets *sockets, u64 period_ns,
		struct sgen_error *error)
{
	struct sgen_settings rest = *settings;

	*meter = (struct meter){ .settings = *settings,
				 .period_ns = period_ns,
				 .due_ns = SGEN_NEVER };
	settings_for_engine(&rest);
	meter->engine = engine->start(&rest, sockets, error);
	return meter->engine ? 0 : error->code;
}

void meter_destroy(struct meter *meter)
{
	if (meter->engine)
		meter->engine->ops->destroy(meter->engine);
	meter->engine = NULL;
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
	u64 busy_ns;

	while (read(engine->wake_fd, news, sizeof(news)) > 0)
		;
	if (engine->ops->sample(engine, &stats, &meter->failure, error))
		return error->code;
	meter->stats = stats;

	if (!meter->started_ns && (stats.value[SGEN_STAT_STATE] == SGEN_STATE_RUNNING ||
				   sgen_stats_has(&stats, SGEN_STAT_ELAPSED_NS))) {
		meter->started_ns = now_ns() - stats.value[SGEN_STAT_ELAPSED_NS];
		meter->due_ns = sgen_time_after(meter->started_ns, meter->period_ns ?: SGEN_NEVER);
		meter->has_host_cpu = !meter_is_over(meter) &&
				      probe_busy_ns(&meter->busy_before_ns);
	} else if (meter->has_host_cpu && probe_busy_ns(&busy_ns)) {
		meter->host_cpu_ns = busy_ns - min(busy_ns, meter->busy_before_ns);
	}
	return 0;
}

int meter_judge(const struct meter *meter, struct sgen_error *error)
{
	const u64 *value = meter->stats.value;

	if (value[SGEN_STAT_STATE] == SGEN_STATE_FAILED)
		return sgen_fail(error, -EIO, "%s", meter->failure.text);
	if (meter->settings.verify && value[SGEN_STAT_CORRUPT])
		return sgen_fail(error, -EBADMSG, "%llu %s not as the payload setting says",
				 value[SGEN_STAT_CORRUPT],
				 meter->settings.protocol == SGEN_TCP ? "bytes were" :
									"datagrams were");
	if (value[SGEN_STAT_END_REASON] == SGEN_END_STOPPED &&
	    !runs_until_stopped(&meter->settings))
		return sgen_fail(error, -EINTR, "stopped before the end");
	return 0;
}

json_t *meter_interval(struct meter *meter)
{
	u64 period = meter->period_ns, now = now_ns();
	json_t *interval;

	if (!period || (now < meter->due_ns && !meter_is_over(meter)))
		return NULL;
	if (now >= meter->due_ns)
		meter->due_ns += (now - meter->due_ns) / period * period + period;
	interval = interval_to_json(&meter->marked, &meter->stats);
	if (interval)
		meter->marked = meter->stats;
	return interval;
}

static void note_peer(const struct sgen_row *row, void *peer)
{
	*(struct sgen_address *)peer = row->peer;
}

/* The user engine cannot see the device, but the route back to a peer names it. */
static void find_device(struct meter *meter)
{
	struct sgen_address peer = meter->settings.connect;
	char device[IFNAMSIZ];

	if (sgen_stats_has(&meter->stats, SGEN_STAT_DEVICE))
		return;
	if (!peer.family)
		meter->engine->ops->rows(meter->engine, note_peer, &peer);
	if (probe_route(&meter->settings, &peer, device))
		sgen_stats_set_name(&meter->stats, SGEN_STAT_DEVICE, device);
}

json_t *meter_figures(struct meter *meter)
{
	char driver[PROBE_NAME];
	struct utsname system;
	json_t *figures;

	find_device(meter);
	figures = stats_to_json(&meter->stats);
	json_object_set_new(figures, "engine", json_string(meter->engine->ops->name));
	if (meter->has_host_cpu)
		json_object_set_new(figures, "host_cpu_ns", json_integer(meter->host_cpu_ns));
	if (probe_driver(meter->stats.name[SGEN_STAT_DEVICE], driver))
		json_object_set_new(figures, "driver", text_to_json(driver));
	if (!uname(&system))
		json_object_set_new(figures, "kernel", text_to_json(system.release));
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
	size_t place = json_array_size(list->rows);

	/* They come nearly in order. */
	while (place && figure(json_array_get(list->rows, place - 1), "index") > row->index)
		place--;
	json_array_insert_new(list->rows, place, row_to_json(row, list->side));
}

json_t *meter_streams(struct meter *meter, const char *side)
{
	struct row_list list = { json_array(), side };

	meter->engine->ops->rows(meter->engine, add_row, &list);
	return list.rows;
}
