// SPDX-License-Identifier: GPL-2.0
/* iperf3's command line: the parameters, and what concerns this end alone */
#include <getopt.h>

#include "iperf3.h"

#define OPTIONS_MAX 64
#define USUAL_UDP_RATE SZ_1M

/* What getopt_long() returns for those without a letter */
enum {
	BIND_DEV = 0x100,
	CPORT,
	CONNECT_TIMEOUT,
	RCV_TIMEOUT,
	LOGFILE,
	FORCEFLUSH,
	JSON_STREAM,
	DSCP,
	FIRST_PARAM,
};

static const struct option local_options[] = {
	{ "server", no_argument, NULL, 's' },
	{ "client", required_argument, NULL, 'c' },
	{ "port", required_argument, NULL, 'p' },
	{ "bind", required_argument, NULL, 'B' },
	{ "format", required_argument, NULL, 'f' },
	{ "interval", required_argument, NULL, 'i' },
	{ "one-off", no_argument, NULL, '1' },
	{ "daemon", no_argument, NULL, 'D' },
	{ "pidfile", required_argument, NULL, 'I' },
	{ "affinity", required_argument, NULL, 'A' },
	{ "json", no_argument, NULL, 'J' },
	{ "verbose", no_argument, NULL, 'V' },
	{ "version", no_argument, NULL, 'v' },
	{ "version4", no_argument, NULL, '4' },
	{ "version6", no_argument, NULL, '6' },
	{ "bandwidth", required_argument, NULL, 'b' },
	{ "bind-dev", required_argument, NULL, BIND_DEV },
	{ "cport", required_argument, NULL, CPORT },
	{ "connect-timeout", required_argument, NULL, CONNECT_TIMEOUT },
	{ "rcv-timeout", required_argument, NULL, RCV_TIMEOUT },
	{ "logfile", required_argument, NULL, LOGFILE },
	{ "forceflush", no_argument, NULL, FORCEFLUSH },
	{ "json-stream", no_argument, NULL, JSON_STREAM },
	{ "dscp", required_argument, NULL, DSCP },
};

struct grammar {
	struct option names[OPTIONS_MAX];
	char letters[2 * OPTIONS_MAX];
};

static int key_of(const struct iperf3_param *param)
{
	return param->letter ?: FIRST_PARAM + (param - iperf3_param_table);
}

static void build_grammar(struct grammar *grammar)
{
	struct option *name = mempcpy(grammar->names, local_options, sizeof(local_options));
	char *letter = stpcpy(grammar->letters, ":");
	const struct iperf3_param *param;

	for (param = iperf3_param_table; param->key; param++)
		*name++ = (struct option){ param->option, param->kind >= IPERF3_TEXT, NULL,
					   key_of(param) };
	for (name = grammar->names; name->name; name++)
		if (name->val <= U8_MAX)
			letter += sprintf(letter, name->has_arg ? "%c:" : "%c", name->val);
}

static struct human name_of(const struct iperf3_param *param)
{
	return param->letter ? human_format("-%c", param->letter) :
			       human_format("--%s", param->option);
}

static int take_param(struct iperf3_params *params, const struct iperf3_param *param,
		      struct sgen_error *error)
{
	void *field = (char *)params + param->offset;

	if (param->letter == 'b' && strchr(optarg, '/') && isdigit(strchr(optarg, '/')[1]))
		return sgen_fail(error, -EINVAL, "-b: a burst is not supported");
	/* To iperf3, a TOS with a leading 0 is octal. */
	if (param->letter == 'S' && *optarg == '0' && !kstrtou64(optarg, 8, field) &&
	    params->tos <= U8_MAX)
		return 0;
	if (param->kind < IPERF3_TEXT)
		*(u64 *)field = 1;
	else if (param->kind == IPERF3_TEXT)
		*(const char **)field = optarg;
	else
		return flag_number(name_of(param).text, optarg, param->unit, param->least,
				   param->most, field, error);
	return 0;
}

static bool take_switch(struct iperf3_options *options, int key)
{
	options->serves |= key == 's';
	options->once |= key == '1';
	options->daemon |= key == 'D';
	options->json |= key == 'J' || key == JSON_STREAM;
	options->json_stream |= key == JSON_STREAM;
	options->verbose |= key == 'V';
	options->version |= key == 'v';
	/* Every line is flushed anyway. */
	return key == JSON_STREAM || key == FORCEFLUSH || (key <= U8_MAX && strchr("s1DJVv", key));
}

static int take_local(struct iperf3_options *options, struct local_host *local, int key,
		      char **argv, struct sgen_error *error)
{
	switch (key) {
	case 'c':
		options->host = optarg;
		return 0;
	case 'B':
		local->bind = optarg;
		return 0;
	case 'I':
		options->pid_file = optarg;
		return 0;
	case LOGFILE:
		options->log_file = optarg;
		return 0;
	case '4':
	case '6':
		local->family = key == '4' ? AF_INET : AF_INET6;
		return 0;
	case 'f':
		options->unit = *optarg;
		if (!*optarg || !strchr("kmgtKMGT", *optarg))
			return sgen_fail(error, -EINVAL,
					 "-f: '%.40s' is not one of k m g t K M G T", optarg);
		return 0;
	case 'A':
		if (strchr(optarg, ','))
			return sgen_fail(error, -EINVAL, "-A: the server's CPU is not supported");
		return sgen_setting_parse(&local->settings, SGEN_SETTING_cpus, optarg, error);
	case BIND_DEV:
		return sgen_setting_parse(&local->settings, SGEN_SETTING_device, optarg, error);
	case 'p':
		return flag_port(local, optarg, error);
	case 'i':
		return flag_number("-i", optarg, SGEN_UNIT_TIME, 0, SGEN_TIME_MAX,
				   &options->interval_ns, error);
	case CPORT:
		return flag_number("--cport", optarg, SGEN_UNIT_NUMBER, 1, U16_MAX,
				   &options->client_port, error);
	case CONNECT_TIMEOUT:
		return flag_number("--connect-timeout", optarg, SGEN_UNIT_COUNT, 1, U32_MAX,
				   &options->connect_timeout_ms, error);
	case RCV_TIMEOUT:
		return flag_number("--rcv-timeout", optarg, SGEN_UNIT_COUNT, 100, U32_MAX,
				   &options->receive_timeout_ms, error);
	case DSCP:
		if (flag_number("--dscp", optarg, SGEN_UNIT_NUMBER, 0, 63, &options->params.tos,
				error))
			return error->code;
		options->params.tos <<= 2;
		return 0;
	default:
		return take_switch(options, key) ? 0 : flag_refuse(key, argv, error);
	}
}

/* @client_only is a parameter that was given, if any was. */
static int check(const struct iperf3_options *options, const struct iperf3_param *client_only,
		 struct sgen_error *error)
{
	const struct iperf3_params *params = &options->params;
	bool timed = params->time_ns && params->time_ns != SGEN_AUTO;

	if (options->serves == !!options->host)
		return sgen_fail(error, -EINVAL, "must either be a client (-c) or server (-s)");
	if (options->serves && client_only)
		return sgen_fail(error, -EINVAL, "%s is for a client", name_of(client_only).text);
	if (options->serves && (options->client_port || params->tos || options->connect_timeout_ms))
		return sgen_fail(error, -EINVAL,
				 "--cport, --dscp and --connect-timeout are for a client");
	if (options->host && (options->once || options->daemon))
		return sgen_fail(error, -EINVAL, "-1 and -D are for a server");
	if (timed + !!params->bytes + !!params->blocks > 1)
		return sgen_fail(error, -EINVAL, "give only one of -t, -n and -k");
	if (params->reverse && params->bidir)
		return sgen_fail(error, -EINVAL, "give only one of -R and --bidir");
	if (params->udp && (params->nodelay || params->mss || params->congestion))
		return sgen_fail(error, -EINVAL, "-N, -M and -C do not apply to -u");
	if (params->omit_ns % NSEC_PER_SEC)
		return sgen_fail(error, -EINVAL, "-O: the protocol takes whole seconds");
	if (options->interval_ns && options->interval_ns < NSEC_PER_SEC / 100)
		return sgen_fail(error, -ERANGE, "-i: the shortest is 0.01, and 0 is none");
	return 0;
}

int iperf3_options_parse(struct iperf3_options *options, struct local_host *local, int argc,
			 char **argv, struct sgen_error *error)
{
	const struct iperf3_param *param, *client_only = NULL;
	struct iperf3_params *params = &options->params;
	struct grammar grammar = {};
	struct sgen_error later;
	int key;

	*options = (struct iperf3_options){
		.params = { .streams = 1, .time_ns = SGEN_AUTO, .rate = SGEN_AUTO },
		.interval_ns = NSEC_PER_SEC,
		.receive_timeout_ms = 120000,
	};
	build_grammar(&grammar);
	error->code = 0;
	/* Go on after a mistake: a later -J says how to report it. */
	while ((key = getopt_long(argc, argv, grammar.letters, grammar.names, NULL)) != -1) {
		for (param = iperf3_param_table; param->key && key_of(param) != key;)
			param++;
		if (param->key && param->letter != 'T')
			client_only = param;
		if (param->key)
			take_param(params, param, error->code ? &later : error);
		else
			take_local(options, local, key, argv, error->code ? &later : error);
	}
	if (error->code || options->version || check(options, client_only, error))
		return error->code;
	/* Scripts have these, the kernel's selftests among them, as iperf3 lets them pass. */
	if (optind < argc)
		fprintf(stderr, "warning: '%.40s' belongs to no option\n", argv[optind]);
	if (params->time_ns == SGEN_AUTO)
		params->time_ns = iperf3_has_amount(params) ? 0 : 10ULL * NSEC_PER_SEC;
	if (params->rate == SGEN_AUTO)
		params->rate = params->udp ? USUAL_UDP_RATE : 0;
	return 0;
}
