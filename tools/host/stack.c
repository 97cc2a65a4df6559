// SPDX-License-Identifier: GPL-2.0
/* Collects the SNMP counters of IP and UDP */
#include "collectors.h"

#define AT(member) offsetof(struct stack_counters, member)

/* Rows with the same member add up. */
static const struct {
	const char *group;
	const char *name;
	size_t offset;
} counters[] = {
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

static void add(struct stack_counters *stack, const char *group, const char *name,
		const char *value)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(counters); i++) {
		struct integer *counter = (void *)stack + counters[i].offset;

		if (!strcmp(group, counters[i].group) && !strcmp(name, counters[i].name))
			*counter = counter_of(counter->value + strtoull(value, NULL, 10));
	}
}

/* A line "Ip: Forwarding DefaultTTL ..." is followed by "Ip: 2 64 ...". */
static void read_ipv4(struct stack_counters *stack, const char *path)
{
	FILE *file = fopen(path, "re");
	char *lines[2] = {}, *names, *values;
	size_t rooms[2] = {};
	const char *group;

	if (!file)
		return;
	while (getline(&lines[0], &rooms[0], file) > 0 && getline(&lines[1], &rooms[1], file) > 0) {
		names = lines[0];
		values = lines[1];
		group = strsep(&names, ":");
		strsep(&values, ":");
		while (names && values)
			add(stack, group, strsep(&names, "\n "), strsep(&values, "\n "));
	}
	free(lines[0]);
	free(lines[1]);
	fclose(file);
}

/* Each line is like "Ip6InReceives 12". */
static void read_ipv6(struct stack_counters *stack)
{
	FILE *file = fopen("/proc/net/snmp6", "re");
	char group[16], name[64], value[32];

	if (!file)
		return;
	while (fscanf(file, " %15[^6]6%63s %31s", group, name, value) == 3)
		add(stack, group, name, value);
	fclose(file);
}

static struct stack_counters read_stack(void)
{
	struct stack_counters stack = { .present = true };

	read_ipv4(&stack, "/proc/net/snmp");
	read_ipv6(&stack);
	read_ipv4(&stack, "/proc/net/netstat");
	return stack;
}

static void begin_stack(struct snapshot *snapshot)
{
	snapshot->before.stack = read_stack();
}

static void end_stack(struct snapshot *snapshot)
{
	snapshot->result.stack = read_stack();
	counters_subtract(&stack_counters_schema, &snapshot->result.stack, &snapshot->before.stack);
}

const struct collector stack_collector = { begin_stack, end_stack, .waits = true };
