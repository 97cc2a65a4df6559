// SPDX-License-Identifier: GPL-2.0
#include <sys/signalfd.h>

#include "output/human.h"
#include "output/json.h"
#include "runner.h"

/* An agent's own deadlines are shorter, and it explains them better. */
#define SETUP_PATIENCE_NS (120ULL * NSEC_PER_SEC)
/* How long a follower may go on by itself once its leader has finished */
#define TCP_GRACE_NS (10ULL * NSEC_PER_SEC)
#define DATAGRAM_GRACE_NS NSEC_PER_SEC
/* timeout(1) signals its child, and then the group: that is one interrupt. */
#define SAME_SIGNAL_NS (300 * NSEC_PER_MSEC)
#define STOP_PATIENCE_NS (10ULL * NSEC_PER_SEC)

/* One flow at one end */
struct half {
	json_t *result;
	size_t intervals;
	u64 stop_ns; /* when to ask it to stop */
	u64 give_up_ns;
};

/* The warm-up, or the measured run */
struct lap {
	struct runner *runner;
	const struct test *test;
	bool warming_up;
	json_t *directions[FLOWS_MAX];
	struct half halves[FLOWS_MAX][ENDS];
	u64 interrupted_ns;
	struct sgen_error *error; /* the first */
};

int runner_open(struct runner *runner, const char *near, const char *far,
		const struct peer_options *options, struct sgen_error *error)
{
	if (peer_open(&runner->peers[NEAR], near, options, error))
		return error->code;
	return peer_open(&runner->peers[FAR], far, options, error);
}

void runner_close(struct runner *runner)
{
	channel_close(&runner->peers[NEAR].channel);
	peer_close(&runner->peers[FAR]);
	peer_close(&runner->peers[NEAR]);
}

/* If this fails, reading from the peer will tell why. */
static void tell(struct peer *peer, json_t *message)
{
	struct sgen_error unheeded;

	if (peer->lost)
		json_decref(message);
	else
		channel_send(&peer->channel, message, &unheeded);
}

/*
 * Wait for a message from either end, and return that end; @message is NULL at
 * the deadline.  A signal, or the loss of a peer, is a failure.
 */
static int next_message(struct runner *runner, u64 deadline_ns, json_t **message,
			struct sgen_error *error)
{
	struct pollfd fds[ENDS + 1] = { [ENDS] = { interrupt_fd(), POLLIN } };
	struct signalfd_siginfo signal;
	struct sgen_error cause;
	int end, waiting;
	u64 due;

	for (*message = NULL;; poll_until(fds, ARRAY_SIZE(fds), due)) {
		if (read(interrupt_fd(), &signal, sizeof(signal)) > 0)
			return sgen_fail(error, -EINTR, "interrupted");
		for (due = deadline_ns, end = NEAR; end < ENDS; end++) {
			struct peer *peer = &runner->peers[end];

			fds[end] = (struct pollfd){ peer->lost ? -1 : peer->channel.in, POLLIN };
			waiting = peer->lost ? 0 : channel_tend(&peer->channel, &cause);
			if (waiting < 0)
				return peer_fail(peer, &cause, error);
			if (waiting) {
				*message = channel_take(&peer->channel);
				return end;
			}
			due = min(due, peer->lost ? SGEN_NEVER : channel_due(&peer->channel));
		}
		if (now_ns() >= deadline_ns)
			return NEAR;
	}
}

static void pass_on_note(struct runner *runner, enum end end, const json_t *message)
{
	const char *name = runner->peers[end].name;

	if (!has(message, "note") || runner->noted[end])
		return;
	runner->noted[end] = true;
	warn("%s%s%s", human_name(name ?: "").text, name ? ": " : "",
	     human_name(word(message, "note")).text);
}

/* Wait for this message from each end in @ends, and keep the last, if asked to. */
static int await(struct runner *runner, unsigned int ends, const char *type, json_t **kept,
		 struct sgen_error *error)
{
	u64 deadline = now_ns() + SETUP_PATIENCE_NS;
	json_t *message;
	int end, err = 0;

	while (ends && !err) {
		end = next_message(runner, deadline, &message, error);
		if (end < 0)
			return end;
		if (!message)
			return sgen_fail(error, -ETIMEDOUT, "setting up the test took too long");
		if (!(ends & BIT(end)) || !is_message(message, type))
			err = peer_fail_for(&runner->peers[end], message, error);
		else if (kept)
			*kept = json_incref(message);
		pass_on_note(runner, end, message);
		json_decref(message);
		ends &= ~BIT(end);
	}
	return err;
}

int runner_prepare(struct runner *runner, const struct test *test, struct sgen_error *error)
{
	struct peer *near = &runner->peers[NEAR], *far = &runner->peers[FAR];
	json_t *listening = NULL;

	tell(far, request_listen(test));
	if (await(runner, BIT(FAR), "listening", &listening, error))
		return error->code;
	tell(near, request_connect(test, &far->address, listening));
	json_decref(listening);
	return await(runner, BIT(NEAR) | BIT(FAR), "ready", NULL, error);
}

static void start(struct lap *lap, bool leaders)
{
	json_int_t warm_up_ns = lap->warming_up ? lap->test->warm_up_ns : 0;
	int end;

	for (end = FAR; end >= NEAR; end--)
		tell(&lap->runner->peers[end],
		     json_pack("{s:s, s:b, s:I}", "type", "start", "leaders", leaders, "warm_up_ns",
			       warm_up_ns));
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

static void note_interval(struct lap *lap, u32 flow, enum end end, json_t *figures)
{
	json_t *direction = lap->directions[flow];
	json_t *intervals = json_object_get(direction, "intervals");
	size_t place = lap->halves[flow][end].intervals++;
	json_t *interval;

	if (place == json_array_size(intervals))
		json_array_append_new(intervals, json_object());
	interval = json_array_get(intervals, place);
	json_object_set(interval, test_leader(lap->test, flow) == end ? "sender" : "receiver",
			figures);
	if (place < lap->halves[flow][!end].intervals || lap->halves[flow][!end].result)
		lap->runner->on_interval(direction, interval, lap->runner->context);
}

static void note_result(struct lap *lap, u32 flow, enum end end, json_t *result)
{
	json_t *intervals = json_object_get(lap->directions[flow], "intervals");
	const char *end_reason = word(json_object_get(result, "figures"), "end_reason");
	struct half *other = &lap->halves[flow][!end];
	const char *name = lap->runner->peers[end].name;
	bool leads = test_leader(lap->test, flow) == end;
	u64 grace = DATAGRAM_GRACE_NS;
	struct sgen_error cause = {};
	size_t place;

	lap->halves[flow][end].result = json_incref(result);
	for (place = lap->halves[flow][end].intervals; place < other->intervals; place++)
		lap->runner->on_interval(lap->directions[flow], json_array_get(intervals, place),
					 lap->runner->context);

	if (*word(result, "error"))
		sgen_fail(&cause, -EIO, "%.64s%s%s", name ?: "", name ? ": " : "",
			  word(result, "error"));
	else if (leads && !strcmp(end_reason, "stopped"))
		sgen_fail(&cause, -EINTR, "stopped before the end");
	else if (!leads && !other->result && !strcmp(end_reason, "idle_timeout"))
		sgen_fail(&cause, -ETIMEDOUT, "nothing reached the receiver within idle_timeout");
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
	bool fits = flow < test_flows(lap->test) && !lap->halves[flow][end].result &&
		    json_is_object(json_object_get(message, "figures"));
	struct sgen_error cause;

	if (fits && is_message(message, "interval")) {
		note_interval(lap, flow, end, json_object_get(message, "figures"));
	} else if (fits && is_message(message, "result")) {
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
				tell(peer, json_pack("{s:s, s:i}", "type", "stop", "flow", flow));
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
		end = next_message(lap->runner, due, &message, &cause);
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

static int run_lap(struct runner *runner, const struct test *test, json_t *directions,
		   struct sgen_error *error)
{
	struct lap lap = { runner, test, .warming_up = !directions, .error = error };
	const char *names[ENDS] = { runner->peers[NEAR].name ?: "local", runner->peers[FAR].name };
	u32 flow;

	start(&lap, false);
	if (await(runner, BIT(NEAR) | BIT(FAR), "ready", NULL, error))
		return error->code;
	for (flow = 0; flow < test_flows(test); flow++) {
		enum end leader = test_leader(test, flow);

		lap.directions[flow] = json_pack("{s:o, s:o, s:b, s:[]}", "from",
						 text_to_json(names[leader]), "to",
						 text_to_json(names[!leader]), "reverse",
						 leader == FAR, "intervals");
		lap.halves[flow][NEAR] = (struct half){ .stop_ns = SGEN_NEVER,
							.give_up_ns = SGEN_NEVER };
		lap.halves[flow][FAR] = lap.halves[flow][NEAR];
	}
	error->code = 0;
	start(&lap, true);
	collect(&lap);

	for (flow = 0; flow < test_flows(test); flow++) {
		json_t *leader = lap.halves[flow][test_leader(test, flow)].result;
		json_t *follower = lap.halves[flow][!test_leader(test, flow)].result;

		if (directions) {
			result_join(lap.directions[flow], leader, follower);
			json_array_append(directions, lap.directions[flow]);
		}
		json_decref(lap.directions[flow]);
		json_decref(leader);
		json_decref(follower);
	}
	return error->code;
}

int runner_measure(struct runner *runner, const struct test *test, json_t *directions,
		   struct sgen_error *error)
{
	if (test->warm_up_ns && run_lap(runner, test, NULL, error))
		return error->code;
	return run_lap(runner, test, directions, error);
}

int runner_run(struct runner *runner, const struct test *test, json_t *directions,
	       struct sgen_error *error)
{
	if (runner_prepare(runner, test, error))
		return error->code;
	return runner_measure(runner, test, directions, error);
}
