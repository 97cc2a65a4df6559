// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "commands.h"
#include "lib/human.h"
#include "model/json.h"
#include "model/store.h"
#include "model/thinning.h"
#include "output/export.h"

const struct command *const all_commands[] = {
	&serve_command, &run_command,	 &compare_command, &matrix_command,
	&diff_command,	&report_command, &send_command,	   &sink_command,
	&agent_command, &show_command,	 &wait_command,	   &stop_command,
	NULL,
};

/* A script gets its document whatever went wrong. */
static void print_document(json_t *document, enum format format, int status)
{
	if (format == FORMAT_LINES)
		json_object_set_new(document, "event", json_string("end"));
	if (format == FORMAT_JSON || format == FORMAT_LINES)
		print_json(document, format == FORMAT_LINES || results_need_one_line(document));
	else if (format == FORMAT_CSV)
		print_csv(json_object_get(document, "runs"));
	else if (format == FORMAT_KTAP)
		print_ktap(document, status);
}

/* Returns the exit status, which a failure to save makes a failure. */
static int save(const char *path, json_t *document, int status, struct sgen_error *error)
{
	struct sgen_error cause;

	if (!results_save(path, document, &cause))
		return status;
	if (status)
		warn("%s", human_name(error->text).text);
	*error = cause;
	json_object_set_new(document, "error", text_to_json(error->text));
	return EXIT_FAILED;
}

/* Unlike SIG_IGN, a handler is not passed on to ssh. */
static void carry_on(int signal)
{
}

/* An hour's work must not end at a folder that is not there. */
static int run_and_save(struct options *options, json_t *document, struct sgen_error *error)
{
	int status;

	if (options->save && file_check_writable(options->save, error))
		return EXIT_FAILED;
	/* Nor at a closed pipe: Ctrl-C also ends the tee that the output goes to. */
	if (options->save)
		signal(SIGPIPE, carry_on);
	status = options->command->run(options, document, error);
	if (status)
		name_file_limit(error);
	if ((options->command->kind & FOR_TRAFFIC) && keeps_details(options))
		tell_of_thinning(json_object_get(document, "runs"));
	json_object_set_new(document, "error", text_to_json(status ? error->text : NULL));
	if (options->save && status != EXIT_USAGE)
		return save(options->save, document, status, error);
	return status;
}

int command_run(const struct command *command, int argc, char **argv)
{
	json_t *document = document_create(command->list ?: "runs");
	struct sgen_error error = {};
	struct options options;
	int status = EXIT_USAGE;

	if (!options_parse(command, argc, argv, &options, &error) && !options.help)
		status = run_and_save(&options, document, &error);
	if (options.help) {
		options_print_help(command);
		status = 0;
	} else {
		json_object_set_new(document, "error", text_to_json(status ? error.text : NULL));
		print_document(document, options.format, status);
		if (status)
			warn("%s", human_name(error.text).text);
	}
	json_decref(document);
	json_decref(options.labels);
	free(options.operands);
	free(options.receivers);
	return status;
}
