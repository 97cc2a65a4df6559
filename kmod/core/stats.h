/* SPDX-License-Identifier: GPL-2.0 */
/* What a stream or a flow has measured.  What was not measured is absent. */
#ifndef SGEN_CORE_STATS_H
#define SGEN_CORE_STATS_H

#include "address.h"

enum sgen_state {
	SGEN_STATE_IDLE,
	SGEN_STATE_LISTENING,
	SGEN_STATE_CONNECTING,
	SGEN_STATE_RUNNING,
	SGEN_STATE_DRAINING,
	SGEN_STATE_DONE,
	SGEN_STATE_FAILED,
};

enum sgen_end {
	SGEN_END_NONE,
	SGEN_END_DURATION,
	SGEN_END_BYTES,
	SGEN_END_COUNT,
	SGEN_END_FILE,
	SGEN_END_STOPPED,
	SGEN_END_OWNER_CLOSED,
	SGEN_END_PEER_CLOSED,
	SGEN_END_MARKER,
	SGEN_END_IDLE,
	SGEN_END_ERROR,
};

/* Why payload was copied */
enum sgen_copy {
	SGEN_COPY_NONE,
	SGEN_COPY_SETTING,
	SGEN_COPY_ENGINE,
	SGEN_COPY_PROTOCOL,
	SGEN_COPY_KERNEL,
	SGEN_COPY_DEVICE,
	SGEN_COPY_SMALL,
	SGEN_COPY_BUFFERS,
};

enum sgen_stat_kind {
	SGEN_STAT_SUM, /* adds up over streams, and over time */
	SGEN_STAT_LEVEL, /* adds up over streams only */
	SGEN_STAT_MAX,
	SGEN_STAT_FIRST,
	SGEN_STAT_WORD, /* one of the enums above; the first stands */
	SGEN_STAT_NAME, /* a short text; the first stands */
};

enum sgen_stat {
#define SGEN_STAT(id, ...) SGEN_STAT_##id,
#include "stats_table.h"
	SGEN_STATS
};

struct sgen_stat_info {
	const char *key;
	enum sgen_stat_kind kind;
};

extern const struct sgen_stat_info sgen_stat_table[SGEN_STATS];

struct sgen_stats {
	bool present[SGEN_STATS];
	u64 value[SGEN_STATS];
	char name[SGEN_STAT_STATE][IFNAMSIZ];
	/* What elapsed_ns spans, on the monotonic clock; 0 before the start */
	u64 start_ns;
	u64 end_ns;
	/* The first arrival at a datagram sink, once it has ended; else 0 */
	u64 first_ns;
	u64 first_bytes;
};

/* One stream's statistics */
struct sgen_row {
	u64 index;
	struct sgen_address peer;
	struct sgen_stats stats;
};

/* Holds every key with its longest value, in either text form. */
#define SGEN_STATS_TEXT (SGEN_STATS * 40 + SGEN_ADDRESS_TEXT + 32)

static inline bool sgen_stats_has(const struct sgen_stats *stats, enum sgen_stat id)
{
	return stats->present[id];
}

static inline void sgen_stats_set(struct sgen_stats *stats, enum sgen_stat id, u64 value)
{
	stats->present[id] = true;
	stats->value[id] = value;
}

static inline void sgen_stats_clear(struct sgen_stats *stats, enum sgen_stat id)
{
	stats->present[id] = false;
	stats->value[id] = 0;
}

static inline void sgen_stats_add(struct sgen_stats *stats, enum sgen_stat id, u64 amount)
{
	sgen_stats_set(stats, id, stats->value[id] + amount);
}

static inline bool sgen_state_is_active(enum sgen_state state)
{
	return state != SGEN_STATE_IDLE && state < SGEN_STATE_DONE;
}

void sgen_stats_set_name(struct sgen_stats *stats, enum sgen_stat id, const char *name);
void sgen_stats_set_span(struct sgen_stats *stats, u64 start_ns, u64 end_ns);
/* Span the arrivals of `bytes`, of which @first_bytes came at @first_ns. */
void sgen_stats_set_arrivals(struct sgen_stats *stats, u64 first_ns, u64 first_bytes, u64 last_ns);
/* Nothing moved from @from_ns to @to_ns, though something was due. */
void sgen_stats_note_stall(struct sgen_stats *stats, u64 from_ns, u64 to_ns);
void sgen_stats_merge(struct sgen_stats *total, const struct sgen_stats *part);

const char *sgen_stat_word(enum sgen_stat id, u64 value);
/* The value of a word or a name; NULL for a number */
const char *sgen_stats_text(const struct sgen_stats *stats, enum sgen_stat id);
/* "because ...", for people */
const char *sgen_copy_explain(enum sgen_copy reason);

/* "key value" lines */
int sgen_stats_format(const struct sgen_stats *stats, char text[SGEN_STATS_TEXT]);
/* One line: "INDEX peer=ADDR:PORT key=value ..." */
int sgen_row_format(const struct sgen_row *row, char text[SGEN_STATS_TEXT]);

#endif
