// SPDX-License-Identifier: GPL-2.0
/* The byte queue limits of each transmit queue, which only sysfs has */
#include "config.h"
#include "lib/os.h"
#include "link.h"

/* The kernel's DQL_MAX_LIMIT */
#define BQL_LIMIT_MAX 1879048192

static struct human path_of(int folder, u32 queue, const char *file)
{
	return sysfs_path(folder,
			  human_format("queues/tx-%u/byte_queue_limits/%s", queue, file).text);
}

void bql_read(struct config *config, enum group_id group)
{
	int folder = sysfs_open_device(config->device);
	struct device_setting *setting;
	unsigned int queue, i;
	const char *file;
	char line[32];

	if (folder < 0)
		return;
	for (i = 0; (file = config_key(group, i)); i++) {
		for (queue = 0; read_line(path_of(folder, queue, file).text, line, sizeof(line));
		     queue++) {
			setting = config_add(config, group, file, queue, strtoull(line, NULL, 10));
			if (strstr(file, "limit"))
				setting->most = count_of(BQL_LIMIT_MAX);
		}
	}
	close(folder);
}

int bql_write(const struct config *config, enum group_id group, char extack[EXTACK_TEXT])
{
	int folder = sysfs_open_device(config->device), err = 0;
	const struct device_setting *setting;

	if (folder < 0)
		return -ENODEV;
	for_each_pending(setting, config, group)
		err = err   ?:
			      write_line(path_of(folder, setting->id, setting->key).text,
					 human_format("%llu", setting->wanted).text);
	close(folder);
	return err == -EACCES ? -EPERM : err;
}
