// SPDX-License-Identifier: GPL-2.0
/* iperf3 -c */
#include <sodium.h>

#include "core/plan.h"
#include "report.h"

#define GREETING_TRIES 15
/* What servers before 3.12 answer, on little-endian machines */
#define OLD_UDP_REPLY "\xb1\x68\xde\x3a"

static int connect_control(struct iperf3_test *test, struct sgen_settings *control,
			   struct sgen_error *error)
{
	static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz234567";
	const char *host = test->options->host;
	struct sgen_error cause;
	struct sockets sockets;
	int i;

	control->idle_timeout = WIRE_PATIENCE_NS;
	if (test->options->connect_timeout_ms)
		control->idle_timeout = test->options->connect_timeout_ms * NSEC_PER_MSEC;
	if (local_host_connect(test->local, host, IPERF3_PORT, control, &sockets, &cause))
		return sgen_fail(error, cause.code, "unable to connect to server: %s", cause.text);
	test->control = sockets_take(&sockets);
	test->peer = control->connect;
	iperf3_keep_alive(test);
	for (i = 0; i < IPERF3_COOKIE - 1; i++)
		test->cookie[i] = alphabet[randombytes_uniform(sizeof(alphabet) - 1)];
	return wire_write(test->control, test->cookie, IPERF3_COOKIE, error);
}

static void choose_length(struct iperf3_test *test)
{
	int mss = socket_option(test->control, IPPROTO_TCP, TCP_MAXSEG);
	u64 *length = &test->params.length;

	if (!*length && !test->params.udp)
		*length = iperf3_usual_length(&test->params);
	else if (!*length)
		*length = mss > 0 && mss <= SGEN_UDP_IPV4_MAX ? mss : IPERF3_UDP_BLOCK;
}

/* The server takes the next stream's request only once it has answered this one. */
static int greet(const struct iperf3_test *test, int fd, struct sgen_error *error)
{
	char reply[IPERF3_UDP_GREETING];
	int tries, err = -ETIMEDOUT;
	struct sgen_error cause;

	for (tries = 0; tries < GREETING_TRIES && err == -ETIMEDOUT; tries++) {
		err = wire_write(fd, IPERF3_UDP_REQUEST, IPERF3_UDP_GREETING, &cause) ?:
			      wire_read(fd, reply, sizeof(reply), now_ns() + NSEC_PER_SEC, &cause);
		if (!err && memcmp(reply, IPERF3_UDP_REPLY, sizeof(reply)) &&
		    memcmp(reply, OLD_UDP_REPLY, sizeof(reply)))
			err = -ETIMEDOUT;
	}
	if (err)
		return sgen_fail_errno(error, err, "no answer from UDP port %u", test->peer.port);
	return 0;
}

/* One at a time, since the server numbers them as they come */
static int open_stream(struct iperf3_test *test, struct iperf3_flow *flow,
		       const struct sgen_settings *control, u32 place, struct sgen_error *error)
{
	struct socket_extras extras = { .flow_label = test->params.flow_label };
	struct sgen_settings settings = flow->settings;
	struct sockets sockets;
	int fd;

	settings.streams = 1;
	settings.idle_timeout = control->idle_timeout;
	settings.connect = control->connect;
	settings.bind = control->bind;
	settings.bind.port = 0;
	if (test->options->client_port + place > U16_MAX)
		return sgen_fail(error, -ERANGE, "--cport: the streams go past port 65535");
	if (test->options->client_port) {
		settings.bind.family = control->connect.family;
		settings.bind.port = test->options->client_port + place;
	}
	if (iperf3_place_sctp(test, &settings.bind, &extras, error) ||
	    dial_with(&settings, &extras, &sockets, error))
		return error->code;
	fd = sockets_take(&sockets);
	flow->sockets.fds[flow->sockets.count++] = fd;
	if (iperf3_tune(test, fd, error))
		return error->code;
	if (test->params.udp)
		return greet(test, fd, error);
	return wire_write(fd, test->cookie, IPERF3_COOKIE, error);
}

static int send_request(const struct iperf3_test *test, struct sgen_error *error)
{
	json_t *request = iperf3_params_to_json(&test->params);

	if (!iperf3_auth_add(test, request, error))
		return iperf3_send_json(test, request, error);
	json_decref(request);
	return error->code;
}

static int set_up(struct iperf3_test *test, struct sgen_error *error)
{
	struct sgen_settings control = test->local->settings;
	const char *host = test->options->host;
	struct iperf3_flow *flow;
	u32 place = 0;

	if (connect_control(test, &control, error))
		return error->code;
	if (test->params.flow_label && !test->params.udp && test->peer.family != SGEN_FAMILY_IPV6)
		return sgen_fail(error, -EINVAL, "-L: a flow label needs IPv6");
	choose_length(test);
	if (iperf3_translate(test, error) || iperf3_expect(test, IPERF3_PARAM_EXCHANGE, error) ||
	    send_request(test, error))
		return error->code;
	iperf3_say(test, "Connecting to host %s, port %u", host, test->peer.port);
	if (test->params.reverse)
		iperf3_say(test, "Reverse mode, remote host %s is sending", host);
	if (iperf3_expect(test, IPERF3_CREATE_STREAMS, error))
		return iperf3_auth_explain(test->options, error);
	for (flow = test->flows; flow < test->flows + test->flow_count; flow++)
		while (flow->sockets.count < test->params.streams)
			if (open_stream(test, flow, &control, place++, error))
				return error->code;
	if (iperf3_start(test, false, error) || iperf3_expect(test, IPERF3_TEST_START, error) ||
	    iperf3_expect(test, IPERF3_TEST_RUNNING, error))
		return error->code;
	return iperf3_start(test, true, error);
}

static int exchange_results(struct iperf3_test *test, struct sgen_error *error)
{
	if (iperf3_send_state(test, IPERF3_TEST_END, error) ||
	    iperf3_expect(test, IPERF3_EXCHANGE_RESULTS, error))
		return error->code;
	iperf3_count_late_acks(test);
	if (iperf3_send_json(test, iperf3_results(test), error) ||
	    iperf3_read_results(test, error) || iperf3_expect(test, IPERF3_DISPLAY_RESULTS, error))
		return error->code;
	return iperf3_send_state(test, IPERF3_DONE, error);
}

static void show_server_output(struct iperf3_test *test)
{
	json_t *document = json_object_get(test->peer_results, "server_output_json");
	json_t *text = json_object_get(test->peer_results, "server_output_text");

	json_object_set(test->document, "server_output_json", document);
	json_object_set(test->document, "server_output_text", text);
	if (document ?: text)
		iperf3_emit(test, document ? "server_output_json" : "server_output_text",
			    document ?: text);
	if (test->options->json || !(document || json_is_string(text)))
		return;
	printf("\nServer %soutput:\n", document ? "JSON " : "");
	if (document)
		print_json(document, false);
	else
		wire_relay(json_string_value(text));
}

int iperf3_call(const struct local_host *local, const struct iperf3_options *options)
{
	struct sgen_error error = {};
	struct iperf3_test test;

	iperf3_test_init(&test, local, options, -1);
	if (!iperf3_settle_in(options, &error) && !set_up(&test, &error)) {
		iperf3_report_start(&test);
		/* A server speaks out of turn only to give up. */
		if (iperf3_run(&test, -1, &error) > 0 && !iperf3_expect(&test, IPERF3_DONE, &error))
			sgen_fail(&error, -ECANCELED, "the server has terminated");
		iperf3_halt(&test);
		if (!error.code && !exchange_results(&test, &error))
			iperf3_catch_up(&test);
		iperf3_file_check(&test, &error);
		iperf3_report_end(&test);
	}
	if (!error.code && options->params.wants_output)
		show_server_output(&test);
	if (!error.code) {
		iperf3_say(&test, "%s", "");
		iperf3_say(&test, "iperf Done.");
	}
	iperf3_report_outcome(&test, &error);
	iperf3_test_end(&test, &error);
	if (test.control >= 0)
		close(test.control);
	return error.code ? EXIT_FAILED : EXIT_MEASURED;
}
