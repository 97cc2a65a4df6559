// SPDX-License-Identifier: GPL-2.0
/* Files, processes and chance.  Nothing can be written or started, and nothing is random. */
#include <fcntl.h>
#include <glob.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "agent/server.h"
#include "mock.h"

#define CHILD 4242

struct mock_system mock_system;

/* Each ignores its arguments, and its long stands for an int or a pointer too. */
#define ANSWER(name, answer)     \
	long __wrap_##name(void) \
	{                        \
		errno = EPERM;   \
		return answer;   \
	}
#define REFUSE(name) ANSWER(name, -1)
#define NOTHING(name) ANSWER(name, 0)
#define GRANT(name) ANSWER(name, 0)

REFUSE(access)
REFUSE(dup)
REFUSE(dup2)
REFUSE(execlp)
REFUSE(faccessat)
REFUSE(fchdir)
REFUSE(fchmod)
REFUSE(fchown)
REFUSE(flock)
REFUSE(fstat)
REFUSE(fstatfs)
REFUSE(fsync)
REFUSE(getifaddrs)
REFUSE(getrlimit)
REFUSE(ioctl)
REFUSE(kill)
REFUSE(lseek)
REFUSE(lstat)
REFUSE(memfd_create)
REFUSE(mkdirat)
REFUSE(mkostemp)
REFUSE(mmap)
REFUSE(openat)
REFUSE(pipe2)
REFUSE(prctl)
REFUSE(readlink)
REFUSE(readlinkat)
REFUSE(rename)
REFUSE(rmdir)
REFUSE(scandirat)
REFUSE(sched_getaffinity)
REFUSE(setns)
REFUSE(setpgid)
REFUSE(setrlimit)
REFUSE(setsid)
REFUSE(stat)
REFUSE(syscall)
REFUSE(eventfd)
REFUSE(eventfd_write)
REFUSE(unlink)
REFUSE(unlinkat)
REFUSE(unshare)
REFUSE(waitpid)
REFUSE(mnl_socket_sendto)
NOTHING(fdopen)
NOTHING(getpass)
NOTHING(if_indextoname)
NOTHING(mnl_socket_open2)
NOTHING(realpath)
NOTHING(setmntent)
GRANT(closefrom)
GRANT(daemon)
GRANT(getppid)
GRANT(if_nametoindex)
GRANT(randombytes_uniform)
GRANT(signal)
GRANT(sigprocmask)
GRANT(umask)
GRANT(unsetenv)
ANSWER(getpid, CHILD - 1)
ANSWER(glob, GLOB_NOMATCH)
ANSWER(posix_spawnp, EPERM)
ANSWER(pthread_create, EPERM)
/* So that CSV is held to the rule for terminals */
ANSWER(isatty, 1)
ANSWER(sysconf, 2)
ANSWER(time, 1700000000)

static bool is_a_part(const char *path)
{
	if (!strncmp(path, "/proc/", strlen("/proc/")))
		return mock_system.has_proc;
	return *path != '/' && script_has_parts();
}

int __wrap_open(const char *path, int flags, ...)
{
	if ((flags & ~O_CLOEXEC) != O_RDONLY)
		return mock_fail(EROFS);
	return is_a_part(path) ? mock_open_part() : mock_fail(ENOENT);
}

FILE *__wrap_fopen(const char *path, const char *mode)
{
	FILE *file;
	char *text;
	size_t len;

	errno = *mode == 'r' ? ENOENT : EROFS;
	if (*mode != 'r' || !is_a_part(path))
		return NULL;
	text = script_text(script_part(), &len);
	file = fmemopen(NULL, len + 1, "w+");
	expect(file && fwrite(text, 1, len, file) == len);
	rewind(file);
	free(text);
	return file;
}

void mock_set_variable(const char *word)
{
	const char **variables = mock_system.variables;

	memmove(variables + 1, variables, sizeof(mock_system.variables) - sizeof(*variables));
	*variables = word;
}

const char *__wrap_getenv(const char *name)
{
	size_t len = strlen(name), i;

	for (i = 0; i < ARRAY_SIZE(mock_system.variables); i++) {
		const char *variable = mock_system.variables[i] ?: "";

		if (!strncmp(variable, name, len) && variable[len] == '=')
			return variable + len + 1;
	}
	return NULL;
}

pid_t __wrap_fork(void)
{
	return mock_system.forks ? CHILD : mock_fail(EAGAIN);
}

/* Only a child calls it. */
void __wrap__exit(int status)
{
	expect(false);
}

/* Without a process for each client, the server's own takes them in turn. */
void __wrap_server_run(struct server *server)
{
	mock_system.serves = true;
	server->in_turn = true;
	server_run(server);
}

void __wrap_randombytes_buf(void *data, size_t len)
{
	memset(data, 'r', len);
}

int __wrap_getrusage(int who, struct rusage *usage)
{
	*usage = (struct rusage){};
	return 0;
}

int __wrap_uname(struct utsname *system)
{
	*system = (struct utsname){ "Linux", .release = "6.12" };
	return 0;
}
