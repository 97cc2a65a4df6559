// SPDX-License-Identifier: GPL-2.0
/* sockgen's own options are taken out of a dialect's command line, and read as serve's are. */
#include <signal.h>

#include "commands.h"
#include "dialects.h"

const struct dialect *const all_dialects[] = {
	&ttcp_dialect,	 &nttcp_dialect, &lat_tcp_dialect, &lat_udp_dialect, &bw_tcp_dialect,
	&iperf3_dialect, NULL,
};

static const char *const own_options[] = {
	"--engine",	 "--cpus",	 "--device",   "--bind",
	"--port",	 "--allow",	 "--max-rate", "--max-streams",
	"--max-clients", "--max-memory", "--max-size", "--max-duration",
};

const struct dialect *dialect_find(const char *name)
{
	const struct dialect *const *dialect = all_dialects;

	while (*dialect && strcmp(name, (*dialect)->name))
		dialect++;
	return *dialect;
}

static bool is_own_option(const char *word)
{
	size_t len = strcspn(word, "="), i;

	for (i = 0; i < ARRAY_SIZE(own_options); i++)
		if (!strncmp(word, own_options[i], len) && !own_options[i][len])
			return true;
	return false;
}

/* Move those options from @argv to the end of @own. */
static int part_words(int argc, char **argv, char **own, int *own_count)
{
	int kept = 1, i;

	for (i = 1; i < argc; i++) {
		if (!is_own_option(argv[i])) {
			argv[kept++] = argv[i];
			continue;
		}
		own[(*own_count)++] = argv[i];
		if (!strchr(argv[i], '=') && i + 1 < argc)
			own[(*own_count)++] = argv[++i];
	}
	argv[kept] = NULL;
	return kept;
}

static int read_local_host(const struct dialect *dialect, int *argc, char **argv,
			   struct local_host *local, struct sgen_error *error)
{
	const struct command command = { .name = dialect->name, .kind = FOR_SERVE };
	char **own = allocate((*argc + 2) * sizeof(*own));
	struct options options;
	int count = 1, i;

	own[0] = argv[0];
	if (dialect->cap)
		own[count++] = (char *)dialect->cap;
	*argc = part_words(*argc, argv, own, &count);
	options_parse(&command, count, own, &options, error);
	*local = (struct local_host){
		.name = dialect->name,
		.engine = options.test.engines[NEAR],
		.settings = options.test.settings,
		.guard = options.guard,
		.bind = options.bind,
		.port = options.port,
	};
	for (i = 1 + !!dialect->cap; i < count; i++)
		if (!strncmp(own[i], "--max-", strlen("--max-")) ||
		    !strncmp(own[i], "--allow", strlen("--allow")))
			local->guard_option = own[i];
	options_free(&options);
	free(own);
	/* Have getopt() start afresh. */
	optind = 0;
	return error->code;
}

static bool asks_for_help(char **argv)
{
	while (*++argv)
		if (!strcmp(*argv, "--help") || !strcmp(*argv, "-h"))
			return true;
	return false;
}

int dialect_run(const struct dialect *dialect, int argc, char **argv)
{
	struct sgen_error error = {};
	struct local_host local;

	if (asks_for_help(argv)) {
		fputs(dialect->usage, stdout);
		if (dialect->print_options)
			dialect->print_options();
		puts("sockgen adds --engine, --cpus, --device, --bind and --port.  A server also\n"
		     "takes --allow and the --max- limits.  See sockgen serve --help.");
		return EXIT_MEASURED;
	}
	if (read_local_host(dialect, &argc, argv, &local, &error))
		return local_host_complain(&local, &error);
	signal(SIGPIPE, SIG_IGN);
	interrupt_fd();
	return dialect->run(&local, argc, argv);
}
