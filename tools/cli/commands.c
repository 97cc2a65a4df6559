// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "commands.h"
#include "model/store.h"
#include "output/export.h"
#include "output/text.h"

const struct command *const all_commands[] = {
	&serve_command,	 &run_command,	 &compare_command, &qualify_command,
	&matrix_command, &diff_command,	 &report_command,  &send_command,
	&sink_command,	 &agent_command, &show_command,	   &wait_command,
	&stop_command,	 NULL,
};

/* A script gets its document whatever went wrong. */
static void print_document(struct document *document, enum format format, int status)
{
	if (format == FORMAT_LINES) {
		document->event = text_new("end");
		write_value(document_value(document), true, stdout);
	} else if (format == FORMAT_JSON) {
		write_document(document, stdout);
	} else if (format == FORMAT_CSV) {
		print_csv(&document->runs);
	} else if (format != FORMAT_TEXT && !document->qualification.present) {
		print_ktap(document, status, format == FORMAT_TAP);
	}
	fflush(stdout);
}

/* Returns the exit status, which a failure to save makes a failure. */
static int save(const char *path, struct document *document, int status, struct sgen_error *error)
{
	struct sgen_error cause;

	if (!results_save(path, document, &cause))
		return status;
	if (status)
		warn("%s", human_name(error->text).text);
	*error = cause;
	return EXIT_FAILED;
}

/* Unlike SIG_IGN, a handler is not passed on to ssh. */
static void carry_on(int signal)
{
}

/* An hour's work must not end at a folder that is not there. */
static int run_and_save(struct options *options, struct document *document,
			struct sgen_error *error)
{
	int status;

	if (net_config_apply(options, error))
		return EXIT_USAGE;
	if (options->save && file_check_writable(options->save, error))
		return EXIT_FAILED;
	/* Nor at a closed pipe: Ctrl-C also ends the tee that the output goes to. */
	if (options->save)
		signal(SIGPIPE, carry_on);
	status = options->command->run(options, document, error);
	if (status)
		name_file_limit(error);
	if ((options->command->kind & FOR_TRAFFIC) && keeps_details(options))
		warn_of_thinning(&document->runs);
	text_set(&document->error, status ? error->text : NULL);
	if (options->save && status != EXIT_USAGE)
		return save(options->save, document, status, error);
	return status;
}

int command_run(const struct command *command, int argc, char **argv)
{
	struct document document = document_new();
	struct sgen_error error = {};
	struct options options;
	int status = EXIT_USAGE;

	/* A command's own list is there even if it fails. */
	document.difference.shifts.present = command->kind & FOR_DIFF;
	document.flows.present = command->kind & FOR_SHOW;
	document.runs.present = !(command->kind & (FOR_DIFF | FOR_SHOW));
	if (!options_parse(command, argc, argv, &options, &error) && !options.help)
		status = run_and_save(&options, &document, &error);
	if (options.help) {
		options_print_help(command);
		status = 0;
	} else {
		text_set(&document.error, status ? error.text : NULL);
		print_document(&document, options.format, status);
		if (status)
			warn("%s", human_name(error.text).text);
	}
	document_free(&document);
	options_free(&options);
	return status;
}
