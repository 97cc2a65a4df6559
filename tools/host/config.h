/* SPDX-License-Identifier: GPL-2.0 */
/* The settings of a device in this namespace.  One table serves to record and to change them. */
#ifndef SGEN_HOST_CONFIG_H
#define SGEN_HOST_CONFIG_H

#include "lib/netlink.h"
#include "model/device_setting.h"
#include "model/host_snapshot.h"

#define SETTING_NAME 48

/* The settings that one request reads or writes.  They are restored in this order. */
enum group_id {
	GROUP_XDP,
	GROUP_MTU,
	GROUP_OFFLOADS,
	GROUP_PRIVATE_FLAGS,
	GROUP_CHANNELS,
	GROUP_RINGS,
	GROUP_COALESCE,
	GROUP_BQL,
	GROUP_QDISC,
	GROUP_LINK,
	GROUP_PAUSE,
	GROUPS
};

#define ALL_GROUPS (BIT(GROUPS) - 1)

struct device_setting {
	enum group_id group;
	char name[SETTING_NAME]; /* for --set; each queue's BQL limit has the same */
	char key[SETTING_NAME]; /* in its group's map in a result */
	u32 id; /* its attribute, its bit or its queue */
	u64 value;
	u64 wanted; /* An offload can be wanted and yet be off, for lack of another. */
	struct integer least;
	struct integer most;
	bool is_switch;
	bool fixed;
	bool pending; /* config_write() is to ask for `wanted`. */
};

struct config {
	char device[IFNAMSIZ];
	struct device_setting *items;
	size_t count;
};

#define for_each_pending(setting, config, id) \
	for_each_item(setting, config)        \
		if (setting->pending && setting->group == (id))

/* config.c.  What the device does not have is left out.  The caller frees `items`. */
struct config config_read(const char *device, unsigned int groups);
/* Ask for the group's pending settings together.  Returns 0 or a negative errno. */
int config_write(const struct config *config, enum group_id group, char extack[EXTACK_TEXT]);
/* Returns the new setting, which lasts until the next. */
struct device_setting *config_add(struct config *config, enum group_id group, const char *key,
				  u32 id, u64 value);
/* The key of one of the group's rows in the table, or NULL after the last */
const char *config_key(enum group_id group, unsigned int place);
/* Names are compared in lower case, and with dashes for underscores. */
char *normalise_setting_name(char *name);
/* Is it in the table, whether or not any device has it? */
bool is_setting_name(const char *name);

/* setting.c.  @value is NULL to read the setting.  It fails only for lack of privilege. */
int setting_change(const char *device, const char *name, const char *value,
		   struct setting_answer *answer, struct sgen_error *error);
/* "max" gives SGEN_NEVER. */
int setting_parse_value(const char *name, const char *text, u64 *value, struct sgen_error *error);
/* Write back whatever differs from @saved in these groups.  It goes on after a failure. */
int settings_restore(const struct config *saved, unsigned int groups, struct sgen_error *error);

/* link.c, bql.c, root_qdisc.c and xdp.c have the groups that are not ethtool's. */
void link_read(struct config *config, enum group_id group);
int link_write(const struct config *config, enum group_id group, char extack[EXTACK_TEXT]);
void bql_read(struct config *config, enum group_id group);
int bql_write(const struct config *config, enum group_id group, char extack[EXTACK_TEXT]);
void root_qdisc_read(struct config *config, enum group_id group);
int root_qdisc_write(const struct config *config, enum group_id group, char extack[EXTACK_TEXT]);
int root_qdisc_parse(const char *text, u64 *value, struct sgen_error *error);
const char *root_qdisc_name(u64 value);
void xdp_read(struct config *config, enum group_id group);
int xdp_write(const struct config *config, enum group_id group, char extack[EXTACK_TEXT]);

#endif
