// SPDX-License-Identifier: GPL-2.0
/* A device's root and ingress qdiscs, and any others that shape its traffic */
#include "collectors.h"
#include "devices.h"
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

static struct shape tbf_shape(const struct attributes *options)
{
	struct tc_tbf_qopt tbf;

	netlink_copy(options->at[TCA_TBF_PARMS], &tbf, sizeof(tbf));
	return shape_from(&tbf.rate, options->at[TCA_TBF_RATE64]);
}

/* A class at the top has nobody to borrow from. */
static struct shape htb_shape(const struct attributes *options, bool at_the_top)
{
	struct tc_htb_opt htb;

	netlink_copy(options->at[TCA_HTB_PARMS], &htb, sizeof(htb));
	if (at_the_top)
		return shape_from(&htb.rate, options->at[TCA_HTB_RATE64]);
	return shape_from(&htb.ceil, options->at[TCA_HTB_CEIL64]);
}

static struct shape netem_shape(const struct attributes *options)
{
	struct tc_netem_rate netem;

	netlink_copy(options->at[TCA_NETEM_RATE], &netem, sizeof(netem));
	return (struct shape){ netlink_number(options->at[TCA_NETEM_RATE64]) ?: netem.rate,
			       netem.packet_overhead };
}

static struct shape fq_shape(const struct attributes *options)
{
	u32 rate = netlink_number(options->at[TCA_FQ_FLOW_MAX_RATE]);

	return (struct shape){ rate == U32_MAX ? 0 : rate, .per_stream = true };
}

static struct shape shape_of(const char *kind, const struct nlattr *nest, u32 parent)
{
	bool netem = !strcmp(kind, "netem");
	size_t header_size = netem ? sizeof(struct tc_netem_qopt) : 0;
	const struct attributes options = netlink_parse_nested(nest, header_size);

	if (netem)
		return netem_shape(&options);
	if (!strcmp(kind, "tbf"))
		return tbf_shape(&options);
	if (!strcmp(kind, "htb"))
		return htb_shape(&options, parent == TC_H_ROOT);
	if (!strcmp(kind, "fq"))
		return fq_shape(&options);
	if (!strcmp(kind, "cake"))
		return (struct shape){ netlink_number(options.at[TCA_CAKE_BASE_RATE64]) };
	return (struct shape){};
}

void add_qdisc_statistics(struct qdisc *qdisc, const struct nlattr *nest)
{
	const struct attributes statistics = netlink_parse_nested(nest, 0);
	u64 packets = netlink_number(statistics.at[TCA_STATS_PKT64]);
	struct gnet_stats_basic basic;
	struct gnet_stats_queue queue;

	netlink_copy(statistics.at[TCA_STATS_BASIC], &basic, sizeof(basic));
	netlink_copy(statistics.at[TCA_STATS_QUEUE], &queue, sizeof(queue));
	qdisc->backlog_packets = count_of(queue.qlen);
	qdisc->counters = (struct qdisc_counters){
		.present = true,
		.bytes = counter_of(basic.bytes),
		.packets = counter_of(packets ?: basic.packets),
		.drops = counter_of(queue.drops),
		.overlimits = counter_of(queue.overlimits),
	};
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
	const struct attributes tc = netlink_parse(message, sizeof(*header));
	const char *kind = netlink_text(tc.at[TCA_KIND]);
	struct shape shape = shape_of(kind, tc.at[TCA_OPTIONS], header->tcm_parent);
	struct device *device = device_at_index(devices, header->tcm_ifindex);
	const char *place = place_of(message, header->tcm_parent);
	bool nested = strcmp(place, "root") && strcmp(place, "ingress");
	char handle[sizeof("ffff:ffff")];
	struct qdisc *qdisc;

	if (device && !strcmp(kind, "htb"))
		device->has_htb = boolean_of(true);
	if (!device || !strcmp(kind, "noqueue") ||
	    (nested && !shape.bytes_per_second && strcmp(kind, "netem")))
		return MNL_CB_OK;
	scnprintf(handle, sizeof(handle), "%x:%.0x", TC_H_MAJ(header->tcm_handle) >> 16,
		  TC_H_MIN(header->tcm_handle));
	qdisc = qdisc_list_append(&device->qdiscs);
	*qdisc = (struct qdisc){
		.present = true,
		.kind = text_new(kind),
		.handle = text_new(handle),
		.place = text_new(place),
		.parent = count_of(header->tcm_parent),
	};
	if (shape.bytes_per_second) {
		qdisc->bits_per_second = count_of(8 * shape.bytes_per_second);
		qdisc->overhead_bytes = integer_of(shape.overhead);
		qdisc->per_stream = boolean_of(shape.per_stream);
	}
	add_qdisc_statistics(qdisc, tc.at[TCA_STATS2]);
	return MNL_CB_OK;
}

void add_qdiscs(struct device_list *devices)
{
	struct netlink_request request;
	const struct device *device;
	struct tcmsg *header;

	netlink_dump(RTM_GETQDISC, sizeof(*header), add_qdisc, devices);
	/* htb's rates are in its classes. */
	for_each_item(device, devices) {
		if (!device->has_htb.value)
			continue;
		header = netlink_begin(&request, RTM_GETTCLASS, NLM_F_DUMP, sizeof(*header));
		header->tcm_ifindex = device->index.value;
		netlink_ask(NETLINK_ROUTE, &request, add_qdisc, devices);
	}
}

/* There can be thousands of classes, so the search starts where @qdisc is likely to be. */
static struct qdisc_counters earlier_counters(const struct qdisc_list *before, size_t place,
					      const struct qdisc *qdisc)
{
	size_t i;

	for (i = 0; i < before->count; i++) {
		const struct qdisc *other = &before->items[(place + i) % before->count];

		if (other->parent.value == qdisc->parent.value &&
		    text_is(other->handle, text_of(qdisc->handle)) &&
		    text_is(other->place, text_of(qdisc->place)))
			return other->counters;
	}
	return (struct qdisc_counters){};
}

void keep_active_qdiscs(struct qdisc_list *qdiscs, const struct qdisc_list *before)
{
	struct qdisc_list active = { .present = true };
	struct qdisc_counters earlier;
	struct qdisc *qdisc;

	for_each_item(qdisc, qdiscs) {
		earlier = earlier_counters(before, qdisc - qdiscs->items, qdisc);
		counters_subtract(&qdisc_counters_schema, &qdisc->counters, &earlier);
		if (text_is(qdisc->place, "root") || qdisc->counters.packets.value ||
		    qdisc->counters.drops.value)
			*qdisc_list_append(&active) = qdisc_copy(qdisc);
	}
	qdisc_list_free(qdiscs);
	*qdiscs = active;
}
