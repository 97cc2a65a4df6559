// SPDX-License-Identifier: GPL-2.0
#include "units.h"

/* whole + fraction / denominator, times a power of ten */
struct decimal {
	u64 whole;
	u64 fraction;
	u64 denominator;
	u64 exponent;
};

/* The first spelling of each length is the one that is printed. */
static const struct {
	const char *name;
	u64 ns;
} time_units[] = {
	{ "s", NSEC_PER_SEC },
	{ "ms", NSEC_PER_MSEC },
	{ "us", NSEC_PER_USEC },
	{ "ns", 1 },
	{ "", NSEC_PER_SEC },
	{ "sec", NSEC_PER_SEC },
	{ "second", NSEC_PER_SEC },
	{ "msec", NSEC_PER_MSEC },
	{ "usec", NSEC_PER_USEC },
	{ "\xc2\xb5s", NSEC_PER_USEC },
	{ "m", 60ULL * NSEC_PER_SEC },
	{ "min", 60ULL * NSEC_PER_SEC },
	{ "minute", 60ULL * NSEC_PER_SEC },
	{ "h", 3600ULL * NSEC_PER_SEC },
	{ "hour", 3600ULL * NSEC_PER_SEC },
	{ "d", 86400ULL * NSEC_PER_SEC },
	{ "day", 86400ULL * NSEC_PER_SEC },
};

static const char *const examples[] = {
	[SGEN_UNIT_NUMBER] = "a number, such as 16 or 0x10",
	[SGEN_UNIT_COUNT] = "a count, such as 500 or 10k",
	[SGEN_UNIT_SIZE] = "a size, such as 1472, 64k or 1.5MiB",
	[SGEN_UNIT_TIME] = "a time, such as 10, 500ms or 2m",
	[SGEN_UNIT_RATE] = "a rate, such as 100M, 2.5Gbit/s, 10MB/s or 10kpps",
};

/* Steps over @word, in any case, if the text begins with it. */
static bool take(const char **text, const char *word)
{
	size_t len = strlen(word);

	if (strncasecmp(*text, word, len))
		return false;
	*text += len;
	return true;
}

static int take_digits(const char **text, unsigned int base, u64 *value)
{
	const char *start = *text;

	for (*value = 0; base == 16 ? isxdigit(**text) : isdigit(**text); ++*text) {
		u64 digit = isdigit(**text) ? **text - '0' : tolower(**text) - 'a' + 10;

		if (check_mul_overflow(*value, (u64)base, value) ||
		    check_add_overflow(*value, digit, value))
			return -ERANGE;
	}
	return *text == start ? -EINVAL : 0;
}

static int take_decimal(const char **text, struct decimal *number)
{
	int err;

	err = take_digits(text, 10, &number->whole);
	if (err == -ERANGE)
		return err;
	if (take(text, ".")) {
		for (; isdigit(**text); ++*text) {
			err = 0;
			if (number->denominator > SGEN_QUANTITY_MAX / 10) {
				/* Digits that are dropped still keep it from being whole. */
				number->fraction = number->fraction ?: **text != '0';
				continue;
			}
			number->fraction = number->fraction * 10 + **text - '0';
			number->denominator *= 10;
		}
	}
	if (!err && take(text, "e"))
		err = take_digits(text, 10, &number->exponent);
	return err;
}

/* k, M, G or T in powers of @base; with an "i", always in powers of 1024 */
static u64 take_prefix(const char **text, u64 base)
{
	static const char *const prefixes[] = { "k", "m", "g", "t" };
	u64 factor = 1;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!take(text, prefixes[i]))
			continue;
		if (take(text, "i"))
			base = 1024;
		do {
			factor *= base;
		} while (i--);
		break;
	}
	return factor;
}

static bool take_noun(const char **text, const char *noun)
{
	if (!take(text, noun))
		return false;
	take(text, "s");
	return true;
}

/* Each *_factor() returns 0 for a suffix that it does not know. */
static u64 size_factor(const char *suffix)
{
	u64 factor = take_prefix(&suffix, 1024);

	if (!take_noun(&suffix, "byte"))
		take(&suffix, "b");
	return *suffix ? 0 : factor;
}

static u64 count_factor(const char *suffix)
{
	u64 factor = take_prefix(&suffix, 1000);

	return *suffix ? 0 : factor;
}

static u64 time_factor(const char *suffix)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(time_units); i++) {
		const char *name = time_units[i].name;
		const char *rest = suffix;

		/* Only words have a plural: "ms" is not several "m". */
		if (strlen(name) > 2 ? take_noun(&rest, name) : take(&rest, name))
			if (!*rest)
				return time_units[i].ns;
	}
	return 0;
}

static u64 rate_factor(const char *suffix, u64 *flags)
{
	u64 factor = take_prefix(&suffix, 1000);

	if (!strcasecmp(suffix, "pps")) {
		*flags = SGEN_RATE_PPS;
		return factor;
	}
	/* In capitals throughout, nothing tells bits from bytes. */
	if (!strcmp(suffix, "BPS"))
		return 0;

	if (take_noun(&suffix, "byte")) {
		factor *= 8;
	} else if (!take_noun(&suffix, "bit")) {
		if (*suffix == 'B')
			factor *= 8;
		take(&suffix, "b");
	}
	if (!take(&suffix, "ps") && !take(&suffix, "/sec"))
		take(&suffix, "/s");
	return *suffix ? 0 : factor;
}

static int scale(const struct decimal *number, u64 factor, u64 *value)
{
	u64 part, i;

	for (i = 0; i < number->exponent; i++)
		if (check_mul_overflow(factor, 10ULL, &factor))
			return -ERANGE;
	part = mul_u64_u64_div_u64(number->fraction, factor, number->denominator);
	if (check_mul_overflow(number->whole, factor, value) ||
	    check_add_overflow(*value, part, value))
		return -ERANGE;
	/* 0 often means "no limit", so nothing else may round to it. */
	return number->fraction && (factor == 1 || !*value) ? -EDOM : 0;
}

static int parse(enum sgen_unit unit, const char *text, u64 *value, u64 *flags)
{
	struct decimal number = { .denominator = 1 };
	u64 factor = 0;
	int err;

	if (unit == SGEN_UNIT_NUMBER && take(&text, "0x"))
		err = take_digits(&text, 16, &number.whole);
	else
		err = take_decimal(&text, &number);
	if (err)
		return err;

	text = skip_spaces(text);
	switch (unit) {
	case SGEN_UNIT_NUMBER:
		factor = !*text;
		break;
	case SGEN_UNIT_COUNT:
		factor = count_factor(text);
		break;
	case SGEN_UNIT_SIZE:
		factor = size_factor(text);
		break;
	case SGEN_UNIT_TIME:
		factor = time_factor(text);
		break;
	case SGEN_UNIT_RATE:
		factor = rate_factor(text, flags);
		break;
	}
	return factor ? scale(&number, factor, value) : -EINVAL;
}

int sgen_quantity_parse(enum sgen_unit unit, const char *text, u64 *value, struct sgen_error *error)
{
	u64 parsed = 0, flags = 0;
	int err;

	err = parse(unit, text, &parsed, &flags);
	if (err == -ERANGE || (!err && parsed > SGEN_QUANTITY_MAX))
		return sgen_fail(error, -ERANGE, "'%.40s' is too large", text);
	if (err == -EDOM)
		return sgen_fail(error, -EINVAL, "'%.40s' is not a whole amount", text);
	if (err && strchr(text, ','))
		return sgen_fail(error, err, "'%.40s' has a comma; write 1000 or 1.5", text);
	if (err)
		return sgen_fail(error, err, "'%.40s' is not %s", text, examples[unit]);

	*value = parsed ? parsed | flags : 0;
	return 0;
}

char *sgen_quantity_format(enum sgen_unit unit, u64 value, char text[SGEN_QUANTITY_TEXT])
{
	const char *suffix = "";
	unsigned int i;
	u64 whole, rest;

	if (unit == SGEN_UNIT_RATE && (value & SGEN_RATE_PPS)) {
		value &= ~SGEN_RATE_PPS;
		suffix = "pps";
	}
	for (i = 0; unit == SGEN_UNIT_TIME && !*suffix; i++) {
		whole = div64_u64_rem(value, time_units[i].ns, &rest);
		if (!rest) {
			value = whole;
			suffix = time_units[i].name;
		}
	}
	scnprintf(text, SGEN_QUANTITY_TEXT, "%llu%s", value, suffix);
	return text;
}
