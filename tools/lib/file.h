/* SPDX-License-Identifier: GPL-2.0 */
/* Files that are written whole or not at all.  The path "-" is standard output. */
#ifndef SGEN_LIB_FILE_H
#define SGEN_LIB_FILE_H

#include "os.h"

/* Is it a device, a pipe or standard output, which can only be written to? */
bool file_is_stream(const char *path);
int file_check_writable(const char *path, struct sgen_error *error);
/* After a failure, or a crash, an earlier file at @path is as it was. */
int file_replace(const char *path, const void *data, size_t len, struct sgen_error *error);
/*
 * All that @fd holds, with a NUL after it, for the caller to free.  NULL on
 * failure, with errno set: to EFBIG if it is more than @most.
 */
char *file_read(int fd, size_t most, size_t *len);

/* Some editors begin a text with UTF-8's byte order mark. */
static inline char *without_bom(char *text)
{
	return strncmp(text, "\xef\xbb\xbf", 3) ? text : text + 3;
}

#endif
