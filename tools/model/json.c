// SPDX-License-Identifier: GPL-2.0
#include "core/version.h"
#include "json.h"
#include "lib/os.h"

#define LONGEST_CHARACTER 4

/* The length of the character that begins @text, or 0 if it is not UTF-8 */
static size_t character_length(const char *text)
{
	size_t len;

	for (len = 1; len <= LONGEST_CHARACTER && text[len - 1]; len++) {
		json_t *valid = json_stringn(text, len);

		json_decref(valid);
		if (valid)
			return len;
	}
	return 0;
}

json_t *text_to_json(const char *text)
{
	static const char replacement[] = "\xef\xbf\xbd";
	json_t *string = text ? json_string(text) : json_null();
	char *mended, *end;
	size_t len;

	if (string)
		return string;
	mended = allocate(strlen(text) * strlen(replacement) + 1);
	for (end = mended; *text; text += len ?: 1) {
		len = character_length(text);
		end = len ? mempcpy(end, text, len) : stpcpy(end, replacement);
	}
	string = json_string(mended);
	free(mended);
	return string;
}

/* A peer can claim any count, and JSON integers here are signed. */
static json_t *count_to_json(u64 count)
{
	return json_integer(min_t(u64, count, SGEN_QUANTITY_MAX));
}

/* As text, exactly as configfs shows them and as options take them */
json_t *settings_to_json(const struct sgen_settings *settings)
{
	json_t *object = json_object();
	char text[SGEN_SETTING_TEXT];
	unsigned int id;

	for (id = 0; id < SGEN_SETTINGS; id++)
		json_object_set_new(object, sgen_setting_table[id].name,
				    text_to_json(sgen_setting_format(settings, id, text)));
	return object;
}

/* What a TCP sender has only queued has not been transferred. */
static u64 transferred(const struct sgen_stats *stats)
{
	return stats->value[sgen_stats_has(stats, SGEN_STAT_ACKED_BYTES) ? SGEN_STAT_ACKED_BYTES :
									   SGEN_STAT_BYTES];
}

static void set_rates(json_t *object, u64 bytes, u64 ns)
{
	if (!ns)
		return;
	json_object_set_new(object, "bits_per_second", json_real(8e9 * bytes / ns));
	if (has(object, "datagrams"))
		json_object_set_new(object, "packets_per_second",
				    json_real(1e9 * figure(object, "datagrams") / ns));
	if (has(object, "transactions"))
		json_object_set_new(object, "transactions_per_second",
				    json_real(1e9 * figure(object, "transactions") / ns));
}

json_t *stats_to_json(const struct sgen_stats *stats)
{
	json_t *object = json_object();
	unsigned int id;

	for (id = 0; id < SGEN_STATS; id++) {
		const char *text = sgen_stats_text(stats, id);

		if (sgen_stats_has(stats, id))
			json_object_set_new(object, sgen_stat_table[id].key,
					    text ? text_to_json(text) :
						   count_to_json(stats->value[id]));
	}
	set_rates(object, transferred(stats), stats->value[SGEN_STAT_ELAPSED_NS]);
	if (stats->value[SGEN_STAT_WORKER_CPU_NS])
		json_object_set_new(object, "bits_per_cpu_second",
				    json_real(8e9 * transferred(stats) /
					      stats->value[SGEN_STAT_WORKER_CPU_NS]));
	return object;
}

json_t *interval_to_json(const struct sgen_stats *before, const struct sgen_stats *after,
			 u64 start_ns, u64 end_ns)
{
	static const enum sgen_stat levels[] = { SGEN_STAT_CWND_BYTES, SGEN_STAT_RTT_NS,
						 SGEN_STAT_JITTER_NS };
	unsigned int id, i;
	json_t *object;

	object = json_pack("{s:o, s:o}", "start_ns", count_to_json(start_ns), "elapsed_ns",
			   count_to_json(end_ns - start_ns));
	/* A change in `lost` is negative when missing datagrams turn up. */
	for (id = 0; id < SGEN_STATS; id++)
		if (sgen_stats_has(after, id) && sgen_stat_table[id].kind == SGEN_STAT_SUM)
			json_object_set_new(object, sgen_stat_table[id].key,
					    json_integer(after->value[id] - before->value[id]));
	for (i = 0; i < ARRAY_SIZE(levels); i++)
		if (sgen_stats_has(after, levels[i]))
			json_object_set_new(object, sgen_stat_table[levels[i]].key,
					    count_to_json(after->value[levels[i]]));
	set_rates(object, transferred(after) - transferred(before), end_ns - start_ns);
	return object;
}

void interval_set_length(json_t *figures, u64 ns)
{
	json_object_set_new(figures, "elapsed_ns", count_to_json(ns));
	json_object_del(figures, "bits_per_second");
	json_object_del(figures, "packets_per_second");
	json_object_del(figures, "transactions_per_second");
	set_rates(figures, exact(figures, has(figures, "acked_bytes") ? "acked_bytes" : "bytes"),
		  ns);
}

void interval_merge(json_t *figures, const json_t *next)
{
	json_t *earlier = json_copy(figures);
	unsigned int id;

	json_object_update(figures, (json_t *)next);
	json_object_set(figures, "start_ns", json_object_get(earlier, "start_ns"));
	for (id = 0; id < SGEN_STATS; id++) {
		const char *key = sgen_stat_table[id].key;

		if (sgen_stat_table[id].kind == SGEN_STAT_SUM && has(earlier, key))
			json_object_set_new(figures, key,
					    json_integer((u64)exact(earlier, key) +
							 exact(next, key)));
	}
	interval_set_length(figures, (u64)exact(earlier, "elapsed_ns") + exact(next, "elapsed_ns"));
	json_decref(earlier);
}

json_t *row_to_json(const struct sgen_row *row, const char *key)
{
	char peer[SGEN_ADDRESS_TEXT];
	json_t *figures = stats_to_json(&row->stats);

	json_object_set_new(figures, "peer", text_to_json(sgen_address_format(&row->peer, peer)));
	return json_pack("{s:o, s:o}", "index", count_to_json(row->index), key, figures);
}

bool run_counts(const json_t *run)
{
	const json_t *trial = json_object_get(run, "trial");

	return !json_is_false(json_object_get(run, "complete")) &&
	       (!trial || json_is_true(json_object_get(trial, "best")));
}

json_t *document_create(const char *list)
{
	return json_pack("{s:i, s:s, s:n, s:[]}", "version", FORMAT_VERSION, "sockgen",
			 SGEN_VERSION, "error", list);
}

void write_json(const json_t *object, bool on_one_line, FILE *out)
{
	json_dumpf(object, out,
		   (on_one_line ? JSON_COMPACT : JSON_INDENT(2)) | JSON_REAL_PRECISION(12));
	putc('\n', out);
}

json_t *member(json_t *object, const char *key, json_t *(*create)(void))
{
	if (!has(object, key))
		json_object_set_new(object, key, create());
	return json_object_get(object, key);
}

void print_json(const json_t *object, bool on_one_line)
{
	write_json(object, on_one_line, stdout);
	fflush(stdout);
}
