/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Payload that only this process has, or wants: a pipe's, say.  A conduit stands in
 * for the plain engine's buffers, on one stream without a header.  The pacing, the
 * clocks and the counters stay the engine's.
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

/* Returns @ops with the conduit's payload; or as they are, for a NULL @conduit. */
const struct sgen_io_ops *payload_source_over(struct payload_source *payload_source,
					      const struct sgen_io_ops *ops);

#endif
