/* SPDX-License-Identifier: GPL-2.0 */
/* The table of iperf3's options, which drives its parser and its help */
#ifndef SGEN_DIALECTS_IPERF3_OPTIONS_H
#define SGEN_DIALECTS_IPERF3_OPTIONS_H

#include "iperf3.h"

#define IPERF3_OPTIONS_MAX 96

enum iperf3_side {
	EITHER,
	SERVER,
	CLIENT,
	SIDES
};

struct taking {
	const struct iperf3_option *option;
	struct iperf3_options *options;
	struct local_host *local;
	struct sgen_error *error;
};

struct iperf3_option {
	enum iperf3_side side;
	char letter;
	const char *name;
	/* What the help calls it; NULL for a switch, and in brackets if it may be left out */
	const char *value;
	const char *help; /* NULL to stay out of the help */
	int (*take)(const struct taking *taking, char *text);
	/* For @take: a place in struct iperf3_options, and a range */
	size_t offset;
	enum sgen_unit unit;
	u64 least;
	u64 most;
	/* The first release lacked it, so it must not spoil the abbreviation of another. */
	bool late;
};

/* It ends with an entry that has no name. */
extern const struct iperf3_option iperf3_option_table[];

static inline struct human iperf3_option_name(const struct iperf3_option *option)
{
	return option->letter ? human_format("-%c", option->letter) :
				human_format("--%s", option->name);
}

#endif
