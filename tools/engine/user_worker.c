// SPDX-License-Identifier: GPL-2.0
/* A thread that runs its streams as they become ready */
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "user.h"

#define EVENTS_AT_ONCE 64

/* A mutex alone would starve a reader: the worker takes it again at once. */
void user_worker_lock(struct user_worker *worker)
{
	pthread_mutex_lock(&worker->turnstile);
	pthread_mutex_lock(&worker->lock);
	pthread_mutex_unlock(&worker->turnstile);
}

void user_worker_unlock(struct user_worker *worker)
{
	pthread_mutex_unlock(&worker->lock);
}

static int watch(struct user_worker *worker, int fd, u32 events, struct user_stream *stream)
{
	struct epoll_event event = { .events = events | EPOLLET, .data.ptr = stream };

	return or_errno(epoll_ctl(worker->epoll_fd, EPOLL_CTL_ADD, fd, &event));
}

static void enqueue(struct user_worker *worker, struct user_stream *stream)
{
	if (!stream->queued)
		list_add_tail(&stream->turn, &worker->ready);
	stream->queued = true;
}

static void arm_timer(struct user_stream *stream, u64 when_ns)
{
	const struct itimerspec timer = { .it_value = to_timespec(when_ns) };

	timerfd_settime(stream->timer_fd, TFD_TIMER_ABSTIME, &timer, NULL);
}

/* Waking a stream is making its timer go off, with the worker held still. */
void user_worker_wake(struct user_stream *stream)
{
	stream->timer_ns = 1;
	arm_timer(stream, 1);
}

static void set_watched(struct user_stream *stream, enum sgen_readiness watched)
{
	int fd = stream->socket.fd;
	int err = 0;

	if (watched == stream->watched)
		return;
	if (stream->watched)
		epoll_ctl(stream->worker->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
	if (watched)
		err = watch(stream->worker, fd,
			    watched == SGEN_READABLE ? EPOLLIN : EPOLLIN | EPOLLOUT, stream);
	stream->watched = err ? SGEN_UNWATCHED : watched;
	if (err) {
		sgen_fsm_fail(&stream->fsm, err);
		enqueue(stream->worker, stream);
	}
}

void user_worker_unwatch(struct user_stream *stream)
{
	set_watched(stream, SGEN_UNWATCHED);
}

static void serve(struct user_worker *worker, struct user_stream *stream)
{
	enum sgen_phase phase = stream->fsm.phase;
	struct sgen_wait wait = {};
	u64 now = now_ns();
	bool alive;

	list_del(&stream->turn);
	stream->queued = false;
	if (stream->timer_ns <= now)
		stream->timer_ns = 0;

	alive = sgen_fsm_run(&stream->fsm, now, &wait);
	set_watched(stream, alive ? wait.for_socket : SGEN_UNWATCHED);
	if (!alive) {
		epoll_ctl(worker->epoll_fd, EPOLL_CTL_DEL, stream->timer_fd, NULL);
		list_add_tail(&stream->turn, &worker->finished);
	} else if (wait.until_ns <= now) {
		enqueue(worker, stream);
	} else if (wait.until_ns < (stream->timer_ns ?: SGEN_NEVER)) {
		stream->timer_ns = wait.until_ns;
		arm_timer(stream, wait.until_ns);
	}
	if (!alive || stream->fsm.phase != phase)
		eventfd_write(worker->notify_fd, 1);
}

static void *work(void *context)
{
	struct epoll_event events[EVENTS_AT_ONCE];
	struct user_worker *worker = context;
	sigset_t pipe_signal;
	int count, i;

	/* sendfile() has no MSG_NOSIGNAL. */
	sigemptyset(&pipe_signal);
	sigaddset(&pipe_signal, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &pipe_signal, NULL);

	while (!worker->quit) {
		count = epoll_wait(worker->epoll_fd, events, ARRAY_SIZE(events),
				   list_empty(&worker->ready) ? -1 : 0);
		for (i = 0; i < count; i++)
			if (events[i].data.ptr)
				enqueue(worker, events[i].data.ptr);
		if (list_empty(&worker->ready))
			continue;
		user_worker_lock(worker);
		serve(worker, list_first_entry(&worker->ready, struct user_stream, turn));
		user_worker_unlock(worker);
	}
	return NULL;
}

static void worker_free(struct user_worker *worker)
{
	close(worker->epoll_fd);
	close(worker->wake_fd);
	user_buffers_free(&worker->buffers);
	free(worker);
}

static int start_thread(struct user_worker *worker, int cpu)
{
	pthread_attr_t attributes;
	cpu_set_t only = {};
	char name[16];
	int err;

	CPU_SET(cpu, &only);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(only), &only);
	err = -pthread_create(&worker->thread, &attributes, work, worker);
	pthread_attr_destroy(&attributes);
	scnprintf(name, sizeof(name), "sockgen/%d", cpu);
	if (!err)
		pthread_setname_np(worker->thread, name);
	return err;
}

struct user_worker *user_worker_start(struct sgen_run_state *run_state, bool best, int cpu,
				      int notify_fd, struct sgen_error *error)
{
	struct user_worker *worker = allocate(sizeof(*worker));
	int err;

	worker->run_state = run_state;
	worker->notify_fd = notify_fd;
	INIT_LIST_HEAD(&worker->ready);
	INIT_LIST_HEAD(&worker->finished);
	pthread_mutex_init(&worker->turnstile, NULL);
	pthread_mutex_init(&worker->lock, NULL);
	user_buffers_init(&worker->buffers, run_state, best);

	worker->member.cpu = cpu;
	worker->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	worker->wake_fd = eventfd(0, EFD_CLOEXEC);
	if (worker->epoll_fd < 0 || worker->wake_fd < 0)
		err = -errno;
	else if (sgen_run_state_add_histogram(run_state, -1, &worker->member.latency))
		err = -ENOMEM;
	else
		err = watch(worker, worker->wake_fd, EPOLLIN, NULL) ?: start_thread(worker, cpu);
	if (!err)
		return worker;
	sgen_fail_errno(error, err, "cannot start a worker");
	worker_free(worker);
	return NULL;
}

int user_worker_add(struct user_worker *worker, struct user_stream *stream,
		    struct sgen_error *error)
{
	int err;

	stream->worker = worker;
	err = watch(worker, stream->timer_fd, EPOLLIN, stream);
	return err ? sgen_fail_errno(error, err, "cannot make a timer for a stream") : 0;
}

u64 user_worker_cpu_ns(const struct user_worker *worker)
{
	clockid_t clock;

	return pthread_getcpuclockid(worker->thread, &clock) ? 0 : clock_ns(clock);
}

u64 user_worker_stop(struct user_worker *worker)
{
	u64 cpu_ns = user_worker_cpu_ns(worker);

	worker->quit = true;
	eventfd_write(worker->wake_fd, 1);
	pthread_join(worker->thread, NULL);
	worker_free(worker);
	return cpu_ns;
}
