// SPDX-License-Identifier: GPL-2.0
#include "core/settings.h"
#include "dscp.h"

#define DSCP_MAX 63

/* The last three are the TOS bits of RFC 1349, which iperf3 and ssh also take. */
static const struct sgen_word names[] = {
	{ "cs0", 0 },	     { "cs1", 8 },	   { "cs2", 16 },
	{ "cs3", 24 },	     { "cs4", 32 },	   { "cs5", 40 },
	{ "cs6", 48 },	     { "cs7", 56 },	   { "af11", 10 },
	{ "af12", 12 },	     { "af13", 14 },	   { "af21", 18 },
	{ "af22", 20 },	     { "af23", 22 },	   { "af31", 26 },
	{ "af32", 28 },	     { "af33", 30 },	   { "af41", 34 },
	{ "af42", 36 },	     { "af43", 38 },	   { "ef", 46 },
	{ "va", 44 },	     { "le", 1 },	   { "lowdelay", 4 },
	{ "throughput", 2 }, { "reliability", 1 }, {},
};

int dscp_parse(const char *text, u64 *tos, struct sgen_error *error)
{
	const struct sgen_word *word = names;
	char copy[SGEN_SETTING_TEXT], *name;
	struct sgen_error ignored;
	u64 code;

	strscpy(copy, text, sizeof(copy));
	name = strim(copy);
	while (word->name && strcasecmp(name, word->name))
		word++;
	code = word->value;
	if (!word->name &&
	    (sgen_quantity_parse(SGEN_UNIT_NUMBER, name, &code, &ignored) || code > DSCP_MAX))
		return sgen_fail(error, -EINVAL,
				 "--dscp: '%.40s' is not 0 to 63, EF, VA, LE, CS0 to CS7, or AF11 to AF43",
				 text);
	*tos = code << 2;
	return 0;
}
