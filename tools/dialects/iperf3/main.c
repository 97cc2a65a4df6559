// SPDX-License-Identifier: GPL-2.0
/* What iperf3's client and server do before their first test */
#include <fcntl.h>

#include "report.h"

static bool wrote_pid_file;

int iperf3_complain(const struct iperf3_options *options, const struct sgen_error *error)
{
	struct iperf3_test test;

	iperf3_test_init(&test, NULL, options, -1);
	iperf3_report_outcome(&test, error);
	iperf3_test_end(&test, error);
	return EXIT_FAILED;
}

/* Whatever can fail comes first, while there is someone to tell. */
int iperf3_settle_in(const struct iperf3_options *options, struct sgen_error *error)
{
	FILE *file = options->pid_file ? fopen(options->pid_file, "we") : NULL;
	int null;

	if (options->pid_file && !file)
		return sgen_fail_errno(error, -errno, "cannot write the PID file '%.100s'",
				       options->pid_file);
	wrote_pid_file = file;
	if (options->daemon && daemon(true, true))
		return sgen_fail_errno(error, -errno, "cannot go into the background");
	if (file) {
		fprintf(file, "%d", getpid());
		fclose(file);
	}
	if (!options->daemon)
		return 0;
	null = open("/dev/null", O_RDWR);
	dup2(null, STDIN_FILENO);
	if (!options->log_file)
		dup2(null, STDOUT_FILENO);
	dup2(STDOUT_FILENO, STDERR_FILENO);
	if (null > STDERR_FILENO)
		close(null);
	return 0;
}

static int open_log(const char *path, struct sgen_error *error)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);

	if (fd < 0)
		return sgen_fail_errno(error, -errno, "cannot write the log file '%.100s'", path);
	if (dup2(fd, STDOUT_FILENO) != fd)
		close(fd);
	return 0;
}

static int run_iperf3(struct local_host *local, int argc, char **argv)
{
	struct iperf3_options options;
	struct sgen_error error;
	int status;

	if (iperf3_options_parse(&options, local, argc, argv, &error) ||
	    (options.host && local_host_check_unguarded(local, &error)) ||
	    (options.log_file && open_log(options.log_file, &error))) {
		options.log_file = NULL;
		return iperf3_complain(&options, &error);
	}
	if (options.version) {
		puts(IPERF3_VERSION);
		return EXIT_MEASURED;
	}
	if (local_host_check(local, &error) || iperf3_auth_prepare(&options, &error))
		return iperf3_complain(&options, &error);
	status = options.serves ? iperf3_serve(local, &options) : iperf3_call(local, &options);
	if (wrote_pid_file)
		unlink(options.pid_file);
	return status;
}

const struct dialect iperf3_dialect = {
	.name = "iperf3",
	.usage = "usage: iperf3 -s [-1] [-D] [OPTION...]\n"
		 "       iperf3 -c HOST [OPTION...]\n",
	.print_options = iperf3_print_options,
	/* The kernel's selftests ask for a day, to have load until they stop it. */
	.cap = "--max-duration=25h",
	.run = run_iperf3,
};
