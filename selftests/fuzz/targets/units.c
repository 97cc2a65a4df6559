// SPDX-License-Identifier: GPL-2.0
/* One text as every kind of quantity */
#include "fuzz.h"

#define UNTOUCHED 12345

/* Up to an exponent or a suffix */
static bool has_only_zeros(const char *text)
{
	return strspn(text, "0.") == strspn(text, "0123456789.");
}

static void fuzz_units(char *input, size_t len)
{
	char text[SGEN_QUANTITY_TEXT];
	struct sgen_error error;
	enum sgen_unit unit;
	u64 value, again;

	for (unit = SGEN_UNIT_NUMBER; unit <= SGEN_UNIT_RATE; unit++) {
		value = UNTOUCHED;
		if (explained(sgen_quantity_parse(unit, input, &value, &error), &error)) {
			expect(value == UNTOUCHED);
			continue;
		}
		expect(unit == SGEN_UNIT_RATE || value <= SGEN_QUANTITY_MAX);
		/* 0 often means "no limit". */
		expect(value || has_only_zeros(input));
		sgen_quantity_format(unit, value, text);
		expect(!sgen_quantity_parse(unit, text, &again, &error) && again == value);
	}
}

TARGET(units)
