// SPDX-License-Identifier: GPL-2.0
#include "datapath.h"

/* What the driver datapath passes by, for programs and for people */
static const struct bypass {
	const char *side;
	const char *names[4];
	const char *text;
} bypasses[] = {
	{ "sender",
	  { "firewall", "qdisc", "tcpdump", "snmp" },
	  "the firewall, the qdisc, tcpdump and the IP and UDP counters" },
	{ "receiver",
	  { "ip-firewall", "ipsec-policy", "snmp" },
	  "the IP firewall, IPsec policy and the IP and UDP counters, but not tcpdump or tc" },
};

static void describe_end(json_t *end, const struct bypass *bypass)
{
	json_t *names;
	unsigned int i;

	if (!has(end, "datagrams"))
		return;
	/* An older peer or module tells neither. */
	if (!has(end, "datapath"))
		json_object_set_new(end, "datapath", json_string("socket"));
	if (!has(end, "packets_per_second") && figure(end, "elapsed_ns"))
		json_object_set_new(end, "packets_per_second",
				    json_real(1e9 * figure(end, "datagrams") /
					      figure(end, "elapsed_ns")));
	if (!uses_driver(end))
		return;
	names = json_array();
	for (i = 0; i < ARRAY_SIZE(bypass->names) && bypass->names[i]; i++)
		json_array_append_new(names, json_string(bypass->names[i]));
	json_object_set_new(end, "bypassed", names);
}

void datapath_describe(json_t *direction)
{
	json_t *receiver = json_object_get(direction, "receiver");
	const struct bypass *bypass;

	for (bypass = bypasses; bypass < bypasses + ARRAY_SIZE(bypasses); bypass++)
		describe_end(json_object_get(direction, bypass->side), bypass);
	if (counts_in_softirq(receiver))
		json_object_del(receiver, "bits_per_cpu_second");
}

static bool print_if_bypassed(const json_t *direction, const struct bypass *bypass,
			      const char *prefix)
{
	if (!uses_driver(json_object_get(direction, bypass->side)))
		return false;
	printf("%sdatapath driver at the %s bypassed %s\n", prefix, bypass->side, bypass->text);
	return true;
}

void print_bypassed(const json_t *direction)
{
	const struct bypass *bypass;

	for (bypass = bypasses; bypass < bypasses + ARRAY_SIZE(bypasses); bypass++)
		print_if_bypassed(direction, bypass, "  ");
}

static void print_once(const json_t *runs, const struct bypass *bypass, const char *prefix)
{
	json_t *run, *direction;
	size_t i, j;

	json_array_foreach(runs, i, run)
		json_array_foreach(json_object_get(run, "directions"), j, direction)
			if (print_if_bypassed(direction, bypass, prefix))
				return;
}

void print_bypassed_in_any(const json_t *runs, const char *prefix)
{
	const struct bypass *bypass;

	for (bypass = bypasses; bypass < bypasses + ARRAY_SIZE(bypasses); bypass++)
		print_once(runs, bypass, prefix);
}
