// SPDX-License-Identifier: GPL-2.0
#include "report.h"

DEFINE_RECORD(finished_series, FINISHED_SERIES_FIELDS);
DEFINE_LIST(finished_series_list, finished_series);
DEFINE_RECORD(pivot_cell, PIVOT_CELL_FIELDS);
DEFINE_LIST(pivot_cell_list, pivot_cell);
DEFINE_RECORD(pivot, PIVOT_FIELDS);
DEFINE_LIST(pivot_list, pivot);
DEFINE_RECORD(report, REPORT_FIELDS);
