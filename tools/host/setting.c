// SPDX-License-Identifier: GPL-2.0
/* Changes a device's setting by its name, and tells what came of it by reading it back */
#include <fnmatch.h>

#include "config.h"
#include "kernel_log.h"
#include "lib/human.h"
#include "lib/os.h"

/* A name that stands for others.  Of those with one name, the first that matches counts. */
static const struct alias {
	const char *name;
	const char *long_name;
	enum group_id group;
	const char *pattern;
} aliases[] = {
	{ "rx", "rx-checksumming", GROUP_OFFLOADS, "rx-checksum" },
	{ "tx", "tx-checksumming", GROUP_OFFLOADS, "tx-checksum-*" },
	{ "sg", "scatter-gather", GROUP_OFFLOADS, "tx-scatter-gather*" },
	{ "tso", "tcp-segmentation-offload", GROUP_OFFLOADS, "tx-tcp*-segmentation" },
	{ "ufo", "udp-fragmentation-offload", GROUP_OFFLOADS, "tx-udp-fragmentation" },
	{ "gso", "generic-segmentation-offload", GROUP_OFFLOADS, "tx-generic-segmentation" },
	{ "gro", "generic-receive-offload", GROUP_OFFLOADS, "rx-gro" },
	{ "lro", "large-receive-offload", GROUP_OFFLOADS, "rx-lro" },
	{ "rxvlan", "rx-vlan-offload", GROUP_OFFLOADS, "rx-vlan-hw-parse" },
	{ "txvlan", "tx-vlan-offload", GROUP_OFFLOADS, "tx-vlan-hw-insert" },
	{ "ntuple", "ntuple-filters", GROUP_OFFLOADS, "rx-ntuple-filter" },
	{ "rxhash", "receive-hashing", GROUP_OFFLOADS, "rx-hashing" },
	{ "channels", "combined", GROUP_CHANNELS, "channels-combined" },
	{ "channels", "channels", GROUP_CHANNELS, "channels-[rt]x" },
	{ "pause", "pause", GROUP_PAUSE, "pause-[rt]x" },
};

/* What a name stands for: one setting, or several that are changed together */
struct selection {
	struct config config;
	const struct device_setting *first; /* NULL if the device has none of them */
	u64 value; /* the highest, so an offload is on if any part of it is */
	bool fixed; /* all of them */
	bool known;
};

int setting_parse_value(const char *name, const char *text, u64 *value, struct sgen_error *error)
{
	static const char *const words[] = {
		"off", "on", "down", "up", "no", "yes", "false", "true"
	};
	struct sgen_error cause;
	unsigned int i;

	if (!strcmp(name, "qdisc"))
		return root_qdisc_parse(text, value, error);
	for (i = 0; i < ARRAY_SIZE(words); i++) {
		*value = i % 2;
		if (!strcasecmp(text, words[i]))
			return 0;
	}
	*value = SGEN_NEVER;
	if (!strcasecmp(text, "max") ||
	    (!sgen_quantity_parse(SGEN_UNIT_SIZE, text, value, &cause) && *value <= U32_MAX))
		return 0;
	return sgen_fail(error, -EINVAL, "'%.40s' is not on, off, max or a number up to %u", text,
			 U32_MAX);
}

static void mark(struct selection *selection, struct device_setting *setting)
{
	selection->first = selection->first ?: setting;
	selection->value = max(selection->value, setting->value);
	selection->fixed &= setting->fixed;
	setting->pending = !setting->fixed;
}

/* Those that can be changed are left pending. */
static struct selection select_settings(const char *device, unsigned int groups, const char *name)
{
	struct selection selection = { config_read(device, groups), .fixed = true };
	struct device_setting *setting;
	const struct alias *alias;

	for (alias = aliases; !selection.first && alias < aliases + ARRAY_SIZE(aliases); alias++) {
		if (strcmp(name, alias->name) && strcmp(name, alias->long_name))
			continue;
		selection.known = true;
		for_each_item(setting, &selection.config)
			if (setting->group == alias->group &&
			    !fnmatch(alias->pattern, setting->name, 0))
				mark(&selection, setting);
	}
	for_each_item(setting, &selection.config)
		if (!selection.known && !strcmp(setting->name, name) &&
		    (!selection.first || selection.first->group == setting->group))
			mark(&selection, setting);
	selection.known |= selection.first || is_setting_name(name);
	return selection;
}

static struct human show_value(const struct device_setting *setting, u64 value)
{
	if (setting->group == GROUP_LINK)
		return human_name(value ? "up" : "down");
	if (setting->group == GROUP_QDISC)
		return human_name(root_qdisc_name(value));
	return setting->is_switch ? human_name(value ? "on" : "off") : human_format("%llu", value);
}

static void conclude(struct setting_answer *answer, enum outcome_id outcome, struct human message)
{
	answer->outcome = (struct setting_outcome){ outcome, true };
	answer->message = text_mended(*message.text ? message.text : NULL);
}

/* Many operations have no extack, so drivers explain a refusal in the kernel's log. */
static int write_explained(const struct config *config, enum group_id group, char *words)
{
	int mark = kernel_log_mark(), err = config_write(config, group, words);
	struct human device = human_format("%s: ", config->device);
	struct kernel_log log = {};
	const struct log_line *line;

	if (err && !*words)
		log = kernel_log_read(mark);
	for_each_item(line, &log.lines)
		if (!line->from_user.value && strstr(text_of(line->text), device.text))
			scnprintf(words, EXTACK_TEXT, "%s; the kernel logged \"%.100s\"",
				  strerror(-err), text_of(line->text));
	kernel_log_free(&log);
	if (mark >= 0)
		close(mark);
	return err;
}

static int ask_for(struct selection *selection, const char *name, u64 wanted,
		   struct setting_answer *answer)
{
	const struct device_setting *first = selection->first;
	const char *device = selection->config.device;
	struct human asked = show_value(first, wanted), why = {};
	struct device_setting *setting;
	struct selection after;
	char extack[EXTACK_TEXT];
	int err;

	for_each_pending(setting, &selection->config, first->group) {
		setting->pending = setting->wanted != wanted;
		setting->wanted = wanted;
	}
	err = write_explained(&selection->config, first->group, extack);
	after = select_settings(device, BIT(first->group), name);
	answer->value = after.first ? count_of(after.value) : (struct integer){};
	free(after.config.items);
	if (*extack || err)
		why = human_format(": %s", *extack ? extack : strerror(-err));

	if (err && answer->most.present && wanted > (u64)answer->most.value)
		why = human_format("%s (the most is %lld)", why.text, answer->most.value);
	if (err || !after.first)
		conclude(answer, err == -EOPNOTSUPP ? OUTCOME_UNSUPPORTED : OUTCOME_REFUSED,
			 human_format("%s refused %s=%s%s", device, name, asked.text, why.text));
	else if (after.value == wanted)
		conclude(answer, OUTCOME_DONE,
			 *extack ? human_format("%s took %s=%s%s", device, name, asked.text,
						why.text) :
				   why);
	else if (first->is_switch)
		conclude(answer, OUTCOME_REFUSED,
			 human_format("%s kept %s %s%s", device, name,
				      show_value(first, after.value).text,
				      *extack ? why.text : "; it may depend on another setting"));
	else
		conclude(answer, OUTCOME_ROUNDED,
			 human_format("%s rounded %s=%s to %llu%s", device, name, asked.text,
				      after.value, why.text));
	return err;
}

static int change(struct selection *selection, const char *name, const char *value,
		  struct setting_answer *answer)
{
	const struct device_setting *first = selection->first;
	const char *device = selection->config.device;
	struct sgen_error cause;
	u64 wanted = 0;

	answer->value = count_of(selection->value);
	answer->least = first->least;
	answer->most = first->most;
	if (value && setting_parse_value(name, value, &wanted, &cause))
		conclude(answer, OUTCOME_REFUSED, human_format("%s: %s", name, cause.text));
	else if (first->is_switch && wanted > 1)
		conclude(answer, OUTCOME_REFUSED,
			 human_format("%s is either %s or %s", name, show_value(first, 1).text,
				      show_value(first, 0).text));
	else if (wanted == SGEN_NEVER && !first->most.present)
		conclude(answer, OUTCOME_REFUSED,
			 human_format("%s states no maximum for %s", device, name));
	else if (selection->fixed && first->group == GROUP_XDP)
		conclude(answer, OUTCOME_UNSUPPORTED,
			 human_format("%s has another XDP program, which is left alone", device));
	else if (selection->fixed && first->group == GROUP_QDISC)
		conclude(answer, OUTCOME_UNSUPPORTED,
			 human_format("%s has a qdisc that is not the default, which is left alone",
				      device));
	else if (selection->fixed && (!value || wanted != selection->value))
		conclude(answer, OUTCOME_UNSUPPORTED,
			 human_format("%s has %s fixed at %s", device, name,
				      show_value(first, selection->value).text));
	else if (!value)
		conclude(answer, OUTCOME_DONE, human_name(""));
	else
		return ask_for(selection, name,
			       wanted == SGEN_NEVER ? (u64)first->most.value : wanted, answer);
	return 0;
}

int setting_change(const char *device, const char *name, const char *value,
		   struct setting_answer *answer, struct sgen_error *error)
{
	struct selection selection = select_settings(device, ALL_GROUPS, name);
	int err = 0;

	*answer = (struct setting_answer){ .present = true };
	if (selection.first)
		err = change(&selection, name, value, answer);
	else if (selection.known)
		conclude(answer, OUTCOME_UNSUPPORTED,
			 human_format("%s does not support %s", device, name));
	else
		conclude(answer, OUTCOME_UNKNOWN,
			 human_format("'%s' is not a device setting, nor a private flag of %s",
				      name, device));
	free(selection.config.items);
	if (err != -EPERM || !geteuid())
		return 0;
	setting_answer_free(answer);
	return sgen_fail(error, -EOPNOTSUPP, "cannot set %s on %s, which takes root", name, device);
}

static int restore_group(const struct config *saved, enum group_id group, struct sgen_error *error)
{
	struct config present = config_read(saved->device, BIT(group));
	const struct device_setting *old;
	struct device_setting *setting;
	char extack[EXTACK_TEXT];
	const char *name = NULL;
	int err;

	for_each_item(setting, &present) {
		for_each_item(old, saved) {
			if (old->id != setting->id || strcmp(old->name, setting->name) ||
			    old->group != group || old->wanted == setting->wanted || old->fixed ||
			    setting->fixed)
				continue;
			setting->wanted = old->wanted;
			setting->pending = true;
			name = old->name;
		}
	}
	err = write_explained(&present, group, extack);
	if (err)
		sgen_fail(error, err, "cannot put %s of %s back as it was: %.150s", name,
			  saved->device, *extack ? extack : strerror(-err));
	free(present.items);
	return err;
}

int settings_restore(const struct config *saved, unsigned int groups, struct sgen_error *error)
{
	enum group_id group;
	int err = 0;

	for (group = 0; group < GROUPS; group++)
		if (groups & BIT(group))
			err = restore_group(saved, group, error) ?: err;
	return err;
}
