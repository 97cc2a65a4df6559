/* SPDX-License-Identifier: GPL-2.0 */
/* A device's queues: what each carried in a run, and how they stood during a stall */
#ifndef SGEN_MODEL_QUEUES_H
#define SGEN_MODEL_QUEUES_H

#include "kernel_log.h"

/* `type` is "rx" or "tx".  `tso_packets` were segmented by the NIC, and count once each. */
#define QUEUE_FIELDS(F)     \
	F(type, text)       \
	F(id, integer)      \
	F(packets, integer) \
	F(bytes, integer)   \
	F(tso_packets, integer)
DECLARE_RECORD(queue, QUEUE_FIELDS);
DECLARE_LIST(queue_list, queue);

enum stopper_id {
	STOPPED_BY_NOTHING,
	STOPPED_BY_BQL,
	STOPPED_BY_DRIVER,
	STOPPED_BY_QDISC,
};

DECLARE_ENUM(queue_stopper, stopper_id);

/* A queue is `hung` if the NIC has packets of it, and completes none. */
#define TX_QUEUE_STATE_FIELDS(F)       \
	F(id, integer)                 \
	F(stopped_by, queue_stopper)   \
	F(hung, boolean)               \
	F(bql_inflight_bytes, integer) \
	F(bql_limit_bytes, integer)    \
	F(backlog_packets, integer)    \
	F(tx_timeouts, integer)        \
	F(dequeued, integer, .internal = true)
DECLARE_RECORD(tx_queue_state, TX_QUEUE_STATE_FIELDS);
DECLARE_LIST(tx_queue_state_list, tx_queue_state);

/* The backlog is the root qdisc's.  `stopped_by` is for one that several queues share. */
#define TX_STATE_FIELDS(F)                     \
	F(name, text)                          \
	F(link_up, boolean)                    \
	F(qdisc, text)                         \
	F(backlog_packets, integer)            \
	F(stopped_by, queue_stopper)           \
	F(queues, tx_queue_state_list)         \
	F(dequeued, integer, .internal = true) \
	F(shaped, boolean, .internal = true)
DECLARE_RECORD(tx_state, TX_STATE_FIELDS);
DECLARE_LIST(tx_state_list, tx_state);

/*
 * The devices were read `at_ns` into the run, when the stall had lasted for `lasted_ns`.
 * The timeouts and the log go on to the end of the run.  An end that did not see the
 * stall itself has only the log.
 */
#define STALL_SNAPSHOT_FIELDS(F)  \
	F(at_ns, integer)         \
	F(lasted_ns, integer)     \
	F(devices, tx_state_list) \
	F(tx_timeouts, integer)   \
	F(log, kernel_log)
DECLARE_RECORD(stall_snapshot, STALL_SNAPSHOT_FIELDS);

/* A shorter one may be no more than a round trip, or a busy host. */
#define STALL_SHOWN_NS (200 * NSEC_PER_MSEC)

#endif
