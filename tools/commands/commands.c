// SPDX-License-Identifier: GPL-2.0
#include "commands.h"
#include "output/json.h"

int command_run(const struct command *command, int argc, char **argv)
{
	struct sgen_error error = {};
	json_t *list = json_array();
	struct options options;
	int status = EXIT_USAGE;

	if (!options_parse(command, argc, argv, &options, &error) && !options.help)
		status = command->run(&options, list, &error);
	if (options.help) {
		options_print_help(command);
		status = 0;
	} else {
		if (options.json)
			print_json_document(command->list, list, error.code ? error.text : NULL);
		if (error.code)
			warn("%s", error.text);
	}
	json_decref(list);
	free(options.operands);
	return status;
}
