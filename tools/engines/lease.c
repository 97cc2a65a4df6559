// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lease.h"
#include "tool.h"

#define NAME_FORMAT "tool.%d.%08x"
#define LOCK_PATIENCE_NS NSEC_PER_SEC

static int sweep(int root, const char *name, void *context, struct sgen_error *error)
{
	char expected[NAME_MAX];
	struct flow_dir flow;
	unsigned int tag;
	int pid;

	if (sscanf(name, NAME_FORMAT, &pid, &tag) != 2)
		return 0;
	scnprintf(expected, sizeof(expected), NAME_FORMAT, pid, tag);
	if (strcmp(name, expected) || flow_dir_open(&flow, root, name, error))
		return 0;
	if (!flock(flow.fd, LOCK_EX | LOCK_NB))
		unlinkat(root, name, AT_REMOVEDIR);
	flow_dir_close(&flow);
	return 0;
}

/* Any user can hold this lock, so it is not waited for without end. */
static bool lock_root(int root)
{
	u64 deadline = now_ns() + LOCK_PATIENCE_NS;

	while (flock(root, LOCK_EX | LOCK_NB)) {
		if (now_ns() >= deadline)
			return false;
		poll_until(NULL, 0, now_ns() + NSEC_PER_MSEC);
	}
	return true;
}

/* It must hold none of the tool's sockets, locks or output pipes open. */
static void reap(int lifeline, int root, const char *name)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "sockgen-reaper");
	if (fchdir(root) || dup2(lifeline, STDIN_FILENO) < 0)
		_exit(1);
	closefrom(STDIN_FILENO + 1);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
	_exit(!!rmdir(name));
}

static int start_reaper(struct lease *lease, const char *name)
{
	int ends[2], err;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	lease->reaper = fork();
	if (!lease->reaper)
		reap(ends[0], lease->root, name);
	err = lease->reaper < 0 ? -errno : 0;
	close(ends[0]);
	lease->lifeline = ends[1];
	return err;
}

int lease_take(struct lease *lease, struct sgen_error *error)
{
	struct sgen_error ignored = {};
	char name[NAME_MAX];
	int err;

	*lease = (struct lease){ .flow.fd = -1, .lifeline = -1 };
	lease->root = configfs_open(true, error);
	if (lease->root < 0)
		return lease->root;
	scnprintf(name, sizeof(name), NAME_FORMAT, getpid(), (unsigned int)now_ns());

	err = start_reaper(lease, name);
	/* The lock keeps other sweeps from a directory that is not yet locked. */
	if (!err && lock_root(lease->root))
		configfs_each_flow(lease->root, sweep, NULL, &ignored);
	err = err ?: or_errno(mkdirat(lease->root, name, 0755));
	if (err == -ENOSPC)
		sgen_fail(error, err, "the module has as many flows as it takes; remove some");
	else if (err)
		sgen_fail_errno(error, err, "cannot make a flow in configfs");
	else
		err = flow_dir_open(&lease->flow, lease->root, name, error);
	if (!err)
		flock(lease->flow.fd, LOCK_SH | LOCK_NB);
	flock(lease->root, LOCK_UN);
	if (err)
		lease_end(lease);
	return err;
}

void lease_end(struct lease *lease)
{
	if (lease->flow.fd >= 0)
		unlinkat(lease->root, lease->flow.name, AT_REMOVEDIR);
	flow_dir_close(&lease->flow);
	if (lease->lifeline >= 0)
		close(lease->lifeline);
	if (lease->reaper > 0)
		waitpid(lease->reaper, NULL, 0);
	close(lease->root);
}
