// SPDX-License-Identifier: GPL-2.0
#include "lib/index.h"
#include "plan.h"
#include "runner/configure.h"

bool is_called(const char *name, const char *wanted)
{
	for (; *name && (*name == '-' ? '_' : *name) == *wanted; name++)
		wanted++;
	return !*name && !*wanted;
}

/* For set:NAME, peer-set:NAME and load:NAME, whose first word is a flag that takes NAME=VALUE */
static int find_device_setting(struct axis *axis, const struct command *command,
			       struct sgen_error *error)
{
	char *name = axis->name, *word = normalise_setting_name(strim(strsep(&name, ":")));
	size_t i;

	if (strcmp(word, "set") && strcmp(word, "peer-set") && strcmp(word, "load"))
		return sgen_fail(error, -EINVAL,
				 "sweep: '%.40s:' is not set: or peer-set: or load:", word);
	for (axis->flag = flags; strcmp(axis->flag->name ?: "", word); axis->flag++)
		;
	if (!(axis->flag->commands & command->kind))
		return sgen_fail(error, -EINVAL, "sweep: %s %s, so takes no %s:NAME", command->name,
				 strcmp(word, "load") ? "changes no device" : "has no load", word);
	axis->setting = SGEN_SETTINGS;
	for (i = 0; i < axis->count; i++)
		text_set(text_list_append(&axis->assignments),
			 human_format("%.100s=%.100s", name, axis->values[i]).text);
	return 0;
}

static int find_name(struct axis *axis, const struct command *command, struct sgen_error *error)
{
	const struct flag *flag;
	char *c;

	if (strchr(axis->name, ':'))
		return find_device_setting(axis, command, error);
	for (c = axis->name; *c; c++)
		*c = *c == '-' ? '_' : tolower(*c);
	for (axis->setting = 0; axis->setting < SGEN_SETTINGS; axis->setting++)
		if (is_called(sgen_setting_table[axis->setting].name, axis->name) &&
		    takes_setting(command, axis->setting))
			return 0;
	for (flag = flags; flag->take; flag++) {
		if (flag->sweeps && is_called(flag->name, axis->name)) {
			axis->flag = flag;
			axis->setting = flag_setting(flag);
			return 0;
		}
	}
	return sgen_fail(error, -EINVAL,
			 "sweep: '%.40s' is not a setting that %s can vary; see sockgen %s --help",
			 axis->name, command->name, command->name);
}

/* Semicolons separate values that have commas of their own, such as lists of CPUs. */
static int read_axis(struct axis *axis, const struct command *command, const char *text,
		     struct sgen_error *error)
{
	const char *separator = strchr(text, ';') ? ";" : ",";
	char *rest, *value;

	axis->name = copy_text(text + strspn(text, " -"));
	axis->values = allocate(strlen(text) * sizeof(*axis->values));
	rest = axis->name;
	strim(strsep(&rest, "="));
	while ((value = strsep(&rest, separator))) {
		value = strim(value);
		/* A separator may end the list; an unset shell variable within it is a mistake. */
		if (!*value && rest)
			return sgen_fail(error, -EINVAL, "sweep: '%.60s' has an empty value", text);
		if (*value)
			axis->values[axis->count++] = value;
	}
	if (!axis->count)
		return sgen_fail(error, -EINVAL,
				 "sweep: '%.60s' is not NAME=VALUE,VALUE, such as size=18,512,1472",
				 text);
	return find_name(axis, command, error);
}

static int check_repeated(const struct sweep *sweep, const struct axis *last,
			  struct sgen_error *error)
{
	const struct axis *axis;

	for (axis = sweep->axes; axis < last; axis++)
		if (!last->assignments.count && axis->setting == last->setting &&
		    (axis->setting < SGEN_SETTINGS || axis->flag == last->flag))
			return sgen_fail(error, -EINVAL,
					 "sweep: %s is swept twice; give its values in one list",
					 last->name);
	return 0;
}

bool sweep_varies(const struct sweep *sweep, enum sgen_setting_id id)
{
	size_t i;

	for (i = 0; i < sweep->axis_count; i++)
		if (sweep->axes[i].setting == id)
			return true;
	return false;
}

static int vary_device(struct sweep_point *point, const struct flag *flag, const char *text,
		       struct sgen_error *error)
{
	struct assignment set;
	struct human name;
	struct text key;

	if (flag->take(&point->options, flag, text, error) || assignment_parse(text, &set, error))
		return error->code;
	name = human_format("%s:%s%s%s", flag->name, set.device, *set.device ? "/" : "", set.name);
	key = text_mended(name.text);
	text_set(text_map_put(&point->values, key.chars), set.value);
	text_free(&key);
	return 0;
}

static int vary_load(struct sweep_point *point, const struct flag *flag, const char *text,
		     struct sgen_error *error)
{
	struct sgen_settings parsed;
	int id = load_parse(point->options.command, text, &parsed, error);
	char room[SGEN_SETTING_TEXT];

	if (id < 0 || flag->take(&point->options, flag, text, error))
		return error->code;
	*text_map_put(&point->values, human_format("load:%s", sgen_setting_table[id].name).text) =
		text_mended(sgen_setting_format(&parsed, id, room));
	return 0;
}

static int assign(struct sweep_point *point, const struct flag *flag, const char *text,
		  struct sgen_error *error)
{
	return (strcmp(flag->name, "load") ? vary_device : vary_load)(point, flag, text, error);
}

/* The value is kept in one spelling, so that 1k in one file meets 1024 in another. */
static int vary(struct sweep_point *point, const struct axis *axis, const char *value,
		struct sgen_error *error)
{
	struct options *options = &point->options;
	char room[SGEN_SETTING_TEXT];

	if (axis->flag ? axis->flag->take(options, axis->flag, value, error) :
			 options_set(options, axis->setting, value, error))
		return error->code;
	if (axis->flag)
		value = flag_value(options, axis->flag, value, room);
	else if (axis->setting != SGEN_SETTING_bind)
		value = sgen_setting_format(&options->test.settings, axis->setting, room);
	*text_map_put(&point->values, axis->name) = text_mended(value);
	return 0;
}

static void forget(struct text_map *values, const char *name)
{
	size_t i;

	for (i = 0; i < values->count; i++)
		if (text_is(values->items[i].key, name))
			text_map_remove(values, i);
}

/*
 * Beside other protocols, --dccp-ccid is meant for dccp alone.  A setting that
 * suits none of them stays, to be refused.
 */
static void drop_unsuited(struct sweep_point *point, unsigned int protocols)
{
	struct sgen_settings *settings = &point->options.test.settings;
	unsigned int id;

	for (id = 0; id < SGEN_SETTINGS; id++) {
		unsigned int only = sgen_setting_table[id].only;

		if ((only & protocols) && !sgen_setting_applies(settings->protocol, id)) {
			sgen_setting_reset(settings, id);
			forget(&point->values, sgen_setting_table[id].name);
		}
	}
	if ((protocols & BIT(SGEN_UDP)) && settings->protocol != SGEN_UDP) {
		point->options.test.peer_datapath = SGEN_DATAPATH_SOCKET;
		forget(&point->values, "peer_datapath");
	}
}

static void drop_twins(struct sweep *sweep)
{
	struct index seen = {};
	size_t kept = 0, i;

	for (i = 0; i < sweep->count; i++) {
		struct sweep_point *point = &sweep->points[i];

		if (index_take(&seen, value_key(text_map_value(&point->values))) < kept)
			text_map_free(&point->values);
		else
			sweep->points[kept++] = *point;
	}
	sweep->count = kept;
	index_free(&seen);
}

/* The first axis changes slowest. */
static int make_point(const struct sweep *sweep, size_t index, struct sweep_point *point,
		      struct sgen_error *error)
{
	size_t stride = sweep->count, place;
	const struct axis *axis;

	for (axis = sweep->axes; axis < sweep->axes + sweep->axis_count; axis++) {
		stride /= axis->count;
		place = index / stride % axis->count;
		if (axis->assignments.count ?
			    assign(point, axis->flag, axis->assignments.items[place].chars, error) :
			    vary(point, axis, axis->values[place], error))
			return error->code;
	}
	return options_finish(&point->options, error);
}

int sweep_make(struct sweep *sweep, const struct options *options, struct sgen_error *error)
{
	unsigned int protocols = 0;
	size_t count = 1, i;

	*sweep = (struct sweep){};
	for (i = 0; options->sweeps[i]; i++) {
		struct axis *axis = &sweep->axes[sweep->axis_count++];

		if (read_axis(axis, options->command, options->sweeps[i], error) ||
		    check_repeated(sweep, axis, error))
			return error->code;
		count *= axis->count;
		if (count > SWEEP_POINTS_MAX)
			return sgen_fail(error, -E2BIG, "sweep: the most is %d combinations",
					 SWEEP_POINTS_MAX);
	}
	sweep->points = allocate(count * sizeof(*sweep->points));
	sweep->count = count;
	for (i = 0; i < count; i++) {
		sweep->points[i].options = *options;
		if (make_point(sweep, i, &sweep->points[i], error))
			return error->code;
		protocols |= BIT(sweep->points[i].options.test.settings.protocol);
	}
	/* A load has a protocol of its own, which the setting may be meant for. */
	for (i = 0; i < count && !options->test.under_load; i++)
		drop_unsuited(&sweep->points[i], protocols);
	drop_twins(sweep);
	return 0;
}

void sweep_free(struct sweep *sweep)
{
	size_t i;

	for (i = 0; i < sweep->count; i++)
		text_map_free(&sweep->points[i].values);
	free(sweep->points);
	for (i = 0; i < sweep->axis_count; i++) {
		free(sweep->axes[i].name);
		free(sweep->axes[i].values);
		text_list_free(&sweep->axes[i].assignments);
	}
}
