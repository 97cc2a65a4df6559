// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/ipv6.h>
#include <net/inet_sock.h>
#include <net/tcp_states.h>

#include "compat/compat.h"
#include "endpoint.h"

static struct sgen_endpoint *to_endpoint(struct sgen_socket *socket)
{
	return container_of(socket, struct sgen_endpoint, socket);
}

int sgen_endpoint_own(struct sgen_endpoint *endpoint, struct socket *sock)
{
	struct file *file = endpoint->fileless ? NULL : sock_alloc_file(sock, O_NONBLOCK, NULL);

	if (IS_ERR(file))
		return PTR_ERR(file);
	endpoint->sock = sock;
	endpoint->socket.domain = sock->sk->sk_family;
	return 0;
}

static int sgen_endpoint_create(struct sgen_socket *socket, int domain, int type, int protocol)
{
	struct sgen_endpoint *endpoint = to_endpoint(socket);
	struct socket *sock;
	int err;

	/*
	 * Not a kernel socket: that would not hold its namespace, and its TCP
	 * would stop retransmitting once closed.
	 */
	err = __sock_create(endpoint->net, domain, type, protocol, &sock, 0);
	return err ?: sgen_endpoint_own(endpoint, sock);
}

static int sgen_endpoint_set_option(struct sgen_socket *socket, int level, int name,
				    const void *value, int len)
{
	struct socket *sock = to_endpoint(socket)->sock;
	sockptr_t pointer = KERNEL_SOCKPTR((void *)value);

	/* MPTCP has to pass even these on to its subflows. */
	if (level == SOL_SOCKET && !sgen_sets_own_options(sock))
		return sock_setsockopt(sock, level, name, pointer, len);
	return READ_ONCE(sock->ops)->setsockopt(sock, level, name, pointer, len);
}

static int sgen_endpoint_bind(struct sgen_socket *socket, union sgen_sockaddr *address, int len)
{
	return kernel_bind(to_endpoint(socket)->sock, (void *)address, len);
}

static int sgen_endpoint_connect(struct sgen_socket *socket, union sgen_sockaddr *address, int len)
{
	return kernel_connect(to_endpoint(socket)->sock, (void *)address, len, O_NONBLOCK);
}

static int sgen_endpoint_listen(struct sgen_socket *socket, int backlog)
{
	return kernel_listen(to_endpoint(socket)->sock, backlog);
}

static int sgen_endpoint_ifindex(struct sgen_socket *socket, const char *name)
{
	struct net_device *dev;
	int ifindex;

	rcu_read_lock();
	dev = dev_get_by_name_rcu(to_endpoint(socket)->net, name);
	ifindex = dev ? dev->ifindex : -ENODEV;
	rcu_read_unlock();
	return ifindex;
}

static const struct sgen_socket_ops sgen_endpoint_ops = {
	.create = sgen_endpoint_create,
	.set_option = sgen_endpoint_set_option,
	.bind = sgen_endpoint_bind,
	.connect = sgen_endpoint_connect,
	.listen = sgen_endpoint_listen,
	.ifindex = sgen_endpoint_ifindex,
};

void sgen_endpoint_init(struct sgen_endpoint *endpoint, struct net *net)
{
	*endpoint = (struct sgen_endpoint){ .socket.ops = &sgen_endpoint_ops, .net = net };
}

u32 sgen_endpoint_mtu(struct sgen_endpoint *endpoint)
{
	struct dst_entry *dst = sk_dst_get(endpoint->sock->sk);

	if (dst)
		endpoint->mtu = dst_mtu(dst);
	dst_release(dst);
	return endpoint->mtu;
}

void sgen_endpoint_adopt(struct sgen_endpoint *endpoint, struct socket *sock)
{
	sgen_endpoint_init(endpoint, NULL);
	get_file(sock->file);
	endpoint->sock = sock;
	/* Setting tos or mark will make the socket forget its route. */
	sgen_endpoint_mtu(endpoint);
	endpoint->socket.domain = sock->sk->sk_family;
}

/*
 * Not kernel_accept(): that makes SCTP a kernel socket, which does not hold its
 * namespace, and puts MPTCP's operations back on a socket that is plain TCP.
 */
int sgen_endpoint_accept(struct sgen_endpoint *endpoint, struct sgen_endpoint *listener)
{
	const struct sock *sk = listener->sock->sk;
	struct socket *sock;
	int err;

	sgen_endpoint_init(endpoint, NULL);
	err = sock_create_lite(sk->sk_family, sk->sk_type, sk->sk_protocol, &sock);
	if (err)
		return err;
	sock->ops = READ_ONCE(listener->sock->ops);
	__module_get(sock->ops->owner);
	err = sgen_accept(listener->sock, sock);
	if (!err)
		return sgen_endpoint_own(endpoint, sock);
	sock_release(sock);
	return err;
}

static bool sgen_lingers(const struct sock *sk)
{
	return sock_flag(sk, SOCK_LINGER) && READ_ONCE(sk->sk_lingertime);
}

/* Never wait out a linger time that an adopted socket came with. */
static void sgen_forgo_linger(struct socket *sock)
{
	if (sgen_socket_is_shared(sock) || !sgen_lingers(sock->sk))
		return;
	lock_sock(sock->sk);
	sock_reset_flag(sock->sk, SOCK_LINGER);
	release_sock(sock->sk);
}

void sgen_socket_put(struct socket *sock)
{
	sgen_forgo_linger(sock);
	sockfd_put(sock);
}

void sgen_endpoint_close(struct sgen_endpoint *endpoint, bool abort)
{
	struct socket *sock = endpoint->sock;

	if (!sock)
		return;
	if (abort && !sgen_endpoint_is_shared(endpoint))
		sock_no_linger(sock->sk);
	sgen_forgo_linger(sock);
	endpoint->sock = NULL;
	if (!sock->file) {
		sock_release(sock);
		return;
	}

	/*
	 * A kthread's fput() is put off for a tick, and a flow that says it is
	 * done must have let its port go.
	 */
	if ((current->flags & PF_KTHREAD) && !sgen_lingers(sock->sk))
		__fput_sync(sock->file);
	else
		fput(sock->file);
}

int sgen_endpoint_connected(struct sgen_endpoint *endpoint)
{
	struct sock *sk = endpoint->sock->sk;
	int state;

	/* Under the lock, a failure's state and its error are seen together. */
	lock_sock(sk);
	state = sk->sk_state;
	release_sock(sk);
	if (state == TCP_SYN_SENT)
		return -EINPROGRESS;
	if (state != TCP_CLOSE)
		return 0;
	/* An SCTP socket stays closed during its handshake. */
	return sock_error(sk) ?: sk->sk_protocol == IPPROTO_SCTP ? -EINPROGRESS : -ENOTCONN;
}

/* Unlike getpeername(), this still answers after a reset. */
void sgen_endpoint_peer(const struct sgen_endpoint *endpoint, struct sgen_address *peer)
{
	const struct sock *sk = endpoint->sock->sk;

	sgen_address_set_ipv4(peer, &sk->sk_daddr, ntohs(sk->sk_dport));
#if IS_ENABLED(CONFIG_IPV6)
	if (sk->sk_family == AF_INET6)
		sgen_address_set_ipv6(peer, &sk->sk_v6_daddr, ntohs(sk->sk_dport),
				      READ_ONCE(sk->sk_bound_dev_if));
#endif
}

void sgen_endpoint_local(const struct sgen_endpoint *endpoint, enum sgen_family family,
			 struct sgen_address *local)
{
	struct sock *sk = endpoint->sock->sk;

	sgen_address_set_ipv4(local, &inet_sk(sk)->inet_saddr, sgen_endpoint_port(endpoint));
#if IS_ENABLED(CONFIG_IPV6)
	if (family == SGEN_FAMILY_IPV6 && sk->sk_family == AF_INET6)
		sgen_address_set_ipv6(local, &inet6_sk(sk)->saddr, local->port, 0);
#endif
}

u16 sgen_endpoint_port(const struct sgen_endpoint *endpoint)
{
	return ntohs(inet_sk(endpoint->sock->sk)->inet_sport);
}
