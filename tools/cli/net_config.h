/* SPDX-License-Identifier: GPL-2.0 */
/* The peer as the kernel's driver selftests describe it: NETIF, REMOTE_TYPE and the rest */
#ifndef SGEN_CLI_NET_CONFIG_H
#define SGEN_CLI_NET_CONFIG_H

#include "core/error.h"

#define NET_CONFIG_TEXT 256

enum net_variable {
	NETIF,
	REMOTE_TYPE,
	REMOTE_ARGS,
	LOCAL_V4,
	REMOTE_V4,
	LOCAL_V6,
	REMOTE_V6,
	NET_VARIABLES
};

struct net_config {
	char values[NET_VARIABLES][NET_CONFIG_TEXT]; /* empty if not set */
	char peer[NET_CONFIG_TEXT + sizeof("netns:")];
	char addresses[2 * NET_CONFIG_TEXT]; /* the remote ones, as qualify's --to */
};

struct options;

/*
 * If the command line names no peer and the variables do, fill in the operand, and
 * whichever of --to, --bind and --device it left out.
 */
int net_config_apply(struct options *options, struct sgen_error *error);

#endif
