// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <linux/magic.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "agent/dial.h"
#include "core/payload.h"
#include "lib/os.h"
#include "pipe.h"

static struct ttcp_pipe *to_pipe(struct payload_source *payload_source)
{
	return container_of(payload_source, struct ttcp_pipe, payload_source);
}

static int read_stdin(struct payload_source *payload_source, u8 *data, u32 room)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };
	int got = poll(&input, 1, 0) > 0 ? or_errno(read(STDIN_FILENO, data, room)) : -EAGAIN;

	if (got >= 0 || got == -EAGAIN)
		return got;
	/* The stream ends here, and the run fails for this reason. */
	sgen_fail_errno(&to_pipe(payload_source)->error, got, "cannot read standard input");
	return 0;
}

static int await_reader(void)
{
	struct pollfd output = { STDOUT_FILENO, POLLOUT };

	return poll(&output, 1, 0) > 0 ? 0 : await_fd(STDOUT_FILENO, POLLOUT, SGEN_NEVER);
}

/* Only so much as cannot block goes at once, so that a signal ends the wait for a reader. */
static int write_all(struct ttcp_pipe *pipe, const u8 *data, u32 len)
{
	u32 most = pipe->may_block ? PIPE_BUF : len;
	int done = 0;

	for (; len; len -= done, data += done) {
		done = pipe->may_block ? await_reader() : 0;
		if (!done)
			done = or_errno(write(STDOUT_FILENO, data, min(len, most)));
		if (done == -EAGAIN)
			done = 0;
		if (done < 0)
			return sgen_fail_errno(&pipe->error, done, "cannot write standard output");
	}
	return 0;
}

static int write_stdout(struct payload_source *payload_source, const u8 *data, u32 len)
{
	struct ttcp_pipe *pipe = to_pipe(payload_source);
	int err = 0;
	u32 part;

	if (!pipe->block)
		return write_all(pipe, data, len);
	for (; len && !err; len -= part, data += part) {
		part = min(len, pipe->block_size - pipe->filled);
		memcpy(pipe->block + pipe->filled, data, part);
		pipe->filled = (pipe->filled + part) % pipe->block_size;
		if (!pipe->filled)
			err = write_all(pipe, pipe->block, pipe->block_size);
	}
	return err;
}

void ttcp_pipe_init(struct ttcp_pipe *pipe, u32 size, u32 alignment, u32 offset)
{
	u8 *memory = allocate(size + alignment), *buffer = memory;

	if (alignment)
		buffer += (alignment - (uintptr_t)memory % alignment + offset) % alignment;
	sgen_payload_fill(SGEN_PAYLOAD_PATTERN, buffer, size);
	*pipe = (struct ttcp_pipe){ { .buffer = buffer, .room = size }, memory };
}

void ttcp_pipe_use_stdio(struct ttcp_pipe *pipe, u32 block_size)
{
	struct stat status = {};

	fstat(STDOUT_FILENO, &status);
	pipe->may_block = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ||
			  isatty(STDOUT_FILENO);
	pipe->payload_source.produce = read_stdin;
	pipe->payload_source.consume = write_stdout;
	pipe->block_size = block_size;
	if (block_size)
		pipe->block = allocate(block_size);
}

void ttcp_pipe_close(struct ttcp_pipe *pipe)
{
	write_all(pipe, pipe->block, pipe->filled);
	free(pipe->block);
	free(pipe->memory);
}

/* Files in /proc and /sys have no blocks, and overlayfs has no page cache of its own. */
bool stdin_is_plain_file(void)
{
	struct statfs system;
	struct stat status;

	return !fstat(STDIN_FILENO, &status) && S_ISREG(status.st_mode) && status.st_blocks &&
	       !lseek(STDIN_FILENO, 0, SEEK_CUR) && !fstatfs(STDIN_FILENO, &system) &&
	       system.f_type != OVERLAYFS_SUPER_MAGIC && !access(STDIN_PATH, R_OK);
}
