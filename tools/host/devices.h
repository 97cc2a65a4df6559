/* SPDX-License-Identifier: GPL-2.0 */
/* The network devices of this namespace.  Counters are read as they stand. */
#ifndef SGEN_HOST_DEVICES_H
#define SGEN_HOST_DEVICES_H

#include "model/host_snapshot.h"

struct nlattr;

/* devices.c.  Every device, in the order of their indexes, with its counters and qdiscs */
struct device_list read_devices(void);
/* These return NULL if there is no such device.  The first needs that order. */
struct device *device_at_index(const struct device_list *devices, s64 index);
struct device *device_named(const struct device_list *devices, const char *name);

/* qdiscs.c */
void add_qdiscs(struct device_list *devices);
/* The backlog and the counters, from TCA_STATS2 */
void add_qdisc_statistics(struct qdisc *qdisc, const struct nlattr *nest);
/* Turn the counters into changes, and keep the root and the qdiscs that saw packets. */
void keep_active_qdiscs(struct qdisc_list *qdiscs, const struct qdisc_list *before);

/* ethtool.c.  The first adds the driver, the bus and the link's speed. */
void add_ethtool_info(struct device *device);
void add_rss_table(struct device *device);
struct count_map read_driver_counters(const char *name);
/* Returns false if the driver does not tell how many queues it uses. */
bool read_queue_counts(const char *name, u32 *rx, u32 *tx);

/* queues.c.  Both need the device's `driver` and `driver_counters`; the second uses only those. */
void add_queues(struct device *device);
void add_queues_by_name(struct device *device);
/* Turn the queues' counters into changes, once the device's own are. */
void subtract_queues(struct device *device, const struct device *before);

/* config.c.  The offloads, and the maps of settings */
void add_settings(struct device *device);
/* xdp.c */
void add_xdp(struct device *device);
/* tunnel.c.  @data is the device's IFLA_INFO_DATA. */
struct nlattr;
void add_underlay(struct device *device, const struct nlattr *data);

/* pci.c.  These need the device's `bus`. */
void add_pci_info(struct device *device);
void add_interrupts(struct device *device);

/* stacking.c.  Both mark the devices that they pick, by making `lowest` present. */
void pick_all_below(struct device_list *devices, struct device *device);
/* This follows what @device sent, or what it received, down to the lowest devices. */
void pick_path_below(struct device_list *devices, struct device *device, bool sent);

static inline bool is_picked(const struct device *device)
{
	return device->lowest.present;
}

/* filters.c.  The device has its qdiscs. */
void add_filter_drops(struct device *device);

#endif
