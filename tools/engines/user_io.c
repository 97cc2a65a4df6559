// SPDX-License-Identifier: GPL-2.0
/* The machine's operations as ordinary system calls, each with its copy */
#include <sys/ioctl.h>
#include <time.h>
#include <linux/errqueue.h>
#include <linux/sockios.h>

#include "core/payload.h"
#include "user.h"

/* Every kernel with UDP GSO takes this many; newer ones take more. */
#define GSO_SEGMENTS_MAX 64

static struct user_stream *to_stream(struct sgen_machine *machine)
{
	return container_of(machine, struct user_stream, machine);
}

static int fd_of(struct sgen_machine *machine)
{
	return to_stream(machine)->socket.fd;
}

static struct user_buffers *buffers_of(struct sgen_machine *machine)
{
	return &to_stream(machine)->worker->buffers;
}

void user_buffers_init(struct user_buffers *buffers, const struct sgen_roster *roster)
{
	const struct sgen_settings *settings = &roster->settings;
	const struct sgen_plan *plan = &roster->plan;
	/* A TCP send may begin anywhere in the image. */
	size_t size = SGEN_IMAGE_SIZE + (plan->datagrams ? 0 : plan->size);

	buffers->data = allocate(size);
	if (settings->role == SGEN_SEND && plan->datagrams)
		sgen_payload_fill_slots(settings->payload, buffers->data, plan->size);
	else if (settings->role == SGEN_SEND)
		sgen_payload_fill(settings->payload, buffers->data, size);
	if (settings->verify) {
		buffers->image = allocate(SGEN_IMAGE_SIZE);
		sgen_payload_fill(settings->payload, buffers->image, SGEN_IMAGE_SIZE);
	}
}

void user_buffers_free(struct user_buffers *buffers)
{
	free(buffers->data);
	free(buffers->image);
}

static int put(struct sgen_machine *machine, const u8 *data, size_t len)
{
	return or_errno(send(fd_of(machine), data, len, MSG_DONTWAIT | MSG_NOSIGNAL));
}

static int queued_bytes(struct sgen_machine *machine)
{
	int bytes = 0;

	ioctl(fd_of(machine), SIOCOUTQ, &bytes);
	return bytes;
}

/* A sender throws away what it receives; that also brings out the socket's error. */
static int discard_input(struct sgen_machine *machine)
{
	int calls = SGEN_BATCH_CALLS, got;
	bool tcp = !machine->roster->plan.datagrams;

	do {
		got = or_errno(recv(fd_of(machine), NULL, tcp ? SGEN_SIZE_MAX : 0,
				    MSG_DONTWAIT | MSG_TRUNC));
	} while (got > 0 && --calls);
	if (got < 0)
		return got == -EAGAIN ? 0 : got;
	return got ? 0 : -socket_option(fd_of(machine), SOL_SOCKET, SO_ERROR);
}

static void describe_socket(struct sgen_machine *machine, struct sgen_stats *stats)
{
	struct sgen_address local;
	int fd = fd_of(machine);

	if (!socket_local(fd, &local) && local.port)
		sgen_stats_set(stats, SGEN_STAT_LOCAL_PORT, local.port);
	sgen_stats_set(stats, SGEN_STAT_SNDBUF, socket_option(fd, SOL_SOCKET, SO_SNDBUF));
	sgen_stats_set(stats, SGEN_STAT_RCVBUF, socket_option(fd, SOL_SOCKET, SO_RCVBUF));
}

static int tcp_send(struct sgen_machine *machine, struct sgen_send *send)
{
	send->copied = SGEN_COPY_ENGINE;
	return put(machine, buffers_of(machine)->data + send->offset % SGEN_IMAGE_SIZE, send->len);
}

static void tcp_shut(struct sgen_machine *machine)
{
	to_stream(machine)->shut = !shutdown(fd_of(machine), SHUT_WR);
}

static u64 tcp_unacked(struct sgen_machine *machine)
{
	/* The FIN takes a sequence number too. */
	int bytes = queued_bytes(machine) - to_stream(machine)->shut;

	return min_t(u64, max(bytes, 0), machine->stats.value[SGEN_STAT_BYTES]);
}

static int tcp_backlog(struct sgen_machine *machine, struct sgen_backlog *backlog)
{
	int err = discard_input(machine);

	backlog->bytes = tcp_unacked(machine);
	backlog->progress = machine->stats.value[SGEN_STAT_BYTES] - backlog->bytes;
	backlog->awaited = backlog->bytes;
	return err;
}

static int tcp_receive(struct sgen_machine *machine, u32 room)
{
	struct user_buffers *buffers = buffers_of(machine);
	int got = or_errno(recv(fd_of(machine), buffers->data, room, MSG_DONTWAIT));

	if (got > 0 && buffers->image)
		sgen_stats_add(&machine->stats, SGEN_STAT_CORRUPT,
			       sgen_payload_errors(buffers->image,
						   machine->stats.value[SGEN_STAT_BYTES],
						   buffers->data, got));
	return got;
}

static bool read_tcp_info(int fd, struct tcp_info *info)
{
	socklen_t len = sizeof(*info);

	return !getsockopt(fd, IPPROTO_TCP, TCP_INFO, info, &len);
}

static void tcp_describe(struct sgen_machine *machine, struct sgen_stats *stats)
{
	struct tcp_info info;

	describe_socket(machine, stats);
	if (machine->roster->settings.role == SGEN_SINK || !read_tcp_info(fd_of(machine), &info))
		return;
	sgen_stats_set(stats, SGEN_STAT_ACKED_BYTES,
		       machine->stats.value[SGEN_STAT_BYTES] - tcp_unacked(machine));
	sgen_stats_set(stats, SGEN_STAT_RETRANSMITS,
		       info.tcpi_total_retrans - to_stream(machine)->retransmits_before);
	sgen_stats_set(stats, SGEN_STAT_MSS, info.tcpi_snd_mss);
	sgen_stats_set(stats, SGEN_STAT_CWND_BYTES, (u64)info.tcpi_snd_mss * info.tcpi_snd_cwnd);
	sgen_stats_set(stats, SGEN_STAT_RTT_NS, (u64)info.tcpi_rtt * NSEC_PER_USEC);
}

/* IP_RECVERR is on, so errors pile up in a queue unless they are taken. */
static void take_udp_errors(struct sgen_machine *machine)
{
	char control[256] __aligned(sizeof(long));
	struct sock_extended_err report;
	struct cmsghdr *cmsg;

	for (;;) {
		struct msghdr msg = { .msg_control = control, .msg_controllen = sizeof(control) };

		if (recvmsg(fd_of(machine), &msg, MSG_ERRQUEUE | MSG_DONTWAIT) < 0)
			return;
		for (cmsg = CMSG_FIRSTHDR(&msg); cmsg; cmsg = CMSG_NXTHDR(&msg, cmsg)) {
			if (cmsg->cmsg_type !=
			    (cmsg->cmsg_level == IPPROTO_IP ? IP_RECVERR : IPV6_RECVERR))
				continue;
			memcpy(&report, CMSG_DATA(cmsg), sizeof(report));
			if (report.ee_origin == SO_EE_ORIGIN_ICMP ||
			    report.ee_origin == SO_EE_ORIGIN_ICMP6)
				sgen_stats_add(&machine->stats, SGEN_STAT_ICMP_ERRORS, 1);
		}
	}
}

static int put_datagrams(struct sgen_machine *machine, const u8 *data, size_t len)
{
	int sent = put(machine, data, len);

	if (sent < 0 && sent != -EAGAIN && sent != -ENOBUFS &&
	    machine->roster->settings.protocol == SGEN_UDP)
		take_udp_errors(machine);
	return sent;
}

static int datagram_send(struct sgen_machine *machine, struct sgen_send *send)
{
	u8 *slots = buffers_of(machine)->data;

	send->copied = SGEN_COPY_ENGINE;
	sgen_send_stamp(&machine->roster->plan, send, slots);
	return put_datagrams(machine, slots, send->len);
}

static int datagram_send_notice(struct sgen_machine *machine, const u8 *wire)
{
	return put_datagrams(machine, wire, SGEN_NOTICE_SIZE);
}

static bool has_hung_up(struct sgen_machine *machine)
{
	struct pollfd fd = { fd_of(machine), POLLRDHUP };

	return poll(&fd, 1, 0) > 0;
}

/* Userspace cannot see DCCP's acknowledgments, only its queue moving. */
static int datagram_backlog(struct sgen_machine *machine, struct sgen_backlog *backlog)
{
	backlog->bytes = queued_bytes(machine);
	backlog->progress = backlog->bytes + (machine->stats.value[SGEN_STAT_CALLS] << 32);
	backlog->awaited = backlog->bytes;
	if (machine->roster->settings.protocol == SGEN_UDP)
		return 0;
	return discard_input(machine) ?: has_hung_up(machine) ? -EPIPE : 0;
}

static void deliver(struct sgen_machine *machine, const struct sgen_address *source, const u8 *data,
		    u32 len)
{
	struct sgen_datagram datagram = { .source = source, .head = data, .len = len };
	u32 header_len = min(machine->roster->plan.header->len, len);
	const u8 *image = buffers_of(machine)->image;

	datagram.damaged = image && sgen_payload_errors(image, header_len, data + header_len,
							len - header_len);
	sgen_sink_datagram(machine, &datagram);
}

static int udp_receive(struct sgen_machine *machine, u32 room)
{
	char control[CMSG_SPACE(sizeof(int))] __aligned(sizeof(long));
	struct iovec iov = { buffers_of(machine)->data, SGEN_IMAGE_SIZE };
	union sgen_sockaddr from;
	struct msghdr msg = {
		.msg_name = &from,
		.msg_namelen = sizeof(from),
		.msg_iov = &iov,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	struct sgen_address source;
	int len, step, offset = 0;
	struct cmsghdr *cmsg;

	len = or_errno(recvmsg(fd_of(machine), &msg, MSG_DONTWAIT));
	if (len < 0)
		return len;
	step = len;
	cmsg = CMSG_FIRSTHDR(&msg);
	if (cmsg && cmsg->cmsg_level == IPPROTO_UDP && cmsg->cmsg_type == UDP_GRO)
		memcpy(&step, CMSG_DATA(cmsg), sizeof(step));
	sgen_address_from_sockaddr(&source, &from);
	do {
		deliver(machine, &source, buffers_of(machine)->data + offset,
			min(step, len - offset));
		offset += step;
	} while (offset < len && step > 0);
	return 1;
}

static int dccp_receive(struct sgen_machine *machine, u32 room)
{
	u8 *data = buffers_of(machine)->data;
	int len = or_errno(recv(fd_of(machine), data, SGEN_IMAGE_SIZE, MSG_DONTWAIT));

	if (len < 0)
		return len;
	/* An empty packet, a Close and a Reset all read as 0. */
	if (!len && has_hung_up(machine))
		return -socket_option(fd_of(machine), SOL_SOCKET, SO_ERROR);
	deliver(machine, &machine->peer, data, len);
	return 1;
}

static const struct sgen_io_ops io_ops[] = {
	[SGEN_TCP] = {
		.clock = now_ns,
		.send = tcp_send,
		.shut = tcp_shut,
		.backlog = tcp_backlog,
		.receive = tcp_receive,
		.describe = tcp_describe,
	},
	[SGEN_UDP] = {
		.clock = now_ns,
		.send = datagram_send,
		.send_notice = datagram_send_notice,
		.backlog = datagram_backlog,
		.receive = udp_receive,
		.describe = describe_socket,
	},
	[SGEN_DCCP] = {
		.clock = now_ns,
		.send = datagram_send,
		.send_notice = datagram_send_notice,
		.backlog = datagram_backlog,
		.receive = dccp_receive,
		.describe = describe_socket,
	},
};

static void begin_tcp(struct user_stream *stream)
{
	char congestion[IFNAMSIZ + 1] = "";
	socklen_t len = IFNAMSIZ;
	struct tcp_info info;

	if (read_tcp_info(stream->socket.fd, &info))
		stream->retransmits_before = info.tcpi_total_retrans;
	if (!getsockopt(stream->socket.fd, IPPROTO_TCP, TCP_CONGESTION, congestion, &len))
		sgen_stats_set_name(&stream->machine.stats, SGEN_STAT_CONGESTION, congestion);
}

static struct sgen_path find_path(struct user_stream *stream, enum sgen_protocol_id protocol)
{
	struct sgen_path path = { .max_segments = GSO_SEGMENTS_MAX };
	int fd = stream->socket.fd;

	path.ipv6 = stream->machine.peer.family == SGEN_FAMILY_IPV6;
	path.mtu = max(path.ipv6 ? socket_option(fd, IPPROTO_IPV6, IPV6_MTU) :
				   socket_option(fd, IPPROTO_IP, IP_MTU),
		       0);
	if (protocol == SGEN_DCCP)
		path.dccp_mps = max(socket_option(fd, SOL_DCCP, SGEN_DCCP_SOCKOPT_GET_CUR_MPS), 0);
	return path;
}

int user_stream_join(struct user_stream *stream, struct sgen_roster *roster,
		     struct sgen_error *error)
{
	enum sgen_protocol_id protocol = roster->settings.protocol;
	struct sgen_machine *machine = &stream->machine;
	struct sgen_path path;

	machine->ops = &io_ops[protocol];
	machine->socket = &stream->socket.socket;
	socket_peer(stream->socket.fd, &machine->peer);
	if (protocol == SGEN_TCP)
		begin_tcp(stream);
	path = find_path(stream, protocol);
	if (sgen_roster_join(roster, machine, &path, now_ns(), error))
		return error->code;
	if (roster->settings.role == SGEN_SINK)
		machine->sink.copied = SGEN_COPY_ENGINE;
	machine->ops->describe(machine, &machine->stats);
	return 0;
}
