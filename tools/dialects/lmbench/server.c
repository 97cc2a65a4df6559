// SPDX-License-Identifier: GPL-2.0
/* lmbench's servers.  A client's first words give its message size, or shut the server down. */
#include <linux/filter.h>

#include "core/header.h"
#include "lmbench.h"

#define REQUEST_ROOM 100
/* A client's processes wait for each other between repetitions. */
#define PAUSE_NS (60ULL * NSEC_PER_SEC)
#define STRAYS_MAX 64

struct lmbench_server {
	struct server server;
	const struct lmbench *bench;
};

static bool asks_to_shut_down(const u8 *datagram)
{
	struct sgen_stamp stamp;

	return !sgen_header_table[SGEN_HEADER_LMBENCH].read(datagram, &stamp);
}

/* A forged request from another echo service would set the two answering each other. */
static bool may_be_a_service(const struct sgen_address *source, const struct sgen_address *local)
{
	return source->port < IPPORT_RESERVED || source->port == local->port ||
	       source->port == LAT_UDP_PORT;
}

/* A @size of 0 is the request to shut down. */
static int read_size(enum lmbench_kind kind, const struct client *client, u64 *size,
		     struct sgen_error *error)
{
	u64 deadline = now_ns() + WIRE_GREETING_NS;
	char text[REQUEST_ROOM];
	__be32 word = 0;
	int err;

	if (kind == LAT_UDP) {
		if (client->len < LMBENCH_COUNTER)
			return sgen_fail(error, -EPROTO, "the datagram has no counter");
		if (may_be_a_service(&client->address, &client->local))
			return sgen_fail(error, -EACCES, "refused: that port may be a server's");
		*size = asks_to_shut_down(client->datagram) ? 0 : client->len;
		return 0;
	}
	if (kind == LAT_TCP) {
		err = wire_read(client->fd, &word, sizeof(word), deadline, error);
		*size = be32_to_cpu(word);
		if (!err && !*size)
			return sgen_fail(error, -EPROTO, "the message size is 0");
		return err == -ENODATA ? 0 : err;
	}
	err = wire_read_text(client->fd, '\0', text, sizeof(text), deadline, error);
	if (err && err != -ENODATA)
		return err;
	if (kstrtou64(text, 10, size))
		return sgen_fail(error, -EPROTO, "the request is not a message size");
	return 0;
}

/* Between bind() and connect(), the socket took other clients' first datagrams. */
static void answer_strays(int fd, const struct sgen_address *local, const struct guard *guard)
{
	static u8 datagram[SZ_64K];
	struct sgen_address source;
	union sgen_sockaddr from;
	socklen_t from_len;
	int len = 0, i;

	for (i = 0; i < STRAYS_MAX && len >= 0; i++) {
		from_len = sizeof(from);
		len = recvfrom(fd, datagram, sizeof(datagram), MSG_DONTWAIT, &from.any, &from_len);
		if (len < LMBENCH_COUNTER || asks_to_shut_down(datagram))
			continue;
		sgen_address_from_sockaddr(&source, &from);
		if (guard_admits(guard, &source) && !may_be_a_service(&source, local))
			sendto(fd, datagram, len, MSG_DONTWAIT, &from.any, from_len);
	}
}

/* Every reply has the first request's size, so a forged short one must draw none. */
static int keep_to_size(int fd, u32 size, struct sgen_error *error)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, size + sizeof(struct udphdr), 0, 1),
		BPF_STMT(BPF_RET | BPF_K, U32_MAX),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	const struct sock_fprog program = { ARRAY_SIZE(code), code };

	if (setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program)))
		return sgen_fail_errno(error, -errno, "cannot filter the requests");
	return 0;
}

static int answer_datagram(struct client *client, const struct sgen_settings *settings,
			   const struct guard *guard, struct sgen_error *error)
{
	struct fd_socket socket;

	fd_socket_init(&socket, -1);
	if (sgen_socket_answer(&socket.socket, settings, &client->local, &client->address, error) ||
	    keep_to_size(socket.fd, client->len, error))
		return error->code;
	client->fd = socket.fd;
	answer_strays(client->fd, &client->local, guard);
	return wire_write(client->fd, client->datagram, client->len, error);
}

static int work(struct server *server, struct client *client, struct sgen_error *error)
{
	const struct lmbench *bench = container_of(server, struct lmbench_server, server)->bench;
	struct sgen_settings settings = bench->settings;
	struct meter meter = {};
	struct sockets sockets;
	double rate = 0;

	if (read_size(bench->kind, client, &settings.size, error))
		return error->code;
	if (!settings.size) {
		server_shut_down(server);
		return 0;
	}
	settings.role = bench->kind == BW_TCP ? SGEN_SEND : SGEN_REPLY;
	settings.streams = 1;
	settings.duration = server->guard->max_duration_ns;
	/* A UDP client that comes back is simply a new one. */
	settings.idle_timeout = bench->kind == LAT_UDP ? WIRE_GREETING_NS : PAUSE_NS;
	/* The stream is the same, whatever the size of the calls. */
	if (bench->kind == BW_TCP)
		settings.size = min(settings.size, server->guard->max_size);
	if (guard_check(server->guard, &settings, 1, &rate, error) ||
	    (bench->kind == LAT_UDP && answer_datagram(client, &settings, server->guard, error)))
		return error->code;
	sockets_of(&sockets, client->fd);
	if (local_host_start(bench->local, &meter, &settings, &sockets, error))
		return error->code;
	/* A client ends by going away, so no ending is worth a word. */
	flow_follow(&meter, error);
	meter_destroy(&meter);
	return 0;
}

/* The protocols have no way to tell the client. */
static void note(struct server *server, struct client *client, const struct sgen_error *why)
{
	const struct lmbench *bench = container_of(server, struct lmbench_server, server)->bench;
	char address[SGEN_ADDRESS_TEXT];

	fprintf(stderr, "%s: %s: %s\n", bench->local->name,
		sgen_address_format(&client->address, address), why->text);
}

static int host(struct server *server, struct client *client)
{
	struct sgen_error error;

	if (!work(server, client, &error))
		return EXIT_MEASURED;
	note(server, client, &error);
	return EXIT_FAILED;
}

int lmbench_serve(const struct lmbench *bench, struct sgen_error *error)
{
	struct lmbench_server service = { { &bench->local->guard, host, note }, bench };
	struct sgen_settings settings = bench->settings;

	if (local_host_place(bench->local, bench->port, &settings, error) ||
	    server_listen(&service.server, &settings, error))
		return error->code;
	if (daemon(true, true))
		return sgen_fail_errno(error, -errno, "cannot go into the background");
	server_run(&service.server);
	return 0;
}
