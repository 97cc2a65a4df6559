// SPDX-License-Identifier: GPL-2.0
/* iperf3 -F.  As in the original, the data passes through a buffer in this process. */
#include <fcntl.h>

#include "iperf3.h"

static struct iperf3_file *to_file(struct payload_source *source)
{
	return container_of(source, struct iperf3_file, source);
}

static int read_file(struct payload_source *source, u8 *data, u32 room)
{
	int got = or_errno(read(to_file(source)->fd, data, room));

	if (got < 0 && got != -EAGAIN)
		to_file(source)->failure = got;
	return got;
}

static int write_file(struct payload_source *source, const u8 *data, u32 len)
{
	struct iperf3_file *file = to_file(source);
	int done;

	for (; len; len -= done, data += done) {
		done = or_errno(write(file->fd, data, len));
		if (done == -EAGAIN)
			done = await_fd(file->fd, POLLOUT, SGEN_NEVER);
		if (done < 0)
			return file->failure = done;
	}
	return 0;
}

int iperf3_file_check(const struct iperf3_test *test, struct sgen_error *error)
{
	if (!test->file.failure)
		return 0;
	return sgen_fail(error, test->file.failure, "-F: cannot %s '%.100s': %s",
			 test->flows->sends ? "read" : "write", test->options->file,
			 strerror(-test->file.failure));
}

int iperf3_file_open(struct iperf3_test *test, struct sgen_error *error)
{
	bool kernel = test->local->engine == ENGINE_KERNEL;
	struct iperf3_flow *flow = test->flows;
	struct iperf3_file *file = &test->file;
	const char *path = test->options->file;

	if (flow->sends && (kernel || test->params.streams > 1))
		return sgen_setting_parse(&flow->settings, SGEN_SETTING_file, path, error);
	if (kernel)
		return sgen_fail(error, -EOPNOTSUPP,
				 "-F receives in userspace, so not with --engine kernel");
	file->fd = open(path,
			(flow->sends ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC) | O_NONBLOCK |
				O_NOCTTY | O_CLOEXEC,
			0600);
	if (file->fd < 0) {
		file->failure = -errno;
		return iperf3_file_check(test, error);
	}
	file->source = (struct payload_source){ read_file, write_file, allocate(IPERF3_BLOCK_MAX),
						IPERF3_BLOCK_MAX };
	flow->sockets.payload_source = &file->source;
	return 0;
}

void iperf3_file_close(struct iperf3_file *file)
{
	if (file->source.buffer)
		close(file->fd);
	free(file->source.buffer);
}
