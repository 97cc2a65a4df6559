// SPDX-License-Identifier: GPL-2.0
/* nttcp's flags, on the command line and on the wire.  They cannot be clustered. */
#include "dialects/markers.h"
#include "nttcp.h"

#define AT(field) offsetof(struct nttcp_options, field)

static const struct nttcp_flag {
	char letter;
	enum {
		ON,
		OFF,
		NUMBER,
		TEXT
	} kind;
	size_t offset;
	enum sgen_unit unit;
	u64 most;
} nttcp_flags[] = {
	{ 't', ON, AT(transmits) },
	{ 'r', OFF, AT(transmits) },
	{ 'u', ON, AT(udp) },
	{ 'T', ON, AT(title) },
	{ 'v', ON, AT(verbose) },
	{ 'D', ON, AT(nodelay) },
	{ 'c', ON, AT(compares) },
	{ 's', ON, AT(continuous) },
	{ 'i', ON, AT(serves) },
	{ 'V', ON, AT(version) },
	{ 'l', NUMBER, AT(length), SGEN_UNIT_SIZE, SGEN_SIZE_MAX },
	{ 'n', NUMBER, AT(count), SGEN_UNIT_COUNT, 999999999 },
	{ 'x', NUMBER, AT(total), SGEN_UNIT_SIZE, SGEN_LIMIT_MAX },
	{ 'g', NUMBER, AT(gap_us), SGEN_UNIT_COUNT, 9999999 },
	{ 'w', NUMBER, AT(window_kib), SGEN_UNIT_COUNT, SZ_512M / 1024 },
	{ 'p', NUMBER, AT(port), SGEN_UNIT_COUNT, U16_MAX },
	{ 'N', NUMBER, AT(number), SGEN_UNIT_COUNT, 9 },
	{ 'f', TEXT, AT(format) },
	{ 'S', TEXT, AT(seed) },
	{},
};

void nttcp_options_init(struct nttcp_options *options)
{
	*options = (struct nttcp_options){
		.transmits = true,
		.length = 4096,
		.count = 2048,
		.number = 1,
		.format = "%9b%8.2rt%8.2ct%12.4rbr%12.4cbr%8c%10.2rcr%10.1ccr",
	};
}

/* Returns how many words it took. */
static int take_flag(struct nttcp_options *options, char **words, struct sgen_error *error)
{
	const struct nttcp_flag *flag = nttcp_flags;
	const char name[] = { '-', words[0][1], '\0' }, *value;
	void *field;

	while (flag->letter && flag->letter != name[1])
		flag++;
	if (!flag->letter)
		return sgen_fail(error, -EINVAL, "%.40s is not supported; see --help", words[0]);
	if (!strchr("ipvV", flag->letter))
		options->transfer_flag = flag->letter;
	field = (char *)options + flag->offset;
	if (flag->kind == ON || flag->kind == OFF) {
		*(bool *)field = flag->kind == ON;
		if (words[0][2])
			return sgen_fail(error, -EINVAL, "%.40s: give each flag a word of its own",
					 words[0]);
		return 1;
	}
	value = words[0][2] ? words[0] + 2 : words[1];
	if (!value || !*value)
		return sgen_fail(error, -EINVAL, "%s needs a value", name);
	if (flag->kind == TEXT)
		*(const char **)field = value;
	else if (flag_number(name, value, flag->unit, 1, flag->most, field, error))
		return error->code;
	if (flag->letter == 'l' || flag->letter == 'n')
		options->count_is_fixed = flag->letter == 'n';
	return words[0][2] ? 1 : 2;
}

int nttcp_options_parse(struct nttcp_options *options, char **words, struct sgen_error *error)
{
	int count = 0, taken;

	for (; words[count] && words[count][0] == '-'; count += taken) {
		taken = take_flag(options, words + count, error);
		if (taken < 0)
			return taken;
	}
	return count;
}

int nttcp_options_settle(struct nttcp_options *options, struct sgen_error *error)
{
	if (options->total && options->count_is_fixed)
		options->length = options->total / options->count;
	else if (options->total)
		options->count = options->total / options->length;
	if (!options->length || !options->count || options->length > SGEN_SIZE_MAX)
		return sgen_fail(error, -ERANGE, "-x: that comes to %llu buffers of %llu bytes",
				 options->count, options->length);
	if (options->udp && options->length <= MARKER_SIZE)
		return sgen_fail(error, -ERANGE, "-l: a datagram of %llu bytes would be a marker",
				 options->length);
	options->compares |= options->seed || options->continuous;
	options->continuous |= options->compares && !options->udp;
	return nttcp_format_check(options->format, error);
}

void nttcp_split(char *text, const char *separators, char *words[NTTCP_WORDS])
{
	int count = 0;
	char *to;

	for (text += strspn(text, separators); *text && count < NTTCP_WORDS - 1;
	     text += strspn(text, separators)) {
		words[count++] = text;
		for (to = text; *text && !strchr(separators, *text); *to++ = *text++)
			text += *text == '\\' && text[1];
		text += !!*text;
		*to = '\0';
	}
	words[count] = NULL;
}

static void add_word(FILE *line, const char *word)
{
	for (fputc('@', line); *word; word++)
		fprintf(line, "%s%c", strchr("@\\", *word) ? "\\" : "", *word);
}

int nttcp_request(const struct nttcp_options *options, char **early, char **late,
		  char line[NTTCP_LINE + 1], struct sgen_error *error)
{
	FILE *out = fmemopen(line, NTTCP_LINE + 1, "w");

	if (!out)
		return sgen_fail_errno(error, -errno, "cannot put the request together");
	fprintf(out, "nttcp@%s", options->transmits ? "-r" : options->nodelay ? "-t@-D" : "-t");
	while (*early)
		add_word(out, *early++);
	fprintf(out, "@-l%llu@-n%llu%s%s%s%s@-f", options->length, options->count,
		options->udp ? "@-u" : "", options->verbose ? "@-v" : "",
		options->compares ? "@-c" : "", options->continuous ? "@-s" : "");
	add_word(out, options->format);
	if (options->seed) {
		add_word(out, "-S");
		add_word(out, options->seed);
	}
	if (options->gap_us)
		fprintf(out, "@-g%llu", options->gap_us);
	add_word(out, "-N1");
	while (*late)
		add_word(out, *late++);
	fputc('\n', out);
	fclose(out);
	line[NTTCP_LINE] = '\0';
	if (strlen(line) == NTTCP_LINE || strchr(line, '\n')[1])
		return sgen_fail(error, -E2BIG,
				 "the options must make one line of less than %d bytes",
				 NTTCP_LINE);
	return 0;
}
