// SPDX-License-Identifier: GPL-2.0
#include <linux/net.h>

const int sgen_probe = SOCK_CUSTOM_SOCKOPT;
