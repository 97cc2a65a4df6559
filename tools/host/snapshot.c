// SPDX-License-Identifier: GPL-2.0
#include "collectors.h"
#include "cpu_log.h"
#include "snapshot.h"

/* They begin in this order and end in the reverse, so the last are closest to the traffic. */
static const struct collector *const collectors[] = {
	&system_collector, &nic_collector,    &stack_collector,
	&quota_collector,  &cycles_collector, &cpu_collector,
};

struct snapshot *snapshot_begin(const char *device)
{
	struct snapshot *snapshot = allocate(sizeof(*snapshot));
	unsigned int i;

	snapshot->choice.name = device;
	for (i = 0; i < ARRAY_SIZE(collectors); i++)
		if (collectors[i]->begin)
			collectors[i]->begin(snapshot);
	snapshot->began_ns = now_ns();
	return snapshot;
}

struct cpu_log *snapshot_cpu_log(const struct snapshot *snapshot)
{
	return snapshot->cpus;
}

static void end_collectors(struct snapshot *snapshot, bool those_that_wait)
{
	unsigned int i = ARRAY_SIZE(collectors);

	while (i--)
		if (collectors[i]->waits == those_that_wait)
			collectors[i]->end(snapshot);
}

u64 snapshot_stop(struct snapshot *snapshot, u64 from_ns, u64 span_ns)
{
	snapshot->from_ns = from_ns;
	snapshot->span_ns = span_ns;
	snapshot->settled_ns = now_ns() + snapshot->settling_ns;
	end_collectors(snapshot, false);
	return snapshot->settled_ns;
}

static struct host_snapshot finish(struct snapshot *snapshot, struct device_choice choice)
{
	snapshot->choice = choice;
	poll_until(NULL, 0, snapshot->settled_ns);
	end_collectors(snapshot, true);
	snapshot->result.present = true;
	return host_snapshot_copy(&snapshot->result);
}

struct host_snapshot snapshot_of_end(struct snapshot *snapshot, const char *device, bool sent)
{
	return finish(snapshot, (struct device_choice){ device, sent });
}

struct host_snapshot snapshot_of_path(struct snapshot *snapshot, double bytes)
{
	return finish(snapshot, (struct device_choice){ .bytes = bytes });
}

void snapshot_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	host_snapshot_free(&snapshot->before);
	cpu_quota_list_free(&snapshot->quotas);
	cpu_counters_close(&snapshot->cycles);
	cpu_log_free(snapshot->cpus);
	host_snapshot_free(&snapshot->result);
	free(snapshot);
}
