// SPDX-License-Identifier: GPL-2.0
#include <sched.h>

#include "core/plan.h"
#include "damage.h"
#include "host/host.h"
#include "host/sampler.h"
#include "host/snapshot.h"
#include "lib/os.h"
#include "meter.h"
#include "stall_watch.h"

/* After a longer wait for a peer, the counters hold too much that is not the run's. */
#define STALE_SNAPSHOT_NS NSEC_PER_SEC

/* What is left for an engine to do, now that the sockets exist */
static void settings_for_engine(struct sgen_settings *settings)
{
	unsigned int id;

	if (settings->hello == SGEN_AUTO && !sgen_protocol_of(settings)->connects &&
	    settings->connect.family)
		settings->hello = 1;
	if (settings->reconnect && sgen_initiates(settings))
		return;
	for (id = 0; id < SGEN_SETTINGS; id++)
		if (sgen_setting_makes_sockets(id))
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
	meter->snapshot_began_ns = now_ns();
}

/* @sockets is NULL once the engine has them. */
static void trace_drops(struct meter *meter, const struct sockets *sockets)
{
	const struct sgen_protocol *protocol = sgen_protocol_of(&meter->settings);
	char device[IFNAMSIZ];
	struct traced_traffic traffic = { sgen_protocol_on_wire(protocol), .device = device,
					  .has_begun = !sockets };
	bool ports_vary = meter->settings.reconnect && sgen_initiates(&meter->settings);
	struct sgen_address address;
	u32 i;

	find_device(meter, device);
	if (!*device && meter->tracing == TRACE_AUTO)
		return;
	if (!sockets)
		port_set_add(&traffic.near, meter->stats.value[SGEN_STAT_LOCAL_PORT]);
	for (i = 0; sockets && i < sockets->count; i++) {
		if (!ports_vary && !socket_local(sockets->fds[i], &address))
			port_set_add(&traffic.near, address.port);
		if (!socket_peer(sockets->fds[i], &address))
			port_set_add(&traffic.far, address.port);
	}
	/* Each further subflow has a port of its own at the end that connects. */
	if (protocol->multipath)
		*(meter->settings.listen.family ? &traffic.far :
						  &traffic.near) = (struct port_set){};
	meter->drop_trace = drop_trace_start(meter->tracing, &traffic);
}

/* A listener has had no sockets to look at, and no device, until now. */
static void meet_first_peer(struct meter *meter)
{
	if (!meter->snapshot || knows_peer(meter) || meter_is_over(meter))
		return;
	if (now_ns() > meter->snapshot_began_ns + STALE_SNAPSHOT_NS)
		begin_snapshot(meter);
	sampler_start(meter->sampler, meter->stats.value[SGEN_STAT_LOCAL_PORT],
		      snapshot_cpu_log(meter->snapshot));
	if (!meter->drop_trace)
		trace_drops(meter, NULL);
}

static void stop_snapshot(struct meter *meter)
{
	const u64 *value = meter->stats.value;

	if (!meter->snapshot || meter->sockets.present)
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

static struct integer_list worker_cpus(const struct meter *meter)
{
	struct integer_list list = { .present = true };
	cpu_set_t cpus = {};
	int cpu;

	meter->engine->ops->rows(meter->engine, note_cpu, &cpus);
	for (cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus))
			*integer_list_append(&list) = integer_of(cpu);
	return list;
}

static void end_snapshot(struct meter *meter)
{
	struct host_snapshot *host = &meter->host;
	char device[IFNAMSIZ];
	u32 mtu;

	if (!meter->snapshot || host->present)
		return;
	stop_snapshot(meter);
	find_device(meter, device);
	*host = snapshot_of_end(meter->snapshot, device, sgen_initiates(&meter->settings));
	host->sockets = meter->sockets;
	host->stall = stall_watch_finish(meter->stall_watch);
	drop_trace_finish(meter->drop_trace, host);
	host->worker_cpus = worker_cpus(meter);
	if (knows_peer(meter))
		host->ip_version = integer_of(meter->peer.family == SGEN_FAMILY_IPV6 ? 6 : 4);
	mtu = probe_path_mtu(&meter->settings, &meter->peer);
	if (mtu)
		host->path_mtu = count_of(mtu);
	damage_add_checksum_errors(&meter->stats, &meter->settings,
				   host->stack.udp_checksum_errors.value);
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

int meter_start_with_snapshot(struct meter *meter, const struct engine_ops *engine,
			      const struct sgen_settings *settings, struct sockets *sockets,
			      u64 period_ns, bool shows_log, enum drop_tracing tracing,
			      struct sgen_error *error)
{
	*meter = (struct meter){ .settings = *settings, .tracing = tracing };
	meter->stall_watch = stall_watch_create(settings, shows_log);
	if (socket_peer(sockets->fds[0], &meter->peer) && settings->accept_from.family)
		meter->peer = settings->accept_from;
	/* A listener may wait for days, and its peer may turn out to be on loopback. */
	if (knows_peer(meter) || tracing != TRACE_AUTO)
		trace_drops(meter, sockets);
	begin_snapshot(meter);
	meter->sampler = sampler_create(settings, sockets->fds, sockets->count);
	if (knows_peer(meter))
		sampler_start(meter->sampler, 0, snapshot_cpu_log(meter->snapshot));
	return start(meter, engine, sockets, period_ns, error);
}

void meter_destroy(struct meter *meter)
{
	/* The sampler goes first, so that the engine is the last to hold the sockets. */
	sampler_free(meter->sampler);
	if (meter->engine)
		meter->engine->ops->destroy(meter->engine);
	snapshot_free(meter->snapshot);
	stall_watch_free(move_out(&meter->stall_watch));
	drop_trace_free(move_out(&meter->drop_trace));
	host_snapshot_free(&meter->host);
	meter->engine = NULL;
	meter->sampler = NULL;
	meter->snapshot = NULL;
}

void meter_stop(struct meter *meter)
{
	meter->engine->ops->stop(meter->engine);
}

u64 meter_due(const struct meter *meter)
{
	return min(interval_clock_due(&meter->clock),
		   meter->stall_watch ? meter->stall_watch->due_ns : SGEN_NEVER);
}

static void watch_for_stall(struct meter *meter, u64 cost_ns)
{
	bool awaited = meter->clock.source == TIME_OF_PEER && meter->clock.origin_ns;
	char device[IFNAMSIZ];

	if (!stall_watch_sample(meter->stall_watch, &meter->stats, awaited, cost_ns))
		return;
	find_device(meter, device);
	stall_watch_read(meter->stall_watch, device);
}

int meter_sample(struct meter *meter, struct sgen_error *error)
{
	u64 cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct engine *engine = meter->engine;
	struct sgen_stats stats;
	char news[64];

	while (read(engine->wake_fd, news, sizeof(news)) > 0)
		;
	if (engine->ops->sample(engine, &stats, &meter->failure, error))
		return error->code;
	cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cost_ns;
	/* The traffic's span begins and ends near a change of state. */
	if (meter->snapshot && !meter->sockets.present &&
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
	if (meter->stall_watch)
		watch_for_stall(meter, cost_ns);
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
	if (value[SGEN_STAT_BAD_CHECKSUMS_ACCEPTED])
		return sgen_fail(error, -EBADMSG,
				 "%llu datagrams with wrong checksums were accepted",
				 value[SGEN_STAT_BAD_CHECKSUMS_ACCEPTED]);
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

bool meter_interval(struct meter *meter, struct end_interval *interval)
{
	struct dccp_sample dccp;

	if (!interval_clock_cut(&meter->clock, &meter->stats, meter->sampled_ns, interval))
		return false;
	dccp = sampler_read_dccp(meter->sampler);
	codec_update(&end_interval_schema, interval, dccp_sample_value(&dccp));
	return true;
}

static void add_size(const struct sgen_size_count *count, void *losses)
{
	*size_loss_list_append(losses) = (struct size_loss){
		.present = true,
		.size = count_of(count->size),
		.lost = count_of(count->lost),
		.damaged = count_of(count->damaged),
	};
}

static struct size_loss_list losses_by_size(const struct meter *meter)
{
	struct size_loss_list losses = { .present = true };

	if (!sgen_counts_by_size(&meter->settings) ||
	    !meter->engine->ops->sizes(meter->engine, add_size, &losses))
		size_loss_list_free(&losses);
	return losses;
}

struct flow_result meter_result(struct meter *meter)
{
	struct flow_result result;
	struct dccp_sample dccp;
	char device[IFNAMSIZ];

	end_snapshot(meter);
	find_device(meter, device);
	if (*device)
		sgen_stats_set_name(&meter->stats, SGEN_STAT_DEVICE, device);
	result = flow_result_of_stats(&meter->stats);
	dccp = sampler_read_dccp(meter->sampler);
	codec_update(&flow_result_schema, &result, dccp_sample_value(&dccp));
	result.lost_by_size = losses_by_size(meter);
	result.subflows = sampler_subflows(meter->sampler);
	result.engine = text_new(meter->engine->ops->name);
	result.driver = probe_driver(text_of(result.device));
	result.kernel = probe_kernel();
	result.host = host_snapshot_copy(&meter->host);
	if (meter->stall_watch && meter->settings.role == SGEN_SINK)
		result.standstill_ns = count_of(meter->stall_watch->standstill_ns);
	if (result.elapsed_ns.present)
		result.host_cpu_ns = result.host.busy_ns;
	if (result.host.cycles.present && result.bytes.value)
		result.cycles_per_byte = real_of((double)result.host.cycles.value /
						 result.bytes.value);
	return result;
}

static void add_bucket(const struct sgen_bucket *bucket, void *histogram)
{
	*histogram_append(histogram) = (struct latency_bucket){
		.present = true,
		.from_ns = count_of(bucket->from_ns),
		.to_ns = count_of(bucket->to_ns),
		.count = count_of(bucket->count),
	};
}

struct histogram meter_histogram(struct meter *meter)
{
	struct histogram histogram = { .present = true };

	meter->engine->ops->histogram(meter->engine, add_bucket, &histogram);
	return histogram;
}

struct row_reader {
	struct stream_list streams;
	bool initiates;
};

static void add_row(const struct sgen_row *row, void *context)
{
	struct row_reader *reader = context;
	struct stream_row *stream = stream_list_append(&reader->streams);

	stream->present = true;
	stream->index = count_of(row->index);
	*(reader->initiates ? &stream->sender : &stream->receiver) = flow_result_of_row(row);
}

static int by_index(const void *a, const void *b)
{
	const struct stream_row *first = a, *second = b;

	return integer_compare(first->index, second->index);
}

struct stream_list meter_streams(struct meter *meter)
{
	struct row_reader reader = { { .present = true }, sgen_initiates(&meter->settings) };
	struct stream_list *streams = &reader.streams;

	meter->engine->ops->rows(meter->engine, add_row, &reader);
	if (streams->count)
		qsort(streams->items, streams->count, sizeof(*streams->items), by_index);
	return *streams;
}
