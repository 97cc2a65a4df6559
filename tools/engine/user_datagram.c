// SPDX-License-Identifier: GPL-2.0
/* The user engine's datagram protocols.  At its best it uses sendmmsg() and recvmmsg(). */
#include <time.h>
#include <linux/errqueue.h>

#include "core/craft.h"
#include "user_io.h"

/* IP_RECVERR is on, so errors pile up in a queue unless they are taken. */
static void take_queued_errors(struct sgen_fsm *fsm)
{
	char control[256] __aligned(sizeof(long));
	struct sock_extended_err report;
	struct cmsghdr *cmsg;

	for (;;) {
		struct msghdr msg = { .msg_control = control, .msg_controllen = sizeof(control) };

		if (recvmsg(fd_of(fsm), &msg, MSG_ERRQUEUE | MSG_DONTWAIT) < 0)
			return;
		for (cmsg = CMSG_FIRSTHDR(&msg); cmsg; cmsg = CMSG_NXTHDR(&msg, cmsg)) {
			if (cmsg->cmsg_type !=
			    (cmsg->cmsg_level == IPPROTO_IP ? IP_RECVERR : IPV6_RECVERR))
				continue;
			memcpy(&report, CMSG_DATA(cmsg), sizeof(report));
			if (report.ee_origin == SO_EE_ORIGIN_ICMP ||
			    report.ee_origin == SO_EE_ORIGIN_ICMP6)
				sgen_stats_add(&fsm->stats, SGEN_STAT_ICMP_ERRORS, 1);
		}
	}
}

static int note_result(struct sgen_fsm *fsm, int sent)
{
	if (sent < 0 && sent != -EAGAIN && sent != -ENOBUFS && !fsm->run_state->plan.connects)
		take_queued_errors(fsm);
	return sent;
}

static int put_several(struct sgen_fsm *fsm, u8 *slots, u32 count)
{
	struct mmsghdr messages[USER_MESSAGES];
	u32 size = fsm->run_state->plan.size;
	struct iovec iov[USER_MESSAGES];
	int sent;
	u32 i;

	for (i = 0; i < count; i++) {
		iov[i] = (struct iovec){ slots + i * size, size };
		messages[i] = (struct mmsghdr){ { .msg_iov = &iov[i], .msg_iovlen = 1 } };
	}
	sent = or_errno(sendmmsg(fd_of(fsm), messages, count, MSG_DONTWAIT | MSG_NOSIGNAL));
	/* The error that cut it short is lost, but an ICMP report is still queued. */
	if (sent > 0 && (u32)sent < count && !fsm->run_state->plan.connects)
		take_queued_errors(fsm);
	return sent < 0 ? sent : (int)(sent * size);
}

static int datagram_send(struct sgen_fsm *fsm, struct sgen_send *send)
{
	const struct sgen_plan *plan = &fsm->run_state->plan;
	u8 *slots = buffers_of(fsm)->out;

	send->copied = SGEN_COPY_ENGINE;
	if (plan->crafted)
		sgen_craft_send(fsm, send, slots, send->len);
	else
		sgen_send_stamp(fsm->run_state, send, slots);
	if (send->len > plan->size && !plan->gso)
		return note_result(fsm, put_several(fsm, slots, send->len / plan->size));
	return note_result(fsm, put(fsm, slots, send->len));
}

static int datagram_send_notice(struct sgen_fsm *fsm, const u8 *wire)
{
	return note_result(fsm, put(fsm, wire, SGEN_NOTICE_SIZE));
}

static bool has_hung_up(struct sgen_fsm *fsm)
{
	struct pollfd fd = { fd_of(fsm), POLLRDHUP };

	return poll(&fd, 1, 0) > 0;
}

/* Userspace cannot see DCCP's acknowledgments, only its queue moving. */
static int datagram_backlog(struct sgen_fsm *fsm, struct sgen_backlog *backlog)
{
	backlog->bytes = queued_bytes(fsm);
	backlog->progress = backlog->bytes + (fsm->stats.value[SGEN_STAT_CALLS] << 32);
	backlog->awaited = backlog->bytes;
	if (!fsm->run_state->plan.connects)
		return 0;
	return discard_input(fsm) ?: has_hung_up(fsm) ? -EPIPE : 0;
}

/* A GRO batch is several datagrams, end to end. */
static void deliver_message(struct sgen_fsm *fsm, struct msghdr *msg, int len)
{
	struct sgen_address source = fsm->peer;
	struct cmsghdr *cmsg = CMSG_FIRSTHDR(msg);
	int step = len, offset = 0;

	if (cmsg && cmsg->cmsg_level == IPPROTO_UDP && cmsg->cmsg_type == UDP_GRO)
		memcpy(&step, CMSG_DATA(cmsg), sizeof(step));
	if (msg->msg_name)
		sgen_address_from_sockaddr(&source, msg->msg_name);
	do {
		const struct sgen_datagram datagram = { &source,
							(u8 *)msg->msg_iov->iov_base + offset,
							min(step, len - offset) };

		sgen_sink_datagram(fsm, &datagram);
		offset += step;
	} while (offset < len && step > 0);
}

/* Unless the payload is wanted, only heads are read: MSG_TRUNC still gives the length. */
static int datagram_receive(struct sgen_fsm *fsm, u32 room)
{
	char control[USER_MESSAGES][CMSG_SPACE(sizeof(int))] __aligned(sizeof(long));
	u32 each = fsm->receive_copy ? SGEN_IMAGE_SIZE : SGEN_HEAD_SIZE;
	bool connected = fsm->run_state->origin != SGEN_UNCONNECTED;
	const struct user_buffers *buffers = buffers_of(fsm);
	union sgen_sockaddr from[USER_MESSAGES];
	struct mmsghdr messages[USER_MESSAGES];
	struct iovec iov[USER_MESSAGES];
	int count, i;

	for (i = 0; i < buffers->messages; i++) {
		iov[i] = (struct iovec){ buffers->in + i * each, each };
		messages[i].msg_hdr = (struct msghdr){
			.msg_name = connected ? NULL : &from[i],
			.msg_namelen = connected ? 0 : sizeof(from[i]),
			.msg_iov = &iov[i],
			.msg_iovlen = 1,
			.msg_control = control[i],
			.msg_controllen = sizeof(control[i]),
		};
	}
	count = recvmmsg(fd_of(fsm), messages, buffers->messages, MSG_DONTWAIT | MSG_TRUNC, NULL);
	count = or_errno(count);
	for (i = 0; i < count; i++) {
		/* In DCCP an empty packet, a Close and a Reset all read as 0. */
		if (!messages[i].msg_len && fsm->run_state->plan.connects && has_hung_up(fsm))
			return -socket_option(fd_of(fsm), SOL_SOCKET, SO_ERROR);
		deliver_message(fsm, &messages[i].msg_hdr, messages[i].msg_len);
	}
	return count;
}

const struct user_protocol user_datagrams = {
	.io.clock = now_ns,
	.io.send = datagram_send,
	.io.send_notice = datagram_send_notice,
	.io.backlog = datagram_backlog,
	.io.receive = datagram_receive,
	.io.describe = describe_socket,
};
