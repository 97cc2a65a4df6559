/* SPDX-License-Identifier: GPL-2.0 */
/* What qualify has found out about a device, case by case */
#ifndef SGEN_MODEL_QUALIFICATION_H
#define SGEN_MODEL_QUALIFICATION_H

#include "codec.h"

enum grade_id {
	GRADE_SKIP,
	GRADE_PASS,
	GRADE_FAIL,
};

DECLARE_ENUM(grade, grade_id);

/*
 * `detail` is the evidence for a pass, or the reason for a skip.  Only a failure has
 * `expected`, `seen` and the command that repeats it.  `log` has the kernel's complaints.
 */
#define CASE_RESULT_FIELDS(F)              \
	F(name, text, .required = true)    \
	F(result, grade, .required = true) \
	F(detail, text)                    \
	F(expected, text)                  \
	F(seen, text)                      \
	F(repeat, text)                    \
	F(log, text_list)                  \
	F(verified_bytes, integer)         \
	F(outage_ns, integer)              \
	F(elapsed_ns, integer)
DECLARE_RECORD(case_result, CASE_RESULT_FIELDS);
DECLARE_LIST(case_list, case_result);

/* There are fewer `cases` than `planned` if it was cut short.  `notes` say what was left out. */
#define QUALIFICATION_FIELDS(F) \
	F(device, text)         \
	F(driver, text)         \
	F(kernel, text)         \
	F(peer, text)           \
	F(labels, text_map)     \
	F(notes, text_list)     \
	F(planned, integer)     \
	F(cases, case_list, .checked = true, .always = true)
DECLARE_RECORD(qualification, QUALIFICATION_FIELDS);
DECLARE_LIST(qualification_list, qualification);

/* A case in two qualifications, of which one may lack it */
#define CASE_PAIR_FIELDS(F) \
	F(name, text)       \
	F(a, case_result)   \
	F(b, case_result)
DECLARE_RECORD(case_pair, CASE_PAIR_FIELDS);
DECLARE_LIST(case_pair_list, case_pair);

size_t count_cases(const struct qualification *qualification, enum grade_id grade);

#endif
