/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flow's `owner_fd`.  configfs cannot be polled, and does not tell when a
 * process dies; one end of a socketpair does both.
 */
#ifndef SGEN_OWNER_H
#define SGEN_OWNER_H

#include "core/stats.h"
#include "watch.h"

struct sgen_owner {
	struct socket *sock; /* NULL without an owner */
	struct sgen_watch watch;
	int fd;
};

/* @notify is called when the other end may have closed.  "none" clears. */
int sgen_owner_write(struct sgen_owner *owner, const char *text, void (*notify)(void *context),
		     void *context, struct sgen_error *error);
void sgen_owner_clear(struct sgen_owner *owner);
bool sgen_owner_has_left(const struct sgen_owner *owner);
void sgen_owner_tell(const struct sgen_owner *owner, enum sgen_state state);

#endif
