/* SPDX-License-Identifier: GPL-2.0 */
/* The options that are not simply a setting under its own name */
#ifndef SGEN_CLI_FLAGS_H
#define SGEN_CLI_FLAGS_H

#include "commands.h"

#define FLAGS_MAX 128

struct flag {
	char letter;
	const char *name;
	const char *value; /* what it is called in the help; NULL for a switch */
	unsigned int commands;
	const char *help;
	int (*take)(struct options *options, const struct flag *flag, const char *text,
		    struct sgen_error *error);
	/* For @take: a setting, an offset in struct options, or a value */
	size_t target;
	enum sgen_unit unit;
	const char *implies;
	bool sweeps; /* --sweep takes its name, as it does a setting's */
};

/* It ends with an entry that has no @take. */
extern const struct flag flags[];

bool takes_setting(const struct command *command, enum sgen_setting_id id);
/* The setting that @flag is another name for; else SGEN_SETTINGS */
enum sgen_setting_id flag_setting(const struct flag *flag);
/* What @flag was last given, in one spelling; @text is how the user wrote it. */
const char *flag_value(struct options *options, const struct flag *flag, const char *text,
		       char room[SGEN_SETTING_TEXT]);
int options_set(struct options *options, enum sgen_setting_id id, const char *text,
		struct sgen_error *error);

#endif
