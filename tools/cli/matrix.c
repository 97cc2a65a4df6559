// SPDX-License-Identifier: GPL-2.0
/* matrix: a test from every sender to every receiver, in turn or all at once */
#include "model/datapath.h"
#include "output/tables.h"
#include "parallel.h"

/* Each takes three processes and more on this machine. */
#define AT_ONCE_MAX 1024

struct matrix {
	struct plan plan;
	struct host hosts[MATRIX_PEERS_MAX];
	size_t host_count;
	struct cell *cells;
	size_t cell_count;
};

static int check_host(const struct host *host, const struct options *options,
		      struct sgen_error *error)
{
	struct addresses found;

	if (!peer_is_started(host->name) || !strchr(host->name, ':')[1])
		return sgen_fail(error, -EINVAL,
				 "'%.60s' is not ssh:HOST or netns:NAME; a matrix starts all its peers",
				 host->name);
	if (!host->address)
		return 0;
	/* A name that is not found costs only that host's cells. */
	if (resolve(host->address, options->family, -1, 0, &found, error))
		return error->code == -EHOSTUNREACH ? (error->code = 0) : error->code;
	if (address_is_wildcard(&found.list[0]))
		return sgen_fail(error, -EINVAL, "%.60s: '%.48s' names no host", host->name,
				 host->address);
	return 0;
}

/* @text is PEER or PEER=ADDR.  A peer that is named again is the same host. */
static int add_host(struct matrix *matrix, const struct options *options, const char *text,
		    bool sends, bool receives, struct sgen_error *error)
{
	char *rest = copy_text(text), *name = strsep(&rest, "=");
	struct host *host = matrix->hosts;

	while (host < matrix->hosts + matrix->host_count && strcmp(host->name, name))
		host++;
	if (host == matrix->hosts + MATRIX_PEERS_MAX) {
		free(name);
		return sgen_fail(error, -E2BIG, "the most is %d peers", MATRIX_PEERS_MAX);
	}
	matrix->host_count += !host->name;
	free(host->name);
	host->name = name;
	if (rest)
		host->address = text + (rest - name);
	host->sends |= sends;
	host->receives |= receives;
	return check_host(host, options, error);
}

static int lay_out(struct matrix *matrix, const struct options *options, struct sgen_error *error)
{
	struct host *hosts = matrix->hosts, *from, *to;
	int i;

	for (i = 0; i < options->operand_count; i++)
		if (add_host(matrix, options, options->operands[i], true, !*options->receivers,
			     error))
			return error->code;
	for (i = 0; options->receivers[i]; i++)
		if (add_host(matrix, options, options->receivers[i], false, true, error))
			return error->code;

	matrix->cells = allocate(matrix->host_count * matrix->host_count * sizeof(struct cell));
	for (from = hosts; from < hosts + matrix->host_count; from++)
		for (to = hosts; to < hosts + matrix->host_count; to++)
			if (from != to && from->sends && to->receives)
				matrix->cells[matrix->cell_count++] = (struct cell){ { from, to } };
	if (!matrix->cell_count)
		return sgen_fail(error, -EINVAL,
				 "name two peers or more, as in: sockgen matrix ssh:a ssh:b ssh:c");
	if (options->at_once && matrix->cell_count > AT_ONCE_MAX)
		return sgen_fail(error, -E2BIG, "that makes %zu tests at once, and the most is %d",
				 matrix->cell_count, AT_ONCE_MAX);
	return 0;
}

/* Each of a receiver's senders takes one of its ports. */
static void widen_ports(struct options *options, size_t senders)
{
	struct port_range usual = DEFAULT_DATA_PORTS;

	if (options->at_once && !options->test.ports.first && usual.first + senders > usual.last)
		options->test.ports = (struct port_range){ usual.first, usual.first + senders };
}

static void run_cells(struct plan *plan, struct point *point)
{
	struct matrix *matrix = container_of(plan, struct matrix, plan);
	size_t together = plan->options->at_once ? matrix->cell_count : 1, i;

	for (i = 0; !plan->over && i < matrix->cell_count; i += together) {
		plan_checkpoint(plan);
		parallel_run(plan, point, &matrix->cells[i], together);
		if (!plan->over)
			progress_advance(&plan->progress, together);
	}
}

static json_t *describe(const struct matrix *matrix)
{
	json_t *senders = json_array(), *receivers = json_array();
	const struct host *host;

	for (host = matrix->hosts; host < matrix->hosts + matrix->host_count; host++) {
		if (host->sends)
			json_array_append_new(senders, text_to_json(host->name));
		if (host->receives)
			json_array_append_new(receivers, text_to_json(host->name));
	}
	return json_pack("{s:o, s:o, s:b}", "senders", senders, "receivers", receivers, "at_once",
			 matrix->plan.options->at_once);
}

static int measure(struct matrix *matrix, struct sgen_error *error)
{
	struct plan *plan = &matrix->plan;
	const struct options *options = plan->options;
	json_t *layout = describe(matrix);
	int status;
	size_t i;

	json_object_set_new(plan->document, "matrix", layout);
	if (plan_count_runs(plan, matrix->cell_count,
			    options->at_once ? 1.0 / matrix->cell_count : 1, error))
		return EXIT_USAGE;
	plan_repeat(plan, run_cells);
	status = plan_judge(plan, error);
	if (options->at_once && options->test.settings.role != SGEN_REQUEST)
		json_object_set_new(layout, "totals", total_by_receiver(plan->runs));
	if (options->format != FORMAT_TEXT)
		return status;
	for (i = 0; i < plan->sweep.count; i++)
		print_matrix(plan->document, plan->sweep.points[i].values);
	print_bypassed_in_any(plan->runs, "");
	print_failures(json_object_get(plan->document, "failures"));
	return status;
}

static int run_matrix(struct options *options, json_t *document, struct sgen_error *error)
{
	struct matrix *matrix = allocate(sizeof(*matrix));
	int status = EXIT_USAGE;

	if (!lay_out(matrix, options, error)) {
		widen_ports(options, options->operand_count);
		status = plan_begin(&matrix->plan, options, document, error) ?:
									       measure(matrix, error);
	}
	plan_end(&matrix->plan);
	while (matrix->host_count--)
		free(matrix->hosts[matrix->host_count].name);
	free(matrix->cells);
	free(matrix);
	return status;
}

const struct command matrix_command = {
	.name = "matrix",
	.operands = "PEER...",
	.summary = "test every sender against every receiver",
	.kind = FOR_MATRIX,
	.run = run_matrix,
};
