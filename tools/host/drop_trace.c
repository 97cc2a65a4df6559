// SPDX-License-Identifier: GPL-2.0
/* Only descriptors hold the program and its maps, so they go when the process does. */
#include <pthread.h>
#include <strings.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "drop_trace.h"
#include "lib/os.h"

#include <drop_counter.loader.h>

#define REASON_PREFIX "SKB_DROP_REASON_"

struct drop_trace {
	struct loader_context loaded; /* A descriptor that is not open is 0 or less. */
	int link_fd;
	struct drop_memory *memory;
	struct sgen_error failure;
	bool began_late;
	pthread_t thread;
	int stop_fd; /* -1 unless the thread runs, which then owns the link */
};

static const char *const tracing_names[] = { "auto", "all", "off" };

int drop_tracing_parse(const char *text, enum drop_tracing *tracing, struct sgen_error *error)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(tracing_names); i++) {
		if (!strcasecmp(text, tracing_names[i])) {
			*tracing = i;
			return 0;
		}
	}
	return sgen_fail(error, -EINVAL, "drop-reasons: '%.40s' is not auto, all or off", text);
}

const char *drop_tracing_name(enum drop_tracing tracing)
{
	return tracing_names[tracing];
}

static void set_ports(struct port_set *to, const struct port_set *from)
{
	static const struct port_set empty;

	if (memcmp(from, &empty, sizeof(empty)))
		*to = *from;
	else
		memset(to, 0xff, sizeof(*to));
}

static void set_query(struct drop_query *query, const struct traced_traffic *traffic)
{
	query->protocol = traffic->protocol;
	query->is_end = !traffic->far_address;
	query->loopback = query->is_end && !strcmp(traffic->device, "lo");
	set_ports(&query->near, &traffic->near);
	set_ports(&query->far, &traffic->far);
	if (traffic->far_address)
		memcpy(query->far_address, traffic->far_address->ip, sizeof(query->far_address));
}

static void detach(struct drop_trace *trace)
{
	skel_closenz(move_out(&trace->link_fd));
}

/* Even a program that returns at once would slow a flood down by more than 2%. */
static void *detach_in_flood(void *context)
{
	struct drop_trace *trace = context;
	struct pollfd fds[] = { { trace->stop_fd, POLLIN },
				{ trace->loaded.alarm.map_fd, POLLIN } };

	poll_until(fds, ARRAY_SIZE(fds), SGEN_NEVER);
	detach(trace);
	return NULL;
}

static int watch_for_flood(struct drop_trace *trace)
{
	int err;

	trace->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (trace->stop_fd < 0)
		return -errno;
	err = -pthread_create(&trace->thread, NULL, detach_in_flood, trace);
	if (err) {
		close(trace->stop_fd);
		trace->stop_fd = -1;
	}
	return err;
}

static int load(struct drop_trace *trace)
{
	struct bpf_load_and_run_opts loader = {
		.ctx = &trace->loaded.ctx,
		.data = loader_data,
		.data_sz = sizeof(loader_data),
		.insns = loader_instructions,
		.insns_sz = sizeof(loader_instructions),
	};
	void *memory;

	trace->loaded.ctx.sz = sizeof(trace->loaded);
	trace->loaded.alarm.max_entries = sysconf(_SC_PAGESIZE);
	if (bpf_load_and_run(&loader))
		return -errno;
	memory = mmap(NULL, sizeof(*trace->memory), PROT_READ | PROT_WRITE, MAP_SHARED,
		      trace->loaded.bss.map_fd, 0);
	if (memory == MAP_FAILED)
		return -errno;
	trace->memory = memory;
	return 0;
}

static int attach(struct drop_trace *trace, enum drop_tracing tracing,
		  const struct traced_traffic *traffic)
{
	struct drop_query *query;
	struct stat netns;
	int err = or_errno(stat("/proc/self/ns/net", &netns)) ?: load(trace);

	if (err)
		return err;
	query = &trace->memory->query;
	set_query(query, traffic);
	query->netns = netns.st_ino;
	query->stops_in_flood = tracing == TRACE_AUTO;
	query->began_ns = now_ns();
	trace->memory->counts.events_allowed = DROPS_A_SECOND_MAX;
	trace->link_fd = skel_raw_tracepoint_open("kfree_skb", trace->loaded.count_drop.prog_fd);
	if (trace->link_fd < 0)
		return -errno;
	return query->stops_in_flood ? watch_for_flood(trace) : 0;
}

static void explain(int err, struct sgen_error *failure)
{
	if (err == -EPERM)
		sgen_fail(failure, err, "tracing needs CAP_BPF and CAP_PERFMON");
	else if (access("/sys/kernel/btf/vmlinux", F_OK))
		sgen_fail(failure, err,
			  "tracing needs CONFIG_BPF_EVENTS and CONFIG_DEBUG_INFO_BTF");
	else
		sgen_fail_errno(failure, err, "the kernel refused to trace skb:kfree_skb");
}

struct drop_trace *drop_trace_start(enum drop_tracing tracing, const struct traced_traffic *traffic)
{
	struct drop_trace *trace = allocate(sizeof(*trace));
	int err;

	trace->stop_fd = -1;
	trace->began_late = traffic->has_begun;
	if (tracing == TRACE_OFF) {
		sgen_fail(&trace->failure, -ECANCELED, "--drop-reasons is off");
	} else if (tracing == TRACE_AUTO && !strcmp(traffic->device, "lo")) {
		sgen_fail(&trace->failure, -ECANCELED, "loopback needs --drop-reasons all");
	} else {
		err = attach(trace, tracing, traffic);
		if (err)
			explain(err, &trace->failure);
	}
	return trace;
}

static void stop(struct drop_trace *trace)
{
	if (trace->stop_fd >= 0) {
		eventfd_write(trace->stop_fd, 1);
		pthread_join(trace->thread, NULL);
		close(trace->stop_fd);
		trace->stop_fd = -1;
	}
	detach(trace);
}

/* The commonest reason comes first. */
static void add_count(struct count_map *reasons, const char *name, u64 count)
{
	size_t place;

	if (!count)
		return;
	*count_map_put(reasons, name) = count_of(count);
	for (place = reasons->count - 1; place; place--) {
		struct count_map_entry *entries = &reasons->items[place - 1], lower = entries[0];

		if (lower.value.value >= entries[1].value.value)
			continue;
		entries[0] = entries[1];
		entries[1] = lower;
	}
}

static const char *name_of(const struct drop_slot *slot)
{
	const char *prefix = strstr(slot->name, REASON_PREFIX);

	return prefix ? prefix + strlen(REASON_PREFIX) : "OTHER_SUBSYSTEM";
}

/*
 * UDP checks a long datagram only as it is read, and then drops it without a reason.  The
 * test's sockets count those among their drops, and the namespace as checksum errors.
 */
static void add_unread_checksum_errors(struct host_snapshot *host)
{
	static const char *const also_counted[] = { "SOCKET_RCVBUFF", "PROTO_MEM", "SOCKET_FILTER",
						    "XFRM_POLICY" };
	s64 errors = host->sockets.drops.value;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(also_counted); i++)
		errors -= count_map_get(&host->drop_reasons, also_counted[i])->value;
	errors = min(errors, host->stack.udp_checksum_errors.value -
				     count_map_get(&host->other_drop_reasons, "UDP_CSUM")->value);
	if (errors > count_map_get(&host->drop_reasons, "UDP_CSUM")->value)
		add_count(&host->drop_reasons, "UDP_CSUM", errors);
}

/* A receiver traces from before the traffic, and that wait would dilute a flood's rate. */
static u64 traced_span_ns(const struct drop_memory *memory)
{
	const struct drop_counts *counts = &memory->counts;
	u64 from_ns = counts->stopped_ns && counts->first_ns ? counts->first_ns :
							       memory->query.began_ns;

	return max_t(s64, (counts->stopped_ns ?: now_ns()) - from_ns, 1);
}

void drop_trace_finish(struct drop_trace *trace, struct host_snapshot *host)
{
	const struct drop_counts *counts;
	const struct drop_slot *slot;

	if (!trace) {
		text_set(&host->drop_reasons_error, "no route to a peer was known");
		return;
	}
	stop(trace);
	if (trace->failure.code) {
		host->drop_reasons_error = text_mended(trace->failure.text);
		return;
	}
	counts = &trace->memory->counts;
	host->drop_reasons.present = true;
	host->other_drop_reasons.present = true;
	for (slot = counts->slots; slot < counts->slots + DROP_SLOTS; slot++) {
		add_count(&host->drop_reasons, name_of(slot), slot->ours);
		add_count(&host->other_drop_reasons, name_of(slot), slot->others);
	}
	if (counts->stopped_ns || trace->began_late)
		host->drop_reasons_span_ns = count_of(traced_span_ns(trace->memory));
	else
		add_unread_checksum_errors(host);
}

void drop_trace_free(struct drop_trace *trace)
{
	if (!trace)
		return;
	stop(trace);
	if (trace->memory)
		munmap(trace->memory, sizeof(*trace->memory));
	skel_closenz(trace->loaded.count_drop.prog_fd);
	skel_closenz(trace->loaded.alarm.map_fd);
	skel_closenz(trace->loaded.bss.map_fd);
	free(trace);
}
