// SPDX-License-Identifier: GPL-2.0
#include <sodium.h>
#include <sys/epoll.h>

#include "core/header.h"
#include "host/mptcp.h"
#include "rendezvous.h"

/* For each next connection, and for each next stream to prove itself */
#define CONNECT_PATIENCE_NS (8ULL * NSEC_PER_SEC)
#define GATHER_PATIENCE_NS (10ULL * NSEC_PER_SEC)
/* Room for strangers, where the client's address is not known */
#define SPARE_CANDIDATES 16
#define DCCP_TOKEN_SIZE 1024

enum token_kind {
	TOKEN_JOIN = 3,
	TOKEN_CHALLENGE,
	TOKEN_ANSWER,
};

/* Laid out as a notice, so that a sink passes over one that comes late */
struct token {
	char magic[8];
	__be32 kind;
	__be32 stream;
	u8 secret[COOKIE_SIZE];
};

struct candidate {
	int fd; /* -1 once it is a stream, or turned away */
	u8 challenge[COOKIE_SIZE];
};

struct gathering {
	const struct sgen_settings *settings;
	const struct sgen_address *client;
	const u8 *cookie;
	int listener;
	int epoll_fd;
	struct candidate *candidates;
	u32 candidate_count;
	json_t *greeters; /* the addresses of the UDP candidates */
	struct sockets *streams;
	u32 proved;
};

static int send_padded(int fd, enum token_kind kind, u32 stream, const u8 *secret, size_t len)
{
	union {
		struct token token;
		u8 bytes[DCCP_TOKEN_SIZE];
	} padded = { .bytes = {} };

	static_assert(sizeof(padded.token) == SGEN_NOTICE_SIZE, "a token is a notice");
	padded.token = (struct token){ "sockgen1", cpu_to_be32(kind), cpu_to_be32(stream) };
	memcpy(padded.token.secret, secret, COOKIE_SIZE);
	return or_errno(send(fd, &padded, len, MSG_DONTWAIT | MSG_NOSIGNAL));
}

static int send_token(int fd, enum token_kind kind, u32 stream, const u8 *secret)
{
	return send_padded(fd, kind, stream, secret, sizeof(struct token));
}

/*
 * CCID 3 takes its packet size and first rate from the first packet, and after a
 * tiny one it needs many seconds to get going.  A sink would not pass over a
 * padded token, so those that may come late are not.
 */
static int send_first_token(const struct sgen_settings *settings, int fd, u32 stream,
			    const u8 *cookie)
{
	size_t len = clamp_t(u64, settings->size, sizeof(struct token), DCCP_TOKEN_SIZE);
	int sent = -EMSGSIZE;

	if (settings->protocol == SGEN_DCCP)
		sent = send_padded(fd, TOKEN_JOIN, stream, cookie, len);
	return sent == -EMSGSIZE ? send_token(fd, TOKEN_JOIN, stream, cookie) : sent;
}

static bool is_token(const struct token *token, int len, enum token_kind kind, const u8 *secret)
{
	return len == sizeof(*token) && be32_to_cpu(token->kind) == kind &&
	       (!secret || !sodium_memcmp(token->secret, secret, COOKIE_SIZE));
}

int rendezvous_listen(struct sgen_settings *settings, struct port_range ports,
		      struct sockets *listener, struct sgen_error *error)
{
	int err = -EADDRINUSE;
	u32 port;

	settings->listen.has_port = true;
	for (port = ports.first; port <= ports.last && err == -EADDRINUSE; port++) {
		settings->listen.port = port;
		err = dial_listen(settings, listener, error);
	}
	if (err == -EADDRINUSE)
		return sgen_fail(error, err, "the %s data ports %u to %u are all in use",
				 sgen_protocol_name(settings->protocol), ports.first, ports.last);
	if (err)
		return err;
	if (sgen_protocol_of(settings)->connects)
		listen(listener->fds[0],
		       settings->streams *
			       (sgen_protocol_of(settings)->multipath ? SUBFLOWS_MAX : 1));
	else
		expect_greetings(listener->fds[0]);
	return 0;
}

static bool may_join(const struct gathering *gathering, const struct sgen_address *peer)
{
	/* Each has the buffers that the client asked for, so a client gets few. */
	u32 spare = gathering->client ? 1 : SPARE_CANDIDATES;
	struct sgen_address host = *peer;

	if (gathering->candidate_count == gathering->settings->streams + spare)
		return false;
	if (!gathering->client)
		return true;
	host.port = gathering->client->port;
	host.ifindex = gathering->client->ifindex;
	return sgen_address_equal(&host, gathering->client);
}

static void watch(struct gathering *gathering, int fd, struct candidate *candidate)
{
	/* Half a token stays in its socket, and must not be reported for ever. */
	struct epoll_event event = { EPOLLIN | (candidate ? EPOLLET : 0), { .ptr = candidate } };

	epoll_ctl(gathering->epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

static struct candidate *add_candidate(struct gathering *gathering, int fd)
{
	struct candidate *candidate = &gathering->candidates[gathering->candidate_count++];

	candidate->fd = fd;
	randombytes_buf(candidate->challenge, COOKIE_SIZE);
	watch(gathering, fd, candidate);
	return candidate;
}

static int accept_connection(struct gathering *gathering, struct sgen_error *error)
{
	int fd = or_errno(accept4(gathering->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
	struct sgen_address peer;

	if (fd < 0)
		return fd == -EAGAIN || fd == -ECONNABORTED ?
			       0 :
			       sgen_fail_errno(error, fd, "cannot accept a stream");
	if (!socket_peer(fd, &peer) && may_join(gathering, &peer))
		add_candidate(gathering, fd);
	else
		close(fd);
	return 0;
}

/* The cookie shows who asked, but a source can be forged: so it gets a challenge. */
static int accept_datagram(struct gathering *gathering, struct sgen_error *error)
{
	struct sgen_address peer, local;
	struct fd_socket socket;
	struct token token;
	int len;

	len = receive_greeting(gathering->listener, &token, sizeof(token), &peer, &local);
	if (!is_token(&token, len, TOKEN_JOIN, gathering->cookie) || !may_join(gathering, &peer) ||
	    !address_is_new(gathering->greeters, &peer))
		return 0;
	fd_socket_init(&socket, -1);
	if (sgen_socket_answer(&socket.socket, gathering->settings, &local, &peer, error)) {
		close(socket.fd);
		return error->code;
	}
	send_token(socket.fd, TOKEN_CHALLENGE, 0, add_candidate(gathering, socket.fd)->challenge);
	return 0;
}

static void promote(struct gathering *gathering, struct candidate *candidate, u32 stream)
{
	struct sockets *streams = gathering->streams;

	if (stream >= streams->count || streams->fds[stream] >= 0)
		return;
	epoll_ctl(gathering->epoll_fd, EPOLL_CTL_DEL, candidate->fd, NULL);
	streams->fds[stream] = candidate->fd;
	candidate->fd = -1;
	gathering->proved++;
}

static void hear_candidate(struct gathering *gathering, struct candidate *candidate)
{
	const struct sgen_protocol *protocol = sgen_protocol_of(gathering->settings);
	int len, tries = SGEN_NOTICE_SIZE;
	struct token token;

	while (candidate->fd >= 0 && tries--) {
		if (protocol->byte_stream &&
		    recv(candidate->fd, &token, sizeof(token), MSG_PEEK) != sizeof(token))
			return;
		len = recv(candidate->fd, &token, sizeof(token), 0);
		if (len <= 0)
			return;
		if (!protocol->connects && is_token(&token, len, TOKEN_JOIN, gathering->cookie))
			send_token(candidate->fd, TOKEN_CHALLENGE, 0, candidate->challenge);
		else if (protocol->connects ?
				 is_token(&token, len, TOKEN_JOIN, gathering->cookie) :
				 is_token(&token, len, TOKEN_ANSWER, candidate->challenge))
			promote(gathering, candidate, be32_to_cpu(token.stream));
	}
}

static int gather(struct gathering *gathering, struct channel *channel, struct sgen_error *error)
{
	const struct sgen_settings *settings = gathering->settings;
	u64 deadline = now_ns() + GATHER_PATIENCE_NS + rendezvous_allowance_ns(settings);
	char address[SGEN_ADDRESS_TEXT];
	struct epoll_event event;
	int err = 0;

	watch(gathering, gathering->listener, NULL);
	while (!err && gathering->proved < settings->streams) {
		u32 before = gathering->proved + gathering->candidate_count;

		err = channel_wait(channel, gathering->epoll_fd, deadline, error);
		if (err || epoll_wait(gathering->epoll_fd, &event, 1, 0) != 1)
			continue;
		if (event.data.ptr)
			hear_candidate(gathering, event.data.ptr);
		else if (sgen_protocol_of(settings)->connects)
			err = accept_connection(gathering, error);
		else
			err = accept_datagram(gathering, error);
		if (gathering->proved + gathering->candidate_count != before)
			deadline = now_ns() + GATHER_PATIENCE_NS;
	}
	if (err > 0 || err == -ETIME)
		return sgen_fail(error, -ETIMEDOUT,
				 "only %u of %llu streams reached %s (%s); is a firewall in the way?",
				 gathering->proved, settings->streams,
				 sgen_address_format(&settings->listen, address),
				 sgen_protocol_name(settings->protocol));
	return err;
}

int rendezvous_gather(const struct sgen_settings *settings, const u8 *cookie,
		      const struct sgen_address *client, struct sockets *listener,
		      struct sockets *sockets, struct channel *channel, struct sgen_error *error)
{
	struct gathering gathering = {
		.settings = settings,
		.client = client,
		.cookie = cookie,
		.listener = listener->fds[0],
		.epoll_fd = epoll_create1(EPOLL_CLOEXEC),
		.candidates = allocate((settings->streams + SPARE_CANDIDATES) *
				       sizeof(struct candidate)),
		.greeters = json_object(),
		.streams = sockets,
	};
	struct fd_socket shared;
	int err;

	/* Only now, with the port safely ours, may the streams' sockets share it. */
	fd_socket_init(&shared, gathering.listener);
	sgen_socket_set_int(&shared.socket, SOL_SOCKET, SO_REUSEADDR, 1);
	for (sockets_init(sockets, settings->streams); sockets->count < settings->streams;)
		sockets->fds[sockets->count++] = -1;

	if (gathering.epoll_fd < 0)
		err = sgen_fail_errno(error, -errno, "cannot wait for the streams");
	else
		err = gather(&gathering, channel, error);

	while (gathering.candidate_count--)
		if (gathering.candidates[gathering.candidate_count].fd >= 0)
			close(gathering.candidates[gathering.candidate_count].fd);
	free(gathering.candidates);
	json_decref(gathering.greeters);
	close(gathering.epoll_fd);
	if (!sgen_protocol_of(settings)->multipath)
		sockets_close(listener);
	return err;
}

int rendezvous_admit(struct sgen_settings *settings, const u8 *cookie,
		     const struct sgen_address *client, struct sockets *listener,
		     struct sockets *sockets, struct channel *channel, struct sgen_error *error)
{
	struct sgen_settings one = *settings;
	struct sockets proof = {};
	int err;

	one.streams = 1;
	err = sockets_share(listener, sockets);
	if (err)
		return sgen_fail_errno(error, err, "cannot wait for the streams");
	err = rendezvous_gather(&one, cookie, client, listener, &proof, channel, error);
	if (!err && socket_peer(proof.fds[0], &settings->accept_from))
		err = sgen_fail(error, -ECONNRESET,
				"a data connection was closed before the test began");
	sockets_close(&proof);
	settings->accept_from.port = 0;
	settings->accept_from.has_port = false;
	/* With room for a few strangers, who wait here to be turned away */
	listen(sockets->fds[0], settings->streams + SPARE_CANDIDATES);
	return err;
}

static int check_sent(const struct sgen_settings *settings, int result, struct sgen_error *error)
{
	if (result >= 0 || result == -EAGAIN || result == -ENOBUFS)
		return 0;
	return sgen_socket_connect_failed(settings, &settings->connect, result, error);
}

int rendezvous_connect(const struct sgen_settings *settings, const u8 *cookie,
		       struct sockets *sockets, struct sgen_error *error)
{
	struct sgen_settings hurried = *settings;
	int err;
	u32 i;

	/* Give up before the remote host does, since this one can say more about why. */
	hurried.idle_timeout = CONNECT_PATIENCE_NS;
	if (settings->reconnect)
		hurried.streams = 1;
	err = dial(&hurried, sockets, error);
	for (i = 0; !err && i < sockets->count; i++)
		err = check_sent(settings, send_first_token(settings, sockets->fds[i], i, cookie),
				 error);
	return err;
}

/*
 * Before Linux 6.13, each datagram is compared with all the port's sockets.  So a
 * stream that has answered its challenge keeps quiet until the others have too.
 */
int rendezvous_insist(const struct sgen_settings *settings, const u8 *cookie,
		      const struct sockets *sockets, bool *answered, struct sgen_error *error)
{
	const struct sgen_protocol *protocol = sgen_protocol_of(settings);
	bool all_answered = !memchr(answered, false, sockets->count);
	struct token token;
	int result;
	u32 i;

	for (i = 0; !protocol->reliable && i < sockets->count; i++) {
		int fd = sockets->fds[i];

		result = protocol->connects ? -EAGAIN :
					      or_errno(recv(fd, &token, sizeof(token), 0));
		if (is_token(&token, result, TOKEN_CHALLENGE, NULL)) {
			result = send_token(fd, TOKEN_ANSWER, i, token.secret);
			answered[i] = true;
		} else if (result == -EAGAIN && (all_answered || !answered[i])) {
			result = send_token(fd, TOKEN_JOIN, i, cookie);
		}
		if (check_sent(settings, result, error))
			return error->code;
	}
	return 0;
}
