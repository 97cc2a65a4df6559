// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/auxv.h>

#include "agent/dial.h"
#include "deploy.h"
#include "lib/file.h"

#define SELF "/proc/self/exe"
#define PROGRAM_MAX (128 * SZ_1M)

static int open_static_program(void)
{
	/* Where it is installed, and where it is built */
	static const char *const places[] = { "sockgen-static", "../build/static/sockgen" };
	char self[PATH_MAX] = "", path[2 * PATH_MAX];
	int fd = -1;
	size_t i;

	/* Only a program with a dynamic loader has this. */
	if (!getauxval(AT_BASE))
		return open(SELF, O_RDONLY | O_CLOEXEC);
	if (readlink(SELF, self, sizeof(self) - 1) <= 0)
		return -1;
	*strrchr(self, '/') = '\0';
	for (i = 0; fd < 0 && i < ARRAY_SIZE(places); i++) {
		scnprintf(path, sizeof(path), "%s/%s", self, places[i]);
		fd = open(path, O_RDONLY | O_CLOEXEC);
	}
	return fd;
}

int deploy_load(struct deployment *deployment, const char *path, struct sgen_error *error)
{
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : open_static_program();

	if (fd < 0 && !path)
		return sgen_fail(error, -ENOENT,
				 "--deploy needs the static program: build it with 'make static', or name a copy with --peer-program");
	path = path ?: "the static program";
	if (fd >= 0)
		deployment->program = file_read(fd, PROGRAM_MAX, &deployment->len);
	if (!deployment->program)
		sgen_fail_errno(error, -errno, "--deploy: cannot read '%.100s'", path);
	else if (strncmp(deployment->program, ELFMAG, SELFMAG))
		sgen_fail(error, -ENOEXEC, "--deploy: '%.100s' is not a compiled program", path);
	close(fd);
	return error->code;
}

/*
 * The file is removed before it is filled, so no failure can leave it behind.  Nothing
 * follows the program until the agent has spoken, so head cannot read too far.
 */
struct human deploy_command(const struct deployment *deployment)
{
	return human_format("sh -c 'n=%zu; %s && %s && %s' sockgen", deployment->len,
			    "f=$(mktemp) && exec 3>\"$f\" 4<\"$f\" && rm \"$f\" && f=/proc/self/fd/4",
			    "head -c $n >&3 && exec 3>&- && [ $(wc -c <$f) -eq $n ]",
			    "chmod 700 $f && exec $f \"$@\"");
}

int deploy_send(const struct deployment *deployment, int fd, u64 patience_ns,
		struct sgen_error *error)
{
	size_t done;
	int sent;

	for (done = 0; done < deployment->len; done += sent) {
		sent = or_errno(send(fd, deployment->program + done, deployment->len - done,
				     MSG_DONTWAIT | MSG_NOSIGNAL));
		if (sent == -EAGAIN)
			sent = await_fd(fd, POLLOUT, now_ns() + patience_ns);
		if (sent == -EPIPE || sent == -ECONNRESET)
			break;
		if (sent < 0)
			return sgen_fail_errno(error, sent, "cannot deploy the program");
	}
	return 0;
}
