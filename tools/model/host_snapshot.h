/* SPDX-License-Identifier: GPL-2.0 */
/* What a host is, and what its counters did during a run.  JSON calls it `facts`. */
#ifndef SGEN_MODEL_HOST_SNAPSHOT_H
#define SGEN_MODEL_HOST_SNAPSHOT_H

#include "queues.h"

/* The first 21 are the members of struct rtnl_link_stats64, in their order. */
#define LINK_COUNTERS_FIELDS(F)         \
	F(rx_packets, integer)          \
	F(tx_packets, integer)          \
	F(rx_bytes, integer)            \
	F(tx_bytes, integer)            \
	F(rx_errors, integer)           \
	F(tx_errors, integer)           \
	F(rx_dropped, integer)          \
	F(tx_dropped, integer)          \
	F(multicast, integer)           \
	F(collisions, integer)          \
	F(rx_length_errors, integer)    \
	F(rx_over_errors, integer)      \
	F(rx_crc_errors, integer)       \
	F(rx_frame_errors, integer)     \
	F(rx_fifo_errors, integer)      \
	F(rx_missed_errors, integer)    \
	F(tx_aborted_errors, integer)   \
	F(tx_carrier_errors, integer)   \
	F(tx_fifo_errors, integer)      \
	F(tx_heartbeat_errors, integer) \
	F(tx_window_errors, integer)    \
	F(carrier_changes, integer)
DECLARE_RECORD(link_counters, LINK_COUNTERS_FIELDS);

#define QDISC_COUNTERS_FIELDS(F) \
	F(bytes, integer)        \
	F(packets, integer)      \
	F(drops, integer)        \
	F(overlimits, integer)
DECLARE_RECORD(qdisc_counters, QDISC_COUNTERS_FIELDS);

/*
 * `place` is "root", "ingress", "child" or "class".  Only a qdisc that shapes has a
 * rate, an overhead that it charges for each packet, and `per_stream`.
 */
#define QDISC_FIELDS(F)                              \
	F(kind, text)                                \
	F(handle, text)                              \
	F(place, text)                               \
	F(bits_per_second, integer)                  \
	F(overhead_bytes, integer, .any_sign = true) \
	F(per_stream, boolean)                       \
	F(backlog_packets, integer)                  \
	F(counters, qdisc_counters)                  \
	F(parent, integer, .internal = true)
DECLARE_RECORD(qdisc, QDISC_FIELDS);
DECLARE_LIST(qdisc_list, qdisc);

/* The maxima are the NIC's own, and the rest describes the narrowest link above it. */
#define PCIE_LINK_FIELDS(F)        \
	F(max_gigatransfers, real) \
	F(max_lanes, integer)      \
	F(gigatransfers, real)     \
	F(lanes, integer)          \
	F(bits_per_second, integer)
DECLARE_RECORD(pcie_link, PCIE_LINK_FIELDS);

/*
 * `lowest` is true of a device that carried the traffic and has none below it, and
 * `upper` names the device above.  The maps of counters hold only those that changed.
 * Saved results may have `lowest` only as `carrier`, so `lowest_too` is never read.
 * `index`, `master` and `link` are interface indexes.
 */
#define DEVICE_FIELDS(F)                        \
	F(name, text)                           \
	F(kind, text)                           \
	F(ethernet_port, boolean)               \
	F(mtu, integer)                         \
	F(qdisc, text)                          \
	F(counters, link_counters)              \
	F(qdiscs, qdisc_list)                   \
	F(upper, text)                          \
	F(lowest, boolean, .key = "carrier")    \
	F(lowest_too, boolean, .key = "lowest") \
	F(driver, text)                         \
	F(driver_version, text)                 \
	F(firmware, text)                       \
	F(bus, text)                            \
	F(speed_bits_per_second, integer)       \
	F(duplex, text)                         \
	F(offloads, text_list)                  \
	F(interrupts, integer)                  \
	F(interrupts_by_cpu, count_map)         \
	F(driver_counters, count_map)           \
	F(filter_drops, count_map)              \
	F(queues, queue_list)                   \
	F(tso_packets, integer)                 \
	F(module, boolean)                      \
	F(pcie, pcie_link)                      \
	F(rings, count_map)                     \
	F(channels, count_map)                  \
	F(coalesce, count_map)                  \
	F(pause, count_map)                     \
	F(private_flags, count_map)             \
	F(bql, count_map)                       \
	F(rss_table, text)                      \
	F(irq_affinity, text_list)              \
	F(xdp, text)                            \
	F(xdp_program, text)                    \
	F(encapsulation_bytes, integer)         \
	F(index, integer, .internal = true)     \
	F(master, integer, .internal = true)    \
	F(link, integer, .internal = true)      \
	F(has_htb, boolean, .internal = true)
DECLARE_RECORD(device, DEVICE_FIELDS);
DECLARE_LIST(device_list, device);

#define CPU_TIMES_FIELDS(F)    \
	F(busy_ns, integer)    \
	F(softirq_ns, integer) \
	F(stolen_ns, integer)  \
	F(cpu, integer)
DECLARE_RECORD(cpu_times, CPU_TIMES_FIELDS);
DECLARE_LIST(cpu_list, cpu_times);

#define CPU_QUOTA_FIELDS(F)   \
	F(cgroup, text)       \
	F(quota_ns, integer)  \
	F(period_ns, integer) \
	F(throttled_periods, integer)
DECLARE_RECORD(cpu_quota, CPU_QUOTA_FIELDS);
DECLARE_LIST(cpu_quota_list, cpu_quota);

/* The SNMP counters of IP and UDP, for both families together */
#define STACK_COUNTERS_FIELDS(F)        \
	F(ip_received, integer)         \
	F(ip_forwarded, integer)        \
	F(ip_delivered, integer)        \
	F(ip_received_bytes, integer)   \
	F(ip_requests, integer)         \
	F(ip_sent, integer)             \
	F(ip_sent_bytes, integer)       \
	F(fragments_received, integer)  \
	F(reassembled, integer)         \
	F(reassembly_failures, integer) \
	F(udp_received, integer)        \
	F(udp_no_port, integer)         \
	F(udp_errors, integer)          \
	F(udp_buffer_drops, integer)    \
	F(udp_checksum_errors, integer)
DECLARE_RECORD(stack_counters, STACK_COUNTERS_FIELDS);

/* For how much of `sampled_ns` the flow's sockets were seen in each condition */
#define SOCKET_SAMPLES_FIELDS(F)      \
	F(samples, integer)           \
	F(sampled_ns, integer)        \
	F(window_limited_ns, integer) \
	F(buffer_limited_ns, integer) \
	F(path_limited_ns, integer)   \
	F(recovering_ns, integer)     \
	F(in_device_ns, integer)      \
	F(unread_ns, integer)         \
	F(timestamps, boolean)        \
	F(peer_window_bytes, integer) \
	F(drops, integer)
DECLARE_RECORD(socket_samples, SOCKET_SAMPLES_FIELDS);

/* The CPU times cover `cpu_span_ns`.  An observer has none of the fields from `sockets` on. */
#define HOST_SNAPSHOT_FIELDS(F)          \
	F(cycles, integer)               \
	F(cpu_quota, cpu_quota)          \
	F(busy_ns, integer)              \
	F(cpu_span_ns, integer)          \
	F(cpus, cpu_list)                \
	F(cpu_model, text)               \
	F(kernel, text)                  \
	F(elapsed_ns, integer)           \
	F(nstat, count_map)              \
	F(drop_reasons, count_map)       \
	F(other_drop_reasons, count_map) \
	F(drop_reasons_span_ns, integer) \
	F(drop_reasons_error, text)      \
	F(stack, stack_counters)         \
	F(devices, device_list)          \
	F(sockets, socket_samples)       \
	F(stall, stall_snapshot)         \
	F(worker_cpus, integer_list)     \
	F(ip_version, integer)           \
	F(path_mtu, integer)
DECLARE_RECORD(host_snapshot, HOST_SNAPSHOT_FIELDS);

#endif
