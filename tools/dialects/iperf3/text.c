// SPDX-License-Identifier: GPL-2.0
/* iperf3's text, column for column */
#include "report.h"

struct human iperf3_timestamp(const struct iperf3_options *options)
{
	struct human stamp = {};
	time_t now = time(NULL);

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	if (options->time_format &&
	    !strftime(stamp.text, sizeof(stamp.text), options->time_format, localtime(&now)))
		*stamp.text = '\0';
#pragma GCC diagnostic pop
	return stamp;
}

void iperf3_say(struct iperf3_test *test, const char *format, ...)
{
	/* A client's title is not for the server's terminal. */
	const char *title = test->options->params.title;
	char line[512];
	va_list args;

	if (test->options->json)
		return;
	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	printf("%s%s%s%s\n", iperf3_timestamp(test->options).text, title ?: "", title ? ":  " : "",
	       line);
	fflush(stdout);
	if (test->transcript)
		test->transcript_len += scnprintf(test->transcript + test->transcript_len,
						  IPERF3_TRANSCRIPT - test->transcript_len, "%s\n",
						  line);
}

void iperf3_print_heading(struct iperf3_test *test, bool summary)
{
	bool sends = test->flows[0].sends || test->params.bidir;
	const char *more = "";

	if (test->params.udp && !summary && test->flows[0].sends && !test->params.bidir)
		more = "         Total Datagrams";
	else if (test->params.udp)
		more = "         Jitter    Lost/Total Datagrams";
	else if (!iperf3_is_tcp(&test->params))
		more = "";
	else if (summary && (sends || test->options->host))
		more = "         Retr";
	else if (sends)
		more = "         Retr  Cwnd";
	iperf3_say(test, "[ ID]%s Interval           Transfer     Bitrate%s",
		   test->params.bidir ? "[Role]" : "", more);
}

void iperf3_print_rule(struct iperf3_test *test)
{
	iperf3_say(test, "- - - - - - - - - - - - - - - - - - - - - - - - -");
}

/* Three digits in four columns.  @prefix is one of K, M, G and T, or 0 to choose. */
static struct human in_units(double amount, bool bits, char prefix)
{
	static const char *const prefixes[] = { "", "K", "M", "G", "T" };
	double base = bits ? 1000 : 1024;
	size_t i;

	for (i = 0;
	     i + 1 < ARRAY_SIZE(prefixes) && (prefix ? prefix != *prefixes[i] : amount >= base);
	     i++)
		amount /= base;
	return human_format("%4.*f %s%s", (amount < 9.995) + (amount < 99.95), amount, prefixes[i],
			    bits ? "bits" : "Bytes");
}

static struct human last_columns(const struct iperf3_test *test, const json_t *figures)
{
	if (has(figures, "jitter_ms"))
		return human_format("%5.3f ms  %lld/%lld (%.2g%%)  ", figure(figures, "jitter_ms"),
				    exact(figures, "lost_packets"), exact(figures, "packets"),
				    figure(figures, "lost_percent"));
	if (has(figures, "packets"))
		return human_format("%s%lld  ", test->params.bidir ? "          " : "",
				    exact(figures, "packets"));
	if (has(figures, "snd_cwnd"))
		return human_format("%3lld   %s       ", exact(figures, "retransmits"),
				    in_units(figure(figures, "snd_cwnd"), false, 0).text);
	if (has(figures, "retransmits"))
		return human_format("%3lld             ", exact(figures, "retransmits"));
	return human_format("%16s", "");
}

void iperf3_print_row(struct iperf3_test *test, const struct iperf3_flow *flow,
		      const json_t *figures, const char *remark)
{
	struct human id = human_format("%3lld", exact(figures, "socket")), role = {};
	char unit = test->options->unit;
	bool bits = !isupper(unit);

	if (!has(figures, "socket") && test->params.streams == 1)
		return;
	if (test->params.bidir)
		role = human_format("[%cX-%c]", flow->sends ? 'T' : 'R',
				    test->options->host ? 'C' : 'S');
	iperf3_say(test, "[%s]%s %6.2f-%-6.2f sec  %s  %s/sec  %s%s",
		   has(figures, "socket") ? id.text : "SUM", role.text, figure(figures, "start"),
		   figure(figures, "end"), in_units(figure(figures, "bytes"), false, 0).text,
		   in_units(figure(figures, "bits_per_second") / (bits ? 1 : 8), bits,
			    toupper(unit))
			   .text,
		   last_columns(test, figures).text, remark);
}
