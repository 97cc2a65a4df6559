// SPDX-License-Identifier: GPL-2.0
/* Descriptors, the clock, and waiting for either */
#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <sys/signalfd.h>

#include "mock.h"

/* Far from any real one */
#define SIGNAL_FD 999
#define FIRST_FD 1000
#define FILES_MAX 64
#define TICK_NS (10 * NSEC_PER_USEC)
/* After this many looks at the clock the user presses Ctrl-C, and time flies. */
#define PATIENCE 3000
#define IMPATIENT_TICK_NS (100 * NSEC_PER_MSEC)

u64 mock_now;

static struct mock_file files[FILES_MAX];
static struct mock_file *descriptors[FILES_MAX];
static u32 file_count, patience;

void mock_begin(const char *input, size_t len)
{
	script_load(input, len);
	memset(descriptors, 0, sizeof(descriptors));
	file_count = 0;
	patience = PATIENCE;
	mock_now = 1000ULL * NSEC_PER_SEC;
	mock_system = (struct mock_system){};
}

void mock_end(void)
{
	script_free();
}

static int install(struct mock_file *file)
{
	int i;

	for (i = 0; i < FILES_MAX; i++) {
		if (!descriptors[i]) {
			descriptors[i] = file;
			return FIRST_FD + i;
		}
	}
	return mock_fail(EMFILE);
}

int mock_open(const struct mock_file *file)
{
	if (file_count == FILES_MAX)
		return mock_fail(ENFILE);
	files[file_count] = *file;
	return install(&files[file_count++]);
}

int mock_open_part(void)
{
	return mock_open(&(struct mock_file){ MOCK_STREAM, script_part(), true });
}

struct mock_file *mock_file(int fd)
{
	if (fd >= FIRST_FD && fd < FIRST_FD + FILES_MAX && descriptors[fd - FIRST_FD])
		return descriptors[fd - FIRST_FD];
	errno = EBADF;
	return NULL;
}

int __wrap_close(int fd)
{
	if (!mock_file(fd))
		return -1;
	mock_file(fd)->watcher = NULL;
	descriptors[fd - FIRST_FD] = NULL;
	return 0;
}

int __wrap_fcntl(int fd, int command, ...)
{
	if (!mock_file(fd))
		return -1;
	return command == F_DUPFD_CLOEXEC ? install(mock_file(fd)) : 0;
}

int __wrap_signalfd(int fd, const sigset_t *signals, int flags)
{
	return SIGNAL_FD;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	mock_now += patience ? TICK_NS : IMPATIENT_TICK_NS;
	patience -= !!patience;
	*time = (struct timespec){ mock_now / NSEC_PER_SEC, mock_now % NSEC_PER_SEC };
	return 0;
}

static u64 script_ready_ns(struct mock_file *file)
{
	struct script *script = &file->script;

	for (; script->next < script->end && *script->next >= SCRIPT_TURN; script->next++) {
		if (*script->next == SCRIPT_TURN && !file->written)
			return SGEN_NEVER;
		if (*script->next == SCRIPT_TURN) {
			file->written = false;
			continue;
		}
		file->resume_ns = file->resume_ns ?: mock_now + NSEC_PER_SEC;
		if (mock_now < file->resume_ns)
			return file->resume_ns;
		file->resume_ns = 0;
	}
	/* A stream that has no more to say has closed. */
	return script->next < script->end || file->kind == MOCK_STREAM ? 0 : SGEN_NEVER;
}

static u64 ready_ns(struct mock_file *file);

static u64 event_ns(struct mock_file *file, const struct mock_file *watcher)
{
	u64 ns = file->watcher == watcher ? ready_ns(file) : SGEN_NEVER;

	return !ns && (file->event.events & EPOLLET) && file->edge == file->script.next ?
		       SGEN_NEVER :
		       ns;
}

/* When it becomes readable, if the product does nothing */
static u64 ready_ns(struct mock_file *file)
{
	u64 first = SGEN_NEVER, ns;
	u32 i;

	switch (file->kind) {
	case MOCK_LISTENER:
		return script_has_parts() ? 0 : SGEN_NEVER;
	case MOCK_ALARM:
		return file->resume_ns;
	case MOCK_EPOLL:
		for (i = 0; i < file_count; i++) {
			ns = event_ns(&files[i], file);
			first = min(first, ns);
		}
		return first;
	default:
		return script_ready_ns(file);
	}
}

static u64 poll_ns(const struct pollfd *fd)
{
	if (fd->fd < 0 || (fd->fd == SIGNAL_FD && patience))
		return SGEN_NEVER;
	return fd->events & POLLOUT || !mock_file(fd->fd) ? 0 : ready_ns(mock_file(fd->fd));
}

static int poll_by(struct pollfd *fds, nfds_t count, u64 deadline_ns)
{
	u64 first, ns;
	int ready;
	nfds_t i;

	for (;;) {
		first = deadline_ns;
		for (ready = 0, i = 0; i < count; i++) {
			ns = poll_ns(&fds[i]);
			fds[i].revents = ns <= mock_now ? fds[i].events : 0;
			ready += !!fds[i].revents;
			first = min(first, ns);
		}
		if (ready || mock_now >= deadline_ns)
			return ready;
		if (first != SGEN_NEVER) {
			mock_now = first;
			continue;
		}
		/* Nothing will ever come, so Ctrl-C must end the wait. */
		expect(patience);
		patience = 0;
	}
}

int __wrap_ppoll(struct pollfd *fds, nfds_t count, const struct timespec *left,
		 const sigset_t *signals)
{
	if (!left)
		return poll_by(fds, count, SGEN_NEVER);
	expect(left->tv_sec >= 0);
	return poll_by(fds, count, mock_now + (u64)left->tv_sec * NSEC_PER_SEC + left->tv_nsec);
}

int __wrap_poll(struct pollfd *fds, nfds_t count, int ms)
{
	return poll_by(fds, count, ms < 0 ? SGEN_NEVER : mock_now + (u64)ms * NSEC_PER_MSEC);
}

int __wrap_epoll_create1(int flags)
{
	return mock_open(&(struct mock_file){ MOCK_EPOLL });
}

int __wrap_epoll_ctl(int epoll_fd, int operation, int fd, struct epoll_event *event)
{
	struct mock_file *file = mock_file(fd);

	if (!file)
		return -1;
	file->watcher = operation == EPOLL_CTL_DEL ? NULL : mock_file(epoll_fd);
	if (event)
		file->event = *event;
	return 0;
}

int __wrap_epoll_wait(int epoll_fd, struct epoll_event *event, int room, int ms)
{
	u32 i;

	/* The newest first, so that a listener takes no part that is meant for another. */
	for (i = file_count; i--;) {
		if (event_ns(&files[i], mock_file(epoll_fd)) <= mock_now) {
			files[i].edge = files[i].script.next;
			*event = files[i].event;
			return 1;
		}
	}
	return 0;
}

ssize_t mock_receive(int fd, void *data, size_t room, int flags)
{
	struct mock_file *file = mock_file(fd);
	struct script script;
	size_t len;

	if (!file)
		return -1;
	if (ready_ns(file) > mock_now)
		return mock_fail(EAGAIN);
	if (file->kind == MOCK_ALARM) {
		file->resume_ns = SGEN_NEVER;
		return 1;
	}
	script = file->script;
	len = script_read(&script, data, room, file->kind == MOCK_DATAGRAMS);
	if (!(flags & MSG_PEEK)) {
		file->script = script;
		file->received += len;
	}
	return flags & MSG_TRUNC ? len : min(len, room);
}

ssize_t __wrap_read(int fd, void *data, size_t room)
{
	if (fd == STDIN_FILENO)
		return 0;
	if (fd != SIGNAL_FD)
		return mock_receive(fd, data, room, 0);
	if (patience)
		return mock_fail(EAGAIN);
	memset(data, 0, sizeof(struct signalfd_siginfo));
	return sizeof(struct signalfd_siginfo);
}

ssize_t __wrap_write(int fd, const void *data, size_t len)
{
	expect(!__asan_region_is_poisoned((void *)data, len));
	if (mock_file(fd))
		mock_file(fd)->written = true;
	return mock_file(fd) || fd == STDOUT_FILENO ? (ssize_t)len : -1;
}
