// SPDX-License-Identifier: GPL-2.0
#include "core/version.h"
#include "document.h"

static const char *const threshold_words[] = {
	[THRESHOLD_MIN_RATE] = "min-rate",
	[THRESHOLD_MAX_LOSS] = "max-loss",
	[THRESHOLD_MAX_ADDED_DELAY] = "max-added-delay",
	[THRESHOLD_MAX_P99] = "max-p99",
	[THRESHOLD_MAX_STALL] = "max-stall",
	[THRESHOLD_MIN_CONNECTIONS] = "min-connections",
};

static const char *const verdict_words[] = {
	[VERDICT_TOO_FEW_RUNS] = "too few runs",
	[VERDICT_TOO_FEW_ROUND_TRIPS] = "too few round trips",
	[VERDICT_NO_CLEAR_CHANGE] = "no clear change",
	[VERDICT_WITHIN_TOLERANCE] = "within tolerance",
	[VERDICT_BETTER] = "better",
	[VERDICT_WORSE] = "worse",
	[VERDICT_IMPROVEMENT] = "improvement",
	[VERDICT_REGRESSION] = "regression",
	[VERDICT_FAILED_IN_B] = "failed in B",
};

DEFINE_RECORD(heading, HEADING_FIELDS);
DEFINE_LIST(heading_list, heading);
DEFINE_RECORD(spread, SPREAD_FIELDS);
DEFINE_RECORD(summary, SUMMARY_FIELDS);
DEFINE_LIST(summary_list, summary);
DEFINE_RECORD(failure, FAILURE_FIELDS);
DEFINE_LIST(failure_list, failure);
DEFINE_ENUM(threshold_name, threshold_words);
DEFINE_RECORD(threshold, THRESHOLD_FIELDS);
DEFINE_LIST(threshold_list, threshold);
DEFINE_RECORD(matrix_layout, MATRIX_LAYOUT_FIELDS);
DEFINE_RECORD(share, SHARE_FIELDS);
DEFINE_RECORD(engine_cost, ENGINE_COST_FIELDS);
DEFINE_LIST(engine_cost_list, engine_cost);
DEFINE_RECORD(end_cost, END_COST_FIELDS);
DEFINE_RECORD(layer_cost, LAYER_COST_FIELDS);
DEFINE_LIST(layer_cost_list, layer_cost);
DEFINE_RECORD(comparison, COMPARISON_FIELDS);
DEFINE_LIST(comparison_list, comparison);
DEFINE_ENUM(verdict, verdict_words);
DEFINE_RECORD(mean, MEAN_FIELDS);
DEFINE_RECORD(shift, SHIFT_FIELDS);
DEFINE_LIST(shift_list, shift);
DEFINE_RECORD(change, CHANGE_FIELDS);
DEFINE_LIST(change_list, change);
DEFINE_RECORD(difference, DIFFERENCE_FIELDS);
DEFINE_LIST(difference_list, difference);
DEFINE_RECORD(shown_stream, SHOWN_STREAM_FIELDS);
DEFINE_LIST(shown_stream_list, shown_stream);
DEFINE_RECORD(shown_flow, SHOWN_FLOW_FIELDS);
DEFINE_LIST(shown_flow_list, shown_flow);
DEFINE_RECORD(document, DOCUMENT_FIELDS);
DEFINE_RECORD(interval_event, INTERVAL_EVENT_FIELDS);
DEFINE_RECORD(saved_file, SAVED_FILE_FIELDS);
DEFINE_LIST(saved_file_list, saved_file);

struct document document_new(void)
{
	return (struct document){
		.present = true,
		.version = integer_of(FORMAT_VERSION),
		.sockgen = text_new(SGEN_VERSION),
	};
}
