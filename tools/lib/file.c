// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>

#include "file.h"

#define LINKS_MAX 40

/* A new file beside the one that it will replace */
struct draft {
	char target[PATH_MAX];
	char folder[PATH_MAX];
	char path[PATH_MAX];
	int fd;
};

static bool is_standard_output(const char *path)
{
	struct stat file, output;

	return !strcmp(path, "-") || (!stat(path, &file) && !fstat(STDOUT_FILENO, &output) &&
				      file.st_dev == output.st_dev && file.st_ino == output.st_ino);
}

bool file_is_stream(const char *path)
{
	struct stat file;

	return is_standard_output(path) ||
	       (!stat(path, &file) && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode));
}

static int join(char path[PATH_MAX], const char *folder, const char *name)
{
	int len = snprintf(path, PATH_MAX, "%s%s%s", *name == '/' ? "" : folder,
			   *name == '/' ? "" : "/", name);

	return len < PATH_MAX ? 0 : -ENAMETOOLONG;
}

/*
 * Returns the length of what the target links to, or 0 if it is no link.  As the
 * kernel does, it refuses a stranger's link in a folder such as /tmp.
 */
static int read_link(const struct draft *draft, char text[PATH_MAX])
{
	int fd = open(draft->target, O_PATH | O_NOFOLLOW | O_CLOEXEC), len = 0;
	struct stat link, folder;

	if (fd < 0)
		return errno == ENOENT ? 0 : -errno;
	if (fstat(fd, &link) || stat(draft->folder, &folder))
		len = -errno;
	else if (!S_ISLNK(link.st_mode))
		len = 0;
	else if ((folder.st_mode & 01002) == 01002 && link.st_uid != geteuid() &&
		 link.st_uid != folder.st_uid)
		len = -EACCES;
	else
		len = or_errno(readlinkat(fd, "", text, PATH_MAX - 1));
	close(fd);
	return len;
}

/* A symbolic link stays one, even if what it names is yet to be made. */
static int find_target(struct draft *draft, const char *path)
{
	int err = *path ? join(draft->target, ".", path) : -ENOENT, links, len;
	char text[PATH_MAX];

	for (links = 0; !err && links < LINKS_MAX; links++) {
		if (draft->target[strlen(draft->target) - 1] == '/')
			return -EISDIR;
		strscpy(text, draft->target, sizeof(text));
		strscpy(draft->folder, dirname(text), sizeof(draft->folder));
		len = read_link(draft, text);
		if (len <= 0)
			return len;
		text[len] = '\0';
		err = join(draft->target, draft->folder, text);
	}
	return err ?: -ELOOP;
}

static int open_draft(struct draft *draft, const char *path)
{
	int err = find_target(draft, path) ?: join(draft->path, draft->folder, ".sockgen-XXXXXX");
	mode_t mask = umask(0);
	struct stat earlier;
	bool replaces;

	umask(mask);
	if (err)
		return err;
	replaces = !stat(draft->target, &earlier);
	if (replaces && S_ISDIR(earlier.st_mode))
		return -EISDIR;
	if (replaces && access(draft->target, W_OK))
		return -errno;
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

static int write_stream(const char *path, const void *data, size_t len)
{
	int fd, err;

	fflush(stdout);
	if (is_standard_output(path))
		return write_all(STDOUT_FILENO, data, len);
	fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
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

	if (is_standard_output(path))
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
	if (file_is_stream(path))
		return explain(path, write_stream(path, data, len), error);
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
