// SPDX-License-Identifier: GPL-2.0
#include "kernel_log.h"

DEFINE_RECORD(log_line, LOG_LINE_FIELDS);
DEFINE_LIST(log_line_list, log_line);
DEFINE_RECORD(kernel_log, KERNEL_LOG_FIELDS);
