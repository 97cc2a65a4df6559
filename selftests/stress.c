// SPDX-License-Identifier: GPL-2.0
/*
 * Random operations on a few flows, which other copies of this program use too.
 *
 *   stress PREFIX SEED COUNT [MODULE]
 *
 * The flows are PREFIX0, PREFIX1 and so on, and talk to one another over loopback.
 * With a MODULE, some operations unload and load it.  The seed fixes each
 * operation; how the processes interleave is up to the scheduler.  It prints
 * what came of them, as "key value" lines.
 */
#include <arpa/inet.h>
#include <err.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "flowfs.h"

#define FLOWS 8
/* One for each protocol, and the last for TCP with `reconnect` */
#define PORTS 6
#define FIRST_PORT 7001
#define SOCKETS 4
#define UNLOAD_TRIES 5
#define ONE_OF(array) ((array)[below(sizeof(array) / sizeof((array)[0]))])

/* Values that each file takes, so that flows do run */
static const struct {
	const char *name;
	const char *values[8];
} settings[] = {
	{ "protocol", { "tcp", "udp", "dccp", "mptcp", "sctp" } },
	{ "role", { "send", "sink", "request", "reply" } },
	{ "connect", { "127.0.0.1:7001", "[::1]:7002", "none" } },
	{ "listen", { ":7001", "127.0.0.1:7002", "[::1]:0", "none" } },
	{ "bind", { "none", "127.0.0.1", "127.0.0.1:65535" } },
	{ "device", { "none", "lo" } },
	{ "size", { "auto", "1", "1000", "65507", "16M", "imix", "16-1472", "18:7,65507:1" } },
	{ "reply_size", { "auto", "1", "64k" } },
	{ "reply_timeout", { "1us", "250ms" } },
	{ "depth", { "1", "1", "3", "1024" } },
	{ "busy_poll", { "0", "0", "1" } },
	{ "duration", { "1us", "20ms", "forever" } },
	{ "bytes", { "none", "1", "100k" } },
	{ "count", { "none", "1", "100" } },
	{ "rate", { "0", "1", "1M", "100pps", "10T" } },
	{ "idle_timeout", { "10ms", "1", "never" } },
	{ "streams", { "1", "2", "17" } },
	{ "reconnect", { "never", "never", "1", "3" } },
	{ "accept_from", { "none", "none", "127.0.0.1", "192.0.2.9" } },
	{ "persist", { "0", "1" } },
	{ "hello", { "auto", "on", "off" } },
	{ "cpus", { "auto", "0", "0-1" } },
	{ "datapath", { "socket", "ip", "driver" } },
	{ "batch", { "32", "1", "256" } },
	{ "copybreak", { "256", "0", "64k" } },
	{ "frags", { "auto", "1", "17" } },
	{ "checksum", { "normal", "zero", "bad" } },
	{ "zerocopy", { "auto", "require", "off" } },
	{ "gso", { "off", "auto", "128" } },
	{ "gro", { "off", "on" } },
	{ "header", { "pktgen", "iperf3", "iperf2", "lmbench", "none" } },
	{ "first_sequence", { "0", "1", "4294967290" } },
	{ "payload", { "pattern", "zero", "random", "unique" } },
	{ "file", { "none", "/proc/self/exe", "/dev/null" } },
	{ "verify", { "0", "1" } },
	{ "sndbuf", { "auto", "1", "1M" } },
	{ "rcvbuf", { "auto", "1", "1M" } },
	{ "nodelay", { "0", "1" } },
	{ "cork", { "0", "1" } },
	{ "mss", { "auto", "88" } },
	{ "congestion", { "auto", "reno" } },
	{ "tos", { "auto", "255" } },
	{ "ttl", { "auto", "1" } },
	{ "mark", { "0", "7" } },
	/* The kernel's CCID 3 dumps its stack at loopback's round-trip times. */
	{ "dccp_ccid", { "auto", "2" } },
	{ "dccp_service", { "0", "42" } },
	{ "fds", { "none" } },
	{ "owner_fd", { "none" } },
	{ "control", { "stop" } },
};

static const char *const reports[] = { "state",	       "error",	    "write_error", "stats",
				       "stream_stats", "histogram", "size_stats" };

/* clang-format off */
static const char *const hostile[] = {
	"", "\n", "-1", "0x", "1e999", "1e-999", "%s%n%p", "4294967296", "2147483648",
	"18446744073709551615", "18446744073709551616", "99999999999999999999999T",
	"0.00000000000000000000001", "0-4294967295", "1,,2", "9-1:0", "[", "[::1", ":", ":65536",
	"[fe80::1%]:1", "127.0.0.1:", "/", "..", "/proc/self/mem", ROOT "/features",
};

/* clang-format on */

static struct {
	unsigned int accepted, refused, starts, reads, removals, unloads;
} outcome;

static unsigned short state[3];
static const char *prefix, *module;
static int sockets[SOCKETS];
static int owner[2];

static unsigned int below(unsigned int limit)
{
	return nrand48(state) % limit;
}

static const char *flow_named(unsigned int number)
{
	static char path[PATH_MAX / 2];

	snprintf(path, sizeof(path), ROOT "/%s%u", prefix, number);
	return path;
}

static int write_to(const char *flow, const char *name, const char *bytes, size_t len)
{
	int err = put_bytes(flow, name, bytes, len);

	outcome.accepted += !err;
	outcome.refused += err && err != -ENOENT;
	return err;
}

static int say(const char *flow, const char *name, const char *text)
{
	return write_to(flow, name, text, strlen(text));
}

static void say_number(const char *flow, const char *name, const char *before, int number)
{
	char text[64];

	snprintf(text, sizeof(text), "%s%d", before, number);
	say(flow, name, text);
}

static void make_flow(const char *flow)
{
	mkdir(flow, 0755);
}

static void remove_flow(const char *flow)
{
	outcome.removals += !rmdir(flow);
}

static void start(const char *flow)
{
	outcome.starts += !say(flow, "control", "start");
}

static void stop(const char *flow)
{
	say(flow, "control", "stop");
}

static void set_sensibly(const char *flow)
{
	unsigned int id = below(ARRAY_SIZE(settings));
	const char *value = ONE_OF(settings[id].values);

	say(flow, settings[id].name, value ?: settings[id].values[0]);
}

static void set_hostile(const char *flow)
{
	const char *name = ONE_OF(settings).name;

	say(flow, name, ONE_OF(hostile));
}

static void set_garbage(const char *flow)
{
	static const unsigned int longest[] = { 4, 40, 300, 5000 };
	unsigned int i, len = 1 + below(ONE_OF(longest)), printable = below(2);
	char bytes[5000];

	for (i = 0; i < len; i++)
		bytes[i] = printable ? ' ' + below(95) : below(256);
	write_to(flow, ONE_OF(settings).name, bytes, len);
}

static void choose_traffic(const char *flow, bool udp, unsigned int role)
{
	static const char *const datapaths[] = { "socket", "ip", "driver" };
	static const char *const sizes[] = { "auto", "imix", "18-9000" };
	const char *datapath = udp && role < 2 ? ONE_OF(datapaths) : datapaths[0];
	bool awkward = role < 2 && below(2);

	say(flow, "datapath", datapath);
	say(flow, "depth", role >= 2 && below(2) ? "3" : "1");
	say(flow, "reconnect", "never");
	if (awkward)
		say(flow, "size", ONE_OF(sizes));
	say(flow, "frags", awkward && below(2) ? "17" : "auto");
	if (awkward && udp)
		say(flow, "checksum", datapath == datapaths[2] && below(2) ? "bad" : "zero");
	else
		say(flow, "checksum", "normal");
}

/* Chance alone would seldom make two flows that suit one another. */
static void launch(const char *flow)
{
	unsigned int port = below(PORTS), reconnects = port == PORTS - 1;
	unsigned int role = reconnects ? 2 + below(2) : below(4), listens = role % 2 ^ !below(4);

	make_flow(flow);
	say(flow, "protocol", settings[0].values[reconnects ? 0 : port]);
	say(flow, "role", settings[1].values[role]);
	choose_traffic(flow, port == 1, role);
	if (reconnects) {
		say(flow, "depth", "1");
		say(flow, "reconnect", "1");
	}
	say(flow, listens ? "connect" : "listen", "none");
	say_number(flow, listens ? "listen" : "connect", "127.0.0.1:", FIRST_PORT + port);
	say(flow, "rate", role % 2 ? "0" : "200pps");
	start(flow);
}

static void read_report(const char *flow)
{
	const char *name = below(4) ? ONE_OF(reports) : ONE_OF(settings).name;
	char text[8192];

	outcome.reads += get(flow, name, text, 2 + below(sizeof(text) - 1)) > 0;
}

/* The first sockets are for TCP, and the rest for UDP. */
static void renew_socket(unsigned int slot)
{
	close(sockets[slot]);
	sockets[slot] = socket(AF_INET,
			       (slot < SOCKETS / 2 ? SOCK_STREAM : SOCK_DGRAM) | SOCK_NONBLOCK, 0);
}

static void connect_socket(unsigned int slot, int family)
{
	struct sockaddr_in to = { .sin_family = family,
				  .sin_port = htons(FIRST_PORT + (slot >= SOCKETS / 2)),
				  .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };

	(void)connect(sockets[slot], (void *)&to, sizeof(to));
}

static void adopt(const char *flow)
{
	unsigned int slot = below(SOCKETS), role = below(4);

	connect_socket(slot, AF_INET);
	make_flow(flow);
	say(flow, "protocol", slot < SOCKETS / 2 ? "tcp" : "udp");
	say(flow, "role", settings[1].values[role]);
	choose_traffic(flow, slot >= SOCKETS / 2, role);
	say(flow, "connect", "none");
	say(flow, "listen", "none");
	say(flow, "rate", role % 2 ? "0" : "200pps");
	say_number(flow, "fds", "", sockets[slot]);
	start(flow);
	say(flow, "fds", "none");
}

/* What an owner may do to a socket that a flow is using */
static void meddle(__attribute__((unused)) const char *flow)
{
	unsigned int slot = below(SOCKETS), how = below(3);
	char bytes[100] = "";

	switch (below(7)) {
	case 0:
		shutdown(sockets[slot], how);
		break;
	case 1:
		connect_socket(slot, AF_UNSPEC);
		break;
	case 2:
		connect_socket(slot, AF_UNSPEC);
		listen(sockets[slot], 1);
		break;
	case 3:
		connect_socket(slot, AF_INET);
		break;
	case 4:
		send(sockets[slot], bytes, sizeof(bytes),
		     MSG_NOSIGNAL | (how ? MSG_MORE : MSG_OOB));
		break;
	case 5:
		recv(sockets[slot], bytes, sizeof(bytes), how ? 0 : MSG_PEEK);
		break;
	default:
		renew_socket(slot);
	}
}

static void change_owner(const char *flow)
{
	close(owner[0]);
	close(owner[1]);
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, owner))
		err(1, "socketpair");
	say_number(flow, "owner_fd", "", owner[0]);
}

static bool unload(void)
{
	unsigned int number;

	for (number = 0; number < FLOWS; number++)
		remove_flow(flow_named(number));
	return !syscall(SYS_delete_module, "sockgen", O_NONBLOCK);
}

/* The kernel makes this wait for another process's loading or unloading. */
static void load(void)
{
	int fd = open(module, O_RDONLY);

	if (fd < 0)
		err(1, "%s", module);
	syscall(SYS_finit_module, fd, "", 0);
	close(fd);
}

/* One try is often in vain, since others are making flows meanwhile. */
static void reload(__attribute__((unused)) const char *flow)
{
	unsigned int tries;

	for (tries = 0; module && tries < UNLOAD_TRIES; tries++) {
		if (unload()) {
			outcome.unloads++;
			load();
			return;
		}
	}
}

static const struct {
	unsigned int per_thousand;
	void (*apply)(const char *flow);
} operations[] = {
	{ 200, set_sensibly }, { 130, set_hostile }, { 130, set_garbage }, { 200, read_report },
	{ 50, make_flow },     { 50, remove_flow },  { 50, start },	   { 50, stop },
	{ 60, launch },	       { 20, adopt },	     { 40, meddle },	   { 15, change_owner },
	{ 5, reload },
};

int main(int argc, char **argv)
{
	unsigned long seed, count, done;
	unsigned int slot, draw, kind;

	if (argc < 4)
		errx(2, "see the top of stress.c for the usage");
	prefix = argv[1];
	seed = strtoul(argv[2], NULL, 10);
	count = strtoul(argv[3], NULL, 10);
	module = argv[4];
	state[1] = seed;
	state[2] = seed >> 16;
	memset(owner, -1, sizeof(owner));
	memset(sockets, -1, sizeof(sockets));
	for (slot = 0; slot < SOCKETS; slot++)
		renew_socket(slot);

	for (done = 0; done < count; done++) {
		/* Else most operations would be spent on a folder that is not there. */
		if (module && access(ROOT, F_OK))
			load();
		draw = below(1000);
		for (kind = 0; draw >= operations[kind].per_thousand; kind++)
			draw -= operations[kind].per_thousand;
		operations[kind].apply(flow_named(below(FLOWS)));
	}
	printf("operations %lu\naccepted %u\nrefused %u\nstarts %u\n", done, outcome.accepted,
	       outcome.refused, outcome.starts);
	printf("reads %u\nremovals %u\nunloads %u\n", outcome.reads, outcome.removals,
	       outcome.unloads);
	return 0;
}
