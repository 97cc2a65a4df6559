// SPDX-License-Identifier: GPL-2.0
#include "lap.h"
#include "output/json.h"
#include "pairing.h"
#include "results/thinning.h"
#include "verdict/verdict.h"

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
struct lap {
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

static void start(struct lap *lap, bool leaders)
{
	json_int_t warm_up_ns = lap->warming_up ? lap->test->warm_up_ns : 0;
	int end;

	for (end = FAR; end >= NEAR; end--)
		runner_tell(&lap->runner->peers[end],
			    json_pack("{s:s, s:b, s:I, s:b}", "type", "start", "leaders", leaders,
				      "warm_up_ns", warm_up_ns, "began",
				      both_know_began(lap->runner)));
}

/* Leaders first: their followers then end as usual, with everything counted. */
static void cut_short(struct lap *lap, const struct sgen_error *cause)
{
	u32 flow;
	int end;

	if (!lap->error->code)
		*lap->error = *cause;
	for (flow = 0; flow < test_flows(lap->test); flow++) {
		enum end leader = test_leader(lap->test, flow);

		for (end = NEAR; end < ENDS; end++)
			if ((end == (int)leader || lap->runner->peers[leader].lost) &&
			    lap->halves[flow][end].give_up_ns == SGEN_NEVER)
				lap->halves[flow][end].stop_ns = 0;
	}
}

static enum side side_of(const struct lap *lap, u32 flow, enum end end)
{
	return test_leader(lap->test, flow) == end ? SENDER : RECEIVER;
}

static void pass_on_intervals(struct lap *lap, u32 flow)
{
	json_t *interval;

	while ((interval = pairing_take(&lap->pairings[flow]))) {
		lap->runner->on_interval(lap->directions[flow], interval, lap->runner->context);
		interval_list_add(&lap->intervals[flow], interval);
		json_decref(interval);
	}
}

static void end_intervals(struct lap *lap, u32 flow, enum end end)
{
	pairing_end(&lap->pairings[flow], side_of(lap, flow, end),
		    json_object_get(lap->halves[flow][end].result, "figures"));
	pass_on_intervals(lap, flow);
}

static void note_result(struct lap *lap, u32 flow, enum end end, json_t *result)
{
	const char *end_reason = word(json_object_get(result, "figures"), "end_reason");
	struct half *other = &lap->halves[flow][!end];
	const char *name = lap->runner->peers[end].name;
	bool leads = test_leader(lap->test, flow) == end;
	u64 grace = DATAGRAM_GRACE_NS;
	struct sgen_error cause = {};

	lap->halves[flow][end].result = json_incref(result);
	end_intervals(lap, flow, end);

	if (*word(result, "error"))
		sgen_fail(&cause, -EIO, "%.64s%s%s", name ?: "", name ? ": " : "",
			  word(result, "error"));
	else if (leads && !strcmp(end_reason, "stopped"))
		sgen_fail(&cause, -EINTR, "stopped before the end");
	else if (!leads && !other->result && !strcmp(end_reason, "idle_timeout"))
		sgen_fail(&cause, -ETIMEDOUT, "nothing reached the receiver within idle_timeout");
	/* An end that gives up resets its peer, whose report may be the first to arrive. */
	if (*word(result, "error") && lap->error->code &&
	    strstr(word(other->result, "error"), "reset by peer"))
		*lap->error = cause;
	if (cause.code)
		cut_short(lap, &cause);

	/* Nothing ends a TCP warm-up in band, and its data has all arrived. */
	if (lap->test->settings.protocol == SGEN_TCP && !cause.code)
		grace = lap->warming_up ? 0 : TCP_GRACE_NS;
	if (leads && other->give_up_ns == SGEN_NEVER)
		other->stop_ns = min(other->stop_ns, now_ns() + grace);
}

static void note_message(struct lap *lap, enum end end, json_t *message)
{
	u64 flow = exact(message, "flow");
	json_t *figures = json_object_get(message, "figures");
	bool fits = flow < test_flows(lap->test) && !lap->halves[flow][end].result;
	struct sgen_error cause;

	if (fits && is_message(message, "began") && side_of(lap, flow, end) == SENDER) {
		runner_tell(&lap->runner->peers[!end],
			    json_pack("{s:s, s:I, s:I}", "type", "began", "flow", (json_int_t)flow,
				      "lag_ns", exact(message, "lag_ns")));
	} else if (fits && json_is_object(figures) && is_message(message, "interval")) {
		pairing_add(&lap->pairings[flow], side_of(lap, flow, end), figures);
		pass_on_intervals(lap, flow);
	} else if (fits && json_is_object(figures) && is_message(message, "result")) {
		note_result(lap, flow, end, message);
	} else {
		peer_fail_for(&lap->runner->peers[end], message, &cause);
		cut_short(lap, &cause);
	}
}

/* Send the stops that are due.  Returns false if no result is still to come. */
static bool chase(struct lap *lap, u64 *due)
{
	struct sgen_error cause;
	bool pending = false;
	u32 flow;
	int end;

	*due = SGEN_NEVER;
	for (flow = 0; flow < test_flows(lap->test); flow++) {
		for (end = NEAR; end < ENDS; end++) {
			struct peer *peer = &lap->runner->peers[end];
			struct half *half = &lap->halves[flow][end];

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
				cut_short(lap, &cause);
			}
			*due = min(*due, min(half->stop_ns, half->give_up_ns));
			pending = true;
		}
	}
	return pending;
}

static void collect(struct lap *lap)
{
	struct sgen_error cause;
	json_t *message;
	u64 due;
	int end;

	while (chase(lap, &due)) {
		end = runner_next_message(lap->runner, due, &message, &cause);
		/* A second Ctrl-C waits for nobody. */
		if (end == -EINTR && !lap->interrupted_ns)
			lap->interrupted_ns = now_ns();
		if (end == -EINTR && now_ns() > lap->interrupted_ns + SAME_SIGNAL_NS)
			return;
		if (end < 0)
			cut_short(lap, &cause);
		else if (message)
			note_message(lap, end, message);
		json_decref(message);
	}
}

static double least_received(const struct lap *lap)
{
	double least = SGEN_QUANTITY_MAX;
	const json_t *result;
	u32 flow;

	for (flow = 0; flow < test_flows(lap->test); flow++) {
		result = lap->halves[flow][!test_leader(lap->test, flow)].result;
		least = min(least, figure(json_object_get(result, "figures"), "bytes"));
	}
	return least;
}

int run_lap(struct runner *runner, const struct test *test, json_t *directions,
	    struct sgen_error *error)
{
	struct lap lap = { runner, test, .warming_up = !directions, .error = error };
	const char *names[ENDS] = { runner->peers[NEAR].name ?: "local", runner->peers[FAR].name };
	json_t *observed;
	u32 flow;

	if (directions && observers_begin(runner, error))
		return error->code;
	start(&lap, false);
	if (runner_await(runner, BIT(NEAR) | BIT(FAR), "ready", NULL, error))
		return error->code;
	for (flow = 0; flow < test_flows(test); flow++) {
		enum end leader = test_leader(test, flow);

		lap.directions[flow] = json_pack("{s:o, s:o, s:b, s:[]}", "from",
						 text_to_json(names[leader]), "to",
						 text_to_json(names[!leader]), "reverse",
						 leader == FAR, "intervals");
		pairing_init(&lap.pairings[flow], test->interval_ns, both_know_began(runner));
		lap.intervals[flow] = interval_list_of(lap.directions[flow], test->intervals_kept);
		lap.halves[flow][NEAR] = (struct half){ .stop_ns = SGEN_NEVER,
							.give_up_ns = SGEN_NEVER };
		lap.halves[flow][FAR] = lap.halves[flow][NEAR];
	}
	error->code = 0;
	start(&lap, true);
	collect(&lap);
	observed = directions ? observers_end(runner, least_received(&lap)) : NULL;

	for (flow = 0; flow < test_flows(test); flow++) {
		json_t *leader = lap.halves[flow][test_leader(test, flow)].result;
		json_t *follower = lap.halves[flow][!test_leader(test, flow)].result;

		end_intervals(&lap, flow, NEAR);
		end_intervals(&lap, flow, FAR);
		pairing_free(&lap.pairings[flow]);
		if (directions) {
			result_join(lap.directions[flow], leader, follower, &test->settings);
			if (!error->code)
				integrity_check(lap.directions[flow], &test->settings, error);
			json_object_set(lap.directions[flow], "observers", observed);
			verdict_add(lap.directions[flow], &test->settings);
			json_array_append(directions, lap.directions[flow]);
		}
		json_decref(lap.directions[flow]);
		json_decref(leader);
		json_decref(follower);
	}
	json_decref(observed);
	return error->code;
}
