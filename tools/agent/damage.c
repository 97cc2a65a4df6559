// SPDX-License-Identifier: GPL-2.0
#include "damage.h"
#include "lib/human.h"

void damage_add_checksum_errors(struct sgen_stats *stats, const struct sgen_settings *settings,
				u64 errors)
{
	const u64 *value = stats->value;

	if (settings->protocol != SGEN_UDP || settings->checksum == SGEN_CHECKSUM_BAD ||
	    !sgen_stats_has(stats, SGEN_STAT_LOST))
		return;
	/* The module adds its own to the stack's, unless it took them before the stack. */
	if (settings->datapath != SGEN_DATAPATH_DRIVER)
		errors -= min(errors, value[SGEN_STAT_CHECKSUM_ERRORS]);
	/* The stack's counter has other sockets' too.  But if markers were hit, lost is too low. */
	if (!value[SGEN_STAT_TAIL_UNKNOWN])
		errors = min(errors, value[SGEN_STAT_LOST] -
					     min(value[SGEN_STAT_LOST], value[SGEN_STAT_CORRUPT]));
	sgen_stats_add(stats, SGEN_STAT_CHECKSUM_ERRORS, errors);
	sgen_stats_add(stats, SGEN_STAT_CORRUPT, errors);
}

static struct human amounts(const struct sgen_stats *stats)
{
	u64 caught = stats->value[SGEN_STAT_CHECKSUM_ERRORS];
	u64 resized = stats->value[SGEN_STAT_TRUNCATED];
	u64 changed = stats->value[SGEN_STAT_CORRUPT] - caught - resized;
	const char *unit = sgen_stats_has(stats, SGEN_STAT_DATAGRAMS) ? "datagrams" : "bytes";
	struct human text = {};

	if (changed)
		text = human_format("%llu %s were not as the payload setting says", changed, unit);
	if (resized)
		text = human_format("%.80s%s%llu datagrams were truncated or padded", text.text,
				    *text.text ? ", " : "", resized);
	if (caught)
		text = human_format("%.140s%s%llu datagrams had checksum errors", text.text,
				    *text.text ? ", " : "", caught);
	return text;
}

int damage_explain(const struct sgen_stats *stats, struct sgen_error *error)
{
	struct human datagram = {}, bytes = {};

	if (!sgen_stats_has(stats, SGEN_STAT_DAMAGE_STREAM))
		return sgen_fail(error, -EBADMSG, "%s", amounts(stats).text);
	if (sgen_stats_has(stats, SGEN_STAT_DAMAGE_SEQUENCE))
		datagram = human_format(", datagram %llu", stats->value[SGEN_STAT_DAMAGE_SEQUENCE]);
	if (sgen_stats_has(stats, SGEN_STAT_DAMAGE_EXPECTED))
		bytes = human_format(", expected %s", stats->name[SGEN_STAT_DAMAGE_EXPECTED]);
	if (sgen_stats_has(stats, SGEN_STAT_DAMAGE_GOT))
		bytes = human_format("%.32s, got %s", bytes.text,
				     stats->name[SGEN_STAT_DAMAGE_GOT]);
	return sgen_fail(error, -EBADMSG, "%s; first in stream %llu%s, at offset %llu%s",
			 amounts(stats).text, stats->value[SGEN_STAT_DAMAGE_STREAM], datagram.text,
			 stats->value[SGEN_STAT_DAMAGE_OFFSET], bytes.text);
}
