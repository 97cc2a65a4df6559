// SPDX-License-Identifier: GPL-2.0
#include "subflows.h"
#include "text.h"

#define SUBFLOWS_SHOWN 8

static void print_subflow(const struct subflow *subflow, bool sent, double total)
{
	printf("  subflow %s -> %s: %s (%s)", shown(sent ? subflow->local : subflow->remote).text,
	       shown(sent ? subflow->remote : subflow->local).text,
	       human_bytes(subflow->bytes.value).text,
	       human_percent(total ? 100.0 * subflow->bytes.value / total : 0).text);
	if (subflow->retransmits.present)
		printf(", %lld retransmits, rtt %s", subflow->retransmits.value,
		       human_time(subflow->rtt_ns.value).text);
	puts(subflow->closed.value ? ", when last seen before it closed" : "");
}

void print_subflows(const struct direction *direction)
{
	bool sent = direction->sender.subflows.count;
	const struct subflow_list *subflows = sent ? &direction->sender.subflows :
						     &direction->receiver.subflows;
	const struct subflow *subflow;
	double total = 0;

	for_each_item(subflow, subflows)
		total += subflow->bytes.value;
	for_each_item(subflow, subflows)
		if (subflow < subflows->items + SUBFLOWS_SHOWN)
			print_subflow(subflow, sent, total);
	if (subflows->count > SUBFLOWS_SHOWN)
		printf("  and %zu more subflows, which -J lists\n",
		       subflows->count - SUBFLOWS_SHOWN);
}
