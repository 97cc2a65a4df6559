// SPDX-License-Identifier: GPL-2.0
/*
 * The root qdisc as a setting.  Deleting ours brings the kernel's default back, and that is
 * all that can be restored, so a qdisc that someone has configured is left alone.
 */
#include "config.h"
#include "lib/os.h"

#include <linux/pkt_sched.h>

/* "sg"; the kernel's own qdiscs have no handle. */
#define OWN_HANDLE 0x73670000

/* Those that work without parameters.  A kind's place is the setting's value. */
static const char *const kinds[] = {
	"default", "pfifo_fast", "pfifo", "sfq", "fq", "codel", "fq_codel", "pie", "fq_pie", "cake",
};

const char *root_qdisc_name(u64 value)
{
	return value < ARRAY_SIZE(kinds) ? kinds[value] : "";
}

int root_qdisc_parse(const char *text, u64 *value, struct sgen_error *error)
{
	char asked[SETTING_NAME], known[SETTING_NAME], all[128];
	int len = 0;

	strscpy(asked, text, sizeof(asked));
	for (*value = 0; *value < ARRAY_SIZE(kinds); ++*value) {
		strscpy(known, kinds[*value], sizeof(known));
		if (!strcmp(normalise_setting_name(asked), normalise_setting_name(known)))
			return 0;
		len += scnprintf(all + len, sizeof(all) - len, " %s", kinds[*value]);
	}
	return sgen_fail(error, -EINVAL, "'%.40s' is not one of%s", text, all);
}

struct root_qdisc {
	int index;
	u64 own; /* the kind; 0 if the root is not ours */
	bool configured; /* by someone else */
};

static int note_qdisc(const struct nlmsghdr *message, void *context)
{
	const struct tcmsg *header = mnl_nlmsg_get_payload(message);
	const char *kind = netlink_text(netlink_parse(message, sizeof(*header)).at[TCA_KIND]);
	struct root_qdisc *root = context;
	struct sgen_error unheeded;

	if (header->tcm_ifindex == root->index && header->tcm_handle &&
	    header->tcm_parent != TC_H_INGRESS)
		root->configured |= header->tcm_handle != OWN_HANDLE ||
				    root_qdisc_parse(kind, &root->own, &unheeded);
	return MNL_CB_OK;
}

static struct root_qdisc root_qdisc_of(const char *device)
{
	struct root_qdisc root = { if_nametoindex(device) };

	root.configured |= !!netlink_dump(RTM_GETQDISC, sizeof(struct tcmsg), note_qdisc, &root);
	return root;
}

void root_qdisc_read(struct config *config, enum group_id group)
{
	struct root_qdisc root = root_qdisc_of(config->device);

	if (root.index)
		config_add(config, group, "qdisc", 0, root.own)->fixed = root.configured;
}

static int ask(u16 type, u16 flags, int index, u64 kind, char extack[EXTACK_TEXT])
{
	struct netlink_request request;
	struct tcmsg *header = netlink_begin(&request, type, flags, sizeof(*header));

	header->tcm_ifindex = index;
	header->tcm_parent = TC_H_ROOT;
	header->tcm_handle = OWN_HANDLE;
	mnl_attr_put_strz(&request.message, TCA_KIND, root_qdisc_name(kind));
	return netlink_change(NETLINK_ROUTE, &request, extack);
}

/* Both requests fail if the root has meanwhile become someone else's. */
int root_qdisc_write(const struct config *config, enum group_id group, char extack[EXTACK_TEXT])
{
	struct root_qdisc root = root_qdisc_of(config->device);
	const struct device_setting *setting;
	int err = root.own ? ask(RTM_DELQDISC, 0, root.index, root.own, extack) : 0;

	for_each_pending(setting, config, group)
		if (!err && setting->wanted)
			err = ask(RTM_NEWQDISC, NLM_F_CREATE | NLM_F_EXCL, root.index,
				  setting->wanted, extack);
	return err;
}
