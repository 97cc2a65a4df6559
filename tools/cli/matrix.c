// SPDX-License-Identifier: GPL-2.0
/* matrix: a test from every sender to every receiver, in turn or all at once */
#include "plan.h"

/* Each takes three processes and more on this machine. */
#define AT_ONCE_MAX 1024

static int check_host(const struct matrix_host *host, const struct options *options,
		      struct sgen_error *error)
{
	const char *name = host->name.chars;
	struct addresses found;

	if (!peer_is_started(name) || !strchr(name, ':')[1])
		return sgen_fail(error, -EINVAL,
				 "'%.60s' is not ssh:HOST or netns:NAME; a matrix starts all its peers",
				 name);
	if (!host->address)
		return 0;
	/* A name that is not found costs only that host's cells. */
	if (resolve(host->address, options->family, -1, 0, &found, error))
		return error->code == -EHOSTUNREACH ? (error->code = 0) : error->code;
	if (address_is_wildcard(&found.list[0]))
		return sgen_fail(error, -EINVAL, "%.60s: '%.48s' names no host", name,
				 host->address);
	return 0;
}

/* @text is PEER or PEER=ADDR.  A peer that is named again is the same host. */
static int add_host(struct plan *plan, const struct options *options, const char *text, bool sends,
		    bool receives, struct sgen_error *error)
{
	char *rest = copy_text(text), *name = strsep(&rest, "=");
	struct matrix_host *host = plan->hosts;

	while (host < plan->hosts + plan->host_count && !text_is(host->name, name))
		host++;
	if (host == plan->hosts + MATRIX_PEERS_MAX) {
		free(name);
		return sgen_fail(error, -E2BIG, "the most is %d peers", MATRIX_PEERS_MAX);
	}
	plan->host_count += !host->name.chars;
	text_set(&host->name, name);
	if (rest)
		host->address = text + (rest - name);
	host->sends |= sends;
	host->receives |= receives;
	free(name);
	return check_host(host, options, error);
}

static int add_hosts(struct plan *plan, const struct options *options, struct sgen_error *error)
{
	const struct matrix_host *hosts = plan->hosts, *from, *to;
	size_t cells = 0;
	int i;

	for (i = 0; i < options->operand_count; i++)
		if (add_host(plan, options, options->operands[i], true, !*options->receivers,
			     error))
			return error->code;
	for (i = 0; options->receivers[i]; i++)
		if (add_host(plan, options, options->receivers[i], false, true, error))
			return error->code;

	for (from = hosts; from < hosts + plan->host_count; from++)
		for (to = hosts; to < hosts + plan->host_count; to++)
			cells += is_cell(from, to);
	if (!cells)
		return sgen_fail(error, -EINVAL,
				 "name two peers or more, as in: sockgen matrix ssh:a ssh:b ssh:c");
	if (options->at_once && cells > AT_ONCE_MAX)
		return sgen_fail(error, -E2BIG, "that makes %zu tests at once, and the most is %d",
				 cells, AT_ONCE_MAX);
	return 0;
}

/* Each of a receiver's senders takes one of its ports. */
static void widen_ports(struct options *options, size_t senders)
{
	struct port_range usual = DEFAULT_DATA_PORTS;

	if (options->at_once && !options->test.ports.first && usual.first + senders > usual.last)
		options->test.ports = (struct port_range){ usual.first, usual.first + senders };
}

static int run_matrix(struct options *options, struct document *document, struct sgen_error *error)
{
	struct plan plan = { .procedure = PROCEDURE_MATRIX, .at_once = options->at_once };

	if (add_hosts(&plan, options, error)) {
		plan_free(&plan);
		return EXIT_USAGE;
	}
	widen_ports(options, options->operand_count);
	return run_plan(&plan, options, document, error);
}

const struct command matrix_command = {
	.name = "matrix",
	.operands = "PEER...",
	.summary = "test every sender against every receiver",
	.kind = FOR_MATRIX,
	.run = run_matrix,
};
