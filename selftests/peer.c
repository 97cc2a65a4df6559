// SPDX-License-Identifier: GPL-2.0
/*
 * A plain socket program to test against.  It shares no code with sockgen, and
 * takes the wire format from the documentation.
 *
 *   peer PROTOCOL listen|connect HOST PORT receive
 *	Prints what came, as "key value" lines.
 *   peer PROTOCOL listen|connect HOST PORT send SIZE ITEM...
 *	An item is a sequence number or FIRST-LAST; or xN, datagram N with a bit
 *	flipped; eN, the end marker for N datagrams; f, a datagram without header;
 *	or u, a byte of TCP urgent data.  TCP sends SIZE bytes for each number.
 *   peer PROTOCOL listen|connect HOST PORT trickle
 *	Sends 1,000 bytes every 50 ms, for ever.
 *   peer PROTOCOL listen|connect HOST PORT hold
 *	Connects, then neither reads nor writes.
 *   peer PROTOCOL listen|connect HOST PORT run COMMAND...
 *	Runs the command with the connection as descriptor 8.
 *   peer give KIND COMMAND...
 *	Runs the command with a socket as descriptor 8: tcp-listener, udp-bound,
 *	tcp, udp, raw, dgram-pair or pair.  A pair's other end is descriptor 9.
 */
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAGIC 0xbe9be955
#define HEADER 16
#define NOTICE 32
#define SILENCE_MS 20000

static int type, protocol;
static unsigned char buffer[1 << 16];

static long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static unsigned char pattern(uint64_t offset)
{
	return ' ' + offset % 65536 % 95;
}

static uint32_t get32(size_t offset)
{
	uint32_t value;

	memcpy(&value, buffer + offset, sizeof(value));
	return be32toh(value);
}

static void put32(size_t offset, uint32_t value)
{
	value = htobe32(value);
	memcpy(buffer + offset, &value, sizeof(value));
}

static int make_socket(const char *host, const char *port, bool listens)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM };
	int fd, on = 1, room = 1 << 27;
	struct addrinfo *address;

	if (getaddrinfo(host, port, &hints, &address))
		errx(1, "bad address");
	fd = must(socket(address->ai_family, type, protocol), "socket");
	setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room));
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (listens)
		must(bind(fd, address->ai_addr, address->ai_addrlen), "bind");
	else
		must(connect(fd, address->ai_addr, address->ai_addrlen), "connect");
	if (listens && type != SOCK_DGRAM)
		must(listen(fd, 1), "listen");
	freeaddrinfo(address);
	return fd;
}

/* Over UDP, a receiver that connects speaks first. */
static int meet(int fd, bool listens, bool sends)
{
	struct sockaddr_storage from;
	socklen_t len = sizeof(from);

	if (listens)
		fputs("ready\n", stderr);
	if (type != SOCK_DGRAM)
		return listens ? must(accept(fd, NULL, NULL), "accept") : fd;
	if (listens && sends) {
		must(recvfrom(fd, buffer, sizeof(buffer), 0, (void *)&from, &len), "recvfrom");
		must(connect(fd, (void *)&from, len), "connect");
	} else if (!listens && !sends) {
		must(write(fd, "hi", 2), "write");
	}
	return fd;
}

static void receive(int fd)
{
	uint64_t bytes = 0, datagrams = 0, wrong = 0, jumps = 0, markers = 0, announced = 0;
	struct pollfd ready = { fd, POLLIN, 0 };
	uint32_t first = 0, last = 0;
	long len, i;

	while (poll(&ready, 1, SILENCE_MS) > 0 && (len = read(fd, buffer, sizeof(buffer))) > 0) {
		if (type != SOCK_STREAM && len == NOTICE && !memcmp(buffer, "sockgen1", 8)) {
			markers++;
			announced = (uint64_t)get32(16) << 32 | get32(20);
			if (type == SOCK_DGRAM && !get32(12))
				break;
			continue;
		}
		for (i = type == SOCK_STREAM ? 0 : HEADER; i < len; i++)
			wrong += buffer[i] !=
				 pattern(type == SOCK_STREAM ? bytes + i : (uint64_t)i);
		bytes += len;
		if (type == SOCK_STREAM)
			continue;
		wrong += len < HEADER || get32(0) != MAGIC;
		jumps += datagrams && get32(4) != last + 1;
		last = get32(4);
		if (!datagrams++)
			first = last;
	}
	printf("bytes %ju\ndatagrams %ju\nwrong %ju\n", (uintmax_t)bytes, (uintmax_t)datagrams,
	       (uintmax_t)wrong);
	printf("jumps %ju\nfirst %u\nlast %u\n", (uintmax_t)jumps, first, last);
	printf("markers %ju\nannounced %ju\n", (uintmax_t)markers, (uintmax_t)announced);
}

static void put(int fd, size_t len, int flags)
{
	/* DCCP's queue is short, and it never blocks. */
	while (send(fd, buffer, len, flags) < 0) {
		if (errno != EAGAIN)
			err(1, "send");
		usleep(1000);
	}
}

static void send_one(int fd, size_t size, char kind, uint64_t number)
{
	static uint64_t offset;
	size_t i;

	if (kind == 'u')
		size = 1;
	for (i = 0; i < size; i++)
		buffer[i] = pattern(type == SOCK_STREAM ? offset++ : i);
	if (kind == 'x')
		buffer[size - 1] ^= 1;
	if (kind == 'e') {
		size = NOTICE;
		memset(buffer, 0, size);
		memcpy(buffer, "sockgen1\0\0\0\2", 12);
		put32(20, number);
	} else if (type != SOCK_STREAM && kind != 'f') {
		memset(buffer, 0, HEADER);
		put32(0, MAGIC);
		put32(4, number);
	}
	put(fd, size, kind == 'u' ? MSG_OOB : 0);
}

static void send_items(int fd, size_t size, char **items)
{
	const struct linger until_sent = { 1, SILENCE_MS / 1000 };
	uint64_t number, last;
	char *rest;
	char kind;

	for (; *items; items++) {
		kind = **items > '9' ? **items : 0;
		number = strtoull(*items + !!kind, &rest, 10);
		last = *rest == '-' ? strtoull(rest + 1, NULL, 10) : number;
		for (; number <= last; number++)
			send_one(fd, size, kind, number);
	}
	/* Closing a DCCP socket throws away what its window has held back. */
	if (type == SOCK_DCCP)
		sleep(1);
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &until_sent, sizeof(until_sent));
	close(fd);
}

static void trickle(int fd)
{
	uint64_t number = 0;

	while (!usleep(50000))
		send_one(fd, 1000, 0, ++number);
}

static void run_with(int fd, char **command)
{
	must(dup2(fd, 8), "dup2");
	close(fd);
	must(execvp(*command, command), *command);
}

static void give(const char *kind, char **command)
{
	int ends[2];

	type = strstr(kind, "udp") || strstr(kind, "dgram") ? SOCK_DGRAM : SOCK_STREAM;
	if (strstr(kind, "pair")) {
		must(socketpair(AF_UNIX, type, 0, ends), "socketpair");
		must(dup2(ends[1], 9), "dup2");
		close(ends[1]);
	} else if (strchr(kind, '-')) {
		ends[0] = make_socket("0.0.0.0", "5001", true);
	} else if (!strcmp(kind, "raw")) {
		ends[0] = must(socket(AF_INET, SOCK_RAW, IPPROTO_TCP), "socket");
	} else {
		ends[0] = must(socket(AF_INET, type, 0), "socket");
	}
	run_with(ends[0], command);
}

int main(int argc, char **argv)
{
	bool listens, sends, trickles;
	int fd;

	if (argc > 3 && !strcmp(argv[1], "give"))
		give(argv[2], argv + 3);
	if (argc < 6 || (!strcmp(argv[5], "send") && argc < 7))
		errx(2, "see the top of peer.c for the usage");
	type = !strcmp(argv[1], "dccp") ? SOCK_DCCP :
	       !strcmp(argv[1], "udp")	? SOCK_DGRAM :
					  SOCK_STREAM;
	protocol = !strcmp(argv[1], "mptcp") ? IPPROTO_MPTCP :
		   !strcmp(argv[1], "sctp")  ? IPPROTO_SCTP :
					       0;
	listens = !strcmp(argv[2], "listen");
	trickles = !strcmp(argv[5], "trickle");
	sends = trickles || !strcmp(argv[5], "send");

	fd = meet(make_socket(argv[3], argv[4], listens), listens, sends);
	if (trickles)
		trickle(fd);
	else if (sends)
		send_items(fd, strtoul(argv[6], NULL, 10), argv + 7);
	else if (!strcmp(argv[5], "receive"))
		receive(fd);
	else if (!strcmp(argv[5], "run") && argc > 6)
		run_with(fd, argv + 6);
	else
		sleep(600);
	return 0;
}
