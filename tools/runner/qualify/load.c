// SPDX-License-Identifier: GPL-2.0
/*
 * A change under load.  Bulk TCP both ways is the load, and each of its streams must deliver
 * everything in the end.  Paced UDP goes on until it flows again, and measures the outage.
 */
#include "rig.h"

#define TCP_FLOWS (BIT(2) | BIT(3))
#define UDP_FLOWS (BIT(0) | BIT(1))
/* Their packets fit the smallest MTU that a step sets. */
#define TCP_LOAD "protocol=tcp mss=1200 sndbuf=128K idle_timeout=60s"
#define UDP_LOAD "protocol=udp size=201 idle_timeout=60s duration=120s"
#define SLOWEST_LOAD 4e6
#define INTERVAL_NS (100 * NSEC_PER_MSEC)
#define FIRST_LOAD_NS (750 * NSEC_PER_MSEC)
#define LAST_LOAD_NS (12ULL * NSEC_PER_SEC)
#define RECOVERY_NS (10ULL * NSEC_PER_SEC)
#define STREAMS_MAX 32
#define RECOVERS "every stream recovers, and its data is intact"

struct load {
	struct test test;
	const char *step;
	struct attempt *change;
	int ended;
	u32 flowing; /* a bit for each flow: before the change, and then after it */
	u64 origin_ns; /* about when the traffic began */
	u64 changed_ns;
	u64 deadline_ns;
};

static void change_now(struct rig *rig, struct load *load)
{
	u64 began_ns = now_ns();

	load->ended = make_change(rig, load->step, load->change);
	load->changed_ns = now_ns();
	/* TCP may back off for as long again as the link was away. */
	load->deadline_ns = load->changed_ns + RECOVERY_NS + 2 * (load->changed_ns - began_ns);
	load->flowing = 0;
}

static void on_interval(struct runner *runner, const struct flow *flow,
			const struct direction *direction, const struct interval *interval)
{
	struct rig *rig = container_of(runner, struct rig, runner);
	const struct end_interval *arrived = &interval->receiver;
	struct load *load = rig->watcher;

	if (!load->deadline_ns) {
		load->origin_ns = now_ns() - arrived->start_ns.value - arrived->elapsed_ns.value;
		load->deadline_ns = now_ns() + RECOVERY_NS;
	}
	/* The origin is late by however long its interval took to come, hence the margin. */
	if (arrived->bytes.value > 0 &&
	    (!load->changed_ns ||
	     load->origin_ns + arrived->start_ns.value > load->changed_ns + INTERVAL_NS))
		load->flowing |= BIT(flow - load->test.flows);
	if (!load->changed_ns && load->flowing == (TCP_FLOWS | UDP_FLOWS))
		change_now(rig, load);
	if (load->ended || now_ns() > load->deadline_ns)
		runner->flows_to_stop = TCP_FLOWS | UDP_FLOWS;
	else if (load->changed_ns && (load->flowing & UDP_FLOWS) == UDP_FLOWS)
		runner->flows_to_stop = UDP_FLOWS;
}

static int judge(struct rig *rig, const struct load *load, enum ip_version version,
		 struct sgen_error *error)
{
	struct integer *outage = &rig->result->outage_ns;
	const struct direction *direction;
	const struct flow *flow;

	for_each_flow(flow, &load->test) {
		bool udp = flow->settings.protocol == SGEN_UDP;

		direction = direction_list_at(&rig->run.directions, flow - load->test.flows);
		if (udp ? !(load->flowing & BIT(flow - load->test.flows)) :
			  text_is(direction->sender.end_reason, "stopped"))
			sgen_fail(error, -ETIMEDOUT,
				  "%s, did not catch up in time; its longest stall was %s",
				  describe_flow(flow, version).text,
				  human_time(direction->longest_stall_ns.value).text);
		if (udp && load->change->made)
			*outage = integer_of(max(outage->value, direction->longest_stall_ns.value));
	}
	return error->code;
}

static const struct direction *tcp_of(const struct rig *rig)
{
	return direction_list_at(&rig->run.directions, ffs(TCP_FLOWS) - 1);
}

/* Once may be chance.  But if the load takes all of the CPUs, a longer one does not help. */
static void ease_load(struct rig *rig)
{
	double rate = 8e9 * tcp_of(rig)->receiver.bytes.value / rig->load_ns;

	if (rig->load_ns > FIRST_LOAD_NS) {
		rig->load_rate = fmax(fmin(rate / 2, SGEN_RATE_MAX), SLOWEST_LOAD);
		add_note(rig, "the load was paced, because this host was too busy to make changes");
	}
	rig->load_ns *= 2;
}

/* Sets @was_loaded if TCP was still sending when the change began. */
static int run_load(struct rig *rig, const char *step, struct attempt *change, bool *was_loaded)
{
	enum ip_version version = version_at(rig, rig->steps_made);
	struct load load = { empty_test(rig), step, change };
	struct sgen_error error = {};
	struct human settings;
	u32 streams;

	if (count_queues(rig, &streams))
		return 1;
	streams = min_t(u32, 2 * streams, STREAMS_MAX);
	/* UDP is started first, while the hosts are still idle. */
	settings = human_format(UDP_LOAD " streams=%u rate=%upps", streams, 100 * streams);
	add_flows(rig, &load.test, BOTH_WAYS, settings.text);
	settings = human_format(TCP_LOAD " streams=%u duration=%lluns rate=%llu", streams,
				rig->load_ns, rig->load_rate);
	add_flows(rig, &load.test, BOTH_WAYS, settings.text);
	load.test.interval_ns = INTERVAL_NS;
	rig->watcher = &load;
	rig->on_interval = on_interval;
	run_test(rig, version, &load.test, &error);
	rig->on_interval = NULL;

	if (load.ended)
		return 1;
	if (!load.changed_ns && !error.code)
		sgen_fail(&error, -ETIMEDOUT, "not every flow got going");
	if (!load.changed_ns)
		set_context(rig, "before %s", step);
	/* What a stopped stream failed to deliver is only a consequence. */
	else if (rig->run.present && (!error.code || now_ns() > load.deadline_ns) &&
		 error.code != -EINTR)
		judge(rig, &load, version, &error);
	if (error.code)
		return test_failed(rig, RECOVERS, "", &error);
	*was_loaded = change->began_ns < tcp_of(rig)->sender.began_ns.value + rig->load_ns;
	return 0;
}

/* Either change may be the one that breaks the device, so each is checked. */
static int undo(struct rig *rig, const char *step, const struct attempt *change)
{
	struct human back = human_format("%.*s=%lld", (int)strcspn(step, "="), step,
					 change->before.value);
	struct attempt undone;

	if (!change->before.present)
		return 0;
	set_context(rig, "after %s and then %s", step, back.text);
	return make_change(rig, back.text, &undone) || probe_queues(rig, version_at(rig, 0), false);
}

int change_under_load(struct rig *rig, const char *step, struct attempt *change)
{
	bool can, was_loaded = false;

	set_context(rig, "before %s", step);
	if (can_change(rig, step, change, &can))
		return 1;
	if (!can)
		return 0;
	if (survey_queues(rig))
		return 1;
	rig->load_ns = rig->load_ns ?: FIRST_LOAD_NS;
	for (;;) {
		set_context(rig, "at %s under load", step);
		if (run_load(rig, step, change, &was_loaded))
			return 1;
		if (change->made && !was_loaded)
			ease_load(rig);
		set_context(rig, "after %s %s", step, change->made ? "under load" : "was refused");
		if (probe_queues(rig, version_at(rig, rig->steps_made + 1), false))
			return 1;
		if (was_loaded || !change->made)
			break;
		if (rig->load_ns > LAST_LOAD_NS) {
			rig->load_ns = LAST_LOAD_NS;
			return case_skip(rig, "this host is too slow to make %s while traffic runs",
					 step);
		}
		if (undo(rig, step, change))
			return 1;
	}
	rig->steps_made += change->made;
	return 0;
}

int run_changes(struct rig *rig, const struct qualify_case *self)
{
	struct text_list steps = {};
	struct sgen_error unheeded;
	struct human reason = {};
	bool was_unneeded = true;
	struct text made = {};
	const struct text *step;
	struct attempt change;
	int ended = 0;

	parse_steps(self->changes, &steps, &unheeded);
	for_each_item(step, &steps) {
		ended = change_under_load(rig, step->chars, &change);
		if (ended)
			break;
		if (change.made)
			text_append(&made, ", ", "%s", change.text.text);
		else if (!*reason.text || (was_unneeded && !change.unneeded))
			reason = change.text;
		was_unneeded &= change.unneeded;
	}
	if (!ended && made.chars)
		case_remark(rig, "%s", made.chars);
	else if (!ended)
		ended = case_skip(rig, "%s", reason.text);
	text_free(&made);
	text_list_free(&steps);
	return ended;
}
