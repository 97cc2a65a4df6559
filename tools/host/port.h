/* SPDX-License-Identifier: GPL-2.0 */
/* Moves a port to another network namespace, and restores the settings that the move resets */
#ifndef SGEN_HOST_PORT_H
#define SGEN_HOST_PORT_H

#include "lib/netlink.h"
#include "lib/os.h"
#include "model/codec.h"

#define PORT_ADDRESSES_MAX 4

struct port {
	char name[IFNAMSIZ];
	u32 index;
	bool was_up;
	struct text_map sysctls; /* by path */
	struct netlink_request addresses[PORT_ADDRESSES_MAX]; /* all link-local */
	u32 address_count;
};

/* Fails if it is in use, or has something that could not be put back. */
int port_record(struct port *port, const char *name, struct sgen_error *error);
void port_forget(struct port *port);

/* These act in the caller's namespace, and return 0 or a negative errno. */
int port_move(const struct port *port, int namespace_fd);
int port_set_up(const struct port *port);
int port_add_address(const struct port *port, int family, const void *ip, u8 prefix);
/* Call this once the port is back. */
int port_restore(struct port *port);

#endif
