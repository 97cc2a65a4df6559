// SPDX-License-Identifier: GPL-2.0
#include "host_snapshot.h"

DEFINE_RECORD(link_counters, LINK_COUNTERS_FIELDS);
DEFINE_RECORD(qdisc_counters, QDISC_COUNTERS_FIELDS);
DEFINE_RECORD(qdisc, QDISC_FIELDS);
DEFINE_LIST(qdisc_list, qdisc);
DEFINE_RECORD(pcie_link, PCIE_LINK_FIELDS);
DEFINE_RECORD(device, DEVICE_FIELDS);
DEFINE_LIST(device_list, device);
DEFINE_RECORD(cpu_times, CPU_TIMES_FIELDS);
DEFINE_LIST(cpu_list, cpu_times);
DEFINE_RECORD(cpu_quota, CPU_QUOTA_FIELDS);
DEFINE_LIST(cpu_quota_list, cpu_quota);
DEFINE_RECORD(stack_counters, STACK_COUNTERS_FIELDS);
DEFINE_RECORD(socket_samples, SOCKET_SAMPLES_FIELDS);
DEFINE_RECORD(host_snapshot, HOST_SNAPSHOT_FIELDS);
