// SPDX-License-Identifier: GPL-2.0
/* The parts are the files of /proc, in the order in which a snapshot reads them. */
#include "fuzz.h"
#include "host/devices.h"
#include "host/snapshot.h"

/* Whatever the kernel said, the other end must be able to read what is sent of it. */
static void fuzz_procfs(char *input, size_t len)
{
	struct host_snapshot host, decoded;
	struct snapshot *snapshot;
	struct sgen_error error;
	struct device *device;
	json_t *json;

	mock_system.has_proc = true;
	snapshot = snapshot_begin("");
	snapshot_stop(snapshot, 0, SGEN_NEVER);
	host = snapshot_of_path(snapshot, 0);
	device = device_list_append(&host.devices);
	*device = (struct device){ .name = text_new("eth0"), .bus = text_new("0000:00:02.0") };
	add_interrupts(device);
	json = host_snapshot_encode(&host);
	expect(!host_snapshot_decode(&decoded, json, &error));
	json_decref(json);
	host_snapshot_free(&decoded);
	host_snapshot_free(&host);
	snapshot_free(snapshot);
}

TARGET(procfs)
