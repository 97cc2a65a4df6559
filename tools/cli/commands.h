/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands, and the command line that they share */
#ifndef SGEN_CLI_COMMANDS_H
#define SGEN_CLI_COMMANDS_H

#include "net_config.h"
#include "runner/plan.h"

/* Which commands take an option */
enum {
	FOR_ALONE = BIT(0), /* send and sink */
	FOR_RUN = BIT(1),
	FOR_COMPARE = BIT(2),
	FOR_SERVE = BIT(3),
	FOR_SHOW = BIT(4),
	FOR_WAIT = BIT(5),
	FOR_OTHERS = BIT(6),
	FOR_MATRIX = BIT(7),
	FOR_DIFF = BIT(8),
	FOR_REPORT = BIT(9),
	FOR_QUALIFY = BIT(10),
	FOR_ONE_PEER = FOR_RUN | FOR_COMPARE,
	FOR_SWEEPS = FOR_RUN | FOR_MATRIX,
	FOR_PEERS = FOR_ONE_PEER | FOR_MATRIX,
	FOR_TRAFFIC = FOR_ALONE | FOR_PEERS,
};

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_LINES,
	FORMAT_CSV,
	FORMAT_KTAP,
	FORMAT_TAP,
};

enum text_form {
	FORM_BY_OUTPUT,
	FORM_BRIEF,
	FORM_FULL,
};

#define SWEEPS_MAX 6
#define LOAD_SETTINGS_MAX 16

struct test_options {
	struct sgen_settings settings;
	u64 peer_datapath;
	const char *peer_cpus;
	const char *peer_device;
	const char *device_settings[ENDS][DEVICE_SETTINGS_MAX + 1];
	enum engine_choice engines[ENDS];
	enum drop_tracing tracing;
	bool reverse;
	bool bidir;
	bool under_load;
	const char *load[LOAD_SETTINGS_MAX + 1]; /* NAME=VALUE, until a NULL */
	bool payload_given;
	bool protocol_given;
	bool reply_timeout_given;
	u64 warm_up_ns;
	u64 interval_ns;
	struct port_range ports;
};

#define CASE_LISTS_MAX 16

struct qualify_options {
	const char *only[CASE_LISTS_MAX + 1]; /* each is NAME,NAME... */
	const char *skip[CASE_LISTS_MAX + 1];
	const char *seed;
	const char *replay;
	u64 mix_ns;
	bool list;
	bool force;
	struct text command; /* with the options that repeating one case needs too */
};

struct options {
	const struct command *command;
	struct test_options test;
	/* These may hold host names, so they are kept as they were written. */
	const char *connect;
	const char *listen;
	const char *bind;
	const char *to;
	const char *peer_program;
	bool deploy;
	const char *key_file;
	const char *loop;
	const char *observers[OBSERVERS_MAX + 1];
	int family; /* AF_UNSPEC, or what -4 or -6 asked for */
	int port; /* -1 without -p */
	u64 stream_rate; /* from -b; 0 once --rate has the last word */
	u64 frame_size; /* 0: `size` says it */
	u64 timeout_ns; /* 0: the command's own */
	u64 repeat; /* likewise */
	const char *sweeps[SWEEPS_MAX + 1]; /* each is NAME=VALUE,VALUE... */
	bool peer_datapath_given;
	bool lossless;
	double resolution_percent;
	bool at_once;
	const char **receivers; /* it ends with NULL */
	double confidence_percent;
	double tolerance_percent;
	const char *save;
	const char *page;
	const char *title;
	const char *group_by;
	struct thresholds thresholds;
	struct guard guard;
	struct qualify_options qualify;
	struct text_map labels;
	enum format format;
	enum text_form form;
	bool help;
	char **operands;
	int operand_count;
	struct net_config net_config; /* which the operand and addresses may point into */
};

struct command {
	const char *name;
	const char *operands;
	const char *summary; /* NULL to stay out of the help */
	unsigned int kind;
	/* Returns an enum exit_status, and sets @error unless all went well. */
	int (*run)(struct options *options, struct document *document, struct sgen_error *error);
};

extern const struct command send_command, sink_command, run_command, compare_command;
extern const struct command qualify_command;
extern const struct command serve_command, agent_command;
extern const struct command matrix_command, diff_command, report_command;
extern const struct command show_command, wait_command, stop_command;
/* All of them, in the order of the help; NULL ends it. */
extern const struct command *const all_commands[];

/* Will anything show the intervals and the streams once the run is over? */
static inline bool keeps_details(const struct options *options)
{
	return options->format == FORMAT_JSON || options->format == FORMAT_LINES || options->save;
}

/* Scripts may read the full form, so it stays the default for a pipe or a file. */
static inline bool is_brief(const struct options *options)
{
	return options->form ? options->form == FORM_BRIEF : isatty(STDOUT_FILENO);
}

/* Parse, run, and report the outcome.  Returns the exit status. */
int command_run(const struct command *command, int argc, char **argv);

int options_parse(const struct command *command, int argc, char **argv, struct options *options,
		  struct sgen_error *error);
/* Settle what depends on several options.  It may be called again after a change. */
int options_finish(struct options *options, struct sgen_error *error);
void options_free(struct options *options);
void options_print_help(const struct command *command);
/* For qualify's `command`: @option is "--name", "-x" or "" for an operand. */
void qualify_note_word(struct qualify_options *options, const char *option, const char *value);
/* Look `bind` up, and let it decide the address family. */
int options_resolve_bind(struct options *options, struct sgen_error *error);

#endif
