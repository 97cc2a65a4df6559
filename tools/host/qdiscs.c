// SPDX-License-Identifier: GPL-2.0
/* Of a device's qdiscs, those that tell something: the root, ingress, and any that shape */
#include "collectors.h"
#include "lib/netlink.h"

#include <linux/gen_stats.h>
#include <linux/pkt_sched.h>

struct shape {
	u64 bytes_per_second;
	int overhead; /* charged for each packet */
	bool per_stream;
};

/* A rate that does not fit the old structure comes in an attribute of its own. */
static struct shape shape_from(const struct tc_ratespec *rate, const struct nlattr *wide)
{
	return (struct shape){ netlink_number(wide) ?: rate->rate, rate->overhead };
}

static struct shape tbf_shape(const struct nlattr *options)
{
	struct tc_tbf_qopt tbf;

	netlink_copy(netlink_find_in(options, 0, TCA_TBF_PARMS), &tbf, sizeof(tbf));
	return shape_from(&tbf.rate, netlink_find_in(options, 0, TCA_TBF_RATE64));
}

/* A class at the top has nobody to borrow from. */
static struct shape htb_shape(const struct nlattr *options, bool at_the_top)
{
	struct tc_htb_opt htb;

	netlink_copy(netlink_find_in(options, 0, TCA_HTB_PARMS), &htb, sizeof(htb));
	if (at_the_top)
		return shape_from(&htb.rate, netlink_find_in(options, 0, TCA_HTB_RATE64));
	return shape_from(&htb.ceil, netlink_find_in(options, 0, TCA_HTB_CEIL64));
}

static struct shape netem_shape(const struct nlattr *options)
{
	size_t skipped = sizeof(struct tc_netem_qopt);
	u64 wide = netlink_number(netlink_find_in(options, skipped, TCA_NETEM_RATE64));
	struct tc_netem_rate netem;

	netlink_copy(netlink_find_in(options, skipped, TCA_NETEM_RATE), &netem, sizeof(netem));
	return (struct shape){ wide ?: netem.rate, netem.packet_overhead };
}

static struct shape fq_shape(const struct nlattr *options)
{
	u32 rate = netlink_number(netlink_find_in(options, 0, TCA_FQ_FLOW_MAX_RATE));

	return (struct shape){ rate == U32_MAX ? 0 : rate, .per_stream = true };
}

static struct shape shape_of(const char *kind, const struct nlattr *options, u32 parent)
{
	u64 rate = 0;

	if (!strcmp(kind, "tbf"))
		return tbf_shape(options);
	if (!strcmp(kind, "htb"))
		return htb_shape(options, parent == TC_H_ROOT);
	if (!strcmp(kind, "netem"))
		return netem_shape(options);
	if (!strcmp(kind, "fq"))
		return fq_shape(options);
	if (!strcmp(kind, "cake"))
		rate = netlink_number(netlink_find_in(options, 0, TCA_CAKE_BASE_RATE64));
	return (struct shape){ rate };
}

static void add_statistics(json_t *qdisc, const struct nlattr *statistics)
{
	u64 packets = netlink_number(netlink_find_in(statistics, 0, TCA_STATS_PKT64));
	json_t *counters = json_object();
	struct gnet_stats_basic basic;
	struct gnet_stats_queue queue;

	netlink_copy(netlink_find_in(statistics, 0, TCA_STATS_BASIC), &basic, sizeof(basic));
	netlink_copy(netlink_find_in(statistics, 0, TCA_STATS_QUEUE), &queue, sizeof(queue));
	set_count(counters, "bytes", basic.bytes);
	set_count(counters, "packets", packets ?: basic.packets);
	set_count(counters, "drops", queue.drops);
	set_count(counters, "overlimits", queue.overlimits);
	set_count(qdisc, "backlog_packets", queue.qlen);
	json_object_set_new(qdisc, "counters", counters);
}

static const char *place_of(const struct nlmsghdr *message, u32 parent)
{
	if (message->nlmsg_type == RTM_NEWTCLASS)
		return "class";
	if (parent == TC_H_ROOT)
		return "root";
	return parent == TC_H_INGRESS ? "ingress" : "child";
}

static int add_qdisc(const struct nlmsghdr *message, void *devices)
{
	const struct tcmsg *header = mnl_nlmsg_get_payload(message);
	const char *kind = netlink_text(netlink_find(message, sizeof(*header), TCA_KIND));
	struct shape shape = shape_of(kind, netlink_find(message, sizeof(*header), TCA_OPTIONS),
				      header->tcm_parent);
	json_t *qdisc, *device = json_object_get(devices, index_key(header->tcm_ifindex).text);
	const char *place = place_of(message, header->tcm_parent);
	bool nested = strcmp(place, "root") && strcmp(place, "ingress");
	char text[64];

	/* htb's rates are in its classes. */
	if (!strcmp(kind, "htb") && message->nlmsg_type == RTM_NEWQDISC)
		json_object_set_new(device, "classful", json_true());
	if (!device || !strcmp(kind, "noqueue") ||
	    (nested && !shape.bytes_per_second && strcmp(kind, "netem")))
		return MNL_CB_OK;
	scnprintf(text, sizeof(text), "%x:%.0x", TC_H_MAJ(header->tcm_handle) >> 16,
		  TC_H_MIN(header->tcm_handle));
	qdisc = json_pack("{s:o, s:s, s:s}", "kind", text_to_json(kind), "handle", text, "place",
			  place);
	if (shape.bytes_per_second) {
		set_count(qdisc, "bits_per_second", 8 * shape.bytes_per_second);
		json_object_set_new(qdisc, "overhead_bytes", json_integer(shape.overhead));
		json_object_set_new(qdisc, "per_stream", json_boolean(shape.per_stream));
	}
	add_statistics(qdisc, netlink_find(message, sizeof(*header), TCA_STATS2));
	scnprintf(text, sizeof(text), "%s %x %x", place, header->tcm_parent, header->tcm_handle);
	json_object_set_new(json_object_get(device, "qdiscs"), text, qdisc);
	return MNL_CB_OK;
}

void add_qdiscs(json_t *devices)
{
	struct netlink_request request;
	struct tcmsg *header;
	const char *key;
	json_t *device;

	netlink_dump(RTM_GETQDISC, sizeof(*header), add_qdisc, devices);
	json_object_foreach(devices, key, device) {
		if (json_object_del(device, "classful"))
			continue;
		header = netlink_begin(&request, RTM_GETTCLASS, NLM_F_DUMP, sizeof(*header));
		header->tcm_ifindex = exact(device, "index");
		netlink_ask(NETLINK_ROUTE, &request, add_qdisc, devices);
	}
}
