// SPDX-License-Identifier: GPL-2.0
/* A kernel with kernel_sendpage() may define MSG_SPLICE_PAGES, but ignores it and copies. */
#include <linux/net.h>

typeof(kernel_sendpage) *sgen_probe = kernel_sendpage;
