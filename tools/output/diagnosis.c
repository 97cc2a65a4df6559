// SPDX-License-Identifier: GPL-2.0
#include "analysis/bottleneck.h"
#include "analysis/datapath.h"
#include "analysis/reasons.h"
#include "diagnosis.h"
#include "sizes.h"
#include "subflows.h"
#include "host/drivers.h"
#include "queues.h"
#include "text.h"

#define CPUS_SHOWN 4
#define DRIVER_COUNTERS_SHOWN 8
#define COUNTS_SHOWN 8
#define CLOCK_ERROR_PERCENT 103

static void print_word(const char *before, struct text word)
{
	if (*text_of(word))
		printf("%s%s", before, shown(word).text);
}

static bool lists(const struct text_list *list, const char *prefix)
{
	const struct text *entry;

	for_each_item(entry, list)
		if (!strncmp(text_of(*entry), prefix, strlen(prefix)))
			return true;
	return false;
}

static void print_offloads(const struct text_list *offloads)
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
	if (offloads->present && !count)
		fputs(", no offloads", stdout);
}

static void print_identity(const struct device *device)
{
	printf("    %s:", shown(device->name).text);
	if (!device->lowest.value) {
		printf(" %s, MTU %lld", shown(device->kind).text, device->mtu.value);
		print_word(", qdisc ", device->qdisc);
		return;
	}
	printf(" %s", device->driver.chars ? shown(device->driver).text : "no driver");
	print_word(" ", device->driver_version);
	if (device->module.present && !device->module.value)
		fputs(" (built in)", stdout);
	if (device->ethernet_port.value && device->speed_bits_per_second.present)
		printf(", %s", human_bits(device->speed_bits_per_second.value).text);
	if (device->ethernet_port.value && device->duplex.chars)
		printf(", %s duplex", shown(device->duplex).text);
	if (device->pcie.present)
		printf(", PCIe %g GT/s x%lld", device->pcie.gigatransfers.value,
		       device->pcie.lanes.value);
	print_word(", under ", device->upper);
	printf("\n      MTU %lld", device->mtu.value);
	print_word(", qdisc ", device->qdisc);
	print_offloads(&device->offloads);
}

/* This only chooses what else to show; no cause or drop rests on it. */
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

/* A counter that the driver's row names is shown whatever @room is left. */
static void print_if_trouble(const struct device *device, const char *name, s64 count, size_t *room)
{
	bool known = driver_counter_kind(device, name) != DRIVER_COUNTERS;

	if (!count || !(known || (*room && sounds_like_trouble(name))))
		return;
	printf(", %s %lld", human_name(name).text, count);
	*room -= !known;
}

static void print_trouble(const struct device *device)
{
	struct value standard = link_counters_value(&device->counters);
	const struct count_map_entry *own;
	const struct field *field;
	const struct qdisc *qdisc;
	size_t room = SIZE_MAX;

	for_each_field(field, standard.schema)
		print_if_trouble(device, field->name, value_integer(value_field(standard, field)),
				 &room);
	room = DRIVER_COUNTERS_SHOWN;
	for_each_item(own, &device->driver_counters)
		if (!value_is_present(value_find(standard, text_of(own->key))))
			print_if_trouble(device, text_of(own->key), own->value.value, &room);
	for_each_item(own, &device->filter_drops)
		printf(", %lld dropped by filter %s", own->value.value, shown(own->key).text);
	for_each_item(qdisc, &device->qdiscs)
		if (qdisc->counters.drops.value)
			printf(", %lld dropped by %s", qdisc->counters.drops.value,
			       shown(qdisc->kind).text);
}

static void print_device(const struct device *device)
{
	const struct link_counters *counters = &device->counters;

	print_identity(device);
	if (counters->tx_packets.present)
		printf("\n      %lld packets out, %lld in", counters->tx_packets.value,
		       counters->rx_packets.value);
	if (device->tso_packets.present)
		printf(", %lld by TSO", device->tso_packets.value);
	if (device->interrupts.present)
		printf(", %lld interrupts", device->interrupts.value);
	if (counters->collisions.present && device->ethernet_port.value)
		printf(", %lld collisions", counters->collisions.value);
	print_trouble(device);
	putchar('\n');
}

/* Of two CPUs that were equally busy, the earlier ranks higher. */
static bool outranks(const struct cpu_times *a, const struct cpu_times *b)
{
	return a->busy_ns.value == b->busy_ns.value ? a < b : a->busy_ns.value > b->busy_ns.value;
}

/* The busiest, as shares of the time that the traffic took */
static void print_cpus(const struct cpu_list *cpus, double elapsed_ns)
{
	const struct cpu_times *last = NULL, *next, *cpu;
	size_t count;

	for (count = 0; elapsed_ns > 0 && count < min_t(size_t, cpus->count, CPUS_SHOWN); count++) {
		next = NULL;
		for_each_item(cpu, cpus)
			if ((!last || outranks(last, cpu)) && (!next || outranks(cpu, next)))
				next = cpu;
		printf("%s CPU %lld %.0f%% (%.0f%%)",
		       count ? "," : "    busy (in softirq):", next->cpu.value,
		       fmin(100.0 * next->busy_ns.value / elapsed_ns, 100),
		       fmin(100.0 * next->softirq_ns.value / elapsed_ns, 100));
		last = next;
	}
	if (count)
		putchar('\n');
}

static void print_counts(const char *title, const struct count_map *counts,
			 bool (*wanted)(const char *name))
{
	const struct count_map_entry *entry;
	size_t count = 0;

	for_each_item(entry, counts) {
		if (!wanted(text_of(entry->key)) || count++ >= COUNTS_SHOWN)
			continue;
		printf(count > 1 ? "," : "    %s:", title);
		printf(" %s %lld", shown(entry->key).text, entry->value.value);
	}
	if (count > COUNTS_SHOWN)
		printf(", and %zu more", count - COUNTS_SHOWN);
	if (count)
		putchar('\n');
}

static bool counts_trouble(const char *name)
{
	return sounds_like_trouble(name) || strstr(name, "NoPorts") || strstr(name, "NoRoutes") ||
	       strstr(name, "Filter") || strstr(name, "RetransSegs");
}

static bool is_loss(const char *reason)
{
	return reason_traits(reason)->place != NOT_A_LOSS;
}

static void print_drop_reasons(const struct host_snapshot *host, bool any_lost)
{
	print_counts("dropped", &host->drop_reasons, is_loss);
	print_counts("dropped of other traffic", &host->other_drop_reasons, is_loss);
	if (host->drop_reasons_span_ns.present && (any_lost || host->drop_reasons.count))
		printf("    drops were traced for only %s; --drop-reasons all counts every one\n",
		       human_time(host->drop_reasons_span_ns.value).text);
	if (host->drop_reasons_error.chars && any_lost)
		printf("    drop reasons are not known: %s\n",
		       shown(host->drop_reasons_error).text);
	print_counts("nstat", &host->nstat, counts_trouble);
}

static void print_host(const char *title, const struct host_snapshot *host,
		       struct real cycles_per_byte, double elapsed_ns, bool any_lost)
{
	const struct device *device;

	if (!host->present)
		return;
	printf("  %s: Linux %s, %zu CPUs", title, shown(host->kernel).text, host->cpus.count);
	print_word(", ", host->cpu_model);
	if (cycles_per_byte.present)
		printf(", %.3g cycles a byte", cycles_per_byte.value);
	putchar('\n');
	for_each_item(device, &host->devices)
		print_device(device);
	print_drop_reasons(host, any_lost);
	print_cpus(&host->cpus, cpu_span_ns(host, elapsed_ns));
}

static void print_bypassed(bool at_sender, bool at_receiver, const char *prefix)
{
	if (at_sender)
		printf("%sdatapath driver at the sender bypassed %s\n", prefix,
		       "the firewall, the qdisc, tcpdump and the IP and UDP counters");
	if (at_receiver)
		printf("%sdatapath driver at the receiver bypassed %s, but not tcpdump or tc\n",
		       prefix, "the IP firewall, IPsec policy and the IP and UDP counters");
}

void print_bypassed_in_any(const struct run_list *runs, const char *prefix)
{
	bool at_sender = false, at_receiver = false;
	const struct direction *direction;
	const struct run *run;

	for_each_item(run, runs) {
		for_each_item(direction, &run->directions) {
			at_sender |= uses_driver(&direction->sender);
			at_receiver |= uses_driver(&direction->receiver);
		}
	}
	print_bypassed(at_sender, at_receiver, prefix);
}

static void print_line_rate(const struct direction *direction)
{
	double line_rate = direction->line_rate.value, percent = direction->line_rate_percent.value;

	if (!line_rate)
		return;
	printf("  ceiling: %s (%.0f KiB/s), of which %.1f%% was %s\n", human_bits(line_rate).text,
	       line_rate / 8 / 1024, percent, direction->receiver.present ? "received" : "sent");
	if (percent > CLOCK_ERROR_PERCENT)
		puts("    so the link is emulated, or its driver is wrong about its speed");
}

static void print_drops(const struct drops *drops)
{
	const struct field *place;
	unsigned int count = 0;

	for_each_field(place, &drops_schema) {
		s64 dropped = value_integer(value_field(drops_value(drops), place));

		if (dropped)
			printf("%s %s %lld", count++ ? "," : "  losses:", place->name, dropped);
	}
	if (count)
		putchar('\n');
}

void print_findings(const struct direction *direction)
{
	const struct flow_result *sender = &direction->sender, *receiver = &direction->receiver;
	double elapsed_ns = max(sender->elapsed_ns.value, receiver->elapsed_ns.value);
	const struct bottleneck *bottleneck = &direction->bottleneck;
	bool any_lost = receiver->lost.value || sender->lost.value || sender->retransmits.value ||
			sender->refused_sends.value;
	const struct observation *observer;

	print_losses_by_size(&direction->lost_by_size);
	print_bad_checksums(direction);
	print_subflows(direction);
	print_host("sender", &sender->host, sender->cycles_per_byte, elapsed_ns, any_lost);
	for_each_item(observer, &direction->observers) {
		print_host(shown(observer->name).text, &observer->host, (struct real){}, elapsed_ns,
			   any_lost);
		if (observer->error.chars)
			printf("  %s: no facts: %s\n", shown(observer->name).text,
			       shown(observer->error).text);
	}
	print_host("receiver", &receiver->host, receiver->cycles_per_byte, elapsed_ns, any_lost);
	print_queues(direction);
	print_streams(direction);
	print_stall_snapshots(direction);
	print_bypassed(uses_driver(sender), uses_driver(receiver), "  ");
	print_line_rate(direction);
	print_drops(&direction->drops);
	if (bottleneck->present)
		printf("  limit: %s: %s\n  next: %s\n", text_of(bottleneck->cause),
		       shown(bottleneck->evidence).text, text_of(bottleneck->advice));
	fflush(stdout);
}
