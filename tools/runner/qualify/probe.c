// SPDX-License-Identifier: GPL-2.0
/* A probe is a short test of verified traffic, all of which must arrive. */
#include <stdarg.h>

#include "analysis/stuck.h"
#include "core/plan.h"
#include "host/tx_state.h"
#include "rig.h"

/* Slow enough that no ring or socket should overflow.  A probe's own settings come later. */
#define UDP_DEFAULTS "rate=2000pps duration=200s"
#define DEFAULTS "verify=1 duration=20s"
#define SLOWDOWN 4
#define FIREWALL_HINT "; is a firewall"
#define SIZES_SHOWN 4
#define STUCK_NS (100 * NSEC_PER_MSEC)
#define ALL_ARRIVES "all of the traffic arrives, and is intact"

static void apply(struct sgen_settings *settings, const char *text)
{
	struct human copy = human_format("%s", text);
	char *rest = copy.text, *value, *name;
	struct sgen_error error;
	unsigned int id;

	while ((value = strsep(&rest, " "))) {
		name = strsep(&value, "=");
		for (id = 0; value && id < SGEN_SETTINGS; id++)
			if (!strcmp(name, sgen_setting_table[id].name) &&
			    sgen_setting_parse(settings, id, value, &error))
				warn("%s", error.text);
	}
}

struct test empty_test(const struct rig *rig)
{
	struct test test = rig->plan->points->test;

	/* The rig holds these, for longer than the runner's agents last. */
	memset(test.device_settings, 0, sizeof(test.device_settings));
	test.flow_count = 0;
	/* Setting it up would take longer than most probes do. */
	test.tracing = TRACE_OFF;
	test.interval_ns = 0;
	test.intervals_kept = 0;
	return test;
}

void add_flows(const struct rig *rig, struct test *test, enum ways ways, const char *settings)
{
	struct flow *flow;
	enum end end;

	for (end = NEAR; end < ENDS; end++) {
		if (!(ways & BIT(end)))
			continue;
		flow = &test->flows[test->flow_count++];
		*flow = rig->plan->points->test.flows[0];
		flow->initiator = end;
		apply(&flow->settings, DEFAULTS);
		apply(&flow->settings, strstr(settings, "protocol=udp") ? UDP_DEFAULTS : "");
		apply(&flow->settings, settings);
		/* A datapath is the sender's. */
		if (end == FAR) {
			flow->peer_datapath = flow->settings.datapath;
			flow->settings.datapath = SGEN_DATAPATH_SOCKET;
		}
	}
}

int run_test(struct rig *rig, enum ip_version version, struct test *test, struct sgen_error *error)
{
	u64 bytes = rig->result->verified_bytes.value;
	const struct direction *direction;

	run_free(&rig->run);
	if (!rig_connect(rig, version, error) && !runner_prepare(&rig->runner, test, error)) {
		rig->runner.on_interval = rig->on_interval;
		rig->run = runner_measure(&rig->runner, test, error);
	}
	rig->idle_since_ns = now_ns();
	if (error->code)
		runner_close(&rig->runner);
	for_each_item(direction, &rig->run.directions)
		bytes += direction->receiver.verified_bytes.value;
	rig->result->verified_bytes = count_of(bytes);
	return error->code;
}

struct human describe_flow(const struct flow *flow, enum ip_version version)
{
	return human_format("%s over IPv%d, %s",
			    flow->settings.protocol == SGEN_UDP ? "UDP" : "TCP", number_of(version),
			    flow->initiator == NEAR ? "outbound" : "inbound");
}

static void add_sizes(struct text *seen, const struct direction *direction)
{
	const struct size_loss_list *sizes = &direction->lost_by_size;
	const char *separator = "; the sizes affected were ";
	size_t i;

	for (i = 0; i < min_t(size_t, sizes->count, SIZES_SHOWN); i++, separator = ", ")
		text_append(seen, separator, "%lld", sizes->items[i].size.value);
	if (sizes->count > SIZES_SHOWN)
		text_append(seen, " ", "and %zu more", sizes->count - SIZES_SHOWN);
}

/* This looks now, since a test that could not even connect has no snapshot of a stall. */
static void add_stuck_queue(struct rig *rig)
{
	struct tx_state_list before, states;
	struct human stuck;

	rig_visit(rig, true);
	before = read_tx_states(rig->devices[NEAR]);
	poll_until(NULL, 0, now_ns() + STUCK_NS);
	states = read_tx_states(rig->devices[NEAR]);
	rig_visit(rig, false);
	find_stopped_queues(&states, &before);
	stuck = describe_stuck_among(&states, "local host");
	if (*stuck.text)
		text_append(&rig->result->seen, "; ", "%s", stuck.text);
	tx_state_list_free(&before);
	tx_state_list_free(&states);
}

int test_failed(struct rig *rig, const char *expected, const char *traffic,
		const struct sgen_error *error)
{
	struct sgen_error cause = *error;
	const char *colon = *traffic ? ": " : "";
	const struct direction *direction;

	if (error->code == -EINTR || (!rig->run.present && (status_of(error) == EXIT_CANNOT_RUN ||
							    strstr(error->text, ": refused: "))))
		return case_error(rig, expected, error);
	/* Once traffic has passed, that is no longer a likely cause. */
	if (rig->result->verified_bytes.value && strstr(cause.text, FIREWALL_HINT))
		*strstr(cause.text, FIREWALL_HINT) = '\0';
	case_fail(rig, expected, "%s%s%s", traffic, colon, cause.text);
	for_each_item(direction, &rig->run.directions)
		add_sizes(&rig->result->seen, direction);
	add_stuck_queue(rig);
	return 1;
}

/* Loss that a full queue explains, or a late reply, may only mean that a host was held up. */
static bool deserves_a_retry(const struct direction *direction)
{
	const struct drops *drops = &direction->drops;

	return direction->latency.present ||
	       (direction->receiver.lost.value && drops->sender_queue.value +
								  drops->receiver_device.value +
								  drops->receiver_socket.value >=
							  direction->receiver.lost.value);
}

static int judge(const struct rig *rig, const struct direction *direction,
		 const struct sgen_settings *settings, struct sgen_error *error)
{
	const struct flow_result *sender = &direction->sender, *receiver = &direction->receiver;
	const char *device = text_of(local_end(direction)->device);

	if (strcmp(device, rig->devices[NEAR]))
		return sgen_fail(error, -EIO, "it went through '%s' instead", device);
	if (sgen_is_rr(settings) && (u64)sender->transactions.value != settings->count)
		return sgen_fail(error, -EIO,
				 "%lld of %llu requests were answered in time, and %lld only after the next request",
				 sender->transactions.value, settings->count, sender->late.value);
	if (settings->bytes != SGEN_NEVER && (u64)receiver->bytes.value != settings->bytes)
		return sgen_fail(error, -EIO,
				 "%lld of %llu bytes arrived in %s, with %lld retransmits",
				 receiver->bytes.value, settings->bytes,
				 human_time(sender->elapsed_ns.value).text,
				 sender->retransmits.value);
	if (settings->protocol == SGEN_UDP && (u64)receiver->datagrams.value != settings->count)
		return sgen_fail(error, -EIO, "%lld of %llu datagrams arrived",
				 receiver->datagrams.value, settings->count);
	if (settings->protocol == SGEN_TCP && settings->count != SGEN_NEVER &&
	    !text_is(sender->end_reason, "count"))
		return sgen_fail(error, -EIO, "only %lld bytes arrived in %s",
				 receiver->bytes.value, human_time(sender->elapsed_ns.value).text);
	if (receiver->duplicates.value)
		return sgen_fail(error, -EIO, "%lld datagrams arrived twice",
				 receiver->duplicates.value);
	if (!receiver->verified_bytes.value)
		return sgen_fail(error, -EIO, "nothing was verified");
	return 0;
}

/* Returns the first flow that fell short, or NULL. */
static const struct flow *find_shortfall(const struct rig *rig, const struct test *test,
					 struct sgen_error *error)
{
	const struct flow *flow;

	for_each_flow(flow, test)
		if (judge(rig, direction_list_at(&rig->run.directions, flow - test->flows),
			  &flow->settings, error))
			return flow;
	return NULL;
}

static int try_probe(struct rig *rig, enum ip_version version, struct test *test,
		     const char *settings, bool may_retry)
{
	struct sgen_error error = {};
	const struct flow *short_flow = NULL;
	struct human traffic;
	struct flow *flow;

	if (!run_test(rig, version, test, &error))
		short_flow = find_shortfall(rig, test, &error);
	if (!error.code)
		return 0;
	if (may_retry && short_flow &&
	    deserves_a_retry(direction_list_at(&rig->run.directions, short_flow - test->flows))) {
		for_each_flow(flow, test)
			if (flow->settings.rate)
				flow->settings.rate = (flow->settings.rate & ~SGEN_RATE_PPS) /
							      SLOWDOWN |
						      SGEN_RATE_PPS;
		case_remark(rig, "repeated once, after only %s", error.text);
		return try_probe(rig, version, test, settings, false);
	}
	traffic = describe_flow(short_flow ?: test->flows, version);
	if (!short_flow && test->flow_count > 1)
		*strchr(traffic.text, ',') = '\0';
	return test_failed(rig, human_format(ALL_ARRIVES " (%s)", settings).text, traffic.text,
			   &error);
}

int probe(struct rig *rig, enum ip_version version, enum ways ways, const char *format, ...)
{
	struct test test = empty_test(rig);
	struct human settings;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(settings.text, sizeof(settings.text), format, arguments);
	va_end(arguments);
	add_flows(rig, &test, ways, settings.text);
	if (rig->on_interval)
		test.interval_ns = SHORTEST_INTERVAL_NS;
	return try_probe(rig, version, &test, settings.text, true);
}

u32 largest_datagram(const struct rig *rig, enum ip_version version)
{
	/* A tunnel may have an MTU that no IP packet reaches. */
	return min_t(u32, rig->mtu, U16_MAX) - (version == IPV6 ? 40 : 20) - sizeof(struct udphdr);
}

/* Without Nagle's algorithm, a TSO packet can end in a short segment. */
int probe_tcp(struct rig *rig, enum ip_version version)
{
	return probe(rig, version, BOTH_WAYS, "protocol=tcp bytes=1M streams=4 nodelay=1");
}

int probe_udp(struct rig *rig, enum ip_version version)
{
	u32 largest = largest_datagram(rig, version);

	return probe(rig, version, BOTH_WAYS, "protocol=udp size=101:1,%u:1,%u:1 count=240",
		     largest - 1, largest);
}
