/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the kernel's new log lines */
#ifndef SGEN_HOST_KERNEL_LOG_H
#define SGEN_HOST_KERNEL_LOG_H

#include "model/kernel_log.h"

#define KERNEL_LOG_LINES_MAX 64

/* Returns a descriptor at the end of the log, for the caller to close, or a negative errno. */
int kernel_log_mark(void);
/*
 * What is new since the mark or the last read.  Of too many lines, the gravest and then
 * the earliest are kept.  A negative @mark becomes the log's `error`.
 */
struct kernel_log kernel_log_read(int mark);
/* Add one record as /dev/kmsg gives it: "6,339,5140900,-;text\n KEY=value\n". */
void kernel_log_add(struct kernel_log *log, char *record);

#endif
