/* SPDX-License-Identifier: GPL-2.0 */
/* What one end of a flow has measured: in all, in an interval, and for each stream */
#ifndef SGEN_MODEL_FLOW_RESULT_H
#define SGEN_MODEL_FLOW_RESULT_H

#include "core/settings.h"
#include "core/stats.h"
#include "host_snapshot.h"

/* A statistic's kind gives its type, and says whether an interval has its change. */
#define IF_SGEN_STAT_SUM(sum, number, word) sum
#define IF_SGEN_STAT_LEVEL(sum, number, word) number
#define IF_SGEN_STAT_MAX(sum, number, word) number
#define IF_SGEN_STAT_FIRST(sum, number, word) number
#define IF_SGEN_STAT_WORD(sum, number, word) word
#define IF_SGEN_STAT_NAME(sum, number, word) word
#define RESULT_STAT(F, key, kind) IF_##kind(F(key, integer), F(key, integer), F(key, text))
#define INTERVAL_STAT(F, key, kind) IF_##kind(F(key, integer, .any_sign = true), , )

/* What DCCP's congestion control reports of itself, beside `rtt_ns` */
#define DCCP_FIELDS(F)                            \
	F(ccid, integer)                          \
	F(ccid3_receive_bits_per_second, integer) \
	F(ccid3_loss_event_rate, real)            \
	F(ccid3_allowed_bits_per_second, integer)
#define DCCP_SAMPLE_FIELDS(F) \
	F(rtt_ns, integer)    \
	DCCP_FIELDS(F)
DECLARE_RECORD(dccp_sample, DCCP_SAMPLE_FIELDS);

/* Damaged datagrams are lost ones too.  `sent` takes the sender's report. */
#define SIZE_LOSS_FIELDS(F) \
	F(size, integer)    \
	F(sent, integer)    \
	F(lost, integer)    \
	F(damaged, integer)
DECLARE_RECORD(size_loss, SIZE_LOSS_FIELDS);
DECLARE_LIST(size_loss_list, size_loss);

/* Of MPTCP.  If it is `closed`, it may have carried a little more since it was last seen. */
#define SUBFLOW_FIELDS(F)       \
	F(stream, integer)      \
	F(local, text)          \
	F(remote, text)         \
	F(bytes, integer)       \
	F(retransmits, integer) \
	F(rtt_ns, integer)      \
	F(closed, boolean)
DECLARE_RECORD(subflow, SUBFLOW_FIELDS);
DECLARE_LIST(subflow_list, subflow);

/* A single stream has the statistics, the rates and `peer`, and a whole flow all but `peer`. */
#define FLOW_RESULT_FIELDS(F)                     \
	F(bits_per_second, real, .checked = true) \
	F(packets_per_second, real)               \
	F(transactions_per_second, real)          \
	F(connections_per_second, real)           \
	F(bits_per_cpu_second, real)              \
	F(peer, text)                             \
	DCCP_FIELDS(F)                            \
	F(engine, text)                           \
	F(host_cpu_ns, integer, .checked = true)  \
	F(driver, text, .checked = true)          \
	F(kernel, text, .checked = true)          \
	F(standstill_ns, integer)                 \
	F(cycles_per_byte, real)                  \
	F(device_packets_per_second, real)        \
	F(device_packet_bytes, real)              \
	F(packets_per_interrupt, real)            \
	F(gso_packet_bytes, real)                 \
	F(gro_packet_bytes, real)                 \
	F(queue_packets, integer_list)            \
	F(active_queues, integer)                 \
	F(busiest_queue_percent, real)            \
	F(host, host_snapshot, .key = "facts")    \
	F(lost_by_size, size_loss_list)           \
	F(subflows, subflow_list)                 \
	F(bypassed, text_list)

/* Each row of the core's table is a member, under its key.  The wire calls this `figures`. */
struct flow_result {
	bool present;
#define SGEN_STAT(id, key, kind) RESULT_STAT(RECORD_MEMBER, key, kind)
#include "core/stats_table.h"
	FLOW_RESULT_FIELDS(RECORD_MEMBER)
};

DECLARE_SCHEMA(flow_result);

#define INTERVAL_SPAN_FIELDS(F) \
	F(start_ns, integer)    \
	F(elapsed_ns, integer)
#define INTERVAL_LEVEL_FIELDS(F)                           \
	F(cwnd_bytes, integer)                             \
	F(rtt_ns, integer)                                 \
	F(jitter_ns, integer)                              \
	F(bits_per_second, real, .any_sign = true)         \
	F(packets_per_second, real, .any_sign = true)      \
	F(transactions_per_second, real, .any_sign = true) \
	F(connections_per_second, real, .any_sign = true)  \
	DCCP_FIELDS(F)

/*
 * One end's interval has the change in each statistic that adds up over time.  That
 * of `lost` is negative when missing datagrams turn up.  It owns no memory, so
 * assignment copies it.
 */
struct end_interval {
	bool present;
	INTERVAL_SPAN_FIELDS(RECORD_MEMBER)
#define SGEN_STAT(id, key, kind) INTERVAL_STAT(RECORD_MEMBER, key, kind)
#include "core/stats_table.h"
	INTERVAL_LEVEL_FIELDS(RECORD_MEMBER)
};

DECLARE_SCHEMA(end_interval);

#define STREAM_ROW_FIELDS(F)   \
	F(index, integer)      \
	F(sender, flow_result) \
	F(receiver, flow_result)
DECLARE_RECORD(stream_row, STREAM_ROW_FIELDS);
DECLARE_LIST(stream_list, stream_row);

/* JSON has each bucket of round-trip times as [from_ns, to_ns, count]. */
#define LATENCY_BUCKET_FIELDS(F) \
	F(from_ns, integer)      \
	F(to_ns, integer)        \
	F(count, integer)
DECLARE_RECORD(latency_bucket, LATENCY_BUCKET_FIELDS);
DECLARE_LIST(histogram, latency_bucket);

/* The statistics, and the rates that follow from them */
struct flow_result flow_result_of_stats(const struct sgen_stats *stats);
/* The same, with the stream's `peer` */
struct flow_result flow_result_of_row(const struct sgen_row *row);

/* This works out its rates again. */
void flow_result_set_length(struct flow_result *result, u64 ns);

/* What happened between two samples, which were taken at those times into the run */
struct end_interval end_interval_between(const struct sgen_stats *before,
					 const struct sgen_stats *after, u64 start_ns, u64 end_ns);
/* Extend @interval over @next.  Counts add up, and a level is the later one. */
void end_interval_merge(struct end_interval *interval, const struct end_interval *next);
/* This works out its rates again. */
void end_interval_set_length(struct end_interval *interval, u64 ns);

/* Every setting as text, exactly as configfs shows it and as its option takes it */
struct text_map settings_as_text(const struct sgen_settings *settings);

#endif
