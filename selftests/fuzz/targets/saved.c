// SPDX-License-Identifier: GPL-2.0
/* A command that reads saved results, which are its further parts; then the second part alone */
#include "analysis/difference.h"
#include "analysis/summary.h"
#include "fuzz.h"
#include "model/json.h"
#include "model/store.h"
#include "output/export.h"
#include "output/result.h"
#include "output/tables.h"

/* Nothing differs from itself. */
static void compare_with_itself(const json_t *runs)
{
	json_t *difference = json_object();

	find_difference(difference, runs, runs, 95, 0);
	expect(strcmp(word(difference, "verdict"), "regression"));
	expect(strcmp(word(difference, "verdict"), "improvement"));
	expect(!json_array_size(json_object_get(difference, "changes")));
	expect(!json_array_size(json_object_get(difference, "only_in_a")));
	json_decref(difference);
}

static json_t *hosts_of(const json_t *summary, const char *key)
{
	json_t *hosts = json_array(), *entry;
	size_t i;

	json_array_foreach(summary, i, entry)
		json_array_append(hosts, json_object_get(entry, key));
	return hosts;
}

/* As the commands that made the runs print them */
static void print_tables(json_t *document)
{
	static const struct thresholds thresholds = { 1e6, 1, 1e6 };
	json_t *runs = json_object_get(document, "runs"), *summary = summarise(runs), *run;
	json_t *comparison = compare_engines(runs, false);
	size_t i;

	json_object_set_new(document, "summary", summary);
	json_object_set_new(document, "thresholds", check_thresholds(summary, &thresholds));
	json_object_set_new(document, "matrix",
			    json_pack("{s:o, s:o, s:o}", "senders", hosts_of(summary, "from"),
				      "receivers", hosts_of(summary, "to"), "totals",
				      total_by_receiver(runs)));
	output_begin();
	json_array_foreach(runs, i, run)
		print_run(run, true);
	print_spreads(summary);
	print_sweep(summary, "Sweep");
	print_matrix(document, NULL);
	print_comparison(comparison);
	print_ktap(document, EXIT_MEASURED);
	output_end();
	json_decref(comparison);
}

static void load(const char *text, size_t len)
{
	struct sgen_error error;
	json_t *document = results_parse(text, len, &error);

	if (!document) {
		expect(explained(error.code, &error));
		return;
	}
	compare_with_itself(json_object_get(document, "runs"));
	print_tables(document);
	json_decref(document);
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
