// SPDX-License-Identifier: GPL-2.0
/*
 * A worker goes through three stages: reach both hosts, set the test up, and
 * measure.  After each of the first two it sends READY, and waits for a byte in
 * return.  When it has finished or failed, it sends its outcome as JSON.
 */
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "output/tables.h"
#include "results/series.h"
#include "results/store.h"
#include "wave.h"

#define READY '+'
/* What a run may take to start and to end, before that is worth a word */
#define SLACK_NS 2e9
/* Among all the cells that run together */
#define WAVE_INTERVALS_KEPT (16 * INTERVALS_KEPT)

struct wave {
	struct campaign *campaign;
	const struct point *point;
	struct cell *cells;
	size_t count;
	bool interrupted;
	double longest_ns; /* of its runs */
};

static void send_byte(int fd, char byte)
{
	send(fd, &byte, 1, MSG_NOSIGNAL);
}

/* What the agents have to say can wait. */
static int await_others(int fd, struct sgen_error *error)
{
	struct pollfd fds[] = { { fd, POLLIN }, { interrupt_fd(), POLLIN } };
	char byte;

	send_byte(fd, READY);
	poll_until(fds, ARRAY_SIZE(fds), SGEN_NEVER);
	if (fds[1].revents || read(fd, &byte, 1) != 1)
		return sgen_fail(error, -EINTR, "interrupted");
	return 0;
}

static void ignore_interval(const json_t *direction, const json_t *interval, void *context)
{
}

static json_t *work(const struct wave *wave, const struct cell *cell, int fd)
{
	const struct options *options = &wave->point->options;
	struct peer_options peer = campaign_peer_options(wave->campaign, options);
	struct runner runner = { .on_interval = ignore_interval,
				 .noted = { cell->ends[NEAR]->noted, cell->ends[FAR]->noted } };
	struct test test = options->test;
	json_t *run = NULL, *dead = NULL;
	struct sgen_error error = {};
	struct addresses found;

	test.intervals_kept = min(test.intervals_kept, WAVE_INTERVALS_KEPT / wave->count);
	peer.to = cell->ends[FAR]->address;
	/* Opening would hold a name that is not found against the sender, which comes first. */
	if (peer.to)
		resolve(peer.to, peer.family, -1, 0, &found, &error);
	if (!error.code &&
	    runner_open(&runner, cell->ends[NEAR]->name, cell->ends[FAR]->name, &peer, &error))
		dead = json_integer(runner.peers[FAR].name ? FAR : NEAR);
	/* ssh may have needed the terminal.  From here, a Ctrl-C must come only once. */
	setpgid(0, 0);
	if (!error.code && !await_others(fd, &error) &&
	    !prepare_run(&runner, options, &test, &error) && !await_others(fd, &error))
		run = measure_run(&runner, options, &test, &error);
	runner_close(&runner);
	return json_pack("{s:o*, s:o*, s:i, s:o}", "run", run, "dead", dead, "code", error.code,
			 "error", text_to_json(error.text));
}

static void become_worker(const struct wave *wave, const struct cell *cell, int fd, pid_t parent)
{
	FILE *out = fdopen(fd, "w");
	char unread;

	/* Its agents then see their channels close, and stop. */
	if (!out || prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(EXIT_FAILED);
	/* It may be in the background when it has something to say. */
	signal(SIGTTOU, SIG_IGN);
	json_dumpf(work(wave, cell, fd), out, JSON_COMPACT);
	/* To close with a byte unread would reset the connection. */
	shutdown(fd, SHUT_RD);
	recv(fd, &unread, 1, MSG_DONTWAIT);
	_exit(!!fclose(out));
}

static void fail_cell(struct wave *wave, const struct cell *cell, const struct sgen_error *cause)
{
	campaign_fail(wave->campaign, wave->point, cell->ends[NEAR]->name, cell->ends[FAR]->name,
		      cause);
}

static void take_outcome(struct wave *wave, struct cell *cell, json_t *outcome)
{
	json_t *run = json_object_get(outcome, "run");
	const json_t *direction = json_array_get(json_object_get(run, "directions"), 0);
	struct sgen_error cause;

	wave->longest_ns = fmax(wave->longest_ns, number_in(direction, "sender", "elapsed_ns"));
	if (outcome)
		sgen_fail(&cause, exact(outcome, "code"), "%s", word(outcome, "error"));
	else
		sgen_fail(&cause, -EIO, "the process that ran this test died");
	if (has(outcome, "dead"))
		cell->ends[exact(outcome, "dead")]->death = cause;
	campaign_add(wave->campaign, wave->point, json_incref(run));
	if (run && wave->campaign->options->format == FORMAT_TEXT)
		print_step(run, "");
	if (cause.code && json_is_true(json_object_get(run, "complete")))
		wave->campaign->over = true;
	else if (cause.code)
		fail_cell(wave, cell, &cause);
}

static void pass_on_interrupt(struct wave *wave)
{
	struct signalfd_siginfo signal;
	size_t i;

	if (read(interrupt_fd(), &signal, sizeof(signal)) <= 0)
		return;
	wave->interrupted = true;
	for (i = 0; i < wave->count; i++)
		if (wave->cells[i].worker)
			kill(wave->cells[i].worker, SIGTERM);
}

/* Wait until the worker, if there is one, is ready or has ended. */
static void hear(struct wave *wave, struct cell *cell)
{
	struct pollfd fds[] = { { cell->fd, POLLIN }, { interrupt_fd(), POLLIN } };
	json_t *outcome = NULL;
	char byte, *text;
	size_t len;

	if (!cell->worker)
		return;
	while (!fds[0].revents) {
		poll_until(fds, ARRAY_SIZE(fds), SGEN_NEVER);
		pass_on_interrupt(wave);
	}
	if (recv(cell->fd, &byte, 1, MSG_PEEK) == 1 && byte == READY) {
		recv(cell->fd, &byte, 1, 0);
		return;
	}
	text = file_read(cell->fd, RESULT_BYTES_MAX, &len);
	close(cell->fd);
	waitpid(cell->worker, NULL, 0);
	cell->worker = 0;
	if (text)
		outcome = json_loadb(text, len, 0, NULL);
	take_outcome(wave, cell, outcome);
	json_decref(outcome);
	free(text);
}

static int start_worker(struct wave *wave, struct cell *cell, struct sgen_error *error)
{
	pid_t parent = getpid(), worker;
	int ends[2], end;

	for (end = NEAR; end < ENDS; end++) {
		*error = cell->ends[end]->death;
		if (error->code)
			return error->code;
	}
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return sgen_fail_errno(error, -errno, "cannot start the test");
	fflush(stdout);
	worker = or_errno(fork());
	if (!worker)
		become_worker(wave, cell, ends[1], parent);
	close(ends[1]);
	if (worker < 0) {
		close(ends[0]);
		return sgen_fail_errno(error, worker, "cannot start the test");
	}
	cell->worker = worker;
	cell->fd = ends[0];
	return 0;
}

static void next_stage(struct wave *wave)
{
	size_t i;

	for (i = 0; i < wave->count; i++)
		if (wave->cells[i].worker)
			send_byte(wave->cells[i].fd, READY);
	for (i = 0; i < wave->count; i++)
		hear(wave, &wave->cells[i]);
}

void wave_run(struct campaign *campaign, const struct point *point, struct cell *cells,
	      size_t count)
{
	struct wave wave = { campaign, point, cells, count };
	struct sgen_error cause;
	double began_ns, slack_ns;
	struct cell *cell;

	/* One by one: sshd turns a crowd away, and a dead host is then waited for once. */
	for (cell = cells; !wave.interrupted && !campaign->over && cell < cells + count; cell++) {
		if (start_worker(&wave, cell, &cause))
			fail_cell(&wave, cell, &cause);
		hear(&wave, cell);
		if (cell->worker) {
			cell->ends[NEAR]->noted = true;
			cell->ends[FAR]->noted = true;
		}
	}
	next_stage(&wave);
	began_ns = now_ns() + point->options.test.warm_up_ns;
	next_stage(&wave);
	slack_ns = (double)now_ns() - began_ns - wave.longest_ns;
	if (count > 1 && !campaign->error.code && slack_ns > SLACK_NS + wave.longest_ns / 10)
		warn("starting and ending took %s, so the tests may have overlapped little",
		     human_time(slack_ns).text);
	/* The workers may all have finished just before it came. */
	if (wave.interrupted && !campaign->over) {
		sgen_fail(&cause, -EINTR, "interrupted");
		fail_cell(&wave, cells, &cause);
	}
}
