// SPDX-License-Identifier: GPL-2.0
/* The kernel engine: a flow in configfs that adopts the tool's sockets */
#include <fcntl.h>

#include "dir_lock.h"
#include "engine.h"
#include "lib/os.h"

/* Descriptors in one write, which stays well within a page */
#define FDS_PER_WRITE 256

struct kernel_flow {
	struct engine engine;
	struct dir_lock dir_lock;
};

static struct flow_dir *dir_of(struct engine *engine)
{
	return &container_of(engine, struct kernel_flow, engine)->dir_lock.flow;
}

static int kernel_check(const struct sgen_settings *settings, struct sgen_error *error)
{
	int root = configfs_open(true, error);

	if (root < 0)
		return root;
	close(root);
	if ((settings->sizes.count || settings->frags != SGEN_AUTO || settings->checksum) &&
	    module_lacks("imix"))
		return sgen_fail(error, -EOPNOTSUPP,
				 "the loaded module is too old for several sizes, frags and checksum");
	if (settings->reconnect && module_lacks("reconnect"))
		return sgen_fail(error, -EOPNOTSUPP, "the loaded module is too old for reconnect");
	return 0;
}

static int write_settings(const struct flow_dir *flow, const struct sgen_settings *settings,
			  struct sgen_error *error)
{
	char text[SGEN_SETTING_TEXT];
	unsigned int id;

	for (id = 0; id < SGEN_SETTINGS; id++)
		if (sgen_setting_is_set(settings, id) &&
		    flow_dir_write(flow, sgen_setting_table[id].name,
				   sgen_setting_format(settings, id, text), error))
			return error->code;
	return 0;
}

static int write_fds(const struct flow_dir *flow, const char *file, const int *fds, u32 count,
		     struct sgen_error *error)
{
	char text[FDS_PER_WRITE * sizeof("2147483647 ")];
	int len = 0;
	u32 i;

	for (i = 1; i <= count; i++) {
		len += sprintf(text + len, "%d ", fds[i - 1]);
		if (i % FDS_PER_WRITE && i < count)
			continue;
		if (flow_dir_write(flow, file, text, error))
			return error->code;
		len = 0;
	}
	return 0;
}

static int become_owner(struct engine *engine, struct sgen_error *error)
{
	int ends[2], err;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends))
		return sgen_fail_errno(error, -errno, "cannot make a socketpair");
	engine->wake_fd = ends[0];
	err = write_fds(dir_of(engine), "owner_fd", &ends[1], 1, error);
	close(ends[1]);
	return err;
}

static void kernel_destroy(struct engine *engine)
{
	struct kernel_flow *flow = container_of(engine, struct kernel_flow, engine);

	if (engine->wake_fd >= 0)
		close(engine->wake_fd);
	dir_lock_end(&flow->dir_lock);
	free(flow);
}

static struct engine *kernel_start(const struct sgen_settings *settings, struct sockets *sockets,
				   struct sgen_error *error)
{
	struct kernel_flow *flow = allocate(sizeof(*flow));
	struct flow_dir *dir = &flow->dir_lock.flow;
	struct engine *engine = &flow->engine;
	int err;

	*engine = (struct engine){ &kernel_engine, -1 };
	if (dir_lock_take(&flow->dir_lock, error)) {
		sockets_close(sockets);
		free(flow);
		return NULL;
	}
	err = become_owner(engine, error);
	if (!err)
		err = write_settings(dir, settings, error);
	/* One that is still to connect makes its own sockets. */
	if (!err && !settings->connect.family)
		err = write_fds(dir, "fds", sockets->fds, sockets->count, error);
	/* As their only holder, the module ends each stream as soon as it is over. */
	sockets_close(sockets);
	if (err || flow_dir_write(dir, "control", "start", error)) {
		/* The module names a descriptor, which means nothing to the tool's user. */
		if (error->code == -ENOTCONN)
			sgen_fail(error, -ECONNRESET,
				  "a data connection was closed before the test began");
		/* Like its other refusals, this means that the datapath cannot run on this path. */
		if (error->code == -EMSGSIZE && settings->datapath == SGEN_DATAPATH_DRIVER)
			error->code = -EOPNOTSUPP;
		kernel_destroy(engine);
		return NULL;
	}
	return engine;
}

static int kernel_sample(struct engine *engine, struct sgen_stats *stats,
			 struct sgen_error *failure, struct sgen_error *error)
{
	if (flow_dir_read_stats(dir_of(engine), stats, error))
		return error->code;
	if (stats->value[SGEN_STAT_STATE] == SGEN_STATE_FAILED)
		flow_dir_read_error(dir_of(engine), "error", failure);
	return 0;
}

static void kernel_rows(struct engine *engine,
			void (*visit)(const struct sgen_row *row, void *context), void *context)
{
	struct sgen_error error;

	if (flow_dir_read_rows(dir_of(engine), visit, context, &error) && error.code != -ENOENT)
		warn("%s", error.text);
}

static void kernel_histogram(struct engine *engine,
			     void (*visit)(const struct sgen_bucket *bucket, void *context),
			     void *context)
{
	int fd = openat(dir_of(engine)->fd, "histogram", O_RDONLY | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	struct sgen_bucket bucket;

	if (!file)
		return;
	while (fscanf(file, "%llu %llu %llu", &bucket.from_ns, &bucket.to_ns, &bucket.count) == 3)
		visit(&bucket, context);
	fclose(file);
}

static bool kernel_sizes(struct engine *engine,
			 void (*visit)(const struct sgen_size_count *count, void *context),
			 void *context)
{
	int fd = openat(dir_of(engine)->fd, "size_stats", O_RDONLY | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	struct sgen_size_count count;
	bool whole;

	if (!file)
		return false;
	while (fscanf(file, "%u %llu %llu", &count.size, &count.lost, &count.damaged) == 3)
		visit(&count, context);
	whole = !ferror(file);
	fclose(file);
	return whole;
}

/* If the flow has gone, the next sample says so. */
static void kernel_stop(struct engine *engine)
{
	struct sgen_error ignored;

	flow_dir_write(dir_of(engine), "control", "stop", &ignored);
}

const struct engine_ops kernel_engine = {
	.name = "kernel",
	.check = kernel_check,
	.start = kernel_start,
	.sample = kernel_sample,
	.rows = kernel_rows,
	.histogram = kernel_histogram,
	.sizes = kernel_sizes,
	.stop = kernel_stop,
	.destroy = kernel_destroy,
};
