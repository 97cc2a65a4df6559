// SPDX-License-Identifier: GPL-2.0
/* iperf3's command line and help, from the table of options */
#include <getopt.h>
#include <sys/stat.h>

#include "options.h"

#define USUAL_UDP_RATE SZ_1M
/* What getopt_long() returns for an option without a letter */
#define FIRST_KEY 0x100

#define for_each_option(option) for (option = iperf3_option_table; option->name; option++)

struct grammar {
	struct option names[IPERF3_OPTIONS_MAX];
	char letters[2 * IPERF3_OPTIONS_MAX];
};

static int argument_of(const struct iperf3_option *option)
{
	if (!option->value)
		return no_argument;
	return *option->value == '[' ? optional_argument : required_argument;
}

static int key_of(const struct iperf3_option *option)
{
	return option->letter ?: FIRST_KEY + (option - iperf3_option_table);
}

void iperf3_print_options(void)
{
	static const char *const titles[SIDES] = { "Server or client", "Server", "Client" };
	const struct iperf3_option *option;
	enum iperf3_side side;
	struct human form;

	for (side = EITHER; side < SIDES; side++) {
		printf("%s:\n", titles[side]);
		for_each_option(option) {
			if (option->side != side || !option->help)
				continue;
			form = human_format("%s--%s%s%s",
					    option->letter ?
						    human_format("-%c, ", option->letter).text :
						    "",
					    option->name,
					    argument_of(option) == required_argument ? " " : "",
					    option->value ?: "");
			printf("  %-29s  %s\n", form.text, option->help);
		}
	}
}

/* Would @late make @word ambiguous, where that is short for an earlier option? */
static bool spoils(const struct iperf3_option *late, const char *word)
{
	const struct iperf3_option *option;
	size_t len = strcspn(word, "=");
	bool abbreviates = false;

	if (!len || strncmp(word, late->name, len))
		return false;
	for_each_option(option) {
		if (strncmp(word, option->name, len))
			continue;
		if (!option->name[len])
			return false;
		abbreviates |= !option->late;
	}
	return abbreviates;
}

static void build_grammar(struct grammar *grammar, int argc, char **argv)
{
	char *letter = stpcpy(grammar->letters, ":");
	struct option *name = grammar->names;
	const struct iperf3_option *option;
	bool hidden;
	int i;

	for_each_option(option) {
		for (hidden = false, i = 1; option->late && i < argc; i++)
			hidden |= !strncmp(argv[i], "--", 2) && spoils(option, argv[i] + 2);
		if (!hidden)
			*name++ = (struct option){ option->name, argument_of(option), NULL,
						   key_of(option) };
		if (option->letter)
			letter += sprintf(letter,
					  argument_of(option) == required_argument ? "%c:" : "%c",
					  option->letter);
	}
}

/* @given has an option of each side that was named. */
static int check(const struct iperf3_options *options, const struct iperf3_option **given,
		 struct sgen_error *error)
{
	const struct iperf3_option *misplaced = given[options->serves ? CLIENT : SERVER];
	const struct iperf3_params *params = &options->params;
	bool timed = params->time_ns && params->time_ns != SGEN_AUTO;

	if (options->serves == !!options->host)
		return sgen_fail(error, -EINVAL, "must either be a client (-c) or server (-s)");
	if (misplaced)
		return sgen_fail(error, -EINVAL, "%s is for a %s",
				 iperf3_option_name(misplaced).text,
				 options->serves ? "client" : "server");
	if (options->serves && params->server_cpu != SGEN_AUTO)
		return sgen_fail(error, -EINVAL, "-A with two CPUs is for a client");
	if (timed + !!params->bytes + !!params->blocks > 1)
		return sgen_fail(error, -EINVAL, "give only one of -t, -n and -k");
	if (params->reverse && params->bidir)
		return sgen_fail(error, -EINVAL, "give only one of -R and --bidir");
	if (params->omit_ns % NSEC_PER_SEC)
		return sgen_fail(error, -EINVAL, "-O: the protocol takes whole seconds");
	if (options->interval_ns && options->interval_ns < NSEC_PER_SEC / 100)
		return sgen_fail(error, -ERANGE, "-i: the shortest is 0.01, and 0 is none");
	return 0;
}

/* HOST%DEVICE is short for --bind-dev, except where it is a link-local address's scope. */
static int cut_device(const char *host, struct local_host *local, struct sgen_error *error)
{
	char *device = host ? strchr(host, '%') : NULL;

	if (!device || *host == '[' || !strncasecmp(host, "fe80:", strlen("fe80:")))
		return 0;
	*device++ = '\0';
	return sgen_setting_parse(&local->settings, SGEN_SETTING_device, device, error);
}

static void fill_in(struct iperf3_options *options)
{
	struct iperf3_params *params = &options->params;
	bool unlimited = params->time_ns == SGEN_AUTO && !iperf3_has_amount(params);
	struct stat file;

	if (unlimited && options->file && options->host && !params->reverse &&
	    !stat(options->file, &file))
		params->bytes = file.st_size;
	if (params->time_ns == SGEN_AUTO)
		params->time_ns = iperf3_has_amount(params) ? 0 : 10ULL * NSEC_PER_SEC;
	if (params->rate == SGEN_AUTO)
		params->rate = params->udp ? USUAL_UDP_RATE : 0;
	options->rate_span_ns = options->rate_span_ns ?: 5ULL * NSEC_PER_SEC;
}

int iperf3_options_parse(struct iperf3_options *options, struct local_host *local, int argc,
			 char **argv, struct sgen_error *error)
{
	const struct iperf3_option *option, *given[SIDES] = {};
	struct grammar grammar = {};
	struct sgen_error later;
	int key;

	*options = (struct iperf3_options){
		.params = { .streams = 1,
			    .time_ns = SGEN_AUTO,
			    .rate = SGEN_AUTO,
			    .server_cpu = SGEN_AUTO,
			    .pacing_us = 1000 },
		.interval_ns = NSEC_PER_SEC,
		.receive_timeout_ms = 120000,
		/* A peer that has vanished is given up after 30 s. */
		.keep_alive = { 10, 2, 10 },
		.skew_seconds = 10,
	};
	build_grammar(&grammar, argc, argv);
	error->code = 0;
	/* Go on after a mistake: a later -J says how to report it. */
	while ((key = getopt_long(argc, argv, grammar.letters, grammar.names, NULL)) != -1) {
		struct taking taking = { NULL, options, local, error->code ? &later : error };

		for_each_option(option)
			if (key_of(option) == key)
				taking.option = option;
		if (taking.option) {
			given[taking.option->side] = taking.option;
			taking.option->take(&taking, optarg);
		} else {
			flag_refuse(key, argv, taking.error);
		}
	}
	options->json |= options->json_stream;
	if (error->code || options->version || check(options, given, error) ||
	    cut_device(options->host, local, error) || cut_device(local->bind, local, error))
		return error->code;
	/* Scripts have these, the kernel's selftests among them, as iperf3 lets them pass. */
	if (optind < argc)
		fprintf(stderr, "warning: '%.40s' belongs to no option\n", argv[optind]);
	fill_in(options);
	return iperf3_check_params(options, &options->params, error);
}
