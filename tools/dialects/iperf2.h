/* SPDX-License-Identifier: GPL-2.0 */
/*
 * iperf 2 as the peer of send and sink.  Over UDP, its client ends a stream with a
 * final datagram, and its server answers that with a report.  Unless `header` is
 * iperf2, these functions do nothing.
 */
#ifndef SGEN_DIALECTS_IPERF2_H
#define SGEN_DIALECTS_IPERF2_H

#include "markers.h"

struct iperf2 {
	int finals; /* readable when a sink should call iperf2_answer(); or -1 */
	struct diversion diversion;
	struct sockets streams; /* a sender's duplicates */

	/* A sink's latest streams that have ended, as a ring */
	struct iperf2_ending *endings;
	u64 ended;
	u64 lost_at_tail;
	bool complete;
};

/* Before the engine takes @sockets, which are closed on failure */
int iperf2_begin(struct iperf2 *iperf2, struct sgen_settings *settings, struct sockets *sockets,
		 struct sgen_error *error);
/* It stops the flow once all the streams have ended. */
void iperf2_answer(struct iperf2 *iperf2, struct meter *meter);
/*
 * After the flow's last sample, which gains what a sink has learned.  A sender gets
 * the receiver's result, which is absent unless the server reported it.
 */
struct flow_result iperf2_end(struct iperf2 *iperf2, struct meter *meter);
void iperf2_print_report(const struct flow_result *received);

#endif
