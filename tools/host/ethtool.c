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

/* The usual table deals its entries out in turn, and `ethtool -X` calls that "equal N". */
void add_rss_table(struct device *device)
{
	struct ethtool_rxfh_indir size = { ETHTOOL_GRXFHINDIR }, *table;
	const char *name = text_of(device->name);
	bool equal = true;
	u32 queues = 0, i;
	size_t len;
	FILE *text;

	if (!ask_ethtool(name, &size) || !size.size)
		return;
	table = allocate(sizeof(*table) + size.size * sizeof(*table->ring_index));
	*table = size;
	if (ask_ethtool(name, table)) {
		for (i = 0; i < table->size; i++)
			queues = max(queues, table->ring_index[i] + 1);
		for (i = 0; i < table->size; i++)
			equal &= queues && table->ring_index[i] == i % queues;
		text = memory_stream(&device->rss_table.chars, &len);
		if (equal)
			fprintf(text, "equal %u", queues);
		for (i = 0; !equal && i < table->size; i++)
			fprintf(text, i ? " %u" : "%u", table->ring_index[i]);
		fclose(text);
	}
	free(table);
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
}
