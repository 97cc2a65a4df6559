/* SPDX-License-Identifier: GPL-2.0 */
/* ttcp's own buffer, between a socket and standard input or output */
#ifndef SGEN_DIALECTS_TTCP_PIPE_H
#define SGEN_DIALECTS_TTCP_PIPE_H

#include "engine/payload_source.h"

#define STDIN_PATH "/proc/self/fd/0"

struct ttcp_pipe {
	struct payload_source payload_source;
	u8 *memory;
	u8 *block; /* with -B, what is not yet a whole one; else NULL */
	u32 block_size;
	u32 filled;
	bool may_block; /* standard output has a reader to wait for */
	struct sgen_error error; /* of standard input or output */
};

/* The buffer holds the pattern, and begins @offset after a multiple of @alignment. */
void ttcp_pipe_init(struct ttcp_pipe *pipe, u32 size, u32 alignment, u32 offset);
/* With a @block_size of 0, data is written as it comes. */
void ttcp_pipe_use_stdio(struct ttcp_pipe *pipe, u32 block_size);
/* Write what is left, and free it.  A failure is in @error. */
void ttcp_pipe_close(struct ttcp_pipe *pipe);
/* Could an engine send standard input as its `file`? */
bool stdin_is_plain_file(void);

#endif
