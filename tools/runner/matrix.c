// SPDX-License-Identifier: GPL-2.0
/* A run from every sender to every receiver, in turn or all at once */
#include "output/diagnosis.h"
#include "output/tables.h"
#include "parallel.h"

struct matrix {
	struct host_state hosts[MATRIX_PEERS_MAX];
	struct cell *cells;
	size_t cell_count;
};

static void lay_out(struct matrix *matrix, const struct plan *plan, struct matrix_layout *layout)
{
	struct host_state *end = matrix->hosts + plan->host_count, *from, *to;
	const struct matrix_host *host = plan->hosts;

	*layout = (struct matrix_layout){ .present = true, .at_once = boolean_of(plan->at_once) };
	for (from = matrix->hosts; from < end; from++, host++) {
		from->host = host;
		if (host->sends)
			*text_list_append(&layout->senders) = text_mended(host->name.chars);
		if (host->receives)
			*text_list_append(&layout->receivers) = text_mended(host->name.chars);
	}
	matrix->cells = allocate(plan->host_count * plan->host_count * sizeof(struct cell));
	for (from = matrix->hosts; from < end; from++)
		for (to = matrix->hosts; to < end; to++)
			if (is_cell(from->host, to->host))
				matrix->cells[matrix->cell_count++] = (struct cell){ { from, to } };
}

static void run_cells(struct execution *execution, void *context)
{
	struct matrix *matrix = context;
	size_t together = execution->plan->at_once ? matrix->cell_count : 1, i;

	for (i = 0; !execution->over && i < matrix->cell_count; i += together) {
		execution_checkpoint(execution);
		parallel_run(execution, &matrix->cells[i], together);
		if (!execution->over)
			progress_advance(&execution->progress, together);
	}
}

static int measure(struct execution *execution, struct matrix *matrix, struct sgen_error *error)
{
	struct document *document = execution->document;
	const struct plan *plan = execution->plan;
	int status;
	size_t i;

	if (execution_expect(execution, matrix->cell_count,
			     plan->at_once ? 1.0 / matrix->cell_count : 1, error))
		return EXIT_USAGE;
	execution_repeat(execution, run_cells, matrix);
	status = execution_judge(execution, error);
	if (plan->at_once && !sgen_is_rr(&plan->points->test.flows->settings))
		document->matrix.totals = total_by_receiver(&document->runs);
	if (!prints_text(execution))
		return status;
	for (i = 0; i < plan->point_count; i++)
		print_matrix(document, &plan->points[i].values);
	print_bypassed_in_any(&document->runs, "");
	print_failures(&document->failures);
	return status;
}

int execute_matrix(struct execution *execution, struct sgen_error *error)
{
	struct matrix *matrix = allocate(sizeof(*matrix));
	int status;

	lay_out(matrix, execution->plan, &execution->document->matrix);
	status = measure(execution, matrix, error);
	free(matrix->cells);
	free(matrix);
	return status;
}
