// SPDX-License-Identifier: GPL-2.0
/* serve gives each client an agent of its own. */
#include <signal.h>
#include <sys/prctl.h>

#include "agent/server.h"
#include "commands.h"

struct service {
	struct server server;
	struct hosting hosting;
	struct key key;
	u64 silence_ns;
};

static void note(const struct sgen_address *client, const char *what)
{
	char address[SGEN_ADDRESS_TEXT];

	printf("%s: %s\n", sgen_address_format(client, address), what);
	fflush(stdout);
}

static int host(struct server *server, struct client *client)
{
	struct service *service = container_of(server, struct service, server);
	struct sgen_error error;
	char outcome[sizeof(error.text) + 16];
	struct channel channel;
	int tests;

	channel_init(&channel, client->fd, client->fd, REQUEST_LIMIT, service->silence_ns);
	service->hosting.client = client->address;
	service->hosting.local = client->local;
	tests = agent_serve(&channel, &service->hosting, &error);
	if (tests < 0)
		scnprintf(outcome, sizeof(outcome), "aborted: %s", error.text);
	else
		scnprintf(outcome, sizeof(outcome), "finished %d test%s", tests,
			  tests == 1 ? "" : "s");
	note(&client->address, outcome);
	channel_linger(&channel);
	channel_free(&channel);
	return tests < 0;
}

static void refuse(struct server *server, struct client *client, const struct sgen_error *why)
{
	struct channel channel;

	note(&client->address, why->text);
	channel_init(&channel, client->fd, client->fd, REQUEST_LIMIT,
		     container_of(server, struct service, server)->silence_ns);
	agent_refuse(&channel, why);
	channel_close(&channel);
	client->fd = -1;
}

static int prepare(struct service *service, struct options *options, struct sgen_settings *control,
		   struct sgen_error *error)
{
	const char *address = options->operand_count ? options->operands[0] : options->bind;
	const struct sgen_settings *settings = &options->test.settings;
	struct addresses found;

	if (options->operand_count + !!options->bind > 1)
		return sgen_fail(error, -EINVAL, "give one address to listen on");
	if (resolve(address ?: "", options->family, options->port, CONTROL_PORT, &found, error))
		return error->code;
	sgen_settings_init(control);
	control->role = SGEN_SINK;
	control->nodelay = 1;
	control->listen = found.list[0];
	strscpy(control->device, settings->device, sizeof(control->device));

	service->silence_ns = options->timeout_ns ?: CONTROL_SILENCE_NS;
	service->hosting = (struct hosting){
		.guard = &options->guard,
		.key = &service->key,
		.listen = control->listen,
		.ports = options->test.ports.first ? options->test.ports : DEFAULT_DATA_PORTS,
		.engine = options->test.engines[NEAR],
		.cpus = settings->cpus,
		.device = settings->device,
	};
	return key_load(&service->key, options->key_file, error);
}

static int run_serve(struct options *options, struct document *document, struct sgen_error *error)
{
	struct service service = { .server = { &options->guard, host, refuse } };
	char address[SGEN_ADDRESS_TEXT];
	struct sgen_settings control;
	struct sgen_error remark;

	if (prepare(&service, options, &control, error))
		return EXIT_USAGE;
	if (!engine_choose(service.hosting.engine, &options->test.settings, &remark, error))
		return error->code == -ENXIO ? EXIT_USAGE : EXIT_CANNOT_RUN;
	if (remark.code)
		warn("%s", remark.text);
	if (server_listen(&service.server, &control, error))
		return EXIT_FAILED;
	printf("serving on %s, with data ports %u to %u\n",
	       sgen_address_format(&control.listen, address), service.hosting.ports.first,
	       service.hosting.ports.last);
	fflush(stdout);
	server_run(&service.server);
	return EXIT_MEASURED;
}

static int run_agent(struct options *options, struct document *document, struct sgen_error *error)
{
	struct channel channel;
	int tests;

	signal(SIGPIPE, SIG_IGN);
	interrupt_fd();
	/* A deployed program is started by its descriptor, and would be named after that. */
	prctl(PR_SET_NAME, "sockgen");
	channel_init(&channel, STDIN_FILENO, STDOUT_FILENO, REQUEST_LIMIT, 4 * CONTROL_SILENCE_NS);
	tests = agent_serve(&channel, NULL, error);
	/* The runner has been told, and will say it. */
	_exit(tests < 0);
}

const struct command serve_command = {
	.name = "serve",
	.operands = "[ADDR][:PORT]",
	.summary = "run the server for run and compare (port 5301)",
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
