/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shows which offloads really ran, whatever the driver.  A packet socket sees a packet
 * just as the driver gets it, after any fallback to software, and just as GRO hands it up.
 */
#ifndef SGEN_HOST_TAP_H
#define SGEN_HOST_TAP_H

#include "lib/os.h"

enum tap_sign {
	TAP_TX_CHECKSUM, /* left for the NIC to compute */
	TAP_TX_LARGE_TCP,
	TAP_TX_LARGE_UDP,
	TAP_RX_CHECKSUM, /* known to be good */
	TAP_RX_LARGE_TCP,
	TAP_SIGNS
};

struct tap_counts {
	u64 packets;
	u64 showing[TAP_SIGNS];
	u32 largest_sent;
};

/* Returns a descriptor, or a negative errno.  It keeps the first few megabytes of traffic. */
int tap_open(const char *device);
/* Add what has passed since the last call.  A packet is large if it exceeds @mtu. */
void tap_read(int tap, u32 mtu, struct tap_counts *counts);

#endif
