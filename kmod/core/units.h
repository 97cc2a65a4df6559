/* SPDX-License-Identifier: GPL-2.0 */
/* Quantities as people write them: 64k, 2.5Gbit/s, 500ms */
#ifndef SGEN_CORE_UNITS_H
#define SGEN_CORE_UNITS_H

#include "error.h"

enum sgen_unit {
	SGEN_UNIT_NUMBER, /* decimal or 0x hexadecimal, no suffix */
	SGEN_UNIT_COUNT,
	SGEN_UNIT_SIZE, /* bytes */
	SGEN_UNIT_TIME, /* nanoseconds */
	SGEN_UNIT_RATE, /* bit/s, or messages a second with SGEN_RATE_PPS set */
};

#define SGEN_QUANTITY_MAX (BIT_ULL(63) - 1)
#define SGEN_RATE_PPS BIT_ULL(63)
#define SGEN_QUANTITY_TEXT 28

int sgen_quantity_parse(enum sgen_unit unit, const char *text, u64 *value,
			struct sgen_error *error);
/* Returns @text, which then parses back to exactly @value. */
char *sgen_quantity_format(enum sgen_unit unit, u64 value, char text[SGEN_QUANTITY_TEXT]);

#endif
