// SPDX-License-Identifier: GPL-2.0
/* The parts are the files of /proc, in the order in which a snapshot reads them. */
#include "fuzz.h"
#include "host/devices.h"
#include "host/kernel_log.h"
#include "host/snapshot.h"

/* Whatever the kernel said, the other end must be able to read what is sent of it. */
static void fuzz_procfs(char *input, size_t len)
{
	struct host_snapshot host, decoded;
	struct snapshot *snapshot;
	struct sgen_error error;
	struct device *device;
	char *record;
	json_t *json;

	mock_system.has_proc = true;
	snapshot = snapshot_begin("");
	snapshot_stop(snapshot, 0, SGEN_NEVER);
	host = snapshot_of_path(snapshot, 0);
	device = device_list_append(&host.devices);
	*device = (struct device){ .name = text_new("eth0"), .bus = text_new("0000:00:02.0") };
	add_interrupts(device);
	/* The whole input also serves as a record of the log, and as a counter's name. */
	record = strndup(input, len);
	*count_map_append(&device->driver_counters) = (struct count_map_entry){ text_mended(record),
										count_of(len) };
	add_queues_by_name(device);
	kernel_log_add(&host.stall.log, record);
	free(record);
	json = host_snapshot_encode(&host);
	expect(!host_snapshot_decode(&decoded, json, &error));
	json_decref(json);
	host_snapshot_free(&decoded);
	host_snapshot_free(&host);
	snapshot_free(snapshot);
}

TARGET(procfs)
