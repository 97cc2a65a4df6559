// SPDX-License-Identifier: GPL-2.0
/* diff: two saved results, and a verdict */
#include "analysis/difference.h"
#include "commands.h"
#include "model/store.h"
#include "output/tables.h"

static bool is_mixed(const json_t *series)
{
	const json_t *settings = json_object_get(series_first_run(series), "settings");
	json_t *run;
	size_t i;

	/* Each search ends at a rate of its own. */
	json_array_foreach(json_object_get(series, "runs"), i, run)
		if (!has(run, "trial") && !json_equal(json_object_get(run, "settings"), settings))
			return true;
	return false;
}

/* Files that were joined may hold different tests, which are no repeats of each other. */
static void check_repeats(const char *path, const json_t *runs)
{
	json_t *all = series_of(runs), *series;
	bool mixed = false;
	size_t i;

	json_array_foreach(all, i, series)
		mixed |= is_mixed(series);
	if (mixed)
		warn("%s: runs with different settings are taken as repeats of one test",
		     human_name(path).text);
	json_decref(all);
}

static json_t *load(const char *path, struct sgen_error *error)
{
	json_t *results = results_load(path, error), *run;
	const char *why = json_string_value(json_array_get(json_object_get(results, "errors"), 0));
	size_t counted = 0, cut_short = 0, i;

	if (!results)
		return NULL;
	json_array_foreach(json_object_get(results, "runs"), i, run) {
		counted += run_counts(run);
		cut_short += json_is_false(json_object_get(run, "complete"));
	}
	if (counted && cut_short)
		warn("%s: runs that were cut short are left out: %zu", human_name(path).text,
		     cut_short);
	check_repeats(path, json_object_get(results, "runs"));
	if (counted)
		return results;
	sgen_fail(error, -ENODATA, "'%.100s' has no complete run%s%s", path, why ? ": " : "",
		  why ?: "");
	json_decref(results);
	return NULL;
}

static bool explains(const json_t *failure, const json_t *heading)
{
	const json_t *point = json_object_get(failure, "sweep");

	return (!point || json_equal(point, json_object_get(heading, "sweep"))) &&
	       (!has(failure, "to") || (!strcmp(word(failure, "from"), word(heading, "from")) &&
					!strcmp(word(failure, "to"), word(heading, "to"))));
}

/* A test that worked in A and failed in B must not pass for want of figures. */
static void note_failures(json_t *difference, const json_t *failures)
{
	json_t *failed = member(difference, "failed_in_b", json_array), *failure, *heading;
	size_t i, j;

	json_array_foreach(failures, i, failure) {
		json_array_foreach(json_object_get(difference, "only_in_a"), j, heading) {
			if (explains(failure, heading)) {
				json_array_append(failed, failure);
				break;
			}
		}
	}
	if (json_array_size(failed) && strcmp(word(difference, "verdict"), "regression"))
		json_object_set_new(difference, "verdict", json_string("failed in B"));
}

static int conclude(const json_t *difference, struct sgen_error *error)
{
	if (!has(difference, "verdict")) {
		sgen_fail(error, -ENODATA, "the two files have no measurement in common");
		return EXIT_FAILED;
	}
	if (!strcmp(word(difference, "verdict"), "failed in B")) {
		sgen_fail(error, -EIO, "a test that worked in A failed in B: %s",
			  word(json_array_get(json_object_get(difference, "failed_in_b"), 0),
			       "error"));
		return EXIT_FAILED;
	}
	if (strcmp(word(difference, "verdict"), "regression"))
		return EXIT_MEASURED;
	sgen_fail(error, -EDOM, "regression: %s", describe_regression(difference).text);
	return EXIT_MISSED;
}

static int run_diff(struct options *options, json_t *document, struct sgen_error *error)
{
	int status = EXIT_FAILED;
	json_t *a, *b;

	if (options->operand_count != 2) {
		sgen_fail(error, -EINVAL,
			  "name two saved results, as in: sockgen diff old.json new.json");
		return EXIT_USAGE;
	}
	a = load(options->operands[0], error);
	b = a ? load(options->operands[1], error) : NULL;
	if (b) {
		json_object_set_new(document, "a", text_to_json(options->operands[0]));
		json_object_set_new(document, "b", text_to_json(options->operands[1]));
		find_difference(document, json_object_get(a, "runs"), json_object_get(b, "runs"),
				options->confidence_percent, options->tolerance_percent);
		note_failures(document, json_object_get(b, "failures"));
		if (options->format == FORMAT_TEXT)
			print_difference(document);
		status = conclude(document, error);
	}
	json_decref(a);
	json_decref(b);
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.operands = "A B",
	.summary = "compare two saved results, and detect regressions",
	.kind = FOR_DIFF,
	.list = "comparisons",
	.run = run_diff,
};
