// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <mntent.h>
#include <sys/syscall.h>

#include "configfs.h"
#include "lib/os.h"

#define FILE_SIZE 4096

static int open_under(const char *mount_point)
{
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), "%s/sockgen", mount_point);
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int find_root(void)
{
	int root = open_under("/sys/kernel/config");
	struct mntent *mount;
	FILE *mounts;

	mounts = root < 0 ? setmntent("/proc/self/mounts", "re") : NULL;
	if (mounts) {
		while (root < 0 && (mount = getmntent(mounts)))
			if (!strcmp(mount->mnt_type, "configfs"))
				root = open_under(mount->mnt_dir);
		endmntent(mounts);
	}
	/* "ip netns exec" mounts a fresh /sys over it, but init's is still there. */
	return root >= 0 ? root : open_under("/proc/1/root/sys/kernel/config");
}

static bool is_net_admin(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capget, &header, data) && (data[0].effective & BIT(CAP_NET_ADMIN));
}

int configfs_open(bool to_write, struct sgen_error *error)
{
	int root;

	if (access("/sys/module/sockgen", F_OK))
		return sgen_fail(error, -ENODEV,
				 "the module is not loaded: run 'modprobe sockgen', or 'modprobe configfs; insmod sockgen.ko'");
	root = find_root();
	if (root < 0)
		return sgen_fail(error, -ENODEV,
				 "configfs is not mounted: run 'mount -t configfs none /sys/kernel/config'");
	if (to_write && (!is_net_admin() || faccessat(root, ".", W_OK, AT_EACCESS))) {
		close(root);
		return sgen_fail(error, -EPERM,
				 "the module takes orders only from root (CAP_NET_ADMIN): use sudo");
	}
	return root;
}

bool module_lacks(const char *feature)
{
	char text[FILE_SIZE + 1] = "";
	struct sgen_error unheeded;
	int root = configfs_open(true, &unheeded), fd;
	bool lacks;

	if (root < 0)
		return false;
	fd = openat(root, "features", O_RDONLY | O_CLOEXEC);
	lacks = read(fd, text, FILE_SIZE) > 0 && !strstr(text, feature);
	close(fd);
	close(root);
	return lacks;
}

static int is_flow(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..");
}

int configfs_each_flow(int root,
		       int (*visit)(int root, const char *name, void *context,
				    struct sgen_error *error),
		       void *context, struct sgen_error *error)
{
	struct dirent **entries;
	int count, i;

	count = scandirat(root, ".", &entries, is_flow, versionsort);
	if (count < 0)
		return sgen_fail_errno(error, -errno, "cannot list the flows");
	for (i = 0; i < count; i++) {
		struct sgen_error own = {};

		if (visit(root, entries[i]->d_name, context, &own) && !error->code)
			*error = own;
		free(entries[i]);
	}
	free(entries);
	return error->code;
}

int flow_dir_open(struct flow_dir *flow, int root, const char *name, struct sgen_error *error)
{
	strscpy(flow->name, name, sizeof(flow->name));
	flow->fd = openat(root, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (flow->fd >= 0 && !faccessat(flow->fd, "control", F_OK, 0))
		return 0;
	flow_dir_close(flow);
	return sgen_fail(error, -ENOENT, "there is no flow named '%.64s'", name);
}

void flow_dir_close(struct flow_dir *flow)
{
	if (flow->fd >= 0)
		close(flow->fd);
	flow->fd = -1;
}

static int file_failed(const struct flow_dir *flow, const char *file, int code,
		       struct sgen_error *error)
{
	if (code != -ENOENT)
		return sgen_fail_errno(error, code, "flow %s: %s", flow->name, file);
	if (faccessat(flow->fd, "control", F_OK, 0))
		return sgen_fail(error, code, "flow %s has been removed", flow->name);
	return sgen_fail(error, -EOPNOTSUPP, "the loaded module has no '%s'; load a newer one",
			 file);
}

static int read_file(const struct flow_dir *flow, const char *file, char text[FILE_SIZE + 1],
		     struct sgen_error *error)
{
	int fd = or_errno(openat(flow->fd, file, O_RDONLY | O_CLOEXEC));
	int len = fd < 0 ? fd : or_errno(read(fd, text, FILE_SIZE));

	if (fd >= 0)
		close(fd);
	text[max(len, 0)] = '\0';
	return len < 0 ? file_failed(flow, file, len, error) : 0;
}

void flow_dir_read_error(const struct flow_dir *flow, const char *file, struct sgen_error *found)
{
	char text[FILE_SIZE + 1];

	read_file(flow, file, text, found);
	sgen_fail(found, *text ? -EIO : 0, "%s", strim(text));
}

int flow_dir_write(const struct flow_dir *flow, const char *file, const char *text,
		   struct sgen_error *error)
{
	int fd = or_errno(openat(flow->fd, file, O_WRONLY | O_CLOEXEC));
	struct sgen_error refusal;
	int len;

	if (fd < 0)
		return file_failed(flow, file, fd, error);
	len = or_errno(write(fd, text, strlen(text)));
	close(fd);
	if (len >= 0)
		return 0;
	flow_dir_read_error(flow, "write_error", &refusal);
	return refusal.code ? sgen_fail(error, len, "%s", refusal.text) :
			      file_failed(flow, file, len, error);
}

int flow_dir_read_state(const struct flow_dir *flow, enum sgen_state *state,
			struct sgen_error *error)
{
	char text[sizeof("state ") + FILE_SIZE] = "state ";
	struct sgen_stats stats;

	if (read_file(flow, "state", text + strlen(text), error))
		return error->code;
	sgen_stats_parse(&stats, text);
	*state = stats.value[SGEN_STAT_STATE];
	return 0;
}

int flow_dir_read_stats(const struct flow_dir *flow, struct sgen_stats *stats,
			struct sgen_error *error)
{
	char text[FILE_SIZE + 1];

	if (read_file(flow, "stats", text, error))
		return error->code;
	sgen_stats_parse(stats, text);
	return 0;
}

int flow_dir_read_settings(const struct flow_dir *flow, struct sgen_settings *settings,
			   struct sgen_error *error)
{
	char text[FILE_SIZE + 1];
	struct sgen_error cause;
	unsigned int id;
	int err;

	sgen_settings_init(settings);
	for (id = 0; id < SGEN_SETTINGS; id++) {
		err = read_file(flow, sgen_setting_table[id].name, text, &cause);
		if (!err)
			err = sgen_setting_parse(settings, id, text, &cause);
		/* An older module lacks the newer settings, so they are at their defaults. */
		if (err && err != -EOPNOTSUPP) {
			*error = cause;
			return err;
		}
	}
	return 0;
}

int flow_dir_read_rows(const struct flow_dir *flow,
		       void (*visit)(const struct sgen_row *row, void *context), void *context,
		       struct sgen_error *error)
{
	int fd = openat(flow->fd, "stream_stats", O_RDONLY | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	char line[FILE_SIZE];
	struct sgen_row row;
	int err;

	if (!file)
		return file_failed(flow, "stream_stats", -errno, error);
	while (fgets(line, sizeof(line), file))
		if (sgen_row_parse(&row, line))
			visit(&row, context);
	err = ferror(file) ? file_failed(flow, "stream_stats", -errno, error) : 0;
	fclose(file);
	return err;
}
