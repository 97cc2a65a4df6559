/* SPDX-License-Identifier: GPL-2.0 */
/* What a command prints with -J and keeps with --save: its runs, and what they say together */
#ifndef SGEN_MODEL_DOCUMENT_H
#define SGEN_MODEL_DOCUMENT_H

#include "qualification.h"
#include "run.h"

/* Keys are only ever added, so this changes only if one must change its meaning. */
#define FORMAT_VERSION 1

/* Names a series, which is the repeats of one direction at one point of a sweep */
#define HEADING_FIELDS(F)   \
	F(from, text)       \
	F(to, text)         \
	F(reverse, boolean) \
	F(sweep, text_map, .checked = true)
DECLARE_RECORD(heading, HEADING_FIELDS);
DECLARE_LIST(heading_list, heading);

#define SPREAD_FIELDS(F)                  \
	F(median, real, .any_sign = true) \
	F(min, real, .any_sign = true)    \
	F(max, real, .any_sign = true)
DECLARE_RECORD(spread, SPREAD_FIELDS);

/* The costs are a host's CPU seconds for a gigabyte, or for a million round trips. */
#define SUMMARY_FIELDS(F)                                      \
	F(heading, heading, .flat = true)                      \
	F(runs, integer)                                       \
	F(bits_per_second, spread)                             \
	F(offered_bits_per_second, spread)                     \
	F(datagrams_per_second, spread)                        \
	F(loss_percent, spread)                                \
	F(transactions_per_second, spread)                     \
	F(p50_ns, spread)                                      \
	F(p99_ns, spread)                                      \
	F(connections_per_second, spread)                      \
	F(connect_p50_ns, spread)                              \
	F(connect_p99_ns, spread)                              \
	F(sender_cost, spread)                                 \
	F(receiver_cost, spread)                               \
	F(line_rate, spread, .key = "ceiling_bits_per_second") \
	F(line_rate_percent, spread, .key = "ceiling_percent") \
	F(longest_stall_ns, spread)                            \
	F(idle_p50_ns, spread)                                 \
	F(added_p50_ns, spread)                                \
	F(load_bits_per_second, spread)                        \
	F(reverse_load_bits_per_second, spread)                \
	F(sender_packets_per_second, spread)                   \
	F(receiver_packets_per_second, spread)                 \
	F(sender_packets_per_interrupt, spread)                \
	F(receiver_packets_per_interrupt, spread)              \
	F(gso_packet_bytes, spread)                            \
	F(sender_packet_bytes, spread)                         \
	F(gro_packet_bytes, spread)                            \
	F(sender_busiest_queue_percent, spread)                \
	F(receiver_busiest_queue_percent, spread)              \
	F(slowest_stream_bits_per_second, spread)              \
	F(bottleneck, text, .key = "limit")
DECLARE_RECORD(summary, SUMMARY_FIELDS);
DECLARE_LIST(summary_list, summary);

/* Only a matrix names the hosts of a test that failed. */
#define FAILURE_FIELDS(F)                                  \
	F(heading, heading, .flat = true, .checked = true) \
	F(error, text)
DECLARE_RECORD(failure, FAILURE_FIELDS);
DECLARE_LIST(failure_list, failure);

enum threshold_id {
	THRESHOLD_MIN_RATE,
	THRESHOLD_MAX_LOSS,
	THRESHOLD_MAX_P99,
	THRESHOLD_MAX_ADDED_DELAY,
	THRESHOLD_MAX_STALL,
	THRESHOLD_MIN_CONNECTIONS,
};

DECLARE_ENUM(threshold_name, threshold_id);

#define THRESHOLD_FIELDS(F)                                \
	F(name, threshold_name)                            \
	F(heading, heading, .flat = true)                  \
	F(limit, real)                                     \
	F(value, real, .nullable = true, .any_sign = true) \
	F(met, boolean)
DECLARE_RECORD(threshold, THRESHOLD_FIELDS);
DECLARE_LIST(threshold_list, threshold);

/* `totals` is what each receiver took from all its senders, if they sent at once. */
#define MATRIX_LAYOUT_FIELDS(F) \
	F(senders, text_list)   \
	F(receivers, text_list) \
	F(at_once, boolean)     \
	F(totals, summary_list)
DECLARE_RECORD(matrix_layout, MATRIX_LAYOUT_FIELDS);

/* A fraction, with its 95% confidence interval if there were several rounds */
#define SHARE_FIELDS(F)                     \
	F(estimate, real, .any_sign = true) \
	F(low, real, .any_sign = true)      \
	F(high, real, .any_sign = true)
DECLARE_RECORD(share, SHARE_FIELDS);

#define ENGINE_COST_FIELDS(F)             \
	F(engine, text)                   \
	F(summary, summary, .flat = true) \
	F(userspace_share, share)
DECLARE_RECORD(engine_cost, ENGINE_COST_FIELDS);
DECLARE_LIST(engine_cost_list, engine_cost);

/* `reason` is why the end could not run at its layer. */
#define END_COST_FIELDS(F)              \
	F(reason, text)                 \
	F(engine, text)                 \
	F(datapath, text)               \
	F(packets_per_second, spread)   \
	F(cpu_ns_per_packet, spread)    \
	F(worker_ns_per_packet, spread) \
	F(added_ns_per_packet, real, .any_sign = true)
DECLARE_RECORD(end_cost, END_COST_FIELDS);

/* Ends that share a host have their CPU time in `both`. */
#define LAYER_COST_FIELDS(F)    \
	F(layer, text)          \
	F(runs, integer)        \
	F(loss_percent, spread) \
	F(sender, end_cost)     \
	F(receiver, end_cost)   \
	F(both, end_cost)
DECLARE_RECORD(layer_cost, LAYER_COST_FIELDS);
DECLARE_LIST(layer_cost_list, layer_cost);

/* What compare has found.  Only UDP has `layers`, which come from the top down. */
#define COMPARISON_FIELDS(F)         \
	F(engines, engine_cost_list) \
	F(same_rate, boolean)        \
	F(one_machine, boolean)      \
	F(layers, layer_cost_list)
DECLARE_RECORD(comparison, COMPARISON_FIELDS);
DECLARE_LIST(comparison_list, comparison);

enum verdict_id {
	VERDICT_NONE,
	VERDICT_TOO_FEW_RUNS,
	VERDICT_TOO_FEW_ROUND_TRIPS,
	VERDICT_NO_CLEAR_CHANGE,
	/* These are for one measure. */
	VERDICT_WITHIN_TOLERANCE,
	VERDICT_BETTER,
	VERDICT_WORSE,
	/* These are for the whole difference. */
	VERDICT_IMPROVEMENT,
	VERDICT_REGRESSION,
	VERDICT_FAILED_IN_B,
};

DECLARE_ENUM(verdict, verdict_id);

#define MEAN_FIELDS(F)   \
	F(runs, integer) \
	F(mean, real, .any_sign = true)
DECLARE_RECORD(mean, MEAN_FIELDS);

/* How one measure of one series moved from A to B.  `measure` is its key in a summary. */
#define SHIFT_FIELDS(F)                   \
	F(heading, heading, .flat = true) \
	F(measure, text)                  \
	F(a, mean)                        \
	F(b, mean)                        \
	F(change, real, .any_sign = true) \
	F(low, real, .any_sign = true)    \
	F(high, real, .any_sign = true)   \
	F(verdict, verdict)               \
	F(judged, boolean)
DECLARE_RECORD(shift, SHIFT_FIELDS);
DECLARE_LIST(shift_list, shift);

/* Something other than a result that differs.  It has several values if it varied by run. */
#define CHANGE_FIELDS(F)                \
	F(where, text)                  \
	F(what, text)                   \
	F(a, text_list, .always = true) \
	F(b, text_list, .always = true)
DECLARE_RECORD(change, CHANGE_FIELDS);
DECLARE_LIST(change_list, change);

/* What diff has found between the files `a` and `b` */
#define DIFFERENCE_FIELDS(F)                        \
	F(shifts, shift_list, .key = "comparisons") \
	F(a, text)                                  \
	F(b, text)                                  \
	F(only_in_a, heading_list)                  \
	F(only_in_b, heading_list)                  \
	F(changes, change_list)                     \
	F(confidence_percent, real)                 \
	F(tolerance_percent, real)                  \
	F(verdict, verdict)                         \
	F(cases, case_pair_list)                    \
	F(failed_in_b, failure_list)                \
	F(packet_shifts, shift_list, .key = "packet_comparisons")
DECLARE_RECORD(difference, DIFFERENCE_FIELDS);
DECLARE_LIST(difference_list, difference);

#define SHOWN_STREAM_FIELDS(F) \
	F(index, integer)      \
	F(stats, flow_result)
DECLARE_RECORD(shown_stream, SHOWN_STREAM_FIELDS);
DECLARE_LIST(shown_stream_list, shown_stream);

/* A flow in configfs, as show has read it */
#define SHOWN_FLOW_FIELDS(F)             \
	F(name, text)                    \
	F(error, text, .nullable = true) \
	F(settings, text_map)            \
	F(stats, flow_result)            \
	F(streams, shown_stream_list, .always = true)
DECLARE_RECORD(shown_flow, SHOWN_FLOW_FIELDS);
DECLARE_LIST(shown_flow_list, shown_flow);

/* Each command fills the parts that are its own.  Only --json-stream has an `event`. */
#define DOCUMENT_FIELDS(F)                               \
	F(version, integer)                              \
	F(sockgen, text)                                 \
	F(error, text, .nullable = true)                 \
	F(runs, run_list, .checked = true)               \
	F(matrix, matrix_layout)                         \
	F(failures, failure_list, .checked = true)       \
	F(summary, summary_list)                         \
	F(thresholds, threshold_list)                    \
	F(qualification, qualification, .checked = true) \
	F(comparison, comparison)                        \
	F(difference, difference, .flat = true)          \
	F(differences, difference_list)                  \
	F(flows, shown_flow_list)                        \
	F(event, text)
DECLARE_RECORD(document, DOCUMENT_FIELDS);

/* The line that --json-stream prints for each interval.  Only --under-load names the `flow`. */
#define INTERVAL_EVENT_FIELDS(F) \
	F(event, text)           \
	F(flow, text)            \
	F(run, integer)          \
	F(reverse, boolean)      \
	F(interval, interval, .flat = true)
DECLARE_RECORD(interval_event, INTERVAL_EVENT_FIELDS);

/* All the documents of one file together.  Each of its runs says whether it is complete. */
#define SAVED_FILE_FIELDS(F)                  \
	F(name, text)                         \
	F(runs, run_list, .internal = true)   \
	F(failures, failure_list)             \
	F(qualifications, qualification_list) \
	F(comparisons, comparison_list)       \
	F(errors, text_list)
DECLARE_RECORD(saved_file, SAVED_FILE_FIELDS);
DECLARE_LIST(saved_file_list, saved_file);

/* It has its version, and nothing else yet. */
struct document document_new(void);

#endif
