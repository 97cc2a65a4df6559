// SPDX-License-Identifier: GPL-2.0
#include "queues.h"

static const char *const stopper_words[] = {
	[STOPPED_BY_BQL] = "bql",
	[STOPPED_BY_DRIVER] = "driver",
	[STOPPED_BY_QDISC] = "qdisc",
};

DEFINE_RECORD(queue, QUEUE_FIELDS);
DEFINE_LIST(queue_list, queue);
DEFINE_ENUM(queue_stopper, stopper_words);
DEFINE_RECORD(tx_queue_state, TX_QUEUE_STATE_FIELDS);
DEFINE_LIST(tx_queue_state_list, tx_queue_state);
DEFINE_RECORD(tx_state, TX_STATE_FIELDS);
DEFINE_LIST(tx_state_list, tx_state);
DEFINE_RECORD(stall_snapshot, STALL_SNAPSHOT_FIELDS);
