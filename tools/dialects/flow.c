// SPDX-License-Identifier: GPL-2.0
/* Following a dialect's flow, and what it cost */
#include "dialect.h"

int flow_wait(struct meter *meter, int fd, u64 deadline_ns, struct sgen_error *error)
{
	struct pollfd fds[] = {
		{ meter->engine->wake_fd, POLLIN },
		{ interrupt_fd(), POLLIN },
		{ fd, POLLIN },
	};

	for (;;) {
		if (meter_sample(meter, error))
			return error->code;
		if (fds[1].revents)
			return sgen_fail(error, -EINTR, "interrupted");
		if (meter_is_over(meter))
			return FLOW_OVER;
		if (now_ns() >= deadline_ns)
			return FLOW_DEADLINE;
		if (fds[2].revents)
			return FLOW_READABLE;
		poll_until(fds, ARRAY_SIZE(fds), deadline_ns);
	}
}

void flow_stop(struct meter *meter)
{
	struct pollfd wake = { meter->engine->wake_fd, POLLIN };
	struct sgen_error error;

	meter_stop(meter);
	while (!meter_sample(meter, &error) && !meter_is_over(meter))
		poll_until(&wake, 1, now_ns() + NSEC_PER_SEC);
}

int flow_follow(struct meter *meter, struct sgen_error *error)
{
	if (flow_wait(meter, -1, SGEN_NEVER, error) == FLOW_OVER)
		return meter_judge(meter, error);
	flow_stop(meter);
	return error->code;
}

static double seconds_between(struct timeval before, struct timeval after)
{
	return after.tv_sec - before.tv_sec +
	       (double)(after.tv_usec - before.tv_usec) / USEC_PER_SEC;
}

struct cpu_time cpu_since(const struct rusage *before)
{
	struct rusage now;

	getrusage(RUSAGE_SELF, &now);
	return (struct cpu_time){ seconds_between(before->ru_utime, now.ru_utime),
				  seconds_between(before->ru_stime, now.ru_stime) };
}

double flow_kernel_seconds(const struct meter *meter)
{
	if (!meter->engine || meter->engine->ops != &kernel_engine)
		return 0;
	return to_seconds(flow_stat(meter, SGEN_STAT_WORKER_CPU_NS));
}
