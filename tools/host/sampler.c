// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/sockios.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include "lib/os.h"
#include "sampler.h"
#include "subflows.h"

#define WATCHED_MAX 64
/* One socket is looked at each time: often at first, so that short runs are seen too. */
#define GAP_LEAST_NS (5 * NSEC_PER_MSEC)
#define GAP_MOST_NS (100 * NSEC_PER_MSEC)
#define GAPS_IN_THE_PAST 10

enum wait {
	WAIT_WINDOW,
	WAIT_BUFFER,
	WAIT_PATH,
	WAIT_RECOVERY,
	WAIT_DEVICE,
	WAIT_READER,
	WAITS
};

/*
 * The module neither shuts down nor resets a socket that someone else holds, so
 * TCP's are watched through sock_diag.  UDP's count of drops would go with the
 * socket, and DCCP tells its rates and MPTCP its subflows only to a descriptor, so
 * those are held.  What MPTCP and SCTP wait for cannot be told from outside.
 */
struct sampler {
	const struct sgen_protocol *protocol;
	bool round_trips;
	bool sends;
	int fds[WATCHED_MAX];
	u32 fd_count;
	bool holds_all;
	u32 drops_before;
	struct inet_diag_req_v2 ids[WATCHED_MAX];
	u32 id_count;
	struct dccp_sample dccp;
	struct cpu_log *cpus;

	pthread_t thread;
	int stop_fd; /* -1 unless the thread runs, which then owns all that follows */
	u64 samples;
	u64 sampled_ns;
	u64 waited_ns[WAITS];
	struct socket_state last;
	struct subflow_log *subflows; /* NULL but for MPTCP */
};

static bool shows_waits(const struct sgen_protocol *protocol)
{
	return protocol->tcp_api || !protocol->byte_stream;
}

static bool read_memory(int fd, struct socket_state *state)
{
	socklen_t len = sizeof(state->memory);

	*state = (struct socket_state){};
	return !getsockopt(fd, SOL_SOCKET, SO_MEMINFO, state->memory, &len);
}

static u32 count_drops(const struct sampler *sampler)
{
	struct socket_state state;
	u32 drops = 0, i;

	for (i = 0; i < sampler->fd_count; i++)
		if (read_memory(sampler->fds[i], &state))
			drops += state.memory[SK_MEMINFO_DROPS];
	return drops;
}

static void hold(struct sampler *sampler, int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy >= 0)
		sampler->fds[sampler->fd_count++] = copy;
}

struct sampler *sampler_create(const struct sgen_settings *settings, const int *fds, u32 count)
{
	struct sampler *sampler = allocate(sizeof(*sampler));
	u32 i, most = settings->protocol == SGEN_DCCP ? 1 : WATCHED_MAX;

	sampler->protocol = sgen_protocol_of(settings);
	sampler->round_trips = sgen_is_rr(settings);
	sampler->sends = sgen_initiates(settings);
	sampler->stop_fd = -1;
	if (!shows_waits(sampler->protocol) && !sampler->protocol->multipath)
		most = 0;
	for (i = 0; i < min(count, most); i++) {
		/* A listener is not watched, but those that it accepts will be. */
		if (sampler->protocol->connects && !diag_identify(fds[i], sampler->protocol->number,
								  &sampler->ids[sampler->id_count]))
			continue;
		if (sampler->protocol->tcp_api)
			sampler->id_count++;
		else
			hold(sampler, fds[i]);
	}
	if (sampler->protocol->multipath)
		sampler->subflows = subflow_log_create(sampler->sends);
	for (i = 0; sampler->subflows && i < sampler->fd_count; i++)
		subflow_log_begin(sampler->subflows, i, sampler->fds[i]);
	sampler->holds_all = sampler->fd_count == count && shows_waits(sampler->protocol);
	sampler->drops_before = count_drops(sampler);
	return sampler;
}

/* WAITS if it has room, and so waits for the worker */
static enum wait tcp_sender_waits_for(const struct socket_state *state)
{
	u64 inflight = state->inflight_bytes, queued = state->memory[SK_MEMINFO_WMEM_QUEUED];

	/* TCP holds back a little of the window, to send larger batches. */
	if (state->unsent_bytes && state->has_peer_window &&
	    inflight + state->mss >= state->peer_window_bytes * 2ULL / 3)
		return WAIT_WINDOW;
	if (state->unsent_bytes > max_t(u64, state->mss, inflight / 4))
		return WAIT_PATH;
	/* This is where poll() stops calling it writable. */
	return queued > state->memory[SK_MEMINFO_SNDBUF] * 2ULL / 3 ? WAIT_BUFFER : WAITS;
}

static enum wait waits_for(const struct sampler *sampler, const struct socket_state *state)
{
	const u32 *memory = state->memory;
	bool tcp = sampler->protocol->tcp_api;

	if (sampler->sends && tcp)
		return tcp_sender_waits_for(state);
	if (sampler->sends && memory[SK_MEMINFO_WMEM_ALLOC] >= memory[SK_MEMINFO_SNDBUF] / 2)
		return WAIT_PATH;
	if (sampler->sends)
		return WAITS;
	/* What came out of order takes memory too, but cannot be read yet. */
	if (tcp && state->unread_bytes < memory[SK_MEMINFO_RCVBUF] / 8)
		return WAITS;
	return memory[SK_MEMINFO_RMEM_ALLOC] >= memory[SK_MEMINFO_RCVBUF] / 3 ? WAIT_READER : WAITS;
}

static void read_subflows(struct sampler *sampler, u32 stream)
{
	int fd = sampler->fds[stream], unread;

	subflow_log_read(sampler->subflows, stream, fd);
	/* The module leaves a sender's input to whoever else holds the socket. */
	if (sampler->sends && !sampler->round_trips && !ioctl(fd, SIOCINQ, &unread) && unread)
		recv(fd, NULL, unread, MSG_DONTWAIT | MSG_TRUNC);
}

/* The last to close a socket has to see that what it could not deliver goes with it. */
static void finish_subflows(struct sampler *sampler, u32 stream)
{
	const struct linger reset = { .l_onoff = true };
	int fd = sampler->fds[stream], unacked;

	read_subflows(sampler, stream);
	if (!ioctl(fd, SIOCOUTQ, &unacked) && unacked && !sampler->round_trips)
		setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
}

static void take_sample(struct sampler *sampler, u64 turn, u64 span_ns)
{
	struct socket_state state;
	enum wait wait;

	if (sampler->subflows && sampler->fd_count)
		read_subflows(sampler, turn % sampler->fd_count);
	if (!shows_waits(sampler->protocol))
		return;
	if (sampler->fd_count ? !read_memory(sampler->fds[turn % sampler->fd_count], &state) :
				!diag_read(&sampler->ids[turn % sampler->id_count], &state))
		return;
	wait = waits_for(sampler, &state);
	if (wait != WAITS)
		sampler->waited_ns[wait] += span_ns;
	if (state.recovering)
		sampler->waited_ns[WAIT_RECOVERY] += span_ns;
	/* A packet is charged to its socket until the driver has sent it. */
	if (state.memory[SK_MEMINFO_WMEM_ALLOC])
		sampler->waited_ns[WAIT_DEVICE] += span_ns;
	sampler->samples++;
	sampler->sampled_ns += span_ns;
	sampler->last = state;
}

/*
 * DCCP queues whatever a peer sends, without limit, and the module leaves that to
 * whoever else holds the socket.  An error or a Close is the engine's to find.
 */
static void discard_input(struct pollfd *input)
{
	if (input->revents & ~POLLIN)
		input->fd = -1;
	else if (input->revents)
		recv(input->fd, NULL, 0, MSG_DONTWAIT);
}

static void *sample_until_stopped(void *context)
{
	struct sampler *sampler = context;
	struct pollfd fds[] = { { sampler->stop_fd, POLLIN }, { -1, POLLIN | POLLRDHUP } };
	u64 began = now_ns(), last = began, due = began + GAP_LEAST_NS, turn = 0, now;

	if (sampler->protocol->unlimited_memory && sampler->sends && sampler->fd_count)
		fds[1].fd = sampler->fds[0];
	while (poll_until(fds, ARRAY_SIZE(fds), due) >= 0 && !fds[0].revents) {
		discard_input(&fds[1]);
		now = now_ns();
		if (now < due)
			continue;
		take_sample(sampler, turn++, now - last);
		cpu_log_tend(sampler->cpus);
		last = now;
		due = now +
		      clamp_t(u64, (now - began) / GAPS_IN_THE_PAST, GAP_LEAST_NS, GAP_MOST_NS);
	}
	return NULL;
}

static void let_go(struct sampler *sampler)
{
	if (sampler->stop_fd >= 0)
		close(sampler->stop_fd);
	sampler->stop_fd = -1;
	while (sampler->fd_count)
		close(sampler->fds[--sampler->fd_count]);
	sampler->id_count = 0;
	sampler->holds_all = false;
}

void sampler_start(struct sampler *sampler, u16 port, struct cpu_log *cpus)
{
	sampler->cpus = cpus;
	if (port && sampler->protocol->connects && shows_waits(sampler->protocol))
		sampler->id_count = diag_find(sampler->protocol->number, port, sampler->ids,
					      WATCHED_MAX);
	if (!sampler->fd_count && !sampler->id_count && shows_waits(sampler->protocol))
		return;
	/* However short the run, this one tells whether TCP has timestamps. */
	take_sample(sampler, 0, 0);
	/* Round trips have no queue to look at, and a look would delay one of them. */
	if (sampler->round_trips)
		return;
	sampler->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (sampler->stop_fd < 0 ||
	    pthread_create(&sampler->thread, NULL, sample_until_stopped, sampler))
		let_go(sampler);
}

struct dccp_sample sampler_read_dccp(struct sampler *sampler)
{
	struct dccp_sample fresh = {};
	struct socket_state state;

	if (!sampler || sampler->protocol->number != IPPROTO_DCCP)
		return fresh;
	if (sampler->fd_count)
		fresh = dccp_read(sampler->fds[0], sampler->sends);
	else if (sampler->id_count && diag_read(&sampler->ids[0], &state))
		fresh = dccp_from_state(&state, sampler->sends);
	if (fresh.present)
		sampler->dccp = fresh;
	return sampler->dccp;
}

/* A wait that this end's sockets cannot show is absent. */
static void report_waits(const struct sampler *sampler, struct socket_samples *seen)
{
	const u64 *waited_ns = sampler->waited_ns;

	if (!sampler->sends) {
		seen->unread_ns = count_of(waited_ns[WAIT_READER]);
		return;
	}
	seen->path_limited_ns = count_of(waited_ns[WAIT_PATH]);
	seen->in_device_ns = count_of(waited_ns[WAIT_DEVICE]);
	if (!sampler->protocol->tcp_api)
		return;
	seen->window_limited_ns = count_of(waited_ns[WAIT_WINDOW]);
	seen->buffer_limited_ns = count_of(waited_ns[WAIT_BUFFER]);
	seen->recovering_ns = count_of(waited_ns[WAIT_RECOVERY]);
}

struct socket_samples sampler_finish(struct sampler *sampler)
{
	struct socket_samples seen = { .present = true };
	u32 i;

	if (sampler->stop_fd >= 0) {
		eventfd_write(sampler->stop_fd, 1);
		pthread_join(sampler->thread, NULL);
	}
	sampler_read_dccp(sampler);
	for (i = 0; sampler->subflows && i < sampler->fd_count; i++)
		finish_subflows(sampler, i);
	seen.samples = count_of(sampler->samples);
	seen.sampled_ns = count_of(sampler->sampled_ns);
	if (sampler->sampled_ns)
		report_waits(sampler, &seen);
	if (sampler->protocol->tcp_api && sampler->samples)
		seen.timestamps = boolean_of(sampler->last.timestamps);
	if (sampler->sends && sampler->last.has_peer_window)
		seen.peer_window_bytes = count_of(sampler->last.peer_window_bytes);
	if (!sampler->sends && sampler->holds_all)
		seen.drops = count_of(count_drops(sampler) - sampler->drops_before);
	let_go(sampler);
	return seen;
}

struct subflow_list sampler_subflows(const struct sampler *sampler)
{
	return subflow_log_result(sampler ? sampler->subflows : NULL);
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	sampler_finish(sampler);
	subflow_log_free(sampler->subflows);
	free(sampler);
}
