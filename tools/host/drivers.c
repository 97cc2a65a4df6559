// SPDX-License-Identifier: GPL-2.0
/*
 * A counter's name is no guide to its meaning: ixgbe's fdir_miss and igb's
 * rx_no_buffer_count are not drops, and ixgbe's rx_no_dma_resources is.  Each row
 * comes from the driver's ndo_get_stats64() and get_ethtool_stats() in Linux 6.12.
 */
#include <fnmatch.h>

#include "drivers.h"

/* The timers that fetch counters are not punctual. */
#define SETTLING_PERCENT 125

/* clang-format off */
static const struct driver drivers[] = {
	{ "bnxt_en", {
		[DRIVER_RING_DROPS] = { "rx_total_ring_discards" },
		[DRIVER_DROP_SIGNS] = { "rx_stat_discard" },
		[DRIVER_OVERSIZE_FRAMES] = { "rx_ovrsz_frames" },
		[DRIVER_RX_PAUSE_FRAMES] = { "rx_pause_frames", "rx_pfc_frames" },
		[DRIVER_TX_PAUSE_FRAMES] = { "tx_pause_frames", "tx_pfc_frames" },
	  }, .lag_ms = 1000 /* stats-block-usecs at its default, which is also its most */ },
	{ "e1000e", {
		[DRIVER_RING_DROPS] = { "rx_missed_errors" },
		[DRIVER_OVERSIZE_FRAMES] = { "rx_long_length_errors" },
		[DRIVER_RX_PAUSE_FRAMES] = { "rx_flow_control_xoff" },
		[DRIVER_TX_PAUSE_FRAMES] = { "tx_flow_control_xoff" },
	  } },
	/* Its drops are all in rx_dropped and tx_dropped, and come with each keep-alive. */
	{ "ena", .lag_ms = 1000 },
	{ "i40e", {
		[DRIVER_RING_DROPS] = { "rx_missed_errors" },
		[DRIVER_HIDDEN_DROPS] = { "port.rx_discards" },
		[DRIVER_OVERSIZE_FRAMES] = { "port.rx_oversize" },
		[DRIVER_RX_PAUSE_FRAMES] = { "port.link_xoff_rx",
					     "port.rx_priority_[0-7]_xoff_rx" },
		[DRIVER_TX_PAUSE_FRAMES] = { "port.link_xoff_tx",
					     "port.tx_priority_[0-7]_xoff_tx" },
	  } },
	{ "ice", {
		[DRIVER_RING_DROPS] = { "rx_dropped" },
		[DRIVER_HIDDEN_DROPS] = { "rx_dropped.nic" },
		[DRIVER_OVERSIZE_FRAMES] = { "rx_oversize.nic" },
		[DRIVER_RX_PAUSE_FRAMES] = { "link_xoff_rx.nic", "rx_priority_[0-7]_xoff.nic" },
		[DRIVER_TX_PAUSE_FRAMES] = { "link_xoff_tx.nic", "tx_priority_[0-7]_xoff.nic" },
	  } },
	{ "igb", {
		/* The sum of rx_missed_errors and each queue's drops */
		[DRIVER_RING_DROPS] = { "rx_fifo_errors" },
		[DRIVER_OVERSIZE_FRAMES] = { "rx_long_length_errors" },
		[DRIVER_RX_PAUSE_FRAMES] = { "rx_flow_control_xoff" },
		[DRIVER_TX_PAUSE_FRAMES] = { "tx_flow_control_xoff" },
	  } },
	{ "ixgbe", {
		[DRIVER_RING_DROPS] = { "rx_missed_errors" },
		[DRIVER_HIDDEN_DROPS] = { "rx_no_dma_resources" },
		[DRIVER_OVERSIZE_FRAMES] = { "rx_long_length_errors" },
		[DRIVER_RX_PAUSE_FRAMES] = { "rx_flow_control_xoff" },
		[DRIVER_TX_PAUSE_FRAMES] = { "tx_flow_control_xoff" },
	  } },
	{ "mlx5_core", {
		[DRIVER_RING_DROPS] = { "rx_out_of_buffer" },
		[DRIVER_HIDDEN_DROPS] = { "rx_discards_phy" },
		/* Neither is in rx_packets. */
		[DRIVER_DROP_SIGNS] = { "rx_xdp_drop", "rx_wqe_err" },
		[DRIVER_OVERSIZE_FRAMES] = { "rx_oversize_pkts_phy", "rx_oversize_pkts_buffer",
					     "rx_oversize_pkts_sw_drop" },
		[DRIVER_RX_PAUSE_FRAMES] = { "rx_pause_ctrl_phy" },
		[DRIVER_TX_PAUSE_FRAMES] = { "tx_pause_ctrl_phy" },
		[DRIVER_RX_PAUSE_US] = { "rx_global_pause_duration",
					 "rx_prio[0-7]_pause_duration" },
		[DRIVER_TX_PAUSE_US] = { "tx_global_pause_duration",
					 "tx_prio[0-7]_pause_duration" },
	  }, .aborts_are_drops = true },
	{ "tg3", {
		[DRIVER_RING_DROPS] = { "rx_discards" },
		/* On chips that move the first, rx_discards counts seconds with drops. */
		[DRIVER_DROP_SIGNS] = { "mbuf_lwm_thresh_hit", "rxbds_empty" },
		[DRIVER_OVERSIZE_FRAMES] = { "rx_frame_too_long_errors" },
		[DRIVER_RX_PAUSE_FRAMES] = { "rx_xoff_pause_rcvd" },
		[DRIVER_TX_PAUSE_FRAMES] = { "tx_xoff_sent" },
	  }, .lag_ms = 1000, .aborts_are_drops = true },
	/* Its rx_drops are in rx_dropped.  What the host drops is the network's. */
	{ "virtio_net" },
};

/* clang-format on */

const struct driver *driver_of(const struct device *device)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(drivers); i++)
		if (text_is(device->driver, drivers[i].name))
			return &drivers[i];
	return NULL;
}

enum driver_counter driver_counter_kind(const struct device *device, const char *name)
{
	const struct driver *driver = driver_of(device);
	unsigned int kind, i;

	for (kind = 0; driver && kind < DRIVER_COUNTERS; kind++)
		for (i = 0; i < DRIVER_NAMES_MAX && driver->counters[kind][i]; i++)
			if (!fnmatch(driver->counters[kind][i], name, 0))
				return kind;
	return DRIVER_COUNTERS;
}

double driver_count(const struct device *device, enum driver_counter kind)
{
	const struct count_map_entry *counter;
	double sum = 0;

	for_each_item(counter, &device->driver_counters)
		if (driver_counter_kind(device, text_of(counter->key)) == kind)
			sum += counter->value.value;
	return sum;
}

u64 driver_settling_ns(const struct device *device)
{
	const struct driver *driver = driver_of(device);

	return driver ? (u64)driver->lag_ms * NSEC_PER_MSEC * SETTLING_PERCENT / 100 : 0;
}
