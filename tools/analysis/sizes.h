/* SPDX-License-Identifier: GPL-2.0 */
/* What was sent and lost of each size, in a flow of datagrams that has several */
#ifndef SGEN_ANALYSIS_SIZES_H
#define SGEN_ANALYSIS_SIZES_H

#include "model/run.h"

/*
 * How many were sent of each size up to @settings->size, for the caller to free.  Without
 * a sender's report, it has the counts of one cycle.
 */
u64 *sizes_count_sent(const struct direction *direction, const struct sgen_settings *settings);
/*
 * Move `lost_by_size` from the receiver to the direction, and complete it from the
 * senders in @direction->streams.  @received has the receivers as they reported.
 */
void sizes_add_losses(struct direction *direction, const struct stream_list *received,
		      const struct sgen_settings *settings);

#endif
