// SPDX-License-Identifier: GPL-2.0
/* Collects the SNMP counters, under the names that nstat gives them */
#include "collectors.h"
#include "lib/human.h"

#define AT(member) offsetof(struct stack_counters, member)

/* Each is for both families, and rows with the same member add up. */
static const struct {
	const char *group;
	const char *name;
	size_t offset;
} sums[] = {
	{ "Ip", "InReceives", AT(ip_received) },
	{ "Ip", "InDelivers", AT(ip_delivered) },
	{ "Ip", "InOctets", AT(ip_received_bytes) },
	{ "IpExt", "InOctets", AT(ip_received_bytes) },
	{ "Ip", "OutRequests", AT(ip_requests) },
	{ "Ip", "OutTransmits", AT(ip_sent) },
	{ "Ip", "OutOctets", AT(ip_sent_bytes) },
	{ "IpExt", "OutOctets", AT(ip_sent_bytes) },
	{ "Ip", "ForwDatagrams", AT(ip_forwarded) },
	{ "Ip", "OutForwDatagrams", AT(ip_forwarded) },
	{ "Ip", "ReasmReqds", AT(fragments_received) },
	{ "Ip", "ReasmOKs", AT(reassembled) },
	{ "Ip", "ReasmFails", AT(reassembly_failures) },
	{ "Udp", "InDatagrams", AT(udp_received) },
	{ "Udp", "RcvbufErrors", AT(udp_buffer_drops) },
	{ "Udp", "MemErrors", AT(udp_buffer_drops) },
	{ "Udp", "InErrors", AT(udp_errors) },
	{ "Udp", "InCsumErrors", AT(udp_checksum_errors) },
	{ "Udp", "NoPorts", AT(udp_no_port) },
};

static const char *const gauges[] = { "IpForwarding", "IpDefaultTTL", "TcpCurrEstab",
				      "SctpCurrEstab" };

static void add(struct count_map *counters, const char *group, const char *name, const char *value)
{
	struct count_map_entry *entry = count_map_append(counters);
	char key[96];

	strscpy(key, group, sizeof(key));
	strscpy(key + strlen(key), name, sizeof(key) - strlen(key));
	entry->key = text_mended(key);
	entry->value = counter_of(strtoull(value, NULL, 10));
}

/* A line "Ip: Forwarding DefaultTTL ..." is followed by "Ip: 2 64 ...". */
static void read_rows(struct count_map *counters, const char *path)
{
	FILE *file = fopen(path, "re");
	char *lines[2] = {}, *names, *values;
	size_t rooms[2] = {};
	const char *group, *name, *value;

	if (!file)
		return;
	while (getline(&lines[0], &rooms[0], file) > 0 && getline(&lines[1], &rooms[1], file) > 0) {
		names = lines[0];
		values = lines[1];
		group = strsep(&names, ":");
		strsep(&values, ":");
		while ((name = strsep(&names, "\n ")) && (value = strsep(&values, "\n ")))
			if (*name)
				add(counters, group, name, value);
	}
	free(lines[0]);
	free(lines[1]);
	fclose(file);
}

/* Each line is like "Ip6InReceives 12". */
static void read_lines(struct count_map *counters, const char *path)
{
	FILE *file = fopen(path, "re");
	char name[64], value[32];

	if (!file)
		return;
	while (fscanf(file, "%63s %31s", name, value) == 2)
		add(counters, "", name, value);
	fclose(file);
}

static struct count_map read_counters(void)
{
	struct count_map counters = {};

	read_rows(&counters, "/proc/net/snmp");
	read_lines(&counters, "/proc/net/snmp6");
	read_rows(&counters, "/proc/net/netstat");
	read_lines(&counters, "/proc/net/sctp/snmp");
	return counters;
}

static struct stack_counters add_up(const struct count_map *counters)
{
	struct stack_counters stack = { .present = true };
	unsigned int i, ipv6;

	for (i = 0; i < ARRAY_SIZE(sums); i++) {
		for (ipv6 = 0; ipv6 < 2; ipv6++) {
			struct human name = human_format("%s%s%s", sums[i].group, ipv6 ? "6" : "",
							 sums[i].name);
			const struct integer *count = count_map_get(counters, name.text);
			struct integer *sum = (void *)&stack + sums[i].offset;

			if (count->present)
				*sum = counter_of((u64)sum->value + count->value);
		}
	}
	return stack;
}

static void forget_gauges(struct count_map *counters)
{
	struct count_map_entry *entry;
	unsigned int i;

	for_each_item(entry, counters)
		for (i = 0; i < ARRAY_SIZE(gauges); i++)
			if (text_is(entry->key, gauges[i]))
				entry->value = (struct integer){};
}

static void begin_stack(struct snapshot *snapshot)
{
	snapshot->before.nstat = read_counters();
}

static void end_stack(struct snapshot *snapshot)
{
	struct stack_counters before = add_up(&snapshot->before.nstat);
	struct host_snapshot *result = &snapshot->result;

	result->nstat = read_counters();
	result->stack = add_up(&result->nstat);
	counters_subtract(&stack_counters_schema, &result->stack, &before);
	forget_gauges(&result->nstat);
	counters_keep_changes(&result->nstat, &snapshot->before.nstat);
}

const struct collector stack_collector = { begin_stack, end_stack, .waits = true };
