/* SPDX-License-Identifier: GPL-2.0 */
/* A run's statistics as text.  Called under the flow's lock; @run may be NULL. */
#ifndef SGEN_REPORT_H
#define SGEN_REPORT_H

#include "run.h"

#define SGEN_REPORT_TEXT (SGEN_STATS_TEXT + SGEN_SIZE_COUNTS_TEXT)

int sgen_report_stats(struct sgen_run *run, char text[SGEN_REPORT_TEXT]);
/* A line for each stream, to be freed with kvfree().  Returns the length, or an error. */
ssize_t sgen_report_rows(struct sgen_run *run, char **text);
/* Likewise, a line for each bucket of round-trip times */
ssize_t sgen_report_histogram(struct sgen_run *run, char **text);
/* Likewise, a line for each size that has lost or damaged any datagrams */
ssize_t sgen_report_sizes(struct sgen_run *run, char **text);

#endif
