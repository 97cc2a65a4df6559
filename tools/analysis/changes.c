// SPDX-License-Identifier: GPL-2.0
/*
 * The circumstances of a series form a tree of three levels.  The first has groups:
 * the settings, a host, one of its devices.  A group has attributes, and an attribute
 * has values, which are several if it changed from run to run.
 */
#include "difference.h"
#include "host/config.h"
#include "lib/os.h"
#include "reasons.h"

#define LABELS "label"
#define OFFLOADS "offloads"

struct node {
	struct text title; /* of a group, for people */
	struct index names;
	struct node *children; /* in the order of @names */
};

/* Returns the child of that name, which lasts until @parent gets another. */
static struct node *add_child(struct node *parent, const char *name)
{
	size_t count = parent->names.count, place = index_add(&parent->names, name);

	if (place == count) {
		parent->children = make_room(parent->children, count, sizeof(*parent));
		parent->children[place] = (struct node){};
	}
	return &parent->children[place];
}

static const struct node *find_child(const struct node *parent, const char *name)
{
	ssize_t place = index_find(&parent->names, name);

	return place < 0 ? NULL : &parent->children[place];
}

static void node_free(struct node *node)
{
	size_t i;

	for (i = 0; i < node->names.count; i++)
		node_free(&node->children[i]);
	free(node->children);
	index_free(&node->names);
	text_free(&node->title);
}

static struct node *add_group(struct node *root, const struct human name, const struct human title)
{
	struct node *group = add_child(root, name.text);

	if (!group->title.chars)
		group->title = text_mended(title.text);
	return group;
}

static void note(struct node *group, const char *attribute, const char *value)
{
	if (value)
		add_child(add_child(group, attribute), value);
}

static void note_number(struct node *group, const char *attribute, struct integer number)
{
	if (number.present)
		note(group, attribute, human_format("%lld", number.value).text);
}

/* They get the names that --set has for them. */
static void note_settings(struct node *group, const char *prefix, const struct count_map *map,
			  bool switches)
{
	const struct count_map_entry *entry;

	for_each_item(entry, map) {
		const char *key = text_of(entry->key), *slash = strchr(key, '/');
		struct human name = human_format("%s%s", prefix, slash ? slash + 1 : key);
		s64 value = entry->value.value;

		if (*prefix)
			normalise_setting_name(name.text);
		if (slash)
			note(group, name.text,
			     human_format("%lld on %.*s", value, (int)(slash - key), key).text);
		else if (switches)
			note(group, name.text, value ? "on" : "off");
		else
			note_number(group, name.text, entry->value);
	}
}

static void note_list(struct node *group, const char *attribute, const struct text_list *list)
{
	const struct text *item;
	size_t len;
	char *all;
	FILE *out = memory_stream(&all, &len);

	for_each_item(item, list)
		fprintf(out, item == list->items ? "%s" : " %s", text_of(*item));
	fclose(out);
	note(group, attribute, len ? all : NULL);
	free(all);
}

static void note_device(struct node *group, const struct device *device)
{
	const struct pcie_link *pcie = &device->pcie;
	const struct qdisc *qdisc;
	const struct text *offload;
	s64 shaped = 0;

	note(group, "device", device->name.chars);
	note(group, "kind", device->kind.chars);
	note(group, "upper", device->upper.chars);
	note(group, "driver", device->driver.chars);
	note(group, "driver_version", device->driver_version.chars);
	note(group, "firmware", device->firmware.chars);
	note(group, "bus", device->bus.chars);
	note(group, "duplex", device->duplex.chars);
	note_number(group, "mtu", device->mtu);
	note(group, "qdisc", device->qdisc.chars);
	if (device->module.present)
		note(group, "driver is", device->module.value ? "a module" : "built in");
	if (device->speed_bits_per_second.present)
		note(group, "speed", human_bits(device->speed_bits_per_second.value).text);
	if (pcie->present)
		note(group, "PCIe link",
		     human_format("%g GT/s x%lld", pcie->gigatransfers.value, pcie->lanes.value)
			     .text);
	for_each_item(qdisc, &device->qdiscs)
		shaped = max(shaped, qdisc->bits_per_second.value);
	if (device->qdisc.chars)
		note(group, "shaped to", shaped ? human_bits(shaped).text : "no rate");
	note_settings(group, "ring-", &device->rings, false);
	note_settings(group, "channels-", &device->channels, false);
	note_settings(group, "", &device->coalesce, false);
	note_settings(group, "pause-", &device->pause, true);
	note_settings(group, "", &device->private_flags, true);
	note_settings(group, "bql-", &device->bql, false);
	note(group, "RSS table", device->rss_table.chars);
	note_list(group, "IRQ affinity", &device->irq_affinity);
	note(group, "xdp", device->xdp.chars);
	note(group, "XDP program", device->xdp_program.chars);
	if (device->offloads.present)
		add_child(group, OFFLOADS);
	for_each_item(offload, &device->offloads)
		note(group, OFFLOADS, offload->chars);
}

/* An end's first device is the one under test, whatever a new driver calls it. */
static void note_host(struct node *root, const char *role, const char *title,
		      const struct host_snapshot *host, bool is_end)
{
	struct node *group = add_group(root, human_name(role), human_name(title));
	const struct device *device;

	note(group, "kernel", host->kernel.chars);
	note(group, "cpu_model", host->cpu_model.chars);
	note_number(group, "path_mtu", host->path_mtu);
	for_each_item(device, &host->devices) {
		const char *name = text_of(device->name);
		bool under_test = is_end && device == host->devices.items;

		group = add_group(root, human_format("%.200s/%.32s", role, under_test ? "" : name),
				  human_format("%.200s %.32s", title, name));
		note_device(group, device);
	}
}

static void note_end(struct node *root, const char *side, struct text host,
		     const struct flow_result *end)
{
	const char *title = *text_of(host) ? host.chars : side;
	struct node *group = add_group(root, human_name(side), human_name(title));

	note(group, "engine", end->engine.chars);
	note(group, "kernel", end->kernel.chars);
	note(group, "congestion", end->congestion.chars);
	/* A result that names no datapath is from when there were only sockets. */
	if (end->present)
		note(group, "datapath", end->datapath.chars ?: "socket");
	note_host(root, side, title, &end->host, true);
	if (!end->device.chars || end->host.devices.count)
		return;
	group = add_group(root, human_format("%s/", side),
			  human_format("%.200s %.32s", title, end->device.chars));
	note(group, "device", end->device.chars);
	note(group, "driver", end->driver.chars);
}

static void note_drop(const struct named_drop *drop, void *group)
{
	note(group, "drop reasons", drop_title(drop).text);
}

static void note_run(struct node *root, const struct run *run, const struct direction *direction)
{
	const struct observation *observer;
	const struct text_map_entry *entry;
	struct node *group;

	group = add_group(root, human_name("setting"), human_name("setting"));
	/* A search's rate is its result. */
	for_each_item(entry, &run->settings)
		if (!run->trial.present || !text_is(entry->key, "rate"))
			note(group, text_of(entry->key), entry->value.chars);
	if (run->warm_up_ns.present)
		note(group, "warm-up", human_time(run->warm_up_ns.value).text);
	note(group, "lossless", run->trial.present ? "yes" : "no");
	note(group, "under load", run->load.count ? "yes" : "no");
	for_each_item(entry, &run->load_settings)
		note(group, human_format("load:%s", text_of(entry->key)).text, entry->value.chars);

	group = add_group(root, human_name(LABELS), human_name(LABELS));
	for_each_item(entry, &run->labels)
		note(group, text_of(entry->key), entry->value.chars);

	group = add_group(root, human_name("path"), human_name("path"));
	note(group, "from", direction->from.chars);
	note(group, "to", direction->to.chars);
	note(group, "address", run->peer_address.chars);
	note(group, "limit", direction->bottleneck.cause.chars);
	if (direction->drop_reason.present)
		visit_drops(direction, note_drop, group);
	else if (direction->sender.host.drop_reasons.present &&
		 direction->receiver.host.drop_reasons.present)
		note(group, "drop reasons", "none");

	note_end(root, "sender", direction->from, &direction->sender);
	note_end(root, "receiver", direction->to, &direction->receiver);
	for_each_item(observer, &direction->observers) {
		struct human name = human_format("observed %.190s", text_of(observer->name));

		note_host(root, name.text, name.text, &observer->host, false);
	}
}

static struct node tree_of(const struct series *series)
{
	const struct repeat *repeat;
	struct node root = {};

	for_each_item(repeat, series)
		note_run(&root, repeat->run, repeat->direction);
	return root;
}

static struct text_list values_of(const struct node *attribute)
{
	struct text_list values = {};
	size_t i;

	for (i = 0; attribute && i < attribute->names.count; i++)
		text_set(text_list_append(&values), attribute->names.keys[i]);
	return values;
}

/* This takes over the values @a and @b. */
static void add_change(struct change_set *changes, const struct node *group, const char *what,
		       struct text_list a, struct text_list b)
{
	struct change change = { true, text_copy(&group->title), text_new(what), a, b };

	if (index_take(&changes->keys, value_key(change_value(&change))) == changes->list.count)
		*change_list_append(&changes->list) = change;
	else
		change_free(&change);
}

/* The names of @a's children, and then those that only @b has */
static struct index names_in_either(const struct node *a, const struct node *b)
{
	struct index names = {};
	size_t i;

	for (i = 0; i < a->names.count; i++)
		index_add(&names, a->names.keys[i]);
	for (i = 0; i < b->names.count; i++)
		index_add(&names, b->names.keys[i]);
	return names;
}

static bool have_same_values(const struct node *a, const struct node *b)
{
	struct index names = names_in_either(a, b);
	bool same = names.count == a->names.count && names.count == b->names.count;

	index_free(&names);
	return same;
}

static struct text_list on_or_off(bool on)
{
	struct text_list values = {};

	text_set(text_list_append(&values), on ? "on" : "off");
	return values;
}

static void compare_offloads(struct change_set *changes, const struct node *group,
			     const struct node *a, const struct node *b)
{
	struct index names = names_in_either(a, b);
	size_t i;

	for (i = 0; i < names.count; i++) {
		bool in_a = find_child(a, names.keys[i]), in_b = find_child(b, names.keys[i]);

		if (in_a != in_b)
			add_change(changes, group, names.keys[i], on_or_off(in_a), on_or_off(in_b));
	}
	index_free(&names);
}

/* That one side did not record an attribute is no change, unless it is a label. */
static void compare_group(struct change_set *changes, const struct node *a, const struct node *b,
			  bool labels)
{
	struct index names = names_in_either(a, b);
	size_t i;

	for (i = 0; i < names.count; i++) {
		const char *name = names.keys[i];
		const struct node *ours = find_child(a, name), *theirs = find_child(b, name);

		if (ours && theirs ? have_same_values(ours, theirs) : !labels)
			continue;
		if (!labels && !strcmp(name, OFFLOADS))
			compare_offloads(changes, a, ours, theirs);
		else
			add_change(changes, a, name, values_of(ours), values_of(theirs));
	}
	index_free(&names);
}

/* A router or a device that only one side has is named by its driver or its kernel. */
static void add_lone_group(struct change_set *changes, const struct node *group, bool in_a)
{
	const char *what = find_child(group, "kind") ? "kind" : "kernel";
	struct text_list values, none = {};

	if (find_child(group, "driver"))
		what = "driver";
	values = values_of(find_child(group, what));
	add_change(changes, group, what, in_a ? values : none, in_a ? none : values);
}

void find_changes(struct change_set *changes, const struct series *a, const struct series *b)
{
	struct node our_tree = tree_of(a), their_tree = tree_of(b);
	struct index names = names_in_either(&our_tree, &their_tree);
	size_t i;

	for (i = 0; i < names.count; i++) {
		const struct node *ours = find_child(&our_tree, names.keys[i]);
		const struct node *theirs = find_child(&their_tree, names.keys[i]);

		if (ours && theirs)
			compare_group(changes, ours, theirs, !strcmp(names.keys[i], LABELS));
		else
			add_lone_group(changes, ours ?: theirs, ours);
	}
	index_free(&names);
	node_free(&our_tree);
	node_free(&their_tree);
}
