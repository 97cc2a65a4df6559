/* SPDX-License-Identifier: GPL-2.0 */
/* What a direction's traffic was like as packets, and how it spread over queues and streams */
#ifndef SGEN_ANALYSIS_PACKETS_H
#define SGEN_ANALYSIS_PACKETS_H

#include "model/run.h"

/* More streams than this are not listed one by one, except in `streams`. */
#define STREAMS_LISTED_MAX 128

/* Call this once the ends' times are final. */
void packets_describe(struct direction *direction);

/* The end that knows how much of a stream got through */
static inline const struct flow_result *judge_of_stream(const struct stream_row *stream)
{
	return stream->receiver.present ? &stream->receiver : &stream->sender;
}

#endif
