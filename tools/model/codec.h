/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Results are plain structs, and each has a schema that one codec walks.  A record
 * is declared once, by a list of fields that yields its struct and its table:
 *
 *	#define PORT_FIELDS(F)                  \
 *		F(name, text, .required = true) \
 *		F(mtu, integer)                 \
 *		F(offloads, text_list)
 *	DECLARE_RECORD(port, PORT_FIELDS);	(in a header)
 *	DEFINE_RECORD(port, PORT_FIELDS);	(in one source file)
 *
 * A field's type is one of the four below, or any record, list, map or enum.
 *
 * A zeroed value is absent, and reads as 0, false, "" or empty at any depth.  A
 * value owns all that it holds: assignment moves it, TYPE_copy() duplicates it, and
 * TYPE_free() releases it and leaves it zeroed.
 */
#ifndef SGEN_MODEL_CODEC_H
#define SGEN_MODEL_CODEC_H

#include <jansson.h>
#include <math.h>

#include "core/error.h"
#include "core/units.h"

/* The numbers are packed because a result can hold millions of them. */
struct integer {
	s64 value;
	bool present;
} __packed;

struct real {
	double value;
	bool present;
} __packed;

struct boolean {
	bool value;
	bool present;
};

struct text {
	char *chars; /* NULL if it is absent; read it with text_of() */
};

static inline struct integer integer_of(s64 value)
{
	return (struct integer){ value, true };
}

/* A peer can claim any count, and JSON's integers are signed here, so this saturates. */
static inline struct integer count_of(u64 value)
{
	return integer_of(min_t(u64, value, SGEN_QUANTITY_MAX));
}

/* For qsort() and bsearch() */
static inline int integer_compare(struct integer a, struct integer b)
{
	return (a.value > b.value) - (a.value < b.value);
}

/* What is not finite is absent, as the quotient of something that was not measured is. */
static inline struct real real_of(double value)
{
	return isfinite(value) ? (struct real){ value, true } : (struct real){};
}

static inline struct boolean boolean_of(bool value)
{
	return (struct boolean){ value, true };
}

/* Move the value at @pointer out of its place, which is left absent. */
#define move_out(pointer)                           \
	({                                          \
		typeof(pointer) _place = (pointer); \
		typeof(*_place) _taken = *_place;   \
		memset(_place, 0, sizeof(*_place)); \
		_taken;                             \
	})

/* An integer or a real as a double, which is NAN if it is absent */
#define measured(number) ((number).present ? (double)(number).value : NAN)

static inline const char *text_of(struct text text)
{
	return text.chars ?: "";
}

static inline bool text_is(struct text text, const char *chars)
{
	return !strcmp(text_of(text), chars);
}

/* Both copy @chars, and take NULL for an absent text. */
struct text text_new(const char *chars);
void text_set(struct text *text, const char *chars);
/* Like text_new(), but bytes that are not UTF-8 become U+FFFD, as they would in JSON. */
struct text text_mended(const char *chars);

static inline struct text text_unless_empty(const char *chars)
{
	return text_new(*chars ? chars : NULL);
}

enum schema_kind {
	SCHEMA_INTEGER,
	SCHEMA_REAL,
	SCHEMA_BOOLEAN,
	SCHEMA_TEXT,
	SCHEMA_ENUM, /* JSON has its word; a word that is not known reads as absent */
	SCHEMA_RECORD, /* JSON has an object; keys that are not known are dropped */
	SCHEMA_TUPLE, /* a record that JSON has as a list of its fields */
	SCHEMA_LIST,
	SCHEMA_MAP, /* a list of entries that JSON has as an object */
};

/* The members from @key on are options, which may follow the type in a list of fields. */
struct field {
	const char *name; /* NULL at the end of a table */
	size_t offset;
	const struct schema *schema;
	const char *key; /* in JSON, if that is not @name */
	bool checked; /* The decoder refuses a bad value for it, or for one of its items. */
	bool required; /* It is checked, and the decoder refuses a record that lacks it. */
	bool flat; /* JSON has this record's fields among those of the record that holds it. */
	bool any_sign; /* The decoder takes negative numbers for it, or for its items. */
	bool nullable; /* JSON has null for it when it is absent. */
	bool always; /* JSON has it as "", [] or {} when it is absent. */
	bool internal; /* JSON never has it. */
};

struct schema {
	enum schema_kind kind;
	size_t size;
	const struct field *(*fields)(void); /* of a record or a tuple */
	const struct schema *item; /* of a list, or the values of a map */
	size_t item_size; /* which for a map is that of an entry */
	size_t item_offset; /* of the value in a map's entry */
	const char *const *words; /* of an enum, by value */
	size_t word_count;
};

static inline const char *field_key(const struct field *field)
{
	return field->key ?: field->name;
}

#define for_each_field(field, schema) for (field = (schema)->fields(); field->name; field++)
/* This serves a map too, whose items have a `key` and a `value`. */
#define for_each_item(item, list) \
	for (item = (list)->items; item && item < (list)->items + (list)->count; item++)

/* A value of any type, for code that chooses fields at run time.  TYPE_value() makes one. */
struct value {
	const struct schema *schema; /* NULL if there is no such value */
	const void *data;
};

/* @path is JSON's keys and the places in lists, with dots between: "facts.devices.0.mtu". */
struct value value_find(struct value value, const char *path);
struct value value_field(struct value record, const struct field *field);
/* The field of a record that holds the member at @offset, which offsetof() gave */
const struct field *field_at(const struct schema *schema, size_t offset);
/* That member itself, however deep it lies in @record */
struct value value_at(struct value record, size_t offset);
/* A record also counts as present if any of its fields is. */
bool value_is_present(struct value value);
/* NAN unless it is a number that is present */
double value_number(struct value value);
/* 0 unless it is an integer that is present */
s64 value_integer(struct value value);
/* NULL unless it is a text or an enum that is present */
const char *value_text(struct value value);
/* How many JSON values it would be encoded as */
size_t value_count(struct value value);
/* A record, list or map is encoded even if it is absent; anything else is then null. */
json_t *value_encode(struct value value);
/* Neither of these minds the order of a map's entries. */
bool value_equal(struct value a, struct value b);
/* A text that only equal values share, for the caller to free */
char *value_key(struct value value);

/* A record is large even where its JSON is "{}", so the decoder bounds its lists' memory. */
#define DECODED_BYTES_MAX (2UL * SZ_512M)

/*
 * Fill @data, whatever it held, from untrusted @json, which is NULL for an absent
 * value.  A bad value reads as absent, unless its field and all those above it are
 * checked.  On failure @data is zeroed, and @error has the path of the bad value as jq
 * would give it: ".runs[1].complete is not true or false".  The lists' memory is taken
 * off @room, which may be NULL for DECODED_BYTES_MAX.
 */
int codec_decode(const struct schema *schema, void *data, const json_t *json, size_t *room,
		 struct sgen_error *error);
void codec_copy(const struct schema *schema, void *to, const void *from);
void codec_free(const struct schema *schema, void *data);
/* Copy each field that is present in the record @from to any of the same key and type in @to. */
void codec_update(const struct schema *schema, void *to, struct value from);

/* These serve the typed functions below. */
void *codec_insert(const struct schema *schema, void *list, size_t place);
void codec_remove(const struct schema *schema, void *list, size_t place);
void *codec_lookup(const struct schema *schema, const void *map, const char *key);
void *codec_put(const struct schema *schema, void *map, const char *key);

/* clang-format off */
#define DECLARE_SCHEMA(type)								\
	extern const struct schema type##_schema;					\
	static inline __maybe_unused struct value type##_value(const struct type *data)	\
	{										\
		return (struct value){ &type##_schema, data };				\
	}										\
	static inline __maybe_unused json_t *type##_encode(const struct type *data)	\
	{										\
		return value_encode(type##_value(data));				\
	}										\
	static inline __maybe_unused int type##_decode(struct type *data,		\
			const json_t *json, struct sgen_error *error)			\
	{										\
		return codec_decode(&type##_schema, data, json, NULL, error);		\
	}										\
	static inline __maybe_unused struct type type##_copy(const struct type *data)	\
	{										\
		struct type copy;							\
											\
		codec_copy(&type##_schema, &copy, data);				\
		return copy;								\
	}										\
	static inline __maybe_unused void type##_free(struct type *data)		\
	{										\
		codec_free(&type##_schema, data);					\
	}										\
	struct type

#define RECORD_MEMBER(member, type, ...) struct type member;
#define RECORD_FIELD(member, type, ...) \
	{ #member, offsetof(typeof(*record), member), &type##_schema, __VA_ARGS__ },

/* Whoever fills a record sets `present`, for its readers.  The decoder does so too. */
#define DECLARE_RECORD(type, FIELDS)							\
	struct type {									\
		bool present;								\
		FIELDS(RECORD_MEMBER)							\
	};										\
	DECLARE_SCHEMA(type)

#define DEFINE_FIELDS(type, FIELDS, kind)						\
	static const struct field *type##_fields(void)					\
	{										\
		const struct type *record;						\
		static const struct field fields[] = { FIELDS(RECORD_FIELD) {} };	\
											\
		return fields;								\
	}										\
	const struct schema type##_schema = { kind, sizeof(struct type), type##_fields }

#define DEFINE_RECORD(type, FIELDS) DEFINE_FIELDS(type, FIELDS, SCHEMA_RECORD)
#define DEFINE_TUPLE(type, FIELDS) DEFINE_FIELDS(type, FIELDS, SCHEMA_TUPLE)

/* An empty list that is present is [] in JSON. */
#define LIST_MEMBERS(item_type)								\
	item_type *items;								\
	size_t count;									\
	size_t room;									\
	bool present

/*
 * TYPE_append() and TYPE_insert() return a new zeroed item, and may move the others.
 * TYPE_remove() frees one.  TYPE_at() gives an absent item for a place past the end.
 */
#define DECLARE_LIST(type, item)							\
	struct type {									\
		LIST_MEMBERS(struct item);						\
	};										\
	DECLARE_SCHEMA(type);								\
	static inline struct item *type##_insert(struct type *list, size_t place)	\
	{										\
		return codec_insert(&type##_schema, list, place);			\
	}										\
	static inline struct item *type##_append(struct type *list)			\
	{										\
		return type##_insert(list, list->count);				\
	}										\
	static inline void type##_remove(struct type *list, size_t place)		\
	{										\
		codec_remove(&type##_schema, list, place);				\
	}										\
	static inline const struct item *type##_at(const struct type *list, size_t place) \
	{										\
		static const struct item absent;					\
											\
		return place < list->count ? &list->items[place] : &absent;		\
	}										\
	struct type

#define DEFINE_LIST(type, item_type)							\
	const struct schema type##_schema = {						\
		SCHEMA_LIST, sizeof(struct type),					\
		.item = &item_type##_schema,						\
		.item_size = sizeof(struct item_type),					\
	}

/*
 * A map keeps its entries in the order of their making, and is searched in that order.
 * TYPE_get() gives an absent value for a key that it lacks, and TYPE_put() adds one.
 * TYPE_append() returns a new zeroed entry, without the search.
 */
#define DECLARE_MAP(type, item)								\
	struct type##_entry {								\
		struct text key;							\
		struct item value;							\
	};										\
	struct type {									\
		LIST_MEMBERS(struct type##_entry);					\
	};										\
	DECLARE_SCHEMA(type);								\
	static inline struct item *type##_put(struct type *map, const char *key)	\
	{										\
		return codec_put(&type##_schema, map, key);				\
	}										\
	static inline struct type##_entry *type##_append(struct type *map)		\
	{										\
		return codec_insert(&type##_schema, map, map->count);			\
	}										\
	static inline void type##_remove(struct type *map, size_t place)		\
	{										\
		codec_remove(&type##_schema, map, place);				\
	}										\
	static inline const struct item *type##_get(const struct type *map, const char *key) \
	{										\
		static const struct item absent;					\
											\
		return codec_lookup(&type##_schema, map, key) ?: &absent;		\
	}										\
	struct type

#define DEFINE_MAP(type, item_type)							\
	const struct schema type##_schema = {						\
		SCHEMA_MAP, sizeof(struct type),					\
		.item = &item_type##_schema,						\
		.item_size = sizeof(struct type##_entry),				\
		.item_offset = offsetof(struct type##_entry, value),			\
	}

#define DECLARE_ENUM(type, enum_tag)							\
	struct type {									\
		enum enum_tag value;							\
		bool present;								\
	};										\
	DECLARE_SCHEMA(type)

/* @word_array is indexed by the enum. */
#define DEFINE_ENUM(type, word_array)							\
	const struct schema type##_schema = {						\
		SCHEMA_ENUM, sizeof(struct type),					\
		.words = word_array,							\
		.word_count = ARRAY_SIZE(word_array),					\
	}
/* clang-format on */

DECLARE_SCHEMA(integer);
DECLARE_SCHEMA(real);
DECLARE_SCHEMA(boolean);
DECLARE_SCHEMA(text);
DECLARE_LIST(integer_list, integer);
DECLARE_LIST(real_list, real);
DECLARE_LIST(text_list, text);
DECLARE_MAP(count_map, integer);
DECLARE_MAP(text_map, text);

#endif
