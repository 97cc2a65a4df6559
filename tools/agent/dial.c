// SPDX-License-Identifier: GPL-2.0
#include <netdb.h>

#include "dial.h"
#include "host/mptcp.h"
#include "lib/os.h"

static bool looks_numeric(const char *host)
{
	return !host[strspn(host, "0123456789.")] || strpbrk(host, ":%");
}

static int look_up(const char *host, int family, struct addresses *found, struct sgen_error *error)
{
	const struct addrinfo hints = { .ai_family = family, .ai_socktype = SOCK_STREAM };
	struct addrinfo *list, *entry;
	int err;

	err = getaddrinfo(host, NULL, &hints, &list);
	if (err)
		return sgen_fail(error, -EHOSTUNREACH, "cannot find %s address for '%.64s': %s",
				 family == AF_INET ? "an IPv4" :
				 family		   ? "an IPv6" :
						     "an",
				 host, gai_strerror(err));
	for (entry = list; entry && found->count < ARRAY_SIZE(found->list);
	     entry = entry->ai_next) {
		union sgen_sockaddr sockaddr = {};

		memcpy(&sockaddr, entry->ai_addr,
		       min_t(size_t, entry->ai_addrlen, sizeof(sockaddr)));
		sgen_address_from_sockaddr(&found->list[found->count++], &sockaddr);
	}
	freeaddrinfo(list);
	return 0;
}

static int take_numeric(const char *text, int family, struct addresses *found,
			struct sgen_error *error)
{
	enum sgen_family wanted = family == AF_INET ? SGEN_FAMILY_IPV4 : SGEN_FAMILY_IPV6;
	struct sgen_address *address = &found->list[found->count++];

	if (sgen_address_parse(text, address, error))
		return error->code;
	if (family && address->family == SGEN_FAMILY_ANY)
		address->family = wanted;
	if (family && address->family != wanted)
		return sgen_fail(error, -EINVAL, "'%.48s' is not an IPv%d address", text,
				 family == AF_INET ? 4 : 6);
	return 0;
}

int resolve(const char *text, int family, int port, u16 usual_port, struct addresses *found,
	    struct sgen_error *error)
{
	char copy[NI_MAXHOST], *host, *digits, *trimmed;
	struct sgen_address given = {};
	char parts[NI_MAXHOST];
	u32 i;

	found->count = 0;
	strscpy(copy, text, sizeof(copy));
	trimmed = strim(copy);
	strscpy(parts, trimmed, sizeof(parts));
	if (!sgen_address_split(parts, &host, &digits) || looks_numeric(host)) {
		if (take_numeric(trimmed, family, found, error))
			return error->code;
		given = found->list[0];
	} else {
		if (digits && sgen_address_parse(strrchr(trimmed, ':'), &given, error))
			return error->code;
		if (look_up(host, family, found, error))
			return error->code;
	}
	if (given.has_port && port >= 0 && port != given.port)
		return sgen_fail(error, -EINVAL, "'%.48s' and -p %d name different ports", text,
				 port);
	for (i = 0; i < found->count; i++) {
		found->list[i].port = given.has_port ? given.port : port >= 0 ? port : usual_port;
		found->list[i].has_port = given.has_port || port >= 0 || usual_port;
	}
	return 0;
}

bool address_is_wildcard(const struct sgen_address *address)
{
	static const u8 zero[sizeof(address->ip)];

	return !memcmp(address->ip, zero, sizeof(zero));
}

bool address_is_same_host(const struct sgen_address *a, const struct sgen_address *b)
{
	return a->family == b->family && !memcmp(a->ip, b->ip, sizeof(a->ip));
}

bool address_is_new(json_t *known, const struct sgen_address *address)
{
	char text[SGEN_ADDRESS_TEXT];

	return !json_object_get(known, sgen_address_format(address, text)) &&
	       !json_object_set_new(known, text, json_true());
}

int await_fd(int fd, short events, u64 deadline_ns)
{
	struct pollfd fds[] = { { fd, events }, { interrupt_fd(), POLLIN } };
	int ready = poll_until(fds, ARRAY_SIZE(fds), deadline_ns);

	if (ready <= 0)
		return ready ?: -ETIMEDOUT;
	return fds[1].revents ? -EINTR : 0;
}

static int await_connection(const struct sgen_settings *settings, int fd, struct sgen_error *error)
{
	int err;

	err = await_fd(fd, POLLOUT, sgen_time_after(now_ns(), settings->idle_timeout));
	if (!err)
		err = -socket_option(fd, SOL_SOCKET, SO_ERROR);
	if (!err && sgen_protocol_of(settings)->multipath && mptcp_fell_back(fd)) {
		sgen_socket_fell_back(&settings->connect, error);
		/* It is the test that has failed; this host could run it. */
		return error->code = -EIO;
	}
	return err ? sgen_socket_connect_failed(settings, &settings->connect, err, error) : 0;
}

int dial_with(const struct sgen_settings *settings, const struct socket_extras *extras,
	      struct sockets *sockets, struct sgen_error *error)
{
	struct fd_socket socket;
	int err = 0;
	u32 i;

	sockets_init(sockets, settings->streams);
	for (i = 0; !err && i < settings->streams; i++) {
		fd_socket_init(&socket, -1);
		socket.extras = extras;
		err = sgen_socket_connect(&socket.socket, settings, i, error);
		sockets->fds[sockets->count++] = socket.fd;
	}
	for (i = 0; !err && i < sockets->count; i++)
		err = await_connection(settings, sockets->fds[i], error);
	if (err) {
		name_file_limit(error);
		sockets_close(sockets);
	}
	return err;
}

int dial(const struct sgen_settings *settings, struct sockets *sockets, struct sgen_error *error)
{
	return dial_with(settings, NULL, sockets, error);
}

int dial_any(struct sgen_settings *settings, const struct addresses *addresses,
	     struct sockets *sockets, struct sgen_error *error)
{
	struct sgen_error first = {}, later;
	u32 i;

	for (i = 0; i < addresses->count; i++) {
		int err;

		settings->connect = addresses->list[i];
		err = dial(settings, sockets, i ? &later : &first);
		if (!err)
			return 0;
		if (err == -EINTR)
			break;
	}
	if (i > 1)
		return sgen_fail(error, first.code, "%s; %s", first.text, later.text);
	*error = first;
	return first.code;
}

int dial_listen(struct sgen_settings *settings, struct sockets *sockets, struct sgen_error *error)
{
	struct sgen_address local;
	struct fd_socket socket;
	int err;

	fd_socket_init(&socket, -1);
	err = sgen_socket_listen(&socket.socket, settings, error);
	sockets_of(sockets, socket.fd);
	if (err) {
		sockets_close(sockets);
		return err;
	}
	socket_local(socket.fd, &local);
	settings->listen.port = local.port;
	return 0;
}

void expect_greetings(int fd)
{
	struct fd_socket socket;

	fd_socket_init(&socket, fd);
	if (socket.socket.domain == AF_INET6)
		sgen_socket_set_int(&socket.socket, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
	else
		sgen_socket_set_int(&socket.socket, IPPROTO_IP, IP_PKTINFO, 1);
}

int receive_greeting(int fd, void *data, size_t room, struct sgen_address *peer,
		     struct sgen_address *local)
{
	char control[128] __aligned(sizeof(long));
	struct iovec iov = { data, room };
	union sgen_sockaddr from;
	struct msghdr msg = {
		.msg_name = &from,
		.msg_namelen = sizeof(from),
		.msg_iov = &iov,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	struct in6_pktinfo ipv6;
	struct in_pktinfo ipv4;
	struct cmsghdr *cmsg;
	int len;

	len = or_errno(recvmsg(fd, &msg, MSG_DONTWAIT | MSG_TRUNC));
	if (len < 0)
		return len;
	sgen_address_from_sockaddr(peer, &from);
	socket_local(fd, local);
	for (cmsg = CMSG_FIRSTHDR(&msg); cmsg; cmsg = CMSG_NXTHDR(&msg, cmsg)) {
		if (cmsg->cmsg_level == IPPROTO_IP && cmsg->cmsg_type == IP_PKTINFO) {
			memcpy(&ipv4, CMSG_DATA(cmsg), sizeof(ipv4));
			sgen_address_set_ipv4(local, &ipv4.ipi_addr, local->port);
		} else if (cmsg->cmsg_level == IPPROTO_IPV6 && cmsg->cmsg_type == IPV6_PKTINFO) {
			memcpy(&ipv6, CMSG_DATA(cmsg), sizeof(ipv6));
			sgen_address_set_ipv6(local, &ipv6.ipi6_addr, local->port,
					      ipv6.ipi6_ifindex);
		}
	}
	return len;
}

int answer_greeting(int fd, const void *data, size_t len, const struct sgen_address *peer,
		    const struct sgen_address *local)
{
	char control[CMSG_SPACE(sizeof(struct in6_pktinfo))] __aligned(sizeof(long)) = {};
	struct in6_pktinfo ipv6 = { .ipi6_ifindex = local->ifindex };
	struct cmsghdr *cmsg = (struct cmsghdr *)control;
	struct iovec iov = { (void *)data, len };
	struct in_pktinfo ipv4 = {};
	union sgen_sockaddr to;
	struct msghdr msg = {
		.msg_name = &to, .msg_iov = &iov, .msg_iovlen = 1, .msg_control = cmsg
	};

	msg.msg_namelen = sgen_address_to_sockaddr(peer, sgen_address_domain(peer), &to);
	if (peer->family == SGEN_FAMILY_IPV4) {
		memcpy(&ipv4.ipi_spec_dst, local->ip, sizeof(ipv4.ipi_spec_dst));
		*cmsg = (struct cmsghdr){ CMSG_LEN(sizeof(ipv4)), IPPROTO_IP, IP_PKTINFO };
		memcpy(CMSG_DATA(cmsg), &ipv4, sizeof(ipv4));
	} else {
		memcpy(&ipv6.ipi6_addr, local->ip, sizeof(ipv6.ipi6_addr));
		*cmsg = (struct cmsghdr){ CMSG_LEN(sizeof(ipv6)), IPPROTO_IPV6, IPV6_PKTINFO };
		memcpy(CMSG_DATA(cmsg), &ipv6, sizeof(ipv6));
	}
	msg.msg_controllen = cmsg->cmsg_len;
	return or_errno(sendmsg(fd, &msg, MSG_DONTWAIT));
}

int dial_answer(const struct sgen_settings *settings, struct sockets *sockets,
		struct sgen_error *error)
{
	struct sockets listener = *sockets;
	u64 deadline = SGEN_NEVER;
	json_t *known = json_object();
	struct sgen_address peer, local;
	struct fd_socket socket;
	int err = 0;

	expect_greetings(listener.fds[0]);
	sockets_init(sockets, settings->streams);
	while (!err && sockets->count < settings->streams) {
		err = await_fd(listener.fds[0], POLLIN, deadline);
		if (err) {
			sgen_fail_errno(error, err, "only %u of %llu streams came", sockets->count,
					settings->streams);
		} else if (receive_greeting(listener.fds[0], NULL, 0, &peer, &local) >= 0 &&
			   address_is_new(known, &peer)) {
			fd_socket_init(&socket, -1);
			err = sgen_socket_answer(&socket.socket, settings, &local, &peer, error);
			sockets->fds[sockets->count++] = socket.fd;
			deadline = sgen_time_after(now_ns(), settings->idle_timeout);
		}
	}
	sockets_close(&listener);
	json_decref(known);
	if (err)
		sockets_close(sockets);
	return err;
}
