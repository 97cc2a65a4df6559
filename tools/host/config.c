// SPDX-License-Identifier: GPL-2.0
/* The table of device settings, and those of them that ethtool's netlink interface has */
#include "config.h"
#include "devices.h"
#include "lib/os.h"

#include <linux/ethtool_netlink.h>

/* Every ethtool message has its header as the same attribute. */
#define ETHTOOL_HEADER ETHTOOL_A_RINGS_HEADER

static void ethtool_read(struct config *config, enum group_id group);
static int ethtool_write(const struct config *config, enum group_id group, char *extack);

/* clang-format off */
#define ETHTOOL(kind) .read = ethtool_read, .write = ethtool_write, \
	.get = ETHTOOL_MSG_##kind##_GET, .set = ETHTOOL_MSG_##kind##_SET
#define MAP(member) .map = offsetof(struct device, member)

static const struct group {
	const char *prefix; /* It makes a name of a key. */
	void (*read)(struct config *config, enum group_id group);
	int (*write)(const struct config *config, enum group_id group, char *extack);
	u8 get;
	u8 set;
	u16 bitset; /* The group is this one attribute, and the kernel names its bits. */
	size_t map; /* where struct device records it, if that is in a map */
} groups[GROUPS] = {
	[GROUP_XDP] = { "", xdp_read, xdp_write },
	[GROUP_MTU] = { "", link_read, link_write },
	[GROUP_OFFLOADS] = { "", ETHTOOL(FEATURES), ETHTOOL_A_FEATURES_WANTED },
	[GROUP_PRIVATE_FLAGS] = { "", ETHTOOL(PRIVFLAGS), ETHTOOL_A_PRIVFLAGS_FLAGS,
				  MAP(private_flags) },
	[GROUP_CHANNELS] = { "channels-", ETHTOOL(CHANNELS), MAP(channels) },
	[GROUP_RINGS] = { "ring-", ETHTOOL(RINGS), MAP(rings) },
	[GROUP_COALESCE] = { "", ETHTOOL(COALESCE), MAP(coalesce) },
	[GROUP_BQL] = { "bql-", bql_read, bql_write, MAP(bql) },
	[GROUP_QDISC] = { "", root_qdisc_read, root_qdisc_write },
	[GROUP_LINK] = { "", link_read, link_write },
	[GROUP_PAUSE] = { "pause-", ETHTOOL(PAUSE), MAP(pause) },
};

#define RING(key, id, ...) { GROUP_RINGS, key, ETHTOOL_A_RINGS_##id, __VA_ARGS__ }
#define CHANNELS(key, id) \
	{ GROUP_CHANNELS, key, ETHTOOL_A_CHANNELS_##id##_COUNT, ETHTOOL_A_CHANNELS_##id##_MAX }
#define COALESCE(key, id) { GROUP_COALESCE, key, ETHTOOL_A_COALESCE_##id }

/* The keys are ethtool's words.  An attribute of one byte is a switch. */
static const struct row {
	enum group_id group;
	const char *key;
	u16 attribute;
	u16 maximum;
} rows[] = {
	RING("rx", RX, ETHTOOL_A_RINGS_RX_MAX),
	RING("rx-mini", RX_MINI, ETHTOOL_A_RINGS_RX_MINI_MAX),
	RING("rx-jumbo", RX_JUMBO, ETHTOOL_A_RINGS_RX_JUMBO_MAX),
	RING("tx", TX, ETHTOOL_A_RINGS_TX_MAX),
	RING("rx-buf-len", RX_BUF_LEN),
	RING("cqe-size", CQE_SIZE),
	RING("tx-push", TX_PUSH),
	CHANNELS("rx", RX),
	CHANNELS("tx", TX),
	CHANNELS("other", OTHER),
	CHANNELS("combined", COMBINED),
	COALESCE("adaptive-rx", USE_ADAPTIVE_RX),
	COALESCE("adaptive-tx", USE_ADAPTIVE_TX),
	COALESCE("rx-usecs", RX_USECS),
	COALESCE("rx-frames", RX_MAX_FRAMES),
	COALESCE("rx-usecs-irq", RX_USECS_IRQ),
	COALESCE("rx-frames-irq", RX_MAX_FRAMES_IRQ),
	COALESCE("tx-usecs", TX_USECS),
	COALESCE("tx-frames", TX_MAX_FRAMES),
	COALESCE("tx-usecs-irq", TX_USECS_IRQ),
	COALESCE("tx-frames-irq", TX_MAX_FRAMES_IRQ),
	COALESCE("stats-block-usecs", STATS_BLOCK_USECS),
	COALESCE("pkt-rate-low", PKT_RATE_LOW),
	COALESCE("rx-usecs-low", RX_USECS_LOW),
	COALESCE("rx-frames-low", RX_MAX_FRAMES_LOW),
	COALESCE("tx-usecs-low", TX_USECS_LOW),
	COALESCE("tx-frames-low", TX_MAX_FRAMES_LOW),
	COALESCE("pkt-rate-high", PKT_RATE_HIGH),
	COALESCE("rx-usecs-high", RX_USECS_HIGH),
	COALESCE("rx-frames-high", RX_MAX_FRAMES_HIGH),
	COALESCE("tx-usecs-high", TX_USECS_HIGH),
	COALESCE("tx-frames-high", TX_MAX_FRAMES_HIGH),
	COALESCE("sample-interval", RATE_SAMPLE_INTERVAL),
	COALESCE("cqe-mode-rx", USE_CQE_MODE_RX),
	COALESCE("cqe-mode-tx", USE_CQE_MODE_TX),
	{ GROUP_PAUSE, "autoneg", ETHTOOL_A_PAUSE_AUTONEG },
	{ GROUP_PAUSE, "rx", ETHTOOL_A_PAUSE_RX },
	{ GROUP_PAUSE, "tx", ETHTOOL_A_PAUSE_TX },
	{ GROUP_BQL, "limit_max" },
	{ GROUP_BQL, "limit_min" },
	{ GROUP_BQL, "hold_time" },
};

/* clang-format on */

const char *config_key(enum group_id group, unsigned int place)
{
	const struct row *row;

	for (row = rows; row < rows + ARRAY_SIZE(rows); row++)
		if (row->group == group && !place--)
			return row->key;
	return NULL;
}

char *normalise_setting_name(char *name)
{
	char *c;

	for (c = name; *c; c++)
		*c = *c == '_' ? '-' : tolower(*c);
	return name;
}

static char *name_of(enum group_id group, const char *key, char name[SETTING_NAME])
{
	scnprintf(name, SETTING_NAME, "%s%s", groups[group].prefix, key);
	return normalise_setting_name(name);
}

bool is_setting_name(const char *name)
{
	char known[SETTING_NAME];
	const struct row *row;

	for (row = rows; row < rows + ARRAY_SIZE(rows); row++)
		if (!strcmp(name, name_of(row->group, row->key, known)))
			return true;
	return false;
}

struct device_setting *config_add(struct config *config, enum group_id group, const char *key,
				  u32 id, u64 value)
{
	struct device_setting *setting;

	config->items = make_room(config->items, config->count, sizeof(*setting));
	setting = &config->items[config->count++];
	*setting = (struct device_setting){ group, .id = id, .value = value, .wanted = value };
	strscpy(setting->key, key, sizeof(setting->key));
	name_of(group, key, setting->name);
	return setting;
}

struct reading {
	struct config *config;
	enum group_id group;
};

static int add_rows(const struct nlmsghdr *message, void *context)
{
	const struct attributes reply = netlink_parse(message, GENL_HDRLEN);
	const struct reading *reading = context;
	struct device_setting *setting;
	const struct row *row;

	for (row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		const struct nlattr *value = reply.at[row->attribute];

		if (row->group != reading->group || !value)
			continue;
		setting = config_add(reading->config, row->group, row->key, row->attribute,
				     netlink_number(value));
		setting->is_switch = mnl_attr_get_payload_len(value) == sizeof(u8);
		if (row->maximum)
			setting->most = count_of(netlink_number(reply.at[row->maximum]));
	}
	return MNL_CB_OK;
}

/* A bitset without a mask lists only the bits that are set. */
static u64 listed_bits(const struct nlattr *bitset)
{
	const struct nlattr *list = netlink_parse_nested(bitset, 0).at[ETHTOOL_A_BITSET_BITS], *bit;
	u64 bits = 0, index;

	if (!list)
		return 0;
	mnl_attr_for_each_nested(bit, list) {
		index = netlink_number(netlink_parse_nested(bit, 0).at[ETHTOOL_A_BITSET_BIT_INDEX]);
		bits |= index < 64 ? BIT_ULL(index) : 0;
	}
	return bits;
}

static void add_bits(const struct reading *reading, const struct nlattr *bitset)
{
	const struct nlattr *list = netlink_parse_nested(bitset, 0).at[ETHTOOL_A_BITSET_BITS], *bit;

	if (!list)
		return;
	mnl_attr_for_each_nested(bit, list) {
		const struct attributes about = netlink_parse_nested(bit, 0);
		const char *name = netlink_text(about.at[ETHTOOL_A_BITSET_BIT_NAME]);
		u64 index = netlink_number(about.at[ETHTOOL_A_BITSET_BIT_INDEX]);
		bool set = about.at[ETHTOOL_A_BITSET_BIT_VALUE];

		if (!*name || index >= 64)
			continue;
		config_add(reading->config, reading->group, name, index, set)->is_switch = true;
	}
}

static int add_private_flags(const struct nlmsghdr *message, void *reading)
{
	add_bits(reading, netlink_parse(message, GENL_HDRLEN).at[ETHTOOL_A_PRIVFLAGS_FLAGS]);
	return MNL_CB_OK;
}

/* The first bitset names every feature, and says which can be changed. */
static int add_features(const struct nlmsghdr *message, void *context)
{
	const struct attributes reply = netlink_parse(message, GENL_HDRLEN);
	u64 wanted = listed_bits(reply.at[ETHTOOL_A_FEATURES_WANTED]);
	u64 active = listed_bits(reply.at[ETHTOOL_A_FEATURES_ACTIVE]);
	const struct reading *reading = context;
	struct device_setting *setting;

	add_bits(reading, reply.at[ETHTOOL_A_FEATURES_HW]);
	for_each_item(setting, reading->config) {
		if (setting->group != GROUP_OFFLOADS)
			continue;
		setting->fixed = !setting->value;
		setting->value = active >> setting->id & 1;
		setting->wanted = wanted >> setting->id & 1;
	}
	return MNL_CB_OK;
}

static int begin_ethtool(struct netlink_request *request, u8 command, const char *device)
{
	int err = netlink_begin_generic(request, ETHTOOL_GENL_NAME, command, 0);
	struct nlattr *header = mnl_attr_nest_start(&request->message, ETHTOOL_HEADER);

	mnl_attr_put_strz(&request->message, ETHTOOL_A_HEADER_DEV_NAME, device);
	mnl_attr_nest_end(&request->message, header);
	return err;
}

static void ethtool_read(struct config *config, enum group_id group)
{
	mnl_cb_t add = group == GROUP_OFFLOADS ? add_features : add_private_flags;
	struct reading reading = { config, group };
	struct netlink_request request;

	if (!begin_ethtool(&request, groups[group].get, config->device))
		netlink_ask(NETLINK_GENERIC, &request, groups[group].bitset ? add : add_rows,
			    &reading);
}

static void put_bits(struct nlmsghdr *message, const struct config *config, enum group_id group)
{
	struct nlattr *bitset = mnl_attr_nest_start(message, groups[group].bitset);
	struct nlattr *list = mnl_attr_nest_start(message, ETHTOOL_A_BITSET_BITS), *bit;
	const struct device_setting *setting;

	for_each_pending(setting, config, group) {
		bit = mnl_attr_nest_start(message, ETHTOOL_A_BITSET_BITS_BIT);
		mnl_attr_put_u32(message, ETHTOOL_A_BITSET_BIT_INDEX, setting->id);
		if (setting->wanted)
			mnl_attr_put(message, ETHTOOL_A_BITSET_BIT_VALUE, 0, "");
		mnl_attr_nest_end(message, bit);
	}
	mnl_attr_nest_end(message, list);
	mnl_attr_nest_end(message, bitset);
}

static void put_rows(struct nlmsghdr *message, const struct config *config, enum group_id group)
{
	const struct device_setting *setting;

	for_each_pending(setting, config, group) {
		if (setting->is_switch)
			mnl_attr_put_u8(message, setting->id, setting->wanted);
		else
			mnl_attr_put_u32(message, setting->id, setting->wanted);
	}
}

static int ethtool_write(const struct config *config, enum group_id group, char *extack)
{
	struct netlink_request request;
	int err = begin_ethtool(&request, groups[group].set, config->device);

	(groups[group].bitset ? put_bits : put_rows)(&request.message, config, group);
	return err ?: netlink_change(NETLINK_GENERIC, &request, extack);
}

struct config config_read(const char *device, unsigned int which)
{
	struct config config = {};
	enum group_id group;

	strscpy(config.device, device, sizeof(config.device));
	for (group = 0; group < GROUPS; group++)
		if (which & BIT(group))
			groups[group].read(&config, group);
	return config;
}

int config_write(const struct config *config, enum group_id group, char extack[EXTACK_TEXT])
{
	const struct device_setting *setting;

	*extack = '\0';
	for_each_pending(setting, config, group)
		return groups[group].write(config, group, extack);
	return 0;
}

/* A queue's BQL limit is recorded by itself only if it is not the same as the first queue's. */
static void record(struct count_map *map, const struct device_setting *setting)
{
	const struct integer *first = count_map_get(map, setting->key);
	char key[2 * SETTING_NAME];

	if (first->present && (u64)first->value == setting->value)
		return;
	if (first->present)
		scnprintf(key, sizeof(key), "tx-%u/%s", setting->id, setting->key);
	*count_map_append(map) = (struct count_map_entry){
		text_mended(first->present ? key : setting->key),
		count_of(setting->value),
	};
}

void add_settings(struct device *device)
{
	unsigned int which = ALL_GROUPS & ~(BIT(GROUP_XDP) | BIT(GROUP_MTU) | BIT(GROUP_QDISC) |
					    BIT(GROUP_LINK));
	struct config config = config_read(text_of(device->name), which);
	const struct device_setting *setting;

	for_each_item(setting, &config) {
		device->offloads.present |= setting->group == GROUP_OFFLOADS;
		if (groups[setting->group].map)
			record((void *)device + groups[setting->group].map, setting);
		else if (setting->value)
			*text_list_append(&device->offloads) = text_mended(setting->key);
	}
	free(config.items);
}
