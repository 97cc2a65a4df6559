// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "dir_lock.h"
#include "lib/os.h"

#define NAME_FORMAT "tool.%d.%08x"
#define LOCK_PATIENCE_NS NSEC_PER_SEC
#define LOCK_RETRY_NS (10 * NSEC_PER_MSEC)
#define MAKE_TRIES 3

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

/*
 * Those who make a directory share the lock, which keeps a sweep from one that is
 * not yet locked itself.  Any user can hold it, so it is not waited for without end.
 */
static void sweep_and_lock(int root)
{
	u64 deadline = now_ns() + LOCK_PATIENCE_NS;
	struct sgen_error ignored = {};

	/* Where many start together, one sweep does for all. */
	if (!flock(root, LOCK_EX | LOCK_NB))
		configfs_each_flow(root, sweep, NULL, &ignored);
	while (flock(root, LOCK_SH | LOCK_NB) && now_ns() < deadline)
		poll_until(NULL, 0, now_ns() + LOCK_RETRY_NS);
}

/* A sweep that outlasted the wait may take the directory before it is locked. */
static int make_flow(struct dir_lock *dir_lock, const char *name, struct sgen_error *error)
{
	int tries = MAKE_TRIES, err;

	do {
		flow_dir_close(&dir_lock->flow);
		err = or_errno(mkdirat(dir_lock->root, name, 0755));
		if (err == -ENOSPC)
			return sgen_fail(error, err,
					 "the module has as many flows as it takes; remove some");
		if (err)
			return sgen_fail_errno(error, err, "cannot make a flow in configfs");
		err = flow_dir_open(&dir_lock->flow, dir_lock->root, name, error);
		if (!err && flock(dir_lock->flow.fd, LOCK_SH | LOCK_NB))
			poll_until(NULL, 0, now_ns() + LOCK_RETRY_NS);
	} while (faccessat(dir_lock->root, name, F_OK, 0) && --tries);
	error->code = err;
	return err;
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

static int start_reaper(struct dir_lock *dir_lock, const char *name)
{
	int ends[2], err;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	dir_lock->reaper = fork();
	if (!dir_lock->reaper)
		reap(ends[0], dir_lock->root, name);
	err = dir_lock->reaper < 0 ? -errno : 0;
	close(ends[0]);
	dir_lock->lifeline = ends[1];
	return err;
}

int dir_lock_take(struct dir_lock *dir_lock, struct sgen_error *error)
{
	char name[NAME_MAX];
	int err;

	*dir_lock = (struct dir_lock){ .flow.fd = -1, .lifeline = -1 };
	dir_lock->root = configfs_open(true, error);
	if (dir_lock->root < 0)
		return dir_lock->root;
	scnprintf(name, sizeof(name), NAME_FORMAT, getpid(), (unsigned int)now_ns());

	err = start_reaper(dir_lock, name);
	if (err) {
		sgen_fail_errno(error, err, "cannot make a flow in configfs");
	} else {
		sweep_and_lock(dir_lock->root);
		err = make_flow(dir_lock, name, error);
	}
	flock(dir_lock->root, LOCK_UN);
	if (err)
		dir_lock_end(dir_lock);
	return err;
}

void dir_lock_end(struct dir_lock *dir_lock)
{
	if (dir_lock->flow.fd >= 0)
		unlinkat(dir_lock->root, dir_lock->flow.name, AT_REMOVEDIR);
	flow_dir_close(&dir_lock->flow);
	if (dir_lock->lifeline >= 0)
		close(dir_lock->lifeline);
	if (dir_lock->reaper > 0)
		waitpid(dir_lock->reaper, NULL, 0);
	close(dir_lock->root);
}
