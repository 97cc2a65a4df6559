/* SPDX-License-Identifier: GPL-2.0 */
/* What a device loses when it goes down, gets a small MTU, or moves to another namespace */
#ifndef SGEN_HOST_PORT_H
#define SGEN_HOST_PORT_H

#include "lib/netlink.h"
#include "lib/os.h"
#include "model/codec.h"

#define IPV6_LEAST_MTU 1280

struct port {
	char name[IFNAMSIZ];
	u32 index;
	bool was_up;
	bool was_running;
	const char *use; /* why it must not be moved; NULL if it may */
	struct text_map sysctls; /* by path */
	/* The requests that make its IPv6 addresses, static routes and static neighbours */
	struct nlmsghdr **requests;
	size_t request_count;
};

/* port_forget() is due even if this fails. */
int port_record(struct port *port, const char *name, struct sgen_error *error);
void port_forget(struct port *port);

/* These act in the caller's namespace, and return 0 or a negative errno. */
int port_move(const struct port *port, int namespace_fd);
int port_set_up(const struct port *port);
int port_add_address(const struct port *port, int family, const void *ip, u8 prefix);
/* Call this once the port is back, and has its MTU. */
int port_restore(const struct port *port);
/* In the meantime: bring back what can be, without touching the link or the MTU. */
void port_bring_back(const struct port *port);
/* The same, but only the addresses, routes and neighbours */
void port_replay(const struct port *port);
/* Whoever changes a device holds this descriptor.  -EADDRINUSE means that another does. */
int port_lock(const char *name, u64 patience_ns);

/* The one-line files that match a pattern of glob(), by path */
void files_record(struct text_map *files, const char *pattern);
int files_restore(const struct text_map *files);

#endif
