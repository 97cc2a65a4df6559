// SPDX-License-Identifier: GPL-2.0
#include "flow_result.h"

DEFINE_RECORD(dccp_sample, DCCP_SAMPLE_FIELDS);
DEFINE_RECORD(size_loss, SIZE_LOSS_FIELDS);
DEFINE_LIST(size_loss_list, size_loss);
DEFINE_RECORD(subflow, SUBFLOW_FIELDS);
DEFINE_LIST(subflow_list, subflow);
DEFINE_RECORD(stream_row, STREAM_ROW_FIELDS);
DEFINE_LIST(stream_list, stream_row);
DEFINE_TUPLE(latency_bucket, LATENCY_BUCKET_FIELDS);
DEFINE_LIST(histogram, latency_bucket);

/* A saved file is refused for a bad value only in the statistics that diff judges by. */
#define IS_STAT(member, name) \
	(offsetof(struct flow_result, member) == offsetof(struct flow_result, name))
#define STAT_FIELD(member, type)                                                      \
	RECORD_FIELD(member, type,                                                    \
		     .checked = IS_STAT(member, bytes) | IS_STAT(member, datagrams) | \
				IS_STAT(member, lost) | IS_STAT(member, elapsed_ns))

/* clang-format off */
/* The statistics come first, so that their numbers index this table. */
static const struct field *flow_result_fields(void)
{
	const struct flow_result *record;
	static const struct field fields[] = {
#define SGEN_STAT(id, key, kind) RESULT_STAT(STAT_FIELD, key, kind)
#include "core/stats_table.h"
		FLOW_RESULT_FIELDS(RECORD_FIELD)
		{}
	};

	return fields;
}

static const struct field *end_interval_fields(void)
{
	const struct end_interval *record;
	static const struct field fields[] = {
		INTERVAL_SPAN_FIELDS(RECORD_FIELD)
#define SGEN_STAT(id, key, kind) INTERVAL_STAT(RECORD_FIELD, key, kind)
#include "core/stats_table.h"
		INTERVAL_LEVEL_FIELDS(RECORD_FIELD)
		{}
	};

	return fields;
}

/* Where an interval has the change in each statistic; 0 for those that it lacks */
static const size_t change_offsets[SGEN_STATS] = {
#define SGEN_STAT(id, key, kind) IF_##kind(offsetof(struct end_interval, key), 0, 0),
#include "core/stats_table.h"
};

/* clang-format on */

const struct schema flow_result_schema = { SCHEMA_RECORD, sizeof(struct flow_result),
					   flow_result_fields };
const struct schema end_interval_schema = { SCHEMA_RECORD, sizeof(struct end_interval),
					    end_interval_fields };

static struct integer stat_of(const struct sgen_stats *stats, enum sgen_stat id)
{
	return sgen_stats_has(stats, id) ? count_of(stats->value[id]) : (struct integer){};
}

static struct real per_second(struct integer amount, u64 ns)
{
	return amount.present && ns ? real_of(1e9 * amount.value / ns) : (struct real){};
}

/* What a TCP sender has only queued has not been transferred. */
static struct real throughput(struct integer acked_bytes, struct integer bytes, u64 ns)
{
	u64 transferred = acked_bytes.present ? acked_bytes.value : bytes.value;

	return ns ? real_of(8e9 * transferred / ns) : (struct real){};
}

void flow_result_set_length(struct flow_result *result, u64 ns)
{
	result->elapsed_ns = count_of(ns);
	result->bits_per_second = throughput(result->acked_bytes, result->bytes, ns);
	result->packets_per_second = per_second(result->datagrams, ns);
	result->transactions_per_second = per_second(result->transactions, ns);
	result->connections_per_second = per_second(result->connections, ns);
}

struct flow_result flow_result_of_stats(const struct sgen_stats *stats)
{
	const struct field *fields = flow_result_fields();
	struct flow_result result = { .present = true };
	unsigned int id;

	for (id = 0; id < SGEN_STATS; id++) {
		void *member = (char *)&result + fields[id].offset;

		if (fields[id].schema == &integer_schema)
			*(struct integer *)member = stat_of(stats, id);
		else if (sgen_stats_has(stats, id))
			text_set(member, sgen_stats_text(stats, id));
	}
	if (result.elapsed_ns.present)
		flow_result_set_length(&result, stats->value[SGEN_STAT_ELAPSED_NS]);
	result.bits_per_cpu_second = throughput(result.acked_bytes, result.bytes,
						stats->value[SGEN_STAT_WORKER_CPU_NS]);
	return result;
}

struct flow_result flow_result_of_row(const struct sgen_row *row)
{
	struct flow_result result = flow_result_of_stats(&row->stats);
	char peer[SGEN_ADDRESS_TEXT];

	result.peer = text_new(sgen_address_format(&row->peer, peer));
	return result;
}

static struct integer *change_in(const struct end_interval *interval, enum sgen_stat id)
{
	return change_offsets[id] ? (void *)interval + change_offsets[id] : NULL;
}

void end_interval_set_length(struct end_interval *interval, u64 ns)
{
	interval->elapsed_ns = count_of(ns);
	interval->bits_per_second = throughput(interval->acked_bytes, interval->bytes, ns);
	interval->packets_per_second = per_second(interval->datagrams, ns);
	interval->transactions_per_second = per_second(interval->transactions, ns);
	interval->connections_per_second = per_second(interval->connections, ns);
}

struct end_interval end_interval_between(const struct sgen_stats *before,
					 const struct sgen_stats *after, u64 start_ns, u64 end_ns)
{
	struct end_interval interval = {
		.present = true,
		.start_ns = count_of(start_ns),
		.cwnd_bytes = stat_of(after, SGEN_STAT_CWND_BYTES),
		.rtt_ns = stat_of(after, SGEN_STAT_RTT_NS),
		.jitter_ns = stat_of(after, SGEN_STAT_JITTER_NS),
	};
	unsigned int id;

	for (id = 0; id < SGEN_STATS; id++)
		if (change_in(&interval, id) && sgen_stats_has(after, id))
			*change_in(&interval,
				   id) = integer_of(after->value[id] - before->value[id]);
	end_interval_set_length(&interval, end_ns - start_ns);
	return interval;
}

void end_interval_merge(struct end_interval *interval, const struct end_interval *next)
{
	const struct end_interval earlier = *interval;
	unsigned int id;

	codec_update(&end_interval_schema, interval, end_interval_value(next));
	interval->present = true;
	if (earlier.start_ns.present)
		interval->start_ns = earlier.start_ns;
	for (id = 0; id < SGEN_STATS; id++)
		if (change_in(&earlier, id) && change_in(&earlier, id)->present)
			*change_in(interval, id) = integer_of((u64)change_in(&earlier, id)->value +
							      change_in(next, id)->value);
	end_interval_set_length(interval, (u64)earlier.elapsed_ns.value + next->elapsed_ns.value);
}

struct text_map settings_as_text(const struct sgen_settings *settings)
{
	char text[SGEN_SETTING_TEXT];
	struct text_map map = {};
	unsigned int id;

	for (id = 0; id < SGEN_SETTINGS; id++)
		text_set(text_map_put(&map, sgen_setting_table[id].name),
			 sgen_setting_format(settings, id, text));
	return map;
}
