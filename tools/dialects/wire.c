// SPDX-License-Identifier: GPL-2.0
/* A dialect's control connection.  Nothing is read ahead, so data may follow on it. */
#include "dialect.h"

static int wire_failed(int err, const char *doing, struct sgen_error *error)
{
	if (err == -EINTR)
		return sgen_fail(error, err, "interrupted");
	if (err == -ENODATA || err == -EPIPE)
		return sgen_fail(error, err, "the peer closed the connection");
	return sgen_fail_errno(error, err, "%s the peer", doing);
}

int wire_write(int fd, const void *data, size_t len, struct sgen_error *error)
{
	u64 deadline = now_ns() + WIRE_PATIENCE_NS;
	size_t done = 0;
	int sent;

	while (done < len) {
		sent = or_errno(send(fd, data + done, len - done, MSG_DONTWAIT | MSG_NOSIGNAL));
		if (sent == -EAGAIN)
			sent = await_fd(fd, POLLOUT, deadline);
		if (sent < 0)
			return wire_failed(sent, "writing to", error);
		done += sent;
	}
	return 0;
}

int wire_read(int fd, void *data, size_t len, u64 deadline_ns, struct sgen_error *error)
{
	size_t done = 0;
	int got;

	while (done < len) {
		got = or_errno(recv(fd, (u8 *)data + done, len - done, MSG_DONTWAIT));
		if (!got)
			got = done ? -EPIPE : -ENODATA;
		if (got == -EAGAIN)
			got = await_fd(fd, POLLIN, deadline_ns);
		if (got < 0)
			return wire_failed(got, "waiting for", error);
		done += got;
	}
	return 0;
}

int wire_read_text(int fd, char last, char *text, size_t room, u64 deadline_ns,
		   struct sgen_error *error)
{
	size_t len;
	char byte;

	for (len = 0; len < room; len++) {
		text[len] = '\0';
		if (wire_read(fd, &byte, 1, deadline_ns, error))
			return error->code;
		if (byte == last)
			return 0;
		if (len + 1 < room)
			text[len] = byte;
	}
	return sgen_fail(error, -EMSGSIZE, "the peer sent a line of more than %zu bytes", room - 1);
}

int wire_accept(int listener, const struct sgen_address *from, u64 deadline_ns,
		struct sgen_error *error)
{
	struct sgen_address peer;
	int fd;

	do {
		fd = await_fd(listener, POLLIN, deadline_ns) ?:
			     or_errno(accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
		if (fd >= 0 && from &&
		    (socket_peer(fd, &peer) || !address_is_same_host(&peer, from))) {
			close(fd);
			fd = now_ns() < deadline_ns ? -EAGAIN : -ETIMEDOUT;
		}
	} while (fd == -EAGAIN || fd == -ECONNABORTED);
	return fd < 0 ? wire_failed(fd, "waiting for a data connection from", error) : fd;
}

void wire_relay(const char *text)
{
	char *copy = copy_text(text);

	puts(sgen_mask_controls(copy, "\t\n"));
	free(copy);
}

struct human host_text(const struct sgen_address *address)
{
	struct human host = {};

	inet_ntop(sgen_address_domain(address), address->ip, host.text, sizeof(host.text));
	return host;
}
