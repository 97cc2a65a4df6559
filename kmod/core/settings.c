// SPDX-License-Identifier: GPL-2.0
#include "cpulist.h"
#include "header.h"
#include "payload.h"
#include "settings.h"

static const struct sgen_word protocols[] = {
#define SGEN_PROTOCOL(id, name, ...) { #name, SGEN_##id },
#include "protocol_table.h"
	{},
};

static const struct sgen_word roles[] = {
#define SGEN_ROLE(id, name, ...) { #name, SGEN_##id },
#include "role_table.h"
	{},
};

static const struct sgen_word datapaths[] = {
	{ "socket", SGEN_DATAPATH_SOCKET },
	{ "ip", SGEN_DATAPATH_IP },
	{ "driver", SGEN_DATAPATH_DRIVER },
	{},
};

static const struct sgen_word zerocopy_modes[] = {
	{ "auto", SGEN_ZEROCOPY_AUTO },
	{ "require", SGEN_ZEROCOPY_REQUIRE },
	{ "off", SGEN_ZEROCOPY_OFF },
	{},
};

static const struct sgen_word checksums[] = {
	{ "normal", SGEN_CHECKSUM_NORMAL },
	{ "zero", SGEN_CHECKSUM_ZERO },
	{ "bad", SGEN_CHECKSUM_BAD },
	{},
};

static const struct sgen_word headers[] = {
	{ "pktgen", SGEN_HEADER_PKTGEN },
	{ "iperf3", SGEN_HEADER_IPERF3 },
	{ "iperf3-64", SGEN_HEADER_IPERF3_64 },
	{ "iperf2", SGEN_HEADER_IPERF2 },
	{ "lmbench", SGEN_HEADER_LMBENCH },
	{ "none", SGEN_HEADER_NONE },
	{},
};

static const struct sgen_word payloads[] = {
	{ "pattern", SGEN_PAYLOAD_PATTERN },
	{ "zero", SGEN_PAYLOAD_ZERO },
	{ "random", SGEN_PAYLOAD_RANDOM },
	{ "unique", SGEN_PAYLOAD_UNIQUE },
	{},
};

static const struct sgen_word automatic[] = {
	{ "auto", SGEN_AUTO },
	{},
};

static const struct sgen_word durations[] = {
	{ "auto", SGEN_AUTO },
	{ "forever", SGEN_NEVER },
	{ "0", SGEN_NEVER },
	{},
};

static const struct sgen_word timeouts[] = {
	{ "never", SGEN_NEVER },
	{ "0", SGEN_NEVER },
	{},
};

static const struct sgen_word limits[] = {
	{ "none", SGEN_NEVER },
	{ "0", SGEN_NEVER },
	{},
};

static const struct sgen_word reconnections[] = {
	{ "never", 0 },
	{ "0", 0 },
	{},
};

static const struct sgen_word rates[] = {
	{ "0", 0 },
	{ "unlimited", 0 },
	{},
};

static const struct sgen_word segmentations[] = {
	{ "off", 1 }, { "auto", SGEN_AUTO }, { "on", SGEN_AUTO }, { "0", 1 }, {},
};

static const struct sgen_word hellos[] = {
	{ "auto", SGEN_AUTO }, { "on", 1 }, { "off", 0 }, { "1", 1 }, { "0", 0 }, {},
};

const struct sgen_word sgen_flag_words[] = {
	{ "0", 0 },   { "1", 1 },     { "off", 0 },  { "on", 1 }, { "no", 0 },
	{ "yes", 1 }, { "false", 0 }, { "true", 1 }, {},
};

const struct sgen_word sgen_switch_words[] = {
	{ "off", 0 }, { "on", 1 },    { "0", 0 },    { "1", 1 }, { "no", 0 },
	{ "yes", 1 }, { "false", 0 }, { "true", 1 }, {},
};

#define SGEN_QUANTITY(kind, least, most) \
	.type = SGEN_NUMBER, .unit = SGEN_UNIT_##kind, .min = (least), .max = (most)

const struct sgen_setting sgen_setting_table[SGEN_SETTINGS] = {
#define SGEN_SETTING(field, ...) \
	{ .name = #field, .offset = offsetof(struct sgen_settings, field), __VA_ARGS__ },
#include "settings_table.h"
};

static const char *word_for(const struct sgen_word *word, u64 value)
{
	for (; word && word->name; word++)
		if (word->value == value)
			return word->name;
	return NULL;
}

const char *sgen_datapath_name(u64 datapath)
{
	return word_for(datapaths, datapath);
}

int sgen_file_failed(const char *path, int code, struct sgen_error *error)
{
	if (code == -ENOENT)
		return sgen_fail(error, code, "file: there is no '%.100s'", path);
	if (code == -ESPIPE)
		return sgen_fail(error, -EINVAL,
				 "file: '%.100s' is not a file or block device with a page cache",
				 path);
	return sgen_fail_errno(error, code, "file: cannot open '%.100s'", path);
}

static int refuse_choice(const struct sgen_setting *setting, const char *text,
			 struct sgen_error *error)
{
	const struct sgen_word *word;
	char choices[80] = "";
	int len = 0;

	for (word = setting->words; word->name; word++)
		if (word_for(setting->words, word->value) == word->name)
			len += scnprintf(choices + len, sizeof(choices) - len, "%s%s",
					 len ? ", " : "", word->name);
	return sgen_fail(error, -EINVAL, "'%.40s' is not one of: %s", text, choices);
}

static int parse_number(const struct sgen_setting *setting, const char *text, u64 *field,
			struct sgen_error *error)
{
	char least[SGEN_QUANTITY_TEXT], most[SGEN_QUANTITY_TEXT];
	const struct sgen_word *word;
	u64 value, amount;
	int err;

	for (word = setting->words; word && word->name; word++) {
		if (!strcasecmp(text, word->name)) {
			*field = word->value;
			return 0;
		}
	}
	if (setting->type == SGEN_CHOICE)
		return refuse_choice(setting, text, error);

	err = sgen_quantity_parse(setting->unit, text, &value, error);
	if (err)
		return err;
	amount = value & ~SGEN_RATE_PPS;
	if (amount < setting->min || amount > setting->max)
		return sgen_fail(error, -ERANGE, "'%.40s' is outside the range %s to %s", text,
				 sgen_quantity_format(setting->unit, setting->min, least),
				 sgen_quantity_format(setting->unit, setting->max, most));
	*field = value;
	return 0;
}

static noinline int parse_size(const char *text, struct sgen_settings *settings,
			       struct sgen_error *error)
{
	char shown[SGEN_SETTING_TEXT];
	struct sgen_sizes sizes;

	if (sgen_sizes_meant(text)) {
		if (sgen_sizes_parse(&sizes, text, error))
			return error->code;
		if (sgen_sizes_format(&sizes, shown, sizeof(shown)) == sizeof(shown) - 1)
			return sgen_fail(error, -E2BIG,
					 "the list is too long when written in full");
		settings->size = sizes.largest;
		if (sizes.smallest < sizes.largest) {
			settings->sizes = sizes;
			return 0;
		}
	} else if (strchr(text, ',')) {
		return sgen_fail(error, -EINVAL,
				 "'%.40s': write one size without commas, or several with weights, as in 64:1,512:1",
				 text);
	} else if (parse_number(&sgen_setting_table[SGEN_SETTING_size], text, &settings->size,
				error)) {
		return error->code;
	}
	memset(&settings->sizes, 0, sizeof(settings->sizes));
	return 0;
}

static int parse_address(enum sgen_setting_id id, const char *text, struct sgen_address *field,
			 struct sgen_error *error)
{
	struct sgen_address address;
	int err;

	err = sgen_address_parse(text, &address, error);
	if (err)
		return err;
	if (id == SGEN_SETTING_accept_from) {
		if (address.has_port || address.family == SGEN_FAMILY_ANY)
			return sgen_fail(error, -EINVAL, "'%.48s' is not an address without a port",
					 text);
	} else if (id != SGEN_SETTING_bind && !address.has_port) {
		return sgen_fail(error, -EINVAL,
				 "'%.48s' has no port; write 192.0.2.1:5001 or [2001:db8::1]:5001",
				 text);
	}
	if (id == SGEN_SETTING_connect && (address.family == SGEN_FAMILY_ANY || !address.port))
		return sgen_fail(error, -EINVAL,
				 "'%.48s' needs an address, and a port other than 0", text);
	*field = address;
	return 0;
}

static int parse_name(const char *text, char *field, struct sgen_error *error)
{
	const char *c = text;

	while ((u8)*c > ' ' && *c != '/' && *c != ':' && *c != '\x7f')
		c++;
	if (*c || c - text >= IFNAMSIZ)
		return sgen_fail(error, -EINVAL, "'%.40s' is not a name of up to %d characters",
				 text, IFNAMSIZ - 1);
	strscpy(field, text, IFNAMSIZ);
	return 0;
}

static int parse_value(enum sgen_setting_id id, const char *text, void *field,
		       struct sgen_error *error)
{
	const struct sgen_setting *setting = &sgen_setting_table[id];
	bool unset = !strcasecmp(text, setting->initial);
	int err;

	if (id == SGEN_SETTING_size)
		return parse_size(text, container_of((u64 *)field, struct sgen_settings, size),
				  error);
	switch (setting->type) {
	case SGEN_ADDRESS:
		if (!unset)
			return parse_address(id, text, field, error);
		memset(field, 0, sizeof(struct sgen_address));
		return 0;
	case SGEN_NAME:
		return parse_name(unset ? "" : text, field, error);
	case SGEN_CPULIST:
	case SGEN_PATH:
		err = unset || setting->type == SGEN_PATH ?
			      0 :
			      sgen_cpulist_walk(text, NULL, NULL, error);
		if (!err)
			strscpy(field, unset ? "" : text, SGEN_SETTING_TEXT);
		return err;
	default:
		return parse_number(setting, text, field, error);
	}
}

int sgen_setting_parse(struct sgen_settings *settings, enum sgen_setting_id id, const char *text,
		       struct sgen_error *error)
{
	const struct sgen_setting *setting = &sgen_setting_table[id];
	char copy[SGEN_SETTING_TEXT + 2]; /* and a line ending */
	struct sgen_error cause;
	const char *value;

	strscpy(copy, text, sizeof(copy));
	value = strim(copy);
	if (strlen(text) >= sizeof(copy) || strlen(value) >= SGEN_SETTING_TEXT)
		return sgen_fail(error, -E2BIG, "%s: the value is longer than %d characters",
				 setting->name, SGEN_SETTING_TEXT - 1);
	/* An unset shell variable must not quietly lift a limit. */
	if (!*value && setting->type <= SGEN_NUMBER)
		return sgen_fail(error, -EINVAL, "%s: the value is empty; its default is %s",
				 setting->name, setting->initial);
	if (parse_value(id, *value ? value : setting->initial, (char *)settings + setting->offset,
			&cause))
		return sgen_fail(error, cause.code, "%s: %s", setting->name, cause.text);
	return 0;
}

char *sgen_setting_format(const struct sgen_settings *settings, enum sgen_setting_id id,
			  char text[SGEN_SETTING_TEXT])
{
	const struct sgen_setting *setting = &sgen_setting_table[id];
	const void *field = sgen_setting_value(settings, id);
	const char *word = setting->initial;
	const struct sgen_address *address;
	const u64 *number;

	if (id == SGEN_SETTING_size && settings->sizes.count) {
		sgen_sizes_format(&settings->sizes, text, SGEN_SETTING_TEXT);
		return text;
	}
	switch (setting->type) {
	case SGEN_ADDRESS:
		address = field;
		if (address->family != SGEN_FAMILY_NONE)
			return sgen_address_format(address, text);
		break;
	case SGEN_NAME:
	case SGEN_CPULIST:
	case SGEN_PATH:
		if (*(const char *)field)
			word = field;
		break;
	default:
		number = field;
		word = word_for(setting->words, *number);
		if (!word)
			return sgen_quantity_format(setting->unit, *number, text);
	}
	strscpy(text, word, SGEN_SETTING_TEXT);
	return text;
}

bool sgen_setting_is_set(const struct sgen_settings *settings, enum sgen_setting_id id)
{
	char text[SGEN_SETTING_TEXT];

	return strcmp(sgen_setting_format(settings, id, text), sgen_setting_table[id].initial);
}

bool sgen_setting_applies(enum sgen_protocol_id protocol, enum sgen_setting_id id)
{
	unsigned int only = sgen_setting_table[id].only;

	return !only || (only & BIT(protocol));
}

void sgen_setting_reset(struct sgen_settings *settings, enum sgen_setting_id id)
{
	struct sgen_error unused;

	sgen_setting_parse(settings, id, sgen_setting_table[id].initial, &unused);
}

void sgen_settings_init(struct sgen_settings *settings)
{
	unsigned int id;

	memset(settings, 0, sizeof(*settings));
	for (id = 0; id < SGEN_SETTINGS; id++)
		sgen_setting_reset(settings, id);
}
