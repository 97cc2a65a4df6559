// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>

#include "file.h"

/* A new file beside the one that it will replace */
struct draft {
	char target[PATH_MAX];
	char folder[PATH_MAX];
	char path[PATH_MAX];
	int fd;
};

static bool is_same_file(const char *path, const struct stat *other)
{
	struct stat file;

	return !stat(path, &file) && file.st_dev == other->st_dev && file.st_ino == other->st_ino;
}

static bool is_standard_output(const char *path)
{
	struct stat output;

	return !strcmp(path, "-") ||
	       (!fstat(STDOUT_FILENO, &output) && is_same_file(path, &output));
}

bool file_is_stream(const char *path)
{
	struct stat file;

	return is_standard_output(path) ||
	       (!stat(path, &file) && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode));
}

/* It has no earlier file to keep safe, and rename() would replace the link itself. */
static bool is_dangling_link(const char *path)
{
	struct stat file;

	return !lstat(path, &file) && stat(path, &file) && errno == ENOENT;
}

/* Returns 1 if there is an @earlier file to replace, 0 if not, or a negative errno. */
static int find_target(const char *path, char target[PATH_MAX], struct stat *earlier)
{
	strscpy(target, path, PATH_MAX);
	if (stat(path, earlier))
		return errno == ENOENT && *path && path[strlen(path) - 1] != '/' ? 0 : -errno;
	if (S_ISDIR(earlier->st_mode))
		return -EISDIR;
	if (access(path, W_OK) || !realpath(path, target))
		return -errno;
	/* stat() obeys fs.protected_symlinks and realpath() does not, so they must agree. */
	return is_same_file(target, earlier) ? 1 : -EACCES;
}

static int open_draft(struct draft *draft, const char *path)
{
	mode_t mask = umask(0);
	struct stat earlier;
	int replaces;

	umask(mask);
	replaces = find_target(path, draft->target, &earlier);
	if (replaces < 0)
		return replaces;
	strscpy(draft->path, draft->target, sizeof(draft->path));
	strscpy(draft->folder, dirname(draft->path), sizeof(draft->folder));
	scnprintf(draft->path, sizeof(draft->path), "%s/.sockgen-XXXXXX", draft->folder);
	draft->fd = mkostemp(draft->path, O_CLOEXEC);
	if (draft->fd < 0)
		return -errno;
	/* Only root can keep another's ownership; without it, the group gains nothing. */
	if (replaces && fchown(draft->fd, earlier.st_uid, earlier.st_gid))
		earlier.st_mode &= ~(mask & 0070);
	fchmod(draft->fd, replaces ? earlier.st_mode & 0777 : 0666 & ~mask);
	return 0;
}

static int write_all(int fd, const char *data, size_t len)
{
	sighandler_t on_limit = signal(SIGXFSZ, SIG_IGN);
	int done = 0;

	for (; len && done >= 0; data += max(done, 0), len -= max(done, 0))
		done = or_errno(write(fd, data, min_t(size_t, len, SZ_16M)));
	signal(SIGXFSZ, on_limit);
	return min(done, 0);
}

static int write_in_place(const char *path, const void *data, size_t len)
{
	int fd, err;

	fflush(stdout);
	if (is_standard_output(path))
		return write_all(STDOUT_FILENO, data, len);
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
	if (fd < 0)
		return -errno;
	err = write_all(fd, data, len);
	close(fd);
	return err;
}

static int write_draft(const char *path, const void *data, size_t len)
{
	struct draft draft;
	int err, folder;

	err = open_draft(&draft, path);
	if (err)
		return err;
	/* Some file systems tell of a full disk only at fsync() or close(). */
	err = write_all(draft.fd, data, len) ?: or_errno(fsync(draft.fd));
	if (close(draft.fd) && !err)
		err = -errno;
	err = err ?: or_errno(rename(draft.path, draft.target));
	if (err) {
		unlink(draft.path);
		return err;
	}
	folder = open(draft.folder, O_RDONLY | O_CLOEXEC);
	if (folder >= 0) {
		fsync(folder);
		close(folder);
	}
	return 0;
}

static int explain(const char *path, int code, struct sgen_error *error)
{
	if (!code)
		return 0;
	return sgen_fail(error, code, "cannot write '%.150s': %s", path, strerror(-code));
}

int file_check_writable(const char *path, struct sgen_error *error)
{
	struct draft draft;
	int err;

	if (is_standard_output(path) || is_dangling_link(path))
		return 0;
	if (file_is_stream(path))
		return explain(path, or_errno(access(path, W_OK)), error);
	err = open_draft(&draft, path);
	if (err)
		return explain(path, err, error);
	/* An empty file fits on a full disk. */
	err = write_all(draft.fd, "\n", 1);
	close(draft.fd);
	unlink(draft.path);
	return explain(path, err, error);
}

int file_replace(const char *path, const void *data, size_t len, struct sgen_error *error)
{
	if (file_is_stream(path) || is_dangling_link(path))
		return explain(path, write_in_place(path, data, len), error);
	return explain(path, write_draft(path, data, len), error);
}

char *file_read(int fd, size_t most, size_t *len)
{
	char *data = NULL, block[SZ_64K];
	FILE *memory = memory_stream(&data, len);
	struct stat file;
	size_t total = 0;
	int got = 1;

	if (!fstat(fd, &file) && S_ISREG(file.st_mode) && (size_t)file.st_size > most)
		got = -EFBIG;
	while (got > 0 && (got = or_errno(read(fd, block, sizeof(block)))) > 0) {
		total += got;
		if (total > most)
			got = -EFBIG;
		else if (!fwrite(block, got, 1, memory))
			got = -ENOMEM;
	}
	fclose(memory);
	if (!got)
		return data;
	free(data);
	errno = -got;
	return NULL;
}
