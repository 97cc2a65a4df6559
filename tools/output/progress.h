/* SPDX-License-Identifier: GPL-2.0 */
/* How far long work has come, on standard error */
#ifndef SGEN_OUTPUT_PROGRESS_H
#define SGEN_OUTPUT_PROGRESS_H

#include "lib/os.h"

struct progress {
	const char *noun;
	u64 total;
	u64 done;
	u64 started_ns;
	u64 told_ns;
};

/* @expected_ns is 0 if there is no telling. */
void progress_begin(struct progress *progress, u64 total, const char *noun, double expected_ns);
void progress_advance(struct progress *progress, u64 steps);
/* This share of the next step is done. */
void progress_within(struct progress *progress, double share);
/* Draw a bar if standard error is a terminal.  Without @doing, erase it. */
void progress_show_bar(const struct progress *progress, const char *doing);

/* A step that will not be taken says nothing about the pace. */
static inline void progress_skip(struct progress *progress)
{
	progress->total--;
}

#endif
