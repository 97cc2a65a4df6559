// SPDX-License-Identifier: GPL-2.0
/* diff: two saved results, and a verdict */
#include "analysis/difference.h"
#include "analysis/qualification.h"
#include "commands.h"
#include "model/store.h"
#include "output/qualification.h"
#include "output/tables.h"

static int load(struct saved_file *file, const char *path, struct sgen_error *error)
{
	size_t counted = 0, cut_short = 0;
	const struct run *run;

	if (results_load(file, path, error))
		return error->code;
	for_each_item(run, &file->runs) {
		counted += run_counts(run);
		cut_short += run_was_cut_short(run);
	}
	if (!counted && !file->qualifications.count)
		return sgen_fail(error, -ENODATA, "'%.100s' has no complete run%s%s", path,
				 file->errors.count ? ": " : "",
				 text_of(*text_list_at(&file->errors, 0)));
	if (cut_short)
		warn("%s: runs that were cut short are left out: %zu", human_name(path).text,
		     cut_short);
	/* Files that were joined may hold different tests. */
	if (has_mixed_series(&file->runs))
		warn("%s: runs with different settings are taken as repeats of one test",
		     human_name(path).text);
	return 0;
}

static int conclude(const struct difference *difference, struct sgen_error *error)
{
	switch (difference->verdict.value) {
	case VERDICT_NONE:
		sgen_fail(error, -ENODATA, "the two files have no measurement in common");
		return EXIT_FAILED;
	case VERDICT_FAILED_IN_B:
		sgen_fail(error, -EIO, "a test that worked in A failed in B: %s",
			  text_of(difference->failed_in_b.items->error));
		return EXIT_FAILED;
	case VERDICT_REGRESSION:
		sgen_fail(error, -EDOM, "regression: %s", describe_regression(difference).text);
		return EXIT_MISSED;
	default:
		return EXIT_MEASURED;
	}
}

static int diff_qualifications(const struct saved_file *a, const struct saved_file *b,
			       enum format format, struct difference *difference,
			       struct sgen_error *error)
{
	const struct case_pair *pair;

	if (a->qualifications.count != 1 || b->qualifications.count != 1) {
		sgen_fail(error, -EINVAL,
			  "each file must hold one qualification; A has %zu, and B %zu",
			  a->qualifications.count, b->qualifications.count);
		return EXIT_FAILED;
	}
	*difference = compare_qualifications(a->qualifications.items, b->qualifications.items);
	difference->a = text_copy(&a->name);
	difference->b = text_copy(&b->name);
	if (format == FORMAT_TEXT)
		print_case_pairs(difference);
	for_each_item(pair, &difference->cases) {
		if (!has_regressed(pair))
			continue;
		sgen_fail(error, -EDOM, "regression: %.100s fails in B", text_of(pair->name));
		return EXIT_MISSED;
	}
	if (difference->verdict.value != VERDICT_FAILED_IN_B)
		return conclude(difference, error);
	sgen_fail(error, -EIO, "B was cut short before it had run all of A's cases");
	return EXIT_FAILED;
}

static int run_diff(struct options *options, struct document *document, struct sgen_error *error)
{
	struct saved_file a = {}, b = {};
	int status;

	if (options->operand_count != 2) {
		sgen_fail(error, -EINVAL,
			  "name two saved results, as in: sockgen diff old.json new.json");
		return EXIT_USAGE;
	}
	if (load(&a, options->operands[0], error) || load(&b, options->operands[1], error)) {
		status = EXIT_FAILED;
	} else if (a.qualifications.count || b.qualifications.count) {
		status = diff_qualifications(&a, &b, options->format, &document->difference, error);
	} else {
		document->difference = find_difference(&a, &b, options->confidence_percent,
						       options->tolerance_percent);
		if (options->format == FORMAT_TEXT)
			print_difference(&document->difference);
		status = conclude(&document->difference, error);
	}
	saved_file_free(&a);
	saved_file_free(&b);
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.operands = "A B",
	.summary = "compare two saved results, and detect regressions",
	.kind = FOR_DIFF,
	.run = run_diff,
};
