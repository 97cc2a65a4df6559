// SPDX-License-Identifier: GPL-2.0
/* ttcp 1.12, and its DCCP variant */
#include "core/header.h"
#include "dialects/markers.h"
#include "ttcp.h"

#define TTCP_PORT 5001
#define USUAL_LENGTH 8192
/* A DCCP packet must fit the path. */
#define DCCP_LENGTH 1024
#define USUAL_ALIGNMENT 16384
#define END_MARKERS 5
#define MARKER_GAP_NS NSEC_PER_MSEC

static int translate(struct ttcp *ttcp, struct sgen_error *error)
{
	struct sgen_settings *settings = &ttcp->settings;
	bool udp = settings->protocol == SGEN_UDP, dccp = settings->protocol == SGEN_DCCP;
	bool misaligned = ttcp->alignment != USUAL_ALIGNMENT || ttcp->offset;

	ttcp->name = ttcp->transmits ? "ttcp-t" : "ttcp-r";
	ttcp->pattern |= dccp;
	ttcp->out = ttcp->pattern || ttcp->transmits ? stdout : stderr;
	settings->role = ttcp->transmits ? SGEN_SEND : SGEN_SINK;
	settings->header = SGEN_HEADER_NONE;
	settings->duration = SGEN_NEVER;
	/* As in the original, which lets a script give both ends the same flags */
	settings->nodelay &= ttcp->transmits && sgen_protocol_of(settings)->tcp_api;
	if (ttcp->transmits)
		settings->zerocopy = SGEN_ZEROCOPY_AUTO;
	if (settings->size == SGEN_AUTO)
		settings->size = dccp ? DCCP_LENGTH : USUAL_LENGTH;
	if (udp)
		settings->size = max_t(u64, settings->size, MARKER_SIZE + 1);
	if (ttcp->socket_buffer)
		*(ttcp->transmits ? &settings->sndbuf : &settings->rcvbuf) = ttcp->socket_buffer;
	if (ttcp->transmits && ttcp->pattern)
		settings->count = ttcp->buffers;
	/* Silence ends only a run whose end markers may all be lost. */
	if (!udp || !ttcp->pattern)
		settings->idle_timeout = SGEN_NEVER;

	if (!misaligned && ttcp->pattern)
		return 0;
	if (!misaligned && ttcp->transmits && !udp && stdin_is_plain_file())
		return sgen_setting_parse(settings, SGEN_SETTING_file, STDIN_PATH, error);
	if (ttcp->local->engine == ENGINE_KERNEL)
		return sgen_fail(error, -EOPNOTSUPP,
				 "%s a buffer in userspace, so not --engine kernel",
				 misaligned ? "-A and -O describe" : "without -s this needs");
	/* A datagram that is longer than -l is not cut short. */
	ttcp_pipe_init(&ttcp->pipe, max_t(u64, settings->size, SZ_64K), ttcp->alignment,
		       ttcp->offset);
	if (!ttcp->pattern)
		ttcp_pipe_use_stdio(&ttcp->pipe, ttcp->whole_blocks ? settings->size : 0);
	return 0;
}

static void begin(struct ttcp *ttcp, struct sockets *sockets)
{
	sockets->payload_source = ttcp->pipe.memory ? &ttcp->pipe.payload_source : NULL;
	getrusage(RUSAGE_SELF, &ttcp->before);
}

static int transmit(struct ttcp *ttcp, struct sgen_error *error)
{
	struct sgen_settings *settings = &ttcp->settings;
	struct sockets sockets;
	int err;

	if (local_host_connect(ttcp->local, ttcp->host, TTCP_PORT, settings, &sockets, error))
		return error->code;
	ttcp_print_banner(ttcp, &settings->connect);
	begin(ttcp, &sockets);
	if (sgen_protocol_of(settings)->connects)
		return local_host_run(ttcp->local, &ttcp->meter, settings, &sockets, error);

	if (ttcp->pattern)
		markers_send(sockets.fds[0], 1, 0);
	err = local_host_start_shared(ttcp->local, &ttcp->meter, settings, &sockets, error) ?:
		      flow_follow(&ttcp->meter, error);
	markers_send(sockets.fds[0], END_MARKERS - !ttcp->pattern, MARKER_GAP_NS);
	ttcp->marker_calls = ttcp->pattern ? 1 + END_MARKERS : END_MARKERS - 1;
	sockets_close(&sockets);
	return err;
}

static int receive_datagrams(struct ttcp *ttcp, struct sockets *sockets, struct sgen_error *error)
{
	const struct sgen_settings *settings = &ttcp->settings;
	struct diversion diversion = NO_DIVERSION;
	struct meter *meter = &ttcp->meter;
	int err;

	begin(ttcp, sockets);
	/* Standard input may give a read of any length, so none is a marker. */
	if (!ttcp->pattern) {
		ttcp_print_banner(ttcp, &settings->listen);
		return local_host_run(ttcp->local, meter, settings, sockets, error);
	}
	ttcp->marker_calls = 2;
	err = markers_expect(ttcp->local, &diversion, meter, settings, sockets, error);
	if (!err) {
		ttcp_print_banner(ttcp, &settings->listen);
		err = markers_follow(&diversion, meter, SGEN_NEVER, error);
	}
	diversion_close(&diversion);
	return err;
}

static int receive(struct ttcp *ttcp, struct sgen_error *error)
{
	struct sgen_settings *settings = &ttcp->settings;
	struct sgen_address peer;
	struct sockets sockets;
	int fd;

	if (local_host_place(ttcp->local, TTCP_PORT, settings, error) ||
	    dial_listen(settings, &sockets, error))
		return error->code;
	if (!sgen_protocol_of(settings)->connects)
		return receive_datagrams(ttcp, &sockets, error);

	ttcp_print_banner(ttcp, &settings->listen);
	fd = wire_accept(sockets.fds[0], NULL, SGEN_NEVER, error);
	sockets_close(&sockets);
	if (fd < 0)
		return fd;
	socket_peer(fd, &peer);
	fprintf(stderr, "%s: accept from %s\n", ttcp->name, host_text(&peer).text);
	sockets_of(&sockets, fd);
	begin(ttcp, &sockets);
	/* The read that finds the end */
	ttcp->marker_calls = 1;
	return local_host_run(ttcp->local, &ttcp->meter, settings, &sockets, error);
}

static int run_ttcp(struct local_host *local, int argc, char **argv)
{
	struct ttcp ttcp = {
		.local = local,
		.settings = local->settings,
		.unit = 'K',
		.buffers = 2048,
		.alignment = USUAL_ALIGNMENT,
	};
	struct sgen_error error;
	int err;

	if (argc < 2) {
		fputs(ttcp_dialect.usage, stderr);
		return EXIT_FAILED;
	}
	if (ttcp_parse(&ttcp, argc, argv, &error) || local_host_check_unguarded(local, &error) ||
	    translate(&ttcp, &error))
		return local_host_complain(local, &error);
	err = local_host_check(local, &error);
	if (!err)
		err = ttcp.transmits ? transmit(&ttcp, &error) : receive(&ttcp, &error);
	/* What was cut short gets no "+++" line, unless a person cut it. */
	if (ttcp.meter.engine && (!err || err == -EINTR) && !ttcp.pipe.error.code)
		ttcp_report(&ttcp);
	meter_destroy(&ttcp.meter);
	ttcp_pipe_close(&ttcp.pipe);
	if (ttcp.pipe.error.code)
		error = ttcp.pipe.error;
	else if (!err)
		return EXIT_MEASURED;
	fprintf(stderr, "%s: %s\nerrno=%d\n", ttcp.name, error.text, -error.code);
	return EXIT_FAILED;
}

const struct dialect ttcp_dialect = {
	.name = "ttcp",
	.usage = "usage: ttcp -t [OPTION...] HOST [< IN]\n"
		 "       ttcp -r [OPTION...] [> OUT]\n"
		 "  -s        send a pattern, or discard; else standard input or output\n"
		 "  -u        use UDP instead of TCP\n"
		 "  -c[CODE]  use DCCP, with that service code; implies -s\n"
		 "  -p PORT   the receiver's port (5001)\n"
		 "  -l SIZE   bytes per read or write (8192)\n"
		 "  -n N      number of writes, with -s (2048)\n"
		 "  -b SIZE   socket buffer size\n"
		 "  -D        disable Nagle's algorithm, TCP_NODELAY\n"
		 "  -B        write whole blocks to standard output\n"
		 "  -T        touch every byte received\n"
		 "  -A N -O N the buffer's alignment (16384), and its offset from that\n"
		 "  -f UNIT   print rates in K, M or G bytes, or k, m or g bits\n"
		 "  -v        also print the rate per CPU second\n",
	.run = run_ttcp,
};
