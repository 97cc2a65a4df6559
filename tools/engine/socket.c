// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include "lib/os.h"
#include "socket.h"

/* After the C library's headers, so that it leaves out what they have */
#include <linux/in6.h>
#include <linux/sctp.h>

static int *fd_of(struct sgen_socket *socket)
{
	return &container_of(socket, struct fd_socket, socket)->fd;
}

static int fd_create(struct sgen_socket *made, int domain, int type, int protocol)
{
	*fd_of(made) = socket(domain, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol);
	return *fd_of(made) < 0 ? -errno : 0;
}

static int fd_set_option(struct sgen_socket *socket, int level, int name, const void *value,
			 int len)
{
	return or_errno(setsockopt(*fd_of(socket), level, name, value, len));
}

static int fd_bind(struct sgen_socket *socket, union sgen_sockaddr *address, int len)
{
	return or_errno(bind(*fd_of(socket), &address->any, len));
}

/* A socket must lease a label before it may connect with it. */
static int lease_label(int fd, struct sockaddr_in6 *peer, u32 label)
{
	const struct in6_flowlabel_req lease = {
		.flr_dst = peer->sin6_addr,
		.flr_label = cpu_to_be32(label),
		.flr_action = IPV6_FL_A_GET,
		.flr_share = IPV6_FL_S_ANY,
		.flr_flags = IPV6_FL_F_CREATE,
	};

	peer->sin6_flowinfo = lease.flr_label;
	return or_errno(setsockopt(fd, IPPROTO_IPV6, IPV6_FLOWLABEL_MGR, &lease, sizeof(lease))) ?:
		       socket_set_option(fd, IPPROTO_IPV6, IPV6_FLOWINFO_SEND, 1);
}

int socket_add_addresses(int fd, const struct socket_extras *extras)
{
	const struct sgen_address *address = extras->addresses;
	union sgen_sockaddr sockaddr;
	int err = 0, len;

	for (; !err && address < extras->addresses + extras->address_count; address++) {
		len = sgen_address_to_sockaddr(address, sgen_address_domain(address), &sockaddr);
		err = setsockopt(fd, IPPROTO_SCTP, SCTP_SOCKOPT_BINDX_ADD, &sockaddr, len);
		err = or_errno(err);
	}
	return err;
}

static int apply_extras(struct sgen_socket *socket, const struct socket_extras *extras,
			union sgen_sockaddr *peer)
{
	const struct sctp_initmsg init = { .sinit_num_ostreams = extras->sctp_streams };
	int err = socket_add_addresses(*fd_of(socket), extras);

	if (!err && extras->sctp_streams)
		err = fd_set_option(socket, IPPROTO_SCTP, SCTP_INITMSG, &init, sizeof(init));
	if (!err && extras->flow_label && socket->domain == AF_INET6)
		err = lease_label(*fd_of(socket), (struct sockaddr_in6 *)peer, extras->flow_label);
	return err;
}

static int fd_connect(struct sgen_socket *socket, union sgen_sockaddr *address, int len)
{
	const struct socket_extras *extras = container_of(socket, struct fd_socket, socket)->extras;
	int err = extras ? apply_extras(socket, extras, address) : 0;

	return err ?: or_errno(connect(*fd_of(socket), &address->any, len));
}

static int fd_listen(struct sgen_socket *socket, int backlog)
{
	return or_errno(listen(*fd_of(socket), backlog));
}

static int fd_ifindex(struct sgen_socket *socket, const char *name)
{
	return (int)if_nametoindex(name) ?: -ENODEV;
}

static const struct sgen_socket_ops fd_ops = {
	.create = fd_create,
	.set_option = fd_set_option,
	.bind = fd_bind,
	.connect = fd_connect,
	.listen = fd_listen,
	.ifindex = fd_ifindex,
};

void fd_socket_init(struct fd_socket *socket, int fd)
{
	*socket = (struct fd_socket){ .socket.ops = &fd_ops, .fd = fd };
	if (fd >= 0)
		socket->socket.domain = socket_option(fd, SOL_SOCKET, SO_DOMAIN);
}

int socket_option(int fd, int level, int name)
{
	socklen_t len = sizeof(int);
	int value;

	return getsockopt(fd, level, name, &value, &len) ? -errno : value;
}

int socket_set_option(int fd, int level, int name, int value)
{
	return or_errno(setsockopt(fd, level, name, &value, sizeof(value)));
}

static int socket_address(int fd, bool local, struct sgen_address *address)
{
	union sgen_sockaddr sockaddr = {};
	socklen_t len = sizeof(sockaddr);
	int err;

	err = or_errno(local ? getsockname(fd, &sockaddr.any, &len) :
			       getpeername(fd, &sockaddr.any, &len));
	if (err)
		*address = (struct sgen_address){ .family = SGEN_FAMILY_ANY };
	else
		sgen_address_from_sockaddr(address, &sockaddr);
	return err;
}

int socket_local(int fd, struct sgen_address *address)
{
	return socket_address(fd, true, address);
}

int socket_peer(int fd, struct sgen_address *address)
{
	return socket_address(fd, false, address);
}

void socket_set_abort(int fd, bool abort)
{
	const struct linger linger = { .l_onoff = abort };

	setsockopt(fd, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger));
}

void sockets_init(struct sockets *sockets, u32 room)
{
	*sockets = (struct sockets){ .fds = allocate(room * sizeof(*sockets->fds)) };
}

int sockets_share(const struct sockets *sockets, struct sockets *copy)
{
	int fd = 0;

	sockets_init(copy, sockets->count);
	copy->shared = true;
	while (fd >= 0 && copy->count < sockets->count) {
		fd = or_errno(fcntl(sockets->fds[copy->count], F_DUPFD_CLOEXEC, 0));
		copy->fds[copy->count++] = fd;
	}
	if (fd < 0)
		sockets_close(copy);
	return min(fd, 0);
}

void sockets_of(struct sockets *sockets, int fd)
{
	sockets_init(sockets, 1);
	sockets->fds[sockets->count++] = fd;
}

int sockets_take(struct sockets *sockets)
{
	int fd = sockets->fds[--sockets->count];

	sockets_close(sockets);
	return fd;
}

void sockets_close(struct sockets *sockets)
{
	while (sockets->count)
		if (sockets->fds[--sockets->count] >= 0)
			close(sockets->fds[sockets->count]);
	free(sockets->fds);
	sockets->fds = NULL;
}
