/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel has logged over a span of time */
#ifndef SGEN_MODEL_KERNEL_LOG_H
#define SGEN_MODEL_KERNEL_LOG_H

#include "codec.h"

/* `level` is syslog's, so 4 is a warning and 3 an error.  `time_ns` is as dmesg has it. */
#define LOG_LINE_FIELDS(F)  \
	F(level, integer)   \
	F(time_ns, integer) \
	F(text, text)       \
	F(from_user, boolean)
DECLARE_RECORD(log_line, LOG_LINE_FIELDS);
DECLARE_LIST(log_line_list, log_line);

/*
 * `left_out` counts the lines that there was no room for, and `overwritten` says that
 * the kernel had discarded some.  A log that could not be read has only `error`.
 */
#define KERNEL_LOG_FIELDS(F)    \
	F(lines, log_line_list) \
	F(left_out, integer)    \
	F(overwritten, boolean) \
	F(error, text)
DECLARE_RECORD(kernel_log, KERNEL_LOG_FIELDS);

#endif
