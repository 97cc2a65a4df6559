// SPDX-License-Identifier: GPL-2.0
#include <net/sock.h>

const struct proto_accept_arg sgen_probe = { .flags = 0 };
