// SPDX-License-Identifier: GPL-2.0
#include "lib/os.h"
#include "sentence.h"

void text_vappend(struct text *text, const char *separator, const char *format, va_list arguments)
{
	char *joined;
	size_t len;
	FILE *stream = memory_stream(&joined, &len);

	if (*text_of(*text))
		fprintf(stream, "%s%s", text->chars, separator);
	vfprintf(stream, format, arguments);
	fclose(stream);
	text_free(text);
	*text = text_mended(joined);
	free(joined);
}

void text_append(struct text *text, const char *separator, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	text_vappend(text, separator, format, arguments);
	va_end(arguments);
}
