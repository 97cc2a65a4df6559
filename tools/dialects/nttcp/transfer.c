// SPDX-License-Identifier: GPL-2.0
/* The end that receives names a port, and the other sends to it. */
#include "agent/rendezvous.h"
#include "core/plan.h"
#include "dialects/markers.h"
#include "nttcp.h"

#define DATA_PORTS ((struct port_range){ NTTCP_PORT + 1, 19999 })
#define END_MARKERS 3
#define MARKER_GAP_NS (100 * NSEC_PER_MSEC)
#define LEAST_SECONDS 0.00001
/* Lines of talk that may come before the port */
#define CHATTER_MAX 100

struct transfer {
	const struct nttcp_end *end;
	struct sgen_settings settings;
	struct sgen_address local;
	struct sgen_address peer;
	struct sockets sockets;
	struct nttcp_pattern pattern;
	struct meter meter;
	struct rusage before;
};

void nttcp_say(const struct nttcp_end *end, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fprintf(end->out, "nttcp-%c: ", end->is_server ? '0' + (int)end->options.number : 'l');
	vfprintf(end->out, format, args);
	fputc('\n', end->out);
	fflush(end->out);
	va_end(args);
}

static int translate(struct transfer *transfer, struct sgen_error *error)
{
	const struct nttcp_options *options = &transfer->end->options;
	const struct local_host *local = transfer->end->local;
	struct sgen_settings *settings = &transfer->settings;
	double rate = 0;

	*settings = local->settings;
	settings->protocol = options->udp ? SGEN_UDP : SGEN_TCP;
	settings->role = options->transmits ? SGEN_SEND : SGEN_SINK;
	settings->header = SGEN_HEADER_NONE;
	settings->size = options->length;
	settings->idle_timeout = WIRE_PATIENCE_NS + options->gap_us * NSEC_PER_USEC;
	if (options->window_kib) {
		settings->sndbuf = options->window_kib * 1024;
		settings->rcvbuf = settings->sndbuf;
	}
	if (options->transmits) {
		settings->count = options->count;
		settings->nodelay = options->nodelay && !options->udp;
		if (options->gap_us)
			settings->rate = clamp_t(u64,
						 8 * USEC_PER_SEC * options->length /
							 options->gap_us,
						 1, SGEN_RATE_MAX);
	}
	if (options->compares && local->engine == ENGINE_KERNEL)
		return sgen_fail(error, -EOPNOTSUPP,
				 "-c needs a buffer in userspace, so not --engine kernel");
	if (options->compares)
		nttcp_pattern_init(&transfer->pattern, options);
	if (!transfer->end->is_server)
		return 0;
	if (guard_check(&local->guard, settings, 1, &rate, error))
		return error->code;
	settings->duration = local->guard.max_duration_ns;
	return 0;
}

static void attach_pattern(struct transfer *transfer)
{
	if (transfer->end->options.compares)
		transfer->sockets.payload_source = &transfer->pattern.payload_source;
}

/* A verbose client sends nothing until the server has said something, and an empty line. */
static void begin(struct transfer *transfer, u16 port)
{
	const struct nttcp_end *end = transfer->end;
	const struct nttcp_options *options = &end->options;

	/* The original would lose this in its buffer if it came along with the port. */
	if (options->verbose && end->is_server && options->udp)
		poll_until(NULL, 0, now_ns() + MARKER_GAP_NS);
	if (options->verbose)
		nttcp_say(end, "buflen=%llu, bufcnt=%llu, dataport=%u/%s%s", options->length,
			  options->count, port, sgen_protocol_name(transfer->settings.protocol),
			  end->is_server ? "\n" : "");
	getrusage(RUSAGE_SELF, &transfer->before);
}

static int await_port(const struct nttcp_end *end, u16 *port, struct sgen_error *error)
{
	u64 deadline = now_ns() + WIRE_PATIENCE_NS, number;
	char line[NTTCP_LINE];
	int lines;

	for (lines = 0; lines < CHATTER_MAX; lines++) {
		if (wire_read_text(end->control, '\n', line, sizeof(line), deadline, error))
			return error->code;
		if (!strncmp(line, "dataport:", strlen("dataport:"))) {
			if (kstrtou64(strim(strchr(line, ':') + 1), 10, &number) || !number ||
			    number > U16_MAX)
				break;
			*port = number;
			return 0;
		}
		if (!end->is_server)
			wire_relay(line);
	}
	return sgen_fail(error, -EPROTO, "the receiving side gave no data port");
}

/* UDP would go on long after a client has gone, and a client has nothing more to say. */
static int follow_datagrams(struct transfer *transfer, struct sgen_error *error)
{
	const struct nttcp_end *end = transfer->end;

	if (end->is_server &&
	    flow_wait(&transfer->meter, end->control, SGEN_NEVER, error) == FLOW_READABLE) {
		flow_stop(&transfer->meter);
		return sgen_fail(error, -EPIPE, "the client has gone");
	}
	return flow_follow(&transfer->meter, error);
}

/* Only ever to the host at the other end of the control connection */
static int transmit(struct transfer *transfer, struct sgen_error *error)
{
	struct sgen_settings *settings = &transfer->settings;
	const struct local_host *local = transfer->end->local;
	struct sockets *sockets = &transfer->sockets;
	struct meter *meter = &transfer->meter;
	int err;

	settings->connect = transfer->peer;
	settings->bind = transfer->local;
	settings->bind.port = 0;
	if (sgen_settings_check(settings, false, error) ||
	    await_port(transfer->end, &settings->connect.port, error) ||
	    dial(settings, sockets, error))
		return error->code;
	attach_pattern(transfer);
	begin(transfer, settings->connect.port);
	if (sgen_protocol_of(settings)->connects)
		return local_host_run(local, meter, settings, sockets, error);

	markers_send(sockets->fds[0], 1, 0);
	if (local_host_start_shared(local, meter, settings, sockets, error))
		return error->code;
	err = follow_datagrams(transfer, error);
	markers_send(sockets->fds[0], END_MARKERS, MARKER_GAP_NS);
	return err;
}

static int tell_port(const struct transfer *transfer, struct sgen_error *error)
{
	struct human line = human_format("dataport: %u\n", transfer->settings.listen.port);

	return wire_write(transfer->end->control, line.text, strlen(line.text), error);
}

static int receive_datagrams(struct transfer *transfer, struct sgen_error *error)
{
	struct diversion diversion = NO_DIVERSION;
	int err;

	attach_pattern(transfer);
	err = markers_expect(transfer->end->local, &diversion, &transfer->meter,
			     &transfer->settings, &transfer->sockets, error);
	if (!err)
		err = diversion_keep_to(&diversion, &transfer->peer, error);
	if (!err)
		err = tell_port(transfer, error);
	if (!err) {
		begin(transfer, transfer->settings.listen.port);
		err = markers_follow(&diversion, &transfer->meter, now_ns() + WIRE_PATIENCE_NS,
				     error);
	}
	diversion_close(&diversion);
	return err;
}

static int receive(struct transfer *transfer, struct sgen_error *error)
{
	struct sgen_settings *settings = &transfer->settings;
	struct sockets *sockets = &transfer->sockets;
	int fd;

	settings->listen = transfer->local;
	if (rendezvous_listen(settings, DATA_PORTS, sockets, error))
		return error->code;
	if (!sgen_protocol_of(settings)->connects)
		return receive_datagrams(transfer, error);
	if (tell_port(transfer, error))
		return error->code;
	fd = wire_accept(sockets->fds[0], &transfer->peer, now_ns() + WIRE_PATIENCE_NS, error);
	if (fd < 0)
		return fd;
	sockets_close(sockets);
	sockets_of(sockets, fd);
	attach_pattern(transfer);
	begin(transfer, settings->listen.port);
	return local_host_run(transfer->end->local, &transfer->meter, settings, sockets, error);
}

static void report(const struct transfer *transfer)
{
	const struct nttcp_end *end = transfer->end;
	const struct nttcp_options *options = &end->options;
	struct cpu_time cpu = cpu_since(&transfer->before);
	const struct meter *meter = &transfer->meter;
	const struct nttcp_figures figures = {
		.bytes = flow_stat(meter, SGEN_STAT_BYTES),
		.length = options->length,
		.buffers = options->transmits ? options->count : flow_calls(meter),
		/* With the end markers, or the read that finds the end */
		.calls = flow_calls(meter) + (options->transmits ? options->udp * END_MARKERS : 1),
		.real_seconds = max(to_seconds(flow_stat(meter, SGEN_STAT_ELAPSED_NS)),
				    LEAST_SECONDS),
		.cpu_seconds = max(cpu.user + cpu.system + flow_kernel_seconds(meter),
				   LEAST_SECONDS),
	};

	if (options->verbose)
		nttcp_say(end, "%s %llu bytes with the %s engine",
			  options->transmits ? "transmitted" : "received", figures.bytes,
			  meter->engine->ops->name);
	if (options->title)
		nttcp_print_row(end->out, ' ', options->format, NULL);
	nttcp_print_row(end->out, end->is_server ? '0' + options->number : 'l', options->format,
			&figures);
}

int nttcp_transfer(const struct nttcp_end *end, struct sgen_error *error)
{
	struct transfer transfer = { end };
	int err;

	socket_local(end->control, &transfer.local);
	err = socket_peer(end->control, &transfer.peer);
	if (err)
		return sgen_fail_errno(error, err, "the control connection is gone");
	err = translate(&transfer, error) ?:
		      (end->options.transmits ? transmit : receive)(&transfer, error);
	if (!err && flow_stat(&transfer.meter, SGEN_STAT_END_REASON) == SGEN_END_DURATION)
		err = guard_check_duration(&end->local->guard, SGEN_NEVER, error);
	if (!err)
		report(&transfer);
	meter_destroy(&transfer.meter);
	if (!err && transfer.pattern.wrong_bytes)
		err = sgen_fail(error, -EBADMSG, "%llu bytes differ from the pattern",
				transfer.pattern.wrong_bytes);
	sockets_close(&transfer.sockets);
	nttcp_pattern_free(&transfer.pattern);
	return err;
}
