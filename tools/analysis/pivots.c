// SPDX-License-Identifier: GPL-2.0
/* Tables of one thing against another: hosts, labels or drivers */
#include "lib/index.h"
#include "lib/os.h"
#include "report.h"

/* What the rows and the columns stand for.  A table of one column has NULL for the second. */
struct axes {
	const char *row;
	const char *column;
};

static const struct axes hosts = { "from", "to" };
static const struct axes drivers = { "sender.driver", "receiver.driver" };

/* A table while it is being filled: the repeats that each of its cells pools */
struct draft {
	struct pivot pivot;
	struct index places;
	struct series_list pools;
};

static struct value find_in_end(const struct direction *direction, const char *key,
				const char *part)
{
	size_t side = strcspn(key, ".");

	return value_find(direction_value(direction),
			  human_format("%.*s.%s%s", (int)side, key, part, key + side).text);
}

static struct human with_underscores(const char *key)
{
	struct human name = human_name(key);

	while (strchr(name.text, '-'))
		*strchr(name.text, '-') = '_';
	return name;
}

/* What @key stands for in a series: a label, a setting, a host, or something of one end */
static struct human look_up(const struct series *series, const char *key)
{
	const struct direction *direction = series->items->direction;
	const struct run *run = series->items->run;
	const struct human setting = with_underscores(key);
	const struct value places[] = {
		text_value(text_map_get(&run->labels, key)),
		text_value(text_map_get(&run->sweep, setting.text)),
		text_value(text_map_get(&run->settings, setting.text)),
		value_find(run_value(run), key),
		value_find(direction_value(direction), key),
		find_in_end(direction, key, "facts"),
		find_in_end(direction, key, "facts.devices.0"),
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(places); i++) {
		if (!isnan(value_number(places[i])))
			return human_format("%.15g", value_number(places[i]));
		if (value_text(places[i]) && *value_text(places[i]))
			return human_format("%s", value_text(places[i]));
	}
	return human_name("");
}

static bool has_key(const struct series *series, const char *key)
{
	return key && *look_up(series, key).text;
}

static bool are_hosts(const struct axes *axes)
{
	return axes->column && !strcmp(axes->row, hosts.row) && !strcmp(axes->column, hosts.column);
}

/* Series share a table if they are the same kind of test; for hosts, also of the same file. */
static struct text_map kind_of(const struct series *series, const struct axes *axes)
{
	struct text_map kind = {};
	size_t i;

	if (are_hosts(axes))
		kind = facets_of(series->items);
	else
		add_test_facets(&kind, series->items->run);
	text_set(text_map_put(&kind, "route"),
		 series->items->direction->reverse.value && !are_hosts(axes) ? "reverse" : "");
	for (i = kind.count; i--;)
		if (text_is(kind.items[i].value, "") || text_is(kind.items[i].key, axes->row) ||
		    text_is(kind.items[i].key, axes->column ?: axes->row))
			text_map_remove(&kind, i);
	return kind;
}

static void pool(struct draft *draft, const struct series *series, const struct axes *axes)
{
	struct pivot_cell cell = {
		.row = text_mended(look_up(series, axes->row).text),
		.column = text_mended(axes->column ? look_up(series, axes->column).text : ""),
	};
	size_t place = index_take(&draft->places, value_key(pivot_cell_value(&cell)));
	const struct repeat *repeat;

	if (place == draft->pivot.cells.count)
		*pivot_cell_list_append(&draft->pivot.cells) = cell;
	else
		pivot_cell_free(&cell);
	for_each_item(repeat, series)
		series_list_add(&draft->pools, place, *repeat);
}

/* Add the cells of a matrix that failed in the file of @run, and at its point. */
static void add_failures(struct pivot *pivot, const struct report *report, const struct run *run)
{
	const struct saved_file *file;
	const struct failure *failure;

	for_each_item(file, &report->files) {
		for_each_item(failure, &file->failures) {
			const struct heading *heading = &failure->heading;

			if (text_is(file->name, text_of(run->file)) && *text_of(heading->to) &&
			    value_equal(text_map_value(&heading->sweep),
					text_map_value(&run->sweep)))
				*pivot_cell_list_append(&pivot->cells) = (struct pivot_cell){
					.row = text_copy(&heading->from),
					.column = text_copy(&heading->to),
					.failed = boolean_of(true),
				};
		}
	}
}

/* This uses @draft up, and keeps its table if that has at least @least cells. */
static void finish(struct report *report, struct draft *draft, const struct axes *axes,
		   size_t least)
{
	struct pivot *pivot = &draft->pivot;
	size_t i;

	text_set(text_list_append(&pivot->keys), axes->row);
	if (axes->column)
		text_set(text_list_append(&pivot->keys), axes->column);
	for (i = 0; i < draft->pools.count; i++) {
		pivot->cells.items[i].summary = summary_of(&draft->pools.items[i]);
		text_set(&pivot->cells.items[i].headline,
			 measure_key(headline_of(&draft->pools.items[i])));
	}
	if (are_hosts(axes))
		add_failures(pivot, report, draft->pools.items->items->run);
	if (pivot->cells.count >= least)
		*pivot_list_append(&report->pivots) = move_out(pivot);
	pivot_free(pivot);
	index_free(&draft->places);
	series_list_free(&draft->pools);
}

/* Add a table for each kind of test among the series that are @wanted. */
static void tabulate(struct report *report, const struct series_list *all, const struct axes *axes,
		     bool (*wanted)(const struct series *series, const struct axes *axes))
{
	struct draft *drafts = allocate(all->count * sizeof(*drafts));
	const struct series *series;
	struct index kinds = {};
	struct text_map kind;
	size_t i;

	for_each_item(series, all) {
		if (wanted && !wanted(series, axes))
			continue;
		kind = kind_of(series, axes);
		i = index_take(&kinds, value_key(text_map_value(&kind)));
		if (!drafts[i].pools.count)
			drafts[i].pivot.facets = move_out(&kind);
		text_map_free(&kind);
		pool(&drafts[i], series, axes);
	}
	for (i = 0; i < kinds.count; i++)
		finish(report, &drafts[i], axes, 2);
	index_free(&kinds);
	free(drafts);
}

static bool has_either(const struct series *series, const struct axes *axes)
{
	return has_key(series, axes->row) || has_key(series, axes->column);
}

static bool is_paired(const struct series *series, const struct axes *axes)
{
	return has_key(series, hosts.column) && has_either(series, axes);
}

static bool varies(const struct series_list *all, const char *key)
{
	struct human first = {}, value;
	const struct series *series;

	for_each_item(series, all) {
		value = look_up(series, key);
		if (!*first.text)
			first = value;
		if (*value.text && strcmp(value.text, first.text))
			return true;
	}
	return false;
}

static void add_usual(struct report *report, const struct series_list *all,
		      const struct index *labels)
{
	struct axes varying = {};
	size_t i;

	for (i = 0; !varying.column && i < labels->count; i++)
		if (varies(all, labels->keys[i]))
			*(varying.row ? &varying.column : &varying.row) = labels->keys[i];
	tabulate(report, all, &hosts, is_paired);
	tabulate(report, all, &varying, has_either);
	tabulate(report, all, &drivers, is_paired);
}

static int check_key(const struct series_list *all, const char *key, const struct index *labels,
		     struct sgen_error *error)
{
	struct human names = human_name("there are none");
	const struct series *series;
	int len = 0;
	size_t i;

	for_each_item(series, all)
		if (!key || has_key(series, key))
			return 0;
	for (i = 0; i < labels->count; i++)
		len += scnprintf(names.text + len, sizeof(names.text) - len, "%s%s", i ? ", " : "",
				 labels->keys[i]);
	return sgen_fail(error, -EINVAL,
			 "--by: no run has '%.40s'; try from, to, sender.driver, a setting, or a label (%s)",
			 key, names.text);
}

/* If no kind of test has two cells, one table pools them all. */
static void add_chosen(struct report *report, const struct series_list *all,
		       const struct axes *axes)
{
	const struct series *series;
	struct draft draft = {};

	tabulate(report, all, axes, NULL);
	if (report->pivots.count)
		return;
	text_set(text_map_put(&draft.pivot.facets, "kind"), "all runs");
	for_each_item(series, all)
		pool(&draft, series, axes);
	finish(report, &draft, axes, 1);
}

static int parse_axes(char *text, struct axes *axes, struct sgen_error *error)
{
	char *key;

	while ((key = strsep(&text, ","))) {
		key = strim(key);
		if (*key && axes->column)
			return sgen_fail(error, -EINVAL,
					 "--by takes one name for the rows, and one for the columns");
		if (*key)
			*(axes->row ? &axes->column : &axes->row) = key;
	}
	return 0;
}

int add_pivots(struct report *report, const struct series_list *all, const char *by,
	       struct sgen_error *error)
{
	const struct text_map_entry *label;
	const struct series *series;
	char *text = copy_text(by);
	struct index labels = {};
	struct axes chosen = {};
	int err;

	for_each_item(series, all)
		for_each_item(label, &series->items->run->labels)
			if (labels.count < REPORT_NAMES_MAX)
				index_add(&labels, label->key.chars);
	err = parse_axes(text, &chosen, error)			 ?:
		      check_key(all, chosen.row, &labels, error) ?:
		      check_key(all, chosen.column, &labels, error);
	if (!err && chosen.row)
		add_chosen(report, all, &chosen);
	else if (!err)
		add_usual(report, all, &labels);
	index_free(&labels);
	free(text);
	return err;
}
