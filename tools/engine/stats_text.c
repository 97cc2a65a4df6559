// SPDX-License-Identifier: GPL-2.0
/* Reading the statistics that the module has written */
#include "configfs.h"

static void parse_value(struct sgen_stats *stats, enum sgen_stat id, const char *text)
{
	u64 value;

	if (id < ARRAY_SIZE(stats->name)) {
		sgen_stats_set_name(stats, id, text);
	} else if (sgen_stat_table[id].kind == SGEN_STAT_WORD) {
		for (value = 0; sgen_stat_word(id, value); value++)
			if (!strcmp(text, sgen_stat_word(id, value)))
				sgen_stats_set(stats, id, value);
	} else if (!kstrtou64(text, 10, &value)) {
		sgen_stats_set(stats, id, value);
	}
}

static void parse_pairs(struct sgen_stats *stats, const char *equals, const char *separators,
			char *text)
{
	unsigned int id;

	memset(stats, 0, sizeof(*stats));
	while (text) {
		char *value = strsep(&text, separators);
		char *key = strsep(&value, equals);

		for (id = 0; value && id < SGEN_STATS; id++)
			if (!strcmp(key, sgen_stat_table[id].key))
				parse_value(stats, id, value);
	}
}

void sgen_stats_parse(struct sgen_stats *stats, char *text)
{
	parse_pairs(stats, " ", "\n", text);
}

bool sgen_row_parse(struct sgen_row *row, char *line)
{
	char *index = strsep(&line, " ");
	char *peer = strsep(&line, " ");
	struct sgen_error unused;

	if (!line || kstrtou64(index, 10, &row->index) || strcmp(strsep(&peer, "="), "peer") ||
	    !peer || sgen_address_parse(peer, &row->peer, &unused))
		return false;
	parse_pairs(&row->stats, "=", "\n ", line);
	return true;
}
