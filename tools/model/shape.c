// SPDX-License-Identifier: GPL-2.0
/* What a saved document must look like.  Keys that are not named here may hold anything. */
#include "json.h"
#include "lib/human.h"
#include "store.h"

enum kind {
	TEXT,
	FLAG,
	AMOUNT, /* a number, from 0 up */
	OBJECT,
	LIST,
};

/* A list of fields ends with one that has no key.  "*" stands for every key, or item. */
struct field {
	const char *key;
	enum kind kind;
	const struct field *inside;
	bool required;
};

/* Nothing that is counted comes near it, and its square is still a number. */
#define AMOUNT_MAX 1e30

static const struct field texts[] = { { "*", TEXT }, {} };
static const struct field amounts[] = { { "*", AMOUNT }, {} };
static const struct field objects[] = { { "*", OBJECT }, {} };
static const struct field buckets[] = { { "*", LIST, amounts }, {} };

static const struct field end[] = {
	{ "bytes", AMOUNT },
	{ "datagrams", AMOUNT },
	{ "lost", AMOUNT },
	{ "elapsed_ns", AMOUNT },
	{ "bits_per_second", AMOUNT },
	{ "host_cpu_ns", AMOUNT },
	{ "driver", TEXT },
	{ "kernel", TEXT },
	{},
};

static const struct field latency[] = {
	{ "transactions", AMOUNT }, { "transactions_per_second", AMOUNT }, { "p50_ns", AMOUNT },
	{ "p99_ns", AMOUNT },	    { "histogram", LIST, buckets },	   {},
};

static const struct field direction[] = {
	{ "from", TEXT },
	{ "to", TEXT },
	{ "reverse", FLAG },
	{ "sender", OBJECT, end },
	{ "receiver", OBJECT, end },
	{ "intervals", LIST, objects },
	{ "latency", OBJECT, latency },
	{ "loss_percent", AMOUNT },
	{ "longest_stall_ns", AMOUNT },
	{ "ceiling_bits_per_second", AMOUNT },
	{ "losses", OBJECT },
	{ "limit", OBJECT },
	{},
};

static const struct field directions[] = { { "*", OBJECT, direction }, {} };
static const struct field trial[] = { { "best", FLAG }, {} };

static const struct field run[] = {
	{ "settings", OBJECT, texts, true },
	{ "labels", OBJECT, texts },
	{ "sweep", OBJECT, texts },
	{ "complete", FLAG },
	{ "trial", OBJECT, trial },
	{ "directions", LIST, directions, true },
	{},
};

static const struct field runs[] = { { "*", OBJECT, run }, {} };
static const struct field failure[] = { { "sweep", OBJECT, texts }, {} };
static const struct field failures[] = { { "*", OBJECT, failure }, {} };
static const struct field top[] = { { "runs", LIST, runs }, { "failures", LIST, failures }, {} };

static bool is_kind(const json_t *value, enum kind kind)
{
	switch (kind) {
	case TEXT:
		return json_is_string(value);
	case FLAG:
		return json_is_boolean(value);
	case AMOUNT:
		return json_is_number(value) && json_number_value(value) >= 0 &&
		       json_number_value(value) < AMOUNT_MAX;
	case OBJECT:
		return json_is_object(value);
	default:
		return json_is_array(value);
	}
}

/* The way back puts each step in front, so that the message gives the path as jq would. */
static int blame(const struct human step, struct sgen_error *error)
{
	struct sgen_error inner = *error;

	return sgen_fail(error, -EBADMSG, "%.60s%s", step.text, inner.text);
}

static int check_fields(const json_t *parent, const struct field *field, struct sgen_error *error);

static int check_value(const json_t *value, const struct field *field, struct sgen_error *error)
{
	static const char *const names[] = {
		[TEXT] = "text",
		[FLAG] = "true or false",
		[AMOUNT] = "a number from 0 to 1e30",
		[OBJECT] = "an object",
		[LIST] = "a list",
	};

	if (!value)
		return field->required ? sgen_fail(error, -EBADMSG, " is missing") : 0;
	if (!is_kind(value, field->kind))
		return sgen_fail(error, -EBADMSG, " is not %s", names[field->kind]);
	return field->inside ? check_fields(value, field->inside, error) : 0;
}

static int check_fields(const json_t *parent, const struct field *field, struct sgen_error *error)
{
	const char *key;
	json_t *value;
	size_t i;

	if (strcmp(field->key, "*")) {
		for (; field->key; field++)
			if (check_value(json_object_get(parent, field->key), field, error))
				return blame(human_format(".%s", field->key), error);
		return 0;
	}
	json_array_foreach(parent, i, value)
		if (check_value(value, field, error))
			return blame(human_format("[%zu]", i), error);
	json_object_foreach((json_t *)parent, key, value)
		if (check_value(value, field, error))
			return blame(human_format(".%s", key), error);
	return 0;
}

int results_check_shape(const json_t *document, struct sgen_error *error)
{
	double version = figure(document, "version");

	if (has(document, "runs") && json_is_string(json_object_get(document, "version")))
		return sgen_fail(error, -EBADMSG, "it is damaged: .version is text, not a number");
	if (version > FORMAT_VERSION)
		return sgen_fail(error, -EBADMSG,
				 "it has format version %g, and this sockgen reads up to %d; upgrade",
				 version, FORMAT_VERSION);
	if (version < 1 || !has(document, "runs"))
		return sgen_fail(error, -EBADMSG,
				 "it is JSON, but not a sockgen result: it has no %s",
				 version < 1 ? "version number" : "runs");
	if (check_fields(document, top, error))
		return blame(human_name("it is damaged: "), error);
	return 0;
}
