/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hearing of a socket's events through its wait queue.  The sk_* callbacks are
 * left alone: accepted sockets inherit them, and adopted sockets are shared.
 */
#ifndef SGEN_WATCH_H
#define SGEN_WATCH_H

#include <linux/net.h>
#include <linux/poll.h>

struct sgen_watch {
	struct wait_queue_entry entry;
	struct socket *sock; /* NULL while stopped */
	__poll_t events;
	/* Called in any context; it must not sleep. */
	void (*notify)(void *context);
};

/*
 * Events from before this call are not reported: look at the socket after it.
 * The caller keeps a reference to the socket's file until the watch is stopped.
 */
void sgen_watch_start(struct sgen_watch *watch, struct socket *sock, __poll_t events,
		      void (*notify)(void *context), void *context);
/* Once this returns, no notification is running. */
void sgen_watch_stop(struct sgen_watch *watch);

#endif
