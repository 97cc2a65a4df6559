// SPDX-License-Identifier: GPL-2.0
/* nttcp's result line, to the user's format */
#include "nttcp.h"

#define WIDEST 30
#define BYTES_PER_MBIT 125000

enum column_id {
	CCR,
	CBR,
	CT,
	RCR,
	RBR,
	RT,
	LENGTH,
	BUFFERS,
	BYTES,
	CALLS,
	COLUMNS
};

/* The first that matches counts, so the long names come first. */
static const struct {
	const char *letters;
	const char *title;
} columns[COLUMNS] = {
	[CCR] = { "ccr", "CPU-C/s" },  [CBR] = { "cbr", "CPU-MBit/s" },	 [CT] = { "ct", "CPU s" },
	[RCR] = { "rcr", "Real-C/s" }, [RBR] = { "rbr", "Real-MBit/s" }, [RT] = { "rt", "Real s" },
	[LENGTH] = { "l", "BufLen" },  [BUFFERS] = { "n", "BufCnt" },	 [BYTES] = { "b", "Bytes" },
	[CALLS] = { "c", "Calls" },
};

struct conversion {
	enum column_id column;
	int width;
	int precision;
};

/* @text follows a '%'.  Returns what follows the field, or NULL if it is none. */
static const char *read_field(const char *text, struct conversion *field)
{
	char *rest;
	long width = strtol(text, &rest, 10), precision = 0;

	if (*rest == '.')
		precision = strtol(rest + 1, &rest, 10);
	field->width = clamp_t(long, width, -WIDEST, WIDEST);
	field->precision = clamp_t(long, precision, 0, WIDEST);
	for (field->column = 0; field->column < COLUMNS; field->column++) {
		const char *letters = columns[field->column].letters;

		if (!strncmp(rest, letters, strlen(letters)))
			return rest + strlen(letters);
	}
	return NULL;
}

int nttcp_format_check(const char *format, struct sgen_error *error)
{
	struct conversion field;

	while ((format = strchr(format, '%')))
		if (!read_field(++format, &field))
			return sgen_fail(error, -EINVAL,
					 "-f: '%%%.20s' is not one of the fields l n b c rt ct rbr cbr rcr ccr",
					 format);
	return 0;
}

static void print_field(FILE *out, const struct conversion *field,
			const struct nttcp_figures *figures)
{
	double megabits = (double)figures->bytes / BYTES_PER_MBIT;
	const double reals[] = {
		[CCR] = figures->calls / figures->cpu_seconds,
		[CBR] = megabits / figures->cpu_seconds,
		[CT] = figures->cpu_seconds,
		[RCR] = figures->calls / figures->real_seconds,
		[RBR] = megabits / figures->real_seconds,
		[RT] = figures->real_seconds,
	};
	const u64 counts[] = {
		[LENGTH] = figures->length,
		[BUFFERS] = figures->buffers,
		[BYTES] = figures->bytes,
		[CALLS] = figures->calls,
	};

	if (field->column < LENGTH)
		fprintf(out, "%*.*f", field->width, field->precision, reals[field->column]);
	else
		fprintf(out, "%*.*llu", field->width, field->precision ?: 1, counts[field->column]);
}

void nttcp_print_row(FILE *out, char tag, const char *format, const struct nttcp_figures *figures)
{
	struct conversion field;

	fputc(tag, out);
	while (*format) {
		if (*format != '%') {
			fputc(figures ? *format : ' ', out);
			format++;
			continue;
		}
		format = read_field(format + 1, &field);
		if (figures)
			print_field(out, &field, figures);
		else
			fprintf(out, "%*s", field.width, columns[field.column].title);
	}
	fputc('\n', out);
	fflush(out);
}
