/* SPDX-License-Identifier: GPL-2.0 */
/* iperf3's output, as JSON and as text */
#ifndef SGEN_DIALECTS_IPERF3_REPORT_H
#define SGEN_DIALECTS_IPERF3_REPORT_H

#include "iperf3.h"

/* Of the text that a server keeps for its client, the rest is left out. */
#define IPERF3_TRANSCRIPT SZ_1M

void iperf3_report_start(struct iperf3_test *test);
void iperf3_report_interval(struct iperf3_test *test);
/* The last interval, and the summary with as much as is known */
void iperf3_report_end(struct iperf3_test *test);
/* Print the JSON document, and the failure if there was one. */
void iperf3_report_outcome(struct iperf3_test *test, const struct sgen_error *error);

/* text.c, which prints nothing with -J */
/* The beginning of a line, with --timestamps */
struct human iperf3_timestamp(const struct iperf3_options *options);
__printf(2, 3) void iperf3_say(struct iperf3_test *test, const char *format, ...);
void iperf3_print_heading(struct iperf3_test *test, bool summary);
void iperf3_print_rule(struct iperf3_test *test);
/* @figures are as in the JSON document. */
void iperf3_print_row(struct iperf3_test *test, const struct iperf3_flow *flow,
		      const json_t *figures, const char *remark);

/* document.c */
/* A line for --json-stream */
void iperf3_emit(const struct iperf3_test *test, const char *event, json_t *data);
/* A sum is as long as its longest stream, and has their mean jitter. */
void iperf3_add_up(struct iperf3_counts *sum, const struct iperf3_counts *part, u32 streams);
/* @fd is -1 for a sum. */
json_t *iperf3_to_json(const struct iperf3_test *test, const struct iperf3_counts *counts, int fd,
		       bool with_loss, bool sender);
/* The second direction's keys have a suffix. */
struct human iperf3_key(const struct iperf3_test *test, const struct iperf3_flow *flow,
			const char *key);

static inline bool iperf3_keeps_document(const struct iperf3_options *options)
{
	return options->json && (!options->json_stream || options->full_output);
}

static inline void put_integer(json_t *object, const char *key, s64 number)
{
	json_object_set_new(object, key, json_integer(number));
}

#endif
