// SPDX-License-Identifier: GPL-2.0
/* The document's `start` */
#include <sys/utsname.h>

#include "report.h"

static void note_connection(struct iperf3_test *test, json_t *start, int fd)
{
	struct sgen_address local, peer;

	socket_local(fd, &local);
	socket_peer(fd, &peer);
	json_array_append_new(json_object_get(start, "connected"),
			      json_pack("{s:i, s:s, s:i, s:s, s:i}", "socket", fd, "local_host",
					host_text(&local).text, "local_port", local.port,
					"remote_host", host_text(&peer).text, "remote_port",
					peer.port));
	iperf3_say(test, "[%3d] local %s port %u connected to %s port %u", fd,
		   host_text(&local).text, local.port, host_text(&peer).text, peer.port);
}

static json_t *describe_test(const struct iperf3_params *params, u64 interval_ns)
{
	/* To iperf3, MPTCP is TCP. */
	enum sgen_protocol_id protocol = params->mptcp ? SGEN_TCP : iperf3_protocol(params);
	json_t *test = json_pack("{s:s}", "protocol", sgen_protocol_table[protocol].acronym);

	put_integer(test, "num_streams", params->streams);
	put_integer(test, "blksize", params->length);
	put_integer(test, "omit", params->omit_ns / NSEC_PER_SEC);
	put_integer(test, "duration", (params->time_ns + NSEC_PER_SEC - 1) / NSEC_PER_SEC);
	put_integer(test, "bytes", params->bytes);
	put_integer(test, "blocks", params->blocks);
	put_integer(test, "reverse", params->reverse);
	put_integer(test, "tos", params->tos);
	put_integer(test, "target_bitrate", params->rate);
	put_integer(test, "bidir", params->bidir);
	put_integer(test, "fqrate", params->fq_rate);
	json_object_set_new(test, "interval", json_real(to_seconds(interval_ns)));
	return test;
}

void iperf3_report_start(struct iperf3_test *test)
{
	json_t *start = json_object_get(test->document, "start");
	const struct iperf3_params *params = &test->params;
	const char *host = test->options->host, *engine = test->flows[0].meter.engine->ops->name;
	int fd = test->flows[0].sockets.fds[0];
	struct utsname system = {};
	struct iperf3_flow *flow;
	time_t now = time(NULL);
	char date[64];
	u32 i;

	uname(&system);
	strftime(date, sizeof(date), "%a, %d %b %Y %H:%M:%S GMT", gmtime(&now));
	if (test->options->verbose)
		iperf3_say(test, IPERF3_VERSION ", %s engine\nTime: %s", engine, date);
	for (flow = test->flows; flow < test->flows + test->flow_count; flow++)
		for (i = 0; i < flow->sockets.count; i++)
			note_connection(test, start, flow->sockets.fds[i]);
	json_object_update_new(start,
			       json_pack("{s:s, s:s, s:{s:s, s:I}, s:o}", "version", IPERF3_VERSION,
					 "engine", engine, "timestamp", "time", date, "timesecs",
					 (json_int_t)now, "cookie", text_to_json(test->cookie)));
	json_object_set_new(start, "system_info",
			    text_to_json(human_format("%s %s %s %s %s", system.sysname,
						      system.nodename, system.release,
						      system.version, system.machine)
						 .text));
	json_object_set_new(start, host ? "connecting_to" : "accepted_connection",
			    json_pack("{s:o, s:i}", "host",
				      text_to_json(host ?: host_text(&test->peer).text), "port",
				      test->peer.port));
	if (!params->udp && !params->sctp && params->mss)
		put_integer(start, "tcp_mss", params->mss);
	else if (!params->udp && !params->sctp)
		put_integer(start, "tcp_mss_default",
			    socket_option(test->control, IPPROTO_TCP, TCP_MAXSEG));
	put_integer(start, "target_bitrate", params->rate);
	put_integer(start, "sock_bufsize", params->window);
	put_integer(start, "sndbuf_actual", socket_option(fd, SOL_SOCKET, SO_SNDBUF));
	put_integer(start, "rcvbuf_actual", socket_option(fd, SOL_SOCKET, SO_RCVBUF));
	json_object_set_new(start, "test_start", describe_test(params, test->options->interval_ns));
	iperf3_emit(test, "start", start);
}
