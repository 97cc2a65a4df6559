/* SPDX-License-Identifier: GPL-2.0 */
/* What a stream's state machine does in each role, and what it offers its workload */
#ifndef SGEN_CORE_WORKLOAD_WORKLOAD_H
#define SGEN_CORE_WORKLOAD_WORKLOAD_H

#include "../fsm.h"

struct sgen_workload {
	/* The stream has joined its run.  Name its statistics, and enter its first phase. */
	void (*init)(struct sgen_fsm *fsm);
	/* Do one bounded batch. */
	struct sgen_wait (*run)(struct sgen_fsm *fsm);
	/* Add to @stats what is not counted as it happens. */
	void (*report)(const struct sgen_fsm *fsm, u64 now, struct sgen_stats *stats);

	/* The rest are optional.  This takes a datagram that has a header, in a sink's place. */
	void (*datagram)(struct sgen_fsm *fsm, const struct sgen_datagram *datagram,
			 const struct sgen_stamp *stamp);
	/* Call @visit for each source.  Only an unconnected socket needs it. */
	void (*source_rows)(struct sgen_fsm *fsm, u64 now,
			    void (*visit)(const struct sgen_row *row, void *context),
			    void *context);
	/* The stream is ending for the reason in fsm->end.  Its socket is still open. */
	void (*finish)(struct sgen_fsm *fsm);
	void (*free)(struct sgen_fsm *fsm);
};

extern const struct sgen_workload sgen_sender_workload, sgen_sink_workload;
extern const struct sgen_workload sgen_requester_workload, sgen_replier_workload;
extern const struct sgen_workload sgen_connector_workload, sgen_acceptor_workload;

void sgen_fsm_enter(struct sgen_fsm *fsm, enum sgen_phase phase);
void sgen_fsm_finish(struct sgen_fsm *fsm, enum sgen_end end);

static inline void sgen_fsm_count(struct sgen_fsm *fsm, u64 bytes, enum sgen_copy copied)
{
	struct sgen_stats *stats = &fsm->stats;

	stats->value[copied ? SGEN_STAT_COPIED_BYTES : SGEN_STAT_ZEROCOPY_BYTES] += bytes;
	if (copied && !sgen_stats_has(stats, SGEN_STAT_COPY_REASON))
		sgen_stats_set(stats, SGEN_STAT_COPY_REASON, copied);
}

#define SGEN_AGAIN ((struct sgen_wait){ 0, SGEN_UNWATCHED })

static inline struct sgen_wait sgen_sleep_until(u64 until_ns)
{
	return (struct sgen_wait){ until_ns, SGEN_UNWATCHED };
}

static inline struct sgen_wait sgen_read_until(const struct sgen_fsm *fsm, u64 until_ns)
{
	if (fsm->run_state->settings.busy_poll)
		return SGEN_AGAIN;
	return (struct sgen_wait){ until_ns, SGEN_READABLE };
}

static inline struct sgen_wait sgen_write_until(u64 until_ns)
{
	return (struct sgen_wait){ until_ns, SGEN_READABLE_OR_WRITABLE };
}

#endif
