// SPDX-License-Identifier: GPL-2.0
#include "commands.h"
#include "output/export.h"
#include "output/json.h"

const struct command *const all_commands[] = {
	&serve_command, &run_command,  &compare_command, &send_command, &sink_command,
	&agent_command, &show_command, &wait_command,	 &stop_command, NULL,
};

/* A script gets its document whatever went wrong. */
static void print_document(json_t *document, enum format format, int status)
{
	if (format == FORMAT_LINES)
		json_object_set_new(document, "event", json_string("end"));
	if (format == FORMAT_JSON || format == FORMAT_LINES)
		print_json(document, format == FORMAT_LINES);
	else if (format == FORMAT_CSV)
		print_csv(json_object_get(document, "runs"));
	else if (format == FORMAT_KTAP)
		print_ktap(document, status);
}

int command_run(const struct command *command, int argc, char **argv)
{
	json_t *document = document_create(command->list ?: "runs");
	struct sgen_error error = {};
	struct options options;
	int status = EXIT_USAGE;

	if (!options_parse(command, argc, argv, &options, &error) && !options.help)
		status = command->run(&options, document, &error);
	if (options.help) {
		options_print_help(command);
		status = 0;
	} else {
		json_object_set_new(document, "error", text_to_json(status ? error.text : NULL));
		print_document(document, options.format, status);
		if (status)
			warn("%s", error.text);
	}
	json_decref(document);
	json_decref(options.labels);
	free(options.operands);
	return status;
}
