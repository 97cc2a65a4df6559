// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/bottleneck.h"
#include "diagnosis.h"
#include "analysis/json_drivers.h"
#include "lib/human.h"
#include "model/datapath.h"
#include "model/json.h"

#define CPUS_SHOWN 4
#define DRIVER_COUNTERS_SHOWN 8
#define CLOCK_ERROR_PERCENT 103

static struct human name_at(const json_t *object, const char *key)
{
	return human_name(word(object, key));
}

static void print_word(const char *before, const json_t *object, const char *key)
{
	if (*word(object, key))
		printf("%s%s", before, name_at(object, key).text);
}

static bool lists(const json_t *list, const char *prefix)
{
	json_t *entry;
	size_t i;

	json_array_foreach(list, i, entry)
		if (!strncmp(json_string_value(entry) ?: "", prefix, strlen(prefix)))
			return true;
	return false;
}

static void print_offloads(const json_t *offloads)
{
	static const char *const names[][2] = {
		{ "tx-scatter-gather", "sg" },
		{ "tx-checksum-ip", "tx-csum" },
		{ "rx-checksum", "rx-csum" },
		{ "tx-tcp-segmentation", "tso" },
		{ "tx-udp-segmentation", "uso" },
		{ "tx-generic-segmentation", "gso" },
		{ "rx-gro", "gro" },
		{ "rx-lro", "lro" },
	};
	unsigned int i, count = 0;

	for (i = 0; i < ARRAY_SIZE(names); i++)
		if (lists(offloads, names[i][0]))
			printf("%s %s", count++ ? "" : ", offloads", names[i][1]);
	if (offloads && !count)
		fputs(", no offloads", stdout);
}

static void print_identity(const json_t *device)
{
	const json_t *pcie = json_object_get(device, "pcie");

	printf("    %s:", name_at(device, "name").text);
	if (!json_is_true(json_object_get(device, "carrier"))) {
		printf(" %s, MTU %lld", name_at(device, "kind").text, exact(device, "mtu"));
		print_word(", qdisc ", device, "qdisc");
		return;
	}
	printf(" %s", has(device, "driver") ? name_at(device, "driver").text : "no driver");
	print_word(" ", device, "driver_version");
	if (json_is_false(json_object_get(device, "module")))
		fputs(" (built in)", stdout);
	if (json_is_true(json_object_get(device, "ethernet_port"))) {
		if (has(device, "speed_bits_per_second"))
			printf(", %s", human_bits(figure(device, "speed_bits_per_second")).text);
		if (has(device, "duplex"))
			printf(", %s duplex", name_at(device, "duplex").text);
	}
	if (pcie)
		printf(", PCIe %g GT/s x%lld", figure(pcie, "gigatransfers"), exact(pcie, "lanes"));
	print_word(", under ", device, "upper");
	printf("\n      MTU %lld", exact(device, "mtu"));
	print_word(", qdisc ", device, "qdisc");
	print_offloads(json_object_get(device, "offloads"));
}

/* This only chooses what else to show; no cause or loss rests on it. */
static bool sounds_like_trouble(const char *name)
{
	static const char *const parts[] = { "err",    "drop",	  "discard", "miss",
					     "fail",   "pause",	  "xoff",    "no_buf",
					     "out_of", "timeout", "carrier" };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(parts); i++)
		if (strcasestr(name, parts[i]))
			return true;
	return false;
}

/* What the driver's row names is shown whatever @room is left. */
static void print_trouble(const json_t *device, const char *part, const json_t *already,
			  size_t room)
{
	const char *name;
	json_t *value;

	json_object_foreach(json_object_get(device, part), name, value) {
		bool known = driver_counter_kind(device, name) != DRIVER_COUNTERS;

		if (!json_integer_value(value) || has(already, name) ||
		    !(known || (room && sounds_like_trouble(name))))
			continue;
		printf(", %s %lld", human_name(name).text, json_integer_value(value));
		room -= !known;
	}
}

static void print_device(const json_t *device)
{
	json_t *counters = json_object_get(device, "counters"), *qdisc;
	size_t i;

	print_identity(device);
	if (has(counters, "tx_packets"))
		printf("\n      %lld packets out, %lld in", exact(counters, "tx_packets"),
		       exact(counters, "rx_packets"));
	if (has(device, "interrupts"))
		printf(", %lld interrupts", exact(device, "interrupts"));
	if (has(counters, "collisions") && json_is_true(json_object_get(device, "ethernet_port")))
		printf(", %lld collisions", exact(counters, "collisions"));
	print_trouble(device, "counters", NULL, SIZE_MAX);
	print_trouble(device, "driver_counters", counters, DRIVER_COUNTERS_SHOWN);
	json_array_foreach(json_object_get(device, "qdiscs"), i, qdisc)
		if (exact(json_object_get(qdisc, "counters"), "drops"))
			printf(", %lld dropped by %s",
			       exact(json_object_get(qdisc, "counters"), "drops"),
			       name_at(qdisc, "kind").text);
	putchar('\n');
}

/* The busiest, as shares of the time that the traffic took */
static void print_cpus(const json_t *cpus, double elapsed_ns)
{
	json_t *left = json_copy((json_t *)cpus), *cpu;
	size_t shown, i, most;

	for (shown = 0; elapsed_ns > 0 && shown < CPUS_SHOWN && json_array_size(left); shown++) {
		most = 0;
		json_array_foreach(left, i, cpu)
			if (figure(cpu, "busy_ns") > figure(json_array_get(left, most), "busy_ns"))
				most = i;
		cpu = json_array_get(left, most);
		printf("%s CPU %lld %.0f%% (%.0f%%)",
		       shown ? "," : "    busy (in softirq):", exact(cpu, "cpu"),
		       fmin(100 * figure(cpu, "busy_ns") / elapsed_ns, 100),
		       fmin(100 * figure(cpu, "softirq_ns") / elapsed_ns, 100));
		json_array_remove(left, most);
	}
	if (shown)
		putchar('\n');
	json_decref(left);
}

static void print_host(const char *title, const json_t *host, double elapsed_ns)
{
	const json_t *facts = json_object_get(host, "facts"),
		     *cpus = json_object_get(facts, "cpus");
	json_t *device;
	size_t i;

	if (!facts) {
		if (has(host, "error"))
			printf("  %s: no facts: %s\n", title, name_at(host, "error").text);
		return;
	}
	printf("  %s: Linux %s, %zu CPUs", title, name_at(facts, "kernel").text,
	       json_array_size(cpus));
	print_word(", ", facts, "cpu_model");
	if (has(host, "cycles_per_byte"))
		printf(", %.3g cycles a byte", figure(host, "cycles_per_byte"));
	putchar('\n');
	json_array_foreach(json_object_get(facts, "devices"), i, device)
		print_device(device);
	print_cpus(cpus, cpu_span_ns(facts, elapsed_ns));
}

static void print_line_rate(const json_t *direction)
{
	double line_rate = figure(direction, "ceiling_bits_per_second");
	double percent = figure(direction, "ceiling_percent");

	if (!line_rate)
		return;
	printf("  ceiling: %s (%.0f KiB/s), of which %.1f%% was %s\n", human_bits(line_rate).text,
	       line_rate / 8 / 1024, percent, has(direction, "receiver") ? "received" : "sent");
	if (percent > CLOCK_ERROR_PERCENT)
		puts("    so the link is emulated, or its driver is wrong about its speed");
}

static void print_losses(json_t *losses)
{
	unsigned int count = 0;
	const char *place;
	json_t *value;

	json_object_foreach(losses, place, value)
		if (json_integer_value(value))
			printf("%s %s %lld", count++ ? "," : "  losses:", place,
			       json_integer_value(value));
	if (count)
		putchar('\n');
}

void print_findings(const json_t *direction)
{
	const json_t *sender = json_object_get(direction, "sender");
	const json_t *receiver = json_object_get(direction, "receiver");
	double elapsed_ns = fmax(figure(sender, "elapsed_ns"), figure(receiver, "elapsed_ns"));
	const json_t *limit = json_object_get(direction, "limit");
	json_t *observer;
	size_t i;

	print_host("sender", sender, elapsed_ns);
	json_array_foreach(json_object_get(direction, "observers"), i, observer)
		print_host(name_at(observer, "name").text, observer, elapsed_ns);
	print_host("receiver", receiver, elapsed_ns);
	print_bypassed(direction);
	print_line_rate(direction);
	print_losses(json_object_get(direction, "losses"));
	if (limit)
		printf("  limit: %s: %s\n  next: %s\n", word(limit, "cause"),
		       name_at(limit, "evidence").text, word(limit, "advice"));
	fflush(stdout);
}
