// SPDX-License-Identifier: GPL-2.0
/* Each connection is counted once, when it ends: as completed, or as failed. */
#include "connection.h"

/* One connection's value for these would pass for the stream's. */
static const enum sgen_stat not_cumulative[] = {
	SGEN_STAT_ACKED_BYTES,
	SGEN_STAT_RETRANSMITS,
	SGEN_STAT_CWND_BYTES,
	SGEN_STAT_RTT_NS,
};

void sgen_connection_init(struct sgen_fsm *fsm)
{
	struct sgen_stats *stats = &fsm->stats;

	sgen_stats_set(stats, SGEN_STAT_TRANSACTIONS, 0);
	sgen_stats_set(stats, SGEN_STAT_REPLY_BYTES, 0);
	sgen_stats_set(stats, SGEN_STAT_CONNECTIONS, 0);
	sgen_stats_set(stats, SGEN_STAT_FAILED_CONNECTIONS, 0);
	sgen_stats_set(stats, SGEN_STAT_FAILED_RESET, 0);
	sgen_stats_set(stats, SGEN_STAT_FAILED_TIMEOUT, 0);
	sgen_stats_set(stats, SGEN_STAT_FAILED_UNREACHABLE, 0);
}

void sgen_connection_opened(struct sgen_fsm *fsm)
{
	fsm->connection.open = true;
	fsm->connection.transactions_left = fsm->run_state->settings.reconnect;
	fsm->position = 0;
}

void sgen_connection_established(struct sgen_fsm *fsm)
{
	unsigned int i;

	if (fsm->connection.described)
		return;
	fsm->connection.described = true;
	fsm->ops->describe(fsm, &fsm->stats);
	for (i = 0; i < ARRAY_SIZE(not_cumulative); i++)
		sgen_stats_clear(&fsm->stats, not_cumulative[i]);
	if (fsm->run_state->plan.role.initiates)
		sgen_stats_clear(&fsm->stats, SGEN_STAT_LOCAL_PORT);
}

int sgen_connection_receive(struct sgen_fsm *fsm)
{
	struct sgen_connection *connection = &fsm->connection;
	int got;

	got = fsm->ops->receive(fsm, min(connection->message_left, fsm->run_state->plan.read_size));
	if (got <= 0)
		return got;
	fsm->stats.value[SGEN_STAT_CALLS]++;
	fsm->position += got;
	connection->message_left -= got;
	return got;
}

static void drop_socket(struct sgen_fsm *fsm, bool abort)
{
	fsm->reconnect->close(fsm, abort);
	fsm->connection.open = false;
	fsm->connection.step = SGEN_STEP_IDLE;
}

void sgen_connection_close(struct sgen_fsm *fsm, bool abort)
{
	drop_socket(fsm, abort);
	fsm->stats.value[SGEN_STAT_CONNECTIONS]++;
}

/* SGEN_STATS if it has no counter of its own */
static enum sgen_stat cause_of(int err)
{
	switch (err) {
	case -ECONNREFUSED:
		return SGEN_STAT_FAILED_REFUSED;
	case -ECONNRESET:
	case -ECONNABORTED:
	case -EPIPE:
		return SGEN_STAT_FAILED_RESET;
	case -ETIMEDOUT:
	case -ETIME:
		return SGEN_STAT_FAILED_TIMEOUT;
	case -EHOSTUNREACH:
	case -EHOSTDOWN:
	case -ENETUNREACH:
	case -ENETDOWN:
		return SGEN_STAT_FAILED_UNREACHABLE;
	case -EADDRINUSE:
		return SGEN_STAT_FAILED_NO_PORT;
	default:
		return SGEN_STATS;
	}
}

void sgen_connection_fail(struct sgen_fsm *fsm, int err)
{
	drop_socket(fsm, true);
	fsm->stats.value[SGEN_STAT_FAILED_CONNECTIONS]++;
	if (cause_of(err) != SGEN_STATS)
		sgen_stats_add(&fsm->stats, cause_of(err), 1);
}
