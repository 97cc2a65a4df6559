// SPDX-License-Identifier: GPL-2.0
#include "bottleneck.h"
#include "lib/os.h"
#include "rules.h"

#define SHORT_RUN_NS (100 * NSEC_PER_MSEC)

struct finding blame(const char *cause, const char *advice, const char *evidence, ...)
{
	struct finding finding = { cause, advice };
	va_list args;

	va_start(args, evidence);
	vsnprintf(finding.evidence.text, sizeof(finding.evidence.text), evidence, args);
	va_end(args);
	return finding;
}

static struct finding unknown(const struct path *path)
{
	double waited = share_of_samples(path->sender, path_limited_ns);
	const struct hop *hop;

	if (path->elapsed_ns < SHORT_RUN_NS)
		return blame("unknown", "run for longer", "the run was too short to show a limit");
	if (!path->sender->snapshot->present)
		return blame("unknown", "use sockgen run, with this version at both ends",
			     "this end kept up, and the sender's facts are not known");
	if (path->protocol->multipath)
		return blame("unknown", "compare the subflows, and test each path alone with TCP",
			     "no worker's CPU was full; windows, buffers and all but the first subflow's devices are not watched");
	if (path->protocol->messages)
		return blame("unknown", "SCTP's buffers do not grow: try larger ones (-w)",
			     "no link or worker's CPU was full; SCTP's windows and buffers are not watched");
	for (hop = path->hops; waited >= MOSTLY && hop < path->hops_end; hop++)
		if (pause_count(path, hop))
			return blame("unknown", pause_advice,
				     "the sender mostly waited for the path; %s counted %.0f pause frames, which are not shown to explain that",
				     hop_title(hop).text, pause_count(path, hop));
	if (share_of_run(path->sender, queue_wait_ns) > 1 - SATURATED)
		return blame("unknown",
			     "suspect the driver or the NIC: try more queues (-P), a larger ring (ethtool -G), or BQL's limits",
			     "the transmit queue was full for %.0f%% of the run, with no full link to be seen",
			     100 * share_of_run(path->sender, queue_wait_ns));
	if (waited >= MOSTLY || sender_was_refused(path))
		return blame("unknown",
			     "suspect the driver, a slower link further on (--observe), or congestion control that needs longer or more streams",
			     "the sender mostly waited for the path, with no full link, shaper or loss to be seen");
	return blame("unknown", "run for longer, and look at the intervals for stalls",
		     "no link, CPU, window or buffer was full for most of the run");
}

/*
 * The first rule that holds names the bottleneck.  A limit that was reached comes before
 * a fault, and each cause before those that are its symptoms: a shaper drops
 * packets, loss fills a window, and so does a receiver that has no CPU.  Only a broken
 * offload comes before all, since it can hide behind any throughput.
 */
static struct finding (*const rules[])(const struct path *path) = {
	/* clang-format off */
	fragmented_tso,
	requested_rate,
	at_line_rate,
	filter_of_all,
	mtu_mismatch,
	link_flap,
	stall,
	shaper,
	filter,
	many_collisions,
	link_errors,
	narrow_pcie,
	slow_file,
	single_queue,
	overrun_receiver,
	lossy_half_duplex,
	datagram_loss,
	cpu_quota,
	busy_worker,
	slow_reader,
	heavy_loss,
	receive_window,
	send_buffer,
	pause_frames,
	starved_sender,
	near_line_rate,
	steady_loss,
	slow_half_duplex,
	unknown,
	/* clang-format on */
};

static struct finding (*const connection_rules[])(const struct path *path) = {
	out_of_ports,
	full_listen_queue,
	out_of_time_wait,
};

static struct bottleneck bottleneck_of(const struct finding *finding, const char *evidence)
{
	return (struct bottleneck){
		.present = true,
		.cause = text_new(finding->cause),
		.evidence = text_mended(evidence),
		.advice = text_new(finding->advice),
	};
}

static void judge_connections(struct direction *direction, const struct path *path)
{
	struct finding finding = no_finding;
	unsigned int i;

	for (i = 0; !finding.cause && i < ARRAY_SIZE(connection_rules); i++)
		finding = connection_rules[i](path);
	if (finding.cause)
		direction->bottleneck = bottleneck_of(&finding, finding.evidence.text);
}

static void judge(struct direction *direction, struct path *path)
{
	struct finding finding = no_finding;
	char evidence[2 * sizeof(finding.evidence.text)];
	unsigned int i;

	find_line_rate(path);
	if (path->narrowest) {
		direction->line_rate = real_of(path->line_rate);
		direction->line_rate_percent = real_of(100 * path->rate / path->line_rate);
	}
	direction->drops = account_for_drops(path);
	for (i = 0; !finding.cause; i++)
		finding = rules[i](path);
	scnprintf(evidence, sizeof(evidence), "%s%s", finding.evidence.text,
		  mention_loss(path, &finding).text);
	direction->bottleneck = bottleneck_of(&finding, evidence);
}

void bottleneck_add(struct direction *direction, const struct sgen_settings *settings)
{
	struct path *path;

	if (!direction->sender.present && !direction->receiver.present)
		return;
	path = allocate(sizeof(*path));
	path_init(path, direction, settings);
	direction->drop_reason = main_drop_reason(path);
	/* Round trips are limited by their own delay. */
	if (!sgen_is_rr(settings))
		judge(direction, path);
	else if (settings->reconnect)
		judge_connections(direction, path);
	free(path);
}
