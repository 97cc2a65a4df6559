// SPDX-License-Identifier: GPL-2.0
/* Causes that lie in a host: its settings, its CPUs, or its socket buffers */
#include "rules.h"

#define RATE_MET 0.95
/* A short run also pays for the last round trip, without ever falling behind. */
#define RATE_NEARLY_MET 0.8
#define NEVER_BEHIND 0.02
#define LONG_WAIT 0.3
#define MOSTLY_IDLE 0.25
#define OFTEN_REFUSED 0.002
/* Both ends may share one, with each other and with the rest of the tool. */
#define QUOTA_USED 0.25
/* In fewer than this, TCP has hardly begun. */
#define ROUND_TRIPS_LEAST 10
/* Below the kernel's own defaults, a buffer fills however fast it is served. */
#define SMALL_BUFFER (2 * SZ_64K)

struct finding requested_rate(const struct path *path)
{
	const struct flow_result *sender = path->sender->result;
	double wanted = path->settings->rate & ~SGEN_RATE_PPS, share;
	bool kept_up;

	if ((path->settings->rate & SGEN_RATE_PPS) && path->settings->sizes.count)
		wanted *= 8 * amount(sender->bytes) /
			  fmax(amount(sender->datagrams) ?: amount(sender->calls), 1);
	else if (path->settings->rate & SGEN_RATE_PPS)
		wanted *= 8 * amount(sender->size);
	if (!wanted || !sender->present)
		return no_finding;
	share = amount(sender->bits_per_second) / wanted;
	kept_up = share_of_run(path->sender, stalled_ns) < NEVER_BEHIND && sender_had_room(path);
	if (share < (kept_up ? RATE_NEARLY_MET : RATE_MET) || much_was_lost(path))
		return no_finding;
	/* A deep queue on the path takes it all, and passes it on more slowly. */
	if (path->rate < RATE_NEARLY_MET * wanted)
		return no_finding;
	return blame("requested-rate",
		     "raise the rate, or leave it out to find the path's own limit",
		     "%s was asked for, and the sender kept to %.1f%% of that",
		     human_bits(wanted).text, 100 * share);
}

struct finding slow_file(const struct path *path)
{
	double share = share_of_run(path->sender, file_wait_ns);

	if (share < LONG_WAIT || share_of_samples(path->sender, path_limited_ns) >= MOSTLY)
		return no_finding;
	return blame("source-file",
		     "run again now that it is in the page cache, or leave --file out to test the network alone",
		     "the sender waited %.0f%% of the time for the file to be read",
		     100 * fmin(share, 1));
}

bool sender_was_refused(const struct path *path)
{
	const struct flow_result *sender = path->sender->result;

	return amount(sender->refused_sends) > OFTEN_REFUSED * amount(sender->calls);
}

static double share_with_room(const struct host *sender)
{
	return 1 - share_of_samples(sender, window_limited_ns) -
	       share_of_samples(sender, buffer_limited_ns) -
	       share_of_samples(sender, path_limited_ns);
}

bool sender_had_room(const struct path *path)
{
	return amount(path->sender->sockets->sampled_ns) && !sender_was_refused(path) &&
	       share_with_room(path->sender) > MOSTLY;
}

/* One that spins is always busy. */
static double worker_load(const struct path *path, const struct host *end)
{
	if (path->settings->busy_poll && end == path->receiver)
		return 0;
	return fmin(share_of_run(end, worker_cpu_ns) / fmax(amount(end->result->workers), 1), 1);
}

static const char *cpu_advice(const struct path *path, const struct host *end)
{
	if (worker_load(path, end) < SATURATED)
		return "stop the other work on that CPU, or move the workers (--cpus, --peer-cpus)";
	if (!text_is(end->result->engine, "kernel"))
		return "use the kernel engine there, or more streams (-P)";
	return "use more streams (-P), larger packets or offloads; perf shows the rest";
}

/* The CPU that is named is @softirq_cpu, or without one the workers'. */
static struct finding blame_cpu(const struct path *path, const struct host *end,
				const struct cpu_times *softirq_cpu, const char *symptom)
{
	const struct cpu_times *cpu = softirq_cpu ?: busiest_worker_cpu(path, end);
	struct human load = {};

	if (cpu_load(path, end, cpu))
		load = human_format("; CPU %.0f was %.0f%% busy, %.0f%% in softirq",
				    amount(cpu->cpu), 100 * cpu_load(path, end, cpu),
				    100 * softirq_load(path, end, cpu));
	if (end == path->receiver && counts_in_softirq(end->result))
		return blame("receiver-cpu",
			     "use more streams (-P), and more receive queues (ethtool -L) or RPS",
			     "%sthe receiver counts in softirq%s", symptom, load.text);
	return blame(end == path->sender ? "sender-cpu" : "receiver-cpu", cpu_advice(path, end),
		     "%s%s's workers ran %.0f%% of the time%s", symptom, end->title,
		     100 * worker_load(path, end), load.text);
}

/* Did one CPU do all the work of interrupts, while the others could have helped? */
static bool has_one_queue(const struct path *path, const struct host *host,
			  const struct cpu_times *first)
{
	const struct cpu_times *cpu;
	bool spare = false;

	for_each_item(cpu, &host->snapshot->cpus) {
		if (cpu != first && softirq_load(path, host, cpu) > MOSTLY_IDLE)
			return false;
		spare |= cpu_load(path, host, cpu) < MOSTLY;
	}
	return spare;
}

struct finding single_queue(const struct path *path)
{
	const struct host *host;

	for (host = path->hosts; path->streams > 1 && host < path->hosts_end; host++) {
		const struct cpu_times *cpu = saturated_softirq_cpu(path, host);
		double share = softirq_load(path, host, cpu);

		if (cpu && has_one_queue(path, host, cpu))
			return blame("single-queue",
				     "spread the queues and their interrupts (ethtool -L, -X and -N; smp_affinity), or turn on RPS",
				     "CPU %.0f of %s spent %.0f%% of the time in softirq for %.0f streams, while others idled",
				     amount(cpu->cpu), host->title, 100 * share, path->streams);
	}
	return no_finding;
}

static bool is_small(struct integer buffer)
{
	return buffer.present && buffer.value < SMALL_BUFFER;
}

static bool left_data_unread(const struct path *path)
{
	return share_of_samples(path->receiver, unread_ns) >= LONG_WAIT &&
	       !is_small(path->receiver->result->rcvbuf);
}

/* The share of the run's periods in which the end's cgroup used up its quota */
static double share_throttled(const struct host *end)
{
	const struct cpu_quota *quota = &end->snapshot->cpu_quota;
	double elapsed_ns = amount(end->result->elapsed_ns);

	/* The module's threads are in no user's cgroup. */
	if (!elapsed_ns || text_is(end->result->engine, "kernel"))
		return 0;
	return fmin(amount(quota->throttled_periods) * amount(quota->period_ns) / elapsed_ns, 1);
}

/* If something else used the quota up, the flow must have @waited for its workers. */
static struct finding blame_quota(const struct host *end, bool waited, const char *symptom)
{
	const struct cpu_quota *quota = &end->snapshot->cpu_quota;
	double allowed = amount(quota->quota_ns) / fmax(amount(quota->period_ns), 1);
	double used = share_of_run(end, worker_cpu_ns);

	if (share_throttled(end) < MOSTLY || (!waited && used < QUOTA_USED * allowed))
		return no_finding;
	return blame("cpu-quota", "raise that cgroup's cpu.max, or use the kernel engine there",
		     "%s%s's cgroup allows %.0f%% of a CPU, and was throttled in %.0f%% of its periods; the workers used %.0f%% (%.80s)",
		     symptom, end->title, 100 * allowed, 100 * share_throttled(end), 100 * used,
		     text_of(quota->cgroup));
}

struct finding cpu_quota(const struct path *path)
{
	struct finding finding = blame_quota(path->sender, sender_had_room(path), "");

	if (finding.cause || !path->protocol->reliable || sender_had_room(path))
		return finding;
	return blame_quota(path->receiver, left_data_unread(path), "");
}

/* Nothing slows a datagram sender down for it, so it shows as loss. */
struct finding overrun_receiver(const struct path *path)
{
	const struct drops *drops = &path->direction->drops;
	const struct cpu_times *cpu = NULL;
	const struct host *receiver = path->receiver;
	double socket = amount(drops->receiver_socket);
	double device = amount(drops->receiver_device);
	bool busy = worker_load(path, receiver) >= SATURATED;
	struct human symptom;
	struct finding finding;

	if (!much_was_lost(path) || 2 * (socket + device) < missing_packets(path))
		return no_finding;
	symptom = human_format("its %s dropped %.0f datagrams; ",
			       socket > device ? "socket" : "device", fmax(socket, device));
	if (socket > device) {
		finding = blame_quota(receiver, true, symptom.text);
		if (finding.cause)
			return finding;
		busy |= left_data_unread(path) && worker_cpu_was_saturated(path, receiver);
	} else {
		cpu = saturated_softirq_cpu(path, receiver);
	}
	return busy || cpu ? blame_cpu(path, receiver, cpu, symptom.text) : no_finding;
}

/* A driver sender spins on a full transmit queue, and that time is no evidence. */
bool busy_sender(const struct path *path)
{
	return worker_load(path, path->sender) >= SATURATED && !sender_was_refused(path) &&
	       share_of_run(path->sender, queue_wait_ns) <= 1 - SATURATED;
}

struct finding busy_worker(const struct path *path)
{
	/* A datagram receiver that lost nothing has held nobody up. */
	if (path->protocol->reliable && worker_load(path, path->receiver) >= SATURATED &&
	    (!busy_sender(path) || left_data_unread(path)))
		return blame_cpu(path, path->receiver, NULL, "");
	return busy_sender(path) ? blame_cpu(path, path->sender, NULL, "") : no_finding;
}

struct finding slow_reader(const struct path *path)
{
	const struct host *receiver = path->receiver;
	double unread = share_of_samples(receiver, unread_ns);
	const struct cpu_times *cpu = saturated_softirq_cpu(path, receiver);

	if (!path->protocol->reliable || sender_had_room(path))
		return no_finding;
	if (left_data_unread(path) && worker_cpu_was_saturated(path, receiver))
		return blame_cpu(path, receiver, NULL,
				 human_format("data lay unread %.0f%% of the time; ", 100 * unread)
					 .text);
	return cpu ? blame_cpu(path, receiver, cpu, "") : no_finding;
}

struct finding starved_sender(const struct path *path)
{
	const struct host *sender = path->sender;

	if (!sender_had_room(path) || !worker_cpu_was_saturated(path, sender) ||
	    path->elapsed_ns < ROUND_TRIPS_LEAST * amount(sender->result->rtt_ns))
		return no_finding;
	/* One that is paced has room by design, unless it fell behind. */
	if (path->settings->rate && share_of_run(sender, stalled_ns) < NEVER_BEHIND)
		return no_finding;
	return blame_cpu(path, sender, NULL,
			 human_format("its sockets had room %.0f%% of the time; ",
				      100 * share_with_room(sender))
				 .text);
}

struct finding receive_window(const struct path *path)
{
	const struct host *sender = path->sender;
	double share = share_of_samples(sender, window_limited_ns);
	const char *advice =
		"raise its buffer (--rcvbuf, or net.ipv4.tcp_rmem), or use more streams (-P)";

	if (share < MOSTLY)
		return no_finding;
	if (!path->receiver->snapshot->present || left_data_unread(path))
		advice = "see that the receiver reads promptly; if it does, raise its buffer";
	return blame("receive-window", advice,
		     "the receiver's window, last %s, was full %.0f%% of the time, at an RTT of %s",
		     human_bytes(amount(sender->sockets->peer_window_bytes)).text, 100 * share,
		     human_time(amount(sender->result->rtt_ns)).text);
}

struct finding send_buffer(const struct path *path)
{
	const struct host *sender = path->sender;
	double share = share_of_samples(sender, buffer_limited_ns);

	/* A datagram socket is full whenever the path is slow, so only a small one is to blame. */
	if (!path->protocol->connects && is_small(sender->result->sndbuf))
		share = share_of_samples(sender, path_limited_ns);
	if (share < MOSTLY)
		return no_finding;
	return blame("send-buffer",
		     "raise it (--sndbuf, or net.ipv4.tcp_wmem), or use more streams (-P)",
		     "the send buffer of %s was full of data on its way %.0f%% of the time",
		     human_bytes(amount(sender->result->sndbuf)).text, 100 * share);
}
