/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands, and the command line that they share */
#ifndef SGEN_COMMANDS_H
#define SGEN_COMMANDS_H

#include <jansson.h>

#include "core/settings.h"
#include "engines/engine.h"
#include "tool.h"

/* Groups of options, which a command takes or refuses as a whole */
enum {
	TAKES_JSON = BIT(0),
	TAKES_SETTINGS = BIT(1),
	TAKES_ENDPOINT = BIT(2), /* the settings that say who connects */
	TAKES_TIMEOUT = BIT(3),
};

struct options {
	struct sgen_settings settings;
	/* These may hold host names, so they are kept as they were written. */
	const char *connect;
	const char *listen;
	const char *bind;
	int family; /* AF_UNSPEC, or what -4 or -6 asked for */
	int port; /* -1 without -p */
	bool rate_per_stream;
	enum engine_choice engine;
	u64 interval_ns; /* 0: no intervals */
	u64 timeout_ns;
	bool json;
	bool help;
	char **operands;
	int operand_count;
};

struct command {
	const char *name;
	const char *operands;
	const char *summary;
	unsigned int takes;
	/* The array in its JSON document that it fills */
	const char *list;
	/* Returns an enum exit_status, and sets @error unless all went well. */
	int (*run)(struct options *options, json_t *list, struct sgen_error *error);
};

extern const struct command send_command, sink_command;
extern const struct command show_command, wait_command, stop_command;

/* Parse, run, and report the outcome.  Returns the exit status. */
int command_run(const struct command *command, int argc, char **argv);

int options_parse(const struct command *command, int argc, char **argv, struct options *options,
		  struct sgen_error *error);
void options_print_help(const struct command *command);

#endif
