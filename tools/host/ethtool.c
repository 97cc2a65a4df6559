// SPDX-License-Identifier: GPL-2.0
/* By ioctl, since netlink gives neither the driver's name nor its own statistics */
#include "collectors.h"
#include "host.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>

/* The kernel writes as many strings as there are by then, whatever room it is given. */
#define SPARE_STRINGS 16384
#define FEATURE_BLOCKS 8

static bool ask_ethtool(const char *device, void *command)
{
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = { .ifr_data = command };
	bool answered;

	if (fd < 0)
		return false;
	strscpy(request.ifr_name, device, sizeof(request.ifr_name));
	answered = !ioctl(fd, SIOCETHTOOL, &request);
	close(fd);
	return answered;
}

bool probe_driver(const char *device, char driver[PROBE_NAME])
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };

	ask_ethtool(device, &info);
	strscpy(driver, info.driver, PROBE_NAME);
	return *driver;
}

bool probe_bus(const char *device, char bus[PROBE_NAME])
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };

	ask_ethtool(device, &info);
	strscpy(bus, info.bus_info, PROBE_NAME);
	return *bus;
}

bool probe_takes_pages(const char *device)
{
	struct ethtool_value gather = { ETHTOOL_GSG }, checksum = { ETHTOOL_GTXCSUM };

	return ask_ethtool(device, &gather) && gather.data && ask_ethtool(device, &checksum) &&
	       checksum.data;
}

/* Its `len` is 0 if the device has none. */
static struct ethtool_gstrings *read_strings(const char *device, u32 set, u32 expected)
{
	struct ethtool_gstrings *strings;

	strings = allocate(sizeof(*strings) + ((size_t)expected + SPARE_STRINGS) * ETH_GSTRING_LEN);
	*strings = (struct ethtool_gstrings){ ETHTOOL_GSTRINGS, set };
	if (!ask_ethtool(device, strings))
		strings->len = 0;
	return strings;
}

/* The kernel's strings need not end, and a driver's may hold any byte. */
static const char *tidy(const void *string, char text[ETH_GSTRING_LEN + 1])
{
	char *c;

	scnprintf(text, ETH_GSTRING_LEN + 1, "%.*s", ETH_GSTRING_LEN, (const char *)string);
	for (c = text; *c; c++)
		*c = isascii(*c) && isprint(*c) ? *c : '?';
	return strim(text);
}

json_t *read_driver_counters(const char *name)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };
	struct ethtool_gstrings *names;
	char text[ETH_GSTRING_LEN + 1];
	struct ethtool_stats *stats;
	json_t *counters = NULL;
	u32 i;

	if (!ask_ethtool(name, &info) || !info.n_stats)
		return NULL;
	names = read_strings(name, ETH_SS_STATS, info.n_stats);
	stats = allocate(sizeof(*stats) + ((size_t)info.n_stats + SPARE_STRINGS) * sizeof(u64));
	stats->cmd = ETHTOOL_GSTATS;
	if (ask_ethtool(name, stats) && stats->n_stats == names->len)
		counters = json_object();
	for (i = 0; counters && i < names->len; i++)
		set_count(counters, tidy(names->data + i * ETH_GSTRING_LEN, text), stats->data[i]);
	free(stats);
	free(names);
	return counters;
}

static json_t *read_offloads(const char *name)
{
	struct ethtool_gstrings *names = read_strings(name, ETH_SS_FEATURES, 0);
	struct ethtool_gfeatures *features;
	char text[ETH_GSTRING_LEN + 1];
	json_t *list = NULL;
	u32 i;

	features = allocate(sizeof(*features) + FEATURE_BLOCKS * sizeof(*features->features));
	*features = (struct ethtool_gfeatures){ ETHTOOL_GFEATURES, FEATURE_BLOCKS };
	if (ask_ethtool(name, features))
		list = json_array();
	for (i = 0; list && i < min(names->len, 32U * FEATURE_BLOCKS); i++)
		if (features->features[i / 32].active & BIT(i % 32))
			json_array_append_new(list,
					      json_string(tidy(names->data + i * ETH_GSTRING_LEN,
							       text)));
	free(features);
	free(names);
	return list;
}

static void add_link(json_t *device)
{
	struct ethtool_link_settings *link = allocate(sizeof(*link) + 3 * INT8_MAX * sizeof(u32));
	const char *name = word(device, "name");
	bool known;

	/* The first answer only tells how long the masks are, as a negative number. */
	link->cmd = ETHTOOL_GLINKSETTINGS;
	known = ask_ethtool(name, link);
	link->link_mode_masks_nwords = -link->link_mode_masks_nwords;
	known = known && ask_ethtool(name, link);
	if (known && link->speed && link->speed != U16_MAX && link->speed != (u32)SPEED_UNKNOWN)
		set_count(device, "speed_bits_per_second", link->speed * 1000000ULL);
	if (known && link->duplex <= DUPLEX_FULL)
		set_text(device, "duplex", link->duplex == DUPLEX_FULL ? "full" : "half");
	free(link);
}

void add_ethtool_facts(json_t *device)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };
	const char *name = word(device, "name");
	char text[ETH_GSTRING_LEN + 1];

	ask_ethtool(name, &info);
	set_text(device, "driver", tidy(info.driver, text));
	set_text(device, "driver_version", tidy(info.version, text));
	if (!has(device, "kind")) {
		set_text(device, "firmware", tidy(info.fw_version, text));
		set_text(device, "bus", tidy(info.bus_info, text));
	}
	add_link(device);
	json_object_set_new(device, "offloads", read_offloads(name));
}
