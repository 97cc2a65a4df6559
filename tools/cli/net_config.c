// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include "commands.h"
#include "lib/file.h"

#define FILE_NAME "net.config"

static const char *const names[NET_VARIABLES] = {
	"NETIF", "REMOTE_TYPE", "REMOTE_ARGS", "LOCAL_V4", "REMOTE_V4", "LOCAL_V6", "REMOTE_V6",
};

/* The kernel's shell tests need quotes where its Python tests keep them, so both occur. */
static int set(struct net_config *config, enum net_variable id, const char *text,
	       struct sgen_error *error)
{
	char copy[NET_CONFIG_TEXT], *value;
	size_t len;

	if (strlen(text) >= sizeof(copy))
		return sgen_fail(error, -E2BIG, "%s is longer than %zu bytes", names[id],
				 sizeof(copy) - 1);
	strscpy(copy, text, sizeof(copy));
	value = strim(copy);
	len = strlen(value);
	if (*value == '"' || *value == '\'') {
		if (len < 2 || value[len - 1] != *value)
			return sgen_fail(error, -EINVAL, "%s lacks its closing quote", names[id]);
		value[len - 1] = '\0';
		value = strim(value + 1);
	}
	strscpy(config->values[id], human_name(value).text, NET_CONFIG_TEXT);
	return 0;
}

static int parse(struct net_config *config, char *text, struct sgen_error *error)
{
	unsigned int number, id;
	char *line, *name;

	for (number = 1; (line = strsep(&text, "\n")); number++) {
		line = strim(strsep(&line, "#"));
		if (!*line)
			continue;
		name = strim(strsep(&line, "="));
		if (!line)
			return sgen_fail(error, -EINVAL, FILE_NAME ": line %u is not NAME=VALUE",
					 number);
		if (!strncmp(name, "export ", strlen("export ")))
			name = strim(name + strlen("export "));
		for (id = 0; id < NET_VARIABLES; id++)
			if (!strcasecmp(name, names[id]) && set(config, id, line, error))
				return error->code;
	}
	return 0;
}

/* As in the kernel's tests, the file overrides the environment. */
static int load(struct net_config *config, struct sgen_error *error)
{
	unsigned int id;
	char *text;
	size_t len;
	int fd;

	for (id = 0; id < NET_VARIABLES; id++)
		if (set(config, id, getenv(names[id]) ?: "", error))
			return error->code;
	fd = open(FILE_NAME, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT)
		return 0;
	text = fd < 0 ? NULL : file_read(fd, SZ_64K, &len);
	if (!text)
		sgen_fail_errno(error, -errno, "cannot read " FILE_NAME);
	else if (strlen(text) != len)
		sgen_fail(error, -EINVAL, FILE_NAME " is not text in ASCII or UTF-8");
	else
		parse(config, without_bom(text), error);
	free(text);
	close(fd);
	return error->code;
}

static int name_peer(struct net_config *config, struct sgen_error *error)
{
	const char *type = config->values[REMOTE_TYPE];
	bool ssh = !strcasecmp(type, "ssh");
	enum net_variable id;

	for (id = NETIF; id <= REMOTE_ARGS; id++)
		if (!*config->values[id])
			return sgen_fail(error, -EINVAL,
					 "no peer is named, and %s is in neither the environment nor %s",
					 names[id], FILE_NAME);
	if (!ssh && strcasecmp(type, "netns"))
		return sgen_fail(error, -EINVAL, "REMOTE_TYPE is '%.40s'; it can be ssh or netns",
				 type);
	scnprintf(config->peer, sizeof(config->peer), "%s:%s", ssh ? "ssh" : "netns",
		  config->values[REMOTE_ARGS]);
	return 0;
}

/* IPv6 comes first, as in the kernel's tests. */
static int choose_addresses(struct options *options, struct sgen_error *error)
{
	struct net_config *config = &options->net_config;
	const char *own = options->to ?: options->bind;
	bool ipv6 = options->family ? options->family == AF_INET6 : *config->values[REMOTE_V6];
	const char *local, *remote;
	struct addresses found;

	if (own && resolve(own, options->family, -1, 0, &found, error))
		return error->code;
	if (own && found.list[0].family != SGEN_FAMILY_ANY)
		ipv6 = found.list[0].family == SGEN_FAMILY_IPV6;
	local = config->values[ipv6 ? LOCAL_V6 : LOCAL_V4];
	remote = config->values[ipv6 ? REMOTE_V6 : REMOTE_V4];
	if (!*remote && !options->to)
		return sgen_fail(error, -EINVAL, "no peer is named, and %s is not set",
				 ipv6			? "REMOTE_V6" :
				 options->family || own ? "REMOTE_V4" :
							  "REMOTE_V4 or REMOTE_V6");
	options->to = options->to ?: remote;
	if (*local && !options->bind)
		options->bind = local;
	return 0;
}

/* qualify tests both families, which a bound address would prevent. */
static int list_addresses(struct options *options, struct sgen_error *error)
{
	struct net_config *config = &options->net_config;
	const char *ipv4 = config->values[REMOTE_V4], *ipv6 = config->values[REMOTE_V6];

	if (options->to)
		return 0;
	if (!*ipv4 || !*ipv6 || options->family || options->bind)
		return choose_addresses(options, error);
	scnprintf(config->addresses, sizeof(config->addresses), "%s,%s", ipv4, ipv6);
	options->to = config->addresses;
	return 0;
}

int net_config_apply(struct options *options, struct sgen_error *error)
{
	struct sgen_settings *settings = &options->test.settings;
	bool qualifies = options->command->kind & FOR_QUALIFY;
	struct net_config *config = &options->net_config;

	if (!(qualifies || options->command->kind & FOR_ONE_PEER) || options->operand_count ||
	    options->loop || options->qualify.list)
		return 0;
	if (load(config, error) || !(*config->values[NETIF] || *config->values[REMOTE_TYPE]))
		return error->code;
	if (name_peer(config, error) ||
	    (qualifies ? list_addresses : choose_addresses)(options, error))
		return error->code;
	options->operands[options->operand_count++] = config->peer;
	if (*settings->device)
		return 0;
	if (!if_nametoindex(config->values[NETIF]))
		return sgen_fail(error, -ENODEV, "NETIF: there is no interface named '%.40s'",
				 config->values[NETIF]);
	return sgen_setting_parse(settings, SGEN_SETTING_device, config->values[NETIF], error);
}
