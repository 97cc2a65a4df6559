/* SPDX-License-Identifier: GPL-2.0 */
/* How transmit queues stand.  The kernel does not say which are stopped, but two readings do. */
#ifndef SGEN_HOST_TX_STATE_H
#define SGEN_HOST_TX_STATE_H

#include "model/queues.h"

/* Of that device, and those below it.  `tx_timeouts` counts from the device's creation. */
struct tx_state_list read_tx_states(const char *name);
/* Mark the queues that have had packets waiting since @before, and have moved none. */
void find_stopped_queues(struct tx_state_list *states, const struct tx_state_list *before);
/* Give each queue in @states the timeouts between two other readings, and return their sum. */
struct integer count_tx_timeouts(struct tx_state_list *states, const struct tx_state_list *first,
				 const struct tx_state_list *last);

#endif
