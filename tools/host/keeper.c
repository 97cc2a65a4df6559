// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "keeper.h"

/* Returns true if the maker has died.  The keeper is in no process group of its maker's. */
static bool outlive(int lifeline)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	/* Not a name that `pkill sockgen` matches */
	prctl(PR_SET_NAME, "port-keeper");
	setsid();
	/* Only now is it safe to make the change. */
	send(lifeline, "", 1, MSG_NOSIGNAL);
	return read(lifeline, &byte, 1) != 1;
}

int keeper_start(struct keeper *keeper, void (*undo)(void *context), void *context,
		 struct sgen_error *error)
{
	int ends[2];
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return sgen_fail_errno(error, -errno, "cannot make a socketpair");
	fflush(stdout);
	*keeper = (struct keeper){ fork(), ends[0] };
	if (!keeper->pid) {
		close(ends[0]);
		if (outlive(ends[1]))
			undo(context);
		_exit(0);
	}
	close(ends[1]);
	if (keeper->pid > 0 && read(keeper->lifeline, &byte, 1) == 1)
		return 0;
	keeper_dismiss(keeper);
	return sgen_fail(error, -EAGAIN, "cannot start a process to put the devices back");
}

void keeper_dismiss(struct keeper *keeper)
{
	if (!keeper->pid)
		return;
	send(keeper->lifeline, "", 1, MSG_NOSIGNAL);
	close(keeper->lifeline);
	if (keeper->pid > 0)
		waitpid(keeper->pid, NULL, 0);
	keeper->pid = 0;
}
