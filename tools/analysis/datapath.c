// SPDX-License-Identifier: GPL-2.0
#include "datapath.h"

static void describe_end(struct flow_result *end, const char *const *bypassed)
{
	if (!end->datagrams.present)
		return;
	/* An older peer or module reports neither. */
	if (!end->datapath.chars)
		text_set(&end->datapath, "socket");
	if (!end->packets_per_second.present)
		end->packets_per_second = real_of(1e9 * end->datagrams.value /
						  end->elapsed_ns.value);
	if (!uses_driver(end))
		return;
	text_list_free(&end->bypassed);
	for (; *bypassed; bypassed++)
		text_set(text_list_append(&end->bypassed), *bypassed);
}

void datapath_describe(struct direction *direction)
{
	static const char *const by_sender[] = { "firewall", "qdisc", "tcpdump", "snmp", NULL };
	static const char *const by_receiver[] = { "ip-firewall", "ipsec-policy", "snmp", NULL };

	describe_end(&direction->sender, by_sender);
	describe_end(&direction->receiver, by_receiver);
	if (counts_in_softirq(&direction->receiver))
		direction->receiver.bits_per_cpu_second = (struct real){};
}
