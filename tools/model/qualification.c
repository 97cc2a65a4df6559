// SPDX-License-Identifier: GPL-2.0
#include "qualification.h"

static const char *const grade_words[] = {
	[GRADE_SKIP] = "skip",
	[GRADE_PASS] = "pass",
	[GRADE_FAIL] = "fail",
};

DEFINE_ENUM(grade, grade_words);
DEFINE_RECORD(case_result, CASE_RESULT_FIELDS);
DEFINE_LIST(case_list, case_result);
DEFINE_RECORD(qualification, QUALIFICATION_FIELDS);
DEFINE_LIST(qualification_list, qualification);
DEFINE_RECORD(case_pair, CASE_PAIR_FIELDS);
DEFINE_LIST(case_pair_list, case_pair);

size_t count_cases(const struct qualification *qualification, enum grade_id grade)
{
	const struct case_result *each;
	size_t count = 0;

	for_each_item(each, &qualification->cases)
		count += each->result.value == grade;
	return count;
}
