// SPDX-License-Identifier: GPL-2.0
/* The command line: each setting as a long option, and the flags */
#include <getopt.h>
#include <math.h>

#include "analysis/difference.h"
#include "flags.h"
#include "lib/human.h"

/* What getopt_long() returns for a setting, or for a flag without a letter */
#define FIRST_SETTING 0x100
#define FIRST_FLAG 0x200
#define OPERAND 1
#define NAME_ROOM 24

static bool takes_flag(const struct command *command, const struct flag *flag)
{
	return command->kind & flag->commands;
}

bool takes_setting(const struct command *command, enum sgen_setting_id id)
{
	switch (id) {
	case SGEN_SETTING_role: /* the command's name, or --rr */
	case SGEN_SETTING_accept_from: /* the agent's business */
		return false;
	case SGEN_SETTING_connect:
	case SGEN_SETTING_listen:
	case SGEN_SETTING_persist:
	case SGEN_SETTING_hello:
		return command->kind & FOR_ALONE;
	case SGEN_SETTING_reconnect:
	case SGEN_SETTING_reply_size:
	case SGEN_SETTING_reply_timeout:
	case SGEN_SETTING_depth:
		return command->kind & FOR_PEERS;
	case SGEN_SETTING_bind:
		return command->kind & (FOR_ALONE | FOR_ONE_PEER | FOR_SERVE | FOR_QUALIFY);
	case SGEN_SETTING_datapath: /* compare goes through them all */
		return command->kind & (FOR_ALONE | FOR_SWEEPS);
	case SGEN_SETTING_cpus:
	case SGEN_SETTING_device:
		return command->kind & (FOR_TRAFFIC | FOR_SERVE | FOR_QUALIFY);
	default:
		return command->kind & FOR_TRAFFIC;
	}
}

static bool is_boolean(enum sgen_setting_id id)
{
	const struct sgen_word *words = sgen_setting_table[id].words;

	return words == sgen_flag_words || words == sgen_switch_words;
}

static char *dashed(const char *name, char text[NAME_ROOM])
{
	char *underscore;

	strscpy(text, name, NAME_ROOM);
	while ((underscore = strchr(text, '_')))
		*underscore = '-';
	return text;
}

void options_print_help(const struct command *command)
{
	char name[NAME_ROOM], form[2 * NAME_ROOM];
	const struct flag *flag;
	unsigned int id;

	printf("usage: sockgen %s [OPTION...] %s\n%s\n\n", command->name, command->operands,
	       command->summary ?: "");
	for (flag = flags; flag->take; flag++) {
		int len = flag->letter ?
				  sprintf(form, "-%c%s", flag->letter, flag->name ? ", " : "") :
				  0;

		scnprintf(form + len, sizeof(form) - len, "%s%s %s", flag->name ? "--" : "",
			  flag->name ?: "", flag->value ?: "");
		if (takes_flag(command, flag))
			printf("  %-22s %s\n", form, flag->help);
	}
	if (command->kind & (FOR_TRAFFIC | FOR_SERVE | FOR_QUALIFY))
		puts("\nFlow settings, named as in configfs (with their defaults):");
	for (id = 0; id < SGEN_SETTINGS; id++) {
		const struct sgen_setting *setting = &sgen_setting_table[id];

		if (takes_setting(command, id))
			printf("  --%-15s %s (%s)\n", dashed(setting->name, name), setting->help,
			       setting->initial);
	}
}

struct grammar {
	char letters[2 * FLAGS_MAX + 3];
	struct option names[FLAGS_MAX + 2 * SGEN_SETTINGS + 1];
	char dashed[SGEN_SETTINGS][NAME_ROOM];
};

/*
 * These came after options with the same beginning, whose abbreviations must go on working.
 * So getopt_long() hears of one only if the command line has it in full.
 */
static bool stays_hidden(const char *name, int argc, char **argv)
{
	static const char *const latecomers[] = {
		"allow-driver",	   "checksum",	    "datapath",	 "deploy",     "depth",	  "frags",
		"min-connections", "peer-datapath", "reconnect", "under-load", "verbose",
	};
	size_t len = strlen(name), i;
	bool late = false;

	for (i = 0; i < ARRAY_SIZE(latecomers); i++)
		late |= !strcmp(name, latecomers[i]);
	while (late && argc--)
		if (!strncmp(argv[argc], "--", 2) && strcspn(argv[argc] + 2, "=") == len &&
		    !strncmp(argv[argc] + 2, name, len))
			return false;
	return late;
}

static void build_grammar(const struct command *command, int argc, char **argv,
			  struct grammar *grammar)
{
	/* Operands come back in order, and a missing value is told apart. */
	char *letter = stpcpy(grammar->letters, "-:");
	struct option *name = grammar->names;
	unsigned int i;

	for (i = 0; flags[i].take; i++) {
		const struct flag *flag = &flags[i];

		if (!takes_flag(command, flag))
			continue;
		if (flag->letter)
			letter += sprintf(letter, flag->value ? "%c:" : "%c", flag->letter);
		if (flag->name && !stays_hidden(flag->name, argc, argv))
			*name++ = (struct option){ flag->name,
						   flag->value ? required_argument : no_argument,
						   NULL, FIRST_FLAG + i };
	}
	for (i = 0; i < SGEN_SETTINGS; i++) {
		struct option option = { sgen_setting_table[i].name,
					 is_boolean(i) ? optional_argument : required_argument,
					 NULL, FIRST_SETTING + i };

		if (!takes_setting(command, i) || stays_hidden(option.name, argc, argv))
			continue;
		*name++ = option;
		option.name = dashed(option.name, grammar->dashed[i]);
		if (strchr(option.name, '-'))
			*name++ = option;
	}
}

/* "--verify", "--verify=0" and "--verify 0" all work. */
static const char *switch_value(int argc, char **argv)
{
	const struct sgen_word *word;

	for (word = sgen_flag_words; !optarg && optind < argc && word->name; word++)
		if (!strcasecmp(argv[optind], word->name))
			return argv[optind++];
	return optarg ?: "1";
}

static void note_word(struct options *options, const char *name, char letter)
{
	struct human option = name ? human_format("%s%s", *name ? "--" : "", name) :
				     human_format("-%c", letter);

	if (options->command->kind & FOR_QUALIFY)
		qualify_note_word(&options->qualify, option.text, optarg);
}

static int take_option(const struct command *command, int key, int argc, char **argv,
		       struct options *options, struct sgen_error *error)
{
	const char *word = argv[optind - 1];
	char letter[] = { '-', optopt, '\0' };
	unsigned int i;

	if (key == OPERAND) {
		options->operands[options->operand_count++] = optarg;
		note_word(options, "", 0);
		return 0;
	}
	for (i = 0; flags[i].take; i++) {
		if (!takes_flag(command, &flags[i]) ||
		    (key != flags[i].letter && key != (int)(FIRST_FLAG + i)))
			continue;
		note_word(options, flags[i].name, flags[i].letter);
		return flags[i].take(options, &flags[i], optarg, error);
	}
	if (key >= FIRST_SETTING) {
		i = key - FIRST_SETTING;
		note_word(options, sgen_setting_table[i].name, 0);
		return options_set(options, i, is_boolean(i) ? switch_value(argc, argv) : optarg,
				   error);
	}
	if (optopt > 0 && optopt < FIRST_SETTING)
		word = letter;
	if (key == ':')
		return sgen_fail(error, -EINVAL, "%.40s needs a value", word);
	if (optopt >= FIRST_SETTING)
		return sgen_fail(error, -EINVAL, "%.40s: this option takes no value", word);
	return sgen_fail(error, -EINVAL, "%.40s is not an option of %s; see sockgen %s --help",
			 word, command->name, command->name);
}

int options_finish(struct options *options, struct sgen_error *error)
{
	struct sgen_settings *settings = &options->test.settings;
	u64 total = (options->stream_rate & ~SGEN_RATE_PPS) * settings->streams;

	if (options->frame_size && settings->size != SGEN_AUTO)
		return sgen_fail(error, -EINVAL, "--frame-size and --size exclude each other");
	if (!options->stream_rate)
		return 0;
	if (total > SGEN_RATE_MAX)
		return sgen_fail(error, -ERANGE, "-b times the number of streams is above %llu",
				 SGEN_RATE_MAX);
	settings->rate = total | (options->stream_rate & SGEN_RATE_PPS);
	return 0;
}

int options_parse(const struct command *command, int argc, char **argv, struct options *options,
		  struct sgen_error *error)
{
	struct grammar grammar = {};
	struct sgen_error later;
	int key;

	*options = (struct options){
		.command = command,
		.port = -1,
		.resolution_percent = 1,
		.confidence_percent = USUAL_CONFIDENCE_PERCENT,
		.tolerance_percent = USUAL_TOLERANCE_PERCENT,
		.receivers = allocate(argc * sizeof(*options->receivers)),
		.test.interval_ns = NSEC_PER_SEC,
		.thresholds = no_thresholds,
		.guard = default_guard,
		.operands = allocate(argc * sizeof(*options->operands)),
	};
	sgen_settings_init(&options->test.settings);
	build_grammar(command, argc, argv, &grammar);

	/* Go on after a mistake: a later -J says how to report it. */
	while ((key = getopt_long(argc, argv, grammar.letters, grammar.names, NULL)) != -1)
		take_option(command, key, argc, argv, options, error->code ? &later : error);
	while (optind < argc)
		options->operands[options->operand_count++] = argv[optind++];
	return error->code ?: options_finish(options, error);
}

void options_free(struct options *options)
{
	text_map_free(&options->labels);
	text_free(&options->qualify.command);
	free(options->operands);
	free(options->receivers);
}

int options_resolve_bind(struct options *options, struct sgen_error *error)
{
	struct sgen_address *bind = &options->test.settings.bind;
	struct addresses found;

	if (!options->bind)
		return 0;
	if (resolve(options->bind, options->family, -1, 0, &found, error))
		return error->code;
	*bind = found.list[0];
	if (bind->family != SGEN_FAMILY_ANY)
		options->family = sgen_address_domain(bind);
	return 0;
}
