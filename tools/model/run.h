/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run is one execution of a test.  It has a direction for each of the test's flows,
 * which holds what both ends measured and what follows from that.
 */
#ifndef SGEN_MODEL_RUN_H
#define SGEN_MODEL_RUN_H

#include "flow_result.h"

/* What both ends measured over the same span of time */
#define INTERVAL_FIELDS(F)      \
	F(sender, end_interval) \
	F(receiver, end_interval)
DECLARE_RECORD(interval, INTERVAL_FIELDS);
DECLARE_LIST(interval_list, interval);

#define LATENCY_FIELDS(F)                                 \
	F(transactions, integer, .checked = true)         \
	F(transactions_per_second, real, .checked = true) \
	F(min_ns, integer)                                \
	F(p50_ns, integer, .checked = true)               \
	F(p90_ns, integer)                                \
	F(p99_ns, integer, .checked = true)               \
	F(p999_ns, integer)                               \
	F(max_ns, integer)                                \
	F(connect_min_ns, integer)                        \
	F(connect_p50_ns, integer)                        \
	F(connect_p90_ns, integer)                        \
	F(connect_p99_ns, integer)                        \
	F(connect_p999_ns, integer)                       \
	F(connect_max_ns, integer)                        \
	F(histogram, histogram, .checked = true)
DECLARE_RECORD(latency, LATENCY_FIELDS);

/*
 * Beside round trips under load: the same on the idle path, and what the load did.  The
 * added delays are absent unless the load ran throughout.
 */
#define UNDER_LOAD_FIELDS(F)                       \
	F(idle, latency, .checked = true)          \
	F(idle_loss_percent, real)                 \
	F(added_p50_ns, integer, .any_sign = true) \
	F(added_p99_ns, integer, .any_sign = true) \
	F(bits_per_second, real)                   \
	F(reverse_bits_per_second, real)           \
	F(longest_stall_ns, integer)
DECLARE_RECORD(under_load, UNDER_LOAD_FIELDS);

/* What a host on the path saw, or why it could not tell */
#define OBSERVATION_FIELDS(F)                  \
	F(name, text)                          \
	F(host, host_snapshot, .key = "facts") \
	F(error, text)
DECLARE_RECORD(observation, OBSERVATION_FIELDS);
DECLARE_LIST(observation_list, observation);

/* Where the lost datagrams were dropped, in the order of the path */
#define DROPS_FIELDS(F)             \
	F(sender_stack, integer)    \
	F(sender_queue, integer)    \
	F(sender_device, integer)   \
	F(network, integer)         \
	F(receiver_device, integer) \
	F(reassembly, integer)      \
	F(receiver_stack, integer)  \
	F(receiver_socket, integer) \
	F(unattributed, integer)
DECLARE_RECORD(drops, DROPS_FIELDS);

/* The commonest reason for which a kernel dropped the test's packets */
#define DROP_REASON_FIELDS(F) \
	F(name, text)         \
	F(host, text)         \
	F(packets, integer)   \
	F(sampled, boolean)
DECLARE_RECORD(drop_reason, DROP_REASON_FIELDS);

#define BOTTLENECK_FIELDS(F) \
	F(cause, text)       \
	F(evidence, text)    \
	F(advice, text)
DECLARE_RECORD(bottleneck, BOTTLENECK_FIELDS);

/*
 * `reverse` is true if the remote host sent.  One end is absent if it was lost, or
 * was another program.  The last two fields say how the details were thinned.
 */
#define DIRECTION_FIELDS(F)                                                   \
	F(from, text, .checked = true)                                        \
	F(to, text, .checked = true)                                          \
	F(reverse, boolean, .checked = true)                                  \
	F(intervals, interval_list, .checked = true)                          \
	F(sender, flow_result, .checked = true)                               \
	F(receiver, flow_result, .checked = true)                             \
	F(streams, stream_list)                                               \
	F(stream_bits_per_second, real_list)                                  \
	F(slowest_stream_bits_per_second, real)                               \
	F(longest_stall_ns, integer, .checked = true)                         \
	F(stall_start_ns, integer)                                            \
	F(latency, latency, .checked = true)                                  \
	F(loss_percent, real, .checked = true)                                \
	F(under_load, under_load, .checked = true)                            \
	F(lost_by_size, size_loss_list)                                       \
	F(loopback, boolean)                                                  \
	F(observers, observation_list)                                        \
	F(line_rate, real, .key = "ceiling_bits_per_second", .checked = true) \
	F(line_rate_percent, real, .key = "ceiling_percent")                  \
	F(drops, drops, .key = "losses", .checked = true)                     \
	F(drop_reason, drop_reason)                                           \
	F(bottleneck, bottleneck, .key = "limit", .checked = true)            \
	F(intervals_merged, integer)                                          \
	F(streams_left_out, integer)
DECLARE_RECORD(direction, DIRECTION_FIELDS);
DECLARE_LIST(direction_list, direction);

/* A run's place in a search for the highest rate without loss */
#define TRIAL_MARK_FIELDS(F) \
	F(number, integer)   \
	F(lossless, boolean) \
	F(best, boolean, .checked = true)
DECLARE_RECORD(trial_mark, TRIAL_MARK_FIELDS);

/*
 * `settings` are those of the first flow's initiator.  `load` has the flows that only
 * ran beside it, which are in no series.  Only report sets `file`.
 */
#define RUN_FIELDS(F)                                        \
	F(settings, text_map, .required = true)              \
	F(labels, text_map, .checked = true, .always = true) \
	F(started, text)                                     \
	F(peer_address, text)                                \
	F(warm_up_ns, integer)                               \
	F(complete, boolean, .checked = true)                \
	F(directions, direction_list, .required = true)      \
	F(load, direction_list)                              \
	F(load_settings, text_map)                           \
	F(round, integer)                                    \
	F(sweep, text_map, .checked = true)                  \
	F(trial, trial_mark, .checked = true)                \
	F(file, text)
DECLARE_RECORD(run, RUN_FIELDS);
DECLARE_LIST(run_list, run);

static inline bool run_was_cut_short(const struct run *run)
{
	return run->complete.present && !run->complete.value;
}

/* A run counts as a result unless it was cut short, or was a mere step of a search. */
static inline bool run_counts(const struct run *run)
{
	return !run_was_cut_short(run) && (!run->trial.present || run->trial.best.value);
}

static inline const struct direction *first_direction(const struct run *run)
{
	return direction_list_at(&run->directions, 0);
}

/* A round trip can be lost on either leg, and only the requester knows. */
static inline const struct flow_result *judge_of_loss(const struct direction *direction)
{
	return direction->latency.present ? &direction->sender : &direction->receiver;
}

/* The value of a run's setting, label or swept name; "" if it has none */
static inline const char *text_at(const struct text_map *map, const char *key)
{
	return text_of(*text_map_get(map, key));
}

#endif
