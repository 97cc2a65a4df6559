/* SPDX-License-Identifier: GPL-2.0 */
/* What every part of the tool uses */
#ifndef SGEN_LIB_OS_H
#define SGEN_LIB_OS_H

#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "core/error.h"

enum exit_status {
	EXIT_MEASURED,
	EXIT_FAILED, /* or cut short */
	EXIT_USAGE,
	EXIT_MISSED, /* a threshold */
	EXIT_CANNOT_RUN, /* kselftest's skip */
};

u64 clock_ns(clockid_t clock);
u64 now_ns(void);
struct timespec to_timespec(u64 ns);
/* ppoll() to a deadline on the monotonic clock, which may be SGEN_NEVER */
int poll_until(struct pollfd *fds, nfds_t count, u64 deadline_ns);

/* From now on, SIGINT, SIGTERM and SIGHUP only make this descriptor readable. */
int interrupt_fd(void);
/* In a new process: close all but the three standard descriptors. */
void close_inherited(void);

/* Its socket, a copy for the warm-up, and the user engine's timer */
#define FILES_FOR_A_STREAM 3
/* Raise the limit on open files as far as allowed to make room for @count, and return it. */
u64 allow_files(u64 count);
/* If @error is for lack of descriptors, add what the limit is. */
void name_file_limit(struct sgen_error *error);

/* Returns @memory.  The tool ends if it is NULL, because memory has run out. */
void *or_exit(void *memory);
/* Zeroed.  The tool ends if memory runs out. */
void *allocate(size_t size);
void *allocate_aligned(size_t size, size_t alignment);
/* Resize an array; the new part is not zeroed. */
void *reallocate(void *array, size_t count, size_t size);
/* Make room for one more item in an array of @count, which only this has ever grown. */
void *make_room(void *array, size_t count, size_t size);
/* open_memstream(): after fclose(), @data is for the caller to free. */
FILE *memory_stream(char **data, size_t *len);
char *copy_text(const char *text);
/* The first line of a file, without its ending */
bool read_line(const char *path, char *line, size_t room);
/* Write to a file of procfs or sysfs.  Returns 0 or a negative errno. */
int write_line(const char *path, const char *line);
/* A line on standard error */
__printf(1, 2) void warn(const char *format, ...);

/* The exit status for a failure: some mean that it cannot run here at all. */
static inline enum exit_status status_of(const struct sgen_error *error)
{
	return error->code == -EPROTONOSUPPORT || error->code == -EOPNOTSUPP ? EXIT_CANNOT_RUN :
									       EXIT_FAILED;
}

/* A system call's result, with a failure as a negative errno */
static inline int or_errno(long result)
{
	return result < 0 ? -errno : result;
}

#endif
