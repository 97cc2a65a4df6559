// SPDX-License-Identifier: GPL-2.0
/* report: read and check saved results, and have the Python program draw them */
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "commands.h"
#include "model/json.h"
#include "model/store.h"

/* The distribution's own, which has its packages even when PATH leads elsewhere */
#define SYSTEM_PROGRAMS "/usr/bin"

/* The program reads results on standard input, and writes the page to standard output. */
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
	if (status && status != EXIT_USAGE)
		return sgen_fail(error, -EIO, "the plotting program failed");
	return status ? -EINVAL : 0;
}

/* After a mistake in the options, the program's output is the explanation. */
static int deliver(const struct drawing *drawing, const char *path, struct sgen_error *error)
{
	int err = draw(drawing, error);
	char *page;
	size_t len;

	if (err && err != -EINVAL)
		return status_of(error);
	lseek(drawing->page, 0, SEEK_SET);
	page = file_read(drawing->page, SIZE_MAX, &len);
	if (!page) {
		sgen_fail_errno(error, -errno, "cannot fetch the page");
		return EXIT_FAILED;
	}
	/* From here, a signal would only leave a draft behind. */
	if (!file_is_stream(path))
		interrupt_fd();
	if (err)
		sgen_fail(error, err, "%s", page);
	else
		file_replace(path, page, len, error);
	free(page);
	return err ? EXIT_USAGE : error->code ? EXIT_FAILED : EXIT_MEASURED;
}

static int write_page(const struct options *options, json_t *document, struct sgen_error *error)
{
	struct drawing drawing = { .results = memfd_create("results", MFD_CLOEXEC),
				   .page = memfd_create("page", MFD_CLOEXEC) };
	FILE *results = fdopen(drawing.results, "w");
	int status;

	json_object_set_new(document, "title", text_to_json(options->title));
	json_object_set_new(document, "by", text_to_json(options->group_by));
	if (!results || drawing.page < 0 || json_dumpf(document, results, JSON_COMPACT) ||
	    fflush(results))
		sgen_fail_errno(error, -errno, "cannot hand the results over");
	else
		find_program(&drawing, error);
	status = error->code ? (int)status_of(error) : deliver(&drawing, options->page, error);
	if (results)
		fclose(results);
	close(drawing.page);
	return status;
}

static int add_file(json_t *document, const char *path, struct sgen_error *error)
{
	json_t *results = results_load(path, error), *run;
	size_t i;

	if (!results)
		return error->code;
	json_array_foreach(json_object_get(results, "runs"), i, run) {
		json_object_set_new(run, "file", text_to_json(path));
		json_array_append(json_object_get(document, "runs"), run);
	}
	json_object_del(results, "runs");
	json_object_set_new(results, "name", text_to_json(path));
	json_array_append_new(member(document, "files", json_array), results);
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

static int run_report(struct options *options, json_t *document, struct sgen_error *error)
{
	int i;

	if (check(options, error))
		return EXIT_USAGE;
	if (options->page && file_check_writable(options->page, error))
		return EXIT_FAILED;
	for (i = 0; i < options->operand_count; i++) {
		if (add_file(document, options->operands[i], error)) {
			json_array_clear(json_object_get(document, "runs"));
			return EXIT_FAILED;
		}
	}
	return options->page ? write_page(options, document, error) : EXIT_MEASURED;
}

const struct command report_command = {
	.name = "report",
	.operands = "FILE...",
	.summary = "plot saved results on one HTML page",
	.kind = FOR_REPORT,
	.run = run_report,
};
