// SPDX-License-Identifier: GPL-2.0
/* iperf3's control connection: states of one byte, and JSON after its length */
#include "iperf3.h"

/* The end of a test may queue behind its data. */
#define STATE_PATIENCE_NS (30ULL * NSEC_PER_SEC)

#define AUTHORIZATION_ERROR 142

/* iperf3's numbers for a server's errors, and the words by which ours are told */
static const struct {
	u32 number;
	const char *cause;
	const char *meaning;
} server_errors[] = {
	{ 5, "--max-duration", "the test is too long" },
	{ 6, "--max-streams", "there are too many streams" },
	{ 7, "--max-size", "the block size is too large" },
	{ 8, "--max-memory", "the socket buffer is too large" },
	{ 27, "--max-rate", "the rate is above its limit" },
	{ 27, "--server-bitrate-limit", "the rate is above its limit" },
	{ 132, "affinity", "it cannot use that CPU" },
	{ 134, "congestion", "it cannot set the congestion control" },
	{ 37, "--server-max-duration", "the test is too long" },
	{ AUTHORIZATION_ERROR, "authorization" },
	{ 13, "", "it does not support this test" },
};

void iperf3_test_init(struct iperf3_test *test, const struct local_host *local,
		      const struct iperf3_options *options, int control)
{
	*test = (struct iperf3_test){
		.local = local,
		.options = options,
		.params = options->params,
		.control = control,
		.document = json_pack("{s:{s:[]}, s:[], s:{}}", "start", "connected", "intervals",
				      "end"),
	};
}

static void tell_failure(const struct iperf3_test *test, const struct sgen_error *error)
{
	__be32 words[2] = { 0, cpu_to_be32(-error->code) };
	struct sgen_error ignored;
	size_t i = 0;

	if (test->options->host) {
		iperf3_send_state(test, IPERF3_CLIENT_TERMINATE, &ignored);
		return;
	}
	if (error->code == -EINTR) {
		iperf3_send_state(test, IPERF3_SERVER_TERMINATE, &ignored);
		return;
	}
	while (!strstr(error->text, server_errors[i].cause))
		i++;
	words[0] = cpu_to_be32(server_errors[i].number);
	iperf3_send_state(test, IPERF3_SERVER_ERROR, &ignored);
	wire_write(test->control, words, sizeof(words), &ignored);
}

void iperf3_test_end(struct iperf3_test *test, const struct sgen_error *error)
{
	struct iperf3_flow *flow;
	u32 i;

	if (error->code && test->control >= 0)
		tell_failure(test, error);
	for (flow = test->flows; flow < test->flows + test->flow_count; flow++) {
		meter_destroy(&flow->meter);
		meter_destroy(&flow->overflow);
		/* What is still queued must not outlive the test. */
		for (i = 0; i < flow->sockets.count; i++)
			socket_set_abort(flow->sockets.fds[i], true);
		sockets_close(&flow->sockets);
		free(flow->streams);
	}
	iperf3_file_close(&test->file);
	json_decref(test->request);
	json_decref(test->peer_results);
	json_decref(test->document);
	free(test->transcript);
}

/* The protocol is silent during a test, so only TCP can tell that the peer is gone. */
void iperf3_keep_alive(const struct iperf3_test *test)
{
	const u64 *keep = test->options->keep_alive;
	int fd = test->control;

	socket_set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
	socket_set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, keep[IPERF3_KEEP_IDLE]);
	socket_set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, keep[IPERF3_KEEP_GAP]);
	socket_set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, keep[IPERF3_KEEP_PROBES]);
	socket_set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
}

int iperf3_send_state(const struct iperf3_test *test, u8 state, struct sgen_error *error)
{
	return wire_write(test->control, &state, 1, error);
}

static int explain_server_error(const struct iperf3_test *test, struct sgen_error *error)
{
	u64 deadline = now_ns() + WIRE_PATIENCE_NS;
	const char *meaning = "it has failed";
	__be32 number, cause;
	size_t i;

	if (wire_read(test->control, &number, sizeof(number), deadline, error))
		return error->code;
	/* iperf3 sends no errno after this one. */
	if (be32_to_cpu(number) == AUTHORIZATION_ERROR)
		return sgen_fail(error, -EKEYREJECTED, "test authorization failed");
	if (wire_read(test->control, &cause, sizeof(cause), deadline, error))
		return error->code;
	for (i = 0; i < ARRAY_SIZE(server_errors); i++)
		if (server_errors[i].number == be32_to_cpu(number))
			meaning = server_errors[i].meaning;
	return sgen_fail(error, -EREMOTEIO, "the server says that %s (its error %u, errno %u)",
			 meaning, be32_to_cpu(number), be32_to_cpu(cause));
}

int iperf3_expect(const struct iperf3_test *test, u8 state, struct sgen_error *error)
{
	u8 got;
	int err = wire_read(test->control, &got, 1, now_ns() + STATE_PATIENCE_NS, error);

	if (err == -ENODATA)
		return sgen_fail(error, -EPIPE, "control socket has closed unexpectedly");
	if (err || got == state)
		return err;
	switch (got) {
	case IPERF3_ACCESS_DENIED:
		return sgen_fail(error, -EBUSY,
				 "the server is busy running a test. try again later");
	case IPERF3_SERVER_ERROR:
		return explain_server_error(test, error);
	case IPERF3_SERVER_TERMINATE:
	case IPERF3_CLIENT_TERMINATE:
		return sgen_fail(error, -ECANCELED, "the %s has terminated",
				 got == IPERF3_SERVER_TERMINATE ? "server" : "client");
	default:
		return sgen_fail(error, -EPROTO, "received an unknown control message (%u)", got);
	}
}

int iperf3_send_json(const struct iperf3_test *test, json_t *message, struct sgen_error *error)
{
	char *text = json_dumps(message, JSON_COMPACT);
	__be32 len = cpu_to_be32(strlen(text));
	int err;

	err = wire_write(test->control, &len, sizeof(len), error) ?:
		      wire_write(test->control, text, strlen(text), error);
	free(text);
	json_decref(message);
	return err;
}

json_t *iperf3_read_json(const struct iperf3_test *test, u32 limit, struct sgen_error *error)
{
	u64 deadline = now_ns() + WIRE_PATIENCE_NS;
	json_t *message = NULL;
	__be32 word;
	char *text;
	u32 len;

	if (wire_read(test->control, &word, sizeof(word), deadline, error))
		return NULL;
	len = be32_to_cpu(word);
	if (len > limit) {
		sgen_fail(error, -EMSGSIZE,
			  "a control message of %u bytes is above the limit of %u", len, limit);
		return NULL;
	}
	text = allocate(len + 1);
	if (!wire_read(test->control, text, len, deadline, error)) {
		/* iperf3 writes an unknown count as 2^64 - 1, which is no JSON integer of ours. */
		message = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
		if (!json_is_object(message)) {
			sgen_fail(error, -EPROTO, "a control message is not a JSON object");
			json_decref(message);
			message = NULL;
		}
	}
	free(text);
	return message;
}
