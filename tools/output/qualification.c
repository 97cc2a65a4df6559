// SPDX-License-Identifier: GPL-2.0
#include "analysis/qualification.h"
#include "grid.h"
#include "qualification.h"

/* As human_name() does, but whatever the length */
static void put_harmless(const char *text)
{
	size_t len;

	for (; *text; text += len) {
		/* Not in the middle of a character */
		for (len = strnlen(text, 64); len < 68 && (text[len] & 0xc0) == 0x80; len++)
			;
		fputs(human_name(human_format("%.*s", (int)len, text).text).text, stdout);
	}
}

static void print_line(const char *prefix, const char *label, const char *text)
{
	if (!*text)
		return;
	printf("%s%s", prefix, label);
	put_harmless(text);
	putchar('\n');
}

void print_qualification_head(const struct qualification *qualification, enum case_style style)
{
	const char *prefix = style == CASES_AS_TEXT ? "" : "# ";

	if (!style)
		return;
	if (style != CASES_AS_TEXT)
		printf("%s\n1..%lld\n", style == CASES_AS_TAP ? "TAP version 13" : "KTAP version 1",
		       qualification->planned.value);
	print_line(prefix, "Qualifying ",
		   human_format("%s (%s, Linux %s) against %s", text_of(qualification->device),
				text_of(qualification->driver), text_of(qualification->kernel),
				text_of(qualification->peer))
			   .text);
	fflush(stdout);
}

static void print_failure(const struct case_result *result, const char *prefix)
{
	const struct text *line;

	print_line(prefix, "expected: ", text_of(result->expected));
	print_line(prefix, "seen:     ", text_of(result->seen));
	for_each_item(line, &result->log)
		print_line(prefix, "kernel:   ", text_of(*line));
	print_line(prefix, "repeat:   ", text_of(result->repeat));
}

void print_last_case(const struct qualification *qualification, enum case_style style)
{
	static const char *const words[] = {
		[GRADE_SKIP] = "skip", [GRADE_PASS] = "ok", [GRADE_FAIL] = "FAIL"
	};
	size_t number = qualification->cases.count;
	const struct case_result *result = &qualification->cases.items[number - 1];
	const char *detail = text_of(result->detail);
	enum grade_id grade = result->result.value;

	if (style == CASES_AS_TEXT) {
		printf("%-4s  %-*s", words[grade], *detail ? 20 : 0, text_of(result->name));
		put_harmless(detail);
		putchar('\n');
		print_failure(result, "      ");
	} else if (style) {
		print_line("# ", "", grade == GRADE_SKIP ? "" : detail);
		print_failure(result, "# ");
		printf("%sok %zu %s%s", grade == GRADE_FAIL ? "not " : "", number,
		       text_of(result->name), grade == GRADE_SKIP ? " # SKIP " : "");
		put_harmless(grade == GRADE_SKIP ? detail : "");
		putchar('\n');
	}
	fflush(stdout);
}

void print_qualification_end(const struct qualification *qualification, enum case_style style)
{
	size_t passed = count_cases(qualification, GRADE_PASS);
	size_t failed = count_cases(qualification, GRADE_FAIL);
	size_t skipped = count_cases(qualification, GRADE_SKIP);
	const struct text *note;

	if (!style)
		return;
	for_each_item(note, &qualification->notes)
		print_line(style == CASES_AS_TEXT ? "" : "# ", "Note: ", text_of(*note));
	if (style == CASES_AS_TEXT)
		printf("%zu passed, %zu failed, %zu skipped\n", passed, failed, skipped);
	else if ((s64)qualification->cases.count < qualification->planned.value)
		puts("Bail out! It was cut short.");
	else
		printf("# Totals: pass:%zu fail:%zu xfail:0 xpass:0 skip:%zu error:0\n", passed,
		       failed, skipped);
	fflush(stdout);
}

static void add_side(struct grid *grid, const struct case_result *result)
{
	grid_name(grid, value_text(grade_value(&result->result)) ?: "not run");
	grid_number(grid,
		    result->outage_ns.present ? human_time(result->outage_ns.value).text : "");
}

void print_case_pairs(const struct difference *difference)
{
	const struct case_pair *pair;
	struct grid grid = {};

	grid_name(&grid, "case");
	grid_name(&grid, "A");
	grid_number(&grid, "outage");
	grid_name(&grid, "B");
	grid_number(&grid, "outage");
	grid_name(&grid, "change");
	grid_end_heading(&grid);
	for_each_item(pair, &difference->cases) {
		const char *change = "";

		if (has_regressed(pair))
			change = "regression";
		else if (pair->a.result.value == GRADE_FAIL && pair->b.result.value == GRADE_PASS)
			change = "fixed";
		else if (pair->a.result.value != GRADE_SKIP && pair->b.result.value == GRADE_SKIP)
			change = "no longer tested";
		grid_name(&grid, human_name(text_of(pair->name)).text);
		add_side(&grid, &pair->a);
		add_side(&grid, &pair->b);
		grid_name(&grid, change);
	}
	grid_print(&grid);
	for_each_item(pair, &difference->cases) {
		if (!has_regressed(pair))
			continue;
		print_line("\n", "In B, ", text_of(pair->name));
		print_failure(&pair->b, "  ");
	}
}
