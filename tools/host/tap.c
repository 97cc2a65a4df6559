// SPDX-License-Identifier: GPL-2.0
#include "tap.h"

#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>

#define BUFFER_BYTES (8 * SZ_1M)
/* Where each header has its protocol */
#define IPV4_PROTOCOL 9
#define IPV6_NEXT_HEADER 6
/* Others' traffic may come faster than it can be read. */
#define READS_MAX 50000

int tap_open(const char *device)
{
	struct sockaddr_ll address = { AF_PACKET, htons(ETH_P_ALL), if_nametoindex(device) };
	int tap = socket(AF_PACKET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	int on = 1, bytes = BUFFER_BYTES, err;

	if (tap < 0)
		return -errno;
	if (!setsockopt(tap, SOL_PACKET, PACKET_AUXDATA, &on, sizeof(on)) &&
	    !setsockopt(tap, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof(bytes)) &&
	    !bind(tap, (void *)&address, sizeof(address)))
		return tap;
	err = -errno;
	close(tap);
	return err;
}

static void count(struct tap_counts *counts, const struct sockaddr_ll *from, const u8 *ip,
		  const struct tpacket_auxdata *packet, u32 mtu)
{
	bool ipv6 = from->sll_protocol == htons(ETH_P_IPV6), large = packet->tp_len > mtu;
	u8 protocol = ip[ipv6 ? IPV6_NEXT_HEADER : IPV4_PROTOCOL];

	if ((!ipv6 && from->sll_protocol != htons(ETH_P_IP)) ||
	    (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP))
		return;
	counts->packets++;
	if (from->sll_pkttype == PACKET_OUTGOING) {
		counts->showing[TAP_TX_CHECKSUM] += !!(packet->tp_status & TP_STATUS_CSUMNOTREADY);
		counts->showing[protocol == IPPROTO_TCP ? TAP_TX_LARGE_TCP : TAP_TX_LARGE_UDP] +=
			large;
		counts->largest_sent = max(counts->largest_sent, packet->tp_len);
	} else {
		counts->showing[TAP_RX_CHECKSUM] += !!(packet->tp_status & TP_STATUS_CSUM_VALID);
		counts->showing[TAP_RX_LARGE_TCP] += large && protocol == IPPROTO_TCP;
	}
}

void tap_read(int tap, u32 mtu, struct tap_counts *counts)
{
	int reads;

	for (reads = 0; reads < READS_MAX; reads++) {
		union {
			char room[CMSG_SPACE(sizeof(struct tpacket_auxdata))];
			struct cmsghdr header;
		} control;
		u8 ip[IPV4_PROTOCOL + 1] = {};
		struct iovec data = { ip, sizeof(ip) };
		struct sockaddr_ll from;
		struct msghdr message = {
			.msg_name = &from,
			.msg_namelen = sizeof(from),
			.msg_iov = &data,
			.msg_iovlen = 1,
			.msg_control = &control,
			.msg_controllen = sizeof(control),
		};
		int len = or_errno(recvmsg(tap, &message, 0));

		/* A device that was down for a moment says so once. */
		if (len < 0 && len != -ENETDOWN)
			return;
		if (len > 0 && CMSG_FIRSTHDR(&message))
			count(counts, &from, ip, (void *)CMSG_DATA(&control.header), mtu);
	}
}
