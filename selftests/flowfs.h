/* SPDX-License-Identifier: GPL-2.0 */
/* A flow's files, for the test programs.  These functions return -errno on failure. */
#ifndef FLOWFS_H
#define FLOWFS_H

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ROOT "/sys/kernel/config/sockgen"
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

static inline int or_errno(long result)
{
	return result < 0 ? -errno : result;
}

static inline int open_in(const char *folder, const char *name, int flags)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return or_errno(open(path, flags | O_CLOEXEC));
}

static inline int put_bytes(const char *folder, const char *name, const char *bytes, size_t len)
{
	int result, fd = open_in(folder, name, O_WRONLY);

	if (fd < 0)
		return fd;
	result = or_errno(write(fd, bytes, len));
	close(fd);
	return result < 0 ? result : 0;
}

static inline int put(const char *folder, const char *name, const char *text)
{
	return put_bytes(folder, name, text, strlen(text));
}

/* Reads as much as fits, and ends it with a NUL. */
static inline int get(const char *folder, const char *name, char *text, size_t room)
{
	int len, fd = open_in(folder, name, O_RDONLY);

	*text = 0;
	if (fd < 0)
		return fd;
	len = or_errno(read(fd, text, room - 1));
	close(fd);
	if (len >= 0)
		text[len] = 0;
	return len;
}

#endif
