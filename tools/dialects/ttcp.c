// SPDX-License-Identifier: GPL-2.0
/* ttcp 1.12, and its DCCP variant */
#include <getopt.h>

#include "core/header.h"
#include "markers.h"
#include "ttcp_pipe.h"

#define TTCP_PORT 5001
#define USUAL_LENGTH 8192
/* A DCCP packet must fit the path. */
#define DCCP_LENGTH 1024
#define USUAL_ALIGNMENT 16384
#define END_MARKERS 5
#define MARKER_GAP_NS NSEC_PER_MSEC
#define LEAST_SECONDS 0.000001

struct ttcp {
	struct site *site;
	struct sgen_settings settings;
	const char *host;
	const char *name;
	bool transmits;
	bool pattern; /* -s */
	bool verbose;
	bool whole_blocks;
	char unit;
	u64 buffers;
	u64 socket_buffer;
	u64 alignment;
	u64 offset;

	FILE *out;
	struct ttcp_pipe pipe;
	struct meter meter;
	struct rusage before;
	u32 marker_calls;
};

/* A number, or up to four characters as RFC 4340 spells service codes */
static int take_service(const char *word, u64 *code, struct sgen_error *error)
{
	size_t len = strlen(word), i;

	if (isdigit(*word))
		return flag_number("-c", word, SGEN_UNIT_NUMBER, 0, U32_MAX - 1, code, error);
	if (len > sizeof(u32))
		return sgen_fail(error, -EINVAL,
				 "-c: '%.40s' is not a service code: a number, or up to 4 characters",
				 word);
	for (*code = 0, i = 0; i < sizeof(u32); i++)
		*code = *code << 8 | (i < len ? word[i] : ' ');
	return 0;
}

static int take_flag(struct ttcp *ttcp, int key, char **argv, struct sgen_error *error)
{
	struct sgen_settings *settings = &ttcp->settings;
	const char flag[] = { '-', key, '\0' };

	switch (key) {
	case 't':
	case 'r':
		ttcp->transmits = key == 't';
		return 0;
	case 'u':
	case 'c':
		if (settings->protocol == (key == 'u' ? SGEN_DCCP : SGEN_UDP))
			return sgen_fail(error, -EINVAL, "choose one of -u and -c");
		settings->protocol = key == 'u' ? SGEN_UDP : SGEN_DCCP;
		return optarg ? take_service(optarg, &settings->dccp_service, error) : 0;
	case 's':
		ttcp->pattern = !ttcp->pattern;
		return 0;
	case 'v':
		ttcp->verbose = true;
		return 0;
	case 'B':
		ttcp->whole_blocks = true;
		return 0;
	case 'D':
		settings->nodelay = 1;
		return 0;
	case 'T':
		settings->zerocopy = SGEN_ZEROCOPY_OFF;
		return 0;
	case 'f':
		ttcp->unit = *optarg;
		if (!*optarg || !strchr("kKmMgG", *optarg))
			return sgen_fail(error, -EINVAL, "-f: '%.40s' is not one of k K m M g G",
					 optarg);
		return 0;
	case 'p':
		return flag_port(ttcp->site, optarg, error);
	case 'l':
		return flag_number(flag, optarg, SGEN_UNIT_SIZE, 1, SGEN_SIZE_MAX, &settings->size,
				   error);
	case 'n':
		return flag_number(flag, optarg, SGEN_UNIT_COUNT, 1, U32_MAX, &ttcp->buffers,
				   error);
	case 'b':
		return flag_number(flag, optarg, SGEN_UNIT_SIZE, 0, SZ_512M, &ttcp->socket_buffer,
				   error);
	case 'A':
	case 'O':
		return flag_number(flag, optarg, SGEN_UNIT_SIZE, 0, SGEN_SIZE_MAX,
				   key == 'A' ? &ttcp->alignment : &ttcp->offset, error);
	default:
		return flag_refuse(key, argv, error);
	}
}

static int parse(struct ttcp *ttcp, int argc, char **argv, struct sgen_error *error)
{
	int key;

	while ((key = flag_next(argc, argv, ":rstuvBDTc::b:f:l:n:p:A:O:")) != -1)
		if (take_flag(ttcp, key, argv, error))
			return error->code;
	if (ttcp->transmits && optind == argc)
		return sgen_fail(error, -EINVAL, "-t needs a host");
	if (ttcp->transmits)
		ttcp->host = argv[optind++];
	if (optind < argc)
		return sgen_fail(error, -EINVAL,
				 "'%.40s' is one word too many; only -t takes a host",
				 argv[optind]);
	return 0;
}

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
	settings->nodelay &= ttcp->transmits && settings->protocol == SGEN_TCP;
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
	if (ttcp->site->engine == ENGINE_KERNEL)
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

static void print_banner(const struct ttcp *ttcp, const struct sgen_address *address)
{
	const struct sgen_settings *settings = &ttcp->settings;
	bool dccp = settings->protocol == SGEN_DCCP;

	fprintf(ttcp->out, "%s: buflen=%llu, nbuf=%llu, align=%llu/%s%llu, port=%u", ttcp->name,
		settings->size, ttcp->buffers, ttcp->alignment, dccp ? "+" : "", ttcp->offset,
		address->port);
	if (ttcp->socket_buffer)
		fprintf(ttcp->out, ", sockbufsize=%llu", ttcp->socket_buffer);
	fprintf(ttcp->out, "  %s", sgen_protocol_name(settings->protocol));
	if (dccp)
		fputs(address->family == SGEN_FAMILY_IPV6 ? "(inet6)" : "(inet)", ttcp->out);
	if (ttcp->host)
		fprintf(ttcp->out, "  -> %s", ttcp->host);
	fputc('\n', ttcp->out);
	fflush(ttcp->out);

	fprintf(stderr, "%s: socket\n", ttcp->name);
	if (ttcp->socket_buffer)
		fprintf(stderr, "%s: %s\n", ttcp->name, ttcp->transmits ? "sndbuf" : "rcvbuf");
	if (settings->nodelay)
		fprintf(stderr, "%s: nodelay\n", ttcp->name);
	if (ttcp->transmits && settings->protocol != SGEN_UDP)
		fprintf(stderr, "%s: connect\n", ttcp->name);
}

static void begin(struct ttcp *ttcp, struct sockets *sockets)
{
	sockets->conduit = ttcp->pipe.memory ? &ttcp->pipe.conduit : NULL;
	getrusage(RUSAGE_SELF, &ttcp->before);
}

static int transmit(struct ttcp *ttcp, struct sgen_error *error)
{
	struct sgen_settings *settings = &ttcp->settings;
	struct sockets sockets;
	int err;

	if (site_connect(ttcp->site, ttcp->host, TTCP_PORT, settings, &sockets, error))
		return error->code;
	print_banner(ttcp, &settings->connect);
	begin(ttcp, &sockets);
	if (settings->protocol != SGEN_UDP)
		return site_run(ttcp->site, &ttcp->meter, settings, &sockets, error);

	if (ttcp->pattern)
		markers_send(sockets.fds[0], 1, 0);
	err = site_start_shared(ttcp->site, &ttcp->meter, settings, &sockets, error) ?:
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
		print_banner(ttcp, &settings->listen);
		return site_run(ttcp->site, meter, settings, sockets, error);
	}
	ttcp->marker_calls = 2;
	err = markers_expect(ttcp->site, &diversion, meter, settings, sockets, error);
	if (!err) {
		print_banner(ttcp, &settings->listen);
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

	if (site_place(ttcp->site, TTCP_PORT, settings, error) ||
	    dial_listen(settings, &sockets, error))
		return error->code;
	if (settings->protocol == SGEN_UDP)
		return receive_datagrams(ttcp, &sockets, error);

	print_banner(ttcp, &settings->listen);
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
	return site_run(ttcp->site, &ttcp->meter, settings, &sockets, error);
}

/* All its units are powers of 1024, those of bits too. */
static struct human in_unit(const struct ttcp *ttcp, double bytes)
{
	const char *prefixes = "KMG", *prefix = strchr(prefixes, toupper(ttcp->unit));
	bool bits = islower(ttcp->unit);

	return human_format("%.2f %c%s",
			    bytes * (bits ? 8 : 1) / (1024 << 10 * (prefix - prefixes)), *prefix,
			    bits ? "bit" : "B");
}

static void print_resources(const struct ttcp *ttcp, struct cpu_time cpu, double real)
{
	const struct rusage *before = &ttcp->before;
	unsigned int seconds = real;
	struct rusage now;

	getrusage(RUSAGE_SELF, &now);
	fprintf(ttcp->out, "%s: %.1fuser %.1fsys ", ttcp->name, cpu.user, cpu.system);
	if (seconds >= 3600)
		fprintf(ttcp->out, "%u:%02u", seconds / 3600, seconds / 60 % 60);
	else
		fprintf(ttcp->out, "%u", seconds / 60);
	fprintf(ttcp->out, ":%02ureal %.0f%% 0i+0d %ldmaxrss %ld+%ldpf %ld+%ldcsw\n", seconds % 60,
		100 * (cpu.user + cpu.system) / real, now.ru_maxrss,
		now.ru_majflt - before->ru_majflt, now.ru_minflt - before->ru_minflt,
		now.ru_nvcsw - before->ru_nvcsw, now.ru_nivcsw - before->ru_nivcsw);
}

static void report(const struct ttcp *ttcp)
{
	const struct meter *meter = &ttcp->meter;
	double real = max(to_seconds(flow_stat(meter, SGEN_STAT_ELAPSED_NS)), LEAST_SECONDS);
	u64 calls = flow_calls(meter) + ttcp->marker_calls;
	u64 bytes = flow_stat(meter, SGEN_STAT_BYTES);
	struct cpu_time cpu = cpu_since(&ttcp->before);
	double busy;

	cpu.system += flow_kernel_seconds(meter);
	busy = max(cpu.user + cpu.system, LEAST_SECONDS);
	fprintf(ttcp->out, "%s: %llu bytes in %.2f real seconds = %s/sec +++\n", ttcp->name, bytes,
		real, in_unit(ttcp, bytes / real).text);
	if (ttcp->verbose)
		fprintf(ttcp->out, "%s: %llu bytes in %.2f CPU seconds = %s/cpu sec\n", ttcp->name,
			bytes, busy, in_unit(ttcp, bytes / busy).text);
	fprintf(ttcp->out, "%s: %llu I/O calls, msec/call = %.2f, calls/sec = %.2f\n", ttcp->name,
		calls, calls ? 1000 * real / calls : 0, calls / real);
	print_resources(ttcp, cpu, real);
	if (ttcp->verbose)
		fprintf(ttcp->out, "%s: buffer address 0x%lx\n", ttcp->name,
			(unsigned long)ttcp->pipe.conduit.buffer);
}

static int run_ttcp(struct site *site, int argc, char **argv)
{
	struct ttcp ttcp = {
		.site = site,
		.settings = site->settings,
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
	if (parse(&ttcp, argc, argv, &error) || translate(&ttcp, &error))
		return site_complain(site, &error);
	err = site_check(site, &error) ?: (ttcp.transmits ? transmit : receive)(&ttcp, &error);
	/* What was cut short gets no "+++" line, unless a person cut it. */
	if (ttcp.meter.engine && (!err || err == -EINTR) && !ttcp.pipe.error.code)
		report(&ttcp);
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
		 "  -u        UDP\n"
		 "  -c[CODE]  DCCP, with that service code; implies -s\n"
		 "  -p PORT   (5001)\n"
		 "  -l SIZE   of a read or write (8192)\n"
		 "  -n N      writes, with -s (2048)\n"
		 "  -b SIZE   socket buffer\n"
		 "  -D        TCP_NODELAY\n"
		 "  -B        write whole blocks to standard output\n"
		 "  -T        touch every byte received\n"
		 "  -A N -O N the buffer's alignment (16384), and its offset from that\n"
		 "  -f UNIT   K, M or G for bytes; k, m or g for bits\n"
		 "  -v        the rate for each CPU second too\n",
	.run = run_ttcp,
};
