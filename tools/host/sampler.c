// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "collectors.h"
#include "sampler.h"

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

static const char *const wait_keys[WAITS] = {
	[WAIT_WINDOW] = "window_limited_ns", [WAIT_BUFFER] = "buffer_limited_ns",
	[WAIT_PATH] = "path_limited_ns",     [WAIT_RECOVERY] = "recovering_ns",
	[WAIT_DEVICE] = "in_device_ns",	     [WAIT_READER] = "unread_ns",
};

/*
 * The module neither shuts down nor resets a socket that someone else holds, so
 * TCP's are watched through sock_diag.  UDP's count of drops would go with the
 * socket, and DCCP tells its rates only to a descriptor, so those are held.
 */
struct sampler {
	enum sgen_protocol_id protocol;
	enum sgen_role role;
	bool sends;
	int fds[WATCHED_MAX];
	u32 fd_count;
	bool holds_all;
	u32 drops_before;
	struct inet_diag_req_v2 ids[WATCHED_MAX];
	u32 id_count;
	json_t *dccp;
	struct cpu_log *cpus;

	pthread_t thread;
	int stop_fd; /* -1 unless the thread runs, which then owns all that follows */
	u64 samples;
	u64 sampled_ns;
	u64 waited_ns[WAITS];
	struct socket_state last;
};

static int ip_protocol(const struct sampler *sampler)
{
	return sampler->protocol == SGEN_TCP ? IPPROTO_TCP : IPPROTO_DCCP;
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

	sampler->protocol = settings->protocol;
	sampler->role = settings->role;
	sampler->sends = sgen_initiates(settings);
	sampler->stop_fd = -1;
	for (i = 0; i < min(count, most); i++) {
		/* A listener is not watched, but those that it accepts will be. */
		if (settings->protocol != SGEN_UDP &&
		    !diag_identify(fds[i], ip_protocol(sampler), &sampler->ids[sampler->id_count]))
			continue;
		if (settings->protocol == SGEN_TCP)
			sampler->id_count++;
		else
			hold(sampler, fds[i]);
	}
	sampler->holds_all = sampler->fd_count == count;
	sampler->drops_before = count_drops(sampler);
	return sampler;
}

/* WAITS if it has room, and so waits for the worker */
static enum wait tcp_sender_waits_for(const struct socket_state *state)
{
	u64 flying = state->flying_bytes, queued = state->memory[SK_MEMINFO_WMEM_QUEUED];

	/* TCP holds back a little of the window, to send larger batches. */
	if (state->unsent_bytes && state->has_peer_window &&
	    flying + state->mss >= state->peer_window_bytes * 2ULL / 3)
		return WAIT_WINDOW;
	if (state->unsent_bytes > max_t(u64, state->mss, flying / 4))
		return WAIT_PATH;
	/* This is where poll() stops calling it writable. */
	return queued > state->memory[SK_MEMINFO_SNDBUF] * 2ULL / 3 ? WAIT_BUFFER : WAITS;
}

static enum wait waits_for(const struct sampler *sampler, const struct socket_state *state)
{
	const u32 *memory = state->memory;
	bool tcp = sampler->protocol == SGEN_TCP;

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

static void take_sample(struct sampler *sampler, u64 turn, u64 span_ns)
{
	struct socket_state state;
	enum wait wait;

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

	if (sampler->protocol == SGEN_DCCP && sampler->role == SGEN_SEND && sampler->fd_count)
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
	if (port && sampler->protocol != SGEN_UDP)
		sampler->id_count = diag_find(ip_protocol(sampler), port, sampler->ids,
					      WATCHED_MAX);
	if (!sampler->fd_count && !sampler->id_count)
		return;
	/* However short the run, this one tells whether TCP has timestamps. */
	take_sample(sampler, 0, 0);
	/* Round trips have no queue to look at, and a look would delay one of them. */
	if (sampler->role == SGEN_REQUEST || sampler->role == SGEN_REPLY)
		return;
	sampler->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (sampler->stop_fd < 0 ||
	    pthread_create(&sampler->thread, NULL, sample_until_stopped, sampler))
		let_go(sampler);
}

void sampler_add_dccp(struct sampler *sampler, json_t *figures)
{
	struct socket_state state;
	json_t *fresh = NULL;

	if (!sampler || sampler->protocol != SGEN_DCCP)
		return;
	if (sampler->fd_count)
		fresh = dccp_figures(sampler->fds[0], sampler->sends);
	else if (sampler->id_count && diag_read(&sampler->ids[0], &state))
		fresh = dccp_figures_of_state(&state, sampler->sends);
	if (fresh) {
		json_decref(sampler->dccp);
		sampler->dccp = fresh;
	}
	json_object_update(figures, sampler->dccp);
}

static bool can_be_seen(const struct sampler *sampler, enum wait wait)
{
	if (!sampler->sends || wait == WAIT_READER)
		return !sampler->sends && wait == WAIT_READER;
	return sampler->protocol == SGEN_TCP || wait == WAIT_PATH || wait == WAIT_DEVICE;
}

json_t *sampler_finish(struct sampler *sampler)
{
	bool tcp = sampler->protocol == SGEN_TCP;
	json_t *seen = json_object();
	enum wait wait;

	if (sampler->stop_fd >= 0) {
		eventfd_write(sampler->stop_fd, 1);
		pthread_join(sampler->thread, NULL);
	}
	sampler_add_dccp(sampler, NULL);
	set_count(seen, "samples", sampler->samples);
	set_count(seen, "sampled_ns", sampler->sampled_ns);
	for (wait = 0; sampler->sampled_ns && wait < WAITS; wait++)
		if (can_be_seen(sampler, wait))
			set_count(seen, wait_keys[wait], sampler->waited_ns[wait]);
	if (tcp && sampler->samples)
		json_object_set_new(seen, "timestamps", json_boolean(sampler->last.timestamps));
	if (sampler->sends && sampler->last.has_peer_window)
		set_count(seen, "peer_window_bytes", sampler->last.peer_window_bytes);
	if (!sampler->sends && sampler->holds_all)
		set_count(seen, "drops", count_drops(sampler) - sampler->drops_before);
	let_go(sampler);
	return seen;
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	json_decref(sampler_finish(sampler));
	json_decref(sampler->dccp);
	free(sampler);
}
