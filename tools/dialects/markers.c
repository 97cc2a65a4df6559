// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>

#include "markers.h"

#define SETTLE_PATIENCE_NS (2ULL * NSEC_PER_SEC)
/* After an end marker, the run is over once no data has come for this long. */
#define QUIET_NS (100 * NSEC_PER_MSEC)

/* @fd was bound without SO_REUSEPORT, so a port that is in use has been refused. */
static int share_port(int fd, int twin, int domain)
{
	union sgen_sockaddr address;
	socklen_t len = sizeof(address);
	int device = socket_option(fd, SOL_SOCKET, SO_BINDTOIFINDEX);

	if (domain == AF_INET6)
		socket_set_option(twin, IPPROTO_IPV6, IPV6_V6ONLY,
				  socket_option(fd, IPPROTO_IPV6, IPV6_V6ONLY));
	if (device > 0)
		socket_set_option(twin, SOL_SOCKET, SO_BINDTOIFINDEX, device);
	socket_set_option(fd, SOL_SOCKET, SO_REUSEPORT, 1);
	socket_set_option(twin, SOL_SOCKET, SO_REUSEPORT, 1);
	return or_errno(getsockname(fd, &address.any, &len) ?: bind(twin, &address.any, len));
}

int diversion_open(struct diversion *diversion, int fd, const struct sock_fprog *program,
		   struct sgen_error *error)
{
	int domain = socket_option(fd, SOL_SOCKET, SO_DOMAIN), err;

	diversion->data = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	diversion->markers = socket(domain, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (diversion->data < 0 || diversion->markers < 0)
		err = -errno;
	else
		err = share_port(fd, diversion->markers, domain);
	if (!err)
		err = or_errno(setsockopt(fd, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, program,
					  sizeof(*program)));
	if (!err)
		return 0;
	diversion_close(diversion);
	return sgen_fail_errno(error, err, "cannot make a socket for the end markers");
}

void diversion_settle(const struct diversion *diversion)
{
	u64 deadline = now_ns() + SETTLE_PATIENCE_NS;
	struct pollfd data = { diversion->data, POLLIN };

	while (poll(&data, 1, 0) > 0 && now_ns() < deadline)
		poll_until(NULL, 0, now_ns() + NSEC_PER_MSEC);
}

int diversion_keep_to(const struct diversion *diversion, const struct sgen_address *host,
		      struct sgen_error *error)
{
	bool ipv4 = host->family == SGEN_FAMILY_IPV4;
	u32 words = ipv4 ? 1 : 4, i;
	u32 source = ipv4 ? offsetof(struct iphdr, saddr) : offsetof(struct ip6_hdr, ip6_src);
	struct sock_filter code[2 * 4 + 2], *next = code;
	const struct sock_fprog program = { 2 * words + 2, code };
	__be32 ip[4];

	memcpy(ip, host->ip, sizeof(ip));
	for (i = 0; i < words; i++) {
		*next++ = (struct sock_filter){ BPF_LD | BPF_W | BPF_ABS,
						.k = SKF_NET_OFF + source + 4 * i };
		*next++ = (struct sock_filter){ BPF_JMP | BPF_JEQ | BPF_K,
						.jf = 2 * (words - i) - 1,
						.k = be32_to_cpu(ip[i]) };
	}
	*next++ = (struct sock_filter){ BPF_RET | BPF_K, .k = U32_MAX };
	*next = (struct sock_filter){ BPF_RET | BPF_K, .k = 0 };
	if (setsockopt(diversion->data, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program)) ||
	    setsockopt(diversion->markers, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program)))
		return sgen_fail_errno(error, -errno, "cannot keep other hosts out");
	return 0;
}

void diversion_close(struct diversion *diversion)
{
	if (diversion->markers >= 0)
		close(diversion->markers);
	if (diversion->data >= 0)
		close(diversion->data);
	*diversion = NO_DIVERSION;
}

int markers_expect(const struct local_host *local, struct diversion *diversion, struct meter *meter,
		   const struct sgen_settings *settings, struct sockets *sockets,
		   struct sgen_error *error)
{
	struct sock_filter is_short[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, MARKER_SIZE, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, 0),
		BPF_STMT(BPF_RET | BPF_K, 1),
	};
	const struct sock_fprog program = { ARRAY_SIZE(is_short), is_short };

	if (!diversion_open(diversion, sockets->fds[0], &program, error))
		return local_host_start(local, meter, settings, sockets, error);
	sockets_close(sockets);
	return error->code;
}

/* The engine times the data itself, so a lost start marker costs nothing. */
int markers_follow(const struct diversion *diversion, struct meter *meter, u64 deadline_ns,
		   struct sgen_error *error)
{
	u64 markers = 0, before = U64_MAX;
	int event;

	while ((event = flow_wait(meter, diversion->markers, deadline_ns, error)) > FLOW_OVER) {
		u64 datagrams = flow_stat(meter, SGEN_STAT_DATAGRAMS);

		if (event == FLOW_READABLE) {
			markers += recv(diversion->markers, NULL, 0, MSG_DONTWAIT) >= 0;
			if (markers == 2)
				deadline_ns = now_ns();
		} else if (markers >= 2 && before == datagrams) {
			diversion_settle(diversion);
			break;
		} else if (markers >= 2) {
			before = datagrams;
			deadline_ns = now_ns() + QUIET_NS;
		} else if (datagrams) {
			deadline_ns = SGEN_NEVER;
		} else {
			event = sgen_fail(error, -ETIMEDOUT,
					  "no datagram came; is a firewall in the way?");
			break;
		}
	}
	if (event == FLOW_OVER)
		return meter_judge(meter, error);
	flow_stop(meter);
	return min(event, 0);
}

void markers_send(int fd, u32 count, u64 gap_ns)
{
	/* An ICMP error that the data drew must not cost a marker. */
	socket_option(fd, SOL_SOCKET, SO_ERROR);
	while (or_errno(send(fd, " !\"#", MARKER_SIZE, MSG_DONTWAIT)) != -ECONNREFUSED && --count) {
		poll_until(NULL, 0, now_ns() + gap_ns);
		gap_ns *= 2;
	}
}
