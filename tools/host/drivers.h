/* SPDX-License-Identifier: GPL-2.0 */
/* What the counters of a NIC driver mean, as its source has it */
#ifndef SGEN_HOST_DRIVERS_H
#define SGEN_HOST_DRIVERS_H

#include "model/host_snapshot.h"

/* The kinds of `ethtool -S` counter that tell what became of traffic */
enum driver_counter {
	/* Received packets that had no descriptor; rtnetlink has these too. */
	DRIVER_RING_DROPS,
	/* Received packets that the NIC dropped, and that rtnetlink leaves out */
	DRIVER_HIDDEN_DROPS,
	/* Signs of drops whose number is not known, or may be in another counter */
	DRIVER_DROP_SIGNS,
	DRIVER_OVERSIZE_FRAMES,
	DRIVER_RX_PAUSE_FRAMES,
	DRIVER_TX_PAUSE_FRAMES,
	DRIVER_RX_PAUSE_US,
	DRIVER_TX_PAUSE_US,
	DRIVER_COUNTERS
};

#define DRIVER_NAMES_MAX 3

struct driver {
	const char *name; /* as `ethtool -i` has it */
	/* "[0-7]" stands for a priority. */
	const char *counters[DRIVER_COUNTERS][DRIVER_NAMES_MAX];
	/* How old its counters can be, even straight after `ethtool -S` */
	u32 lag_ms;
	/* Its tx_aborted_errors are the NIC's own discards, and no fault of the link. */
	bool aborts_are_drops;
};

/* NULL if the device's driver is not in the table. */
const struct driver *driver_of(const struct device *device);
/* The kind of one of its `driver_counters`; DRIVER_COUNTERS if it is of none */
enum driver_counter driver_counter_kind(const struct device *device, const char *name);
/* The sum of its `driver_counters` of that kind */
double driver_count(const struct device *device, enum driver_counter kind);
/* How long after the traffic its counters have all of it */
u64 driver_settling_ns(const struct device *device);

#endif
