// SPDX-License-Identifier: GPL-2.0
#include <sys/signalfd.h>

#include "agent/meter.h"
#include "configure.h"
#include "host/loop.h"
#include "lib/human.h"
#include "model/json.h"
#include "phase.h"

/* An agent's own deadlines are shorter, and it explains them better. */
#define SETUP_PATIENCE_NS (120ULL * NSEC_PER_SEC)

static int open_loop(struct runner *runner, const struct peer_options *options,
		     struct sgen_error *error)
{
	if (!options->loop)
		return 0;
	runner->loop = loop_open(options->loop, error);
	return runner->loop ? 0 : error->code;
}

static void close_loop(struct runner *runner)
{
	loop_close(runner->loop);
}

static int open_ends(struct runner *runner, const struct peer_options *options,
		     struct sgen_error *error)
{
	const char *names[ENDS] = { options->near, options->far };
	struct loop *loop = runner->loop;
	int end;

	for (end = NEAR; end < ENDS; end++) {
		if (peer_open(&runner->peers[end], loop ? loop_peer(loop, end) : names[end],
			      options, error))
			return error->code;
		if (loop)
			runner->peers[end].name = loop_port(loop, end);
	}
	return 0;
}

/* Both channels close first, so that the two agents end at the same time. */
static void close_ends(struct runner *runner)
{
	channel_close(&runner->peers[NEAR].channel);
	peer_close(&runner->peers[FAR]);
	peer_close(&runner->peers[NEAR]);
}

/* What tests need around them.  Each step that was begun is torn down, in reverse order. */
static const struct {
	int (*set_up)(struct runner *runner, const struct peer_options *options,
		      struct sgen_error *error);
	void (*tear_down)(struct runner *runner);
} steps[] = {
	{ open_loop, close_loop },
	{ open_ends, close_ends },
	{ observers_open, observers_close },
};

int runner_open(struct runner *runner, const struct peer_options *options, struct sgen_error *error)
{
	while (runner->steps_begun < ARRAY_SIZE(steps))
		if (steps[runner->steps_begun++].set_up(runner, options, error))
			return error->code;
	return 0;
}

void runner_close(struct runner *runner)
{
	while (runner->steps_begun)
		steps[--runner->steps_begun].tear_down(runner);
	index_free(&runner->told_of_settings);
	runner->told_of_settings = (struct index){};
}

void runner_tell(struct peer *peer, json_t *message)
{
	struct sgen_error unheeded;

	if (peer->lost)
		json_decref(message);
	else
		channel_send(&peer->channel, message, &unheeded);
}

int runner_next_message(struct runner *runner, u64 deadline_ns, json_t **message,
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
		due = min(deadline_ns, observers_tend(runner));
		for (end = NEAR; end < ENDS; end++) {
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

int runner_await(struct runner *runner, unsigned int ends, const char *type, json_t **kept,
		 struct sgen_error *error)
{
	u64 deadline = now_ns() + SETUP_PATIENCE_NS + runner->allowance_ns;
	json_t *message;
	int end, err = 0;

	while (ends && !err) {
		end = runner_next_message(runner, deadline, &message, error);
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

/* An older one would only say that it cannot read the size. */
static int check_sizes_known(const struct runner *runner, const struct test *test,
			     const struct flow *flow, struct sgen_error *error)
{
	enum end end;

	for (end = NEAR; end < ENDS; end++)
		if (!runner->peers[end].knows_sizes &&
		    flow_settings_at(test, flow, end).sizes.count)
			return sgen_fail(error, -EOPNOTSUPP,
					 "%.64s: this sockgen is too old for several sizes in one flow",
					 runner->peers[end].name ?: "local");
	return 0;
}

static void note_ports(struct runner *runner, const json_t *ports)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(runner->ports); i++)
		runner->ports[i] = json_integer_value(json_array_get(ports, i));
}

int runner_prepare(struct runner *runner, struct test *test, struct sgen_error *error)
{
	struct peer *near = &runner->peers[NEAR], *far = &runner->peers[FAR];
	json_t *listening = NULL;
	struct flow *flow;

	runner->allowance_ns = 0;
	for_each_flow(flow, test) {
		if (fit_frame_size(flow->frame_size, &flow->settings,
				   far->address.family == SGEN_FAMILY_IPV6, error) ||
		    check_sizes_known(runner, test, flow, error))
			return error->code;
		integrity_choose_payload(runner, test, flow);
		runner->allowance_ns = max(runner->allowance_ns,
					   rendezvous_allowance_ns(&flow->settings));
	}
	if (runner_configure(runner, test, error))
		return error->code;
	runner_tell(far, request_listen(test));
	if (runner_await(runner, BIT(FAR), "listening", &listening, error))
		return error->code;
	runner_tell(near, request_connect(test, &far->address, listening));
	note_ports(runner, json_object_get(listening, "ports"));
	json_decref(listening);
	return runner_await(runner, BIT(NEAR) | BIT(FAR), "ready", NULL, error);
}

struct run runner_measure(struct runner *runner, const struct test *test, struct sgen_error *error)
{
	char address[SGEN_ADDRESS_TEXT], started[sizeof("2000-01-01T00:00:00Z")];
	const struct sgen_settings *settings = &test->flows->settings;
	struct sgen_address peer = runner->peers[FAR].address;
	struct direction_list directions = {};
	time_t now = time(NULL);
	bool complete;

	if (test->warm_up_ns && run_phase(runner, test, NULL, error))
		return (struct run){};
	complete = !run_phase(runner, test, &directions, error);
	if (!directions.count)
		return (struct run){};
	/* That is how a test without a limit ends. */
	if (error->code == -EINTR && runs_until_stopped(settings))
		complete = directions.items->receiver.present;
	strftime(started, sizeof(started), "%FT%TZ", gmtime(&now));
	peer.has_port = false;
	return (struct run){
		.present = true,
		.settings = settings_as_text(settings),
		.started = text_new(started),
		.peer_address = text_new(sgen_address_format(&peer, address)),
		.warm_up_ns = count_of(test->warm_up_ns),
		.complete = boolean_of(complete),
		.directions = directions,
	};
}
