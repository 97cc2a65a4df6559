// SPDX-License-Identifier: GPL-2.0
/*
 * A worker goes through three stages: reach both hosts, set the test up, and
 * measure.  After each of the first two it sends READY, and waits for a byte in
 * return.  When it has finished or failed, it sends its outcome as JSON.
 */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "model/store.h"
#include "output/result.h"
#include "parallel.h"

#define READY '+'
/* What a run may take to start and to end, before that is worth a word */
#define SLACK_NS 2e9
/* Among all the cells that run together */
#define PARALLEL_INTERVALS_KEPT (16 * INTERVALS_KEPT)

/* `dead_end` is the end that could not be reached, if there was one. */
#define OUTCOME_FIELDS(F)                  \
	F(run, run)                        \
	F(dead_end, integer)               \
	F(code, integer, .any_sign = true) \
	F(error, text)
DECLARE_RECORD(outcome, OUTCOME_FIELDS);
DEFINE_RECORD(outcome, OUTCOME_FIELDS);

struct parallel {
	struct execution *execution;
	struct cell *cells;
	size_t count;
	bool interrupted;
	double longest_ns; /* of its runs */
};

static const char *name_at(const struct cell *cell, enum end end)
{
	return cell->ends[end]->host->name.chars;
}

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

static struct outcome work(const struct parallel *parallel, const struct cell *cell, int fd)
{
	struct runner runner = { .noted = { cell->ends[NEAR]->noted, cell->ends[FAR]->noted } };
	struct peer_options options = execution_peer_options(parallel->execution);
	struct test test = parallel->execution->point->test;
	struct outcome outcome = {};
	struct sgen_error error = {};
	struct addresses found;

	test.intervals_kept = min(test.intervals_kept, PARALLEL_INTERVALS_KEPT / parallel->count);
	options.near = name_at(cell, NEAR);
	options.far = name_at(cell, FAR);
	options.to = cell->ends[FAR]->host->address;
	/* Opening would hold a name that is not found against the sender, which comes first. */
	if (options.to)
		resolve(options.to, options.family, -1, 0, &found, &error);
	if (!error.code && runner_open(&runner, &options, &error))
		outcome.dead_end = integer_of(runner.peers[FAR].name ? FAR : NEAR);
	/* ssh may have needed the terminal.  From here, a Ctrl-C must come only once. */
	setpgid(0, 0);
	if (!error.code && !await_others(fd, &error) && !runner_prepare(&runner, &test, &error) &&
	    !await_others(fd, &error))
		outcome.run = runner_measure(&runner, &test, &error);
	runner_close(&runner);
	outcome.code = integer_of(error.code);
	outcome.error = text_new(error.text);
	return outcome;
}

static void become_worker(const struct parallel *parallel, const struct cell *cell, int fd,
			  pid_t parent)
{
	FILE *out = fdopen(fd, "w");
	struct outcome outcome;
	char unread;

	/* Its agents then see their channels close, and stop. */
	if (!out || prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(EXIT_FAILED);
	/* It may be in the background when it has something to say. */
	signal(SIGTTOU, SIG_IGN);
	outcome = work(parallel, cell, fd);
	json_dumpf(outcome_encode(&outcome), out, JSON_COMPACT);
	/* To close with a byte unread would reset the connection. */
	shutdown(fd, SHUT_RD);
	recv(fd, &unread, 1, MSG_DONTWAIT);
	_exit(!!fclose(out));
}

static void fail_cell(struct parallel *parallel, const struct cell *cell,
		      const struct sgen_error *cause)
{
	execution_fail(parallel->execution, name_at(cell, NEAR), name_at(cell, FAR), cause);
}

/* @json is NULL if the worker died. */
static void take_outcome(struct parallel *parallel, struct cell *cell, const json_t *json)
{
	struct execution *execution = parallel->execution;
	struct sgen_error cause;
	struct outcome outcome;
	const struct run *run;

	if (!outcome_decode(&outcome, json, &cause) && outcome.present)
		sgen_fail(&cause, outcome.code.value, "%s", text_of(outcome.error));
	else
		sgen_fail(&cause, -EIO, "the process that ran this test died");
	if (outcome.dead_end.present)
		cell->ends[outcome.dead_end.value]->death = cause;
	parallel->longest_ns = fmax(parallel->longest_ns,
				    first_direction(&outcome.run)->sender.elapsed_ns.value);
	run = execution_add(execution, move_out(&outcome.run));
	outcome_free(&outcome);
	if (run && prints_text(execution))
		print_step(run, "");
	if (cause.code && run && run->complete.value)
		execution->over = true;
	else if (cause.code)
		fail_cell(parallel, cell, &cause);
}

static void pass_on_interrupt(struct parallel *parallel)
{
	struct signalfd_siginfo signal;
	size_t i;

	if (read(interrupt_fd(), &signal, sizeof(signal)) <= 0)
		return;
	parallel->interrupted = true;
	for (i = 0; i < parallel->count; i++)
		if (parallel->cells[i].worker)
			kill(parallel->cells[i].worker, SIGTERM);
}

/* Wait until the worker, if there is one, is ready or has ended. */
static void hear(struct parallel *parallel, struct cell *cell)
{
	struct pollfd fds[] = { { cell->fd, POLLIN }, { interrupt_fd(), POLLIN } };
	json_t *outcome = NULL;
	char byte, *text;
	size_t len;

	if (!cell->worker)
		return;
	while (!fds[0].revents) {
		poll_until(fds, ARRAY_SIZE(fds), SGEN_NEVER);
		pass_on_interrupt(parallel);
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
	take_outcome(parallel, cell, outcome);
	json_decref(outcome);
	free(text);
}

static int start_worker(struct parallel *parallel, struct cell *cell, struct sgen_error *error)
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
		become_worker(parallel, cell, ends[1], parent);
	close(ends[1]);
	if (worker < 0) {
		close(ends[0]);
		return sgen_fail_errno(error, worker, "cannot start the test");
	}
	cell->worker = worker;
	cell->fd = ends[0];
	return 0;
}

static void next_stage(struct parallel *parallel)
{
	size_t i;

	for (i = 0; i < parallel->count; i++)
		if (parallel->cells[i].worker)
			send_byte(parallel->cells[i].fd, READY);
	for (i = 0; i < parallel->count; i++)
		hear(parallel, &parallel->cells[i]);
}

void parallel_run(struct execution *execution, struct cell *cells, size_t count)
{
	struct parallel parallel = { execution, cells, count };
	struct sgen_error cause;
	double began_ns, slack_ns;
	struct cell *cell;

	/* One by one: sshd turns a crowd away, and a dead host is then waited for once. */
	for (cell = cells; !parallel.interrupted && !execution->over && cell < cells + count;
	     cell++) {
		if (start_worker(&parallel, cell, &cause))
			fail_cell(&parallel, cell, &cause);
		hear(&parallel, cell);
		if (cell->worker) {
			cell->ends[NEAR]->noted = true;
			cell->ends[FAR]->noted = true;
		}
	}
	next_stage(&parallel);
	began_ns = now_ns() + execution->point->test.warm_up_ns;
	next_stage(&parallel);
	slack_ns = (double)now_ns() - began_ns - parallel.longest_ns;
	if (count > 1 && !execution->error.code && slack_ns > SLACK_NS + parallel.longest_ns / 10)
		warn("starting and ending took %s, so the tests may have overlapped little",
		     human_time(slack_ns).text);
	/* The workers may all have finished just before it came. */
	if (parallel.interrupted && !execution->over) {
		sgen_fail(&cause, -EINTR, "interrupted");
		fail_cell(&parallel, cells, &cause);
	}
}
