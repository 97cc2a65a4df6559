// SPDX-License-Identifier: GPL-2.0
/* qualify: put a NIC through what breaks drivers */
#include <fnmatch.h>

#include "model/sentence.h"
#include "plan.h"

#define MIX_NS (60ULL * NSEC_PER_SEC)
/* The control connection may cross the link, which may take 20 seconds to come back. */
#define SILENCE_NS SILENCE_ASKED_MAX_NS

static int match_cases(const char *option, const char *const *lists, u64 *matched,
		       struct sgen_error *error)
{
	const struct qualify_case *each;
	char *copy, *rest, *pattern;

	for (*matched = 0; *lists && !error->code; lists++) {
		copy = copy_text(*lists);
		for (rest = copy; !error->code && (pattern = strsep(&rest, ","));) {
			u64 found = 0;

			pattern = strim(pattern);
			for (each = qualify_cases; each->name; each++)
				if (!fnmatch(pattern, each->name, FNM_CASEFOLD))
					found |= 1ULL << (each - qualify_cases);
			if (!found)
				sgen_fail(error, -EINVAL,
					  "%s: there is no case '%.40s'; see sockgen qualify --list",
					  option, pattern);
			*matched |= found;
		}
		free(copy);
	}
	return error->code;
}

/* A mix runs alone, unless --only adds others. */
static int select_cases(const struct qualify_options *asked, u64 *selected,
			struct sgen_error *error)
{
	bool mixes = asked->seed || asked->replay;
	const struct qualify_case *each;
	u64 skipped, bit;

	if (match_cases("only", asked->only, selected, error) ||
	    match_cases("skip", asked->skip, &skipped, error))
		return error->code;
	for (each = qualify_cases; each->name; each++) {
		bit = 1ULL << (each - qualify_cases);
		if (each->on_request ? mixes : !mixes && !*asked->only)
			*selected |= bit;
		else if (each->on_request && !asked->list)
			*selected &= ~bit;
		else if (each->on_request && !*asked->only)
			*selected |= bit;
	}
	*selected &= ~skipped;
	return *selected ? 0 : sgen_fail(error, -EINVAL, "that leaves no case to run");
}

static int check_mix(const struct options *options, struct qualify_plan *plan,
		     struct sgen_error *error)
{
	const struct qualify_options *asked = &options->qualify;
	struct text_list steps = {};

	if (asked->seed && asked->replay)
		return sgen_fail(error, -EINVAL, "--seed and --replay exclude each other");
	if (asked->mix_ns && !asked->seed)
		return sgen_fail(error, -EINVAL, "-t is how long --seed mixes the changes");
	if (asked->seed) {
		struct sgen_settings parsed;

		if (sgen_setting_parse(&parsed, SGEN_SETTING_first_sequence, asked->seed, error))
			return sgen_fail(error, -EINVAL, "seed: '%.40s' is not a whole number",
					 asked->seed);
		plan->seed = parsed.first_sequence;
	}
	if (asked->replay)
		parse_steps(asked->replay, &steps, error);
	text_list_free(&steps);
	return error->code;
}

static int check_held(const struct options *options, struct sgen_error *error)
{
	const char *const *text;
	enum end end;

	for (end = NEAR; end < ENDS; end++)
		for (text = options->test.device_settings[end]; *text; text++)
			if (strchr(*text, '/'))
				return sgen_fail(error, -EINVAL,
						 "qualify changes only the devices under test, so '%.60s' can name none",
						 *text);
	return 0;
}

/* In a form that a shell reads back as it was */
static void add_word(struct text *command, const char *word)
{
	const char *c;

	for (c = word; isalnum(*c) || (*c && strchr("_-+=:,./@%", *c)); c++)
		;
	if (*word && !*c) {
		text_append(command, " ", "%s", word);
		return;
	}
	text_append(command, " ", "'");
	for (c = word; strchr(c, '\''); c = strchr(c, '\'') + 1)
		text_append(command, "", "%.*s'\\''", (int)strcspn(c, "'"), c);
	text_append(command, "", "%s'", c);
}

void qualify_note_word(struct qualify_options *options, const char *option, const char *value)
{
	static const char *const unneeded[] = {
		"--only", "--skip", "--seed", "--replay", "--time",
		"--json", "--tap",  "--ktap", "--save",	  "--label"
	};
	size_t i;

	if (!options->command.chars) {
		add_word(&options->command, program_invocation_name);
		add_word(&options->command, qualify_command.name);
	}
	for (i = 0; i < ARRAY_SIZE(unneeded); i++)
		if (!strcmp(option, unneeded[i]))
			return;
	if (*option)
		add_word(&options->command, option);
	if (value)
		add_word(&options->command, value);
}

static void list_cases(u64 selected)
{
	const struct qualify_case *each;

	for (each = qualify_cases; each->name; each++)
		if (selected >> (each - qualify_cases) & 1)
			printf("%-20s %s\n", each->name, each->summary);
}

static enum case_style style_of(enum format format)
{
	if (format == FORMAT_TEXT)
		return CASES_AS_TEXT;
	if (format == FORMAT_TAP)
		return CASES_AS_TAP;
	return format == FORMAT_KTAP ? CASES_AS_KTAP : CASES_UNPRINTED;
}

static int run_qualify(struct options *options, struct document *document, struct sgen_error *error)
{
	struct qualify_options *asked = &options->qualify;
	struct human to = human_format("%s", options->to ?: "");
	struct plan plan = {
		.procedure = PROCEDURE_QUALIFY,
		.qualify = {
			.style = style_of(options->format),
			.force = asked->force,
			.mix_ns = asked->mix_ns ?: MIX_NS,
			.replay = asked->replay,
		},
	};
	char *second = to.text;

	if (select_cases(asked, &plan.qualify.selected, error) ||
	    check_mix(options, &plan.qualify, error) || check_held(options, error))
		return EXIT_USAGE;
	if (asked->list && options->format != FORMAT_TEXT) {
		sgen_fail(error, -EINVAL, "--list prints only text");
		return EXIT_USAGE;
	}
	if (asked->list) {
		list_cases(plan.qualify.selected);
		return EXIT_MEASURED;
	}
	if (options->to) {
		plan.qualify.to[0] = strim(strsep(&second, ","));
		plan.qualify.to[1] = second ? strim(second) : NULL;
		options->to = plan.qualify.to[second && options->family &&
					      !strchr(second, ':') == (options->family == AF_INET)];
	}
	qualify_note_word(asked, "", NULL);
	plan.qualify.command = asked->command.chars;
	options->timeout_ns = options->timeout_ns ?: SILENCE_NS;
	return run_plan(&plan, options, document, error);
}

const struct command qualify_command = {
	.name = "qualify",
	.operands = "[PEER]",
	.summary = "put a NIC through what breaks drivers: pass or fail",
	.kind = FOR_QUALIFY,
	.run = run_qualify,
};
