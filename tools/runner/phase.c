// SPDX-License-Identifier: GPL-2.0
#include "analysis/bottleneck.h"
#include "model/json.h"
#include "model/thinning.h"
#include "pairing.h"
#include "phase.h"

/* How long a responder may go on by itself once its initiator has finished */
#define TCP_GRACE_NS (10ULL * NSEC_PER_SEC)
#define DATAGRAM_GRACE_NS NSEC_PER_SEC
/* timeout(1) signals its child, and then the group: that is one interrupt. */
#define SAME_SIGNAL_NS (300 * NSEC_PER_MSEC)
#define STOP_PATIENCE_NS (10ULL * NSEC_PER_SEC)

DEFINE_RECORD(end_report, END_REPORT_FIELDS);

/* One flow at one end */
struct half {
	struct end_report report;
	u64 stop_ns; /* when to ask it to stop */
	u64 give_up_ns;
};

struct running_flow {
	const struct flow *flow;
	struct direction direction;
	struct pairing pairing;
	struct interval_keeper intervals;
	struct half halves[ENDS];
};

/* The warm-up, or the measured run */
struct phase {
	struct runner *runner;
	const struct test *test;
	bool warming_up;
	struct running_flow flows[FLOWS_MAX];
	u32 flow_count;
	u64 interrupted_ns;
	u64 resume_ns; /* when the first flow is to join its load; SGEN_NEVER unless it waits */
	struct sgen_error *error; /* the first */
};

static bool both_know_began(const struct runner *runner)
{
	return runner->peers[NEAR].knows_began && runner->peers[FAR].knows_began;
}

static json_t *start_message(const struct phase *phase, bool initiators, u32 held)
{
	json_int_t warm_up_ns = phase->warming_up ? phase->test->warm_up_ns : 0;

	return json_pack("{s:s, s:b, s:I, s:b, s:o*}", "type", "start", "leaders", initiators,
			 "warm_up_ns", warm_up_ns, "began", both_know_began(phase->runner), "held",
			 held ? json_integer(held) : NULL);
}

static void start(struct phase *phase, bool initiators)
{
	u64 lead_ns = initiators ? phase->test->load_lead_ns : 0;
	int end;

	for (end = FAR; end >= NEAR; end--)
		runner_tell(&phase->runner->peers[end],
			    start_message(phase, initiators, lead_ns && end == NEAR ? BIT(0) : 0));
	phase->resume_ns = lead_ns ? now_ns() + lead_ns : SGEN_NEVER;
}

/* After a failure it goes at once, since only a flow that has started can be stopped. */
static void resume_if_due(struct phase *phase)
{
	json_t *message;

	if (phase->resume_ns == SGEN_NEVER || (now_ns() < phase->resume_ns && !phase->error->code))
		return;
	message = start_message(phase, true, BIT(phase->flow_count) - 1 - BIT(0));
	json_object_set_new(message, "resume", json_true());
	runner_tell(&phase->runner->peers[NEAR], message);
	phase->resume_ns = SGEN_NEVER;
}

/* The initiators stop first, so that their responders end as usual, with everything counted. */
static void cut_short(struct phase *phase, const struct sgen_error *cause)
{
	struct running_flow *running;
	enum end end;

	if (!phase->error->code)
		*phase->error = *cause;
	for_each_flow(running, phase) {
		enum end initiator = running->flow->initiator;

		for (end = NEAR; end < ENDS; end++)
			if ((end == initiator || phase->runner->peers[initiator].lost) &&
			    running->halves[end].give_up_ns == SGEN_NEVER)
				running->halves[end].stop_ns = 0;
	}
}

static enum side side_of(const struct running_flow *running, enum end end)
{
	return running->flow->initiator == end ? SENDER : RECEIVER;
}

static void pass_on_intervals(struct runner *runner, struct running_flow *running)
{
	struct interval interval;

	while (pairing_take(&running->pairing, &interval)) {
		if (runner->on_interval)
			runner->on_interval(runner, running->flow, &running->direction, &interval);
		keep_interval(&running->intervals, &interval);
	}
}

static void end_intervals(struct runner *runner, struct running_flow *running, enum end end)
{
	const struct flow_result *result = &running->halves[end].report.result;

	pairing_end(&running->pairing, side_of(running, end),
		    result->present ? (u64)result->elapsed_ns.value : SGEN_NEVER);
	pass_on_intervals(runner, running);
}

static bool is_to_stop(const struct phase *phase, const struct running_flow *running)
{
	return phase->runner->flows_to_stop & BIT(running - phase->flows);
}

static void note_report(struct phase *phase, struct running_flow *running, enum end end)
{
	const struct end_report *report = &running->halves[end].report;
	const char *name = phase->runner->peers[end].name, *failure = text_of(report->error);
	bool initiates = running->flow->initiator == end;
	struct half *other = &running->halves[!end];
	u64 grace = DATAGRAM_GRACE_NS;
	struct sgen_error cause = {};

	end_intervals(phase->runner, running, end);

	if (*failure)
		sgen_fail(&cause, -EIO, "%.64s%s%s", name ?: "", name ? ": " : "", failure);
	else if (initiates && text_is(report->result.end_reason, "stopped") &&
		 !is_to_stop(phase, running))
		sgen_fail(&cause, -EINTR, "stopped before the end");
	else if (!initiates && !other->report.present &&
		 text_is(report->result.end_reason, "idle_timeout"))
		sgen_fail(&cause, -ETIMEDOUT, "nothing%s reached the receiver within idle_timeout",
			  report->result.bytes.value ? " more" : "");
	/* An end that gives up resets its peer, whose report may be the first to arrive. */
	if (*failure && phase->error->code && strstr(text_of(other->report.error), "reset by peer"))
		*phase->error = cause;
	if (cause.code)
		cut_short(phase, &cause);

	/* Nothing ends a TCP warm-up or `reconnect` in band, and their data has all arrived. */
	if (sgen_protocol_of(&running->flow->settings)->reliable && !cause.code)
		grace = phase->warming_up || running->flow->settings.reconnect ? 0 : TCP_GRACE_NS;
	if (initiates && other->give_up_ns == SGEN_NEVER)
		other->stop_ns = min(other->stop_ns, now_ns() + grace);
}

/* Returns false if the message is out of place. */
static bool note_message(struct phase *phase, enum end end, const json_t *message)
{
	const json_t *figures = json_object_get(message, "figures");
	u64 number = exact(message, "flow");
	struct running_flow *running;
	struct end_interval interval;
	struct sgen_error unheeded;

	if (number >= phase->flow_count || phase->flows[number].halves[end].report.present)
		return false;
	running = &phase->flows[number];
	if (is_message(message, "began") && side_of(running, end) == SENDER) {
		runner_tell(&phase->runner->peers[!end],
			    json_pack("{s:s, s:I, s:I}", "type", "began", "flow",
				      (json_int_t)number, "lag_ns", exact(message, "lag_ns")));
	} else if (is_message(message, "interval") && figures &&
		   !end_interval_decode(&interval, figures, &unheeded)) {
		pairing_add(&running->pairing, side_of(running, end), &interval);
		pass_on_intervals(phase->runner, running);
	} else if (is_message(message, "result") && json_is_object(figures) &&
		   !end_report_decode(&running->halves[end].report, message, &unheeded)) {
		note_report(phase, running, end);
	} else {
		return false;
	}
	return true;
}

/* Send the stops that are due.  Returns false if no result is still to come. */
static bool chase(struct phase *phase, u64 *due)
{
	struct running_flow *running;
	struct sgen_error cause;
	bool pending = false;
	int end;

	resume_if_due(phase);
	*due = phase->resume_ns;
	for_each_flow(running, phase) {
		for (end = NEAR; end < ENDS; end++) {
			struct peer *peer = &phase->runner->peers[end];
			struct half *half = &running->halves[end];

			if (half->report.present || peer->lost)
				continue;
			if (end == (int)running->flow->initiator && is_to_stop(phase, running) &&
			    half->give_up_ns == SGEN_NEVER)
				half->stop_ns = 0;
			if (now_ns() >= half->stop_ns) {
				runner_tell(peer, json_pack("{s:s, s:i}", "type", "stop", "flow",
							    (int)(running - phase->flows)));
				half->stop_ns = SGEN_NEVER;
				half->give_up_ns = now_ns() + STOP_PATIENCE_NS;
			} else if (now_ns() >= half->give_up_ns) {
				sgen_fail(&cause, -ETIMEDOUT, "no result came after a stop");
				peer_fail(peer, &cause, &cause);
				cut_short(phase, &cause);
			}
			*due = min(*due, min(half->stop_ns, half->give_up_ns));
			pending = true;
		}
	}
	return pending;
}

static void collect(struct phase *phase)
{
	struct sgen_error cause;
	json_t *message;
	u64 due;
	int end;

	while (chase(phase, &due)) {
		end = runner_next_message(phase->runner, due, &message, &cause);
		/* A second Ctrl-C waits for nobody. */
		if (end == -EINTR && !phase->interrupted_ns)
			phase->interrupted_ns = now_ns();
		if (end == -EINTR && now_ns() > phase->interrupted_ns + SAME_SIGNAL_NS)
			return;
		if (end < 0) {
			cut_short(phase, &cause);
		} else if (message && !note_message(phase, end, message)) {
			peer_fail_for(&phase->runner->peers[end], message, &cause);
			cut_short(phase, &cause);
		}
		json_decref(message);
	}
}

static double least_received(const struct phase *phase)
{
	const struct running_flow *running;
	s64 least = SGEN_QUANTITY_MAX;

	for_each_flow(running, phase)
		least = min(least,
			    running->halves[!running->flow->initiator].report.result.bytes.value);
	return least;
}

static void begin_flow(struct phase *phase, const struct flow *flow)
{
	const struct peer *peers = phase->runner->peers;
	const char *names[ENDS] = { peers[NEAR].name ?: "local", peers[FAR].name };
	struct running_flow *running = &phase->flows[phase->flow_count++];
	int end;

	running->flow = flow;
	running->direction = (struct direction){
		.present = true,
		.from = text_mended(names[flow->initiator]),
		.to = text_mended(names[!flow->initiator]),
		.reverse = boolean_of(flow->initiator == FAR),
		.intervals.present = true,
	};
	pairing_init(&running->pairing, phase->test->interval_ns, both_know_began(phase->runner));
	running->intervals.direction = &running->direction;
	running->intervals.most = phase->test->intervals_kept;
	for (end = NEAR; end < ENDS; end++)
		running->halves[end] = (struct half){ .stop_ns = SGEN_NEVER,
						      .give_up_ns = SGEN_NEVER };
}

static void complete_direction(struct phase *phase, struct running_flow *running,
			       const struct observation_list *observed)
{
	struct direction *direction = &running->direction;
	const struct flow *flow = running->flow;

	join_ends(direction, &running->halves[flow->initiator].report,
		  &running->halves[!flow->initiator].report, &flow->settings);
	if (!phase->error->code)
		integrity_check(direction, &flow->settings, phase->error);
	direction->observers = observation_list_copy(observed);
	bottleneck_add(direction, &flow->settings);
}

int run_phase(struct runner *runner, const struct test *test, struct direction_list *directions,
	      struct sgen_error *error)
{
	struct phase phase = { runner, test, .warming_up = !directions, .error = error };
	struct observation_list observed = {};
	struct running_flow *running;
	const struct flow *flow;

	if (directions && observers_begin(runner, test, error))
		return error->code;
	start(&phase, false);
	if (runner_await(runner, BIT(NEAR) | BIT(FAR), "ready", NULL, error))
		return error->code;
	for_each_flow(flow, test)
		begin_flow(&phase, flow);
	error->code = 0;
	runner->flows_to_stop = 0;
	start(&phase, true);
	collect(&phase);
	if (directions)
		observed = observers_end(runner, least_received(&phase));

	for_each_flow(running, &phase) {
		end_intervals(runner, running, NEAR);
		end_intervals(runner, running, FAR);
		pairing_free(&running->pairing);
		if (directions) {
			complete_direction(&phase, running, &observed);
			*direction_list_append(directions) = move_out(&running->direction);
		}
		direction_free(&running->direction);
		end_report_free(&running->halves[NEAR].report);
		end_report_free(&running->halves[FAR].report);
	}
	observation_list_free(&observed);
	return error->code;
}
