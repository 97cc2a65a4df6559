// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <net/inet_connection_sock.h>
#include <net/tcp_states.h>

#include "adopt.h"
#include "transport.h"

void sgen_adoption_init(struct sgen_adoption *adoption)
{
	INIT_LIST_HEAD(&adoption->sockets);
	adoption->tree = RB_ROOT;
	adoption->count = 0;
}

struct socket *sgen_socket_of_fd(const char *text, int *fd, struct sgen_error *error)
{
	struct socket *sock;
	int err;

	if (kstrtoint(text, 10, fd) || *fd < 0) {
		sgen_fail(error, -EINVAL, "'%.40s' is not a descriptor number", text);
		return NULL;
	}
	sock = sockfd_lookup(*fd, &err);
	if (!sock)
		sgen_fail(error, err, "descriptor %d is not %s", *fd,
			  err == -EBADF ? "open in the process that wrote it" : "a socket");
	return sock;
}

static int sgen_adopted_compare(struct rb_node *a, const struct rb_node *b)
{
	const struct socket *left = rb_entry(a, struct sgen_adopted, node)->sock;
	const struct socket *right = rb_entry(b, struct sgen_adopted, node)->sock;

	return (left > right) - (left < right);
}

static int sgen_adoption_refuse_protocol(int fd, struct sgen_error *error)
{
	char names[16 * SGEN_PROTOCOLS];
	int id, len = 0;

	for (id = 0; id < SGEN_PROTOCOLS - 1; id++)
		len += scnprintf(names + len, sizeof(names) - len, "%s%s", id ? ", " : "",
				 sgen_protocol_table[id].acronym);
	return sgen_fail(error, -EPROTONOSUPPORT, "descriptor %d is not a %s or %s socket", fd,
			 names, sgen_protocol_table[id].acronym);
}

static int sgen_adoption_add(struct sgen_adoption *adoption, const char *text,
			     struct sgen_error *error)
{
	struct sgen_adopted *adopted;
	int err;

	if (adoption->count == SGEN_STREAMS_MAX)
		return sgen_fail(error, -ENOSPC, "a flow takes at most %d descriptors",
				 SGEN_STREAMS_MAX);
	adopted = kzalloc(sizeof(*adopted), GFP_KERNEL);
	if (!adopted)
		return sgen_fail_errno(error, -ENOMEM, "cannot adopt a socket");
	adopted->sock = sgen_socket_of_fd(text, &adopted->fd, error);
	if (!adopted->sock) {
		err = error->code;
		goto free_entry;
	}
	if (sgen_socket_protocol(adopted->sock) < 0) {
		err = sgen_adoption_refuse_protocol(adopted->fd, error);
		goto put_socket;
	}
	if (rb_find_add(&adopted->node, &adoption->tree, sgen_adopted_compare)) {
		err = sgen_fail(error, -EEXIST,
				"descriptor %d is a socket that the flow has already", adopted->fd);
		goto put_socket;
	}
	list_add_tail(&adopted->link, &adoption->sockets);
	adoption->count++;
	return 0;

put_socket:
	sockfd_put(adopted->sock);
free_entry:
	kfree(adopted);
	return err;
}

static void sgen_adoption_truncate(struct sgen_adoption *adoption, u32 count)
{
	for (; adoption->count > count; adoption->count--) {
		struct sgen_adopted *last = list_last_entry(&adoption->sockets, struct sgen_adopted,
							    link);

		list_del(&last->link);
		rb_erase(&last->node, &adoption->tree);
		sgen_socket_put(last->sock);
		kfree(last);
		cond_resched();
	}
}

void sgen_adoption_clear(struct sgen_adoption *adoption)
{
	sgen_adoption_truncate(adoption, 0);
}

int sgen_adoption_write(struct sgen_adoption *adoption, char *text, struct sgen_error *error)
{
	u32 before = adoption->count;
	int err = 0;

	if (!*text || !strcasecmp(text, "none")) {
		sgen_adoption_clear(adoption);
		return 0;
	}
	while (text && !err) {
		char *word = strsep(&text, " ,\t\r\n");

		if (*word)
			err = sgen_adoption_add(adoption, word, error);
	}
	if (err)
		sgen_adoption_truncate(adoption, before);
	return err;
}

int sgen_adoption_format(const struct sgen_adoption *adoption, char *text, size_t room)
{
	const struct sgen_adopted *adopted;
	int len = 0;

	if (!adoption->count)
		return scnprintf(text, room, "none\n");
	list_for_each_entry(adopted, &adoption->sockets, link) {
		if (room - len < sizeof("2147483647 ... ")) {
			len += scnprintf(text + len, room - len, "... ");
			break;
		}
		len += scnprintf(text + len, room - len, "%d ", adopted->fd);
	}
	text[len - 1] = '\n';
	return len;
}

static int sgen_adopted_origin(const struct sgen_adopted *adopted,
			       const struct sgen_settings *settings, struct sgen_error *error)
{
	const struct sock *sk = adopted->sock->sk;
	int protocol = sgen_socket_protocol(adopted->sock);
	int state = READ_ONCE(sk->sk_state);

	/* An MPTCP listener gives a peer without MPTCP such a socket. */
	if (protocol == SGEN_TCP && settings->protocol == SGEN_MPTCP)
		return sgen_fail(error, -EPROTOTYPE,
				 "descriptor %d is plain TCP, or fell back to plain TCP, but protocol is mptcp",
				 adopted->fd);
	if (protocol != settings->protocol)
		return sgen_fail(error, -EPROTOTYPE,
				 "descriptor %d is a %s socket, but protocol is %s", adopted->fd,
				 sgen_protocol_name(protocol),
				 sgen_protocol_name(settings->protocol));
	if (protocol == SGEN_TCP && READ_ONCE(inet_csk(sk)->icsk_ulp_ops))
		return sgen_fail(error, -EPROTOTYPE,
				 "descriptor %d has TLS or another layer on top of TCP",
				 adopted->fd);
	if (state == TCP_LISTEN)
		return SGEN_ACCEPTED;
	if (state != TCP_CLOSE)
		return SGEN_CONNECTED;
	if (!sgen_protocol_of(settings)->connects && !sgen_initiates(settings) &&
	    READ_ONCE(sk->sk_num))
		return SGEN_UNCONNECTED;
	return sgen_fail(error, -ENOTCONN, "descriptor %d is not connected", adopted->fd);
}

int sgen_adoption_check(const struct sgen_adoption *adoption, const struct sgen_settings *settings,
			struct sgen_error *error)
{
	const struct sgen_adopted *adopted;
	int origin = SGEN_CONNECTED;

	list_for_each_entry(adopted, &adoption->sockets, link) {
		origin = sgen_adopted_origin(adopted, settings, error);
		if (origin < 0)
			return origin;
		if (origin != SGEN_CONNECTED && adoption->count > 1)
			return sgen_fail(error, -EINVAL,
					 "descriptor %d is a listener, so it must be alone in fds",
					 adopted->fd);
	}
	if (settings->reconnect && origin != SGEN_ACCEPTED)
		return sgen_fail(error, -EINVAL,
				 "a replier with reconnect needs a listener in fds");
	if (settings->reconnect)
		return SGEN_RECONNECTING;
	if (origin == SGEN_CONNECTED && settings->persist)
		return sgen_fail(error, -EINVAL, "persist is for a listener");
	if (origin == SGEN_CONNECTED && settings->streams != 1 &&
	    settings->streams != adoption->count)
		return sgen_fail(error, -EINVAL, "streams is %llu, but fds has %u sockets",
				 settings->streams, adoption->count);
	return origin;
}
