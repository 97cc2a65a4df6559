// SPDX-License-Identifier: GPL-2.0
/* Reading saved results: as editors leave them, and as accidents do */
#include "analysis/difference.h"
#include "model/store.h"
#include "unit.h"

#define BOM "\xef\xbb\xbf"
#define WITH_RUN(run) "{\"version\": 1,\n\"runs\": [" run "]}"
#define WITH_RATE(rate)                                                                      \
	WITH_RUN("{\"settings\": {\"size\": \"1\"}, \"directions\": [{\"to\": \"[\\\"{\",\n" \
		 "\"receiver\": {\"bits_per_second\": " rate "}}]}")
#define GOOD WITH_RATE("5e6")

static void assert_rates(const char *text, size_t len, size_t runs)
{
	struct sgen_error error;
	struct saved_file file;
	struct series_list all;
	struct sample sample;

	if (results_parse(&file, text, len, &error))
		fail_msg("%s", error.text);
	all = series_of(&file.runs);
	sample = series_sample(all.items, &measures[MEASURE_THROUGHPUT]);
	assert_int_equal(sample.count, runs);
	assert_true(sample_mean(&sample) == 5e6);
	free(sample.values);
	series_list_free(&all);
	saved_file_free(&file);
}

static void assert_refused(const char *text, size_t len, const char *cause)
{
	struct sgen_error error;
	struct saved_file file;

	assert_true(results_parse(&file, text, len, &error) < 0);
	if (!strstr(error.text, cause))
		fail_msg("'%s' lacks '%s'", error.text, cause);
}

#define ACCEPTED(text, runs) assert_rates(text, sizeof(text) - 1, runs)
#define REFUSED(text, cause) assert_refused(text, sizeof(text) - 1, cause)

static void other_spellings_read_the_same(void **state)
{
	ACCEPTED(GOOD, 1);
	ACCEPTED(BOM "\r\n\t" GOOD "\r\n\r\n", 1);
	ACCEPTED(WITH_RATE("5000000"), 1);
	ACCEPTED(WITH_RATE("5000000.0, \"from_a_later_release\": [{}]"), 1);
	ACCEPTED(WITH_RATE("5e6, \"calls\": 1e300, \"host_cpu_ns\": 1e29, \"facts\": 7"), 1);
	ACCEPTED(BOM GOOD "\n" BOM GOOD GOOD, 3);
	ACCEPTED("```json\nsockgen: a warning\n" GOOD "\nsockgen: {another}\n```", 1);
	ACCEPTED("{\"event\": \"interval\"}\n" GOOD, 1);
}

static void utf16_reads_the_same(void **state)
{
	char wide[2 * sizeof(GOOD) + 1];
	unsigned int big, i;

	for (big = 0; big < 2; big++) {
		memset(wide, 0, sizeof(wide));
		memcpy(wide, big ? "\xfe\xff" : "\xff\xfe", 2);
		for (i = 0; GOOD[i]; i++)
			wide[2 + 2 * i + big] = GOOD[i];
		assert_rates(wide, sizeof(wide) - 1, 1);
		assert_rates(wide + 2, sizeof(wide) - 3, 1);
		assert_refused(wide, sizeof(wide) - 2, "UTF-16 is damaged or cut short");
	}
}

static void damage_is_named(void **state)
{
	REFUSED("", "it is empty");
	REFUSED(BOM "\n ", "it is empty");
	REFUSED("\x1f\x8b\x08\0", "it is compressed or not text");
	REFUSED("run,complete,protocol\n", "CSV");
	REFUSED("{\n\0\0\0\0", "line 2 has NUL bytes");
	REFUSED("Here it is:\n" GOOD, "line 1 is not JSON: 'Here it is:'");
	REFUSED("sockgen: interrupted\n", "only messages");
	REFUSED(WITH_RATE("\"\\u0000\""), "line 3 has a NUL character");
	REFUSED("{\"version\": \"1\", \"runs\": []}", ".version is text");
	REFUSED(GOOD "\nthanks", "line 4 is not JSON: 'thanks'");
	REFUSED(WITH_RATE("5,5"), "damaged at line 3");
	REFUSED(WITH_RATE("NaN"), "damaged at line 3");
	REFUSED(WITH_RATE("\"\xe9\""), "line 3 is not UTF-8");
	REFUSED(WITH_RATE("1, \"bits_per_second\": 2"), "duplicate");
	REFUSED(WITH_RATE("\"5e6\""),
		".runs[0].directions[0].receiver.bits_per_second is not a number");
	REFUSED(WITH_RATE("-1"), "bits_per_second is not a number from 0");
	REFUSED(WITH_RUN("{\"settings\": {}}"), ".runs[0].directions is missing");
	REFUSED("{\"version\": 1, \"runs\": [], \"failures\": [{\"sweep\": {\"size\": 1}}]}",
		".failures[0].sweep.size is not text");
	REFUSED(WITH_RUN("7"), ".runs[0] is not an object");
	REFUSED("{\"start\": {}, \"end\": {}}", "not a sockgen result");
	REFUSED("{\"version\": 1, \"flows\": []}", "it has no runs");
	REFUSED("{\"version\": 2}", "format version 2");
	REFUSED("{\"event\": \"interval\"}", "only intervals");
}

static void every_beginning_is_cut_short(void **state)
{
	char text[] = GOOD;
	size_t len;

	for (len = strlen(text) - 1; len; len--) {
		text[len] = '\0';
		assert_refused(text, len, "cut short");
	}
}

static void the_limits_are_exact(void **state)
{
	char *text = allocate(RESULT_VALUES_MAX + 2);
	struct sgen_error error;

	memset(text, '[', RESULT_DEPTH_MAX + 1);
	assert_int_equal(results_check_limits(text, RESULT_DEPTH_MAX, &error), 0);
	assert_refused(text, RESULT_DEPTH_MAX + 1, "nested deeper than the limit of 32");
	memset(text + 1, ',', RESULT_VALUES_MAX);
	assert_int_equal(results_check_limits(text, RESULT_VALUES_MAX, &error), 0);
	assert_refused(text, RESULT_VALUES_MAX + 1, "more values than the limit");
	free(text);
}

/* The sanitizers are the judge. */
static void whatever_is_read_can_be_compared(void **state)
{
	unsigned int i, compared = 0;
	struct sgen_error error;

	for (i = 0; i < 5000; i++) {
		char text[] = GOOD GOOD GOOD;
		struct difference difference;
		struct saved_file file;

		text[random_below(strlen(text))] = "0e\"{}[],:a \xff"[random_below(12)];
		if (results_parse(&file, text, strlen(text), &error))
			continue;
		difference = find_difference(&file, &file, 95, 0);
		assert_int_not_equal(difference.verdict.value, VERDICT_REGRESSION);
		compared += difference.verdict.present;
		difference_free(&difference);
		saved_file_free(&file);
	}
	assert_in_range(compared, 500, 4500);
}

static const struct CMUnitTest tests[] = {
	TEST(other_spellings_read_the_same),
	TEST(utf16_reads_the_same),
	TEST(damage_is_named),
	TEST(every_beginning_is_cut_short),
	TEST(the_limits_are_exact),
	TEST(whatever_is_read_can_be_compared),
};

GROUP(saved)
