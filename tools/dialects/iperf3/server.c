// SPDX-License-Identifier: GPL-2.0
/* iperf3 -s.  Its streams come to the control port, so it takes one test at a time. */
#include <sodium.h>

#include "host/mptcp.h"
#include "report.h"

#define REQUEST_LIMIT 8192
/* Streams come one after another, a round trip each. */
#define STREAM_NS (250 * NSEC_PER_MSEC)
#define RULE "-----------------------------------------------------------"

struct iperf3_server {
	struct server server;
	const struct local_host *local;
	const struct iperf3_options *options;
	struct sgen_address address;
	u64 tests;
	int status; /* of the last */
};

static void deny(int fd)
{
	const u8 state = IPERF3_ACCESS_DENIED;

	send(fd, &state, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
	recv(fd, NULL, IPERF3_COOKIE, MSG_DONTWAIT | MSG_TRUNC);
}

void iperf3_turn_away(int listener)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	if (fd < 0)
		return;
	deny(fd);
	close(fd);
}

static int check_limits(const struct iperf3_test *test, struct sgen_error *error)
{
	const struct iperf3_options *options = test->options;
	const struct iperf3_params *params = &test->params;

	if (options->time_limit_ns &&
	    (!params->time_ns || params->omit_ns + params->time_ns > options->time_limit_ns))
		return sgen_fail(error, -EACCES,
				 "refused: the test does not end within --server-max-duration");
	return iperf3_check_rate(test,
				 (double)max(params->rate, params->fq_rate) * params->streams *
					 test->flow_count,
				 error);
}

static int check_request(struct iperf3_test *test, struct sgen_error *error)
{
	const struct guard *guard = &test->local->guard;
	struct iperf3_flow *flow;
	double rate = 0;

	test->request = iperf3_read_json(test, REQUEST_LIMIT, error);
	if (!test->request || iperf3_auth_check(test, error) ||
	    iperf3_params_from_json(&test->params, test->request, error))
		return error->code;
	/* A client under mptcpize does not know to ask. */
	if (iperf3_is_tcp(&test->params))
		test->params.mptcp = test->options->params.mptcp;
	if (iperf3_check_params(test->options, &test->params, error) ||
	    iperf3_translate(test, error) || check_limits(test, error) ||
	    guard_check_duration(guard, test->params.omit_ns + test->params.time_ns, error))
		return error->code;
	for (flow = test->flows; flow < test->flows + test->flow_count; flow++)
		if (guard_check(guard, &flow->settings, test->flow_count, &rate, error))
			return error->code;
	return 0;
}

/* These two return the stream; or -EAGAIN if what came was none, with @error not set. */
static int accept_stream(const struct iperf3_test *test, const struct iperf3_flow *flow,
			 const struct client *client, struct sgen_error *error)
{
	char cookie[IPERF3_COOKIE];
	struct sgen_error ignored;
	struct fd_socket socket;

	if (!address_is_same_host(&client->address, &test->peer) ||
	    wire_read(client->fd, cookie, sizeof(cookie), now_ns() + WIRE_GREETING_NS, &ignored) ||
	    sodium_memcmp(cookie, test->cookie, sizeof(cookie) - 1)) {
		deny(client->fd);
		close(client->fd);
		return -EAGAIN;
	}
	fd_socket_init(&socket, client->fd);
	if (test->params.mptcp && mptcp_fell_back(client->fd))
		sgen_socket_fell_back(&client->address, error);
	else if (!sgen_socket_tune(&socket.socket, &flow->settings, error))
		return client->fd;
	close(client->fd);
	return error->code;
}

/* There is no cookie, so the address is all that ties a datagram to the test. */
static int answer_stream(const struct iperf3_test *test, const struct iperf3_flow *flow,
			 const struct client *client, struct sgen_error *error)
{
	struct fd_socket socket;

	if (!address_is_same_host(&client->address, &test->peer) ||
	    client->len != IPERF3_UDP_GREETING)
		return -EAGAIN;
	fd_socket_init(&socket, -1);
	if (!sgen_socket_answer(&socket.socket, &flow->settings, &client->local, &client->address,
				error) &&
	    !wire_write(socket.fd, IPERF3_UDP_REPLY, IPERF3_UDP_GREETING, error))
		return socket.fd;
	close(socket.fd);
	return error->code;
}

static int gather_stream(struct iperf3_test *test, struct iperf3_flow *flow,
			 const struct server *gate, u64 deadline, struct sgen_error *error)
{
	struct pollfd fds[] = { { gate->listener, POLLIN },
				{ test->control, POLLIN },
				{ interrupt_fd(), POLLIN } };
	struct client client;
	int fd = -EAGAIN;

	while (fd == -EAGAIN) {
		if (poll_until(fds, ARRAY_SIZE(fds), deadline) <= 0 || now_ns() >= deadline)
			return sgen_fail(error, -ETIMEDOUT,
					 "the client's streams did not come; is a firewall in the way?");
		if (fds[1].revents || fds[2].revents)
			return iperf3_expect(test, IPERF3_DONE, error) ?:
				       sgen_fail(error, -ECANCELED, "the client has terminated");
		fd = server_accept(gate, &client);
		if (!fd)
			fd = (gate->datagrams ? answer_stream : accept_stream)(test, flow, &client,
									       error);
		else if (fd != -EAGAIN)
			return sgen_fail_errno(error, fd, "cannot accept a stream");
	}
	if (fd < 0)
		return fd;
	flow->sockets.fds[flow->sockets.count++] = fd;
	return iperf3_tune(test, fd, error);
}

static int gather(struct iperf3_test *test, const struct server *gate, struct sgen_error *error)
{
	u64 deadline = now_ns() + WIRE_PATIENCE_NS +
		       test->flow_count * test->params.streams * STREAM_NS;
	struct iperf3_flow *flow;
	int err;

	err = iperf3_send_state(test, IPERF3_CREATE_STREAMS, error);
	for (flow = test->flows; flow < test->flows + test->flow_count; flow++)
		while (!err && flow->sockets.count < test->params.streams)
			err = gather_stream(test, flow, gate, deadline, error);
	return err;
}

static int set_up(struct iperf3_test *test, const struct iperf3_server *service,
		  const struct sgen_address *local, struct server *gate, struct sgen_error *error)
{
	if (iperf3_send_state(test, IPERF3_PARAM_EXCHANGE, error) || check_request(test, error))
		return error->code;
	if (test->params.wants_output)
		test->transcript = allocate(IPERF3_TRANSCRIPT);
	iperf3_say(test, "Accepted connection from %s, port %u", host_text(&test->peer).text,
		   test->peer.port);
	if (iperf3_open_gate(test, &service->address, local, gate, error) ||
	    gather(test, gate, error))
		return error->code;
	/* MPTCP's further subflows join through it. */
	if (!test->params.mptcp)
		iperf3_close_gate(&service->server, gate);
	if (iperf3_start(test, false, error) || iperf3_send_state(test, IPERF3_TEST_START, error) ||
	    iperf3_send_state(test, IPERF3_TEST_RUNNING, error))
		return error->code;
	return iperf3_start(test, true, error);
}

/* iperf3's client reads on in whole blocks, and would wait for ever for the rest of one. */
static void end_streams(const struct iperf3_test *test)
{
	const struct iperf3_flow *flow = &test->flows[test->flow_count - 1];
	u32 i;

	for (i = 0; flow->sends && !test->params.udp && i < flow->sockets.count; i++)
		shutdown(flow->sockets.fds[i], SHUT_WR);
}

static void conduct(struct iperf3_test *test, int listener, struct sgen_error *error)
{
	struct sgen_error ignored;

	iperf3_report_start(test);
	if (iperf3_run(test, listener, error) > 0)
		iperf3_expect(test, IPERF3_TEST_END, error);
	iperf3_halt(test);
	end_streams(test);
	if (!error->code && !iperf3_send_state(test, IPERF3_EXCHANGE_RESULTS, error) &&
	    !iperf3_read_results(test, error))
		iperf3_catch_up(test);
	iperf3_file_check(test, error);
	iperf3_report_end(test);
	/* The client is to close the streams first. */
	if (!error->code && !iperf3_send_json(test, iperf3_results(test), error) &&
	    !iperf3_send_state(test, IPERF3_DISPLAY_RESULTS, error))
		iperf3_expect(test, IPERF3_DONE, &ignored);
}

static void announce(const struct iperf3_server *service)
{
	struct human stamp = iperf3_timestamp(service->options);

	if (service->options->json)
		return;
	printf("%s" RULE "\n%sServer listening on %u (test #%llu)\n%s" RULE "\n", stamp.text,
	       stamp.text, service->address.port, service->tests + 1, stamp.text);
	fflush(stdout);
}

static int host(struct server *server, struct client *client)
{
	struct iperf3_server *service = container_of(server, struct iperf3_server, server);
	struct sgen_error error = {};
	char cookie[IPERF3_COOKIE];
	struct server gate = *server;
	struct iperf3_test test;

	/* A probe of the port is no test, and does not use up -1. */
	if (wire_read(client->fd, cookie, sizeof(cookie), now_ns() + WIRE_GREETING_NS, &error) ||
	    cookie[IPERF3_COOKIE - 1])
		return EXIT_FAILED;
	iperf3_test_init(&test, service->local, service->options, client->fd);
	memcpy(test.cookie, cookie, sizeof(cookie));
	test.peer = client->address;
	iperf3_keep_alive(&test);
	if (!set_up(&test, service, &client->local, &gate, &error))
		conduct(&test, gate.listener, &error);
	iperf3_close_gate(server, &gate);
	/* Nor is a failed login, so the one JSON document is left for the test. */
	if (error.code == -EKEYREJECTED && service->options->once) {
		fprintf(stderr, "iperf3: %s: %s\n", host_text(&client->address).text, error.text);
		iperf3_test_end(&test, &error);
		return EXIT_FAILED;
	}
	iperf3_report_outcome(&test, &error);
	iperf3_test_end(&test, &error);

	service->tests++;
	server->finished = service->options->once || error.code == -EINTR;
	service->status = error.code && server->finished ? EXIT_FAILED : EXIT_MEASURED;
	if (!server->finished)
		announce(service);
	return service->status;
}

static void refuse(struct server *server, struct client *client, const struct sgen_error *why)
{
	fprintf(stderr, "iperf3: %s: %s\n", host_text(&client->address).text, why->text);
	deny(client->fd);
}

int iperf3_serve(const struct local_host *local, const struct iperf3_options *options)
{
	struct iperf3_server service = { { &local->guard, host, refuse, .in_turn = true },
					 local,
					 options };
	struct sgen_settings control = local->settings;
	struct sgen_error error;

	if (local_host_place(local, IPERF3_PORT, &control, &error) ||
	    server_listen(&service.server, &control, &error) || iperf3_settle_in(options, &error))
		return iperf3_complain(options, &error);
	service.address = control.listen;
	if (options->once && options->idle_ns)
		service.server.closes_ns = now_ns() + options->idle_ns;
	announce(&service);
	server_run(&service.server);
	return service.status;
}
