// SPDX-License-Identifier: GPL-2.0
/* report: make series of saved results, and have the Python program draw them */
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "analysis/report.h"
#include "commands.h"
#include "model/store.h"

/* The distribution's own, which has its packages even when PATH leads elsewhere */
#define SYSTEM_PROGRAMS "/usr/bin"

/* The program reads a struct report on standard input, and writes the page to standard output. */
struct drawing {
	char program[PATH_MAX];
	int results;
	int page;
};

static int find_program(struct drawing *drawing, struct sgen_error *error)
{
	static const char *const places[] = { "report", "../share/sockgen/report" };
	char self[PATH_MAX] = "", main[PATH_MAX + sizeof("/__main__.py")];
	const char *folder = readlink("/proc/self/exe", self, sizeof(self) - 1) > 0 ?
				     dirname(self) :
				     ".";
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(places); i++) {
		scnprintf(drawing->program, sizeof(drawing->program), "%s/%s", folder, places[i]);
		scnprintf(main, sizeof(main), "%s/__main__.py", drawing->program);
		if (!access(main, R_OK))
			return 0;
	}
	return sgen_fail(error, -EOPNOTSUPP,
			 "the plotting program is not in %.100s/report; copy tools/report there, or use 'make -C tools install'",
			 folder);
}

/* Returns its exit status, or a negative errno if it cannot be started. */
static int try_python(const struct drawing *drawing, const char *python)
{
	char *const arguments[] = { (char *)python, "-B", (char *)drawing->program, NULL };
	posix_spawn_file_actions_t actions;
	int err, status;
	pid_t child;

	lseek(drawing->results, 0, SEEK_SET);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, drawing->results, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, drawing->page, STDOUT_FILENO);
	err = posix_spawnp(&child, python, &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (err)
		return -err;
	if (waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
		return EXIT_FAILED;
	return WEXITSTATUS(status);
}

/* Each python3 on PATH is tried, until one has matplotlib. */
static int try_pythons(const struct drawing *drawing)
{
	char folders[4 * PATH_MAX], python[PATH_MAX], *rest = folders, *folder;
	int status = -ENOENT, latest;

	scnprintf(folders, sizeof(folders), "%s:" SYSTEM_PROGRAMS, getenv("PATH") ?: "");
	while ((status < 0 || status == EXIT_CANNOT_RUN) && (folder = strsep(&rest, ":"))) {
		scnprintf(python, sizeof(python), "%s/python3", folder);
		latest = *folder ? try_python(drawing, python) : -ENOENT;
		/* 127 is a version manager's stand-in for a Python that it lacks. */
		if (latest >= 0 && latest != 127)
			status = latest;
	}
	return status;
}

static int draw(const struct drawing *drawing, struct sgen_error *error)
{
	const char *chosen = getenv("SOCKGEN_PYTHON") ?: "";
	int status = *chosen ? try_python(drawing, chosen) : try_pythons(drawing);

	if (status < 0 && *chosen)
		return sgen_fail(error, -EOPNOTSUPP, "SOCKGEN_PYTHON: cannot run '%.100s': %s",
				 chosen, strerror(-status));
	if (status < 0)
		return sgen_fail(error, -EOPNOTSUPP,
				 "report needs python3 with matplotlib, and there is no python3; install python3-matplotlib, or make the report on another machine");
	if (status == EXIT_CANNOT_RUN)
		return sgen_fail(error, -EOPNOTSUPP,
				 "report needs Python 3.9 or later with matplotlib, which %.80s lacks; install python3-matplotlib, or name a Python in SOCKGEN_PYTHON",
				 *chosen ? chosen : "every python3 here");
	return status ? sgen_fail(error, -EIO, "the plotting program failed") : 0;
}

static void deliver(const struct drawing *drawing, const char *path, struct sgen_error *error)
{
	char *page;
	size_t len;

	lseek(drawing->page, 0, SEEK_SET);
	page = file_read(drawing->page, SIZE_MAX, &len);
	if (!page) {
		sgen_fail_errno(error, -errno, "cannot fetch the page");
		return;
	}
	/* From here, a signal would only leave a draft behind. */
	if (!file_is_stream(path))
		interrupt_fd();
	/* A file system that refuses an operation is no reason for a harness to skip. */
	if (file_replace(path, page, len, error))
		error->code = -EIO;
	free(page);
}

static int write_page(const struct report *report, const char *path, struct sgen_error *error)
{
	struct drawing drawing = { .results = memfd_create("results", MFD_CLOEXEC),
				   .page = memfd_create("page", MFD_CLOEXEC) };
	FILE *results = fdopen(drawing.results, "w");
	int status;

	if (results)
		write_value(report_value(report), true, results);
	if (!results || drawing.page < 0 || fflush(results) || ferror(results))
		sgen_fail_errno(error, -errno, "cannot hand the results over");
	else if (!find_program(&drawing, error) && !draw(&drawing, error))
		deliver(&drawing, path, error);
	status = error->code ? status_of(error) : EXIT_MEASURED;
	if (results)
		fclose(results);
	close(drawing.page);
	return status;
}

/* The runs of all files go into one list, each with its file's name. */
static int add_file(struct report *report, struct run_list *runs, const char *path,
		    struct sgen_error *error)
{
	struct saved_file *file = saved_file_list_append(&report->files);
	struct run *run;

	if (results_load(file, path, error))
		return error->code;
	for_each_item(run, &file->runs) {
		text_set(&run->file, file->name.chars);
		*run_list_append(runs) = move_out(run);
	}
	run_list_free(&file->runs);
	return 0;
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

static int check(const struct options *options, struct sgen_error *error)
{
	bool csv = options->format == FORMAT_CSV;
	int i;

	if (csv && options->page)
		return sgen_fail(error, -EINVAL, "--csv goes to standard output, so takes no -o");
	if (!options->operand_count || (!csv && !options->page))
		return sgen_fail(error, -EINVAL,
				 "name saved results and a page, as in: sockgen report a.json -o a.html");
	for (i = 0; !csv && i < options->operand_count; i++)
		if (is_same_file(options->operands[i], options->page))
			return sgen_fail(error, -EINVAL, "the page would replace '%.100s'",
					 options->operands[i]);
	/* As in "report -o *.json" */
	if (!csv && !strcasecmp(strrchr(options->page, '.') ?: "", ".json"))
		return sgen_fail(error, -EINVAL, "-o names the HTML page to write, not '%.100s'",
				 options->page);
	return 0;
}

static int report_on_files(const struct options *options, struct report *report,
			   struct run_list *runs, struct sgen_error *error)
{
	int i;

	for (i = 0; i < options->operand_count; i++) {
		if (add_file(report, runs, options->operands[i], error)) {
			run_list_free(runs);
			return EXIT_FAILED;
		}
	}
	if (!options->page)
		return EXIT_MEASURED;
	if (report_finish(report, runs, options->group_by ?: "", error))
		return EXIT_USAGE;
	return write_page(report, options->page, error);
}

static int run_report(struct options *options, struct document *document, struct sgen_error *error)
{
	struct report report = {};
	int status;

	if (check(options, error))
		return EXIT_USAGE;
	if (options->page && file_check_writable(options->page, error))
		return EXIT_FAILED;
	report.sockgen = text_copy(&document->sockgen);
	report.title = text_new(options->title);
	status = report_on_files(options, &report, &document->runs, error);
	report_free(&report);
	return status;
}

const struct command report_command = {
	.name = "report",
	.operands = "FILE...",
	.summary = "plot saved results on one HTML page",
	.kind = FOR_REPORT,
	.run = run_report,
};
