// SPDX-License-Identifier: GPL-2.0
#include <linux/skbuff.h>

const struct ubuf_info sgen_probe = { .ops = NULL };
