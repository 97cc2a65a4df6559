/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of qualify that need no device */
#ifndef SGEN_ANALYSIS_QUALIFICATION_H
#define SGEN_ANALYSIS_QUALIFICATION_H

#include "model/document.h"
#include "model/kernel_log.h"

/* Does the line tell of a kernel bug, an IOMMU fault, a hung queue or an error of this NIC? */
bool is_complaint(const struct log_line *line, const char *device, const char *driver);

/*
 * Leave out of @steps, which has failed, as much as @fails allows.  That tries a sequence,
 * and returns 1 if it fails too, 0 if not, and less to give up.  Returns whether any did fail.
 */
bool shrink_sequence(struct text_list *steps,
		     int (*fails)(const struct text_list *steps, void *context), void *context);

/* A failure in @b alone is a regression.  A case that only @a has reached means that @b failed. */
struct difference compare_qualifications(const struct qualification *a,
					 const struct qualification *b);

static inline bool has_regressed(const struct case_pair *pair)
{
	return pair->b.result.value == GRADE_FAIL && pair->a.result.value != GRADE_FAIL;
}

#endif
