/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Payload that only this process has, or wants: a pipe's, say.  A conduit stands in
 * for the plain engine's buffers, on one stream without a header.  The pacing, the
 * clocks and the counters stay the engine's.
 */
#ifndef SGEN_ENGINES_CONDUIT_H
#define SGEN_ENGINES_CONDUIT_H

#include "core/machine.h"

/* The worker thread calls these.  Without one, the buffer is sent as it is, or dropped. */
struct conduit {
	/* Returns how many bytes it put there: 0 at the end, or -EAGAIN for none yet. */
	int (*produce)(struct conduit *conduit, u8 *data, u32 room);
	/* Returns 0, or a negative errno. */
	int (*consume)(struct conduit *conduit, const u8 *data, u32 len);
	u8 *buffer;
	u32 room; /* at least the flow's size */

	struct sgen_io_ops ops;
	u32 start; /* of what was produced and is not yet sent */
	u32 end;
};

/* Returns @ops with the conduit's payload; or as they are, for a NULL @conduit. */
const struct sgen_io_ops *conduit_over(struct conduit *conduit, const struct sgen_io_ops *ops);

#endif
