// SPDX-License-Identifier: GPL-2.0
/*
 * Where kernel_sendpage() exists, it is the only way to lend pages: such a
 * kernel may define MSG_SPLICE_PAGES too, but ignores it and copies.
 */
#include <linux/net.h>

typeof(kernel_sendpage) *sgen_probe = kernel_sendpage;
