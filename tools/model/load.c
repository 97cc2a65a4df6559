// SPDX-License-Identifier: GPL-2.0
/* The one reader of saved results, for diff and for report */
#include <fcntl.h>
#include <iconv.h>

#include "json.h"
#include "store.h"

#define UTF8_BOM "\xef\xbb\xbf"
#define SPACE " \t\r\n"

static const struct {
	const char *magic;
	const char *what;
} other_formats[] = {
	{ "\x1f\x8b", "compressed with gzip; unpack it first" },
	{ "\xfd\x37zXZ", "compressed with xz; unpack it first" },
	{ "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first" },
	{ "BZh", "compressed with bzip2; unpack it first" },
	{ "PK\x03\x04", "a zip archive; unpack it first" },
	{ "run,complete,", "CSV, which lacks most of a result; use --save or -J" },
	{ "KTAP", "KTAP, which lacks most of a result; use --save or -J" },
	{ "<", "HTML or XML, not the JSON that --save writes" },
};

static bool begins(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static int too_large(struct sgen_error *error)
{
	return sgen_fail(error, -EFBIG, "it is larger than the limit of %d MiB",
			 RESULT_BYTES_MAX / SZ_1M);
}

int results_check_limits(const char *text, size_t len, struct sgen_error *error)
{
	long depth = 0, values = 0;
	bool quoted = false;
	size_t i;

	if (len > RESULT_BYTES_MAX)
		return too_large(error);
	for (i = 0; i < len; i++) {
		if (text[i] == '"')
			quoted = !quoted;
		else if (quoted)
			i += text[i] == '\\';
		else if (text[i] == '[' || text[i] == '{')
			depth++;
		else if (text[i] == ']' || text[i] == '}')
			depth--;
		values += !quoted && (text[i] == ',' || text[i] == '[' || text[i] == '{');
		if (depth > RESULT_DEPTH_MAX)
			return sgen_fail(error, -E2BIG, "it is nested deeper than the limit of %d",
					 RESULT_DEPTH_MAX);
		if (values > RESULT_VALUES_MAX)
			return sgen_fail(error, -E2BIG, "it has more values than the limit of %d",
					 RESULT_VALUES_MAX);
	}
	return 0;
}

static size_t line_at(const char *text, const char *place)
{
	size_t line = 1;

	for (; text < place; text++)
		line += *text == '\n';
	return line;
}

/* The parser began at @start, and @text ends with its first NUL. */
static int refuse_syntax(const char *text, const char *start, const json_error_t *syntax,
			 struct sgen_error *error)
{
	size_t line = line_at(text, start) + max(syntax->line, 1) - 1;
	const char *rest = start + syntax->position;

	if (*start != '{')
		return sgen_fail(error, -EBADMSG, "line %zu is not JSON: '%.*s'", line,
				 (int)min_t(size_t, strcspn(start, "\r\n"), 40), start);
	if (json_error_code(syntax) == json_error_premature_end_of_input || !*rest)
		return sgen_fail(error, -EBADMSG, "it is cut short, at line %zu", line);
	if (json_error_code(syntax) == json_error_invalid_utf8)
		return sgen_fail(error, -EBADMSG, "line %zu is not UTF-8; save the file as UTF-8",
				 line);
	if (json_error_code(syntax) == json_error_null_character)
		return sgen_fail(error, -EBADMSG, "line %zu has a NUL character in a text", line);
	return sgen_fail(error, -EBADMSG, "it is damaged at line %zu: %s", line, syntax->text);
}

static int add_document(json_t *all, json_t *document, struct sgen_error *error)
{
	json_t *run;
	size_t i;

	/* --json-stream's last line repeats all that came before it. */
	if (!strcmp(word(document, "event"), "interval"))
		return 0;
	if (results_check_shape(document, error))
		return error->code;
	json_array_foreach(json_object_get(document, "runs"), i, run)
		if (!has(run, "complete"))
			json_object_set_new(run, "complete",
					    json_boolean(!*word(document, "error")));
	json_array_extend(member(all, "runs", json_array), json_object_get(document, "runs"));
	json_array_extend(member(all, "failures", json_array),
			  json_object_get(document, "failures"));
	if (has(document, "comparison"))
		json_array_append(member(all, "comparisons", json_array),
				  json_object_get(document, "comparison"));
	if (*word(document, "error"))
		json_array_append(member(all, "errors", json_array),
				  json_object_get(document, "error"));
	return 0;
}

/*
 * Files that were joined with cat may each have brought a byte order mark, output
 * that was redirected may have sockgen's messages, and a paste its Markdown fence.
 */
static const char *skip_filler(const char *text)
{
	for (;;) {
		text += strspn(text, SPACE);
		if (begins(text, UTF8_BOM))
			text += strlen(UTF8_BOM);
		else if (begins(text, "sockgen: ") || begins(text, "```"))
			text += strcspn(text, "\r\n");
		else
			return text;
	}
}

static int add_documents(json_t *all, const char *text, size_t len, struct sgen_error *error)
{
	const char *next = skip_filler(text);
	json_error_t syntax;
	json_t *document;
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(other_formats); i++)
		if (begins(next, other_formats[i].magic))
			return sgen_fail(error, -EBADMSG, "it is %s", other_formats[i].what);
	if (strlen(text) < len)
		return sgen_fail(error, -EBADMSG,
				 "line %zu has NUL bytes: it is not text, or a crash damaged it",
				 line_at(text, text + strlen(text)));
	if (!*next)
		return sgen_fail(error, -EBADMSG, "it %s",
				 strstr(text, "sockgen: ") ? "has only messages" : "is empty");
	for (err = results_check_limits(text, len, error); !err && *next;
	     next = skip_filler(next + syntax.position)) {
		document = json_loadb(next, text + len - next,
				      JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &syntax);
		if (!document)
			return refuse_syntax(text, next, &syntax, error);
		err = add_document(all, document, error);
		json_decref(document);
	}
	if (!err && !has(all, "runs"))
		return sgen_fail(error, -EBADMSG, "it is cut short: it has only intervals");
	return err;
}

/* Windows writes UTF-16 where a shell's output is sent to a file. */
static const char *wide_encoding(const char *text, size_t len)
{
	if (len >= 2 && (begins(text, "\xff\xfe") || (*text == '{' && !text[1])))
		return "UTF-16LE";
	if (len >= 2 && (begins(text, "\xfe\xff") || (!*text && text[1] == '{')))
		return "UTF-16BE";
	return NULL;
}

static int add_wide_documents(json_t *all, const char *text, size_t len, struct sgen_error *error)
{
	iconv_t converter = iconv_open("UTF-8", wide_encoding(text, len));
	size_t room = len / 2 * 3;
	char *narrow, *end;
	int err;

	if (converter == (iconv_t)-1)
		return sgen_fail(error, -EBADMSG, "it is UTF-16; save the file as UTF-8");
	narrow = allocate(room + 1);
	end = narrow;
	if (iconv(converter, (char **)&text, &len, &end, &room) == (size_t)-1)
		err = sgen_fail(error, -EBADMSG, "its UTF-16 is damaged or cut short, at line %zu",
				line_at(narrow, end));
	else
		err = add_documents(all, narrow, end - narrow, error);
	iconv_close(converter);
	free(narrow);
	return err;
}

json_t *results_parse(const char *text, size_t len, struct sgen_error *error)
{
	json_t *all = json_object();

	if (!(wide_encoding(text, len) ? add_wide_documents : add_documents)(all, text, len, error))
		return all;
	json_decref(all);
	return NULL;
}

json_t *results_load(const char *path, struct sgen_error *error)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	struct sgen_error cause;
	json_t *all = NULL;
	size_t len;
	char *text = fd < 0 ? NULL : file_read(fd, RESULT_BYTES_MAX, &len);

	if (text)
		all = results_parse(text, len, &cause);
	else if (errno == EFBIG)
		too_large(&cause);
	else
		sgen_fail(&cause, -errno, "%s", strerror(errno));
	if (!all)
		sgen_fail(error, cause.code, "cannot read '%.100s': %s", path, cause.text);
	if (fd >= 0)
		close(fd);
	free(text);
	return all;
}
