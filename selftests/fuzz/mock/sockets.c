// SPDX-License-Identifier: GPL-2.0
/* Sockets and names.  Each connection or bound datagram socket takes a part of the input. */
#include <netdb.h>

#include "mock.h"

#define LOCAL_PORT 50000
#define USUAL_MSS 1448

static struct sgen_address host(int domain, u8 number, u16 port)
{
	const u8 ipv4[] = { 192, 0, 2, number }, ipv6[16] = { 0x20, 1, 0x0d, 0xb8, [15] = number };
	struct sgen_address address;

	if (domain == AF_INET)
		sgen_address_set_ipv4(&address, ipv4, port);
	else
		sgen_address_set_ipv6(&address, ipv6, port, 0);
	return address;
}

struct sgen_address mock_client(int domain)
{
	return host(domain, 2, MOCK_PEER_PORT);
}

static int tell(struct sgen_address address, void *to, socklen_t *len)
{
	union sgen_sockaddr sockaddr;
	socklen_t own = sgen_address_to_sockaddr(&address, sgen_address_domain(&address),
						 &sockaddr);

	memcpy(to, &sockaddr, min(own, *len));
	*len = own;
	return 0;
}

static void take_part(struct mock_file *file)
{
	if (!file->has_script)
		file->script = script_part();
	file->has_script = true;
}

int __wrap_socket(int domain, int type, int protocol)
{
	bool stream = (type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) == SOCK_STREAM;

	return mock_open(&(struct mock_file){ stream ? MOCK_STREAM : MOCK_DATAGRAMS,
					      .domain = domain,
					      .local = host(domain, 1, LOCAL_PORT) });
}

/* The second end is a child's. */
int __wrap_socketpair(int domain, int type, int protocol, int ends[2])
{
	ends[0] = mock_open_part();
	ends[1] = -1;
	return min(ends[0], 0);
}

int __wrap_bind(int fd, const union sgen_sockaddr *address, socklen_t len)
{
	struct mock_file *file = mock_file(fd);

	if (!file)
		return -1;
	file->local.port = ntohs(address->v4.sin_port) ?: LOCAL_PORT;
	if (file->kind == MOCK_DATAGRAMS)
		take_part(file);
	return 0;
}

int __wrap_connect(int fd, const union sgen_sockaddr *address, socklen_t len)
{
	struct mock_file *file = mock_file(fd);

	if (!file)
		return -1;
	sgen_address_from_sockaddr(&file->peer, address);
	/* A server sends only to the host that asked. */
	if (mock_system.serves)
		expect(!memcmp(file->peer.ip, mock_client(file->domain).ip, sizeof(file->peer.ip)));
	take_part(file);
	return 0;
}

int __wrap_listen(int fd, int backlog)
{
	if (!mock_file(fd))
		return -1;
	mock_file(fd)->kind = MOCK_LISTENER;
	return 0;
}

int __wrap_accept4(int fd, void *address, socklen_t *len, int flags)
{
	const struct mock_file *listener = mock_file(fd);

	if (!listener || !script_has_parts())
		return mock_fail(EAGAIN);
	return mock_open(&(struct mock_file){ MOCK_STREAM, script_part(), true,
					      .domain = listener->domain, .local = listener->local,
					      .peer = mock_client(listener->domain) });
}

int __wrap_getsockname(int fd, void *address, socklen_t *len)
{
	return mock_file(fd) ? tell(mock_file(fd)->local, address, len) : -1;
}

int __wrap_getpeername(int fd, void *address, socklen_t *len)
{
	if (!mock_file(fd) || !mock_file(fd)->peer.family)
		return mock_fail(ENOTCONN);
	return tell(mock_file(fd)->peer, address, len);
}

int __wrap_getsockopt(int fd, int level, int name, void *value, socklen_t *len)
{
	if (!mock_file(fd))
		return -1;
	memset(value, 0, *len);
	if (level == SOL_SOCKET && name == SO_DOMAIN)
		*(int *)value = mock_file(fd)->domain;
	if (level == IPPROTO_TCP && name == TCP_MAXSEG)
		*(int *)value = USUAL_MSS;
	return 0;
}

int __wrap_setsockopt(int fd, int level, int name, const void *value, socklen_t len)
{
	return mock_file(fd) ? 0 : -1;
}

int __wrap_shutdown(int fd, int how)
{
	return mock_file(fd) ? 0 : -1;
}

ssize_t __wrap_recv(int fd, void *data, size_t room, int flags)
{
	return mock_receive(fd, data, room, flags);
}

ssize_t __wrap_recvfrom(int fd, void *data, size_t room, int flags, void *from, socklen_t *len)
{
	if (mock_file(fd))
		tell(mock_client(mock_file(fd)->domain), from, len);
	return mock_receive(fd, data, room, flags);
}

ssize_t __wrap_recvmsg(int fd, struct msghdr *msg, int flags)
{
	msg->msg_controllen = 0;
	return __wrap_recvfrom(fd, msg->msg_iov->iov_base, msg->msg_iov->iov_len, flags,
			       msg->msg_name, &msg->msg_namelen);
}

ssize_t __wrap_send(int fd, const void *data, size_t len, int flags)
{
	return __wrap_write(fd, data, len);
}

/* A source can be forged, so it must get no more bytes than it sent. */
ssize_t __wrap_sendto(int fd, const void *data, size_t len, int flags, const void *to,
		      socklen_t to_len)
{
	if (!mock_file(fd))
		return -1;
	expect(len <= mock_file(fd)->received);
	mock_file(fd)->received -= len;
	return __wrap_write(fd, data, len);
}

ssize_t __wrap_sendmsg(int fd, const struct msghdr *msg, int flags)
{
	return __wrap_sendto(fd, msg->msg_iov->iov_base, msg->msg_iov->iov_len, flags,
			     msg->msg_name, msg->msg_namelen);
}

/* There is one name. */
int __wrap_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
		       struct addrinfo **list)
{
	static union sgen_sockaddr address;
	static struct addrinfo entry;

	if (strcmp(name, "far"))
		return EAI_NONAME;
	entry = (struct addrinfo){ .ai_addr = &address.any, .ai_addrlen = sizeof(address) };
	*list = &entry;
	return tell(mock_client(hints->ai_family ?: AF_INET), &address, &entry.ai_addrlen);
}

void __wrap_freeaddrinfo(struct addrinfo *list)
{
}
