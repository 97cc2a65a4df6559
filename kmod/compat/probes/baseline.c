// SPDX-License-Identifier: GPL-2.0
/* The newest interface that the module cannot do without */
#include <linux/skbuff.h>

const struct msghdr sgen_probe = { .msg_ubuf = NULL, .sg_from_iter = NULL };
