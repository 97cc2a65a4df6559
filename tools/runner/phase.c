// SPDX-License-Identifier: GPL-2.0
#include "analysis/bottleneck.h"
#include "model/json.h"
#include "model/thinning.h"
#include "pairing.h"
#include "phase.h"

/* How long a follower may go on by itself once its leader has finished */
#define TCP_GRACE_NS (10ULL * NSEC_PER_SEC)
#define DATAGRAM_GRACE_NS NSEC_PER_SEC
/* timeout(1) signals its child, and then the group: that is one interrupt. */
#define SAME_SIGNAL_NS (300 * NSEC_PER_MSEC)
#define STOP_PATIENCE_NS (10ULL * NSEC_PER_SEC)

/* One flow at one end */
struct half {
	json_t *result;
	u64 stop_ns; /* when to ask it to stop */
	u64 give_up_ns;
};

/* The warm-up, or the measured run */
struct phase {
	struct runner *runner;
	const struct test *test;
	bool warming_up;
	json_t *directions[FLOWS_MAX];
	struct pairing pairings[FLOWS_MAX];
	struct interval_list intervals[FLOWS_MAX];
	struct half halves[FLOWS_MAX][ENDS];
	u64 interrupted_ns;
	struct sgen_error *error; /* the first */
};

static bool both_know_began(const struct runner *runner)
{
	return runner->peers[NEAR].knows_began && runner->peers[FAR].knows_began;
}

static void start(struct phase *phase, bool initiators)
{
	json_int_t warm_up_ns = phase->warming_up ? phase->test->warm_up_ns : 0;
	int end;

	for (end = FAR; end >= NEAR; end--)
		runner_tell(&phase->runner->peers[end],
			    json_pack("{s:s, s:b, s:I, s:b}", "type", "start", "leaders",
				      initiators, "warm_up_ns", warm_up_ns, "began",
				      both_know_began(phase->runner)));
}

/* Leaders first: their followers then end as usual, with everything counted. */
static void cut_short(struct phase *phase, const struct sgen_error *cause)
{
	u32 flow;
	int end;

	if (!phase->error->code)
		*phase->error = *cause;
	for (flow = 0; flow < test_flows(phase->test); flow++) {
		enum end initiator = test_initiator(phase->test, flow);

		for (end = NEAR; end < ENDS; end++)
			if ((end == (int)initiator || phase->runner->peers[initiator].lost) &&
			    phase->halves[flow][end].give_up_ns == SGEN_NEVER)
				phase->halves[flow][end].stop_ns = 0;
	}
}

static enum side side_of(const struct phase *phase, u32 flow, enum end end)
{
	return test_initiator(phase->test, flow) == end ? SENDER : RECEIVER;
}

static void pass_on_intervals(struct phase *phase, u32 flow)
{
	json_t *interval;

	while ((interval = pairing_take(&phase->pairings[flow]))) {
		phase->runner->on_interval(phase->directions[flow], interval,
					   phase->runner->context);
		interval_list_add(&phase->intervals[flow], interval);
		json_decref(interval);
	}
}

static void end_intervals(struct phase *phase, u32 flow, enum end end)
{
	pairing_end(&phase->pairings[flow], side_of(phase, flow, end),
		    json_object_get(phase->halves[flow][end].result, "figures"));
	pass_on_intervals(phase, flow);
}

static void note_result(struct phase *phase, u32 flow, enum end end, json_t *result)
{
	const char *end_reason = word(json_object_get(result, "figures"), "end_reason");
	struct half *other = &phase->halves[flow][!end];
	const char *name = phase->runner->peers[end].name;
	bool initiates = test_initiator(phase->test, flow) == end;
	u64 grace = DATAGRAM_GRACE_NS;
	struct sgen_error cause = {};

	phase->halves[flow][end].result = json_incref(result);
	end_intervals(phase, flow, end);

	if (*word(result, "error"))
		sgen_fail(&cause, -EIO, "%.64s%s%s", name ?: "", name ? ": " : "",
			  word(result, "error"));
	else if (initiates && !strcmp(end_reason, "stopped"))
		sgen_fail(&cause, -EINTR, "stopped before the end");
	else if (!initiates && !other->result && !strcmp(end_reason, "idle_timeout"))
		sgen_fail(&cause, -ETIMEDOUT, "nothing reached the receiver within idle_timeout");
	/* An end that gives up resets its peer, whose report may be the first to arrive. */
	if (*word(result, "error") && phase->error->code &&
	    strstr(word(other->result, "error"), "reset by peer"))
		*phase->error = cause;
	if (cause.code)
		cut_short(phase, &cause);

	/* Nothing ends a TCP warm-up in band, and its data has all arrived. */
	if (phase->test->settings.protocol == SGEN_TCP && !cause.code)
		grace = phase->warming_up ? 0 : TCP_GRACE_NS;
	if (initiates && other->give_up_ns == SGEN_NEVER)
		other->stop_ns = min(other->stop_ns, now_ns() + grace);
}

static void note_message(struct phase *phase, enum end end, json_t *message)
{
	u64 flow = exact(message, "flow");
	json_t *figures = json_object_get(message, "figures");
	bool fits = flow < test_flows(phase->test) && !phase->halves[flow][end].result;
	struct sgen_error cause;

	if (fits && is_message(message, "began") && side_of(phase, flow, end) == SENDER) {
		runner_tell(&phase->runner->peers[!end],
			    json_pack("{s:s, s:I, s:I}", "type", "began", "flow", (json_int_t)flow,
				      "lag_ns", exact(message, "lag_ns")));
	} else if (fits && json_is_object(figures) && is_message(message, "interval")) {
		pairing_add(&phase->pairings[flow], side_of(phase, flow, end), figures);
		pass_on_intervals(phase, flow);
	} else if (fits && json_is_object(figures) && is_message(message, "result")) {
		note_result(phase, flow, end, message);
	} else {
		peer_fail_for(&phase->runner->peers[end], message, &cause);
		cut_short(phase, &cause);
	}
}

/* Send the stops that are due.  Returns false if no result is still to come. */
static bool chase(struct phase *phase, u64 *due)
{
	struct sgen_error cause;
	bool pending = false;
	u32 flow;
	int end;

	*due = SGEN_NEVER;
	for (flow = 0; flow < test_flows(phase->test); flow++) {
		for (end = NEAR; end < ENDS; end++) {
			struct peer *peer = &phase->runner->peers[end];
			struct half *half = &phase->halves[flow][end];

			if (half->result || peer->lost)
				continue;
			if (now_ns() >= half->stop_ns) {
				runner_tell(peer,
					    json_pack("{s:s, s:i}", "type", "stop", "flow", flow));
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
		if (end < 0)
			cut_short(phase, &cause);
		else if (message)
			note_message(phase, end, message);
		json_decref(message);
	}
}

static double least_received(const struct phase *phase)
{
	double least = SGEN_QUANTITY_MAX;
	const json_t *result;
	u32 flow;

	for (flow = 0; flow < test_flows(phase->test); flow++) {
		result = phase->halves[flow][!test_initiator(phase->test, flow)].result;
		least = min(least, figure(json_object_get(result, "figures"), "bytes"));
	}
	return least;
}

int run_phase(struct runner *runner, const struct test *test, json_t *directions,
	      struct sgen_error *error)
{
	struct phase phase = { runner, test, .warming_up = !directions, .error = error };
	const char *names[ENDS] = { runner->peers[NEAR].name ?: "local", runner->peers[FAR].name };
	json_t *observed;
	u32 flow;

	if (directions && observers_begin(runner, error))
		return error->code;
	start(&phase, false);
	if (runner_await(runner, BIT(NEAR) | BIT(FAR), "ready", NULL, error))
		return error->code;
	for (flow = 0; flow < test_flows(test); flow++) {
		enum end initiator = test_initiator(test, flow);

		phase.directions[flow] = json_pack("{s:o, s:o, s:b, s:[]}", "from",
						   text_to_json(names[initiator]), "to",
						   text_to_json(names[!initiator]), "reverse",
						   initiator == FAR, "intervals");
		pairing_init(&phase.pairings[flow], test->interval_ns, both_know_began(runner));
		phase.intervals[flow] = interval_list_of(phase.directions[flow],
							 test->intervals_kept);
		phase.halves[flow][NEAR] = (struct half){ .stop_ns = SGEN_NEVER,
							  .give_up_ns = SGEN_NEVER };
		phase.halves[flow][FAR] = phase.halves[flow][NEAR];
	}
	error->code = 0;
	start(&phase, true);
	collect(&phase);
	observed = directions ? observers_end(runner, least_received(&phase)) : NULL;

	for (flow = 0; flow < test_flows(test); flow++) {
		json_t *initiator = phase.halves[flow][test_initiator(test, flow)].result;
		json_t *responder = phase.halves[flow][!test_initiator(test, flow)].result;

		end_intervals(&phase, flow, NEAR);
		end_intervals(&phase, flow, FAR);
		pairing_free(&phase.pairings[flow]);
		if (directions) {
			result_join(phase.directions[flow], initiator, responder, &test->settings);
			if (!error->code)
				integrity_check(phase.directions[flow], &test->settings, error);
			json_object_set(phase.directions[flow], "observers", observed);
			bottleneck_add(phase.directions[flow], &test->settings);
			json_array_append(directions, phase.directions[flow]);
		}
		json_decref(phase.directions[flow]);
		json_decref(initiator);
		json_decref(responder);
	}
	json_decref(observed);
	return error->code;
}
