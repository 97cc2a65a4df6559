// SPDX-License-Identifier: GPL-2.0
#include "collectors.h"

static const struct {
	const char *group;
	const char *name;
	const char *key;
} counters[] = {
	{ "Ip", "InReceives", "ip_received" },
	{ "Ip", "InDelivers", "ip_delivered" },
	{ "Ip", "ForwDatagrams", "ip_forwarded" },
	{ "Ip", "OutForwDatagrams", "ip_forwarded" },
	{ "Ip", "ReasmReqds", "fragments_received" },
	{ "Ip", "ReasmOKs", "reassembled" },
	{ "Ip", "ReasmFails", "reassembly_failures" },
	{ "Udp", "RcvbufErrors", "udp_buffer_drops" },
	{ "Udp", "MemErrors", "udp_buffer_drops" },
	{ "Udp", "InErrors", "udp_errors" },
	{ "Udp", "InCsumErrors", "udp_checksum_errors" },
	{ "Udp", "NoPorts", "udp_no_port" },
};

static void add(json_t *stack, const char *group, const char *name, const char *value)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(counters); i++)
		if (!strcmp(group, counters[i].group) && !strcmp(name, counters[i].name))
			set_count(stack, counters[i].key,
				  exact(stack, counters[i].key) + strtoull(value, NULL, 10));
}

/* "Ip: Forwarding DefaultTTL ...", and then "Ip: 2 64 ..." */
static void read_ipv4(FILE *file, json_t *stack)
{
	char *lines[2] = {}, *names, *values;
	size_t rooms[2] = {};
	const char *group;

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
}

/* "Ip6InReceives 12" */
static void read_ipv6(FILE *file, json_t *stack)
{
	char group[16], name[64], value[32];

	while (fscanf(file, " %15[^6]6%63s %31s", group, name, value) == 3)
		add(stack, group, name, value);
}

static void read_with(void (*reader)(FILE *file, json_t *stack), const char *path, json_t *stack)
{
	FILE *file = fopen(path, "re");

	if (!file)
		return;
	reader(file, stack);
	fclose(file);
}

json_t *read_stack(void)
{
	json_t *stack = json_object();

	read_with(read_ipv4, "/proc/net/snmp", stack);
	read_with(read_ipv6, "/proc/net/snmp6", stack);
	return stack;
}
