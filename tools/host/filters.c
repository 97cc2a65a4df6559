// SPDX-License-Identifier: GPL-2.0
/* What the actions of a device's tc filters have dropped */
#include "devices.h"
#include "lib/human.h"
#include "lib/netlink.h"

#include <linux/gen_stats.h>
#include <linux/pkt_cls.h>

/* The sum for each name takes a search, so a table of rules is read only this far. */
#define NAMES_MAX 256

/* Where each classifier lists its actions */
static const struct {
	const char *kind;
	unsigned int attribute;
} classifiers[] = {
	{ "basic", TCA_BASIC_ACT }, { "bpf", TCA_BPF_ACT },	      { "flower", TCA_FLOWER_ACT },
	{ "fw", TCA_FW_ACT },	    { "matchall", TCA_MATCHALL_ACT }, { "u32", TCA_U32_ACT },
};

struct dump {
	const char *hook;
	struct count_map *drops;
};

static void add_action(struct count_map *drops, const char *filter, const struct nlattr *nest)
{
	const struct attributes action = netlink_parse_nested(nest, 0);
	const struct attributes statistics = netlink_parse_nested(action.at[TCA_ACT_STATS], 0);
	struct gnet_stats_queue queue;
	struct integer *sum;

	netlink_copy(statistics.at[TCA_STATS_QUEUE], &queue, sizeof(queue));
	sum = count_map_put(drops, human_format("%s action %s", filter,
						netlink_text(action.at[TCA_ACT_KIND]))
					   .text);
	*sum = count_of(sum->value + queue.drops);
}

static int add_filter(const struct nlmsghdr *message, void *context)
{
	const struct tcmsg *header = mnl_nlmsg_get_payload(message);
	const struct attributes tc = netlink_parse(message, sizeof(*header));
	const struct attributes options = netlink_parse_nested(tc.at[TCA_OPTIONS], 0);
	const char *kind = netlink_text(tc.at[TCA_KIND]);
	const struct dump *dump = context;
	struct human name = human_format("%s pref %u %s", dump->hook,
					 TC_H_MAJ(header->tcm_info) >> 16, kind);
	struct attributes actions = {};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(classifiers); i++)
		if (!strcmp(kind, classifiers[i].kind))
			actions = netlink_parse_nested(options.at[classifiers[i].attribute], 0);
	for (i = 0; i <= TCA_ACT_MAX_PRIO && dump->drops->count < NAMES_MAX; i++)
		if (actions.at[i])
			add_action(dump->drops, name.text, actions.at[i]);
	return MNL_CB_OK;
}

static void read_hook(struct device *device, const char *hook, u32 minor)
{
	struct dump dump = { hook, &device->filter_drops };
	struct netlink_request request;
	struct tcmsg *header = netlink_begin(&request, RTM_GETTFILTER, NLM_F_DUMP, sizeof(*header));

	header->tcm_ifindex = device->index.value;
	header->tcm_parent = TC_H_MAKE(TC_H_CLSACT, minor);
	netlink_ask(NETLINK_ROUTE, &request, add_filter, &dump);
}

void add_filter_drops(struct device *device)
{
	const struct qdisc *qdisc;

	for_each_item(qdisc, &device->qdiscs) {
		if (text_is(qdisc->place, "ingress"))
			read_hook(device, "ingress", TC_H_MIN_INGRESS);
		if (text_is(qdisc->kind, "clsact"))
			read_hook(device, "egress", TC_H_MIN_EGRESS);
	}
}
