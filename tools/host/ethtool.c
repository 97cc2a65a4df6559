// SPDX-License-Identifier: GPL-2.0
/* This uses the ioctl, since netlink gives neither the driver's name nor its own statistics. */
#include "collectors.h"
#include "devices.h"
#include "host.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>

/* The kernel writes as many strings as there are by then, whatever room it is given. */
#define SPARE_STRINGS 16384
#define FEATURE_BLOCKS 8

/* The kernel's strings need not end, and a driver's may hold any byte. */
static struct text tidy(const void *string)
{
	char text[ETH_GSTRING_LEN + 1], *c;

	scnprintf(text, sizeof(text), "%.*s", ETH_GSTRING_LEN, (const char *)string);
	for (c = text; *c; c++)
		*c = isascii(*c) && isprint(*c) ? *c : '?';
	return text_unless_empty(strim(text));
}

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

struct text probe_driver(const char *device)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };

	ask_ethtool(device, &info);
	return tidy(info.driver);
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

struct count_map read_driver_counters(const char *name)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };
	struct ethtool_gstrings *names;
	struct ethtool_stats *stats;
	struct count_map counters = {};
	u32 i;

	if (!ask_ethtool(name, &info) || !info.n_stats)
		return counters;
	names = read_strings(name, ETH_SS_STATS, info.n_stats);
	stats = allocate(sizeof(*stats) + ((size_t)info.n_stats + SPARE_STRINGS) * sizeof(u64));
	stats->cmd = ETHTOOL_GSTATS;
	counters.present = ask_ethtool(name, stats) && stats->n_stats == names->len;
	for (i = 0; counters.present && i < names->len; i++)
		*count_map_append(&counters) = (struct count_map_entry){
			tidy(names->data + i * ETH_GSTRING_LEN),
			counter_of(stats->data[i]),
		};
	free(stats);
	free(names);
	return counters;
}

bool read_queue_counts(const char *name, u32 *rx, u32 *tx)
{
	struct ethtool_channels channels = { .cmd = ETHTOOL_GCHANNELS };

	ask_ethtool(name, &channels);
	*rx = channels.combined_count + channels.rx_count;
	*tx = channels.combined_count + channels.tx_count;
	return *rx && *tx;
}

static struct text_list read_offloads(const char *name)
{
	struct ethtool_gstrings *names = read_strings(name, ETH_SS_FEATURES, 0);
	struct ethtool_gfeatures *features;
	struct text_list list = {};
	u32 i;

	features = allocate(sizeof(*features) + FEATURE_BLOCKS * sizeof(*features->features));
	*features = (struct ethtool_gfeatures){ ETHTOOL_GFEATURES, FEATURE_BLOCKS };
	list.present = ask_ethtool(name, features);
	for (i = 0; list.present && i < min(names->len, 32U * FEATURE_BLOCKS); i++)
		if (features->features[i / 32].active & BIT(i % 32) &&
		    names->data[i * ETH_GSTRING_LEN])
			*text_list_append(&list) = tidy(names->data + i * ETH_GSTRING_LEN);
	free(features);
	free(names);
	return list;
}

static void add_link(struct device *device)
{
	struct ethtool_link_settings *link = allocate(sizeof(*link) + 3 * INT8_MAX * sizeof(u32));
	const char *name = text_of(device->name);
	bool known;

	/* The first answer only tells how long the masks are, as a negative number. */
	link->cmd = ETHTOOL_GLINKSETTINGS;
	known = ask_ethtool(name, link);
	link->link_mode_masks_nwords = -link->link_mode_masks_nwords;
	known = known && ask_ethtool(name, link);
	if (known && link->speed && link->speed != U16_MAX && link->speed != (u32)SPEED_UNKNOWN)
		device->speed_bits_per_second = count_of(link->speed * 1000000ULL);
	if (known && link->duplex <= DUPLEX_FULL)
		device->duplex = text_new(link->duplex == DUPLEX_FULL ? "full" : "half");
	free(link);
}

void add_ethtool_info(struct device *device)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };
	const char *name = text_of(device->name);

	ask_ethtool(name, &info);
	device->driver = tidy(info.driver);
	device->driver_version = tidy(info.version);
	if (!device->kind.chars) {
		device->firmware = tidy(info.fw_version);
		device->bus = tidy(info.bus_info);
	}
	add_link(device);
	device->offloads = read_offloads(name);
}
