/* SPDX-License-Identifier: GPL-2.0 */
/* A qualification is printed case by case, since the next one may take the machine down. */
#ifndef SGEN_OUTPUT_QUALIFICATION_H
#define SGEN_OUTPUT_QUALIFICATION_H

#include "model/document.h"

enum case_style {
	CASES_UNPRINTED,
	CASES_AS_TEXT,
	CASES_AS_TAP,
	CASES_AS_KTAP,
};

void print_qualification_head(const struct qualification *qualification, enum case_style style);
void print_last_case(const struct qualification *qualification, enum case_style style);
void print_qualification_end(const struct qualification *qualification, enum case_style style);
void print_case_pairs(const struct difference *difference);

#endif
