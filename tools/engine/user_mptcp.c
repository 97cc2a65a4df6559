// SPDX-License-Identifier: GPL-2.0
/*
 * The user engine's MPTCP.  TCP_INFO would describe only the first subflow, so its
 * statistics are absent.  A sender does not shut the socket down, because the subflows
 * would then close before their counts have been read.
 */
#include "host/mptcp.h"
#include "user_io.h"

static bool fell_back(struct sgen_fsm *fsm)
{
	return mptcp_fell_back(fd_of(fsm));
}

static void describe(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
	describe_socket(fsm, stats);
	if (fsm->run_state->plan.role.initiates)
		sgen_stats_set(stats, SGEN_STAT_ACKED_BYTES,
			       fell_back(fsm) ? 0 : sgen_fsm_sent(fsm) - unacked_bytes(fsm));
}

const struct user_protocol user_mptcp = {
	.io.clock = now_ns,
	.io.send = stream_send,
	.io.backlog = stream_backlog,
	.io.receive = stream_receive,
	.io.describe = describe,
	.io.fell_back = fell_back,
};
