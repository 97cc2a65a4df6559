// SPDX-License-Identifier: GPL-2.0
#include <syslog.h>

#include "qualification.h"

/* Whoever logs these, the NIC may well be the cause. */
static const char *const alarms[] = {
	"WARNING: ",
	"BUG: ",
	"Oops",
	"UBSAN: ",
	"ref_tracker: ",
	"NETDEV WATCHDOG",
	"hw csum failure",
	"DMA-API: ",
	"DMAR: [DMA ",
	"IO_PAGE_FAULT",
	"Unhandled context fault",
	"F_TRANSLATION",
	"PCIe Bus Error",
	"swiotlb buffer is full",
};

/* Drivers log these at any level. */
static const char *const hangs[] = { "hang", "hung", "timeout", "timed out" };

static bool names(const char *text, const char *name)
{
	const char *place;

	for (place = text; *name && (place = strstr(place, name)); place++)
		if ((place == text || !isalnum(place[-1])) && !isalnum(place[strlen(name)]))
			return true;
	return false;
}

bool is_complaint(const struct log_line *line, const char *device, const char *driver)
{
	const char *text = text_of(line->text), *place;
	size_t i;

	if (line->from_user.value)
		return false;
	for (i = 0; i < ARRAY_SIZE(alarms); i++)
		if (strstr(text, alarms[i]))
			return true;
	if (!names(text, device) && !names(text, driver))
		return false;
	for (i = 0; i < ARRAY_SIZE(hangs); i++) {
		place = strcasestr(text, hangs[i]);
		/* Not "change" */
		if (place && (place == text || !isalpha(place[-1])))
			return true;
	}
	return line->level.value <= LOG_ERR;
}

/* Returns as @fails does, and on 1 has left @count steps out from @first on. */
static int try_without(struct text_list *steps, size_t first, size_t count,
		       int (*fails)(const struct text_list *steps, void *context), void *context)
{
	struct text_list rest = text_list_copy(steps);
	int failed;

	while (count--)
		text_list_remove(&rest, first);
	failed = fails(&rest, context);
	if (failed > 0) {
		text_list_free(steps);
		*steps = move_out(&rest);
	}
	text_list_free(&rest);
	return failed;
}

/* The last step showed the failure, so it stays.  Ever smaller parts of the rest are left out. */
bool shrink_sequence(struct text_list *steps,
		     int (*fails)(const struct text_list *steps, void *context), void *context)
{
	size_t before = steps->count, part, first;
	int failed = 0;

	for (part = steps->count - 1; part && failed >= 0; part = part > 1 ? (part + 1) / 2 : 0) {
		for (first = 0; failed >= 0 && first + 1 < steps->count; first += failed ? 0 : part)
			failed = try_without(steps, first, min(part, steps->count - 1 - first),
					     fails, context);
	}
	return steps->count < before || (failed >= 0 && fails(steps, context) > 0);
}

static struct case_pair *pair_named(struct case_pair_list *pairs, struct text name)
{
	struct case_pair *pair;

	for_each_item(pair, pairs)
		if (text_is(pair->name, text_of(name)))
			return pair;
	pair = case_pair_list_append(pairs);
	pair->present = true;
	pair->name = text_copy(&name);
	return pair;
}

/* Of cases with one name, the worst counts. */
static void keep_worst(struct case_result *kept, const struct case_result *found)
{
	if (kept->present && kept->result.value >= found->result.value)
		return;
	case_result_free(kept);
	*kept = case_result_copy(found);
}

struct difference compare_qualifications(const struct qualification *a,
					 const struct qualification *b)
{
	struct difference difference = { .present = true, .shifts.present = true };
	bool shared = false, worse = false, better = false, lacking = false;
	const struct case_result *each;
	const struct case_pair *pair;
	enum verdict_id verdict;

	for_each_item(each, &a->cases)
		keep_worst(&pair_named(&difference.cases, each->name)->a, each);
	for_each_item(each, &b->cases)
		keep_worst(&pair_named(&difference.cases, each->name)->b, each);
	for_each_item(pair, &difference.cases) {
		shared |= pair->a.result.value != GRADE_SKIP && pair->b.result.value != GRADE_SKIP;
		worse |= has_regressed(pair);
		better |= pair->a.result.value == GRADE_FAIL && pair->b.result.value == GRADE_PASS;
		lacking |= !pair->b.present && (s64)b->cases.count < b->planned.value;
	}
	if (worse)
		verdict = VERDICT_REGRESSION;
	else if (lacking)
		verdict = VERDICT_FAILED_IN_B;
	else if (!shared)
		verdict = VERDICT_NONE;
	else
		verdict = better ? VERDICT_IMPROVEMENT : VERDICT_NO_CLEAR_CHANGE;
	difference.verdict = (struct verdict){ verdict, verdict != VERDICT_NONE };
	return difference;
}
