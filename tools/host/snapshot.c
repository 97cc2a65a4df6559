// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <sys/utsname.h>

#include "collectors.h"
#include "cpu_log.h"
#include "drivers.h"
#include "snapshot.h"

/* Reading a driver's own counters can mean asking its firmware. */
#define DETAILED_DEVICES_MAX 64
#define REPORTED_DEVICES_MAX 32
/* Not all of it, since many drivers count some time after the event */
#define PATH_SHARE 0.5

struct snapshot {
	u64 began_ns;
	json_t *devices;
	json_t *stack;
	json_t *quotas;
	struct cpu_log *cpus;
	struct cpu_counters cycles;
	u64 settling_ns; /* the longest of any device that may carry the traffic */
	/* Once it has been stopped */
	json_t *facts;
	u64 settled_ns;
};

static void add_details(json_t *device)
{
	add_ethtool_facts(device);
	add_interrupts(device);
	json_object_set_new(device, "driver_counters", read_driver_counters(word(device, "name")));
}

/* In mlx5, ice, i40e and ixgbe, rtnetlink's counters are as old as the last `ethtool -S`. */
static void read_counters_again(json_t *devices)
{
	json_t *fresh = read_devices(), *device;
	const char *key;

	json_object_foreach(fresh, key, device)
		json_object_set(json_object_get(devices, key), "counters",
				json_object_get(device, "counters"));
	json_decref(fresh);
}

struct snapshot *snapshot_begin(const char *name)
{
	struct snapshot *snapshot = allocate(sizeof(*snapshot));
	int room = DETAILED_DEVICES_MAX;
	json_t *device, *expected;
	bool stale = false;
	const char *key;

	snapshot->devices = read_devices();
	expected = device_named(snapshot->devices, name);
	if (expected)
		pick_all_below(snapshot->devices, expected);
	json_object_foreach(snapshot->devices, key, device) {
		if (!(expected ? has(device, "carrier") : !has(device, "kind")) || room-- <= 0)
			continue;
		add_details(device);
		stale |= has(device, "bus");
		snapshot->settling_ns = max(snapshot->settling_ns, driver_settling_ns(device));
	}
	if (stale)
		read_counters_again(snapshot->devices);
	snapshot->stack = read_stack();
	snapshot->quotas = read_cpu_quotas();
	cpu_counters_open(&snapshot->cycles, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	snapshot->cpus = cpu_log_create();
	snapshot->began_ns = now_ns();
	cpu_log_read(snapshot->cpus);
	return snapshot;
}

struct cpu_log *snapshot_cpu_log(const struct snapshot *snapshot)
{
	return snapshot->cpus;
}

void snapshot_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	json_decref(snapshot->devices);
	json_decref(snapshot->stack);
	json_decref(snapshot->quotas);
	json_decref(snapshot->facts);
	cpu_log_free(snapshot->cpus);
	cpu_counters_close(&snapshot->cycles);
	free(snapshot);
}

/* One that is new, was reset or has wrapped was not measured. */
static void subtract_one(json_t *after, const json_t *before, const char *key)
{
	if (has(before, key) && exact(after, key) >= exact(before, key))
		set_count(after, key, exact(after, key) - exact(before, key));
	else
		json_object_del(after, key);
}

static json_t *subtract(json_t *after, const json_t *before)
{
	const char *key;
	json_t *value;
	void *next;

	json_object_foreach_safe(after, next, key, value)
	{
		subtract_one(after, before, key);
	}
	return after;
}

static json_t *subtract_part(json_t *after, const json_t *before, const char *part)
{
	return subtract(json_object_get(after, part), json_object_get(before, part));
}

/* Some drivers have thousands of counters, and some machines hundreds of CPUs. */
static void keep_what_moved(json_t *after, const json_t *before, const char *part)
{
	json_t *counters = subtract_part(after, before, part), *value;
	const char *key;
	void *next;

	json_object_foreach_safe(counters, next, key, value)
	{
		if (!json_integer_value(value))
			json_object_del(counters, key);
	}
	if (!has(before, part))
		json_object_del(after, part);
}

/* The one that throttled for longest; NULL if none did */
static json_t *tightest_quota(const struct snapshot *snapshot)
{
	json_t *quotas = read_cpu_quotas(), *quota, *tightest = NULL;
	double longest = 0, ns;
	size_t i;

	json_array_foreach(quotas, i, quota) {
		const json_t *before = json_array_get(snapshot->quotas, i);

		subtract_one(quota, before, "throttled_periods");
		ns = figure(quota, "throttled_periods") * figure(quota, "period_ns");
		if (ns > longest && !strcmp(word(quota, "cgroup"), word(before, "cgroup"))) {
			longest = ns;
			tightest = quota;
		}
	}
	json_incref(tightest);
	json_decref(quotas);
	return tightest;
}

/* Once they have settled */
static json_t *changed_devices(const struct snapshot *snapshot)
{
	json_t *devices, *device;
	const char *key;

	poll_until(NULL, 0, snapshot->settled_ns);
	/* This brings them up to date; see read_counters_again(). */
	json_object_foreach(snapshot->devices, key, device)
		if (has(device, "bus"))
			json_decref(read_driver_counters(word(device, "name")));
	devices = read_devices();
	json_object_foreach(devices, key, device)
		subtract_part(device, json_object_get(snapshot->devices, key), "counters");
	set_count(snapshot->facts, "elapsed_ns", now_ns() - snapshot->began_ns);
	json_object_set_new(snapshot->facts, "stack", subtract(read_stack(), snapshot->stack));
	return devices;
}

static json_t *changed_qdiscs(json_t *qdiscs, const json_t *before)
{
	json_t *list = json_array(), *qdisc, *counters;
	const char *key;

	json_object_foreach(qdiscs, key, qdisc) {
		counters = subtract_part(qdisc, json_object_get(before, key), "counters");
		if (!strcmp(word(qdisc, "place"), "root") || exact(counters, "packets") ||
		    exact(counters, "drops"))
			json_array_append(list, qdisc);
	}
	return list;
}

static void complete(json_t *device, const json_t *before)
{
	add_details(device);
	add_pci_facts(device);
	subtract_one(device, before, "interrupts");
	keep_what_moved(device, before, "interrupts_by_cpu");
	keep_what_moved(device, before, "driver_counters");
	json_object_set_new(device, "qdiscs",
			    changed_qdiscs(json_object_get(device, "qdiscs"),
					   json_object_get(before, "qdiscs")));
	json_object_del(device, "index");
	json_object_del(device, "master");
	json_object_del(device, "link");
}

static double rank(const json_t *device)
{
	const json_t *counters = json_object_get(device, "counters");

	if (!json_is_true(json_object_get(device, "carrier")))
		return -1;
	return figure(counters, "rx_bytes") + figure(counters, "tx_bytes");
}

static json_t *list_picked(const struct snapshot *snapshot, json_t *devices)
{
	json_t *list = json_array(), *device;
	const char *key;
	size_t place;

	json_object_foreach(devices, key, device) {
		if (!has(device, "carrier") || json_array_size(list) == REPORTED_DEVICES_MAX)
			continue;
		complete(device, json_object_get(snapshot->devices, key));
		for (place = json_array_size(list);
		     place && rank(json_array_get(list, place - 1)) < rank(device); place--)
			;
		json_array_insert(list, place, device);
	}
	json_decref(devices);
	return list;
}

u64 snapshot_stop(struct snapshot *snapshot, u64 from_ns, u64 span_ns)
{
	u64 now = now_ns();
	struct utsname system;

	snapshot->facts = json_object();
	cpu_log_read(snapshot->cpus);
	json_object_set_new(snapshot->facts, "cycles", cpu_counters_read(&snapshot->cycles));
	json_object_set_new(snapshot->facts, "cpu_quota", tightest_quota(snapshot));
	cpu_log_report(snapshot->cpus, from_ns, span_ns, snapshot->facts);
	json_object_set_new(snapshot->facts, "cpu_model", read_cpu_model());
	if (!uname(&system))
		set_text(snapshot->facts, "kernel", system.release);
	snapshot->settled_ns = now + snapshot->settling_ns;
	return snapshot->settled_ns;
}

json_t *snapshot_of_end(const struct snapshot *snapshot, const char *name, bool sent)
{
	json_t *facts = json_incref(snapshot->facts), *devices = changed_devices(snapshot);
	json_t *device = device_named(devices, name);

	if (device)
		pick_carriers(devices, device, sent ? "tx_bytes" : "rx_bytes");
	json_object_set_new(facts, "devices", list_picked(snapshot, devices));
	return facts;
}

json_t *snapshot_of_path(const struct snapshot *snapshot, double bytes)
{
	json_t *facts = json_incref(snapshot->facts), *devices = changed_devices(snapshot), *device;
	double sent, received;
	const char *key;

	json_object_foreach(devices, key, device) {
		sent = figure(json_object_get(device, "counters"), "tx_bytes");
		received = figure(json_object_get(device, "counters"), "rx_bytes");
		if (max(sent, received) > PATH_SHARE * bytes && strcmp(word(device, "name"), "lo"))
			pick_carriers(devices, device, sent > received ? "tx_bytes" : "rx_bytes");
	}
	json_object_set_new(facts, "devices", list_picked(snapshot, devices));
	return facts;
}
