// SPDX-License-Identifier: GPL-2.0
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

void write_json(const json_t *object, bool on_one_line, FILE *out)
{
	json_dumpf(object, out,
		   (on_one_line ? JSON_COMPACT : JSON_INDENT(2)) | JSON_REAL_PRECISION(12));
	putc('\n', out);
}

void print_json(const json_t *object, bool on_one_line)
{
	write_json(object, on_one_line, stdout);
	fflush(stdout);
}
