// SPDX-License-Identifier: GPL-2.0
#include <sys/signalfd.h>

#include "host/loop.h"
#include "lib/human.h"
#include "model/json.h"
#include "phase.h"

/* An agent's own deadlines are shorter, and it explains them better. */
#define SETUP_PATIENCE_NS (120ULL * NSEC_PER_SEC)

static int open_loop(struct runner *runner, const struct peer_options *options,
		     struct sgen_error *error)
{
	int end;

	runner->loop = loop_open(options->loop, error);
	if (!runner->loop)
		return error->code;
	for (end = NEAR; end < ENDS; end++) {
		if (peer_open(&runner->peers[end], loop_peer(runner->loop, end), options, error))
			return error->code;
		runner->peers[end].name = loop_port(runner->loop, end);
	}
	return 0;
}

int runner_open(struct runner *runner, const char *near, const char *far,
		const struct peer_options *options, struct sgen_error *error)
{
	if (options->loop)
		return open_loop(runner, options, error) ?: observers_open(runner, options, error);
	if (peer_open(&runner->peers[NEAR], near, options, error) ||
	    peer_open(&runner->peers[FAR], far, options, error))
		return error->code;
	return observers_open(runner, options, error);
}

void runner_close(struct runner *runner)
{
	channel_close(&runner->peers[NEAR].channel);
	peer_close(&runner->peers[FAR]);
	peer_close(&runner->peers[NEAR]);
	observers_close(runner);
	loop_close(runner->loop);
	runner->loop = NULL;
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

int runner_prepare(struct runner *runner, const struct test *test, struct sgen_error *error)
{
	struct peer *near = &runner->peers[NEAR], *far = &runner->peers[FAR];
	json_t *listening = NULL;

	runner->allowance_ns = rendezvous_allowance_ns(&test->settings);
	runner_tell(far, request_listen(test));
	if (runner_await(runner, BIT(FAR), "listening", &listening, error))
		return error->code;
	runner_tell(near, request_connect(test, &far->address, listening));
	json_decref(listening);
	return runner_await(runner, BIT(NEAR) | BIT(FAR), "ready", NULL, error);
}

int runner_measure(struct runner *runner, const struct test *test, json_t *directions,
		   struct sgen_error *error)
{
	if (test->warm_up_ns && run_phase(runner, test, NULL, error))
		return error->code;
	return run_phase(runner, test, directions, error);
}

int runner_run(struct runner *runner, const struct test *test, json_t *directions,
	       struct sgen_error *error)
{
	if (runner_prepare(runner, test, error))
		return error->code;
	return runner_measure(runner, test, directions, error);
}
