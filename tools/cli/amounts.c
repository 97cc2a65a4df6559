// SPDX-License-Identifier: GPL-2.0
#include "amounts.h"

#define TIMES_MAX 10000

static int quantity(const struct flag *flag, const char *text, u64 least, u64 most, u64 *value,
		    struct sgen_error *error)
{
	char low[SGEN_QUANTITY_TEXT], high[SGEN_QUANTITY_TEXT], copy[SGEN_SETTING_TEXT];
	struct sgen_error cause;

	strscpy(copy, text, sizeof(copy));
	if (sgen_quantity_parse(flag->unit, strim(copy), value, &cause))
		return sgen_fail(error, cause.code, "%s: %s", flag->name, cause.text);
	if (*value & SGEN_RATE_PPS)
		return sgen_fail(error, -EINVAL, "%s: give it in bits a second, not in pps",
				 flag->name);
	if (*value < least || *value > most)
		return sgen_fail(error, -ERANGE, "%s: '%.40s' is outside the range %s to %s",
				 flag->name, text, sgen_quantity_format(flag->unit, least, low),
				 sgen_quantity_format(flag->unit, most, high));
	return 0;
}

int take_amount(struct options *options, const struct flag *flag, const char *text,
		struct sgen_error *error)
{
	return quantity(flag, text, 0, SGEN_TIME_MAX, field_of(options, flag), error);
}

int take_limit(struct options *options, const struct flag *flag, const char *text,
	       struct sgen_error *error)
{
	return quantity(flag, text, 1, SGEN_TIME_MAX, field_of(options, flag), error);
}

int take_silence(struct options *options, const struct flag *flag, const char *text,
		 struct sgen_error *error)
{
	if (take_limit(options, flag, text, error))
		return error->code;
	if (options->timeout_ns < CONTROL_SILENCE_LEAST_NS)
		return sgen_fail(error, -ERANGE, "timeout: the shortest is 2s");
	return 0;
}

int take_times(struct options *options, const struct flag *flag, const char *text,
	       struct sgen_error *error)
{
	return quantity(flag, text, 1, TIMES_MAX, field_of(options, flag), error);
}

int take_interval(struct options *options, const struct flag *flag, const char *text,
		  struct sgen_error *error)
{
	u64 *interval_ns = &options->test.interval_ns;

	if (take_amount(options, flag, text, error))
		return error->code;
	if (*interval_ns && *interval_ns < SHORTEST_INTERVAL_NS)
		return sgen_fail(error, -ERANGE, "interval: the shortest is 10ms, and 0 is none");
	return 0;
}

int take_port(struct options *options, const struct flag *flag, const char *text,
	      struct sgen_error *error)
{
	u64 port;

	if (quantity(flag, text, 0, U16_MAX, &port, error))
		return error->code;
	options->port = port;
	return 0;
}

int take_ports(struct options *options, const struct flag *flag, const char *text,
	       struct sgen_error *error)
{
	char copy[SGEN_SETTING_TEXT], *rest = copy;
	u64 first, last;

	strscpy(copy, text, sizeof(copy));
	if (quantity(flag, strsep(&rest, "-:"), 1, U16_MAX, &first, error) ||
	    quantity(flag, rest ?: copy, first, U16_MAX, &last, error))
		return error->code;
	options->test.ports = (struct port_range){ first, last };
	return 0;
}

int take_threshold(struct options *options, const struct flag *flag, const char *text,
		   struct sgen_error *error)
{
	u64 value;

	if (quantity(flag, text, 0, SGEN_QUANTITY_MAX, &value, error))
		return error->code;
	*(double *)field_of(options, flag) = value;
	return 0;
}

int take_percent(struct options *options, const struct flag *flag, const char *text,
		 struct sgen_error *error)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || !(value >= 0 && value <= 100) || end[strspn(end, " %")])
		return sgen_fail(error, -EINVAL,
				 "%s: '%.40s' is not a percentage, such as 0 or 0.1%%", flag->name,
				 text);
	*(double *)field_of(options, flag) = value;
	return 0;
}

/* Neither end of the scale would ever give an answer. */
int take_inner_percent(struct options *options, const struct flag *flag, const char *text,
		       struct sgen_error *error)
{
	const double *value = field_of(options, flag);
	double least = flag->target == offsetof(struct options, confidence_percent) ? 50 : 0.01;

	if (take_percent(options, flag, text, error))
		return error->code;
	if (*value < least || *value > 99.99)
		return sgen_fail(error, -ERANGE, "%s: '%.40s' is outside the range %g%% to 99.99%%",
				 flag->name, text, least);
	return 0;
}
