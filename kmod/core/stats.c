// SPDX-License-Identifier: GPL-2.0
#include "settings.h"
#include "stats.h"

const struct sgen_stat_info sgen_stat_table[SGEN_STATS] = {
#define SGEN_STAT(id, key, kind) \
	[SGEN_STAT_##id] = {     \
		#key,            \
		kind,            \
	},
#include "stats_table.h"
};

static const char *const states[] = {
	[SGEN_STATE_IDLE] = "idle",
	[SGEN_STATE_LISTENING] = "listening",
	[SGEN_STATE_CONNECTING] = "connecting",
	[SGEN_STATE_RUNNING] = "running",
	[SGEN_STATE_DRAINING] = "draining",
	[SGEN_STATE_DONE] = "done",
	[SGEN_STATE_FAILED] = "failed",
};

static const char *const ends[] = {
	[SGEN_END_NONE] = "none",
	[SGEN_END_DURATION] = "duration",
	[SGEN_END_BYTES] = "bytes",
	[SGEN_END_COUNT] = "count",
	[SGEN_END_FILE] = "end_of_file",
	[SGEN_END_STOPPED] = "stopped",
	[SGEN_END_OWNER_CLOSED] = "owner_closed",
	[SGEN_END_PEER_CLOSED] = "peer_closed",
	[SGEN_END_MARKER] = "end_marker",
	[SGEN_END_IDLE] = "idle_timeout",
	[SGEN_END_ERROR] = "error",
};

static const struct {
	const char *word;
	const char *explanation;
} copies[] = {
	[SGEN_COPY_NONE] = { "none", "nothing is copied" },
	[SGEN_COPY_SETTING] = { "setting", "zerocopy is off" },
	[SGEN_COPY_ENGINE] = { "engine", "userspace can avoid the copy only for some work" },
	[SGEN_COPY_PROTOCOL] = { "protocol", "the protocol has no zero-copy path for this" },
	[SGEN_COPY_KERNEL] = { "kernel",
			       "this kernel's UDP copies a datagram that it must fragment" },
	[SGEN_COPY_DEVICE] = { "device",
			       "the route lacks scatter-gather or checksum offload, or has IPsec" },
	[SGEN_COPY_SMALL] = { "small", "a copy is cheaper for so few bytes" },
	[SGEN_COPY_BUFFERS] = { "buffers", "every send buffer was still in flight" },
};

/* Returns NULL past the last word. */
const char *sgen_stat_word(enum sgen_stat id, u64 value)
{
	if (id == SGEN_STAT_STATE && value < ARRAY_SIZE(states))
		return states[value];
	if (id == SGEN_STAT_END_REASON && value < ARRAY_SIZE(ends))
		return ends[value];
	if (id == SGEN_STAT_COPY_REASON && value < ARRAY_SIZE(copies))
		return copies[value].word;
	return id == SGEN_STAT_DATAPATH ? sgen_datapath_name(value) : NULL;
}

const char *sgen_copy_explain(enum sgen_copy reason)
{
	return copies[reason].explanation;
}

const char *sgen_stats_text(const struct sgen_stats *stats, enum sgen_stat id)
{
	if (id < ARRAY_SIZE(stats->name))
		return stats->name[id];
	return sgen_stat_word(id, stats->value[id]);
}

void sgen_stats_set_name(struct sgen_stats *stats, enum sgen_stat id, const char *name)
{
	stats->present[id] = true;
	strscpy(stats->name[id], name, sizeof(stats->name[id]));
}

void sgen_stats_set_span(struct sgen_stats *stats, u64 start_ns, u64 end_ns)
{
	stats->start_ns = start_ns;
	stats->end_ns = max(start_ns, end_ns);
	sgen_stats_set(stats, SGEN_STAT_BEGAN_NS, start_ns);
	sgen_stats_set(stats, SGEN_STAT_ELAPSED_NS, stats->end_ns - start_ns);
}

/*
 * From first arrival to last there are N arrivals but N - 1 gaps, which would
 * overstate the rate.  So the clock starts earlier, by as long as the first
 * arrival's bytes take at the rate of the others.
 */
void sgen_stats_set_arrivals(struct sgen_stats *stats, u64 first_ns, u64 first_bytes, u64 last_ns)
{
	u64 later_bytes = stats->value[SGEN_STAT_BYTES] - first_bytes;
	u64 lead_ns = last_ns - first_ns;

	/* A stall is no part of that rate. */
	if (stats->value[SGEN_STAT_STALL_BEGAN_NS] >= first_ns)
		lead_ns -= min(lead_ns, stats->value[SGEN_STAT_LONGEST_STALL_NS]);
	if (first_bytes < later_bytes)
		lead_ns = mul_u64_u64_div_u64(lead_ns, first_bytes, later_bytes);
	sgen_stats_set_span(stats, first_ns - min(lead_ns, first_ns - 1), last_ns);
}

void sgen_stats_note_stall(struct sgen_stats *stats, u64 from_ns, u64 to_ns)
{
	if (to_ns <= from_ns || to_ns - from_ns <= stats->value[SGEN_STAT_LONGEST_STALL_NS])
		return;
	sgen_stats_set(stats, SGEN_STAT_LONGEST_STALL_NS, to_ns - from_ns);
	sgen_stats_set(stats, SGEN_STAT_STALL_BEGAN_NS, from_ns);
}

/* Streams take turns, so the gap before the first datagram is the flow's, not one stream's. */
static void merge_spans(struct sgen_stats *total, const struct sgen_stats *part)
{
	bool arrivals = part->first_ns && (total->first_ns || !total->start_ns);

	if (!arrivals) {
		total->first_ns = 0;
	} else if (part->first_ns == total->first_ns) {
		total->first_bytes += part->first_bytes;
	} else if (!total->first_ns || part->first_ns < total->first_ns) {
		total->first_ns = part->first_ns;
		total->first_bytes = part->first_bytes;
	}
	sgen_stats_set_span(total, min(total->start_ns ?: SGEN_NEVER, part->start_ns),
			    max(total->end_ns, part->end_ns));
	if (arrivals && total->first_bytes <= total->value[SGEN_STAT_BYTES] / 2)
		sgen_stats_set_arrivals(total, total->first_ns, total->first_bytes, total->end_ns);
}

void sgen_stats_merge(struct sgen_stats *total, const struct sgen_stats *part)
{
	u64 stall_began_ns = part->value[SGEN_STAT_STALL_BEGAN_NS];
	unsigned int id;

	sgen_stats_note_stall(total, stall_began_ns,
			      stall_began_ns + part->value[SGEN_STAT_LONGEST_STALL_NS]);
	for (id = 0; id < SGEN_STATS; id++) {
		enum sgen_stat_kind kind = sgen_stat_table[id].kind;
		u64 value = part->value[id];

		if (!sgen_stats_has(part, id))
			continue;
		if (kind == SGEN_STAT_SUM || kind == SGEN_STAT_LEVEL)
			sgen_stats_add(total, id, value);
		else if (kind == SGEN_STAT_MAX)
			sgen_stats_set(total, id, max(total->value[id], value));
		else if (sgen_stats_has(total, id))
			continue;
		else if (id < ARRAY_SIZE(part->name))
			sgen_stats_set_name(total, id, part->name[id]);
		else
			sgen_stats_set(total, id, value);
	}
	if (part->start_ns)
		merge_spans(total, part);
}

static int format_pairs(const struct sgen_stats *stats, char equals, char separator, char *text,
			size_t room)
{
	unsigned int id;
	int len = 0;

	*text = '\0';
	for (id = 0; id < SGEN_STATS; id++) {
		const char *word = sgen_stats_text(stats, id);

		if (!sgen_stats_has(stats, id))
			continue;
		len += scnprintf(text + len, room - len, "%s%c", sgen_stat_table[id].key, equals);
		if (word)
			len += scnprintf(text + len, room - len, "%s%c", word, separator);
		else
			len += scnprintf(text + len, room - len, "%llu%c", stats->value[id],
					 separator);
	}
	return len;
}

int sgen_stats_format(const struct sgen_stats *stats, char text[SGEN_STATS_TEXT])
{
	return format_pairs(stats, ' ', '\n', text, SGEN_STATS_TEXT);
}

int sgen_row_format(const struct sgen_row *row, char text[SGEN_STATS_TEXT])
{
	char peer[SGEN_ADDRESS_TEXT];
	int len;

	len = scnprintf(text, SGEN_STATS_TEXT, "%llu peer=%s ", row->index,
			sgen_address_format(&row->peer, peer));
	len += format_pairs(&row->stats, '=', ' ', text + len, SGEN_STATS_TEXT - len);
	text[len - 1] = '\n';
	return len;
}
