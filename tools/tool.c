// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/signalfd.h>

#include "tool.h"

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

static void *or_exit(void *memory)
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
