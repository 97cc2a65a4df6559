// SPDX-License-Identifier: GPL-2.0
/* The one reader of saved results, for diff and for report */
#include <fcntl.h>
#include <iconv.h>

#include "json.h"
#include "store.h"

#define UTF8_BOM "\xef\xbb\xbf"
#define SPACE " \t\r\n"

struct reader {
	struct saved_file *file;
	size_t room; /* for the decoder's lists */
	struct sgen_error *error;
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

static int check_version(const json_t *json, struct sgen_error *error)
{
	double version = figure(json, "version");

	if (has(json, "runs") && json_is_string(json_object_get(json, "version")))
		return sgen_fail(error, -EBADMSG, "it is damaged: .version is text, not a number");
	if (version > FORMAT_VERSION)
		return sgen_fail(error, -EBADMSG,
				 "it has format version %g, and this sockgen reads up to %d; upgrade",
				 version, FORMAT_VERSION);
	if (version < 1 || !has(json, "runs"))
		return sgen_fail(error, -EBADMSG,
				 "it is JSON, but not a sockgen result: it has no %s",
				 version < 1 ? "version number" : "runs");
	return 0;
}

static int add_document(struct reader *reader, const json_t *json)
{
	struct saved_file *file = reader->file;
	struct document document;
	struct qualification *found = &document.qualification;
	struct sgen_error cause;
	struct run *run;
	size_t i;

	/* --json-stream's last line repeats all that came before it. */
	if (!strcmp(word(json, "event"), "interval"))
		return 0;
	if (check_version(json, reader->error))
		return reader->error->code;
	if (codec_decode(&document_schema, &document, json, &reader->room, &cause))
		return sgen_fail(reader->error, cause.code, "it is damaged: %s", cause.text);
	file->present = true;
	for_each_item(run, &document.runs) {
		if (!run->complete.present)
			run->complete = boolean_of(!*text_of(document.error));
		*run_list_append(&file->runs) = move_out(run);
	}
	for (i = 0; i < document.failures.count; i++)
		*failure_list_append(&file->failures) = move_out(&document.failures.items[i]);
	if (document.comparison.present)
		*comparison_list_append(&file->comparisons) = move_out(&document.comparison);
	if (found->present)
		*qualification_list_append(&file->qualifications) = move_out(found);
	if (*text_of(document.error))
		*text_list_append(&file->errors) = move_out(&document.error);
	document_free(&document);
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

static int add_documents(struct saved_file *file, const char *text, size_t len,
			 struct sgen_error *error)
{
	struct reader reader = { file, DECODED_BYTES_MAX, error };
	const char *next = skip_filler(text);
	json_error_t syntax;
	json_t *document;
	int err;

	if (begins(next, "run,complete,") || begins(next, "KTAP") || begins(next, "TAP version"))
		return sgen_fail(error, -EBADMSG,
				 "it is %s, which lacks most of a result; use --save or -J",
				 *next == 'r' ? "CSV" :
				 *next == 'K' ? "KTAP" :
						"TAP");
	if (strlen(text) < len)
		return sgen_fail(error, -EBADMSG,
				 "line %zu has NUL bytes: it is compressed or not text, or a crash damaged it",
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
		err = add_document(&reader, document);
		json_decref(document);
	}
	if (!err && !file->present)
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

static int add_wide_documents(struct saved_file *file, const char *text, size_t len,
			      struct sgen_error *error)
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
		err = add_documents(file, narrow, end - narrow, error);
	iconv_close(converter);
	free(narrow);
	return err;
}

int results_parse(struct saved_file *file, const char *text, size_t len, struct sgen_error *error)
{
	int err;

	*file = (struct saved_file){};
	err = wide_encoding(text, len) ? add_wide_documents(file, text, len, error) :
					 add_documents(file, text, len, error);
	if (err)
		saved_file_free(file);
	return err;
}

int results_load(struct saved_file *file, const char *path, struct sgen_error *error)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO), err;
	struct sgen_error cause;
	size_t len;
	char *text = fd < 0 ? NULL : file_read(fd, RESULT_BYTES_MAX, &len);

	*file = (struct saved_file){};
	if (text)
		err = results_parse(file, text, len, &cause);
	else if (errno == EFBIG)
		err = too_large(&cause);
	else
		err = sgen_fail(&cause, -errno, "%s", strerror(errno));
	if (err)
		sgen_fail(error, err, "cannot read '%.100s': %s", path, cause.text);
	else
		file->name = text_mended(path);
	if (fd >= 0)
		close(fd);
	free(text);
	return err;
}
