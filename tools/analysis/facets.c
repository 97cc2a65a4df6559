// SPDX-License-Identifier: GPL-2.0
/* The words that name a series on a page.  Runs that have the same words are repeats. */
#include "lib/os.h"
#include "report.h"

static __printf(3, 4) void add(struct text_map *facets, const char *key, const char *format, ...)
{
	struct text *facet = text_map_put(facets, key);
	va_list args;
	size_t len;
	FILE *out;

	text_free(facet);
	out = memory_stream(&facet->chars, &len);
	va_start(args, format);
	vfprintf(out, format, args);
	va_end(args);
	fclose(out);
}

static void add_setting(struct text_map *facets, const char *name, const char *value)
{
	if (!strcmp(name, "protocol"))
		add(facets, name, "%s", value);
	else
		add(facets, name, "%s=%s", name, setting_as_typed(name, value).text);
}

/* A setting is left out if it has its @usual value, or follows from something else. */
static void add_if_telling(struct text_map *facets, const struct run *run, const char *name,
			   const char *usual, bool follows)
{
	const char *value = text_at(&run->settings, name);

	if (*value && strcmp(value, usual) && !follows)
		add_setting(facets, name, value);
}

static bool sweeps(const struct run *run, const char *name)
{
	return text_map_get(&run->sweep, name)->chars;
}

void add_test_facets(struct text_map *facets, const struct run *run)
{
	const struct text_map_entry *entry;

	add_if_telling(facets, run, "protocol", "", false);
	add_if_telling(facets, run, "size", "auto",
		       sweeps(run, "frame_size") || sweeps(run, "length"));
	add_if_telling(facets, run, "streams", "1", sweeps(run, "parallel"));
	add_if_telling(facets, run, "reconnect", "never", false);
	add_if_telling(facets, run, "rate", "0",
		       run->trial.present || run->load.count || sweeps(run, "bitrate"));
	for_each_item(entry, &run->sweep)
		add_setting(facets, text_of(entry->key), text_of(entry->value));
	if (!strcmp(text_at(&run->settings, "role"), "request"))
		add(facets, "role", "round trips");
	if (run->load.count)
		add(facets, "load", "under load");
	if (run->trial.present)
		add(facets, "trial", "lossless search");
}

static void add_datapath(struct text_map *facets, const char *key, struct text datapath)
{
	if (*text_of(datapath) && !text_is(datapath, "socket"))
		add(facets, key, "%s=%s", key, datapath.chars);
}

struct text_map facets_of(const struct repeat *repeat)
{
	const struct direction *direction = repeat->direction;
	const struct run *run = repeat->run;
	const struct text_map_entry *label;
	struct text_map facets = {};

	add(&facets, "file name", "%s", text_of(run->file));
	for_each_item(label, &run->labels)
		if (!text_is(label->value, text_at(&run->sweep, label->key.chars)))
			add(&facets, human_format("label %s", label->key.chars).text, "%s=%s",
			    label->key.chars, text_of(label->value));
	add_test_facets(&facets, run);
	if (!sweeps(run, "datapath") && !sweeps(run, "peer_datapath") && !sweeps(run, "engine")) {
		add_datapath(&facets, "sender datapath", direction->sender.datapath);
		add_datapath(&facets, "receiver datapath", direction->receiver.datapath);
	}
	if (*text_of(direction->to))
		add(&facets, "route", "%s \u2192 %s", text_of(direction->from),
		    direction->to.chars);
	else
		add(&facets, "route", "%s alone", direction->sender.present ? "sender" : "sink");
	return facets;
}
