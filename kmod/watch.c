// SPDX-License-Identifier: GPL-2.0
#include "watch.h"

static int sgen_watch_woken(struct wait_queue_entry *entry, unsigned int mode, int flags, void *key)
{
	struct sgen_watch *watch = container_of(entry, struct sgen_watch, entry);

	/* A change of state comes without a key. */
	if (!key || (key_to_poll(key) & watch->events))
		watch->notify(entry->private);
	return 0;
}

void sgen_watch_start(struct sgen_watch *watch, struct socket *sock, __poll_t events,
		      void (*notify)(void *context), void *context)
{
	sgen_watch_stop(watch);
	init_waitqueue_func_entry(&watch->entry, sgen_watch_woken);
	watch->entry.private = context;
	watch->sock = sock;
	watch->events = events | EPOLLERR | EPOLLHUP;
	watch->notify = notify;
	add_wait_queue(&sock->wq.wait, &watch->entry);
	/* Pairs with skwq_has_sleeper(), as in sock_poll_wait(). */
	smp_mb();
}

void sgen_watch_stop(struct sgen_watch *watch)
{
	if (!watch->sock)
		return;
	remove_wait_queue(&watch->sock->wq.wait, &watch->entry);
	watch->sock = NULL;
}
