/* SPDX-License-Identifier: GPL-2.0 */
/* What `sockgen report` hands to the program that draws the page */
#ifndef SGEN_MODEL_REPORT_H
#define SGEN_MODEL_REPORT_H

#include "document.h"

/*
 * `facets` are the words that name the series, by what each tells of.  `headline` is
 * the key of its main measure.  `latency` has the medians of its repeats, and all
 * their round trips in one histogram; `idle_latency` is the same before a load began.
 * `sent`, `drops` and `drop_reasons` are sums.
 * `repeats` are the first few directions, among which `typical` is the place of the
 * median one.  `stalled` is the one with the longest stall, if any had one to speak of.
 */
#define FINISHED_SERIES_FIELDS(F)         \
	F(file, text)                     \
	F(facets, text_map)               \
	F(searched, boolean)              \
	F(headline, text)                 \
	F(summary, summary, .flat = true) \
	F(latency, latency)               \
	F(idle_latency, latency)          \
	F(sent, integer)                  \
	F(drops, drops)                   \
	F(drop_reasons, count_map)        \
	F(repeats, direction_list)        \
	F(typical, integer)               \
	F(stalled, direction)
DECLARE_RECORD(finished_series, FINISHED_SERIES_FIELDS);
DECLARE_LIST(finished_series_list, finished_series);

/* A cell pools the series that have its row and column, or else stands for a failure. */
#define PIVOT_CELL_FIELDS(F)              \
	F(row, text)                      \
	F(column, text)                   \
	F(headline, text)                 \
	F(summary, summary, .flat = true) \
	F(failed, boolean)
DECLARE_RECORD(pivot_cell, PIVOT_CELL_FIELDS);
DECLARE_LIST(pivot_cell_list, pivot_cell);

/* A table of one thing against another.  `keys` says what its rows and any columns are. */
#define PIVOT_FIELDS(F)     \
	F(keys, text_list)  \
	F(facets, text_map) \
	F(cells, pivot_cell_list)
DECLARE_RECORD(pivot, PIVOT_FIELDS);
DECLARE_LIST(pivot_list, pivot);

/* `runs` counts all of them, and `started` has the first and the last of their times. */
#define REPORT_FIELDS(F)                \
	F(sockgen, text)                \
	F(title, text)                  \
	F(files, saved_file_list)       \
	F(runs, integer)                \
	F(cut_short, integer)           \
	F(started, text_list)           \
	F(series, finished_series_list) \
	F(pivots, pivot_list)
DECLARE_RECORD(report, REPORT_FIELDS);

#endif
