// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <net/sock.h>
#include <net/tcp_states.h>

#include "adopt.h"
#include "owner.h"

static bool sgen_hung_up(struct socket *sock)
{
	return vfs_poll(sock->file, NULL) & EPOLLHUP;
}

void sgen_owner_clear(struct sgen_owner *owner)
{
	if (!owner->sock)
		return;
	sgen_watch_stop(&owner->watch);
	sockfd_put(owner->sock);
	owner->sock = NULL;
}

int sgen_owner_write(struct sgen_owner *owner, const char *text, void (*notify)(void *context),
		     void *context, struct sgen_error *error)
{
	struct socket *sock;
	int fd;

	if (!*text || !strcasecmp(text, "none")) {
		sgen_owner_clear(owner);
		return 0;
	}
	sock = sgen_socket_of_fd(text, &fd, error);
	if (!sock)
		return error->code;
	/* A datagram socket is not told that its peer has closed. */
	if (sock->sk->sk_family != AF_UNIX || sock->type == SOCK_DGRAM ||
	    READ_ONCE(sock->sk->sk_state) != TCP_ESTABLISHED || sgen_hung_up(sock)) {
		sockfd_put(sock);
		return sgen_fail(error, -EINVAL,
				 "descriptor %d is not one end of an open stream socketpair", fd);
	}
	sgen_owner_clear(owner);
	owner->sock = sock;
	owner->fd = fd;
	sgen_watch_start(&owner->watch, sock, EPOLLHUP, notify, context);
	/* It may have closed before the watch began. */
	notify(context);
	return 0;
}

bool sgen_owner_has_left(const struct sgen_owner *owner)
{
	return owner->sock && sgen_hung_up(owner->sock);
}

/* An owner that does not read misses bytes, but never holds the flow up. */
void sgen_owner_tell(const struct sgen_owner *owner, enum sgen_state state)
{
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL };
	char byte = '0' + state;
	struct kvec vec = { &byte, 1 };

	if (owner->sock)
		kernel_sendmsg(owner->sock, &msg, &vec, 1, 1);
}
