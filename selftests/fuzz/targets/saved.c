// SPDX-License-Identifier: GPL-2.0
/* A command that reads saved results, which are its further parts; then the second part alone */
#include "analysis/difference.h"
#include "analysis/report.h"
#include "fuzz.h"
#include "model/store.h"
#include "output/export.h"
#include "output/tables.h"

/* Nothing differs from itself. */
static void compare_with_itself(const struct saved_file *file)
{
	struct difference difference = find_difference(file, file, 95, 0);

	expect(difference.verdict.value != VERDICT_REGRESSION);
	expect(difference.verdict.value != VERDICT_IMPROVEMENT);
	expect(!difference.changes.count);
	expect(!difference.only_in_a.count);
	difference_free(&difference);
}

/* As the commands that made the runs print them */
static void print_tables(const struct saved_file *file)
{
	static const struct thresholds thresholds = { 1e6, 1, 1e6 };
	struct document document = {
		.runs = run_list_copy(&file->runs),
		.failures = failure_list_copy(&file->failures),
		.summary = summarise(&file->runs),
		.comparison = compare_engines(&file->runs, false),
		.matrix = { .present = true, .totals = total_by_receiver(&file->runs) },
	};
	const struct summary *summary;
	const struct run *run;

	document.thresholds = check_thresholds(&document.summary, &thresholds);
	for_each_item(summary, &document.summary) {
		*text_list_append(&document.matrix.senders) = text_copy(&summary->heading.from);
		*text_list_append(&document.matrix.receivers) = text_copy(&summary->heading.to);
	}
	output_begin();
	for_each_item(run, &document.runs)
		print_run(run);
	print_spreads(&document.summary);
	print_sweep(&document.summary, "Sweep");
	print_matrix(&document, &(struct text_map){});
	print_comparison(&document.comparison);
	print_ktap(&document, EXIT_MEASURED, false);
	output_end();
	document_free(&document);
}

/* Every series has its median run among the repeats that are drawn. */
static void finish_report(const struct saved_file *file, const char *by)
{
	struct run_list runs = run_list_copy(&file->runs);
	const struct finished_series *series;
	struct report report = {};
	struct sgen_error error;

	*saved_file_list_append(&report.files) = saved_file_copy(file);
	explained(report_finish(&report, &runs, by, &error), &error);
	for_each_item(series, &report.series)
		expect(series->typical.present &&
		       (size_t)series->typical.value < series->repeats.count);
	report_free(&report);
	run_list_free(&runs);
}

static void load(const char *text, size_t len)
{
	struct sgen_error error;
	struct saved_file file;

	if (explained(results_parse(&file, text, len, &error), &error))
		return;
	compare_with_itself(&file);
	print_tables(&file);
	finish_report(&file, "");
	finish_report(&file, "engine,sender.kernel");
	saved_file_free(&file);
}

static void fuzz_saved(char *input, size_t len)
{
	char *text;

	run_program("");
	mock_end();
	mock_begin(input, len);
	script_part();
	text = script_text(script_part(), &len);
	load(text, len);
	free(text);
}

TARGET(saved)
