/* SPDX-License-Identifier: GPL-2.0 */
/* A result in at most six lines */
#ifndef SGEN_OUTPUT_BRIEF_H
#define SGEN_OUTPUT_BRIEF_H

#include "model/document.h"

/*
 * @summaries are of all the repeats, of which @run is the last, or NULL.  If it @failed,
 * this leaves one of the lines for the error.
 */
void print_brief(const struct run *run, const struct summary_list *summaries, bool failed);

#endif
