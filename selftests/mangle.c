// SPDX-License-Identifier: GPL-2.0
/*
 * A wire with a fault.  It shares no code with sockgen.
 *
 *   mangle FROM TO FAULT
 *
 * It passes IPv4 frames between two devices, and gives them good checksums.  On their way
 * from the first to the second it damages test data, and prints a line for each packet
 * that it changes.  The faults of UDP are:
 *
 *   cut, pad	every datagram becomes 100 bytes long, or gains 10
 *   stale	every later datagram gets the body of the first
 *   replay	every second datagram is replaced by the first, header and all
 *   flip	a bit flips at offset 500 of datagram 10
 *   number	datagram 10 becomes number 0x10000a
 *   swap	the second stream's datagram 10 arrives in the first stream
 *   checksum	every tenth has a bit flipped after its checksum was made
 *
 * The fault of TCP is "repeat": 64 KiB from offset 100,000 are the 64 KiB before them.
 */
#include <arpa/inet.h>
#include <err.h>
#include <linux/if_packet.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAGIC 0xbe9be955
#define HEADER 16
#define VICTIM 10
#define BLOCK 65536
#define REPEAT_AT 100000
/* sockgen run begins each connection with a token of this size. */
#define TOKEN 32

static const char *fault;
static struct {
	uint16_t padding; /* which aligns the IP header */
	struct ether_header ethernet;
	struct iphdr ip;
	union {
		struct {
			struct udphdr udp;
			uint32_t words[1024];
		};
		struct tcphdr tcp;
	};
} frame;

static bool is(const char *name)
{
	return !strcmp(fault, name);
}

static uint16_t checksum(const void *data, size_t len, uint32_t sum)
{
	const uint8_t *bytes = data;
	size_t i;

	for (i = 0; i < len; i++)
		sum += i % 2 ? bytes[i] : bytes[i] << 8;
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	return htons(~sum);
}

/* @len is what follows the IP header. */
static void seal(size_t len)
{
	uint16_t *field = frame.ip.protocol == IPPROTO_UDP ? &frame.udp.check : &frame.tcp.check;
	uint16_t addresses = ~ntohs(checksum(&frame.ip.saddr, 8, 0));

	frame.ip.tot_len = htons(sizeof(frame.ip) + len);
	frame.ip.check = 0;
	frame.ip.check = checksum(&frame.ip, sizeof(frame.ip), 0);
	if (frame.ip.protocol == IPPROTO_UDP)
		frame.udp.len = htons(len);
	else if (frame.ip.protocol != IPPROTO_TCP)
		return;
	*field = 0;
	*field = checksum(&frame.udp, len, addresses + frame.ip.protocol + len) ?: 0xffff;
}

static bool damage_datagram(size_t len)
{
	static uint8_t first[sizeof(frame.words)];
	static uint16_t first_port;
	uint32_t number = ntohl(frame.words[1]);
	uint8_t *data = (uint8_t *)frame.words;
	bool later = first_port;

	if (!later) {
		first_port = frame.udp.source;
		memcpy(first, data, len);
	}
	if (is("cut"))
		len = 100;
	else if (is("pad"))
		len += 10;
	else if (is("stale") && later)
		memcpy(data + HEADER, first + HEADER, len - HEADER);
	else if (is("replay") && number % 2 == 0)
		memcpy(data, first, len);
	else if (is("flip") && number == VICTIM)
		data[500] ^= 1;
	else if (is("number") && number == VICTIM)
		frame.words[1] = htonl(0x100000 + VICTIM);
	else if (is("swap") && number == VICTIM && frame.udp.source != first_port)
		frame.udp.source = first_port;
	else if (!is("checksum") || number % 10)
		return false;
	seal(sizeof(frame.udp) + len);
	data[500] ^= is("checksum");
	return true;
}

static bool damage_segment(size_t len)
{
	static uint8_t block[BLOCK];
	static uint32_t start;
	uint8_t *data = (uint8_t *)&frame.tcp;
	bool changed = false;
	uint32_t offset;
	size_t i;

	if (frame.tcp.syn)
		start = ntohl(frame.tcp.seq) + 1 + TOKEN;
	offset = ntohl(frame.tcp.seq) - start;
	for (i = 4 * frame.tcp.doff; i < len; i++, offset++) {
		if (offset >= REPEAT_AT - BLOCK && offset < REPEAT_AT) {
			block[offset % BLOCK] = data[i];
		} else if (offset >= REPEAT_AT && offset < REPEAT_AT + BLOCK) {
			data[i] = block[offset % BLOCK];
			changed = true;
		}
	}
	seal(len);
	return changed;
}

static bool damage(size_t len)
{
	if (frame.ip.protocol == IPPROTO_TCP)
		return is("repeat") && damage_segment(len);
	return frame.ip.protocol == IPPROTO_UDP && frame.words[0] == htonl(MAGIC) &&
	       damage_datagram(len - sizeof(frame.udp));
}

static int open_port(const char *device)
{
	const struct sockaddr_ll port = { .sll_family = AF_PACKET,
					  .sll_protocol = htons(ETH_P_IP),
					  .sll_ifindex = if_nametoindex(device) };
	int fd = socket(AF_PACKET, SOCK_RAW, 0), room = 1 << 26;

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)) ||
	    bind(fd, (const void *)&port, sizeof(port)))
		err(1, "%s", device);
	return fd;
}

static void pass(int from, int to, bool faulty)
{
	char *bytes = (char *)&frame + sizeof(frame.padding);
	size_t len;

	if (read(from, bytes, ETH_FRAME_LEN) < 0)
		err(1, "read");
	len = ntohs(frame.ip.tot_len) - sizeof(frame.ip);
	if (len > ETH_DATA_LEN)
		errx(1, "a frame is too long; turn segmentation offloads off");
	seal(len);
	if (faulty && damage(len))
		dprintf(STDOUT_FILENO, "damaged\n");
	if (write(to, bytes, ETH_HLEN + ntohs(frame.ip.tot_len)) < 0)
		err(1, "write");
}

int main(int argc, char **argv)
{
	struct pollfd ports[2];
	int i;

	if (argc != 4)
		errx(2, "see the top of mangle.c for the usage");
	fault = argv[3];
	for (i = 0; i < 2; i++)
		ports[i] = (struct pollfd){ open_port(argv[1 + i]), POLLIN, 0 };
	puts("ready");
	fflush(stdout);
	while (poll(ports, 2, -1) > 0)
		for (i = 0; i < 2; i++)
			if (ports[i].revents)
				pass(ports[i].fd, ports[!i].fd, !i);
	err(1, "poll");
}
