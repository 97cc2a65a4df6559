/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Payload that only this process has or wants, such as a pipe's.  A payload source
 * stands in for the plain engine's buffers, on one stream without a header.  The
 * engine still does the pacing, the timing and the counting.
 */
#ifndef SGEN_ENGINE_PAYLOAD_SOURCE_H
#define SGEN_ENGINE_PAYLOAD_SOURCE_H

#include "core/fsm.h"

/* The worker thread calls these.  Without one, the buffer is sent as it is, or dropped. */
struct payload_source {
	/* Returns how many bytes it put there: 0 at the end, or -EAGAIN for none yet. */
	int (*produce)(struct payload_source *payload_source, u8 *data, u32 room);
	/* Returns 0, or a negative errno. */
	int (*consume)(struct payload_source *payload_source, const u8 *data, u32 len);
	u8 *buffer;
	u32 room; /* at least the flow's size */

	struct sgen_io_ops ops;
	u32 start; /* of what was produced and is not yet sent */
	u32 end;
};

/* Returns @ops with the source's payload, or unchanged if @payload_source is NULL. */
const struct sgen_io_ops *payload_source_over(struct payload_source *payload_source,
					      const struct sgen_io_ops *ops);

#endif
