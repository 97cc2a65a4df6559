// SPDX-License-Identifier: GPL-2.0
/*
 * The circumstances of a series are groups of facts: its settings, a host, one of
 * its devices.  A group is {"name": for people, "facts": {fact: {value: true}}},
 * so a fact that changed from run to run has several values.
 */
#include "difference.h"
#include "lib/os.h"

#define LABELS "label"
#define OFFLOADS "offloads"

static json_t *group_at(json_t *groups, const struct human key, const struct human name)
{
	json_t *valid = text_to_json(key.text);
	json_t *group = member(groups, json_string_value(valid), json_object);

	json_decref(valid);
	if (!has(group, "name"))
		json_object_set_new(group, "name", text_to_json(name.text));
	return member(group, "facts", json_object);
}

static void note_text(json_t *facts, const char *fact, const char *value)
{
	if (value)
		json_object_set_new(member(facts, fact, json_object), value, json_true());
}

static void note(json_t *facts, const char *fact, const json_t *value)
{
	if (json_is_number(value))
		note_text(facts, fact, human_format("%.15g", json_number_value(value)).text);
	else
		note_text(facts, fact, json_string_value(value));
}

static void note_keys(json_t *facts, const json_t *object, const char *const *key)
{
	for (; *key; key++)
		note(facts, *key, json_object_get(object, *key));
}

static void note_device(json_t *facts, const json_t *device)
{
	static const char *const keys[] = { "kind",	"upper", "driver", "driver_version",
					    "firmware", "bus",	 "duplex", "mtu",
					    "qdisc",	NULL };
	const json_t *module = json_object_get(device, "module");
	const json_t *pcie = json_object_get(device, "pcie");
	double shaped = 0;
	json_t *item;
	size_t i;

	note(facts, "device", json_object_get(device, "name"));
	note_keys(facts, device, keys);
	if (module)
		note_text(facts, "driver is", json_is_true(module) ? "a module" : "built in");
	if (has(device, "speed_bits_per_second"))
		note_text(facts, "speed", human_bits(figure(device, "speed_bits_per_second")).text);
	if (pcie)
		note_text(facts, "PCIe link",
			  human_format("%g GT/s x%g", figure(pcie, "gigatransfers"),
				       figure(pcie, "lanes"))
				  .text);
	json_array_foreach(json_object_get(device, "qdiscs"), i, item)
		shaped = max(shaped, figure(item, "bits_per_second"));
	if (has(device, "qdisc"))
		note_text(facts, "shaped to", shaped ? human_bits(shaped).text : "no rate");
	if (has(device, OFFLOADS))
		member(facts, OFFLOADS, json_object);
	json_array_foreach(json_object_get(device, OFFLOADS), i, item)
		note(facts, OFFLOADS, item);
}

/* An end's first device is the one under test, whatever a new driver calls it. */
static void note_machine(json_t *groups, const char *role, const char *host, const json_t *machine,
			 bool is_end)
{
	static const char *const keys[] = { "kernel", "cpu_model", "path_mtu", NULL };
	json_t *device;
	size_t i;

	note_keys(group_at(groups, human_name(role), human_name(host)), machine, keys);
	json_array_foreach(json_object_get(machine, "devices"), i, device) {
		const char *name = word(device, "name");
		struct human key = human_format("%.200s/%.32s", role, is_end && !i ? "" : name);

		note_device(group_at(groups, key, human_format("%.200s %.32s", host, name)),
			    device);
	}
}

static void note_end(json_t *groups, const json_t *direction, const char *side, const char *host)
{
	static const char *const keys[] = { "engine", "kernel", "congestion", NULL };
	static const char *const device_keys[] = { "device", "driver", NULL };
	const json_t *end = json_object_get(direction, side);
	const json_t *machine = json_object_get(end, "facts");

	host = *host ? host : side;
	note_keys(group_at(groups, human_name(side), human_name(host)), end, keys);
	/* A result that names no datapath is from when there were only sockets. */
	if (end)
		note_text(group_at(groups, human_name(side), human_name(host)), "datapath",
			  has(end, "datapath") ? word(end, "datapath") : "socket");
	note_machine(groups, side, host, machine, true);
	if (has(end, "device") && !json_array_size(json_object_get(machine, "devices")))
		note_keys(group_at(groups, human_format("%s/", side),
				   human_format("%.200s %.32s", host, word(end, "device"))),
			  end, device_keys);
}

static void note_run(json_t *groups, const json_t *run, const json_t *direction)
{
	static const char *const route[] = { "from", "to", NULL };
	json_t *settings = group_at(groups, human_name("setting"), human_name("setting"));
	json_t *labels = group_at(groups, human_name(LABELS), human_name(LABELS));
	json_t *path = group_at(groups, human_name("path"), human_name("path")), *value;
	const char *key;
	size_t i;

	/* A search's rate is its result. */
	json_object_foreach(json_object_get(run, "settings"), key, value)
		if (!has(run, "trial") || strcmp(key, "rate"))
			note(settings, key, value);
	if (has(run, "warm_up_ns"))
		note_text(settings, "warm-up", human_time(figure(run, "warm_up_ns")).text);
	note_text(settings, "lossless", has(run, "trial") ? "yes" : "no");
	json_object_foreach(json_object_get(run, "labels"), key, value)
		note(labels, key, value);
	note_keys(path, direction, route);
	note(path, "address", json_object_get(run, "peer_address"));
	note(path, "limit", json_object_get(json_object_get(direction, "limit"), "cause"));
	note_end(groups, direction, "sender", word(direction, "from"));
	note_end(groups, direction, "receiver", word(direction, "to"));
	json_array_foreach(json_object_get(direction, "observers"), i, value) {
		struct human name = human_format("observed %.190s", word(value, "name"));

		note_machine(groups, name.text, name.text, json_object_get(value, "facts"), false);
	}
}

static json_t *groups_of(const json_t *series)
{
	json_t *groups = json_object(), *run;
	size_t i;

	json_array_foreach(json_object_get(series, "runs"), i, run)
		note_run(groups, run, json_array_get(json_object_get(series, "directions"), i));
	return groups;
}

static json_t *values_of(json_t *fact)
{
	json_t *values = json_array(), *unused;
	const char *value;

	json_object_foreach(fact, value, unused)
		json_array_append_new(values, json_string(value));
	return values;
}

/* @a and @b are lists of values, and are used up. */
static void add_change(json_t *changes, const json_t *group, const char *what, json_t *a, json_t *b)
{
	json_t *change = json_pack("{s:s, s:o, s:o, s:o}", "where", word(group, "name"), "what",
				   text_to_json(what), "a", a, "b", b);
	char *key = json_dumps(change, JSON_COMPACT);

	json_object_set_new(changes, key, change);
	free(key);
}

static void compare_offloads(json_t *changes, const json_t *group, json_t *a, json_t *b)
{
	json_t *either = json_copy(a), *unused;
	const char *name;

	json_object_update(either, b);
	json_object_foreach(either, name, unused)
		if (has(a, name) != has(b, name))
			add_change(changes, group, name,
				   json_pack("[s]", has(a, name) ? "on" : "off"),
				   json_pack("[s]", has(b, name) ? "on" : "off"));
	json_decref(either);
}

/* That one side did not record a fact is no change, unless the fact is a label. */
static void compare_group(json_t *changes, const json_t *group, json_t *a, json_t *b, bool labels)
{
	json_t *either = json_copy(a), *unused;
	const char *fact;

	json_object_update(either, b);
	json_object_foreach(either, fact, unused) {
		json_t *ours = json_object_get(a, fact), *theirs = json_object_get(b, fact);

		if (json_equal(ours, theirs) || (!labels && (!ours || !theirs)))
			continue;
		if (!labels && !strcmp(fact, OFFLOADS))
			compare_offloads(changes, group, ours, theirs);
		else
			add_change(changes, group, fact, values_of(ours), values_of(theirs));
	}
	json_decref(either);
}

/* A router or a device that only one side has is named by its driver or its kernel. */
static void add_lone_group(json_t *changes, const json_t *group, bool in_a)
{
	const json_t *facts = json_object_get(group, "facts");
	const char *what = has(facts, "driver") ? "driver" : has(facts, "kind") ? "kind" : "kernel";
	json_t *values = values_of(json_object_get(facts, what));

	add_change(changes, group, what, in_a ? values : json_array(),
		   in_a ? json_array() : values);
}

void find_changes(json_t *changes, const json_t *a, const json_t *b)
{
	json_t *ours = groups_of(a), *theirs = groups_of(b), *group;
	const char *key;

	json_object_foreach(ours, key, group) {
		if (has(theirs, key))
			compare_group(changes, group, json_object_get(group, "facts"),
				      json_object_get(json_object_get(theirs, key), "facts"),
				      !strcmp(key, LABELS));
		else
			add_lone_group(changes, group, true);
	}
	json_object_foreach(theirs, key, group)
		if (!has(ours, key))
			add_lone_group(changes, group, false);
	json_decref(ours);
	json_decref(theirs);
}
