// SPDX-License-Identifier: GPL-2.0
/* serve is accept, guard, fork: whatever a client does ends with its process. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "commands.h"

#define REAP_STEP_NS NSEC_PER_SEC
/* After running out of descriptors or processes */
#define BACK_OFF_NS (100 * NSEC_PER_MSEC)

struct server {
	struct hosting hosting;
	struct key key;
	u64 silence_ns;
	int listener;
	pid_t *children;
	u64 clients;
};

static void note(const struct sgen_address *client, const char *what)
{
	char address[SGEN_ADDRESS_TEXT];

	printf("%s: %s\n", sgen_address_format(client, address), what);
	fflush(stdout);
}

static void host(struct server *server, struct channel *channel, pid_t parent)
{
	struct sgen_error error;
	char outcome[sizeof(error.text) + 16];
	int tests;

	close(server->listener);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		_exit(EXIT_FAILED);
	tests = agent_serve(channel, &server->hosting, &error);
	if (tests < 0)
		scnprintf(outcome, sizeof(outcome), "aborted: %s", error.text);
	else
		scnprintf(outcome, sizeof(outcome), "finished %d test%s", tests,
			  tests == 1 ? "" : "s");
	note(&server->hosting.client, outcome);
	channel_linger(channel);
	_exit(tests < 0);
}

/* A server that was exec'd, or is init, has children that are not clients. */
static void reap(struct server *server)
{
	pid_t child;
	u64 i;

	while ((child = waitpid(-1, NULL, WNOHANG)) > 0)
		for (i = 0; i < server->clients; i++)
			if (server->children[i] == child)
				server->children[i] = server->children[--server->clients];
}

static void admit(struct server *server, int fd)
{
	struct hosting *hosting = &server->hosting;
	struct sgen_error refusal = {};
	pid_t parent = getpid(), child;
	struct channel channel;

	channel_init(&channel, fd, fd, REQUEST_LIMIT, server->silence_ns);
	reap(server);
	if (socket_peer(fd, &hosting->client) || socket_local(fd, &hosting->local)) {
		channel_close(&channel);
		return;
	}
	if (!guard_admits(hosting->guard, &hosting->client)) {
		sgen_fail(&refusal, -EACCES,
			  "refused: this address is not in the server's --allow list");
	} else if (server->clients >= hosting->guard->max_clients) {
		sgen_fail(&refusal, -EBUSY, "refused: this server is at its --max-clients of %llu",
			  server->clients);
	} else {
		child = fork();
		if (!child)
			host(server, &channel, parent);
		if (child < 0)
			sgen_fail_errno(&refusal, -errno, "the server cannot start an agent");
		else
			server->children[server->clients++] = child;
	}
	if (refusal.code) {
		note(&hosting->client, refusal.text);
		agent_refuse(&channel, &refusal);
	}
	channel_close(&channel);
}

static void accept_until_told(struct server *server)
{
	struct pollfd fds[] = { { server->listener, POLLIN }, { interrupt_fd(), POLLIN } };
	int fd;

	while (!fds[1].revents) {
		poll_until(fds, ARRAY_SIZE(fds),
			   server->clients ? now_ns() + REAP_STEP_NS : SGEN_NEVER);
		reap(server);
		fd = or_errno(accept4(server->listener, NULL, NULL, SOCK_CLOEXEC));
		if (fd >= 0)
			admit(server, fd);
		else if (fd != -EAGAIN)
			poll_until(NULL, 0, now_ns() + BACK_OFF_NS);
	}
}

static int prepare(struct server *server, struct options *options, struct sgen_settings *control,
		   struct sgen_error *error)
{
	const char *address = options->operand_count ? options->operands[0] : options->bind;
	const struct sgen_settings *settings = &options->test.settings;
	struct addresses found;

	if (options->operand_count + !!options->bind > 1)
		return sgen_fail(error, -EINVAL, "give one address to listen on");
	if (options->timeout_ns && options->timeout_ns < CONTROL_SILENCE_LEAST_NS)
		return sgen_fail(error, -ERANGE, "timeout: the shortest is 2s");
	if (resolve(address ?: "", options->family, options->port, CONTROL_PORT, &found, error))
		return error->code;
	sgen_settings_init(control);
	control->role = SGEN_SINK;
	control->nodelay = 1;
	control->listen = found.list[0];
	strscpy(control->device, settings->device, sizeof(control->device));

	server->silence_ns = options->timeout_ns ?: CONTROL_SILENCE_NS;
	server->hosting = (struct hosting){
		.guard = &options->guard,
		.key = &server->key,
		.ports = options->test.ports.first ? options->test.ports : DEFAULT_DATA_PORTS,
		.engine = options->test.engines[NEAR],
		.cpus = settings->cpus,
		.device = settings->device,
	};
	return key_load(&server->key, options->key_file, error);
}

static int run_serve(struct options *options, json_t *document, struct sgen_error *error)
{
	char address[SGEN_ADDRESS_TEXT];
	struct sgen_settings control;
	struct server server = {};
	struct sgen_error remark;
	struct sockets sockets;

	if (prepare(&server, options, &control, error))
		return EXIT_USAGE;
	if (!engine_choose(server.hosting.engine, &options->test.settings, &remark, error))
		return error->code == -ENXIO ? EXIT_USAGE : EXIT_CANNOT_RUN;
	if (remark.code)
		warn("%s", remark.text);
	if (dial_listen(&control, &sockets, error))
		return EXIT_FAILED;
	/* Losing its log is no reason to stop. */
	signal(SIGPIPE, SIG_IGN);
	interrupt_fd();
	printf("serving on %s, with data ports %u to %u\n",
	       sgen_address_format(&control.listen, address), server.hosting.ports.first,
	       server.hosting.ports.last);
	fflush(stdout);
	signal(SIGCHLD, SIG_DFL);
	server.children = allocate(options->guard.max_clients * sizeof(*server.children));
	server.listener = sockets.fds[0];
	accept_until_told(&server);
	free(server.children);
	sockets_close(&sockets);
	return EXIT_MEASURED;
}

static int run_agent(struct options *options, json_t *document, struct sgen_error *error)
{
	struct channel channel;
	int tests;

	signal(SIGPIPE, SIG_IGN);
	interrupt_fd();
	channel_init(&channel, STDIN_FILENO, STDOUT_FILENO, REQUEST_LIMIT, 4 * CONTROL_SILENCE_NS);
	tests = agent_serve(&channel, NULL, error);
	/* The runner has been told, and will say it. */
	_exit(tests < 0);
}

const struct command serve_command = {
	.name = "serve",
	.operands = "[ADDR][:PORT]",
	.summary = "be the far end for run and compare (port 5301)",
	.kind = FOR_SERVE,
	.run = run_serve,
};

/* What an ssh: peer runs */
const struct command agent_command = {
	.name = "agent",
	.operands = "",
	.kind = FOR_OTHERS,
	.run = run_agent,
};
