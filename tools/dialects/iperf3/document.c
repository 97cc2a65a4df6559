// SPDX-License-Identifier: GPL-2.0
/* iperf3's JSON document.  The text is printed from its parts, as they are made. */
#include "report.h"

void iperf3_emit(const struct iperf3_test *test, const char *event, json_t *data)
{
	json_t *line;

	if (!test->options->json_stream)
		return;
	line = json_pack("{s:s, s:O}", "event", event, "data", data);
	print_json(line, true);
	fflush(stdout);
	json_decref(line);
}

void iperf3_add_up(struct iperf3_counts *sum, const struct iperf3_counts *part, u32 streams)
{
	sum->start = max(sum->start, part->start);
	sum->end = max(sum->end, part->end);
	sum->jitter += part->jitter / streams;
	sum->bytes += part->bytes;
	sum->packets += part->packets;
	sum->lost += part->lost;
	sum->retransmits = min(sum->retransmits, part->retransmits) < 0 ?
				   -1 :
				   sum->retransmits + part->retransmits;
}

json_t *iperf3_to_json(const struct iperf3_test *test, const struct iperf3_counts *counts, int fd,
		       bool with_loss, bool sender)
{
	double seconds = counts->end - counts->start;
	json_t *figures = fd < 0 ? json_object() : json_pack("{s:i}", "socket", fd);

	json_object_update_new(figures,
			       json_pack("{s:f, s:f, s:f, s:I, s:f, s:b}", "start", counts->start,
					 "end", counts->end, "seconds", seconds, "bytes",
					 counts->bytes, "bits_per_second",
					 seconds > 0 ? 8.0 * counts->bytes / seconds : 0, "sender",
					 sender));
	if (!test->params.udp && counts->retransmits >= 0)
		put_integer(figures, "retransmits", counts->retransmits);
	if (test->params.udp)
		put_integer(figures, "packets", counts->packets);
	if (test->params.udp && with_loss)
		json_object_update_new(figures,
				       json_pack("{s:f, s:I, s:f}", "jitter_ms",
						 1000 * counts->jitter, "lost_packets",
						 counts->lost, "lost_percent",
						 counts->packets > 0 ?
							 100.0 * counts->lost / counts->packets :
							 0));
	return figures;
}

struct human iperf3_key(const struct iperf3_test *test, const struct iperf3_flow *flow,
			const char *key)
{
	return human_format("%s%s", key, flow == test->flows ? "" : "_bidir_reverse");
}

void iperf3_report_outcome(struct iperf3_test *test, const struct sgen_error *error)
{
	json_t *document = test->document,
	       *failure = error->code ? text_to_json(error->text) : NULL;
	const struct iperf3_params *params = &test->params;

	if (params->title)
		json_object_set_new(document, "title", text_to_json(params->title));
	if (params->extra_data)
		json_object_set_new(document, "extra_data", text_to_json(params->extra_data));
	json_object_set_new(document, "error", failure);
	if (failure)
		iperf3_emit(test, "error", failure);
	if (iperf3_keeps_document(test->options))
		print_json(document, false);
	fflush(stdout);
	if (failure && !test->options->json)
		fprintf(test->options->log_file ? stdout : stderr, "iperf3: %s%s\n",
			error->code == -EINTR || error->code == -ECANCELED ? "" : "error - ",
			error->text);
	fflush(stdout);
}
