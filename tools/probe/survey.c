// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <sys/utsname.h>

#include "readings.h"
#include "survey.h"

/* Reading a driver's own counters can mean asking its firmware. */
#define DETAILED_DEVICES_MAX 64
#define REPORTED_DEVICES_MAX 32
/* Not all of it, since many drivers count some time after the event */
#define PATH_SHARE 0.5

struct survey {
	u64 began_ns;
	json_t *devices;
	json_t *cpus;
	json_t *stack;
	struct cpu_counters cycles;
};

static void add_details(json_t *device)
{
	add_ethtool_facts(device);
	add_interrupts(device);
	json_object_set_new(device, "driver_counters", read_driver_counters(word(device, "name")));
}

struct survey *survey_begin(const char *name)
{
	struct survey *survey = allocate(sizeof(*survey));
	int room = DETAILED_DEVICES_MAX;
	json_t *device, *expected;
	const char *key;

	survey->devices = read_devices();
	expected = device_named(survey->devices, name);
	if (expected)
		pick_all_below(survey->devices, expected);
	json_object_foreach(survey->devices, key, device)
		if ((expected ? has(device, "carrier") : !has(device, "kind")) && room-- > 0)
			add_details(device);
	survey->stack = read_stack();
	cpu_counters_open(&survey->cycles, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	survey->cpus = read_cpus();
	survey->began_ns = now_ns();
	return survey;
}

void survey_free(struct survey *survey)
{
	if (!survey)
		return;
	json_decref(survey->devices);
	json_decref(survey->cpus);
	json_decref(survey->stack);
	cpu_counters_close(&survey->cycles);
	free(survey);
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

static json_t *changed_cpus(const struct survey *survey)
{
	json_t *cpus = read_cpus(), *list = json_array(), *cpu;
	const char *key;

	json_object_foreach(cpus, key, cpu) {
		if (!has(survey->cpus, key))
			continue;
		subtract(cpu, json_object_get(survey->cpus, key));
		/* That of an idle CPU can go back by a tick. */
		set_count(cpu, "busy_ns", exact(cpu, "busy_ns"));
		set_count(cpu, "cpu", atoi(key));
		json_array_append(list, cpu);
	}
	json_decref(cpus);
	return list;
}

static json_t *changed_devices(const struct survey *survey)
{
	json_t *devices = read_devices(), *device;
	const char *key;

	json_object_foreach(devices, key, device)
		subtract_part(device, json_object_get(survey->devices, key), "counters");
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
	json_t *counters, *value;
	const char *key;
	void *next;

	add_details(device);
	add_pci_facts(device);
	subtract_one(device, before, "interrupts");
	/* Some drivers have thousands. */
	counters = subtract_part(device, before, "driver_counters");
	json_object_foreach_safe(counters, next, key, value)
	{
		if (!json_integer_value(value))
			json_object_del(counters, key);
	}
	if (!has(before, "driver_counters"))
		json_object_del(device, "driver_counters");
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

static json_t *list_picked(const struct survey *survey, json_t *devices)
{
	json_t *list = json_array(), *device;
	const char *key;
	size_t place;

	json_object_foreach(devices, key, device) {
		if (!has(device, "carrier") || json_array_size(list) == REPORTED_DEVICES_MAX)
			continue;
		complete(device, json_object_get(survey->devices, key));
		for (place = json_array_size(list);
		     place && rank(json_array_get(list, place - 1)) < rank(device); place--)
			;
		json_array_insert(list, place, device);
	}
	json_decref(devices);
	return list;
}

/* The CPUs first, so that they are not charged for the rest of the survey */
static json_t *facts_of_machine(const struct survey *survey)
{
	json_t *facts = json_object();
	struct utsname system;

	set_count(facts, "elapsed_ns", now_ns() - survey->began_ns);
	json_object_set_new(facts, "cpus", changed_cpus(survey));
	json_object_set_new(facts, "cycles", cpu_counters_read(&survey->cycles));
	json_object_set_new(facts, "cpu_model", read_cpu_model());
	if (!uname(&system))
		set_text(facts, "kernel", system.release);
	json_object_set_new(facts, "stack", subtract(read_stack(), survey->stack));
	return facts;
}

json_t *survey_of_end(const struct survey *survey, const char *name, bool sent)
{
	json_t *facts = facts_of_machine(survey), *devices = changed_devices(survey);
	json_t *device = device_named(devices, name);

	if (device)
		pick_carriers(devices, device, sent ? "tx_bytes" : "rx_bytes");
	json_object_set_new(facts, "devices", list_picked(survey, devices));
	return facts;
}

json_t *survey_of_path(const struct survey *survey, double bytes)
{
	json_t *facts = facts_of_machine(survey), *devices = changed_devices(survey), *device;
	double sent, received;
	const char *key;

	json_object_foreach(devices, key, device) {
		sent = figure(json_object_get(device, "counters"), "tx_bytes");
		received = figure(json_object_get(device, "counters"), "rx_bytes");
		if (max(sent, received) > PATH_SHARE * bytes && strcmp(word(device, "name"), "lo"))
			pick_carriers(devices, device, sent > received ? "tx_bytes" : "rx_bytes");
	}
	json_object_set_new(facts, "devices", list_picked(survey, devices));
	return facts;
}
