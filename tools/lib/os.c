// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "os.h"

/* For what is not a stream: channels, workers, probes */
#define SPARE_FILES 1024

static int signals_fd = -1;

u64 clock_ns(clockid_t clock)
{
	struct timespec time = {};

	clock_gettime(clock, &time);
	return (u64)time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

u64 now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

struct timespec to_timespec(u64 ns)
{
	return (struct timespec){ .tv_sec = ns / NSEC_PER_SEC, .tv_nsec = ns % NSEC_PER_SEC };
}

int poll_until(struct pollfd *fds, nfds_t count, u64 deadline_ns)
{
	struct timespec left;
	int ready;

	do {
		left = to_timespec(deadline_ns - min(deadline_ns, now_ns()));
		ready = ppoll(fds, count, deadline_ns == SGEN_NEVER ? NULL : &left, NULL);
	} while (ready < 0 && errno == EINTR);
	return or_errno(ready);
}

int interrupt_fd(void)
{
	sigset_t signals;

	if (signals_fd >= 0)
		return signals_fd;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	/* Under nohup it is ignored, and blocking it would undo that. */
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
		signal(SIGHUP, SIG_DFL);
		sigaddset(&signals, SIGHUP);
	}
	signals_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals_fd >= 0)
		sigprocmask(SIG_BLOCK, &signals, NULL);
	return signals_fd;
}

void close_inherited(void)
{
	closefrom(STDERR_FILENO + 1);
	signals_fd = -1;
}

u64 allow_files(u64 count)
{
	struct rlimit limit, raised = { count + SPARE_FILES, count + SPARE_FILES };

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return SGEN_NEVER;
	/* Only with CAP_SYS_RESOURCE does the hard limit rise. */
	if (count && raised.rlim_max > limit.rlim_max && !setrlimit(RLIMIT_NOFILE, &raised))
		return raised.rlim_max;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_max;
}

void name_file_limit(struct sgen_error *error)
{
	struct sgen_error cause = *error;

	if (cause.code == -EMFILE && !strstr(cause.text, "ulimit"))
		sgen_fail(error, cause.code, "%.180s; the limit is %llu (ulimit -Hn)", cause.text,
			  allow_files(0));
}

void *or_exit(void *memory)
{
	if (!memory) {
		warn("out of memory");
		exit(EXIT_FAILED);
	}
	return memory;
}

void *allocate(size_t size)
{
	return or_exit(calloc(1, size ?: 1));
}

void *allocate_aligned(size_t size, size_t alignment)
{
	return memset(or_exit(aligned_alloc(alignment, size)), 0, size);
}

void *reallocate(void *array, size_t count, size_t size)
{
	return or_exit(reallocarray(array, count, size));
}

void *make_room(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : reallocate(array, 2 * count ?: 1, size);
}

FILE *memory_stream(char **data, size_t *len)
{
	return or_exit(open_memstream(data, len));
}

char *copy_text(const char *text)
{
	return or_exit(strdup(text));
}

bool read_line(const char *path, char *line, size_t room)
{
	FILE *file = fopen(path, "re");
	bool found = file && fgets(line, room, file);

	if (file)
		fclose(file);
	line[found ? strcspn(line, "\r\n") : 0] = '\0';
	return found;
}

int write_line(const char *path, const char *line)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC), err;

	if (fd < 0)
		return -errno;
	err = or_errno(write(fd, line, strlen(line)));
	close(fd);
	return min(err, 0);
}

void warn(const char *format, ...)
{
	va_list args;

	fflush(stdout);
	va_start(args, format);
	fputs("sockgen: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
}
