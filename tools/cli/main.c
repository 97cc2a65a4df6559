// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <jansson.h>
#include <sodium.h>

#include "commands.h"
#include "core/version.h"
#include "dialects.h"

static void print_help(FILE *out)
{
	unsigned int i;

	fputs("Examples:\n"
	      "  sockgen serve                      start the server on the remote host\n"
	      "  sockgen run remote                 measure TCP throughput for ten seconds\n"
	      "  sockgen run ssh:remote -u -b 1G    send UDP at 1 Gbit/s, without a server\n"
	      "  sockgen run remote --rr            measure request/response latency\n"
	      "  sockgen qualify --loop eth0,eth1   test a NIC and its driver: pass or fail\n"
	      "\nCommands:\n",
	      out);
	for (i = 0; all_commands[i]; i++)
		if (all_commands[i]->summary)
			fprintf(out, "  %-7s %-13s  %s\n", all_commands[i]->name,
				all_commands[i]->operands, all_commands[i]->summary);
	fputs("\nWith their own flags and protocols:", out);
	for (i = 0; all_dialects[i]; i++)
		fprintf(out, " %s", all_dialects[i]->name);
	fputs("\nPEER is HOST[:PORT], ssh:HOST or netns:NAME.  COMMAND --help lists the options.\n"
	      "Exits with 1 on failure, 2 bad usage, 3 a missed threshold, 4 an unfit host.\n",
	      out);
}

/* A socket that took a closed one's number would get the output, or be taken for input. */
static void fill_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close(fd);
}

/* iperf3's -c and -s are what fingers type first. */
static void explain_no_command(char **argv)
{
	const char *first = *argv;

	for (; *first == '-' && *argv; argv++) {
		if (!strcmp(*argv, "-s") || !strcmp(*argv, "--server")) {
			warn("for a server, type 'sockgen serve', or 'sockgen iperf3 -s'");
			return;
		}
		if (!strcmp(*argv, "-c") || !strcmp(*argv, "--client")) {
			struct human host = human_name(argv[1] ?: "HOST");

			warn("for a test, type 'sockgen run %s', or 'sockgen iperf3 -c %s'",
			     host.text, host.text);
			return;
		}
	}
	warn("'%.40s' is not a command; see sockgen --help", human_name(first).text);
}

static int dispatch(int argc, char **argv)
{
	unsigned int i;

	/* Through a link of that name */
	if (argc && dialect_find(basename(argv[0])))
		return dialect_run(dialect_find(basename(argv[0])), argc, argv);
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_help(stdout);
		return 0;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("sockgen " SGEN_VERSION);
		return 0;
	}
	for (i = 0; all_commands[i]; i++)
		if (!strcmp(argv[1], all_commands[i]->name))
			return command_run(all_commands[i], argc - 1, argv + 1);
	if (dialect_find(argv[1]))
		return dialect_run(dialect_find(argv[1]), argc - 1, argv + 1);
	explain_no_command(argv + 1);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	int status;

	fill_standard_descriptors();
	json_set_alloc_funcs(allocate, free);
	if (sodium_init() < 0) {
		warn("libsodium cannot start");
		return EXIT_CANNOT_RUN;
	}
	allow_files(0);
	status = dispatch(argc, argv);
	if (fflush(stdout) || ferror(stdout)) {
		warn("cannot write the output: %s", strerror(errno));
		return status ?: EXIT_FAILED;
	}
	return status;
}
