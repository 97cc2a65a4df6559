// SPDX-License-Identifier: GPL-2.0
/* iperf3's parameters: on the wire, and as settings */
#include <sched.h>

#include "core/payload.h"
#include "core/plan.h"
#include "iperf3.h"

#define DAY_NS (86400ULL * NSEC_PER_SEC)
#define LOST_TAIL_NS (3ULL * NSEC_PER_SEC)
#define UDP_BLOCK_LEAST 16
#define MSS_LEAST 88
#define AT(field) offsetof(struct iperf3_params, field)

const struct iperf3_param iperf3_param_table[] = {
	{ "udp", AT(udp), IPERF3_BOOLEAN },
	{ "sctp", AT(sctp), IPERF3_BOOLEAN },
	{ "mptcp", AT(mptcp), IPERF3_BOOLEAN },
	{ "reverse", AT(reverse), IPERF3_BOOLEAN },
	{ "bidirectional", AT(bidir), IPERF3_BOOLEAN },
	{ "nodelay", AT(nodelay), IPERF3_BOOLEAN },
	{ "udp_counters_64bit", AT(wide_counters), IPERF3_SWITCH },
	{ "repeating_payload", AT(repeating), IPERF3_SWITCH },
	{ "zerocopy", AT(zerocopy), IPERF3_SWITCH },
	{ "skip_rx_copy", AT(skip_rx_copy), IPERF3_SWITCH },
	{ "dont_fragment", AT(dont_fragment), IPERF3_SWITCH },
	{ "get_server_output", AT(wants_output), IPERF3_SWITCH },
	{ "omit", AT(omit_ns), IPERF3_ALWAYS, SGEN_UNIT_TIME, 0, DAY_NS / 144 },
	{ "time", AT(time_ns), IPERF3_ALWAYS, SGEN_UNIT_TIME, 0, DAY_NS },
	{ "num", AT(bytes), IPERF3_ALWAYS, SGEN_UNIT_SIZE, 0, BIT_ULL(60) },
	{ "blockcount", AT(blocks), IPERF3_ALWAYS, SGEN_UNIT_SIZE, 0, BIT_ULL(40) },
	{ "parallel", AT(streams), IPERF3_ALWAYS, SGEN_UNIT_COUNT, 1, 128 },
	{ "len", AT(length), IPERF3_ALWAYS, SGEN_UNIT_SIZE, 0, IPERF3_BLOCK_MAX },
	{ "pacing_timer", AT(pacing_us), IPERF3_ALWAYS, SGEN_UNIT_SIZE, 0, U32_MAX / 2 },
	{ "server_affinity", AT(server_cpu), IPERF3_ALWAYS, SGEN_UNIT_NUMBER, 0, CPU_SETSIZE - 1 },
	{ "bandwidth", AT(rate), IPERF3_NUMBER, SGEN_UNIT_RATE, 0, SGEN_RATE_MAX },
	{ "burst", AT(burst), IPERF3_NUMBER, SGEN_UNIT_COUNT, 0, IPERF3_BURST_MAX },
	{ "fqrate", AT(fq_rate), IPERF3_NUMBER, SGEN_UNIT_RATE, 0, SGEN_RATE_MAX },
	{ "window", AT(window), IPERF3_NUMBER, SGEN_UNIT_SIZE, 0, SZ_512M },
	{ "MSS", AT(mss), IPERF3_NUMBER, SGEN_UNIT_SIZE, 0, 32767 },
	{ "TOS", AT(tos), IPERF3_NUMBER, SGEN_UNIT_NUMBER, 0, U8_MAX },
	{ "flowlabel", AT(flow_label), IPERF3_NUMBER, SGEN_UNIT_NUMBER, 0, 0xfffff },
	{ "gso", AT(gso), IPERF3_NUMBER, SGEN_UNIT_NUMBER, 0, 1 },
	{ "gro", AT(gro), IPERF3_NUMBER, SGEN_UNIT_NUMBER, 0, 1 },
	{ "congestion", AT(congestion), IPERF3_TEXT },
	{ "title", AT(title), IPERF3_TEXT },
	{ "extra_data", AT(extra_data), IPERF3_TEXT },
	{},
};

/* Times travel in seconds. */
static u64 wire_unit(const struct iperf3_param *param)
{
	return param->unit == SGEN_UNIT_TIME ? NSEC_PER_SEC : 1;
}

/* A switch is on if its key is there at all, so what is not set is left out. */
json_t *iperf3_params_to_json(const struct iperf3_params *params)
{
	json_t *request = json_pack("{s:s, s:s}", "client_version", IPERF3_PROTOCOL,
				    "sockgen_version", SGEN_VERSION);
	const struct iperf3_param *param;

	if (!params->udp && !params->sctp)
		json_object_set_new(request, "tcp", json_true());
	for (param = iperf3_param_table; param->key; param++) {
		const void *field = (const char *)params + param->offset;
		u64 unit = wire_unit(param);
		json_t *value = NULL;

		if (param->kind == IPERF3_TEXT)
			value = *(char *const *)field ? text_to_json(*(char *const *)field) : NULL;
		else if (param->kind == IPERF3_BOOLEAN)
			value = *(const u64 *)field ? json_true() : NULL;
		else if (*(const u64 *)field == SGEN_AUTO)
			continue;
		else if (*(const u64 *)field || param->kind == IPERF3_ALWAYS)
			value = json_integer((*(const u64 *)field + unit - 1) / unit);
		if (value)
			json_object_set_new(request, param->key, value);
	}
	return request;
}

static int read_param(struct iperf3_params *params, const struct iperf3_param *param, json_t *value,
		      struct sgen_error *error)
{
	double number = json_number_value(value) * wire_unit(param);
	void *field = (char *)params + param->offset;

	if (param->kind == IPERF3_TEXT)
		*(const char **)field = json_string_value(value);
	else if (param->kind < IPERF3_TEXT)
		*(u64 *)field = 1;
	else if (json_is_number(value) && number >= param->least && number <= param->most)
		*(u64 *)field = number;
	else
		return sgen_fail(error, -ERANGE, "refused: the client's %s is out of range",
				 param->key);
	return 0;
}

int iperf3_params_from_json(struct iperf3_params *params, json_t *request, struct sgen_error *error)
{
	const struct iperf3_param *param;

	*params = (struct iperf3_params){ .streams = 1, .server_cpu = SGEN_AUTO };
	for (param = iperf3_param_table; param->key; param++)
		if (has(request, param->key) &&
		    read_param(params, param, json_object_get(request, param->key), error))
			return error->code;
	/* Old clients send their usual time along with an amount. */
	if (iperf3_has_amount(params))
		params->time_ns = 0;
	if (!params->length)
		params->length = iperf3_usual_length(params);
	return 0;
}

int iperf3_check_params(const struct iperf3_options *options, const struct iperf3_params *params,
			struct sgen_error *error)
{
	bool sends = params->bidir || options->serves == !!params->reverse;

	if (params->udp + params->sctp + params->mptcp > 1)
		return sgen_fail(error, -EINVAL, "give only one of -u, --sctp and --mptcp");
	if (sends && params->rate && params->burst > 1)
		return sgen_fail(error, -EOPNOTSUPP,
				 "-b: a burst is not supported with a rate other than 0");
	if (!params->udp && params->mss && params->mss < MSS_LEAST)
		return sgen_fail(error, -ERANGE, "-M: the smallest is %d", MSS_LEAST);
	if (options->file && (params->udp || params->bidir))
		return sgen_fail(error, -EOPNOTSUPP, "-F is not supported with %s",
				 params->udp ? "-u" : "--bidir");
	if (options->file && !sends && params->streams > 1)
		return sgen_fail(error, -EOPNOTSUPP, "-F can receive only one stream, so no -P");
	return 0;
}

u64 iperf3_blocks(const struct iperf3_params *params)
{
	return params->blocks ?: (params->bytes + params->length - 1) / params->length;
}

/*
 * The client ends every test.  It counts an amount from the end of the omitted part,
 * which no engine can; and one that receives UDP waits until the whole amount has come.
 */
static void set_limits(const struct iperf3_test *test, struct iperf3_flow *flow)
{
	const struct iperf3_params *params = &test->params;
	struct sgen_settings *settings = &flow->settings;
	bool is_client = test->options->host;

	settings->duration = SGEN_NEVER;
	if (is_client && flow->sends && params->time_ns)
		settings->duration = params->omit_ns + params->time_ns;
	if (!iperf3_has_amount(params) || params->omit_ns ||
	    (!is_client && (!flow->sends || params->udp)))
		return;
	if (flow->sends || params->udp)
		settings->count = iperf3_blocks(params);
	else
		settings->bytes = iperf3_blocks(params) * params->length;
	/* Newer servers send that many datagrams and no more, so after any loss silence ends it. */
	if (!flow->sends && params->udp)
		settings->idle_timeout = LOST_TAIL_NS +
					 (params->rate ? 32e9 * params->length / params->rate : 0);
}

/* The module's threads are outside this process's cpuset, which a client must not escape. */
static int take_server_cpu(u64 cpu, struct sgen_settings *settings, struct sgen_error *error)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) || !CPU_ISSET(cpu, &allowed))
		return sgen_fail(error, -EINVAL,
				 "refused: CPU %llu is outside this server's affinity", cpu);
	scnprintf(settings->cpus, sizeof(settings->cpus), "%llu", cpu);
	return 0;
}

static int translate_flow(const struct iperf3_test *test, struct iperf3_flow *flow,
			  struct sgen_error *error)
{
	const struct iperf3_params *params = &test->params;
	struct sgen_settings *settings = &flow->settings;
	bool is_client = test->options->host;

	*settings = test->local->settings;
	settings->protocol = iperf3_protocol(params);
	settings->role = flow->sends ? SGEN_SEND : SGEN_SINK;
	settings->streams = params->streams;
	settings->size = params->length;
	settings->header = params->wide_counters ? SGEN_HEADER_IPERF3_64 : SGEN_HEADER_IPERF3;
	settings->payload = params->repeating ? SGEN_PAYLOAD_PATTERN : SGEN_PAYLOAD_RANDOM;
	settings->idle_timeout = test->options->receive_timeout_ms * NSEC_PER_MSEC;
	settings->tos = params->tos ?: SGEN_AUTO;
	settings->sndbuf = params->window ?: SGEN_AUTO;
	settings->rcvbuf = settings->sndbuf;
	if (flow->sends)
		settings->rate = min(params->rate * params->streams, SGEN_RATE_MAX);
	set_limits(test, flow);
	if (!is_client && params->server_cpu != SGEN_AUTO &&
	    take_server_cpu(params->server_cpu, settings, error))
		return error->code;
	if (params->udp) {
		settings->gso = params->gso && flow->sends ? SGEN_AUTO : 1;
		settings->gro = params->gro && !flow->sends;
		return 0;
	}

	/* Whole blocks would make a slow stream a few bursts. */
	if (settings->rate && params->length == iperf3_usual_length(params) &&
	    settings->count == SGEN_NEVER)
		settings->size = SGEN_AUTO;
	settings->nodelay = params->nodelay;
	/* The client's SYN bounds the server's segments too. */
	if (is_client && params->mss)
		settings->mss = params->mss;
	if (!params->congestion || params->sctp || !(is_client || flow->sends))
		return 0;
	return sgen_setting_parse(settings, SGEN_SETTING_congestion, params->congestion, error);
}

int iperf3_translate(struct iperf3_test *test, struct sgen_error *error)
{
	const struct iperf3_params *params = &test->params;
	bool sends = !!test->options->host == (params->bidir || !params->reverse);
	struct iperf3_flow *flow;

	if (params->udp && (params->length < UDP_BLOCK_LEAST || params->length > SGEN_UDP_IPV4_MAX))
		return sgen_fail(error, -EMSGSIZE, "-l: a datagram takes %d to %d bytes",
				 UDP_BLOCK_LEAST, SGEN_UDP_IPV4_MAX);
	test->flow_count = 1 + params->bidir;
	for (flow = test->flows; flow < test->flows + test->flow_count; flow++) {
		flow->sends = sends;
		flow->streams = allocate(params->streams * sizeof(*flow->streams));
		sockets_init(&flow->sockets, params->streams);
		if (translate_flow(test, flow, error))
			return error->code;
		sends = !sends;
	}
	return 0;
}

int iperf3_tune(const struct iperf3_test *test, int fd, struct sgen_error *error)
{
	u64 bytes_per_second = (test->params.fq_rate + 7) / 8;

	if (bytes_per_second && setsockopt(fd, SOL_SOCKET, SO_MAX_PACING_RATE, &bytes_per_second,
					   sizeof(bytes_per_second)))
		return sgen_fail_errno(error, -errno, "cannot set --fq-rate");
	if (test->params.dont_fragment &&
	    socket_set_option(fd, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO))
		return sgen_fail_errno(error, -errno, "cannot set --dont-fragment");
	if (test->options->send_timeout_ms && !test->params.udp && !test->params.sctp &&
	    socket_set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, test->options->send_timeout_ms))
		return sgen_fail_errno(error, -errno, "cannot set --snd-timeout");
	return 0;
}
