/* SPDX-License-Identifier: GPL-2.0 */
/* The sockets that were written to a flow's `fds`, held until it starts */
#ifndef SGEN_ADOPT_H
#define SGEN_ADOPT_H

#include <linux/net.h>
#include <linux/rbtree.h>

#include "core/run_state.h"

struct sgen_adopted {
	struct list_head link; /* in the order of writing */
	struct rb_node node; /* by socket, to refuse one that comes twice */
	struct socket *sock;
	int fd;
};

struct sgen_adoption {
	struct list_head sockets;
	struct rb_root tree;
	u32 count;
};

void sgen_adoption_init(struct sgen_adoption *adoption);
/* Add all of the caller's descriptors in @text, or none.  "none" clears. */
int sgen_adoption_write(struct sgen_adoption *adoption, char *text, struct sgen_error *error);
int sgen_adoption_format(const struct sgen_adoption *adoption, char *text, size_t room);
void sgen_adoption_clear(struct sgen_adoption *adoption);
/* Returns the enum sgen_origin that the sockets make, if they suit @settings. */
int sgen_adoption_check(const struct sgen_adoption *adoption, const struct sgen_settings *settings,
			struct sgen_error *error);

/* The socket behind one of the caller's descriptors, with a reference */
struct socket *sgen_socket_of_fd(const char *text, int *fd, struct sgen_error *error);

#endif
