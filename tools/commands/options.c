// SPDX-License-Identifier: GPL-2.0
/* The command line: each setting as a long option, and the tool's own flags */
#include <getopt.h>

#include "commands.h"

/* What getopt_long() returns for a setting, or for a flag without a letter */
#define FIRST_SETTING 0x100
#define FIRST_FLAG 0x200
#define OPERAND 1
#define NAME_ROOM 24

struct flag {
	char letter;
	const char *name;
	const char *value; /* what it is called in the help; NULL for a switch */
	unsigned int group;
	int (*take)(struct options *options, const struct flag *flag, const char *text,
		    struct sgen_error *error);
	const char *help;
	/* For a short form of a setting */
	enum sgen_setting_id setting;
	const char *implies;
};

static int set(struct options *options, enum sgen_setting_id id, const char *text,
	       struct sgen_error *error)
{
	if (id == SGEN_SETTING_rate)
		options->rate_per_stream = false;
	if (id == SGEN_SETTING_connect)
		options->connect = text;
	else if (id == SGEN_SETTING_listen)
		options->listen = text;
	else if (id == SGEN_SETTING_bind)
		options->bind = text;
	else
		return sgen_setting_parse(&options->settings, id, text, error);
	return 0;
}

static int take_setting(struct options *options, const struct flag *flag, const char *text,
			struct sgen_error *error)
{
	int err = set(options, flag->setting, flag->implies ?: text, error);

	if (flag->letter == 'b')
		options->rate_per_stream = true;
	if (flag->letter == 'w' && !err)
		err = set(options, SGEN_SETTING_rcvbuf, text, error);
	return err;
}

static int quantity(const struct flag *flag, enum sgen_unit unit, const char *text, u64 *value,
		    struct sgen_error *error)
{
	struct sgen_error cause;

	if (sgen_quantity_parse(unit, text, value, &cause))
		return sgen_fail(error, cause.code, "%s: %s", flag->name, cause.text);
	return 0;
}

static int take_port(struct options *options, const struct flag *flag, const char *text,
		     struct sgen_error *error)
{
	u64 port;

	if (quantity(flag, SGEN_UNIT_NUMBER, text, &port, error))
		return error->code;
	if (port > U16_MAX)
		return sgen_fail(error, -ERANGE, "port %llu is above 65535", port);
	options->port = port;
	return 0;
}

static int take_family(struct options *options, const struct flag *flag, const char *text,
		       struct sgen_error *error)
{
	options->family = flag->letter == '4' ? AF_INET : AF_INET6;
	return 0;
}

static int take_interval(struct options *options, const struct flag *flag, const char *text,
			 struct sgen_error *error)
{
	if (quantity(flag, SGEN_UNIT_TIME, text, &options->interval_ns, error))
		return error->code;
	if (options->interval_ns && options->interval_ns < 10 * NSEC_PER_MSEC)
		return sgen_fail(error, -ERANGE, "interval: the shortest is 10ms, and 0 is none");
	return 0;
}

static int take_timeout(struct options *options, const struct flag *flag, const char *text,
			struct sgen_error *error)
{
	return quantity(flag, SGEN_UNIT_TIME, text, &options->timeout_ns, error);
}

static int take_engine(struct options *options, const struct flag *flag, const char *text,
		       struct sgen_error *error)
{
	return engine_parse(text, &options->engine, error);
}

static int take_json(struct options *options, const struct flag *flag, const char *text,
		     struct sgen_error *error)
{
	options->json = true;
	return 0;
}

static int take_help(struct options *options, const struct flag *flag, const char *text,
		     struct sgen_error *error)
{
	options->help = true;
	return 0;
}

/* The letters mean what iperf3's do. */
static const struct flag flags[] = {
	/* clang-format off */
	{ 'u', "udp", NULL, TAKES_SETTINGS, take_setting,
	  "--protocol udp", SGEN_SETTING_protocol, "udp" },
	{ 't', "time", "TIME", TAKES_SETTINGS, take_setting,
	  "--duration", SGEN_SETTING_duration },
	{ 'n', NULL, "SIZE", TAKES_SETTINGS, take_setting,
	  "--bytes", SGEN_SETTING_bytes },
	{ 'k', NULL, "N", TAKES_SETTINGS, take_setting,
	  "--count", SGEN_SETTING_count },
	{ 'l', "length", "SIZE", TAKES_SETTINGS, take_setting,
	  "--size", SGEN_SETTING_size },
	{ 'b', "bitrate", "RATE", TAKES_SETTINGS, take_setting,
	  "--rate, but for each stream", SGEN_SETTING_rate },
	{ 'P', "parallel", "N", TAKES_SETTINGS, take_setting,
	  "--streams", SGEN_SETTING_streams },
	{ 'B', NULL, "ADDR", TAKES_SETTINGS, take_setting,
	  "--bind", SGEN_SETTING_bind },
	{ 'w', "window", "SIZE", TAKES_SETTINGS, take_setting,
	  "--sndbuf and --rcvbuf", SGEN_SETTING_sndbuf },
	{ 'C', NULL, "NAME", TAKES_SETTINGS, take_setting,
	  "--congestion", SGEN_SETTING_congestion },
	{ 'N', NULL, NULL, TAKES_SETTINGS, take_setting,
	  "--nodelay", SGEN_SETTING_nodelay, "1" },
	{ 'M', NULL, "SIZE", TAKES_SETTINGS, take_setting,
	  "--mss", SGEN_SETTING_mss },
	{ 'S', NULL, "N", TAKES_SETTINGS, take_setting,
	  "--tos", SGEN_SETTING_tos },
	{ 'p', "port", "PORT", TAKES_SETTINGS, take_port,
	  "the port, where the address has none" },
	{ '4', NULL, NULL, TAKES_SETTINGS, take_family, "IPv4 only" },
	{ '6', NULL, NULL, TAKES_SETTINGS, take_family, "IPv6 only" },
	{ 'i', "interval", "TIME", TAKES_SETTINGS, take_interval,
	  "time between lines (1s); 0 for none" },
	{ 0, "engine", "NAME", TAKES_SETTINGS, take_engine,
	  "auto, kernel or user (auto)" },
	{ 0, "timeout", "TIME", TAKES_TIMEOUT, take_timeout,
	  "give up after this long" },
	{ 'J', "json", NULL, TAKES_JSON, take_json, "print one JSON document" },
	{ 'h', "help", NULL, ~0U, take_help, "print this" },
	/* clang-format on */
};

static bool takes_flag(const struct command *command, const struct flag *flag)
{
	return flag->take == take_help || (command->takes & flag->group);
}

/* The command's own name is the role. */
static bool takes_setting(const struct command *command, enum sgen_setting_id id)
{
	if (id == SGEN_SETTING_connect || id == SGEN_SETTING_listen || id == SGEN_SETTING_persist ||
	    id == SGEN_SETTING_hello)
		return command->takes & TAKES_ENDPOINT;
	return id != SGEN_SETTING_role && (command->takes & TAKES_SETTINGS);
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
	       command->summary);
	for (flag = flags; flag < flags + ARRAY_SIZE(flags); flag++) {
		int len = flag->letter ?
				  sprintf(form, "-%c%s", flag->letter, flag->name ? ", " : "") :
				  0;

		scnprintf(form + len, sizeof(form) - len, "%s%s %s", flag->name ? "--" : "",
			  flag->name ?: "", flag->value ?: "");
		if (takes_flag(command, flag))
			printf("  %-24s %s\n", form, flag->help);
	}
	if (command->takes & TAKES_SETTINGS)
		puts("\nSettings, as in configfs (default):");
	for (id = 0; id < SGEN_SETTINGS; id++) {
		const struct sgen_setting *setting = &sgen_setting_table[id];

		if (takes_setting(command, id))
			printf("  --%-15s %s (%s)\n", dashed(setting->name, name), setting->help,
			       setting->initial);
	}
}

struct grammar {
	char letters[2 * ARRAY_SIZE(flags) + 3];
	struct option names[ARRAY_SIZE(flags) + 2 * SGEN_SETTINGS + 1];
	char dashed[SGEN_SETTINGS][NAME_ROOM];
};

static void build_grammar(const struct command *command, struct grammar *grammar)
{
	/* Operands come back in order, and a missing value is told apart. */
	char *letter = stpcpy(grammar->letters, "-:");
	struct option *name = grammar->names;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(flags); i++) {
		const struct flag *flag = &flags[i];

		if (!takes_flag(command, flag))
			continue;
		if (flag->letter)
			letter += sprintf(letter, flag->value ? "%c:" : "%c", flag->letter);
		if (flag->name)
			*name++ = (struct option){ flag->name,
						   flag->value ? required_argument : no_argument,
						   NULL, FIRST_FLAG + i };
	}
	for (i = 0; i < SGEN_SETTINGS; i++) {
		struct option option = { sgen_setting_table[i].name,
					 is_boolean(i) ? optional_argument : required_argument,
					 NULL, FIRST_SETTING + i };

		if (!takes_setting(command, i))
			continue;
		*name++ = option;
		option.name = dashed(option.name, grammar->dashed[i]);
		if (strchr(option.name, '-'))
			*name++ = option;
	}
}

/* "--verify", "--verify=0" and "--verify 0" all work. */
static const char *boolean_value(int argc, char **argv)
{
	const struct sgen_word *word;

	for (word = sgen_flag_words; !optarg && optind < argc && word->name; word++)
		if (!strcasecmp(argv[optind], word->name))
			return argv[optind++];
	return optarg ?: "1";
}

static int take_option(const struct command *command, int key, int argc, char **argv,
		       struct options *options, struct sgen_error *error)
{
	const char *word = argv[optind - 1];
	char letter[] = { '-', optopt, '\0' };
	unsigned int i;

	if (key == OPERAND) {
		options->operands[options->operand_count++] = optarg;
		return 0;
	}
	for (i = 0; i < ARRAY_SIZE(flags); i++)
		if (key == flags[i].letter || key == (int)(FIRST_FLAG + i))
			return flags[i].take(options, &flags[i], optarg, error);
	if (key >= FIRST_SETTING) {
		i = key - FIRST_SETTING;
		return set(options, i, is_boolean(i) ? boolean_value(argc, argv) : optarg, error);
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

static int spread_rate(struct sgen_settings *settings, struct sgen_error *error)
{
	u64 total = (settings->rate & ~SGEN_RATE_PPS) * settings->streams;

	if (total > SGEN_RATE_MAX)
		return sgen_fail(error, -ERANGE, "-b times the number of streams is above %llu",
				 SGEN_RATE_MAX);
	settings->rate = total | (settings->rate & SGEN_RATE_PPS);
	return 0;
}

int options_parse(const struct command *command, int argc, char **argv, struct options *options,
		  struct sgen_error *error)
{
	struct grammar grammar = {};
	struct sgen_error later;
	int key;

	*options = (struct options){
		.port = -1,
		.interval_ns = NSEC_PER_SEC,
		.timeout_ns = SGEN_NEVER,
		.operands = allocate(argc * sizeof(*options->operands)),
	};
	sgen_settings_init(&options->settings);
	build_grammar(command, &grammar);

	/* Go on after a mistake: a later -J says how to report it. */
	while ((key = getopt_long(argc, argv, grammar.letters, grammar.names, NULL)) != -1)
		take_option(command, key, argc, argv, options, error->code ? &later : error);
	while (optind < argc)
		options->operands[options->operand_count++] = argv[optind++];
	if (!error->code && options->rate_per_stream)
		spread_rate(&options->settings, error);
	return error->code;
}
