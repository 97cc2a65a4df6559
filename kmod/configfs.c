// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/config/sockgen: a directory for each flow, and its files */
#include <linux/capability.h>
#include <linux/configfs.h>
#include <linux/module.h>

#include "budget.h"
#include "configfs.h"
#include "core/version.h"
#include "flow.h"
#include "report.h"

#define SGEN_FLOWS_MAX 4096
/* What configfs gives a text file, whatever the page size */
#define SGEN_FILE_SIZE 4096

static_assert(SGEN_REPORT_TEXT <= SGEN_FILE_SIZE);

struct sgen_directory {
	struct config_item item;
	struct sgen_flow flow;
	/* Under the flow's lock */
	struct sgen_error write_error;
	struct list_head snapshots;
};

/* configfs reads a binary file in two calls: its size, then exactly that much. */
struct sgen_snapshot {
	struct list_head link;
	struct task_struct *reader; /* only compared */
	char *text;
	size_t len;
};

static atomic_t sgen_flow_count;

static struct sgen_directory *to_directory(struct config_item *item)
{
	return container_of(item, struct sgen_directory, item);
}

static struct sgen_flow *sgen_lock_flow(struct config_item *item)
{
	struct sgen_flow *flow = &to_directory(item)->flow;

	mutex_lock(&flow->lock);
	return flow;
}

/* Returns the written text, trimmed; @copy is for the caller to free. */
static char *sgen_take_text(const char *page, size_t count, char **copy, struct sgen_error *error)
{
	/* Kthreads belong to the whole host, so a namespace's own root will not do. */
	if (!capable(CAP_NET_ADMIN))
		sgen_fail(error, -EPERM, "only a holder of CAP_NET_ADMIN may change a flow");
	/* The rest of a longer write would come back as a write of its own. */
	else if (count >= SGEN_FILE_SIZE - 1)
		sgen_fail(error, -E2BIG, "a write takes at most %d bytes", SGEN_FILE_SIZE - 2);
	else if (strnlen(page, count - 1) < count - 1)
		sgen_fail(error, -EINVAL, "the text has a NUL byte in it");
	else
		*copy = kstrndup(page, count, GFP_KERNEL);
	if (*copy)
		return strim(*copy);
	if (!error->code)
		sgen_fail_errno(error, -ENOMEM, "cannot take the write");
	return NULL;
}

/* Every write comes through here: to @action if there is one, else a setting. */
static ssize_t
sgen_store(struct config_item *item, const char *page, size_t count, enum sgen_setting_id id,
	   int (*action)(struct sgen_flow *flow, char *text, struct sgen_error *error))
{
	struct sgen_directory *directory = to_directory(item);
	struct sgen_flow *flow = &directory->flow;
	struct sgen_error error = {};
	char *text, *copy = NULL;

	text = sgen_take_text(page, count, &copy, &error);
	if (text && action)
		action(flow, text, &error);
	else if (text)
		sgen_flow_set(flow, id, text, &error);
	kfree(copy);

	mutex_lock(&flow->lock);
	directory->write_error = error;
	mutex_unlock(&flow->lock);
	return error.code ?: (ssize_t)count;
}

static ssize_t sgen_show_setting(struct config_item *item, char *page, enum sgen_setting_id id)
{
	struct sgen_flow *flow = sgen_lock_flow(item);
	char text[SGEN_SETTING_TEXT];

	sgen_setting_format(&flow->settings, id, text);
	mutex_unlock(&flow->lock);
	return sprintf(page, "%s\n", text);
}

/* configfs does not tell a function which file it was called for. */
#define SGEN_SETTING(name, ...)                                                        \
	static ssize_t sgen_##name##_show(struct config_item *item, char *page)        \
	{                                                                              \
		return sgen_show_setting(item, page, SGEN_SETTING_##name);             \
	}                                                                              \
	static ssize_t sgen_##name##_store(struct config_item *item, const char *page, \
					   size_t count)                               \
	{                                                                              \
		return sgen_store(item, page, count, SGEN_SETTING_##name, NULL);       \
	}
#include "core/settings_table.h"

#define SGEN_SETTING(setting, ...)                                  \
	[SGEN_SETTING_##setting] = { .ca_name = #setting,           \
				     .ca_mode = 0644,               \
				     .ca_owner = THIS_MODULE,       \
				     .show = sgen_##setting##_show, \
				     .store = sgen_##setting##_store },
static struct configfs_attribute sgen_setting_attrs[] = {
#include "core/settings_table.h"
};

static ssize_t sgen_fds_show(struct config_item *item, char *page)
{
	struct sgen_flow *flow = sgen_lock_flow(item);
	int len = sgen_adoption_format(&flow->adoption, page, SGEN_FILE_SIZE);

	mutex_unlock(&flow->lock);
	return len;
}

static ssize_t sgen_fds_store(struct config_item *item, const char *page, size_t count)
{
	return sgen_store(item, page, count, 0, sgen_flow_set_fds);
}

static ssize_t sgen_owner_fd_show(struct config_item *item, char *page)
{
	struct sgen_flow *flow = sgen_lock_flow(item);
	int len;

	len = flow->owner.sock ? sprintf(page, "%d\n", flow->owner.fd) : sprintf(page, "none\n");
	mutex_unlock(&flow->lock);
	return len;
}

static ssize_t sgen_owner_fd_store(struct config_item *item, const char *page, size_t count)
{
	return sgen_store(item, page, count, 0, sgen_flow_set_owner);
}

static int sgen_control(struct sgen_flow *flow, char *text, struct sgen_error *error)
{
	if (!strcasecmp(text, "start"))
		return sgen_flow_start(flow, error);
	if (strcasecmp(text, "stop"))
		return sgen_fail(error, -EINVAL, "control: '%.40s' is not one of: start, stop",
				 text);
	sgen_flow_stop(flow);
	return 0;
}

static ssize_t sgen_control_store(struct config_item *item, const char *page, size_t count)
{
	return sgen_store(item, page, count, 0, sgen_control);
}

static ssize_t sgen_state_show(struct config_item *item, char *page)
{
	struct sgen_flow *flow = sgen_lock_flow(item);
	enum sgen_state state = sgen_flow_state(flow);

	mutex_unlock(&flow->lock);
	return sprintf(page, "%s\n", sgen_stat_word(SGEN_STAT_STATE, state));
}

static int sgen_format_error(const struct sgen_error *error, char *page)
{
	return error->code ? sprintf(page, "%s\n", error->text) : 0;
}

static ssize_t sgen_error_show(struct config_item *item, char *page)
{
	struct sgen_flow *flow = sgen_lock_flow(item);
	int len = flow->run ? sgen_format_error(&flow->run->run_state.error, page) : 0;

	mutex_unlock(&flow->lock);
	return len;
}

static ssize_t sgen_write_error_show(struct config_item *item, char *page)
{
	struct sgen_flow *flow = sgen_lock_flow(item);
	int len = sgen_format_error(&to_directory(item)->write_error, page);

	mutex_unlock(&flow->lock);
	return len;
}

static ssize_t sgen_stats_show(struct config_item *item, char *page)
{
	struct sgen_flow *flow = sgen_lock_flow(item);
	int len = sgen_report_stats(flow->run, page);

	mutex_unlock(&flow->lock);
	return len;
}

static void sgen_snapshot_free(struct sgen_snapshot *snapshot)
{
	list_del(&snapshot->link);
	kvfree(snapshot->text);
	kfree(snapshot);
}

static ssize_t sgen_snapshot_take(struct sgen_directory *directory,
				  ssize_t (*report)(struct sgen_run *run, char **text))
{
	struct sgen_snapshot *snapshot = kzalloc(sizeof(*snapshot), GFP_KERNEL);
	ssize_t len;

	if (!snapshot)
		return -ENOMEM;
	list_add(&snapshot->link, &directory->snapshots);
	snapshot->reader = current;
	len = report(directory->flow.run, &snapshot->text);
	snapshot->len = len;
	/* No second call will come. */
	if (len <= 0)
		sgen_snapshot_free(snapshot);
	return len;
}

static ssize_t sgen_read_table(struct config_item *item, void *buffer, size_t room,
			       ssize_t (*report)(struct sgen_run *run, char **text))
{
	struct sgen_directory *directory = to_directory(item);
	struct sgen_flow *flow = sgen_lock_flow(item);
	struct sgen_snapshot *snapshot, *next;
	ssize_t len = -ESTALE;

	list_for_each_entry_safe(snapshot, next, &directory->snapshots, link) {
		if (snapshot->reader != current)
			continue;
		if (buffer && room == snapshot->len) {
			memcpy(buffer, snapshot->text, room);
			len = room;
		}
		sgen_snapshot_free(snapshot);
	}
	if (!buffer)
		len = sgen_snapshot_take(directory, report);
	mutex_unlock(&flow->lock);
	return len;
}

static ssize_t sgen_stream_stats_read(struct config_item *item, void *buffer, size_t room)
{
	return sgen_read_table(item, buffer, room, sgen_report_rows);
}

static ssize_t sgen_histogram_read(struct config_item *item, void *buffer, size_t room)
{
	return sgen_read_table(item, buffer, room, sgen_report_histogram);
}

static ssize_t sgen_size_stats_read(struct config_item *item, void *buffer, size_t room)
{
	return sgen_read_table(item, buffer, room, sgen_report_sizes);
}

CONFIGFS_ATTR(sgen_, fds);
CONFIGFS_ATTR(sgen_, owner_fd);
CONFIGFS_ATTR_WO(sgen_, control);
CONFIGFS_ATTR_RO(sgen_, state);
CONFIGFS_ATTR_RO(sgen_, error);
CONFIGFS_ATTR_RO(sgen_, write_error);
CONFIGFS_ATTR_RO(sgen_, stats);
CONFIGFS_BIN_ATTR_RO(sgen_, stream_stats, NULL, 0);
CONFIGFS_BIN_ATTR_RO(sgen_, histogram, NULL, 0);
CONFIGFS_BIN_ATTR_RO(sgen_, size_stats, NULL, 0);

static struct configfs_attribute *sgen_flow_attrs[] = {
	/* The settings come first; sgen_configfs_init() fills them in. */
	[SGEN_SETTINGS] = &sgen_attr_fds,
	&sgen_attr_owner_fd,
	&sgen_attr_control,
	&sgen_attr_state,
	&sgen_attr_error,
	&sgen_attr_write_error,
	&sgen_attr_stats,
	NULL,
};

static struct configfs_bin_attribute *sgen_flow_bin_attrs[] = {
	&sgen_attr_stream_stats,
	&sgen_attr_histogram,
	&sgen_attr_size_stats,
	NULL,
};

static void sgen_directory_release(struct config_item *item)
{
	struct sgen_directory *directory = to_directory(item);
	struct sgen_snapshot *snapshot, *next;

	list_for_each_entry_safe(snapshot, next, &directory->snapshots, link)
		sgen_snapshot_free(snapshot);
	kfree(directory);
	atomic_dec(&sgen_flow_count);
}

static struct configfs_item_operations sgen_flow_item_ops = {
	.release = sgen_directory_release,
};

static const struct config_item_type sgen_flow_type = {
	.ct_item_ops = &sgen_flow_item_ops,
	.ct_attrs = sgen_flow_attrs,
	.ct_bin_attrs = sgen_flow_bin_attrs,
	.ct_owner = THIS_MODULE,
};

static struct config_item *sgen_make_flow(struct config_group *root, const char *name)
{
	struct sgen_directory *directory;

	if (!capable(CAP_NET_ADMIN))
		return ERR_PTR(-EPERM);
	/* The parent directory's lock keeps a second mkdir out. */
	if (atomic_read(&sgen_flow_count) >= SGEN_FLOWS_MAX)
		return ERR_PTR(-ENOSPC);
	directory = kzalloc(sizeof(*directory), GFP_KERNEL);
	if (!directory)
		return ERR_PTR(-ENOMEM);
	atomic_inc(&sgen_flow_count);
	INIT_LIST_HEAD(&directory->snapshots);
	config_item_init_type_name(&directory->item, name, &sgen_flow_type);
	sgen_flow_init(&directory->flow, name);
	return &directory->item;
}

static void sgen_drop_flow(struct config_group *root, struct config_item *item)
{
	sgen_flow_destroy(&to_directory(item)->flow);
	config_item_put(item);
}

static int sgen_format_protocols(char *page, const char *key, bool without_copy)
{
	int len = sprintf(page, "%s", key);
	unsigned int id;

	for (id = 0; id < SGEN_PROTOCOLS; id++)
		if (sgen_transport_get(id) && !(without_copy && sgen_transport_get(id)->copies))
			len += sprintf(page + len, " %s", sgen_protocol_name(id));
	return len + sprintf(page + len, "\n");
}

static ssize_t sgen_features_show(struct config_item *item, char *page)
{
	int len = sprintf(page, "version %s\n", SGEN_VERSION);

	len += sgen_format_protocols(page + len, "protocols", false);
	len += sgen_format_protocols(page + len, "zerocopy_send", true);
	len += sprintf(page + len,
		       "datapaths socket ip driver\npayloads pattern zero random unique\n");
	len += sprintf(page + len, "sizes range list imix\nchecksums normal zero bad\n");
	len += sprintf(page + len, "reconnect 1\n");
	len += sprintf(page + len, "max_frags %d\n", SGEN_FRAGS_MAX);
	len += sprintf(page + len, "max_flows %d\nmax_streams %d\nmax_size %d\n", SGEN_FLOWS_MAX,
		       SGEN_STREAMS_MAX, SGEN_SIZE_MAX);
	return len + sprintf(page + len, "max_memory %llu\nreserved_memory %llu\n",
			     sgen_budget_limit(), sgen_budget_reserved());
}

CONFIGFS_ATTR_RO(sgen_, features);

static struct configfs_attribute *sgen_root_attrs[] = {
	&sgen_attr_features,
	NULL,
};

static struct configfs_group_operations sgen_root_ops = {
	.make_item = sgen_make_flow,
	.drop_item = sgen_drop_flow,
};

static const struct config_item_type sgen_root_type = {
	.ct_group_ops = &sgen_root_ops,
	.ct_attrs = sgen_root_attrs,
	.ct_owner = THIS_MODULE,
};

static struct configfs_subsystem sgen_subsystem = {
	.su_group.cg_item.ci_namebuf = "sockgen",
	.su_group.cg_item.ci_type = &sgen_root_type,
};

int sgen_configfs_init(void)
{
	unsigned int id;

	for (id = 0; id < SGEN_SETTINGS; id++)
		sgen_flow_attrs[id] = &sgen_setting_attrs[id];
	config_group_init(&sgen_subsystem.su_group);
	mutex_init(&sgen_subsystem.su_mutex);
	return configfs_register_subsystem(&sgen_subsystem);
}

void sgen_configfs_exit(void)
{
	configfs_unregister_subsystem(&sgen_subsystem);
}
