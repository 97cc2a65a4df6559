// SPDX-License-Identifier: GPL-2.0
/* The codec, on made-up records and on the ends of saved results */
#include <glob.h>

#include "lib/human.h"
#include "model/document.h"
#include "unit.h"

#define INNER_FIELDS(F) F(id, integer, .required = true)
DECLARE_RECORD(inner, INNER_FIELDS);
DEFINE_RECORD(inner, INNER_FIELDS);

#define OUTER_FIELDS(F)                                       \
	F(count, integer, .checked = true)                    \
	F(change, integer, .any_sign = true, .checked = true) \
	F(rate, real, .checked = true)                        \
	F(slope, real, .any_sign = true, .checked = true)     \
	F(done, boolean)                                      \
	F(name, text, .key = "title")                         \
	F(error, text, .nullable = true)                      \
	F(inner, inner, .checked = true)                      \
	F(cpus, integer_list, .always = true)                 \
	F(labels, text_map, .checked = true)                  \
	F(histogram, histogram, .checked = true)              \
	F(secret, integer, .internal = true)
DECLARE_RECORD(outer, OUTER_FIELDS);
DEFINE_RECORD(outer, OUTER_FIELDS);

/* @text has ' for each ". */
static json_t *parse(const char *text)
{
	char copy[512], *quote;
	json_t *json;

	strscpy(copy, text, sizeof(copy));
	while ((quote = strchr(copy, '\'')))
		*quote = '"';
	json = json_loads(copy, JSON_DECODE_ANY, NULL);
	assert_non_null(json);
	return json;
}

static struct outer decoded(const char *text)
{
	json_t *json = parse(text);
	struct sgen_error error;
	struct outer outer;

	if (outer_decode(&outer, json, &error))
		fail_msg("%s", error.text);
	json_decref(json);
	return outer;
}

static size_t count_json(json_t *json)
{
	size_t count = 1, i;
	const char *key;
	json_t *part;

	json_array_foreach(json, i, part)
		count += count_json(part);
	json_object_foreach(json, key, part)
		count += count_json(part);
	return count;
}

static void assert_encodes_as(struct value value, json_t *expected)
{
	json_t *json = value_encode(value);

	if (!json_equal(json, expected))
		fail_msg("got %s", json_dumps(json, JSON_COMPACT));
	assert_int_equal(value_count(value), count_json(json));
	json_decref(json);
}

/* @outer is used up. */
static void assert_json(struct outer outer, const char *text)
{
	json_t *expected = parse(text);

	assert_encodes_as(outer_value(&outer), expected);
	json_decref(expected);
	outer_free(&outer);
}

static void assert_refused(const char *text, const char *message)
{
	static const struct outer zeroed;
	json_t *json = parse(text);
	struct sgen_error error;
	struct outer outer;

	assert_int_equal(outer_decode(&outer, json, &error), -EBADMSG);
	assert_string_equal(error.text, message);
	assert_memory_equal(&outer, &zeroed, sizeof(outer));
	json_decref(json);
}

#define NUMBERS "'count': 9223372036854775807, 'change': -9223372036854775808, 'rate': 2.0"
#define SCALARS "'slope': -0.5, 'done': false, 'title': '', 'error': 'bad'"
#define NESTED "'inner': {'id': 0}, 'cpus': [3, 1], 'labels': {'a.b': 'c'}"

static const char everything[] = "{" NUMBERS "," SCALARS "," NESTED ",'histogram': [[1, 2, 30]]}";

static void every_type_survives_a_round_trip_and_a_copy(void **state)
{
	struct outer outer = decoded(everything), copy = outer_copy(&outer);

	assert_int_equal(outer.count.value, INT64_MAX);
	assert_int_equal(histogram_at(&outer.histogram, 0)->count.value, 30);
	assert_json(outer, everything);
	assert_json(copy, everything);
}

static void what_is_absent_is_not_written_as_zero(void **state)
{
	struct outer outer = { .rate = real_of(NAN), .secret = count_of(1) };

	assert_json(outer, "{'error': null, 'cpus': []}");
	assert_json(decoded("{'error': null, 'labels': {}, 'secret': 'x', 'unknown': 1}"),
		    "{'error': null, 'cpus': [], 'labels': {}}");
	assert_string_equal(text_of(outer.name), "");
	assert_false(histogram_at(&outer.histogram, 5)->count.present);
	assert_null(text_map_get(&outer.labels, "none")->chars);
}

static void text_that_is_not_utf8_is_mended(void **state)
{
	struct outer outer = {};

	text_set(text_map_put(&outer.labels, "k\xff"), "\xfev");
	assert_json(outer, "{'error': null, 'cpus': [], 'labels': {'k\\ufffd': '\\ufffdv'}}");
}

static void numbers_are_held_to_their_range(void **state)
{
	assert_json(decoded("{'count': 1e16, 'rate': 7}"),
		    "{'count': 10000000000000000, 'rate': 7.0, 'error': null, 'cpus': []}");
	assert_json(decoded("{'count': 9.3e18, 'change': -9.3e18}"),
		    "{'count': 9223372036854775807, 'change': -9223372036854775807, 'error': null, 'cpus': []}");
	assert_int_equal(count_of(U64_MAX).value, INT64_MAX);
	assert_refused("{'count': -1}", ".count is not a number from 0 to 1e30");
	assert_refused("{'count': 1e30}", ".count is not a number from 0 to 1e30");
	assert_refused("{'change': -1e30}", ".change is not a number from -1e30 to 1e30");
	assert_refused("{'rate': -0.1}", ".rate is not a number from 0 to 1e30");
	assert_refused("{'rate': 1e30}", ".rate is not a number from 0 to 1e30");
	assert_refused("{'slope': -1e300}", ".slope is not a number from -1e30 to 1e30");
}

static void a_refusal_has_the_path_of_the_bad_value(void **state)
{
	assert_refused("[]", " is not an object");
	assert_refused("{'title': 'kept?', 'inner': {}}", ".inner.id is missing");
	assert_refused("{'labels': {'a': 'b', 'c': 1}}", ".labels.c is not text");
	assert_refused("{'histogram': [[1, 2, 3], [4, '5']]}",
		       ".histogram[1][1] is not a number from 0 to 1e30");
}

static void lists_cannot_take_more_memory_than_is_allowed(void **state)
{
	json_t *json = parse("[{}, {}]");
	size_t room = 3 * sizeof(struct stream_row);
	struct stream_list streams;
	struct sgen_error error;

	assert_int_equal(codec_decode(&stream_list_schema, &streams, json, &room, &error), 0);
	stream_list_free(&streams);
	assert_int_equal(codec_decode(&stream_list_schema, &streams, json, &room, &error),
			 -EBADMSG);
	json_decref(json);
}

static void values_are_found_by_their_path(void **state)
{
	static const char *const missing[] = { "",	  "name",     "coun",
					       "count.x", "secret",   "cpus.2",
					       "cpus.-1", "labels.a", "inner..id" };
	struct outer outer = decoded(everything);
	struct value top = outer_value(&outer);
	unsigned int i;

	assert_true(value_number(value_find(top, "cpus.1")) == 1);
	assert_true(value_number(value_find(top, "histogram.0.count")) == 30);
	assert_string_equal(value_text(value_find(top, "labels.a.b")), "c");
	assert_string_equal(value_text(value_find(top, "title")), "");
	for (i = 0; i < ARRAY_SIZE(missing); i++)
		assert_null(value_find(top, missing[i]).schema);
	outer_free(&outer);
}

static void items_can_be_inserted_and_removed(void **state)
{
	struct text_list list = {};
	unsigned int i;

	for (i = 0; i < 100; i++)
		*text_list_insert(&list, 0) = text_new(human_format("%u", i).text);
	text_list_remove(&list, 99);
	text_list_remove(&list, 0);
	assert_int_equal(list.count, 98);
	for (i = 0; i < list.count; i++)
		assert_int_equal(atoi(text_of(list.items[i])), 98 - i);
	text_list_free(&list);
}

static void every_statistic_is_in_a_result_under_its_key(void **state)
{
	struct sgen_stats stats = {};
	struct flow_result result;
	struct value value;
	unsigned int id;

	for (id = 0; id < SGEN_STATS; id++)
		if (sgen_stat_table[id].kind == SGEN_STAT_NAME)
			sgen_stats_set_name(&stats, id, sgen_stat_table[id].key);
		else
			sgen_stats_set(&stats, id,
				       sgen_stat_table[id].kind == SGEN_STAT_WORD ? 1 : id);
	result = flow_result_of_stats(&stats);
	for (id = 0; id < SGEN_STATS; id++) {
		value = value_find(flow_result_value(&result), sgen_stat_table[id].key);
		if (sgen_stats_text(&stats, id))
			assert_string_equal(value_text(value), sgen_stats_text(&stats, id));
		else
			assert_true(value_number(value) == id);
	}
	flow_result_free(&result);
}

static void assert_round_trip(const struct schema *schema, json_t *json)
{
	void *data = malloc(schema->size);
	struct sgen_error error;

	if (codec_decode(schema, data, json, NULL, &error))
		fail_msg("%s", error.text);
	if (json)
		assert_encodes_as((struct value){ schema, data }, json);
	codec_free(schema, data);
	free(data);
}

static json_t *sample_directions(void)
{
	json_t *directions = json_array(), *document, *run;
	glob_t found;
	size_t i, j;

	assert_int_equal(glob(SAMPLES "/*.json", 0, NULL, &found), 0);
	for (i = 0; i < found.gl_pathc; i++) {
		document = json_load_file(found.gl_pathv[i], 0, NULL);
		json_array_foreach(json_object_get(document, "runs"), j, run)
			json_array_extend(directions, json_object_get(run, "directions"));
		json_decref(document);
	}
	globfree(&found);
	assert_true(json_array_size(directions) >= i);
	return directions;
}

static void the_ends_of_saved_results_round_trip_whole(void **state)
{
	json_t *directions = sample_directions(), *direction, *interval, *end;
	const char *side;
	size_t i, j;

	json_array_foreach(directions, i, direction) {
		assert_round_trip(&flow_result_schema, json_object_get(direction, "sender"));
		assert_round_trip(&flow_result_schema, json_object_get(direction, "receiver"));
		assert_round_trip(&stream_list_schema, json_object_get(direction, "streams"));
		assert_round_trip(&histogram_schema,
				  json_object_get(json_object_get(direction, "latency"),
						  "histogram"));
		json_array_foreach(json_object_get(direction, "intervals"), j, interval)
			json_object_foreach(interval, side, end)
				assert_round_trip(&end_interval_schema, end);
	}
	json_decref(directions);
}

static void saved_documents_round_trip_whole(void **state)
{
	json_t *document;
	glob_t found;
	size_t i;

	assert_int_equal(glob(SAMPLES "/*.json", 0, NULL, &found), 0);
	for (i = 0; i < found.gl_pathc; i++) {
		document = json_load_file(found.gl_pathv[i], 0, NULL);
		assert_non_null(document);
		assert_round_trip(&document_schema, document);
		json_decref(document);
	}
	globfree(&found);
}

static bool same_type(const json_t *a, const json_t *b)
{
	return json_typeof(a) == json_typeof(b) || (json_is_number(a) && json_is_number(b)) ||
	       (json_is_boolean(a) && json_is_boolean(b));
}

static bool is_checked(const char *path)
{
	static const char *const checked[] = {
		".bytes",	    ".datagrams",   ".lost",   ".elapsed_ns",
		".bits_per_second", ".host_cpu_ns", ".driver", ".kernel",
	};

	for (size_t i = 0; i < ARRAY_SIZE(checked); i++)
		if (!strcmp(checked[i], path))
			return true;
	return false;
}

/* The bad value at @key in @object, which is a part of @end, reads as if it were not there. */
static void assert_reads_as_absent(const json_t *end, json_t *object, const char *key)
{
	json_t *bad = json_incref(json_object_get(object, key));
	struct flow_result result;
	struct sgen_error error;

	assert_int_equal(flow_result_decode(&result, end, &error), 0);
	json_object_del(object, key);
	assert_encodes_as(flow_result_value(&result), (json_t *)end);
	json_object_set_new(object, key, bad);
	flow_result_free(&result);
}

/* Give each member of @object, at any depth, each other type in turn.  Returns how many. */
static size_t spoil_members(const json_t *end, json_t *object, const char *path)
{
	json_t *others = parse("[null, true, 1, 'x', [], {}]"), *members = json_copy(object);
	json_t *member, *other, *item;
	struct flow_result result;
	struct sgen_error error;
	size_t spoilt = 0, i;
	struct human place;
	const char *key;

	json_object_foreach(members, key, member) {
		place = human_format("%s.%s", path, key);
		json_array_foreach(others, i, other) {
			if (same_type(member, other))
				continue;
			json_object_set(object, key, other);
			if (is_checked(place.text)) {
				assert_int_equal(flow_result_decode(&result, end, &error),
						 -EBADMSG);
				assert_ptr_equal(strstr(error.text, place.text), error.text);
			} else {
				assert_reads_as_absent(end, object, key);
			}
			spoilt++;
		}
		json_object_set(object, key, member);
		spoilt += spoil_members(end, member, place.text);
		json_array_foreach(member, i, item)
			spoilt += spoil_members(end, item,
						human_format("%s[%zu]", place.text, i).text);
	}
	json_decref(members);
	json_decref(others);
	return spoilt;
}

static void every_wrong_type_in_an_end_is_refused_or_absent(void **state)
{
	json_t *directions = sample_directions(), *direction, *end;
	size_t i;

	json_array_foreach(directions, i, direction) {
		end = json_object_get(direction, "sender");
		assert_true(spoil_members(end, end, "") > 100);
	}
	json_decref(directions);
}

static const struct CMUnitTest tests[] = {
	TEST(every_type_survives_a_round_trip_and_a_copy),
	TEST(what_is_absent_is_not_written_as_zero),
	TEST(text_that_is_not_utf8_is_mended),
	TEST(numbers_are_held_to_their_range),
	TEST(a_refusal_has_the_path_of_the_bad_value),
	TEST(lists_cannot_take_more_memory_than_is_allowed),
	TEST(values_are_found_by_their_path),
	TEST(items_can_be_inserted_and_removed),
	TEST(every_statistic_is_in_a_result_under_its_key),
	TEST(the_ends_of_saved_results_round_trip_whole),
	TEST(saved_documents_round_trip_whole),
	TEST(every_wrong_type_in_an_end_is_refused_or_absent),
};

GROUP(codec)
